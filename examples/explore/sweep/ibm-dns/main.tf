terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

data "ibm_resource_instance" "dns" {
  name = "dns"
}

data "ibm_is_subnet" "app" {
  name = "app"
}

locals {
  instance = data.ibm_resource_instance.dns.guid
}

resource "ibm_dns_zone" "inner" {
  instance_id = local.instance
  name        = "example.com"
}

resource "ibm_dns_permitted_network" "net" {
  instance_id = local.instance
  zone_id     = ibm_dns_zone.inner.zone_id
  vpc_crn     = "crn:v1:bluemix:public:is:us-south:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00::vpc:${data.ibm_is_subnet.app.vpc}"
}

resource "ibm_dns_resource_record" "web" {
  instance_id = local.instance
  zone_id     = ibm_dns_zone.inner.zone_id
  type        = "A"
  name        = "web"
  rdata       = "10.240.0.5"
}

resource "ibm_dns_glb_monitor" "web" {
  instance_id = local.instance
  name        = "web"
}

resource "ibm_dns_glb_pool" "web" {
  instance_id = local.instance
  name        = "web"
  monitor     = ibm_dns_glb_monitor.web.monitor_id
  enabled     = true

  healthy_origins_threshold = 1

  origins {
    name    = "one"
    address = "10.240.0.5"
    enabled = true
  }
}

resource "ibm_dns_glb" "www" {
  instance_id   = local.instance
  zone_id       = ibm_dns_zone.inner.zone_id
  name          = "www"
  fallback_pool = ibm_dns_glb_pool.web.pool_id
  default_pools = [ibm_dns_glb_pool.web.pool_id]
}

resource "ibm_dns_custom_resolver" "inner" {
  instance_id       = local.instance
  name              = "inner"
  high_availability = false

  locations {
    subnet_crn = data.ibm_is_subnet.app.crn
    enabled    = true
  }
}

resource "ibm_dns_custom_resolver_forwarding_rule" "office" {
  instance_id = local.instance
  resolver_id = ibm_dns_custom_resolver.inner.custom_resolver_id
  type        = "zone"
  match       = "office.example.com"
  forward_to  = ["192.0.2.1"]
}

resource "ibm_dns_custom_resolver_secondary_zone" "lab" {
  instance_id   = local.instance
  resolver_id   = ibm_dns_custom_resolver.inner.custom_resolver_id
  zone          = "lab.example.com"
  enabled       = false
  transfer_from = ["192.0.2.1"]
}
