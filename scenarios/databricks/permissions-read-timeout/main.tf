terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_directory" "team" {
  path = "/Teams/data"
}

resource "databricks_permissions" "team" {
  directory_path = databricks_directory.team.path
  access_control {
    group_name       = "users"
    permission_level = "CAN_READ"
  }
}
