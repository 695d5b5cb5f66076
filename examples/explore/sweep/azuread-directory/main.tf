variable "updated" {
  default = false
}

resource "azuread_user" "ada" {
  user_principal_name = "ada@example.com"
  display_name        = var.updated ? "Ada Lovelace" : "Ada"
  password            = "Placeholder-0nly!"
}

resource "azuread_group" "engineers" {
  display_name     = var.updated ? "Developers" : "Engineers"
  security_enabled = true
}

resource "azuread_group_member" "ada" {
  group_object_id  = azuread_group.engineers.object_id
  member_object_id = azuread_user.ada.object_id
}
