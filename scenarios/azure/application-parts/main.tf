terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

data "azuread_client_config" "current" {}

data "azuread_application_published_app_ids" "known" {}

resource "azuread_service_principal" "graph" {
  client_id    = data.azuread_application_published_app_ids.known.result.MicrosoftGraph
  use_existing = true
}

resource "azuread_application_from_template" "client" {
  display_name = "client"
  template_id  = "8adf8e6e-67b2-4cf2-a259-e3dc5476c621"
}

resource "azuread_application" "worker" {
  display_name = "worker"
  logo_image   = "iVBORw0KGgo="

  password {
    display_name = "inline"
  }
}

resource "azuread_application_registration" "api" {
  display_name = "api"
}

locals {
  api = azuread_application_registration.api.id
}

resource "azuread_application_api_access" "api" {
  application_id = local.api
  api_client_id  = azuread_service_principal.graph.client_id
  role_ids       = [azuread_service_principal.graph.app_role_ids["User.Read.All"]]
  scope_ids      = [azuread_service_principal.graph.oauth2_permission_scope_ids["openid"]]
}

resource "azuread_application_app_role" "api" {
  application_id       = local.api
  role_id              = "00000000-0000-4000-8000-000000000001"
  allowed_member_types = ["User"]
  display_name         = "Reader"
  description          = "Reads"
}

resource "azuread_application_fallback_public_client" "api" {
  application_id = local.api
}

resource "azuread_application_identifier_uri" "api" {
  application_id = local.api
  identifier_uri = "api://example"
}

resource "azuread_application_known_clients" "api" {
  application_id   = local.api
  known_client_ids = [azuread_application.worker.client_id]
}

resource "azuread_application_optional_claims" "api" {
  application_id = local.api

  id_token {
    name = "email"
  }
}

resource "azuread_application_owner" "api" {
  application_id  = local.api
  owner_object_id = data.azuread_client_config.current.object_id
}

resource "azuread_application_permission_scope" "api" {
  application_id             = local.api
  scope_id                   = "00000000-0000-4000-8000-000000000002"
  value                      = "read"
  admin_consent_display_name = "Read"
  admin_consent_description  = "Reads"
}

resource "azuread_application_pre_authorized" "api" {
  application_id       = local.api
  authorized_client_id = azuread_application.worker.client_id
  permission_ids       = [azuread_application_permission_scope.api.scope_id]
}

resource "azuread_application_redirect_uris" "api" {
  application_id = local.api
  type           = "SPA"
  redirect_uris  = ["https://example.com/"]
}

resource "azuread_group_without_members" "readers" {
  display_name     = "readers"
  security_enabled = true
}
