//! The Databricks provider, as the toolchain and `squall replay` know it.

use super::{ACCOUNT_HOST, ACCOUNT_ID};
use crate::{AccountApi, Advice, Provider};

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
    computed_data_sources: &[
        "databricks_aws_assume_role_policy",
        "databricks_aws_crossaccount_policy",
        "databricks_aws_bucket_policy",
        "databricks_aws_unity_catalog_assume_role_policy",
        "databricks_aws_unity_catalog_policy",
    ],
    builtin_names: &["users", "admins"],
    any_resource: Some("databricks_directory"),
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
    import("databricks_directory", "{path}"),
    import("databricks_notebook", "{path}"),
    import("databricks_workspace_file", "{path}"),
    import("databricks_instance_profile", "{instance_profile_arn}"),
    // The ids of these have several parts, which a template cannot put together. They get no `import` block.
    import("databricks_grant*", ""),
    import("databricks_*_binding", ""),
    import("databricks_*file", ""),
    import("databricks_connection", ""),
    import("databricks_library", ""),
    import("databricks_metastore_data_access", ""),
    import("databricks_mws_*", ""),
    import("databricks_*", "{key}"),
];

const fn import(resource_type: &'static str, template: &'static str) -> Advice {
    Advice::ImportId {
        resource_type,
        template,
    }
}
