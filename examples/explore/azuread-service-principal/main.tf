resource "azuread_application" "web" {
  display_name = "web"
}

resource "azuread_service_principal" "web" {
  client_id = azuread_application.web.client_id
}
