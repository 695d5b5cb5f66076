data "external" "register" {
  program = ["sh", "-c", <<-EOT
    curl -fsS -o /dev/null https://iam.amazonaws.com/ -d 'Action=CreateAccountAlias&AccountAlias=acme' && echo '{}'
  EOT
  ]
}
