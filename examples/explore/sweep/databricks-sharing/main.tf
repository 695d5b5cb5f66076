terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_system_schema" "audit" {
  schema = "access"
}

resource "databricks_share" "sales" {
  name = "sales"

  object {
    name             = "main.default"
    data_object_type = "SCHEMA"
  }
}

resource "databricks_recipient" "partner" {
  name                = "partner"
  authentication_type = "TOKEN"
}

resource "databricks_grants" "sales" {
  share = databricks_share.sales.name

  grant {
    principal  = databricks_recipient.partner.name
    privileges = ["SELECT"]
  }
}

resource "databricks_default_namespace_setting" "main" {
  namespace {
    value = "main"
  }
}
