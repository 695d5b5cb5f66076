terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
  }
}

resource "ibm_container_ingress_instance" "secrets" {
  cluster      = "demo"
  instance_crn = "crn:v1:bluemix:public:secrets-manager:us-south:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:5c0a11f4-0000-4000-8000-000000000001::"
}

resource "ibm_container_ingress_secret_tls" "web" {
  cluster          = "demo"
  secret_name      = "web"
  secret_namespace = "default"
  cert_crn         = "${trimsuffix(ibm_container_ingress_instance.secrets.instance_crn, ":")}secret:web"
}

resource "ibm_container_dedicated_host_pool" "own" {
  name         = "own"
  metro        = "dal"
  flavor_class = "bx2d"
}

resource "ibm_container_dedicated_host" "one" {
  host_pool_id = ibm_container_dedicated_host_pool.own.id
  flavor       = "bx2d.host.152x608"
  zone         = "us-south-1"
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
