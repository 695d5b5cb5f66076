terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_satellite_storage_configuration" "disks" {
  location                 = "office"
  config_name              = "disks"
  storage_template_name    = "odf-remote"
  storage_template_version = "4.18"
  user_config_parameters   = { num-of-osd = "1" }
  user_secret_parameters   = { iam-api-key = "key" }
}

resource "ibm_satellite_storage_assignment" "disks" {
  assignment_name = "disks"
  controller      = "office"
  cluster         = "edge"
  config          = ibm_satellite_storage_configuration.disks.config_name
}
