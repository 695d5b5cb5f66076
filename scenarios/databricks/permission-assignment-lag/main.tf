terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

provider "databricks" {
  host       = "https://accounts.cloud.databricks.com"
  account_id = "00000000-0000-0000-0000-000000000001"
  token      = "dapi-fake"
}

variable "metastore" {
  default = true
}

resource "databricks_metastore_assignment" "this" {
  count        = var.metastore ? 1 : 0
  workspace_id = 1001
  metastore_id = "11111111-1111-4111-8111-111111111111"
}

resource "databricks_mws_permission_assignment" "team" {
  for_each     = { admins = 101, analysts = 102, engineers = 103, scientists = 104 }
  workspace_id = 1001
  principal_id = each.value
  permissions  = ["USER"]
  depends_on   = [databricks_metastore_assignment.this]
}
