data "aws_iam_server_certificate" "site" {
  name_prefix = "site"
  latest      = true

  depends_on = [aws_iam_server_certificate.site]
}

data "aws_iam_user_ssh_key" "ann" {
  username          = aws_iam_user.ann.name
  encoding          = "SSH"
  ssh_public_key_id = aws_iam_user_ssh_key.ann.ssh_public_key_id
}

data "aws_iam_outbound_web_identity_federation" "this" {
  depends_on = [aws_iam_outbound_web_identity_federation.this]
}

data "aws_iam_principal_policy_simulation" "ann" {
  policy_source_arn = aws_iam_user.ann.arn
  action_names      = ["sqs:SendMessage", "sqs:DeleteQueue", "s3:GetObject"]

  depends_on = [aws_iam_user_policy.ann]
}

data "aws_iam_principal_policy_simulation" "app" {
  policy_source_arn = aws_iam_role.app.arn
  action_names      = ["s3:GetObject"]
  resource_arns     = ["arn:aws:s3:::logs/today"]

  depends_on = [aws_iam_role_policy_attachments_exclusive.app]
}

output "certificate" {
  value = data.aws_iam_server_certificate.site.arn
}

output "linked_role" {
  value = aws_iam_service_linked_role.scaling.name
}

output "decisions" {
  value = { for result in data.aws_iam_principal_policy_simulation.ann.results : result.action_name => result.decision }
}

output "app_may_read" {
  value = data.aws_iam_principal_policy_simulation.app.all_allowed
}

# The tls provider writes the same key and the same date, and so judges what the fake made of them.
output "agrees" {
  value = {
    expiry  = timecmp(aws_iam_server_certificate.site.expiration, formatdate("YYYY-MM-DD'T'hh:mm:ssZ", tls_self_signed_cert.site.validity_end_time)) == 0
    issuer  = data.aws_iam_outbound_web_identity_federation.this.issuer_identifier == aws_iam_outbound_web_identity_federation.this.issuer_identifier
    ssh_key = data.aws_iam_user_ssh_key.ann.public_key == trimspace(tls_private_key.site.public_key_openssh)
  }
}
