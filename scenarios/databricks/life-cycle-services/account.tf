resource "databricks_mws_credentials" "prod" {
  provider         = databricks.account
  credentials_name = "prod"
  role_arn         = local.role
}

resource "databricks_mws_storage_configurations" "prod" {
  provider                   = databricks.account
  account_id                 = local.account_id
  storage_configuration_name = "prod"
  bucket_name                = "prod-root"
}

resource "databricks_mws_networks" "prod" {
  provider           = databricks.account
  account_id         = local.account_id
  network_name       = "prod"
  vpc_id             = "vpc-1"
  subnet_ids         = ["subnet-1", "subnet-2"]
  security_group_ids = ["sg-1"]
}

resource "databricks_mws_private_access_settings" "prod" {
  provider                     = databricks.account
  private_access_settings_name = "prod"
  region                       = "us-east-1"
  public_access_enabled        = var.revision == 1
}

resource "databricks_mws_workspaces" "prod" {
  provider                   = databricks.account
  account_id                 = local.account_id
  workspace_name             = "prod"
  aws_region                 = "us-east-1"
  credentials_id             = databricks_mws_credentials.prod.credentials_id
  storage_configuration_id   = databricks_mws_storage_configurations.prod.storage_configuration_id
  network_id                 = databricks_mws_networks.prod.network_id
  private_access_settings_id = databricks_mws_private_access_settings.prod.private_access_settings_id
  custom_tags                = { revision = var.revision }
}

resource "databricks_account_network_policy" "prod" {
  provider          = databricks.account
  network_policy_id = "prod"
  egress            = { network_access = { restriction_mode = var.revision == 1 ? "FULL_ACCESS" : "RESTRICTED_ACCESS" } }
}

resource "databricks_workspace_network_option" "prod" {
  provider          = databricks.account
  workspace_id      = databricks_mws_workspaces.prod.workspace_id
  network_policy_id = databricks_account_network_policy.prod.network_policy_id
}

resource "databricks_mws_log_delivery" "audit" {
  provider                 = databricks.account
  account_id               = local.account_id
  credentials_id           = databricks_mws_credentials.prod.credentials_id
  storage_configuration_id = databricks_mws_storage_configurations.prod.storage_configuration_id
  log_type                 = "AUDIT_LOGS"
  output_format            = "JSON"
}

resource "databricks_disable_legacy_features_setting" "all" {
  provider = databricks.account

  disable_legacy_features {
    value = var.revision == 1
  }
}
