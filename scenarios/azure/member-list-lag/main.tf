terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_group" "deployers" {
  display_name     = "deployers"
  security_enabled = true
}

data "azuread_user" "ci" {
  user_principal_name = "ci@example.com"
}

resource "azuread_group_member" "ci" {
  group_object_id  = azuread_group.deployers.object_id
  member_object_id = data.azuread_user.ci.object_id
}
