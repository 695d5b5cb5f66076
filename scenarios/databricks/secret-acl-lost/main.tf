terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_group" "readers" {
  display_name = "readers"
}

resource "databricks_secret_scope" "app" {
  name = "app"
}

resource "databricks_secret_acl" "readers" {
  scope      = databricks_secret_scope.app.name
  principal  = databricks_group.readers.display_name
  permission = "READ"
}
