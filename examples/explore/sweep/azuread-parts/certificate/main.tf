resource "azuread_application_certificate" "this" {
  application_id = "/applications/00000000-0000-4000-8000-0000000000a1"
  type           = "AsymmetricX509Cert"
  value          = file("${path.module}/certificate.pem")
}
