terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread" }
  }
}

resource "azuread_group_member" "ci" {
  group_object_id  = "00000000-0000-4000-8000-000000000001"
  member_object_id = "00000000-0000-4000-8000-000000000002"
}
