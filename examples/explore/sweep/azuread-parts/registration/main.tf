variable "updated" {
  default = false
}

resource "azuread_application_registration" "this" {
  display_name = var.updated ? "second" : "first"
}
