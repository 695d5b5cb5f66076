terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

locals {
  workspace = "/subscriptions/00000000-0000-0000-0000-00000000000c/resourceGroups/data/providers/Microsoft.Databricks/workspaces/main"
}

provider "databricks" {
  alias = "token"
  host  = "https://dbc-1.cloud.databricks.com"
  token = "dapi-fake"
}

provider "databricks" {
  alias         = "oauth"
  host          = "https://dbc-1.cloud.databricks.com"
  client_id     = "00000000-0000-0000-0000-000000000001"
  client_secret = "fake"
}

provider "databricks" {
  alias         = "account"
  host          = "https://accounts.cloud.databricks.com"
  account_id    = "00000000-0000-0000-0000-00000000000d"
  client_id     = "00000000-0000-0000-0000-000000000001"
  client_secret = "fake"
}

# With no host, the provider asks Resource Manager for it.
provider "databricks" {
  alias                       = "secret"
  azure_tenant_id             = "00000000-0000-0000-0000-00000000000b"
  azure_client_id             = "00000000-0000-0000-0000-000000000002"
  azure_client_secret         = "fake"
  azure_workspace_resource_id = local.workspace
}

provider "databricks" {
  alias                       = "identity"
  host                        = "https://adb-1234567890123456.1.azuredatabricks.net"
  azure_use_msi               = true
  azure_client_id             = "00000000-0000-0000-0000-000000000003"
  azure_workspace_resource_id = local.workspace
}

data "databricks_current_user" "token" {
  provider = databricks.token
}

data "databricks_current_user" "oauth" {
  provider = databricks.oauth
}

data "databricks_group" "account" {
  provider     = databricks.account
  display_name = "account users"
}

data "databricks_current_user" "secret" {
  provider = databricks.secret
}

data "databricks_current_user" "identity" {
  provider = databricks.identity
}

output "token" {
  value = data.databricks_current_user.token.user_name
}

output "oauth" {
  value = data.databricks_current_user.oauth.user_name
}

output "secret" {
  value = data.databricks_current_user.secret.user_name
}

output "identity" {
  value = data.databricks_current_user.identity.user_name
}
