variable "updated" {
  default = false
}

resource "azuread_application_optional_claims" "this" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"

  id_token {
    name = var.updated ? "upn" : "email"
  }
}
