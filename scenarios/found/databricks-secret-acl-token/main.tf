terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

# OAuth gives a token that can expire.
provider "databricks" {
  client_id     = "deployer"
  client_secret = "Placeholder-0nly!"
}

variable "updated" {
  default = false
}

data "databricks_group" "users" {
  display_name = "users"
}

resource "databricks_entitlements" "users" {
  group_id             = data.databricks_group.users.id
  workspace_access     = true
  allow_cluster_create = var.updated
}

resource "databricks_directory" "team" {
  path = "/Shared/team"
}

resource "databricks_permissions" "team" {
  directory_path = databricks_directory.team.path

  access_control {
    group_name       = "users"
    permission_level = var.updated ? "CAN_EDIT" : "CAN_READ"
  }
}

resource "databricks_secret_scope" "jobs" {
  name = "jobs"
}

resource "databricks_secret_acl" "users" {
  scope      = databricks_secret_scope.jobs.name
  principal  = "users"
  permission = "READ"
}
