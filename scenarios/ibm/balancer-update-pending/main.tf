terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_is_vpc" "example" {
  name = "example"
}

resource "ibm_is_subnet" "example" {
  name                     = "example"
  vpc                      = ibm_is_vpc.example.id
  zone                     = "us-south-1"
  total_ipv4_address_count = 256
}

resource "ibm_is_lb" "example" {
  name    = "example"
  subnets = [ibm_is_subnet.example.id]
}

resource "ibm_is_lb_pool" "example" {
  name           = "example"
  lb             = ibm_is_lb.example.id
  algorithm      = "round_robin"
  protocol       = "http"
  health_delay   = 5
  health_retries = 2
  health_timeout = 2
  health_type    = "http"
}

resource "ibm_is_lb_listener" "example" {
  lb           = ibm_is_lb.example.id
  port         = 80
  protocol     = "http"
  default_pool = ibm_is_lb_pool.example.pool_id
}
