terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

provider "databricks" {
  host          = "https://dbc-1.cloud.databricks.com"
  client_id     = "00000000-0000-0000-0000-00000000000a"
  client_secret = "fake"
}

# The call that signs in must be over before the token is renewed.
resource "databricks_directory" "first" {
  path = "/Teams/data"
}

resource "databricks_cluster" "shared" {
  cluster_name  = "shared"
  spark_version = "15.4.x-scala2.12"
  node_type_id  = "m5d.xlarge"
  num_workers   = 1
  depends_on    = [databricks_directory.first]
}
