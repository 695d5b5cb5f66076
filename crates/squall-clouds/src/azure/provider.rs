//! The azuread provider, as the toolchain and `squall replay` know it.

use super::ACCESS_TOKEN;
use crate::{Advice, Provider, Renewal};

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
    ..Provider::new(
        "azure",
        "hashicorp/azuread",
        "3.8.0",
        "2.0.0",
        include_str!("examples.tf"),
    )
}];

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
        resource_type: "azurerm_*",
        template: "{id}",
    },
    Advice::ImportId {
        resource_type: "azapi_resource",
        template: "{id}",
    },
];
