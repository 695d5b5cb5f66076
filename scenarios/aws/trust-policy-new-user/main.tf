provider "aws" {
  region = "us-east-1"
}

variable "users" {
  type    = set(string)
  default = []
}

resource "aws_iam_user" "operator" {
  for_each = var.users

  name = each.key
}

resource "aws_iam_role" "admin" {
  name = "admin"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = concat(["arn:aws:iam::123456789012:root"], [for user in aws_iam_user.operator : user.arn]) }
    }]
  })
}
