provider "aws" {
  region = "us-east-1"
}

variable "size" {
  default = "t3.small"
}

resource "aws_instance" "web" {
  ami           = "ami-0123456789abcdef0"
  instance_type = var.size
}
