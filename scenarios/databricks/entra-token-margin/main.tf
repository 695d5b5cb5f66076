terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

provider "databricks" {
  host                = "https://adb-1234567890123456.1.azuredatabricks.net"
  azure_tenant_id     = "00000000-0000-0000-0000-00000000000b"
  azure_client_id     = "00000000-0000-0000-0000-00000000000a"
  azure_client_secret = "fake"
}

resource "databricks_cluster" "shared" {
  cluster_name  = "shared"
  spark_version = "15.4.x-scala2.12"
  node_type_id  = "Standard_D4ds_v5"
  num_workers   = 1
}
