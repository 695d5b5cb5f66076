terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_project" "site" {
  location       = "us-south"
  resource_group = "Default"

  definition {
    name              = "site"
    description       = "The web site"
    destroy_on_delete = true
  }
}
