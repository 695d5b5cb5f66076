terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_resource_instance" "storage" {
  name     = "storage"
  service  = "cloud-object-storage"
  plan     = "standard"
  location = "global"
}

resource "ibm_cos_bucket" "bills" {
  bucket_name          = "bills"
  resource_instance_id = ibm_resource_instance.storage.id
  region_location      = "us-south"
  storage_class        = "smart"
  hard_quota           = 1024

  object_versioning {
    enable = true
  }

  expire_rule {
    enable = true
    days   = 30
  }
}

resource "ibm_billing_report_snapshot" "daily" {
  interval     = "daily"
  cos_bucket   = ibm_cos_bucket.bills.bucket_name
  cos_location = "us-south"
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

resource "ibm_project_environment" "stage" {
  project_id = ibm_project.site.id

  definition {
    name = "stage"
  }
}

resource "ibm_project_config" "web" {
  project_id = ibm_project.site.id

  definition {
    name       = "web"
    locator_id = "catalog.version"
  }
}

data "ibm_dl_ports" "all" {}

resource "ibm_dl_gateway" "office" {
  name       = "office"
  type       = "connect"
  port       = data.ibm_dl_ports.all.ports[0].port_id
  bgp_asn    = 64999
  speed_mbps = 1000
  global     = false
  metered    = false
}

resource "ibm_dl_virtual_connection" "classic" {
  gateway = ibm_dl_gateway.office.id
  name    = "classic"
  type    = "classic"
}

resource "ibm_logs_router_tenant" "logs" {
  name   = "logs"
  region = "eu-de"

  targets {
    name         = "sink"
    log_sink_crn = "crn:v1:bluemix:public:logs:eu-de:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:5c0a11f4-0000-4000-8000-000000000001::"

    parameters {
      host = "logs.example.com"
      port = 443
    }
  }
}
