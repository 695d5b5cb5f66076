variable "stage" {
  default = "first"
}

provider "aws" {
  region = "eu-west-1"

  assume_role {
    role_arn = "arn:aws:iam::123456789012:role/deployer"
  }

  default_tags {
    tags = { (var.stage) = var.stage }
  }
}

locals {
  first = var.stage == "first"
  read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::${var.stage}/*" }]
  })
}

resource "aws_iam_policy" "read" {
  name_prefix = "read-"
  policy      = local.read
}

resource "aws_iam_role" "app" {
  name = "app"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = data.aws_iam_session_context.this.issuer_arn } }]
  })
  managed_policy_arns = [aws_iam_policy.read.arn, data.aws_iam_policy.managed.arn]

  inline_policy {
    name   = var.stage
    policy = local.read
  }
}

resource "aws_iam_instance_profile" "app" {
  name = "app"
  role = aws_iam_role.app.name
}

resource "aws_iam_service_linked_role" "search" {
  aws_service_name = "es.amazonaws.com"
  description      = var.stage
}

resource "aws_iam_user" "ann" {
  name          = "ann"
  force_destroy = true
}

resource "aws_iam_user_policy_attachments_exclusive" "ann" {
  user_name   = aws_iam_user.ann.name
  policy_arns = local.first ? [aws_iam_policy.read.arn] : []
}

resource "aws_iam_user_policies_exclusive" "ann" {
  user_name    = aws_iam_user.ann.name
  policy_names = []
}

resource "aws_iam_user_login_profile" "ann" {
  user = aws_iam_user.ann.name
}

resource "aws_iam_access_key" "ann" {
  user = aws_iam_user.ann.name
}

resource "aws_iam_user_ssh_key" "ann" {
  username   = aws_iam_user.ann.name
  encoding   = "SSH"
  public_key = "ssh-rsa AAAAB3NzaC1yc2E"
  status     = local.first ? "Active" : "Inactive"
}

resource "aws_iam_openid_connect_provider" "ci" {
  url            = "https://issuer.example.com"
  client_id_list = [var.stage]
}

resource "aws_iam_saml_provider" "staff" {
  name                   = "staff"
  saml_metadata_document = format("<EntityDescriptor entityID=%q>%1000s</EntityDescriptor>", var.stage, "")
}

resource "aws_iam_account_password_policy" "this" {
  minimum_password_length = local.first ? 12 : 16
  require_symbols         = local.first
}

resource "aws_instance" "app" {
  ami                    = "ami-0123456789abcdef0"
  instance_type          = "m5.large"
  subnet_id              = data.aws_subnet.b.id
  vpc_security_group_ids = [data.aws_security_group.default.id]
  iam_instance_profile   = local.first ? null : aws_iam_instance_profile.app.name
  user_data              = "echo ${var.stage}"

  ebs_block_device {
    device_name = "/dev/sdb"
    volume_size = 100
    volume_type = "gp3"
  }
}

resource "aws_ec2_instance_state" "app" {
  instance_id = aws_instance.app.id
  state       = local.first ? "running" : "stopped"
}
