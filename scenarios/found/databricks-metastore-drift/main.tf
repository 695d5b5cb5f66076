terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

provider "databricks" {
  account_id = "00000000-0000-0000-0000-000000000001"
}

variable "updated" {
  default = false
}

resource "databricks_metastore" "main" {
  name          = "main"
  owner         = var.updated ? "account users" : "admin@example.com"
  region        = "us-east-1"
  storage_root  = "s3://lake/metastore"
  force_destroy = true
}

resource "databricks_metastore_assignment" "main" {
  workspace_id         = 1001
  metastore_id         = databricks_metastore.main.id
  default_catalog_name = var.updated ? "second" : "first"
}

resource "databricks_mws_permission_assignment" "analysts" {
  workspace_id = databricks_metastore_assignment.main.workspace_id
  principal_id = 2001
  permissions  = ["USER"]
}

resource "databricks_mws_credentials" "main" {
  credentials_name = "main"
  role_arn         = "arn:aws:iam::123456789012:role/databricks"
}
