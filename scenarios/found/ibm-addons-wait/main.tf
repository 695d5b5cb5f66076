terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

variable "updated" {
  default = false
}

data "ibm_iam_service_id" "deployer" {
  name = "deployer"
}

resource "ibm_iam_service_policy" "deployer" {
  iam_service_id = data.ibm_iam_service_id.deployer.service_ids[0].id
  roles          = [var.updated ? "Viewer" : "Administrator"]

  resources {
    service = "containers-kubernetes"
  }
}

resource "ibm_container_api_key_reset" "eu_de" {
  region        = "eu-de"
  reset_api_key = var.updated ? 2 : 1
}

resource "ibm_container_addons" "demo" {
  cluster = "demo"

  addons {
    name    = var.updated ? "vpc-file-csi-driver" : "cluster-autoscaler"
    version = "1.0.1"
  }
}
