variable "updated" {
  default = false
}

resource "azuread_group_without_members" "this" {
  display_name     = var.updated ? "second" : "first"
  security_enabled = true
}
