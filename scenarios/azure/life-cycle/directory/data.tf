data "azuread_application" "portal" {
  identifier_uri = one(azuread_application.portal.identifier_uris)
}

data "azuread_service_principal" "portal" {
  client_id = azuread_service_principal.portal.client_id
}

data "azuread_service_principals" "caller" {
  object_ids = [local.caller]
}

data "azuread_group" "engineers" {
  display_name               = azuread_group.engineers.display_name
  security_enabled           = true
  include_transitive_members = true
}

data "azuread_groups" "everyone" {
  display_name_prefix = azuread_group.everyone.display_name
}

data "azuread_user" "engineer" {
  user_principal_name = azuread_user.engineer.user_principal_name
}

data "azuread_users" "manager" {
  object_ids = [azuread_user.manager.object_id]
}

data "azuread_directory_object" "manager" {
  object_id = azuread_user.manager.object_id
}

data "azuread_domains" "default" {
  only_default = true
}

output "found" {
  value = join("; ", [
    data.azuread_application.portal.display_name,
    data.azuread_service_principal.portal.description,
    one(data.azuread_service_principals.caller.display_names),
    length(data.azuread_group.engineers.members),
    one(data.azuread_groups.everyone.display_names),
    data.azuread_user.engineer.display_name,
    one(data.azuread_users.manager.user_principal_names),
    data.azuread_directory_object.manager.type,
    one(data.azuread_domains.default.domains).domain_name,
  ])
}
