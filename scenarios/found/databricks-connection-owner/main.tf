terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_connection" "orders" {
  name            = "orders"
  connection_type = "MYSQL"
  owner           = "account users"
  options         = { host = "db.example.com" }
}
