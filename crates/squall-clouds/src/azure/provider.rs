//! The azuread provider, as the toolchain and `squall replay` know it.

use std::collections::BTreeMap;

use serde_json::json;

use super::ACCESS_TOKEN;
use crate::{Advice, Provider, Renewal, SuiteSetup};

pub(crate) const PROVIDERS: &[Provider] = &[Provider {
    in_process: Some(crate::InProcess {
        field: r#"ProviderFactories: map[string]func() (*schema.Provider, error){"azuread": func() (*schema.Provider, error) { return provider.AzureADProvider(), nil }}"#,
        imports: &[
            "github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema",
            "github.com/hashicorp/terraform-provider-azuread/internal/provider",
        ],
        library: None,
    }),
    kept_settings: &["alias", "use_oidc"],
    renewal: Some(Renewal {
        access_token: ACCESS_TOKEN,
        brief_lifetime_s: 600,
    }),
    computed_data_sources: &[
        "azuread_client_config",
        "azuread_application_published_app_ids",
    ],
    any_resource: Some("azuread_application"),
    error_words: &["AADSTS", "microsoft"],
    unrouted_hosts: &[r"\.blob\.core\.windows\.net"],
    lacks_terraforms_versions: true,
    acceptance_tests,
    ..Provider::new(
        "azure",
        "hashicorp/azuread",
        "3.8.0",
        "2.0.0",
        include_str!("examples.tf"),
    )
}];

/// The tests of conditional access look for a service principal that their tenant has.
fn acceptance_tests(_: &BTreeMap<String, String>, suite: &mut SuiteSetup) {
    let name = "Terraform Acceptance Tests (Single Tenant)";
    suite.give(
        "azure.graph.service_principal",
        json!({"display_name": name}),
    );
}

pub(super) const ADVICE: &[Advice] = &[
    Advice::Argument {
        resource_type: "azurerm_role_assignment",
        error: "PrincipalNotFound",
        name: "skip_service_principal_aad_check",
        value: "true",
    },
    Advice::ImportId {
        resource_type: "azuread_application",
        template: "/applications/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_application_registration",
        template: "/applications/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_service_principal",
        template: "/servicePrincipals/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_group",
        template: "/groups/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_user",
        template: "/users/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_administrative_unit",
        template: "/directory/administrativeUnits/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_custom_directory_role",
        template: "/roleManagement/directory/roleDefinitions/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_directory_role_assignment",
        template: "/roleManagement/directory/roleAssignments/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_conditional_access_policy",
        template: "/identity/conditionalAccess/policies/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_named_location",
        template: "/identity/conditionalAccess/namedLocations/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_authentication_strength_policy",
        template: "/policies/authenticationStrengthPolicies/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_claims_mapping_policy",
        template: "/policies/claimsMappingPolicies/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_service_principal_delegated_permission_grant",
        template: "/oauth2PermissionGrants/{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_access_package",
        template: "{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_access_package_catalog*",
        template: "{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_access_package_assignment_policy",
        template: "{key}",
    },
    Advice::ImportId {
        resource_type: "azuread_privileged_access_group_*",
        template: "{key}",
    },
    Advice::ImportId {
        resource_type: "azurerm_*",
        template: "{id}",
    },
    Advice::ImportId {
        resource_type: "azapi_resource",
        template: "{id}",
    },
];
