terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

provider "azuread" {
  use_oidc = true
}

variable "name" {
  type = string
}

resource "azuread_application" "portal" {
  display_name = var.name
}

resource "time_sleep" "slow_resource" {
  create_duration = "11m"
  depends_on      = [azuread_application.portal]
}
