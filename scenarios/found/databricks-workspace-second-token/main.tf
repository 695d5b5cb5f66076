terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

provider "databricks" {
  host       = "https://accounts.cloud.databricks.com"
  account_id = local.account_id
}

locals {
  account_id = "00000000-0000-0000-0000-000000000001"
}

resource "databricks_mws_workspaces" "prod" {
  account_id               = local.account_id
  workspace_name           = "prod"
  aws_region               = "us-east-1"
  credentials_id           = "00000000-0000-0000-0000-000000000002"
  storage_configuration_id = "00000000-0000-0000-0000-000000000003"

  token {}
}
