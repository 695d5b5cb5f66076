provider "aws" {
  region      = "us-east-1"
  max_retries = 1
}

resource "aws_iam_user" "ci" {
  name = "ci"
}
