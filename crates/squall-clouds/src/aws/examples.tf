resource "aws_iam_role" "example" {
  name = "example"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role" "example" {
  when = "principal"
  name = "example"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_user.example.arn } }]
  })
}

resource "aws_iam_user" "example" {
  name = "example"
}

resource "aws_iam_group" "example" {
  name = "example"
}

resource "aws_iam_policy" "example" {
  name = "example"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:Describe*", Resource = "*" }]
  })
}

resource "aws_iam_role_policy" "example" {
  name = "example"
  role = aws_iam_role.example.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:Describe*", Resource = "*" }]
  })
}

resource "aws_iam_role_policy_attachment" "example" {
  role       = aws_iam_role.example.name
  policy_arn = aws_iam_policy.example.arn
}

resource "aws_iam_role_policies_exclusive" "example" {
  role_name    = aws_iam_role.example.name
  policy_names = []
}

resource "aws_iam_role_policy_attachments_exclusive" "example" {
  role_name   = aws_iam_role.example.name
  policy_arns = [aws_iam_policy.example.arn]
}

resource "aws_iam_user_policy" "example" {
  name = "example"
  user = aws_iam_user.example.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:Describe*", Resource = "*" }]
  })
}

resource "aws_iam_user_policy_attachment" "example" {
  user       = aws_iam_user.example.name
  policy_arn = aws_iam_policy.example.arn
}

resource "aws_iam_user_policies_exclusive" "example" {
  user_name    = aws_iam_user.example.name
  policy_names = []
}

resource "aws_iam_user_policy_attachments_exclusive" "example" {
  user_name   = aws_iam_user.example.name
  policy_arns = [aws_iam_policy.example.arn]
}

resource "aws_iam_group_policy" "example" {
  name  = "example"
  group = aws_iam_group.example.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:Describe*", Resource = "*" }]
  })
}

resource "aws_iam_group_policy_attachment" "example" {
  group      = aws_iam_group.example.name
  policy_arn = aws_iam_policy.example.arn
}

resource "aws_iam_group_policies_exclusive" "example" {
  group_name   = aws_iam_group.example.name
  policy_names = []
}

resource "aws_iam_group_policy_attachments_exclusive" "example" {
  group_name  = aws_iam_group.example.name
  policy_arns = [aws_iam_policy.example.arn]
}

resource "aws_iam_policy_attachment" "example" {
  name       = "example"
  roles      = [aws_iam_role.example.name]
  policy_arn = aws_iam_policy.example.arn
}

resource "aws_iam_group_membership" "example" {
  name  = "example"
  group = aws_iam_group.example.name
  users = [aws_iam_user.example.name]
}

resource "aws_iam_user_group_membership" "example" {
  user   = aws_iam_user.example.name
  groups = [aws_iam_group.example.name]
}

resource "aws_iam_access_key" "example" {
  user = aws_iam_user.example.name
}

resource "aws_iam_user_login_profile" "example" {
  user = aws_iam_user.example.name
}

resource "aws_iam_user_ssh_key" "example" {
  username   = aws_iam_user.example.name
  encoding   = "SSH"
  public_key = "ssh-rsa AAAAB3NzaC1yc2E"
}

resource "aws_iam_instance_profile" "example" {
  name = "example"
  role = aws_iam_role.example.name
}

resource "aws_iam_openid_connect_provider" "example" {
  url             = "https://token.actions.githubusercontent.com"
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [sha1("thumbprint")]
}

resource "aws_iam_saml_provider" "example" {
  name                   = "example"
  saml_metadata_document = format("<EntityDescriptor>%1000s</EntityDescriptor>", "")
}

resource "aws_iam_service_linked_role" "example" {
  aws_service_name = "autoscaling.amazonaws.com"
}

resource "aws_iam_account_alias" "example" {
  account_alias = "example"
}

resource "aws_iam_account_password_policy" "example" {
  minimum_password_length = 12
}

resource "aws_iam_security_token_service_preferences" "example" {
  global_endpoint_token_version = "v2Token"
}

resource "aws_iam_outbound_web_identity_federation" "example" {
}

resource "aws_iam_organizations_features" "example" {
  enabled_features = ["RootSessions"]
}

resource "aws_iam_virtual_mfa_device" "example" {
  virtual_mfa_device_name = "example"
}

resource "aws_iam_service_specific_credential" "example" {
  user_name    = aws_iam_user.example.name
  service_name = "codecommit.amazonaws.com"
}

resource "aws_iam_signing_certificate" "example" {
  user_name        = aws_iam_user.example.name
  certificate_body = "-----BEGIN CERTIFICATE-----\nMIIBFzCBvaADAgECAgEBMAoGCCqGSM49BAMCMBQxEjAQBgNVBAMMCWxvY2FsaG9z\ndDAgFw0yMDAxMDEwMDAwMDBaGA8yMDk5MDEwMTAwMDAwMFowFDESMBAGA1UEAwwJ\nbG9jYWxob3N0MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEjxslHkAo0giAUUH9\n4Ao/t99zZHobxThL9Sk6GmG7nBDKMAd4CAHRvoJ76LsTuO7h2BWMJ3wKPyA2r9Ym\nmKW6DjAKBggqhkjOPQQDAgNJADBGAiEAnm4nSv8cobVnqooAqQLMFQLjmHCYrA/4\nIxuPRuXWzEQCIQDuLBeYB0mXcp48RrbYlS3o0nFxBcJlgySMJnA70pDSxQ==\n-----END CERTIFICATE-----\n"
}

# The key is a placeholder, which the fake takes with any certificate that is not for an RSA key.
resource "aws_iam_server_certificate" "example" {
  name             = "example"
  certificate_body = "-----BEGIN CERTIFICATE-----\nMIIBFzCBvaADAgECAgEBMAoGCCqGSM49BAMCMBQxEjAQBgNVBAMMCWxvY2FsaG9z\ndDAgFw0yMDAxMDEwMDAwMDBaGA8yMDk5MDEwMTAwMDAwMFowFDESMBAGA1UEAwwJ\nbG9jYWxob3N0MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEjxslHkAo0giAUUH9\n4Ao/t99zZHobxThL9Sk6GmG7nBDKMAd4CAHRvoJ76LsTuO7h2BWMJ3wKPyA2r9Ym\nmKW6DjAKBggqhkjOPQQDAgNJADBGAiEAnm4nSv8cobVnqooAqQLMFQLjmHCYrA/4\nIxuPRuXWzEQCIQDuLBeYB0mXcp48RrbYlS3o0nFxBcJlgySMJnA70pDSxQ==\n-----END CERTIFICATE-----\n"
  private_key      = format("-----BEGIN %s-----\nAAAA\n-----END %[1]s-----\n", "PRIVATE KEY")
}

resource "aws_instance" "example" {
  ami           = "ami-0123456789abcdef0"
  instance_type = "t3.micro"
}

resource "aws_instance" "example" {
  when                 = "profile"
  ami                  = "ami-0123456789abcdef0"
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.example.name
}

resource "aws_ec2_instance_state" "example" {
  instance_id = aws_instance.example.id
  state       = "stopped"
}

resource "aws_launch_configuration" "example" {
  name                 = "example"
  image_id             = "ami-0123456789abcdef0"
  instance_type        = "t3.micro"
  iam_instance_profile = aws_iam_instance_profile.example.name
}

data "aws_caller_identity" "example" {}

data "aws_partition" "example" {}

data "aws_region" "example" {}

data "aws_iam_roles" "example" {}

data "aws_iam_users" "example" {}

data "aws_iam_role" "example" {
  name = aws_iam_role.example.name
}

data "aws_iam_user" "example" {
  user_name = aws_iam_user.example.name
}

data "aws_iam_group" "example" {
  group_name = aws_iam_group.example.name
}

data "aws_iam_policy" "example" {
  arn = aws_iam_policy.example.arn
}

data "aws_iam_instance_profile" "example" {
  name = aws_iam_instance_profile.example.name
}
