resource "databricks_storage_credential" "lake" {
  name    = "lake"
  comment = local.comment

  aws_iam_role {
    role_arn = local.role
  }
}

resource "databricks_external_location" "lake" {
  name            = "lake"
  url             = "s3://lake/data"
  credential_name = databricks_storage_credential.lake.id
  comment         = local.comment
}

resource "databricks_catalog" "sales" {
  name           = "sales"
  storage_root   = "${databricks_external_location.lake.url}/sales"
  isolation_mode = "ISOLATED"
  comment        = local.comment
}

resource "databricks_workspace_binding" "sales" {
  securable_name = databricks_catalog.sales.name
  workspace_id   = databricks_mws_workspaces.prod.workspace_id
}

resource "databricks_schema" "eu" {
  catalog_name = databricks_catalog.sales.name
  name         = "eu"
  comment      = local.comment
}

resource "databricks_volume" "raw" {
  catalog_name = databricks_catalog.sales.name
  schema_name  = databricks_schema.eu.name
  name         = "raw"
  volume_type  = "MANAGED"
  comment      = local.comment
}

resource "databricks_file" "readme" {
  path           = "${databricks_volume.raw.volume_path}/readme.txt"
  content_base64 = base64encode(local.comment)
}

resource "databricks_grants" "sales" {
  catalog = databricks_catalog.sales.name

  grant {
    principal  = "account users"
    privileges = slice(["USE_CATALOG", "BROWSE"], 0, var.revision)
  }
}

resource "databricks_grant" "eu" {
  schema     = databricks_schema.eu.id
  principal  = databricks_service_principal.ci.application_id
  privileges = slice(["USE_SCHEMA", "SELECT"], 0, var.revision)
}

resource "databricks_system_schema" "audit" {
  schema = var.revision == 1 ? "access" : "lineage"
}

resource "databricks_share" "sales" {
  name = "sales"

  object {
    name             = databricks_volume.raw.id
    data_object_type = "VOLUME"
    comment          = local.comment
  }
}

resource "databricks_recipient" "partner" {
  name                = "partner"
  authentication_type = "TOKEN"
  comment             = local.comment
}

resource "databricks_grants" "share" {
  share = databricks_share.sales.name

  grant {
    principal  = databricks_recipient.partner.name
    privileges = ["SELECT"]
  }
}
