provider "aws" {
  region = "us-east-1"
}

variable "updated" {
  default = false
}

locals {
  describe = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = var.updated ? "s3:List*" : "ec2:Describe*", Resource = "*" }]
  })
}

resource "aws_iam_role" "web" {
  name = "web"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = var.updated ? "ecs.amazonaws.com" : "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "web" {
  name   = "describe"
  role   = aws_iam_role.web.name
  policy = local.describe
}

resource "aws_iam_policy" "describe" {
  name   = "describe"
  policy = local.describe
}

resource "aws_iam_role_policy_attachment" "web" {
  role       = aws_iam_role.web.name
  policy_arn = aws_iam_policy.describe.arn
}

resource "aws_iam_instance_profile" "web" {
  name = "web"
  role = var.updated ? "spare" : aws_iam_role.web.name
}
