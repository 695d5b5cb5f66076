terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

variable "workers" {
  default = 1
}

variable "tags" {
  default = ["env:test", "first"]
}

variable "roles" {
  default = ["Administrator", "Manager"]
}

variable "kube_version" {
  default = "1.18.13"
}

variable "description" {
  default = "Deploys"
}

data "ibm_resource_group" "default" {
  is_default = true
}

data "ibm_is_vpc" "demo" {
  name = "demo"
}

data "ibm_is_subnet" "demo" {
  name = "demo-1"
}

data "ibm_resource_instance" "vault" {
  name              = "vault"
  service           = "kms"
  resource_group_id = data.ibm_resource_group.default.id
}

data "ibm_kms_key" "root" {
  instance_id = data.ibm_resource_instance.vault.guid
  key_name    = "root"
}

data "ibm_iam_service_id" "auditor" {
  name = "auditor"
}

resource "ibm_resource_group" "demo" {
  name = "demo"
}

resource "ibm_iam_service_id" "deployer" {
  name        = "deployer"
  description = var.description
}

resource "ibm_iam_service_policy" "deployer" {
  iam_service_id = ibm_iam_service_id.deployer.id
  roles          = var.roles

  resources {
    service = "containers-kubernetes"
  }
}

resource "ibm_container_vpc_cluster" "demo" {
  depends_on = [ibm_iam_service_policy.deployer]

  name               = "demo"
  vpc_id             = data.ibm_is_vpc.demo.id
  resource_group_id  = ibm_resource_group.demo.id
  kube_version       = var.kube_version
  update_all_workers = true
  flavor             = "bx2.4x16"
  worker_count       = 1
  worker_labels      = { tier = "demo" }
  tags               = var.tags

  zones {
    name      = data.ibm_is_subnet.demo.zone
    subnet_id = data.ibm_is_subnet.demo.id
  }

  kms_config {
    instance_id      = data.ibm_resource_instance.vault.guid
    crk_id           = data.ibm_kms_key.root.keys[0].id
    private_endpoint = true
  }
}

resource "ibm_container_vpc_worker_pool" "edge" {
  cluster           = ibm_container_vpc_cluster.demo.id
  resource_group_id = ibm_resource_group.demo.id
  vpc_id            = data.ibm_is_vpc.demo.id
  worker_pool_name  = "edge"
  flavor            = "bx2.2x8"
  worker_count      = var.workers

  zones {
    name      = data.ibm_is_subnet.demo.zone
    subnet_id = data.ibm_is_subnet.demo.id
  }
}

resource "ibm_container_addons" "demo" {
  cluster           = ibm_container_vpc_cluster.demo.id
  resource_group_id = ibm_resource_group.demo.id

  addons {
    name    = "cluster-autoscaler"
    version = "1.0.1"
  }
}

output "auditor" {
  value = data.ibm_iam_service_id.auditor.service_ids[0].id
}

output "ingress" {
  value = ibm_container_vpc_cluster.demo.ingress_hostname
}

output "plan" {
  value = data.ibm_resource_instance.vault.plan
}
