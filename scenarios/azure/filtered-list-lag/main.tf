terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

data "azuread_application_template" "custom" {
  display_name = "Custom"
}

resource "azuread_application" "portal" {
  display_name = "portal"
  template_id  = data.azuread_application_template.custom.template_id
}

resource "azuread_service_principal" "portal" {
  application_id = azuread_application.portal.application_id
  use_existing   = true
}
