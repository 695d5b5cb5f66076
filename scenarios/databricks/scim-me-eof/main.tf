terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

variable "rate_limit" {
  default = 15
}

provider "databricks" {
  host       = "https://dbc-1.cloud.databricks.com"
  token      = "dapi-fake"
  rate_limit = var.rate_limit
}

# Each pair waits for the one before, so that every run opens the same connections in the same order.
resource "databricks_directory" "a" {
  path = "/Teams/a"
}

resource "databricks_permissions" "a" {
  directory_path = databricks_directory.a.path
  access_control {
    group_name       = "users"
    permission_level = "CAN_READ"
  }
}

resource "databricks_directory" "b" {
  path       = "/Teams/b"
  depends_on = [databricks_permissions.a]
}

resource "databricks_permissions" "b" {
  directory_path = databricks_directory.b.path
  access_control {
    group_name       = "users"
    permission_level = "CAN_READ"
  }
}

resource "databricks_directory" "c" {
  path       = "/Teams/c"
  depends_on = [databricks_permissions.b]
}

resource "databricks_permissions" "c" {
  directory_path = databricks_directory.c.path
  access_control {
    group_name       = "users"
    permission_level = "CAN_READ"
  }
}
