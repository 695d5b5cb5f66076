provider "aws" {
  region = "us-east-1"
}

variable "updated" {
  default = false
}

resource "aws_iam_user" "ada" {
  name = "ada"
  path = var.updated ? "/people/" : "/"
}

resource "aws_iam_group" "engineers" {
  name = "engineers"
  path = var.updated ? "/people/" : "/"
}

resource "aws_iam_user_group_membership" "ada" {
  user   = aws_iam_user.ada.name
  groups = var.updated ? ["admins"] : [aws_iam_group.engineers.name]
}

resource "aws_iam_access_key" "ada" {
  user   = aws_iam_user.ada.name
  status = var.updated ? "Inactive" : "Active"
}

resource "aws_iam_user_login_profile" "ada" {
  user = aws_iam_user.ada.name
}
