provider "aws" {
  region = "us-east-1"
}

variable "updated" {
  default = false
}

resource "aws_iam_user_policies_exclusive" "ada" {
  user_name    = "ada"
  policy_names = var.updated ? [] : ["kept"]
}

resource "aws_iam_user_policy_attachments_exclusive" "ada" {
  user_name   = "ada"
  policy_arns = ["arn:aws:iam::aws:policy/${var.updated ? "SecurityAudit" : "ReadOnlyAccess"}"]
}

resource "aws_iam_group_policies_exclusive" "engineers" {
  group_name   = "engineers"
  policy_names = var.updated ? [] : ["kept"]
}

resource "aws_iam_group_policy_attachments_exclusive" "engineers" {
  group_name  = "engineers"
  policy_arns = ["arn:aws:iam::aws:policy/${var.updated ? "SecurityAudit" : "ReadOnlyAccess"}"]
}

resource "aws_iam_role_policies_exclusive" "web" {
  role_name    = "web"
  policy_names = var.updated ? [] : ["kept"]
}

resource "aws_iam_role_policy_attachments_exclusive" "web" {
  role_name   = "web"
  policy_arns = ["arn:aws:iam::aws:policy/${var.updated ? "SecurityAudit" : "ReadOnlyAccess"}"]
}
