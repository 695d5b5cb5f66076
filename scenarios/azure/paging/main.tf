terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

data "azuread_users" "staff" {
  return_all = true
}

resource "azuread_group" "staff" {
  display_name     = "staff"
  security_enabled = true
  members          = data.azuread_users.staff.object_ids
}

data "azuread_group" "staff" {
  object_id = azuread_group.staff.object_id
}

output "members" {
  value = length(data.azuread_group.staff.members)
}
