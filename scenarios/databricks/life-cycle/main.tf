terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}

provider "databricks" {
  host  = "https://dbc-1.cloud.databricks.com"
  token = "dapi-fake"
}

provider "databricks" {
  alias      = "account"
  host       = "https://accounts.cloud.databricks.com"
  account_id = "00000000-0000-0000-0000-000000000001"
  token      = "dapi-fake"
}

# The update changes most of the resources in place.
variable "revision" {
  default = 1
}
