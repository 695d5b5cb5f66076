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

resource "databricks_mws_storage_configurations" "prod" {
  account_id                 = local.account_id
  storage_configuration_name = "prod"
  bucket_name                = "prod"
}

resource "databricks_mws_networks" "prod" {
  account_id         = local.account_id
  network_name       = "prod"
  vpc_id             = "vpc-1"
  subnet_ids         = ["subnet-1", "subnet-2"]
  security_group_ids = ["sg-1"]
}

resource "databricks_mws_workspaces" "prod" {
  account_id               = local.account_id
  workspace_name           = "prod"
  aws_region               = "us-east-1"
  credentials_id           = "00000000-0000-0000-0000-000000000002"
  storage_configuration_id = databricks_mws_storage_configurations.prod.storage_configuration_id
  network_id               = databricks_mws_networks.prod.network_id

  token {}
}
