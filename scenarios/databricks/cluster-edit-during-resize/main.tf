terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

variable "max_workers" {
  default = 2
}

variable "team" {
  default = "data"
}

resource "databricks_cluster" "shared" {
  cluster_name  = "shared"
  spark_version = "15.4.x-scala2.12"
  node_type_id  = "m5d.xlarge"
  custom_tags   = { team = var.team }
  autoscale {
    min_workers = 1
    max_workers = var.max_workers
  }
}
