variable "updated" {
  default = false
}

resource "azuread_application_from_template" "this" {
  display_name = var.updated ? "second" : "first"
  template_id  = "8adf8e6e-67b2-4cf2-a259-e3dc5476c621"
}
