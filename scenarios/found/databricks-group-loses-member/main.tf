terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

variable "updated" {
  default = false
}

resource "databricks_user" "ada" {
  user_name    = "ada@example.com"
  display_name = var.updated ? "Ada" : null
}

resource "databricks_group" "engineers" {
  display_name         = "engineers"
  allow_cluster_create = var.updated
}

resource "databricks_group_member" "ada" {
  group_id  = databricks_group.engineers.id
  member_id = databricks_user.ada.id
}

resource "databricks_service_principal" "deployer" {
  display_name         = "deployer"
  allow_cluster_create = var.updated
}

resource "databricks_token" "ci" {
  comment = "ci"
}
