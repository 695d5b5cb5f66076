variable "updated" {
  default = false
}

resource "azuread_application_api_access" "this" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"
  api_client_id  = "00000003-0000-0000-c000-000000000000"
  role_ids       = [var.updated ? "00000000-0000-4000-8000-000000000002" : "00000000-0000-4000-8000-000000000001"]
}
