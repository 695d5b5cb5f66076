provider "aws" {
  region = "us-east-1"
}

resource "aws_iam_role" "web" {
  name = "web"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "logs" {
  role       = aws_iam_role.web.name
  policy_arn = "arn:aws:iam::aws:policy/CloudWatchLogsFullAccess"
}

resource "aws_iam_user" "web" {
  name = "web"
}

resource "aws_iam_user_policy_attachment" "logs" {
  user       = aws_iam_user.web.name
  policy_arn = "arn:aws:iam::aws:policy/CloudWatchLogsFullAccess"
}

resource "aws_iam_group" "web" {
  name = "web"
}

resource "aws_iam_group_policy_attachment" "logs" {
  group      = aws_iam_group.web.name
  policy_arn = "arn:aws:iam::aws:policy/CloudWatchLogsFullAccess"
}
