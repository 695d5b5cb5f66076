resource "azuread_service_principal_certificate" "this" {
  service_principal_id = "/servicePrincipals/00000000-0000-4000-8000-0000000000b1"
  type                 = "AsymmetricX509Cert"
  value                = file("${path.module}/certificate.pem")
}
