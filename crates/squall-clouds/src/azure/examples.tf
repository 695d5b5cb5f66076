resource "azuread_application" "example" {
  display_name = "example"
}

resource "azuread_application_registration" "example" {
  display_name = "example"
}

resource "azuread_application_from_template" "example" {
  display_name = "example"
  template_id  = "8adf8e6e-67b2-4cf2-a259-e3dc5476c621"
}

resource "azuread_service_principal" "example" {
  client_id = azuread_application.example.client_id
}

resource "azuread_service_principal" "example" {
  when           = "older-azuread"
  application_id = azuread_application.example.application_id
}

resource "azuread_application_password" "example" {
  application_id = azuread_application.example.id
}

resource "azuread_application_password" "example" {
  when                  = "older-azuread"
  application_object_id = azuread_application.example.object_id
}

resource "azuread_service_principal_password" "example" {
  service_principal_id = azuread_service_principal.example.id
}

resource "azuread_application_certificate" "example" {
  application_id = azuread_application.example.id
  type           = "AsymmetricX509Cert"
  encoding       = "base64"
  value          = base64encode("certificate")
  end_date       = "2099-01-01T00:00:00Z"
}

resource "azuread_application_certificate" "example" {
  when                  = "older-azuread"
  application_object_id = azuread_application.example.object_id
  type                  = "AsymmetricX509Cert"
  encoding              = "base64"
  value                 = base64encode("certificate")
  end_date              = "2099-01-01T00:00:00Z"
}

resource "azuread_service_principal_certificate" "example" {
  service_principal_id = azuread_service_principal.example.id
  type                 = "AsymmetricX509Cert"
  encoding             = "base64"
  value                = base64encode("certificate")
  end_date             = "2099-01-01T00:00:00Z"
}

resource "azuread_application_federated_identity_credential" "example" {
  application_id = azuread_application.example.id
  display_name   = "example"
  audiences      = ["api://AzureADTokenExchange"]
  issuer         = "https://token.actions.githubusercontent.com"
  subject        = "repo:example/example:ref:refs/heads/main"
}

resource "azuread_application_federated_identity_credential" "example" {
  when                  = "older-azuread"
  application_object_id = azuread_application.example.object_id
  display_name          = "example"
  audiences             = ["api://AzureADTokenExchange"]
  issuer                = "https://token.actions.githubusercontent.com"
  subject               = "repo:example/example:ref:refs/heads/main"
}

resource "azuread_application_api_access" "example" {
  application_id = azuread_application_registration.example.id
  api_client_id  = "00000003-0000-0000-c000-000000000000"
  scope_ids      = ["00000000-0000-4000-8000-0000000000a1"]
}

resource "azuread_application_app_role" "example" {
  application_id       = azuread_application_registration.example.id
  role_id              = "00000000-0000-4000-8000-0000000000a1"
  allowed_member_types = ["User"]
  description          = "example"
  display_name         = "example"
}

resource "azuread_application_fallback_public_client" "example" {
  application_id = azuread_application_registration.example.id
  enabled        = true
}

resource "azuread_application_identifier_uri" "example" {
  application_id = azuread_application_registration.example.id
  identifier_uri = "api://example"
}

resource "azuread_application_known_clients" "example" {
  application_id   = azuread_application_registration.example.id
  known_client_ids = [azuread_application.example.client_id]
}

resource "azuread_application_optional_claims" "example" {
  application_id = azuread_application_registration.example.id

  id_token {
    name = "email"
  }
}

resource "azuread_application_owner" "example" {
  application_id  = azuread_application_registration.example.id
  owner_object_id = azuread_user.example.object_id
}

resource "azuread_application_permission_scope" "example" {
  application_id             = azuread_application_registration.example.id
  scope_id                   = "00000000-0000-4000-8000-0000000000a1"
  value                      = "example"
  admin_consent_description  = "example"
  admin_consent_display_name = "example"
}

resource "azuread_application_pre_authorized" "example" {
  application_id       = azuread_application_registration.example.id
  authorized_client_id = azuread_application.example.client_id
  permission_ids       = [azuread_application_permission_scope.example.scope_id]
}

resource "azuread_application_redirect_uris" "example" {
  application_id = azuread_application_registration.example.id
  type           = "Web"
  redirect_uris  = ["https://example.com/"]
}

resource "azuread_app_role_assignment" "example" {
  app_role_id         = "00000000-0000-0000-0000-000000000000"
  principal_object_id = azuread_group.example.object_id
  resource_object_id  = azuread_service_principal.example.object_id
}

resource "azuread_group" "example" {
  display_name     = "example"
  security_enabled = true
}

resource "azuread_group_without_members" "example" {
  display_name     = "example"
  security_enabled = true
}

resource "azuread_group_member" "example" {
  group_object_id  = azuread_group.example.object_id
  member_object_id = azuread_user.example.object_id
}

resource "azuread_user" "example" {
  user_principal_name = "example@example.onmicrosoft.com"
  display_name        = "example"
  password            = "Not-a-secret-1"
}

resource "azuread_invitation" "example" {
  user_email_address = "guest@example.com"
  redirect_url       = "https://example.com"
}

resource "azuread_user_flow_attribute" "example" {
  display_name = "example"
  description  = "example"
  data_type    = "string"
}

resource "azuread_application_flexible_federated_identity_credential" "example" {
  application_id             = azuread_application.example.id
  display_name               = "flexible"
  audience                   = "api://AzureADTokenExchange"
  issuer                     = "https://token.actions.githubusercontent.com"
  claims_matching_expression = "claims['sub'] matches 'repo:example/*'"
}

resource "azuread_service_principal_token_signing_certificate" "example" {
  service_principal_id = azuread_service_principal.example.id
}

resource "azuread_service_principal_delegated_permission_grant" "example" {
  service_principal_object_id          = azuread_service_principal.example.object_id
  resource_service_principal_object_id = azuread_service_principal.example.object_id
  claim_values                         = ["openid"]
}

resource "azuread_claims_mapping_policy" "example" {
  display_name = "example"
  definition   = [jsonencode({ ClaimsMappingPolicy = { Version = 1 } })]
}

resource "azuread_service_principal_claims_mapping_policy_assignment" "example" {
  service_principal_id     = azuread_service_principal.example.id
  claims_mapping_policy_id = azuread_claims_mapping_policy.example.id
}

resource "azuread_synchronization_secret" "example" {
  service_principal_id = azuread_service_principal.example.id
  credential {
    key   = "BaseAddress"
    value = "https://example.com/scim"
  }
}

resource "azuread_synchronization_job" "example" {
  service_principal_id = azuread_service_principal.example.id
  template_id          = "scim"
}

resource "azuread_synchronization_job_provision_on_demand" "example" {
  service_principal_id   = azuread_synchronization_secret.example.service_principal_id
  synchronization_job_id = azuread_synchronization_job.example.id
  parameter {
    rule_id = "03f7d90d-bf71-41b1-bda6-aaf0ddbee5d8"
    subject {
      object_id        = azuread_group.example.object_id
      object_type_name = "Group"
    }
  }
}

resource "azuread_administrative_unit" "example" {
  display_name = "example"
}

resource "azuread_administrative_unit_member" "example" {
  administrative_unit_object_id = azuread_administrative_unit.example.object_id
  member_object_id              = azuread_user.example.object_id
}

resource "azuread_administrative_unit_role_member" "example" {
  administrative_unit_object_id = azuread_administrative_unit.example.object_id
  role_object_id                = azuread_directory_role.example.object_id
  member_object_id              = azuread_user.example.object_id
}

resource "azuread_directory_role" "example" {
  display_name = "Helpdesk Administrator"
}

resource "azuread_directory_role_member" "example" {
  role_object_id   = azuread_directory_role.example.object_id
  member_object_id = azuread_service_principal.example.object_id
}

resource "azuread_directory_role_assignment" "example" {
  role_id             = azuread_directory_role.example.template_id
  principal_object_id = azuread_user.example.object_id
}

resource "azuread_directory_role_eligibility_schedule_request" "example" {
  role_definition_id = azuread_directory_role.example.template_id
  principal_id       = azuread_user.example.object_id
  directory_scope_id = "/"
  justification      = "example"
}

resource "azuread_custom_directory_role" "example" {
  display_name = "example"
  enabled      = true
  version      = "1"
  permissions {
    allowed_resource_actions = ["microsoft.directory/applications/standard/read"]
  }
}

resource "azuread_named_location" "example" {
  display_name = "example"
  ip {
    ip_ranges = ["192.0.2.0/24"]
  }
}

resource "azuread_authentication_strength_policy" "example" {
  display_name         = "example"
  allowed_combinations = ["fido2"]
}

resource "azuread_conditional_access_policy" "example" {
  display_name = "example"
  state        = "disabled"
  conditions {
    client_app_types = ["all"]
    applications {
      included_applications = ["All"]
    }
    users {
      included_users = ["All"]
    }
  }
  grant_controls {
    operator          = "OR"
    built_in_controls = ["mfa"]
  }
}

resource "azuread_access_package_catalog" "example" {
  display_name = "example"
  description  = "example"
}

resource "azuread_access_package_catalog_role_assignment" "example" {
  catalog_id          = azuread_access_package_catalog.example.id
  role_id             = "ae79f266-94d4-4dab-b730-feca7e132178"
  principal_object_id = azuread_user.example.object_id
}

resource "azuread_access_package" "example" {
  catalog_id   = azuread_access_package_catalog.example.id
  display_name = "example"
  description  = "example"
}

resource "azuread_access_package_assignment_policy" "example" {
  access_package_id = azuread_access_package.example.id
  display_name      = "example"
  description       = "example"
}

resource "azuread_access_package_resource_catalog_association" "example" {
  catalog_id             = azuread_access_package_catalog.example.id
  resource_origin_id     = azuread_group.example.object_id
  resource_origin_system = "AadGroup"
}

resource "azuread_access_package_resource_package_association" "example" {
  access_package_id               = azuread_access_package.example.id
  catalog_resource_association_id = azuread_access_package_resource_catalog_association.example.id
}

resource "azuread_group_role_management_policy" "example" {
  group_id = azuread_group.example.object_id
  role_id  = "member"
  activation_rules {
    maximum_duration = "PT1H"
  }
}

resource "azuread_privileged_access_group_eligibility_schedule" "example" {
  group_id        = azuread_group.example.object_id
  principal_id    = azuread_user.example.object_id
  assignment_type = "member"
  duration        = "P30D"
}

resource "azuread_privileged_access_group_assignment_schedule" "example" {
  group_id        = azuread_group.example.object_id
  principal_id    = azuread_user.example.object_id
  assignment_type = "owner"
  duration        = "P30D"
  justification   = "example"
}

data "azuread_client_config" "example" {}

data "azuread_domains" "example" {}

data "azuread_application" "example" {
  display_name = azuread_application.example.display_name
}

data "azuread_group" "example" {
  display_name = azuread_group.example.display_name
}

data "azuread_user" "example" {
  user_principal_name = azuread_user.example.user_principal_name
}

data "azuread_service_principal" "example" {
  object_id = azuread_service_principal.example.object_id
}
