terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

resource "databricks_sql_query" "orders" {
  data_source_id = "0000000000000001"
  name           = "orders"
  query          = "SELECT 1"
}

resource "databricks_sql_visualization" "orders" {
  query_id = databricks_sql_query.orders.id
  type     = "table"
  name     = "orders"
  options  = jsonencode({ itemsPerPage = 25 })
}

resource "databricks_sql_dashboard" "sales" {
  name = "sales"
}

resource "databricks_sql_widget" "orders" {
  dashboard_id     = databricks_sql_dashboard.sales.id
  visualization_id = databricks_sql_visualization.orders.id
}
