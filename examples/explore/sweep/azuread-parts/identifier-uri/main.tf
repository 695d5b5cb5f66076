resource "azuread_application_identifier_uri" "this" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"
  identifier_uri = "api://example"
}
