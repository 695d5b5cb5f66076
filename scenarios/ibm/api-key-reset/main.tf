terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

variable "regions" {
  default = ["us-south"]
}

data "ibm_resource_group" "team" {
  name = "team"
}

data "ibm_iam_service_id" "deployer" {
  name = "deployer"
}

resource "ibm_iam_service_policy" "deployer" {
  iam_service_id = data.ibm_iam_service_id.deployer.service_ids[0].id
  roles          = ["Administrator", "Manager"]

  resources {
    service = "containers-kubernetes"
  }
}

resource "ibm_container_vpc_cluster" "demo" {
  for_each   = toset(var.regions)
  depends_on = [ibm_iam_service_policy.deployer]

  name              = "demo-${each.key}"
  vpc_id            = "r006-4d1f0c9e-52aa-4c3b-9a57-0f6f1c2d7e10"
  resource_group_id = data.ibm_resource_group.team.id
  flavor            = "bx2.4x16"
  worker_count      = 2

  zones {
    name      = "${each.key}-1"
    subnet_id = "0717-8b2e6a41-7c0d-4f59-b1e3-5a9c3d7f2e64"
  }
}
