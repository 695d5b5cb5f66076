terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_resource_instance" "vault" {
  name     = "vault"
  service  = "kms"
  plan     = "tiered-pricing"
  location = "us-south"
  tags     = ["env:test"]
}

resource "ibm_kms_key_rings" "team" {
  instance_id = ibm_resource_instance.vault.guid
  key_ring_id = "team"
}

resource "ibm_kms_key" "root" {
  instance_id = ibm_resource_instance.vault.guid
  key_ring_id = ibm_kms_key_rings.team.key_ring_id
  key_name    = "root"
}

resource "ibm_resource_key" "reader" {
  name                 = "reader"
  role                 = "Reader"
  resource_instance_id = ibm_resource_instance.vault.id
}
