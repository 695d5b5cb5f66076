resource "azuread_application_fallback_public_client" "this" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"
}
