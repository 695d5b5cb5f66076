variable "updated" {
  default = false
}

resource "azuread_application_permission_scope" "this" {
  application_id             = "/applications/00000000-0000-4000-8000-0000000000a1"
  scope_id                   = "00000000-0000-4000-8000-000000000001"
  value                      = "read"
  admin_consent_display_name = "Read"
  admin_consent_description  = var.updated ? "second" : "first"
}
