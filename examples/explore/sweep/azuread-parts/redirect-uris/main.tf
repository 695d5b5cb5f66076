variable "updated" {
  default = false
}

resource "azuread_application_redirect_uris" "this" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"
  type           = "SPA"
  redirect_uris  = ["https://example.com/${var.updated ? "second" : "first"}"]
}
