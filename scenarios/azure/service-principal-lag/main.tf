terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_application" "portal" {
  display_name = "portal"
}

resource "azuread_service_principal" "portal" {
  client_id = azuread_application.portal.client_id
}
