terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_storage_credential" "lake" {
  name  = "lake"
  owner = "account users"

  azure_managed_identity {
    access_connector_id = "/subscriptions/0/resourceGroups/data/providers/Microsoft.Databricks/accessConnectors/lake"
  }
}

resource "databricks_external_location" "lake" {
  name            = "lake"
  owner           = "account users"
  url             = "abfss://data@lake.dfs.core.windows.net/raw"
  credential_name = databricks_storage_credential.lake.name
}

resource "databricks_volume" "raw" {
  catalog_name = "main"
  schema_name  = "default"
  name         = "raw"
  owner        = "account users"
  volume_type  = "MANAGED"
}

resource "databricks_connection" "orders" {
  name            = "orders"
  connection_type = "MYSQL"
  options         = { host = "db.example.com" }
}
