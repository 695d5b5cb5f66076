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

resource "aws_iam_user_policy" "ada" {
  name   = "describe"
  user   = "ada"
  policy = local.describe
}

resource "aws_iam_user_policy_attachment" "ada" {
  user       = "ada"
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_iam_group_policy" "engineers" {
  name   = "describe"
  group  = "engineers"
  policy = local.describe
}

resource "aws_iam_group_policy_attachment" "engineers" {
  group      = "engineers"
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_iam_group_membership" "engineers" {
  name  = "engineers"
  group = "engineers"
  users = [var.updated ? "grace" : "ada"]
}

resource "aws_iam_policy_attachment" "audit" {
  name       = "audit"
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
  roles      = [var.updated ? "spare" : "web"]
}
