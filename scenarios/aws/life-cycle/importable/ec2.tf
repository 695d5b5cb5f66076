data "aws_ami" "linux" {
  owners = ["amazon"]

  filter {
    name   = "name"
    values = ["al2023-ami-*-x86_64"]
  }
}

resource "aws_instance" "app" {
  ami                     = data.aws_ami.linux.id
  instance_type           = var.updated ? "t3.large" : "t3.micro"
  iam_instance_profile    = var.updated ? aws_iam_instance_profile.spare.name : aws_iam_instance_profile.app.name
  subnet_id               = "subnet-0123456789abcdef0"
  vpc_security_group_ids  = [var.updated ? "sg-02222222222222222" : "sg-01111111111111111"]
  disable_api_termination = !var.updated
  monitoring              = var.updated
  source_dest_check       = !var.updated
  tags                    = local.tags

  credit_specification {
    cpu_credits = var.updated ? "standard" : "unlimited"
  }

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = var.updated ? "required" : "optional"
  }

  root_block_device {
    volume_size = var.updated ? 20 : 10
  }
}

resource "aws_launch_configuration" "app" {
  name                 = "app"
  image_id             = data.aws_ami.linux.id
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.app.name
  security_groups      = ["sg-01111111111111111"]
}
