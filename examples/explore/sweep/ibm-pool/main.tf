terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_container_vpc_worker_pool" "edge" {
  cluster          = "demo"
  vpc_id           = "r006-00000000-0000-4000-8000-000000000001"
  worker_pool_name = "edge"
  flavor           = "bx2.2x8"
  worker_count     = 1

  zones {
    name      = "us-south-1"
    subnet_id = "0717-00000000-0000-4000-8000-000000000002"
  }
}
