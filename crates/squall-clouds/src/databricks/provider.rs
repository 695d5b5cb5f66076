//! The Databricks provider, as the toolchain and `squall replay` know it.

use super::{ACCOUNT_HOST, ACCOUNT_ID};
use crate::{AccountApi, Advice, Provider};

/// The provider works these out with no call.
pub(super) const COMPUTED_DATA_SOURCES: &[&str] = &[
    "databricks_aws_assume_role_policy",
    "databricks_aws_crossaccount_policy",
    "databricks_aws_bucket_policy",
    "databricks_aws_unity_catalog_assume_role_policy",
    "databricks_aws_unity_catalog_policy",
];

pub(crate) const PROVIDERS: &[Provider] = &[Provider {
    in_process: Some(crate::InProcess {
        // In this repository `squall exec` leaves `TF_ACC` empty, which would skip a test that is no unit test.
        field: r#"IsUnitTest: true, ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){"databricks": func() (tfprotov6.ProviderServer, error) { return providers.GetProviderServer(t.Context()) }}"#,
        imports: &[
            "github.com/databricks/terraform-provider-databricks/internal/providers",
            "github.com/hashicorp/terraform-plugin-go/tfprotov6",
        ],
        library: None,
    }),
    kept_settings: &[
        "alias",
        "rate_limit",
        "http_timeout_seconds",
        "retry_timeout_seconds",
    ],
    expiring_sign_in: "client_id = \"squall\"\nclient_secret = \"SECRET\"",
    first_call: Some("databricks_group"),
    account_api: Some(AccountApi {
        host: ACCOUNT_HOST,
        account_id: ACCOUNT_ID,
        type_prefix: "databricks_mws_",
    }),
    computed_data_sources: COMPUTED_DATA_SOURCES,
    builtin_names: &["users", "admins"],
    any_resource: Some("databricks_directory"),
    error_words: &[r"^[A-Z]+(?:_[A-Z]+)+: "],
    acceptance_tests: super::suite::set_up,
    // A workspace's host is often blanked out, and the SDK's log has none.
    blank_host: Some((
        r"^(?:https?://[^/]*)?/api/2\.",
        "https://example.cloud.databricks.com/api/2.",
    )),
    ..Provider::new(
        "databricks",
        "databricks/databricks",
        "1.128.0",
        "0.3.0",
        include_str!("examples.tf"),
    )
}];

pub(super) const ADVICE: &[Advice] = &[
    Advice::RetrySetting {
        provider: "databricks/databricks",
        name: "retry_timeout_seconds",
        value: 900,
    },
    // A type with no row gets no `import` block. Most cannot be imported, or take over what is there when they are created.
    import("databricks_account_network_policy", "{key}"),
    import("databricks_catalog", "{key}"),
    import("databricks_cluster", "{key}"),
    import("databricks_cluster_policy", "{key}"),
    import("databricks_credential", "{key}"),
    import("databricks_external_location", "{key}"),
    import("databricks_git_credential", "{key}"),
    import("databricks_global_init_script", "{key}"),
    import("databricks_group", "{key}"),
    import("databricks_instance_pool", "{key}"),
    import("databricks_ip_access_list", "{key}"),
    import("databricks_job", "{key}"),
    import("databricks_metastore", "{key}"),
    import("databricks_permission_assignment", "{key}"),
    import("databricks_pipeline", "{key}"),
    import("databricks_recipient", "{key}"),
    import("databricks_repo", "{key}"),
    import("databricks_schema", "{key}"),
    import("databricks_service_principal", "{key}"),
    import("databricks_share", "{key}"),
    import("databricks_sql_dashboard", "{key}"),
    import("databricks_sql_endpoint", "{key}"),
    import("databricks_sql_query", "{key}"),
    import("databricks_user", "{key}"),
    import("databricks_volume", "{key}"),
    import("databricks_directory", "{path}"),
    import("databricks_notebook", "{path}"),
    import("databricks_workspace_file", "{path}"),
    import("databricks_mws_credentials", "{account_id}/{key}"),
    import("databricks_mws_customer_managed_keys", "{account_id}/{key}"),
    import(
        "databricks_mws_network_connectivity_config",
        "{account_id}/{key}",
    ),
    import("databricks_mws_networks", "{account_id}/{key}"),
    import(
        "databricks_mws_private_access_settings",
        "{account_id}/{key}",
    ),
    import(
        "databricks_mws_storage_configurations",
        "{account_id}/{key}",
    ),
    import("databricks_mws_workspaces", "{account_id}/{key}"),
    import("databricks_connection", "{metastore_id}|{key}"),
    import("databricks_metastore_data_access", "{metastore_id}|{key}"),
    import("databricks_storage_credential", "{metastore_id}|{key}"),
    import("databricks_metastore_assignment", "{key}|{metastore_id}"),
    import("databricks_instance_profile", "{instance_profile_arn}"),
    import(
        "databricks_mws_ncc_private_endpoint_rule",
        "{network_connectivity_config_id}/{key}",
    ),
    import("databricks_secret_scope", "{name}"),
    import("databricks_sql_visualization", "{query_id}/{key}"),
    import("databricks_sql_widget", "{dashboard_id}/{key}"),
];

const fn import(resource_type: &'static str, template: &'static str) -> Advice {
    Advice::ImportId {
        resource_type,
        template,
    }
}
