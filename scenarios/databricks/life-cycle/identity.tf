resource "databricks_user" "ada" {
  user_name    = "ada@example.com"
  display_name = "Ada ${var.revision}"
}

resource "databricks_service_principal" "jobs" {
  display_name         = "jobs"
  allow_cluster_create = var.revision > 1
}

resource "databricks_group" "engineers" {
  display_name          = "engineers"
  databricks_sql_access = var.revision > 1
}

resource "databricks_group_member" "ada" {
  group_id  = databricks_group.engineers.id
  member_id = databricks_user.ada.id
}

data "databricks_group" "users" {
  display_name = "users"
}

resource "databricks_entitlements" "users" {
  group_id             = data.databricks_group.users.id
  workspace_access     = true
  allow_cluster_create = var.revision > 1
}

data "databricks_group" "engineers" {
  display_name = databricks_group.engineers.display_name
  depends_on   = [databricks_group_member.ada]
}

data "databricks_user" "ada" {
  user_name  = databricks_user.ada.user_name
  depends_on = [databricks_user.ada]
}

data "databricks_service_principal" "jobs" {
  application_id = databricks_service_principal.jobs.application_id
}

data "databricks_service_principals" "jobs" {
  display_name_contains = "job"
  depends_on            = [databricks_service_principal.jobs]
}

output "ada" {
  value = data.databricks_user.ada.display_name
}

output "ada_is_an_engineer" {
  value = contains(data.databricks_group.engineers.users, databricks_user.ada.id)
}
