resource "azuread_app_role_assignment" "this" {
  resource_object_id  = "00000000-0000-4000-8000-0000000000b1"
  principal_object_id = "00000000-0000-4000-8000-0000000000c1"
  app_role_id         = "00000000-0000-0000-0000-000000000000"
}
