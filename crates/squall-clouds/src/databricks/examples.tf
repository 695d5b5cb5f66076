resource "databricks_directory" "example" {
  path = "/Shared/example"
}

resource "databricks_notebook" "example" {
  path           = "/Shared/example-notebook"
  language       = "PYTHON"
  content_base64 = base64encode("print(1)")
}

resource "databricks_permissions" "example" {
  directory_path = databricks_directory.example.path

  access_control {
    group_name       = databricks_group.example.display_name
    permission_level = "CAN_READ"
  }
}

resource "databricks_cluster_policy" "example" {
  name       = "example"
  definition = jsonencode({ autotermination_minutes = { type = "fixed", value = 20 } })
}

resource "databricks_cluster" "example" {
  cluster_name            = "example"
  spark_version           = "15.4.x-scala2.12"
  node_type_id            = "i3.xlarge"
  num_workers             = 1
  autotermination_minutes = 20
}

resource "databricks_user" "example" {
  user_name = "example@example.com"
}

resource "databricks_group" "example" {
  display_name = "example"
}

resource "databricks_service_principal" "example" {
  display_name = "example"
}

resource "databricks_group_member" "example" {
  group_id  = databricks_group.example.id
  member_id = databricks_user.example.id
}

resource "databricks_entitlements" "example" {
  group_id             = databricks_group.example.id
  allow_cluster_create = true
}

resource "databricks_token" "example" {
  comment = "example"
}

resource "databricks_secret_scope" "example" {
  name = "example"
}

resource "databricks_secret" "example" {
  scope        = databricks_secret_scope.example.name
  key          = "example"
  string_value = "Not-a-secret-1"
}

resource "databricks_secret_acl" "example" {
  scope      = databricks_secret_scope.example.name
  principal  = databricks_group.example.display_name
  permission = "READ"
}

resource "databricks_metastore" "example" {
  name          = "example"
  storage_root  = "s3://example"
  region        = "us-east-1"
  force_destroy = true
}

resource "databricks_metastore_assignment" "example" {
  metastore_id = databricks_metastore.example.id
  workspace_id = 1234567890123456
}

resource "databricks_mws_permission_assignment" "example" {
  workspace_id = databricks_metastore_assignment.example.workspace_id
  principal_id = databricks_group.example.id
  permissions  = ["USER"]
}

resource "databricks_mws_credentials" "example" {
  credentials_name = "example"
  role_arn         = aws_iam_role.example.arn
}

resource "databricks_instance_pool" "example" {
  instance_pool_name                    = "example"
  node_type_id                          = "i3.xlarge"
  idle_instance_autotermination_minutes = 10
}

resource "databricks_instance_profile" "example" {
  instance_profile_arn = aws_iam_instance_profile.example.arn
}

resource "databricks_library" "example" {
  cluster_id = databricks_cluster.example.id
  jar        = "/Shared/library.jar"
}

resource "databricks_job" "example" {
  name = "example"
}

resource "databricks_pipeline" "example" {
  name      = "example"
  root_path = "/Shared/example"
}

resource "databricks_sql_endpoint" "example" {
  name         = "example"
  cluster_size = "2X-Small"
}

resource "databricks_sql_global_config" "example" {
  security_policy = "DATA_ACCESS_CONTROL"
}

resource "databricks_global_init_script" "example" {
  name           = "example"
  content_base64 = base64encode("example")
}

resource "databricks_workspace_file" "example" {
  path           = "/Shared/example-file"
  content_base64 = base64encode("example")
}

resource "databricks_dbfs_file" "example" {
  path           = "/example"
  content_base64 = base64encode("example")
}

resource "databricks_file" "example" {
  path           = "${databricks_volume.example.volume_path}/file"
  content_base64 = base64encode("example")
}

resource "databricks_repo" "example" {
  url  = "https://github.com/acme/notebooks.git"
  path = "/Repos/ci/example"
}

resource "databricks_git_credential" "example" {
  git_provider          = "gitHub"
  personal_access_token = "Not-a-secret-1"
}

resource "databricks_ip_access_list" "example" {
  label        = "example"
  list_type    = "ALLOW"
  ip_addresses = ["192.0.2.0/24"]
}

resource "databricks_workspace_conf" "example" {
  custom_config = { enableIpAccessLists = true }
}

resource "databricks_default_namespace_setting" "example" {
  namespace {
    value = "example"
  }
}

resource "databricks_automatic_cluster_update_workspace_setting" "example" {
  automatic_cluster_update_workspace {
    enabled = true
  }
}

resource "databricks_compliance_security_profile_workspace_setting" "example" {
  compliance_security_profile_workspace {
    is_enabled           = true
    compliance_standards = ["HIPAA"]
  }
}

resource "databricks_enhanced_security_monitoring_workspace_setting" "example" {
  enhanced_security_monitoring_workspace {
    is_enabled = true
  }
}

resource "databricks_disable_legacy_access_setting" "example" {
  disable_legacy_access {
    value = true
  }
}

resource "databricks_disable_legacy_dbfs_setting" "example" {
  disable_legacy_dbfs {
    value = true
  }
}

resource "databricks_restrict_workspace_admins_setting" "example" {
  restrict_workspace_admins {
    status = "ALLOW_ALL"
  }
}

resource "databricks_group_role" "example" {
  group_id = databricks_group.example.id
  role     = databricks_instance_profile.example.id
}

resource "databricks_user_role" "example" {
  user_id = databricks_user.example.id
  role    = databricks_instance_profile.example.id
}

resource "databricks_service_principal_role" "example" {
  service_principal_id = databricks_service_principal.example.id
  role                 = databricks_instance_profile.example.id
}

resource "databricks_group_instance_profile" "example" {
  group_id            = databricks_group.example.id
  instance_profile_id = databricks_instance_profile.example.id
}

resource "databricks_user_instance_profile" "example" {
  user_id             = databricks_user.example.id
  instance_profile_id = databricks_instance_profile.example.id
}

resource "databricks_service_principal_secret" "example" {
  service_principal_id = databricks_service_principal.example.id
}

resource "databricks_obo_token" "example" {
  application_id = databricks_service_principal.example.application_id
}

resource "databricks_access_control_rule_set" "example" {
  name = "accounts/00000000-0000-4000-8000-0000000000db/ruleSets/default"

  grant_rules {
    principals = [databricks_group.example.acl_principal_id]
    role       = "roles/marketplace.admin"
  }
}

resource "databricks_permission_assignment" "example" {
  principal_id = databricks_group.example.id
  permissions  = ["USER"]
}

resource "databricks_catalog" "example" {
  name          = "example"
  force_destroy = true
}

resource "databricks_schema" "example" {
  catalog_name = databricks_catalog.example.name
  name         = "example"
}

resource "databricks_volume" "example" {
  catalog_name = databricks_catalog.example.name
  schema_name  = databricks_schema.example.name
  name         = "example"
  volume_type  = "MANAGED"
}

resource "databricks_table" "example" {
  catalog_name       = databricks_catalog.example.name
  schema_name        = databricks_schema.example.name
  name               = "example"
  table_type         = "MANAGED"
  data_source_format = "DELTA"

  column {
    name      = "id"
    position  = 0
    type_name = "INT"
    type_text = "int"
  }
}

resource "databricks_storage_credential" "example" {
  name = "example"

  aws_iam_role {
    role_arn = aws_iam_role.example.arn
  }
}

resource "databricks_credential" "example" {
  name    = "example"
  purpose = "SERVICE"

  aws_iam_role {
    role_arn = aws_iam_role.example.arn
  }
}

resource "databricks_metastore_data_access" "example" {
  metastore_id = databricks_metastore.example.id
  name         = "example"

  aws_iam_role {
    role_arn = aws_iam_role.example.arn
  }
}

resource "databricks_external_location" "example" {
  name            = "example"
  url             = "s3://example"
  credential_name = databricks_storage_credential.example.name
}

resource "databricks_connection" "example" {
  name            = "example"
  connection_type = "MYSQL"
  options         = { host = "mysql.internal" }
}

resource "databricks_grant" "example" {
  catalog    = databricks_catalog.example.name
  principal  = databricks_group.example.display_name
  privileges = ["USE_CATALOG"]
}

resource "databricks_grants" "example" {
  catalog = databricks_catalog.example.name

  grant {
    principal  = databricks_group.example.display_name
    privileges = ["USE_CATALOG"]
  }
}

resource "databricks_workspace_binding" "example" {
  securable_name = databricks_catalog.example.name
  workspace_id   = 1001
}

resource "databricks_catalog_workspace_binding" "example" {
  securable_name = databricks_catalog.example.name
  workspace_id   = 1001
}

resource "databricks_mws_workspaces" "example" {
  account_id               = "00000000-0000-4000-8000-0000000000db"
  workspace_name           = "example"
  aws_region               = "us-east-1"
  credentials_id           = databricks_mws_credentials.example.credentials_id
  storage_configuration_id = databricks_mws_storage_configurations.example.storage_configuration_id
}

resource "databricks_mws_storage_configurations" "example" {
  account_id                 = "00000000-0000-4000-8000-0000000000db"
  storage_configuration_name = "example"
  bucket_name                = "example"
}

resource "databricks_mws_networks" "example" {
  account_id         = "00000000-0000-4000-8000-0000000000db"
  network_name       = "example"
  vpc_id             = "vpc-1"
  subnet_ids         = ["subnet-1", "subnet-2"]
  security_group_ids = ["sg-1"]
}

resource "databricks_mws_vpc_endpoint" "example" {
  account_id          = "00000000-0000-4000-8000-0000000000db"
  vpc_endpoint_name   = "example"
  aws_vpc_endpoint_id = "vpce-1"
  region              = "us-east-1"
}

resource "databricks_mws_private_access_settings" "example" {
  private_access_settings_name = "example"
  region                       = "us-east-1"
}

resource "databricks_mws_customer_managed_keys" "example" {
  account_id = "00000000-0000-4000-8000-0000000000db"
  use_cases  = ["STORAGE"]

  aws_key_info {
    key_arn = "arn:aws:kms:us-east-1:123456789012:key/1"
  }
}

resource "databricks_mws_log_delivery" "example" {
  account_id               = "00000000-0000-4000-8000-0000000000db"
  credentials_id           = databricks_mws_credentials.example.credentials_id
  storage_configuration_id = databricks_mws_storage_configurations.example.storage_configuration_id
  log_type                 = "AUDIT_LOGS"
  output_format            = "JSON"
}

resource "databricks_mws_network_connectivity_config" "example" {
  name   = "example"
  region = "us-east-1"
}

resource "databricks_mws_ncc_binding" "example" {
  network_connectivity_config_id = databricks_mws_network_connectivity_config.example.network_connectivity_config_id
  workspace_id                   = databricks_mws_workspaces.example.workspace_id
}

resource "databricks_mws_ncc_private_endpoint_rule" "example" {
  network_connectivity_config_id = databricks_mws_network_connectivity_config.example.network_connectivity_config_id
  endpoint_service               = "com.amazonaws.us-east-1.s3"
}

resource "databricks_account_network_policy" "example" {
  network_policy_id = "example"
}

resource "databricks_workspace_network_option" "example" {
  workspace_id      = databricks_mws_workspaces.example.workspace_id
  network_policy_id = databricks_account_network_policy.example.network_policy_id
}

resource "databricks_disable_legacy_features_setting" "example" {
  disable_legacy_features {
    value = true
  }
}

resource "databricks_system_schema" "example" {
  schema = "access"
}

resource "databricks_share" "example" {
  name = "example"
}

resource "databricks_recipient" "example" {
  name                = "example"
  authentication_type = "TOKEN"
}

resource "databricks_sql_query" "example" {
  data_source_id = databricks_sql_endpoint.example.data_source_id
  name           = "example"
  query          = "SELECT 1"
}

resource "databricks_sql_visualization" "example" {
  query_id = databricks_sql_query.example.id
  type     = "table"
  name     = "example"
  options  = jsonencode({})
}

resource "databricks_sql_dashboard" "example" {
  name = "example"
}

resource "databricks_sql_widget" "example" {
  dashboard_id     = databricks_sql_dashboard.example.id
  visualization_id = databricks_sql_visualization.example.id
}

data "databricks_current_user" "example" {}

data "databricks_spark_version" "example" {}

data "databricks_node_type" "example" {}

data "databricks_group" "example" {
  display_name = databricks_group.example.display_name
}

data "databricks_user" "example" {
  user_name = databricks_user.example.user_name
}

data "databricks_service_principal" "example" {
  application_id = databricks_service_principal.example.application_id
}

data "databricks_cluster_policy" "example" {
  name = databricks_cluster_policy.example.name
}

data "databricks_directory" "example" {
  path = databricks_directory.example.path
}
