terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

variable "updated" {
  default = false
}

resource "databricks_notebook" "report" {
  path           = "/Shared/report"
  language       = "PYTHON"
  content_base64 = base64encode(var.updated ? "print(2)" : "print(1)")
}

resource "databricks_cluster_policy" "short" {
  name       = "short"
  definition = jsonencode({ autotermination_minutes = { type = "fixed", value = var.updated ? 30 : 20 } })
}

resource "databricks_cluster" "shared" {
  cluster_name            = "shared"
  spark_version           = "15.4.x-scala2.12"
  node_type_id            = "i3.xlarge"
  num_workers             = 1
  autotermination_minutes = var.updated ? 30 : 20
}

resource "databricks_secret_scope" "jobs" {
  name = "jobs"
}

resource "databricks_secret" "password" {
  scope        = databricks_secret_scope.jobs.name
  key          = "password"
  string_value = "Placeholder-0nly!"
}
