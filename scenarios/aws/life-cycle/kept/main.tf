variable "updated" {
  type = bool
}

resource "aws_iam_user" "auditor" {
  count = 2

  name          = "auditor-${count.index}"
  force_destroy = true
}

resource "aws_iam_group" "auditors" {
  name = "auditors"
}

resource "aws_iam_group_membership" "auditors" {
  name  = "auditors"
  group = aws_iam_group.auditors.name
  users = [aws_iam_user.auditor[var.updated ? 1 : 0].name]
}

resource "aws_iam_policy_attachment" "audit" {
  name       = "audit"
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
  groups     = [aws_iam_group.auditors.name]
  users      = var.updated ? aws_iam_user.auditor[*].name : []
}

resource "aws_iam_access_key" "auditor" {
  user   = aws_iam_user.auditor[0].name
  status = var.updated ? "Inactive" : "Active"
}
