terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

variable "zones" {
  default = ["us-south-1"]
}

data "ibm_container_vpc_cluster" "shared" {
  name = "shared"
}

data "ibm_container_vpc_cluster_worker_pool" "default" {
  cluster          = "shared"
  worker_pool_name = "default"
}

data "ibm_container_addons" "shared" {
  cluster = "shared"
}

resource "ibm_container_vpc_worker_pool" "team" {
  cluster          = data.ibm_container_vpc_cluster.shared.name
  vpc_id           = data.ibm_container_vpc_cluster_worker_pool.default.vpc_id
  worker_pool_name = "team"
  flavor           = data.ibm_container_vpc_cluster_worker_pool.default.flavor
  worker_count     = 1

  dynamic "zones" {
    for_each = var.zones
    content {
      name      = zones.value
      subnet_id = "0717-${zones.value}"
    }
  }
}

output "workers" {
  value = length(data.ibm_container_vpc_cluster.shared.workers)
}
