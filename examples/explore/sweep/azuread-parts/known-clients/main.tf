variable "updated" {
  default = false
}

resource "azuread_application_known_clients" "this" {
  application_id   = "/applications/00000000-0000-4000-8000-0000000000a1"
  known_client_ids = [var.updated ? "00000000-0000-4000-8000-000000000002" : "00000000-0000-4000-8000-000000000001"]
}
