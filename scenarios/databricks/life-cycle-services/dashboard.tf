resource "databricks_sql_query" "orders" {
  data_source_id = databricks_sql_endpoint.main.data_source_id
  name           = "orders"
  query          = "SELECT ${var.revision}"
}

resource "databricks_sql_visualization" "orders" {
  query_id = databricks_sql_query.orders.id
  type     = "table"
  name     = local.comment
  options  = jsonencode({ itemsPerPage = 25 })
}

resource "databricks_sql_dashboard" "sales" {
  name = local.comment
}

resource "databricks_sql_widget" "orders" {
  dashboard_id     = databricks_sql_dashboard.sales.id
  visualization_id = databricks_sql_visualization.orders.id
  title            = local.comment
}

resource "databricks_permissions" "dashboard" {
  sql_dashboard_id = databricks_sql_dashboard.sales.id

  access_control {
    group_name       = "users"
    permission_level = "CAN_RUN"
  }
}
