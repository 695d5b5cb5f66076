resource "databricks_metastore" "main" {
  provider      = databricks.account
  name          = "main"
  owner         = var.revision == 1 ? "admin@example.com" : "account users"
  region        = "us-east-1"
  storage_root  = "s3://lake/metastore"
  force_destroy = true
}

resource "databricks_metastore_assignment" "main" {
  provider     = databricks.account
  workspace_id = 1001
  metastore_id = databricks_metastore.main.id
}

resource "databricks_metastore" "local" {
  name         = "local"
  owner        = var.revision == 1 ? "admins" : "users"
  storage_root = "s3://lake/local"
}

resource "databricks_metastore_assignment" "local" {
  workspace_id         = 1002
  metastore_id         = databricks_metastore.local.id
  default_catalog_name = "catalog_${var.revision}"
}

resource "databricks_group" "analysts" {
  provider     = databricks.account
  display_name = "analysts"
}

resource "databricks_user" "grace" {
  provider  = databricks.account
  user_name = "grace@example.com"
}

resource "databricks_group_member" "grace" {
  provider  = databricks.account
  group_id  = databricks_group.analysts.id
  member_id = databricks_user.grace.id
}

resource "databricks_mws_permission_assignment" "analysts" {
  provider     = databricks.account
  workspace_id = databricks_metastore_assignment.main.workspace_id
  principal_id = databricks_group.analysts.id
  permissions  = ["USER"]
}

resource "databricks_mws_credentials" "main" {
  provider         = databricks.account
  account_id       = "00000000-0000-0000-0000-000000000001"
  credentials_name = "main"
  role_arn         = "arn:aws:iam::123456789012:role/databricks"
}

data "databricks_metastore" "main" {
  provider     = databricks.account
  metastore_id = databricks_metastore.main.id
}

data "databricks_metastores" "all" {
  provider   = databricks.account
  depends_on = [databricks_metastore.main, databricks_metastore.local]
}

output "metastores" {
  value = length(data.databricks_metastores.all.ids)
}
