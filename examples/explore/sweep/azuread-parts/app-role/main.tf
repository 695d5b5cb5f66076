variable "updated" {
  default = false
}

resource "azuread_application_app_role" "this" {
  application_id       = "/applications/00000000-0000-4000-8000-0000000000a1"
  role_id              = "00000000-0000-4000-8000-000000000001"
  allowed_member_types = ["User"]
  display_name         = "Reader"
  description          = var.updated ? "second" : "first"
}
