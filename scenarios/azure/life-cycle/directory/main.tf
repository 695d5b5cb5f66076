terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

variable "edition" {
  type = string
}

variable "passwords" {
  description = "How many of each. A password cannot be imported."
  type        = number
}

data "azuread_client_config" "current" {}

locals {
  caller = data.azuread_client_config.current.object_id
}

resource "azuread_user" "manager" {
  user_principal_name = "grace@example.com"
  display_name        = "Grace"
  password            = "Placeholder-0nly!"

  lifecycle {
    ignore_changes = [password, force_password_change]
  }
}

resource "azuread_user" "engineer" {
  user_principal_name = "ada@example.com"
  display_name        = "Ada, ${var.edition}"
  password            = "Placeholder-0nly!"
  manager_id          = var.edition == "first" ? azuread_user.manager.object_id : null

  lifecycle {
    ignore_changes = [password, force_password_change]
  }
}

resource "azuread_group" "engineers" {
  display_name     = "Engineers, ${var.edition}"
  security_enabled = true
  owners           = [local.caller, var.edition == "first" ? azuread_user.manager.object_id : azuread_user.engineer.object_id]
  members          = [var.edition == "first" ? azuread_user.manager.object_id : azuread_user.engineer.object_id]
}

resource "azuread_group" "everyone" {
  display_name  = "Everyone"
  description   = var.edition
  mail_enabled  = true
  mail_nickname = "everyone"
  types         = ["Unified"]
}

resource "azuread_group_member" "engineer" {
  group_object_id  = azuread_group.everyone.object_id
  member_object_id = azuread_user.engineer.object_id
}

resource "azuread_application" "portal" {
  display_name    = "Portal, ${var.edition}"
  identifier_uris = ["api://example-portal"]
  owners          = var.edition == "first" ? [local.caller] : [azuread_user.engineer.object_id]

  app_role {
    id                   = "00000000-0000-4000-8000-000000000001"
    allowed_member_types = ["User"]
    display_name         = "Reader"
    description          = "Reads, ${var.edition}"
    value                = "Read"
  }

  web {
    redirect_uris = ["https://example.com/${var.edition}"]
  }
}

resource "azuread_application_password" "portal" {
  count          = var.passwords
  application_id = azuread_application.portal.id
}

resource "azuread_application_certificate" "portal" {
  application_id = azuread_application.portal.id
  type           = "AsymmetricX509Cert"
  value          = file("${path.module}/certificate.pem")

  lifecycle {
    ignore_changes = [value, encoding]
  }
}

resource "azuread_application_federated_identity_credential" "portal" {
  application_id = azuread_application.portal.id
  display_name   = "github"
  audiences      = ["api://AzureADTokenExchange"]
  issuer         = "https://token.actions.githubusercontent.com"
  subject        = "repo:example/portal:environment:${var.edition}"
}

resource "azuread_service_principal" "portal" {
  client_id   = azuread_application.portal.client_id
  description = var.edition
  owners      = var.edition == "first" ? [azuread_user.manager.object_id] : [local.caller]
}

resource "azuread_service_principal_password" "portal" {
  count                = var.passwords
  service_principal_id = azuread_service_principal.portal.id
}

resource "azuread_service_principal_certificate" "portal" {
  service_principal_id = azuread_service_principal.portal.id
  type                 = "AsymmetricX509Cert"
  value                = file("${path.module}/certificate.pem")

  lifecycle {
    ignore_changes = [value, encoding]
  }
}

resource "azuread_app_role_assignment" "engineers" {
  resource_object_id  = azuread_service_principal.portal.object_id
  principal_object_id = azuread_group.engineers.object_id
  app_role_id         = azuread_service_principal.portal.app_role_ids["Read"]
}
