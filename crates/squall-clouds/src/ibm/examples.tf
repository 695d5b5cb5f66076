resource "ibm_container_vpc_cluster" "example" {
  name         = "example"
  vpc_id       = data.ibm_is_vpc.example.id
  flavor       = "bx2.4x16"
  worker_count = 1

  zones {
    name      = "us-south-1"
    subnet_id = data.ibm_is_subnet.example.id
  }
}

resource "ibm_container_vpc_worker_pool" "example" {
  cluster          = ibm_container_vpc_cluster.example.id
  worker_pool_name = "example"
  vpc_id           = data.ibm_is_vpc.example.id
  flavor           = "bx2.4x16"
  worker_count     = 1

  zones {
    name      = "us-south-1"
    subnet_id = data.ibm_is_subnet.example.id
  }
}

resource "ibm_container_addons" "example" {
  cluster = ibm_container_vpc_cluster.example.id

  addons {
    name    = "cluster-autoscaler"
    version = "1.0.1"
  }
}

resource "ibm_container_api_key_reset" "example" {
  region = "us-south"
}

resource "ibm_resource_group" "example" {
  name = "example"
}

resource "ibm_iam_service_id" "example" {
  name = "example"
}

resource "ibm_iam_service_policy" "example" {
  iam_service_id = ibm_iam_service_id.example.id
  roles          = ["Viewer"]

  resources {
    service = "containers-kubernetes"
  }
}

resource "ibm_container_cluster" "example" {
  name            = "example"
  datacenter      = "dal10"
  hardware        = "shared"
  machine_type    = "b3c.4x16"
  private_vlan_id = "1000001"
  public_vlan_id  = "1000002"
  wait_till       = "Normal"
}

resource "ibm_container_cluster_feature" "example" {
  cluster                  = ibm_container_cluster.example.id
  private_service_endpoint = true
}

resource "ibm_container_worker_pool" "example" {
  cluster          = ibm_container_cluster.example.id
  worker_pool_name = "example"
  machine_type     = "b3c.4x16"
  size_per_zone    = 1
}

resource "ibm_container_worker_pool_zone_attachment" "example" {
  cluster         = ibm_container_cluster.example.id
  worker_pool     = ibm_container_worker_pool.example.worker_pool_id
  zone            = "dal12"
  private_vlan_id = "1000003"
  public_vlan_id  = "1000004"
}

resource "ibm_container_alb" "example" {
  alb_id = ibm_container_cluster.example.albs[0].id
  enable = true
}

resource "ibm_container_alb_create" "example" {
  cluster  = ibm_container_cluster.example.id
  alb_type = "private"
  vlan_id  = "1000001"
  zone     = "dal10"
}

resource "ibm_container_vpc_alb" "example" {
  alb_id = ibm_container_vpc_cluster.example.albs[0].id
  enable = true
}

resource "ibm_container_vpc_alb_create" "example" {
  cluster = ibm_container_vpc_cluster.example.id
  type    = "private"
  zone    = "us-south-1"
}

resource "ibm_container_bind_service" "example" {
  cluster_name_id     = ibm_container_cluster.example.id
  service_instance_id = ibm_resource_instance.example.guid
  namespace_id        = "default"
}

resource "ibm_iam_access_group" "example" {
  name = "example"
}

resource "ibm_iam_access_group_account_settings" "example" {
  public_access_enabled = false
}

resource "ibm_iam_access_group_dynamic_rule" "example" {
  access_group_id   = ibm_iam_access_group.example.id
  name              = "example"
  expiration        = 4
  identity_provider = "https://idp.example.com"

  conditions {
    claim    = "groups"
    operator = "CONTAINS"
    value    = "example"
  }
}

resource "ibm_iam_access_group_members" "example" {
  access_group_id = ibm_iam_access_group.example.id
  iam_service_ids = [ibm_iam_service_id.example.id]
}

resource "ibm_iam_access_group_policy" "example" {
  access_group_id = ibm_iam_access_group.example.id
  roles           = ["Viewer"]
}

resource "ibm_iam_access_tag" "example" {
  name = "project:example"
}

resource "ibm_iam_api_key" "example" {
  name = "example"
}

resource "ibm_iam_authorization_policy" "example" {
  source_service_name = "cloud-object-storage"
  target_service_name = "kms"
  roles               = ["Reader"]
}

resource "ibm_iam_custom_role" "example" {
  name         = "Rotator"
  display_name = "example"
  service      = "kms"
  actions      = ["kms.secrets.rotate"]
}

resource "ibm_iam_service_api_key" "example" {
  name           = "example"
  iam_service_id = ibm_iam_service_id.example.iam_id
}

resource "ibm_iam_serviceid_group" "example" {
  name       = "example"
  account_id = "5c0a11f4ce5c0a11f4ce5c0a11f4ce00"
}

resource "ibm_iam_trusted_profile" "example" {
  name = "example"
}

resource "ibm_iam_trusted_profile_claim_rule" "example" {
  profile_id = ibm_iam_trusted_profile.example.id
  type       = "Profile-CR"
  cr_type    = "IKS_SA"

  conditions {
    claim    = "namespace"
    operator = "EQUALS"
    value    = "\"default\""
  }
}

resource "ibm_iam_trusted_profile_identities" "example" {
  profile_id = ibm_iam_trusted_profile.example.id

  identities {
    iam_id     = ibm_iam_service_id.example.iam_id
    identifier = ibm_iam_service_id.example.id
    type       = "serviceid"
  }
}

resource "ibm_iam_trusted_profile_identity" "example" {
  profile_id    = ibm_iam_trusted_profile.example.id
  identity_type = "user"
  identifier    = "IBMid-550000SQ11"
  type          = "user"
}

resource "ibm_iam_trusted_profile_link" "example" {
  profile_id = ibm_iam_trusted_profile.example.id
  cr_type    = "IKS_SA"

  link {
    crn       = ibm_container_vpc_cluster.example.crn
    namespace = "default"
    name      = "example"
  }
}

resource "ibm_iam_trusted_profile_policy" "example" {
  iam_id = ibm_iam_trusted_profile.example.iam_id
  roles  = ["Viewer"]
}

resource "ibm_iam_user_invite" "example" {
  users = ["guest@example.com"]
}

resource "ibm_iam_user_policy" "example" {
  ibm_id = "user@example.com"
  roles  = ["Viewer"]
}

resource "ibm_iam_user_settings" "example" {
  iam_id               = "user@example.com"
  allowed_ip_addresses = ["192.0.2.1"]
}

resource "ibm_is_vpc" "example" {
  name = "example"
}

resource "ibm_is_vpc_address_prefix" "example" {
  name = "example"
  vpc  = ibm_is_vpc.example.id
  zone = "us-south-1"
  cidr = "10.10.0.0/24"
}

resource "ibm_is_vpc_dns_resolution_binding" "example" {
  name   = "example"
  vpc_id = ibm_is_vpc.example.id

  vpc {
    id = "r006-5c0a11f4-0000-4000-8000-0000000000b0"
  }

  given "ibm.vpc.vpc" {
    name    = "hub"
    id      = "r006-5c0a11f4-0000-4000-8000-0000000000b0"
    dns_hub = true
  }
}

resource "ibm_is_vpc_routing_table" "example" {
  name = "example"
  vpc  = ibm_is_vpc.example.id
}

resource "ibm_is_vpc_routing_table_route" "example" {
  name          = "example"
  vpc           = ibm_is_vpc.example.id
  zone          = "us-south-1"
  routing_table = ibm_is_vpc_routing_table.example.routing_table
  destination   = "192.0.2.0/24"
  next_hop      = "10.240.0.4"
}

resource "ibm_is_subnet" "example" {
  name                     = "example"
  vpc                      = ibm_is_vpc.example.id
  zone                     = "us-south-1"
  total_ipv4_address_count = 256
}

resource "ibm_is_subnet_network_acl_attachment" "example" {
  subnet      = ibm_is_subnet.example.id
  network_acl = ibm_is_network_acl.example.id
}

resource "ibm_is_subnet_public_gateway_attachment" "example" {
  subnet         = ibm_is_subnet.example.id
  public_gateway = ibm_is_public_gateway.example.id
}

resource "ibm_is_subnet_reserved_ip" "example" {
  name   = "example"
  subnet = ibm_is_subnet.example.id
}

resource "ibm_is_subnet_routing_table_attachment" "example" {
  subnet        = ibm_is_subnet.example.id
  routing_table = ibm_is_vpc_routing_table.example.routing_table
}

resource "ibm_is_floating_ip" "example" {
  name = "example"
  zone = "us-south-1"
}

resource "ibm_is_lb" "example" {
  name    = "example"
  subnets = [ibm_is_subnet.example.id]
}

resource "ibm_is_lb_listener" "example" {
  lb       = ibm_is_lb.example.id
  port     = 80
  protocol = "http"
}

resource "ibm_is_lb_pool" "example" {
  name           = "example"
  lb             = ibm_is_lb.example.id
  algorithm      = "round_robin"
  protocol       = "http"
  health_delay   = 5
  health_retries = 2
  health_timeout = 2
  health_type    = "http"
}

resource "ibm_is_lb_pool_member" "example" {
  lb             = ibm_is_lb.example.id
  pool           = ibm_is_lb_pool.example.id
  port           = 8080
  target_address = "10.240.0.10"
}

resource "ibm_is_network_acl" "example" {
  name = "example"
  vpc  = ibm_is_vpc.example.id
}

resource "ibm_is_network_acl_rule" "example" {
  name        = "example"
  network_acl = ibm_is_network_acl.example.id
  action      = "allow"
  direction   = "inbound"
  source      = "0.0.0.0/0"
  destination = "0.0.0.0/0"
}

resource "ibm_is_public_gateway" "example" {
  name = "example"
  vpc  = ibm_is_vpc.example.id
  zone = "us-south-1"
}

resource "ibm_is_security_group" "example" {
  name = "example"
  vpc  = ibm_is_vpc.example.id
}

resource "ibm_is_security_group_rule" "example" {
  group     = ibm_is_security_group.example.id
  direction = "inbound"
  remote    = "192.0.2.0/24"
}

resource "ibm_is_security_group_target" "example" {
  security_group = ibm_is_security_group.example.id
  target         = ibm_is_lb.example.id
}

resource "ibm_is_ssh_key" "example" {
  name       = "example"
  public_key = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQCtRfI9OxoR31h/0oA7q2w5jYg0in7tjRTwbT/vcBlmoMOB6I84wMj9hxK4vAdvN4e50XngbA/U9fgTDEI3cw7fr71n+WGWmc/hmIrZ8GwUSgJbQT+KmgIepkin3QaDnrkFtubjB9S+3FFDEZPmw/M5GiuPH/H9QqKXVdTBOpApMc1EfjW4ttj+RC49Q3IE5S2yIhpYAIoFpsRkcVnDJMmFm4EOdm7J0oZjyoKN1fSzsuSwbOYHQceofOQsghgHLow1v5ktyenGFmEudpamzswbeOUQYXMR2KPCzm9EftTVex4v64lBTDQ8ECfE0cOGu8TNYT4w2PFq35G3WEoiZbH1"
}

resource "ibm_is_volume" "example" {
  name    = "example"
  profile = "general-purpose"
  zone    = "us-south-1"
}

resource "ibm_kms_instance_policies" "example" {
  instance_id = ibm_resource_instance.example.guid

  metrics {
    enabled = true
  }
}

resource "ibm_kms_key" "example" {
  instance_id = ibm_resource_instance.example.guid
  key_name    = "example"
}

resource "ibm_kms_key_alias" "example" {
  instance_id = ibm_resource_instance.example.guid
  key_id      = ibm_kms_key.example.key_id
  alias       = "example"
}

resource "ibm_kms_key_policies" "example" {
  instance_id = ibm_resource_instance.example.guid
  key_id      = ibm_kms_key.example.key_id

  rotation {
    interval_month = 3
  }
}

resource "ibm_kms_key_rings" "example" {
  instance_id = ibm_resource_instance.example.guid
  key_ring_id = "example"
}

resource "ibm_kms_key_with_policy_overrides" "example" {
  instance_id = ibm_resource_instance.example.guid
  key_name    = "example"

  rotation {
    enabled        = true
    interval_month = 3
  }
}

resource "ibm_kp_key" "example" {
  key_protect_id = ibm_resource_instance.example.guid
  key_name       = "example"
}

resource "ibm_resource_instance" "example" {
  name     = "example"
  service  = "kms"
  plan     = "tiered-pricing"
  location = "us-south"
}

resource "ibm_resource_key" "example" {
  name                 = "example"
  resource_instance_id = ibm_resource_instance.example.id
  role                 = "Reader"
}

resource "ibm_resource_tag" "example" {
  resource_id = ibm_resource_instance.example.crn
  tags        = ["example"]
}

resource "ibm_iam_account_settings" "example" {
  mfa = "TOTP"
}

resource "ibm_cloudant" "example" {
  name     = "example"
  location = "us-south"
  plan     = "standard"
}

resource "ibm_cloudant_database" "example" {
  instance_crn = ibm_cloudant.example.crn
  db           = "example"
}

resource "ibm_cbr_zone" "example" {
  name       = "example"
  account_id = "5c0a11f4ce5c0a11f4ce5c0a11f4ce00"

  addresses {
    type  = "subnet"
    value = "192.0.2.0/24"
  }
}

resource "ibm_cbr_rule" "example" {
  contexts {
    attributes {
      name  = "networkZoneId"
      value = ibm_cbr_zone.example.id
    }
  }

  resources {
    attributes {
      name  = "serviceName"
      value = "kms"
    }
  }
}

resource "ibm_cd_toolchain" "example" {
  name              = "example"
  resource_group_id = ibm_resource_group.example.id
}

resource "ibm_tg_gateway" "example" {
  name     = "example"
  location = "us-south"
}

resource "ibm_tg_connection" "example" {
  gateway      = ibm_tg_gateway.example.id
  name         = "example"
  network_type = "vpc"
  network_id   = ibm_is_vpc.example.crn
}

resource "ibm_tg_connection_prefix_filter" "example" {
  gateway       = ibm_tg_gateway.example.id
  connection_id = ibm_tg_connection.example.connection_id
  action        = "permit"
  prefix        = "192.0.2.0/24"
}

resource "ibm_atracker_target" "example" {
  name        = "example"
  target_type = "cloud_logs"

  cloudlogs_endpoint {
    target_crn = "crn:v1:bluemix:public:logs:us-south:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:example::"
  }
}

resource "ibm_atracker_route" "example" {
  name = "example"

  rules {
    target_ids = [ibm_atracker_target.example.id]
    locations  = ["us-south"]
  }
}

resource "ibm_atracker_settings" "example" {
  metadata_region_primary   = "us-south"
  private_api_endpoint_only = false
}

resource "ibm_logs_router_target" "example" {
  name            = "example"
  destination_crn = "crn:v1:bluemix:public:logs:us-south:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:example::"
}

resource "ibm_logs_router_route" "example" {
  name = "example"

  rules {
    action = "send"

    targets {
      id = ibm_logs_router_target.example.id
    }
  }
}

resource "ibm_logs_router_settings" "example" {
  primary_metadata_region = "us-south"
}

resource "ibm_metrics_router_target" "example" {
  name            = "example"
  destination_crn = "crn:v1:bluemix:public:sysdig-monitor:us-south:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:example::"
}

resource "ibm_metrics_router_route" "example" {
  name = "example"

  rules {
    action = "send"

    targets {
      id = ibm_metrics_router_target.example.id
    }
  }
}

resource "ibm_metrics_router_settings" "example" {
  primary_metadata_region = "us-south"
}

resource "ibm_dns_zone" "example" {
  instance_id = ibm_resource_instance.example.guid
  name        = "example.com"
}

resource "ibm_dns_permitted_network" "example" {
  instance_id = ibm_resource_instance.example.guid
  zone_id     = ibm_dns_zone.example.zone_id
  vpc_crn     = ibm_is_vpc.example.crn
}

resource "ibm_dns_resource_record" "example" {
  instance_id = ibm_resource_instance.example.guid
  zone_id     = ibm_dns_zone.example.zone_id
  type        = "A"
  name        = "example"
  rdata       = "10.240.0.5"
}

resource "ibm_dns_glb_monitor" "example" {
  instance_id = ibm_resource_instance.example.guid
  name        = "example"
}

resource "ibm_dns_glb_pool" "example" {
  instance_id = ibm_resource_instance.example.guid
  name        = "example"
  monitor     = ibm_dns_glb_monitor.example.monitor_id
  enabled     = true

  healthy_origins_threshold = 1

  origins {
    name    = "example"
    address = "10.240.0.5"
    enabled = true
  }
}

resource "ibm_dns_glb" "example" {
  instance_id   = ibm_resource_instance.example.guid
  zone_id       = ibm_dns_zone.example.zone_id
  name          = "example"
  fallback_pool = ibm_dns_glb_pool.example.pool_id
  default_pools = [ibm_dns_glb_pool.example.pool_id]
}

resource "ibm_dns_custom_resolver" "example" {
  instance_id       = ibm_resource_instance.example.guid
  name              = "example"
  high_availability = false

  locations {
    subnet_crn = ibm_is_subnet.example.crn
    enabled    = true
  }
}

resource "ibm_dns_custom_resolver_forwarding_rule" "example" {
  instance_id = ibm_resource_instance.example.guid
  resolver_id = ibm_dns_custom_resolver.example.custom_resolver_id
  type        = "zone"
  match       = "office.example.com"
  forward_to  = ["192.0.2.1"]
}

resource "ibm_dns_custom_resolver_secondary_zone" "example" {
  instance_id   = ibm_resource_instance.example.guid
  resolver_id   = ibm_dns_custom_resolver.example.custom_resolver_id
  zone          = "lab.example.com"
  enabled       = false
  transfer_from = ["192.0.2.1"]
}

resource "ibm_cos_bucket" "example" {
  bucket_name          = "example"
  resource_instance_id = ibm_resource_instance.example.id
  region_location      = "us-south"
  storage_class        = "smart"
}

resource "ibm_billing_report_snapshot" "example" {
  interval     = "daily"
  cos_bucket   = ibm_cos_bucket.example.bucket_name
  cos_location = "us-south"
}

resource "ibm_project" "example" {
  location       = "us-south"
  resource_group = "Default"

  definition {
    name              = "example"
    description       = "The web site"
    destroy_on_delete = true
  }
}

resource "ibm_project_environment" "example" {
  project_id = ibm_project.example.id

  definition {
    name = "example"
  }
}

resource "ibm_project_config" "example" {
  project_id = ibm_project.example.id

  definition {
    name       = "example"
    locator_id = "catalog.version"
  }
}

resource "ibm_dl_gateway" "example" {
  name       = "example"
  type       = "connect"
  port       = "5c0a11f4-0000-4000-8000-00000000d110"
  bgp_asn    = 64999
  speed_mbps = 1000
  global     = false
  metered    = false
}

resource "ibm_dl_virtual_connection" "example" {
  gateway = ibm_dl_gateway.example.id
  name    = "example"
  type    = "classic"
}

resource "ibm_logs_router_tenant" "example" {
  name   = "example"
  region = "eu-de"

  targets {
    name         = "example"
    log_sink_crn = "crn:v1:bluemix:public:logs:eu-de:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:5c0a11f4-0000-4000-8000-000000000001::"

    parameters {
      host = "logs.example.com"
      port = 443
    }
  }
}

resource "ibm_notification_distribution_list_destination" "example" {
  account_id       = "5c0a11f4ce5c0a11f4ce5c0a11f4ce00"
  destination_id   = "12345678-1234-1234-1234-123456789012"
  destination_type = "event_notifications"
}

resource "ibm_config_aggregator_settings" "example" {
  instance_id                 = ibm_resource_instance.example.guid
  region                      = "us-south"
  resource_collection_regions = ["all"]
  resource_collection_enabled = true
  trusted_profile_id          = "Profile-1260aec2-f2fc-44e2-8697-2cc15a447560"
}

resource "ibm_db2" "example" {
  name              = "example"
  service           = "dashdb-for-transactions"
  plan              = "performance"
  location          = "us-east"
  service_endpoints = "public-and-private"
}

resource "ibm_pag_instance" "example" {
  name     = "example"
  service  = "privileged-access-gateway"
  plan     = "standard"
  location = "us-east"
}

resource "ibm_iam_trusted_profile_template" "example" {
  name      = "example"
  committed = true

  profile {
    name = "example"
  }
}

resource "ibm_iam_trusted_profile_template_assignment" "example" {
  template_id      = split("/", ibm_iam_trusted_profile_template.example.id)[0]
  template_version = ibm_iam_trusted_profile_template.example.version
  target_type      = "Account"
  target           = "0123456789abcdef0123456789abcdef"
}

resource "ibm_iam_account_settings_template" "example" {
  name      = "example"
  committed = true

  account_settings {
    mfa = "LEVEL3"
  }
}

resource "ibm_iam_account_settings_template_assignment" "example" {
  template_id      = split("/", ibm_iam_account_settings_template.example.id)[0]
  template_version = 1
  target_type      = "Account"
  target           = "5c0a11f4ce5c0a11f4ce5c0a11f4ce00"
}

resource "ibm_iam_identity_preference" "example" {
  account_id    = "5c0a11f4ce5c0a11f4ce5c0a11f4ce00"
  iam_id        = "IBMid-550000SQ11"
  preference_id = "landing_page"
  service       = "console"
  value_string  = "/iam"
}

resource "ibm_container_ingress_instance" "example" {
  cluster      = ibm_container_vpc_cluster.example.id
  instance_crn = "crn:v1:bluemix:public:secrets-manager:us-south:a/5c0a11f4ce5c0a11f4ce5c0a11f4ce00:5c0a11f4-0000-4000-8000-000000000001::"
}

resource "ibm_container_ingress_secret_tls" "example" {
  cluster          = ibm_container_vpc_cluster.example.id
  secret_name      = "example"
  secret_namespace = "default"
  cert_crn         = "${trimsuffix(ibm_container_ingress_instance.example.instance_crn, ":")}secret:web"
}

resource "ibm_container_dedicated_host_pool" "example" {
  name         = "example"
  metro        = "dal"
  flavor_class = "bx2d"
}

resource "ibm_container_dedicated_host" "example" {
  host_pool_id = ibm_container_dedicated_host_pool.example.id
  flavor       = "bx2d.host.152x608"
  zone         = "us-south-1"
}

resource "ibm_satellite_storage_configuration" "example" {
  location                 = "office"
  config_name              = "example"
  storage_template_name    = "odf-remote"
  storage_template_version = "4.18"
  user_config_parameters   = { num-of-osd = "1" }
  user_secret_parameters   = { iam-api-key = "key" }
}

resource "ibm_satellite_storage_assignment" "example" {
  assignment_name = "example"
  controller      = "office"
  cluster         = "edge"
  config          = ibm_satellite_storage_configuration.example.config_name
}

resource "ibm_container_ingress_secret_opaque" "example" {
  cluster          = ibm_container_vpc_cluster.example.id
  secret_name      = "example-opaque"
  secret_namespace = "default"

  fields {
    crn = "crn:v1:bluemix:public:secrets-manager:us-south:::secret:example"
  }
}

resource "ibm_compute_placement_group" "example" {
  name       = "example"
  datacenter = "dal05"
  pod        = "pod01"
}

resource "ibm_compute_vm_instance" "example" {
  hostname          = "example"
  domain            = "example.com"
  datacenter        = "dal05"
  flavor_key_name   = "B1_2X8X25"
  os_reference_code = "DEBIAN_9_64"
  local_disk        = false
}

data "ibm_container_cluster_config" "example" {
  cluster_name_id = ibm_container_vpc_cluster.example.id
}

data "ibm_container_vpc_cluster" "example" {
  name = ibm_container_vpc_cluster.example.name
}

data "ibm_resource_group" "example" {
  name = "example"

  given "ibm.resource.group" {
    name = "example"
  }
}

data "ibm_iam_service_id" "example" {
  name = "example"

  given "ibm.iam.service_id" {
    name = "example"
  }
}

data "ibm_is_vpc" "example" {
  name = "main"

  given "ibm.vpc.vpc" {
    name = "main"
  }
}

data "ibm_is_subnet" "example" {
  name = "example"

  given "ibm.vpc.vpc" {
    name = "main"
  }

  given "ibm.vpc.subnet" {
    name = "example"
    vpc  = "main"
    zone = "us-south-1"
  }
}

data "ibm_resource_instance" "example" {
  name    = "example"
  service = "kms"

  given "ibm.resource.instance" {
    name    = "example"
    service = "kms"
  }
}
