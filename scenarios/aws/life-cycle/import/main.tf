# Forgets the importable resources without destroying them, and imports each under a new address.
provider "aws" {
  region = "us-east-1"
}

variable "access_keys" {
  default = 1
}

removed {
  from = module.made
  lifecycle {
    destroy = false
  }
}

module "imported" {
  source      = "../importable"
  updated     = true
  access_keys = var.access_keys
}

module "kept" {
  source  = "../kept"
  updated = true
}

# The ids that AWS chose.
data "terraform_remote_state" "before" {
  backend = "local"
}

output "ids" {
  value = module.imported.ids
}

import {
  to = module.imported.aws_instance.app
  id = data.terraform_remote_state.before.outputs.ids.instance
}

import {
  for_each = data.terraform_remote_state.before.outputs.ids.access_keys
  to       = module.imported.aws_iam_access_key.ci[each.key]
  id       = each.value
}

import {
  to = module.imported.aws_iam_policy.read
  id = "arn:aws:iam::123456789012:policy/team/read"
}

import {
  to = module.imported.aws_iam_role.app
  id = "app"
}

import {
  to = module.imported.aws_iam_role_policy.app
  id = "app:inline"
}

import {
  to = module.imported.aws_iam_role_policy_attachment.app
  id = "app/arn:aws:iam::123456789012:policy/team/read"
}

import {
  to = module.imported.aws_iam_instance_profile.app
  id = "app"
}

import {
  to = module.imported.aws_iam_instance_profile.spare
  id = "Spare"
}

import {
  to = module.imported.aws_iam_user.ci
  id = "ci"
}

import {
  to = module.imported.aws_iam_user_policy.ci
  id = "ci:inline"
}

import {
  to = module.imported.aws_iam_user_policy_attachment.ci
  id = "ci/arn:aws:iam::aws:policy/job-function/ViewOnlyAccess"
}

import {
  to = module.imported.aws_iam_group.developers
  id = "developers"
}

import {
  to = module.imported.aws_iam_group_policy.developers
  id = "developers:inline"
}

import {
  to = module.imported.aws_iam_group_policy_attachment.developers
  id = "developers/arn:aws:iam::123456789012:policy/team/read"
}

import {
  to = module.imported.aws_iam_user_group_membership.ci
  id = "ci/developers"
}

import {
  to = module.imported.aws_iam_openid_connect_provider.ci
  id = "arn:aws:iam::123456789012:oidc-provider/issuer.example.com/ci"
}

import {
  to = module.imported.aws_iam_account_alias.this
  id = "acme"
}

import {
  to = module.imported.aws_launch_configuration.app
  id = "app"
}
