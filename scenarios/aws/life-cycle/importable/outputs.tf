data "aws_iam_role" "app" {
  name = aws_iam_role.app.id
}

data "aws_iam_user" "ci" {
  user_name = aws_iam_user.ci.id
}

data "aws_iam_group" "developers" {
  group_name = aws_iam_group.developers.id
}

data "aws_iam_policy" "read" {
  arn = aws_iam_policy.read.arn
}

data "aws_iam_instance_profile" "app" {
  name = aws_iam_instance_profile.app.id
}

data "aws_instance" "app" {
  instance_id = aws_instance.app.id
}

data "aws_launch_configuration" "app" {
  name = aws_launch_configuration.app.id
}

data "aws_iam_account_alias" "this" {
  depends_on = [aws_iam_account_alias.this]
}

output "found" {
  value = join(" ", [
    data.aws_iam_role.app.id,
    basename(data.aws_iam_user.ci.arn),
    basename(data.aws_iam_group.developers.arn),
    data.aws_iam_policy.read.name,
    data.aws_iam_instance_profile.app.role_name,
    data.aws_instance.app.instance_type,
    data.aws_launch_configuration.app.iam_instance_profile,
    data.aws_iam_account_alias.this.account_alias,
  ])
}

output "ids" {
  value = { instance = aws_instance.app.id, access_keys = aws_iam_access_key.ci[*].id }
}
