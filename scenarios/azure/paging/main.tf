terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_user" "staff" {
  count               = 101
  user_principal_name = "user${count.index}@example.com"
  display_name        = "User ${count.index}"
  password            = "Placeholder-0nly!"
}

resource "azuread_group" "staff" {
  display_name     = "staff"
  security_enabled = true
  members          = azuread_user.staff[*].object_id
}

data "azuread_group" "staff" {
  object_id = azuread_group.staff.object_id
}

output "members" {
  value = length(data.azuread_group.staff.members)
}
