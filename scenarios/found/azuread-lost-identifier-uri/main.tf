resource "azuread_application_identifier_uri" "first" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"
  identifier_uri = "api://first"
}

resource "azuread_application_identifier_uri" "second" {
  application_id = azuread_application_identifier_uri.first.application_id
  identifier_uri = "api://second"
}
