terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

variable "updated" {
  default = false
}

resource "ibm_resource_group" "demo" {
  name = var.updated ? "renamed" : "demo"
}

resource "ibm_iam_service_id" "deployer" {
  name        = "deployer"
  description = var.updated ? "Deploys" : null
}

resource "ibm_container_vpc_cluster" "demo" {
  name              = "demo"
  vpc_id            = "r006-00000000-0000-4000-8000-000000000001"
  resource_group_id = ibm_resource_group.demo.id
  flavor            = "bx2.4x16"
  worker_count      = 1
  tags              = var.updated ? ["env:test"] : null

  zones {
    name      = "us-south-1"
    subnet_id = "0717-00000000-0000-4000-8000-000000000002"
  }
}

resource "ibm_container_vpc_worker_pool" "edge" {
  cluster           = ibm_container_vpc_cluster.demo.id
  resource_group_id = ibm_resource_group.demo.id
  vpc_id            = ibm_container_vpc_cluster.demo.vpc_id
  worker_pool_name  = "edge"
  flavor            = "bx2.2x8"
  worker_count      = var.updated ? 2 : 1

  zones {
    name      = "us-south-1"
    subnet_id = "0717-00000000-0000-4000-8000-000000000002"
  }
}
