variable "updated" {
  type = bool
}

variable "access_keys" {
  type = number
}

locals {
  tags = var.updated ? { stage = "second", added = "a+b c/=@" } : { stage = "first", removed = "é" }
}

data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = [var.updated ? "ecs.amazonaws.com" : "ec2.amazonaws.com"]
    }
  }
}

locals {
  read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = var.updated ? "s3:Get*" : "s3:GetObject", Resource = "arn:aws:s3:::a+b c/*" }]
  })
}

resource "aws_iam_policy" "read" {
  name        = "read"
  path        = "/team/"
  description = "Reads objects"
  policy      = local.read
}

resource "aws_iam_role" "app" {
  name                 = "app"
  description          = var.updated ? "Second <&>" : "First"
  assume_role_policy   = data.aws_iam_policy_document.trust.json
  max_session_duration = var.updated ? 7200 : 3600
  permissions_boundary = var.updated ? null : "arn:aws:iam::aws:policy/PowerUserAccess"
  tags                 = local.tags
}

resource "aws_iam_role_policy" "app" {
  name   = "inline"
  role   = aws_iam_role.app.name
  policy = local.read
}

resource "aws_iam_role_policy_attachment" "app" {
  role       = aws_iam_role.app.name
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_instance_profile" "app" {
  name = "app"
  role = aws_iam_role.app.name
}

resource "aws_iam_instance_profile" "spare" {
  name = "Spare"
  role = aws_iam_role.app.name
}

resource "aws_iam_user" "ci" {
  name                 = "ci"
  path                 = var.updated ? "/robots/" : "/"
  permissions_boundary = var.updated ? aws_iam_policy.read.arn : null
  tags                 = local.tags
}

resource "aws_iam_user_policy" "ci" {
  name   = "inline"
  user   = aws_iam_user.ci.name
  policy = local.read
}

resource "aws_iam_user_policy_attachment" "ci" {
  user       = aws_iam_user.ci.name
  policy_arn = "arn:aws:iam::aws:policy/job-function/ViewOnlyAccess"
}

resource "aws_iam_access_key" "ci" {
  count = var.access_keys

  user = aws_iam_user.ci.name
}

resource "aws_iam_group" "developers" {
  name = "developers"
  path = var.updated ? "/people/" : "/"
}

resource "aws_iam_group_policy" "developers" {
  name   = "inline"
  group  = aws_iam_group.developers.name
  policy = local.read
}

resource "aws_iam_group_policy_attachment" "developers" {
  group      = aws_iam_group.developers.name
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_user_group_membership" "ci" {
  user   = aws_iam_user.ci.name
  groups = [aws_iam_group.developers.name]
}

resource "aws_iam_openid_connect_provider" "ci" {
  url             = "https://issuer.example.com/ci"
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [var.updated ? "2222222222222222222222222222222222222222" : "1111111111111111111111111111111111111111"]
}

resource "aws_iam_account_alias" "this" {
  account_alias = "acme"
}
