terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

variable "auth_type" {
  type    = string
  default = null
}

provider "databricks" {
  azure_workspace_resource_id = "/subscriptions/00000000-0000-0000-0000-00000000000c/resourceGroups/data/providers/Microsoft.Databricks/workspaces/main"
  host                        = "https://adb-1234567890123456.1.azuredatabricks.net"
  auth_type                   = var.auth_type
  azure_use_msi               = true
  azure_tenant_id             = "00000000-0000-0000-0000-00000000000b"
  azure_client_id             = "00000000-0000-0000-0000-00000000000a"
  azure_client_secret         = "fake"
}

resource "databricks_group" "readers" {
  display_name = "readers"
}
