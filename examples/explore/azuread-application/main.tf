resource "azuread_application" "web" {
  display_name = "web"
}
