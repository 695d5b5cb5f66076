terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_user" "ada" {
  user_name = "ada@example.com"
}

resource "databricks_group" "engineers" {
  display_name = "engineers"
}

resource "databricks_group_member" "ada" {
  group_id  = databricks_group.engineers.id
  member_id = databricks_user.ada.id
}

resource "databricks_service_principal" "deployer" {
  display_name = "deployer"
}

resource "databricks_token" "ci" {
  comment = "ci"
}
