terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

variable "wait_till" {
  default = "OneWorkerNodeReady"
}

resource "ibm_container_vpc_cluster" "demo" {
  name         = "demo"
  vpc_id       = "r006-4d1f0c9e-52aa-4c3b-9a57-0f6f1c2d7e10"
  flavor       = "bx2.4x16"
  worker_count = 2
  wait_till    = var.wait_till

  zones {
    name      = "us-south-1"
    subnet_id = "0717-8b2e6a41-7c0d-4f59-b1e3-5a9c3d7f2e64"
  }
}
