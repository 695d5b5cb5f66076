provider "aws" {
  region = "us-east-1"
}

variable "updated" {
  default = false
}

resource "aws_instance" "web" {
  ami           = "ami-0123456789abcdef0"
  instance_type = var.updated ? "t3.large" : "t3.micro"
}

resource "aws_launch_configuration" "web" {
  name          = "web"
  image_id      = "ami-0123456789abcdef0"
  instance_type = "t3.micro"
}

resource "aws_iam_openid_connect_provider" "github" {
  url            = "https://token.actions.githubusercontent.com"
  client_id_list = [var.updated ? "example" : "sts.amazonaws.com"]
}
