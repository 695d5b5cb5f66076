data "aws_caller_identity" "this" {}

data "aws_iam_session_context" "this" {
  arn = data.aws_caller_identity.this.arn
}

data "aws_iam_policy" "managed" {
  name = "AmazonEC2RoleforSSM"
}

data "aws_iam_roles" "given" {
  path_prefix = "/given/"
}

data "aws_iam_users" "all" {
  depends_on = [aws_iam_user.ann]
}

data "aws_iam_access_keys" "ann" {
  user = aws_iam_access_key.ann.user

  depends_on = [aws_iam_access_key.ann]
}

data "aws_iam_user_ssh_key" "ann" {
  username          = aws_iam_user.ann.name
  encoding          = "SSH"
  ssh_public_key_id = aws_iam_user_ssh_key.ann.ssh_public_key_id
}

data "aws_iam_instance_profiles" "app" {
  role_name = aws_iam_role.app.name

  depends_on = [aws_iam_instance_profile.app]
}

data "aws_iam_openid_connect_provider" "ci" {
  url = "https://issuer.example.com"

  depends_on = [aws_iam_openid_connect_provider.ci]
}

data "aws_iam_saml_provider" "staff" {
  arn = aws_iam_saml_provider.staff.arn
}

data "aws_availability_zones" "all" {
  state = "available"
}

data "aws_vpcs" "all" {}

data "aws_vpc" "default" {
  default = true
}

data "aws_subnets" "default" {
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.default.id]
  }
}

data "aws_subnet" "b" {
  availability_zone = "eu-west-1b"
  default_for_az    = true
}

data "aws_security_group" "default" {
  name   = "default"
  vpc_id = data.aws_vpc.default.id
}

data "aws_instances" "staged" {
  instance_tags        = { (var.stage) = var.stage }
  instance_state_names = ["running", "stopped"]

  depends_on = [aws_instance.app]
}

output "managed" {
  value = data.aws_iam_policy.managed.arn
}

output "issuer" {
  value = data.aws_iam_session_context.this.issuer_arn
}

output "roles" {
  value = data.aws_iam_roles.given.names
}

output "users" {
  value = data.aws_iam_users.all.names
}

output "profiles" {
  value = data.aws_iam_instance_profiles.app.names
}

output "clients" {
  value = data.aws_iam_openid_connect_provider.ci.client_id_list
}

output "zones" {
  value = data.aws_availability_zones.all.names
}

output "counts" {
  value = {
    access_keys = length(data.aws_iam_access_keys.ann.access_keys)
    instances   = length(data.aws_instances.staged.ids)
    subnets     = length(data.aws_subnets.default.ids)
    vpcs        = length(data.aws_vpcs.all.ids)
  }
}
