//! The variables and the objects that the provider's own acceptance tests expect of an account.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{ACCOUNT_HOST, ACCOUNT_ID, WORKSPACE_HOST, WORKSPACE_ID, auth};
use crate::SuiteSetup;

const METASTORE: &str = "00000000-0000-4000-8000-000000000002";
const POOL: &str = "0101-000000-pool-00000001";
const CLUSTER: &str = "0101-000000-00000001";
const WAREHOUSE: &str = "0000000000000001";
const APPLICATION: &str = "00000000-0000-4000-8000-0000000000a1";
const UNIFIED_HOST: &str = "squall.databricks.com";
const IAM: &str = "arn:aws:iam::123456789012";

/// Variables that name something which no fake checks.
#[rustfmt::skip]
const NAMES: &[(&str, &str)] = &[
    ("TEST_ACCOUNT_ID", ACCOUNT_ID),
    ("TEST_PREFIX", "squall"),
    ("TEST_GLOBAL_METASTORE_ID", "aws:us-east-1:00000000-0000-4000-8000-000000000002"),
    ("TEST_RECIPIENT_GLOBAL_METASTORE_ID", "aws:us-east-1:00000000-0000-4000-8000-000000000004"),
    ("TEST_VPC_ID", "vpc-00000001"),
];

#[rustfmt::skip]
const AWS_NAMES: &[(&str, &str)] = &[
    ("AWS_ACCOUNT_ID", "123456789012"),
    ("AWS_REGION", "us-east-1"),
    ("TEST_BUCKET", "squall-data"),
    ("TEST_LOGDELIVERY_BUCKET", "squall-logs"),
    ("TEST_MANAGED_KMS_KEY_ALIAS", "alias/squall"),
    ("TEST_MANAGED_KMS_KEY_ARN", "arn:aws:kms:us-east-1:123456789012:key/00000000-0000-4000-8000-000000000003"),
    ("TEST_RELAY_VPC_ENDPOINT", "vpce-00000001"),
    ("TEST_ROOT_BUCKET", "squall-root"),
    ("TEST_S3_BUCKET", "squall-mount"),
    ("TEST_S3_BUCKET_NAME", "squall-mount"),
    ("TEST_SECURITY_GROUP", "sg-00000001"),
    ("TEST_SUBNET_PRIVATE", "subnet-00000001"),
    ("TEST_SUBNET_PRIVATE2", "subnet-00000002"),
];

#[rustfmt::skip]
const AZURE_NAMES: &[(&str, &str)] = &[
    ("TEST_AZURE_STORAGE_RESOURCE_ID", "/subscriptions/0/resourceGroups/squall/providers/Microsoft.Storage/storageAccounts/squall"),
    ("TEST_KEY_VAULT_DNS_NAME", "https://squall.vault.azure.net/"),
    ("TEST_KEY_VAULT_RESOURCE_ID", "/subscriptions/0/resourceGroups/squall/providers/Microsoft.KeyVault/vaults/squall"),
];

#[rustfmt::skip]
const GCP_NAMES: &[(&str, &str)] = &[
    // Some tests take this as the sign of Google Cloud. It holds no credential.
    ("GOOGLE_CREDENTIALS", "{}"),
    ("GOOGLE_PROJECT", "squall"),
    ("GOOGLE_REGION", "us-central1"),
    ("TEST_GCP_KMS_KEY_ID", "projects/squall/locations/us-central1/keyRings/squall/cryptoKeys/squall"),
    ("TEST_RELAY_PSC_ENDPOINT", "squall-relay"),
    ("TEST_SUBNET_ID", "squall"),
];

/// A test is written for a workspace or for an account, which `TEST_ENVIRONMENT_TYPE` chooses, and `CLOUD_ENV` chooses
/// the cloud. The default is a workspace on AWS that has Unity Catalog.
pub(super) fn set_up(given: &BTreeMap<String, String>, suite: &mut SuiteSetup) {
    let chosen = |name: &str, default| given.get(name).map_or(default, String::as_str);
    let level = chosen("TEST_ENVIRONMENT_TYPE", "UC_WORKSPACE");
    let at_account = level.ends_with("ACCOUNT");
    let cloud = chosen("CLOUD_ENV", if at_account { "ucacct" } else { "ucws" });
    let (zone, names) = match cloud.split('-').next() {
        Some("azure") => ("azuredatabricks.net", AZURE_NAMES),
        Some("gcp") => ("gcp.databricks.com", GCP_NAMES),
        _ => ("cloud.databricks.com", AWS_NAMES),
    };
    let [workspace_host, account_host] =
        [WORKSPACE_HOST, ACCOUNT_HOST].map(|host| host.replace("cloud.databricks.com", zone));
    let host = if at_account {
        suite.set("DATABRICKS_ACCOUNT_ID", ACCOUNT_ID);
        &account_host
    } else {
        &workspace_host
    };
    suite.set("TEST_ENVIRONMENT_TYPE", level);
    suite.set("CLOUD_ENV", cloud);
    // The tests do not need it, and with it the plugin SDK panics on a mistake that `databricks_directory` makes.
    suite.set("TF_ACC", "");
    suite.set("DATABRICKS_HOST", format!("https://{host}"));
    suite.set("TEST_WORKSPACE_URL", format!("https://{workspace_host}"));
    // The tests take their caller for a service principal.
    suite.set("DATABRICKS_AUTH_TYPE", "oauth-m2m");
    suite.set("DATABRICKS_CLIENT_ID", auth::CLIENT_ID);
    suite.set("DATABRICKS_CLIENT_SECRET", "squall");
    // Tests that change a setting of the whole workspace take turns, through a file in it.
    let locker = json!({"Host": format!("https://{workspace_host}")});
    suite.set("LOCK_CLIENT_CONFIG", locker.to_string());
    suite.set("LOCK_DIRECTORY", "/Shared");
    for (name, value) in [NAMES, names].concat() {
        suite.set(name, value);
    }

    add_account(suite, &workspace_host);
    add_workspace_contents(suite);
    if names == AWS_NAMES {
        add_roles(suite);
    }
}

/// Adds an object, and a variable with the text of one of its fields.
fn add(suite: &mut SuiteSetup, variable: &str, kind: &str, field: &str, fields: Value) {
    suite.set(variable, super::text(&fields[field]));
    suite.give(&format!("databricks.{kind}"), fields);
}

/// Adds four workspaces that share a metastore, and the principals that tests name.
fn add_account(suite: &mut SuiteSetup, first_host: &str) {
    let metastore = json!({"metastore_id": METASTORE, "name": "squall"});
    add(
        suite,
        "TEST_METASTORE_ID",
        "catalog.metastore",
        "metastore_id",
        metastore,
    );
    let variables = [
        "TEST_WORKSPACE_ID",
        "TEST_WORKSPACE_ID_2",
        "DUMMY_WORKSPACE_ID",
        "DUMMY2_WORKSPACE_ID",
    ];
    for (id, variable) in (WORKSPACE_ID..).zip(variables) {
        let host = match id {
            WORKSPACE_ID => first_host.to_owned(),
            _ => first_host.replacen('.', &format!("-{id}."), 1),
        };
        add(
            suite,
            variable,
            "account.workspace",
            "id",
            json!({"id": id, "host": host}),
        );
        let assignment = json!({"workspace_id": id, "metastore_id": METASTORE});
        suite.give("databricks.catalog.metastore_assignment", assignment);
    }
    suite.set("THIS_WORKSPACE_ID", WORKSPACE_ID.to_string());
    suite.set("UNIFIED_HOST", format!("https://{UNIFIED_HOST}"));
    suite.give("databricks.account.host", json!({"unified": UNIFIED_HOST}));
    suite.give("databricks.catalog.catalog", json!({"name": "main"}));
    suite.give(
        "databricks.catalog.storage_credential",
        json!({"name": "squall"}),
    );
    let location =
        json!({"name": "squall", "url": "s3://squall-shared", "credential_name": "squall"});
    suite.give("databricks.catalog.external_location", location);

    for (variable, name) in [
        ("TEST_DATA_ENG_GROUP", "data-engineers"),
        ("TEST_DATA_SCI_GROUP", "data-scientists"),
        ("TEST_METASTORE_ADMIN_GROUP_NAME", "metastore-admins"),
    ] {
        let group = json!({"display_name": name, "account": true});
        add(suite, variable, "scim.group", "display_name", group);
    }
    for account in [true, false] {
        let principal = json!({"id": 101, "application_id": APPLICATION, "display_name": "runner", "account": account});
        let variable = "ACCOUNT_LEVEL_SERVICE_PRINCIPAL_ID";
        add(
            suite,
            variable,
            "scim.service_principal",
            "application_id",
            principal,
        );
    }
}

fn add_workspace_contents(suite: &mut SuiteSetup) {
    let pool = json!({"instance_pool_id": POOL, "instance_pool_name": "default", "node_type_id": "m5d.xlarge"});
    add(
        suite,
        "TEST_INSTANCE_POOL_ID",
        "pools.instance_pool",
        "instance_pool_id",
        pool,
    );
    let cluster = json!({"cluster_id": CLUSTER, "cluster_name": "DEFAULT Test Cluster"});
    add(
        suite,
        "TEST_DEFAULT_CLUSTER_ID",
        "clusters.cluster",
        "cluster_id",
        cluster,
    );
    let warehouse = json!({"id": WAREHOUSE, "data_source_id": WAREHOUSE, "name": "default", "cluster_size": "2X-Small"});
    add(
        suite,
        "TEST_DEFAULT_WAREHOUSE_ID",
        "sql.warehouse",
        "id",
        warehouse,
    );
    suite.set("TEST_DEFAULT_WAREHOUSE_DATASOURCE_ID", WAREHOUSE);
}

/// Adds the roles and the instance profiles in the fake AWS that Databricks checks.
fn add_roles(suite: &mut SuiteSetup) {
    for (variable, name) in [
        ("TEST_CROSSACCOUNT_ARN", "databricks-cross-account"),
        ("TEST_LOGDELIVERY_ARN", "databricks-log-delivery"),
        ("TEST_METASTORE_DATA_ACCESS_ARN", "databricks-data-access"),
    ] {
        suite.set(variable, format!("{IAM}:role/{name}"));
        suite.give("aws.iam.role", json!({"name": name}));
    }
    for (variable, name) in [
        ("DUMMY_EC2_INSTANCE_PROFILE", "databricks-spare"),
        ("TEST_EC2_INSTANCE_PROFILE", "databricks-default"),
        ("TEST_INSTANCE_PROFILE_ARN", "databricks-mount"),
    ] {
        suite.set(variable, format!("{IAM}:instance-profile/{name}"));
        let profile = json!({"name": name, "role": "databricks-data-access"});
        suite.give("aws.iam.instance_profile", profile);
    }
    let registered =
        json!({"instance_profile_arn": format!("{IAM}:instance-profile/databricks-default")});
    suite.give("databricks.profiles.instance_profile", registered);
    let credential =
        json!({"name": "squall", "role_arn": format!("{IAM}:role/databricks-cross-account")});
    suite.give("databricks.account.credential", credential);
}
