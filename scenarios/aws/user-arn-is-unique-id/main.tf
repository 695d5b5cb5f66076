provider "aws" {
  region = "us-east-1"
}

resource "aws_iam_user" "web" {
  name = "web"
}

output "arn" {
  value = aws_iam_user.web.arn
}
