terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_application" "portal" {
  display_name = "portal"
}

resource "azuread_application_password" "portal" {
  application_object_id = azuread_application.portal.object_id
}
