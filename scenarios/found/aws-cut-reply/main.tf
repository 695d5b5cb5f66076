provider "aws" {
  region = "us-east-1"

  # A session is a credential that can expire.
  assume_role {
    role_arn = "arn:aws:iam::123456789012:role/deployer"
  }
}

variable "updated" {
  default = false
}

resource "aws_iam_account_alias" "this" {
  account_alias = "acme"
}

resource "aws_iam_account_password_policy" "this" {
  minimum_password_length = var.updated ? 16 : 12
}

resource "aws_iam_saml_provider" "staff" {
  name                   = "staff"
  saml_metadata_document = format("<EntityDescriptor entityID=%q>%1000s</EntityDescriptor>", var.updated ? "second" : "first", "")
}

resource "aws_iam_service_linked_role" "search" {
  aws_service_name = "es.amazonaws.com"
  description      = var.updated ? "second" : "first"
}

resource "aws_iam_user_ssh_key" "ada" {
  username   = "ada"
  encoding   = "SSH"
  public_key = "ssh-rsa AAAAB3NzaC1yc2E"
  status     = var.updated ? "Inactive" : "Active"
}

resource "aws_ec2_instance_state" "web" {
  instance_id = "i-0123456789abcdef0"
  state       = var.updated ? "running" : "stopped"
}
