resource "azuread_service_principal_password" "this" {
  service_principal_id = "/servicePrincipals/00000000-0000-4000-8000-0000000000b1"
}
