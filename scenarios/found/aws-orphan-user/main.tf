provider "aws" {
  region = "us-east-1"
}

resource "aws_iam_user" "ada" {
  name = "ada"
}

resource "aws_iam_group" "engineers" {
  name = "engineers"
}

resource "aws_iam_user_group_membership" "ada" {
  user   = aws_iam_user.ada.name
  groups = [aws_iam_group.engineers.name]
}

resource "aws_iam_access_key" "ada" {
  user = aws_iam_user.ada.name
}

resource "aws_iam_user_login_profile" "ada" {
  user = aws_iam_user.ada.name
}
