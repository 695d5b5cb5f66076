terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_group" "deployers" {
  display_name     = "deployers"
  security_enabled = true
}
