resource "azuread_application_owner" "this" {
  application_id  = "/applications/00000000-0000-4000-8000-0000000000a1"
  owner_object_id = "00000000-0000-4000-8000-0000000000c1"
}
