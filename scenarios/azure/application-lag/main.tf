terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_application" "portal" {
  display_name = "portal"
}

resource "azuread_service_principal" "portal" {
  application_id = azuread_application.portal.application_id
}
