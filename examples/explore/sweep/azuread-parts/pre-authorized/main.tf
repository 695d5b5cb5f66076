variable "updated" {
  default = false
}

resource "azuread_application_pre_authorized" "this" {
  application_id       = "/applications/00000000-0000-4000-8000-0000000000a1"
  authorized_client_id = "00000000-0000-4000-8000-000000000003"
  permission_ids       = [var.updated ? "00000000-0000-4000-8000-000000000002" : "00000000-0000-4000-8000-000000000001"]
}
