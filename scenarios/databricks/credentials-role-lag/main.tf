terraform {
  required_providers {
    aws        = { source = "hashicorp/aws" }
    databricks = { source = "databricks/databricks" }
    time       = { source = "hashicorp/time" }
  }
}

variable "pause" {
  default = "0s"
}

resource "aws_iam_role" "cross_account" {
  name = "databricks-cross-account"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::414351767826:root" } }]
  })
}

resource "aws_iam_role_policy" "cross_account" {
  name = "clusters"
  role = aws_iam_role.cross_account.id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "ec2:*", Resource = "*" }]
  })
}

resource "time_sleep" "spread" {
  create_duration = var.pause
  depends_on      = [aws_iam_role_policy.cross_account]
}

resource "databricks_mws_credentials" "main" {
  credentials_name = "main"
  role_arn         = aws_iam_role.cross_account.arn
  depends_on       = [time_sleep.spread]
}
