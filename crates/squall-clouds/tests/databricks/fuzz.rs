//! Every route gets a request that works, and then seeded corruptions of it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use squall_clouds::{Clouds, Request};
use squall_sim::draw;

use crate::Fake;

/// A world in which the id `1` names one of everything that can be given.
fn furnished() -> Fake {
    let mut fake = Fake::new();
    for (kind, fields) in [
        ("workspace.notebook", json!({"path": "/a/n"})),
        ("clusters.cluster", json!({"cluster_id": "1"})),
        ("scim.user", json!({"id": 1, "user_name": "a@x"})),
        ("scim.group", json!({"id": 1, "display_name": "a"})),
        (
            "scim.service_principal",
            json!({"id": 1, "display_name": "a"}),
        ),
        ("secrets.scope", json!({"name": "1"})),
        ("catalog.metastore", json!({"metastore_id": "1"})),
        (
            "catalog.metastore_assignment",
            json!({"workspace_id": 1, "metastore_id": "1"}),
        ),
        (
            "account.network_connectivity_config",
            json!({"network_connectivity_config_id": "1", "name": "a", "region": "r"}),
        ),
        (
            "account.workspace",
            json!({"id": 1, "host": "w.databricks.com"}),
        ),
        (
            "account.network",
            json!({"network_id": "1", "network_name": "a"}),
        ),
        (
            "account.vpc_endpoint",
            json!({"vpc_endpoint_id": "1", "vpc_endpoint_name": "a"}),
        ),
        (
            "account.customer_managed_key",
            json!({"customer_managed_key_id": "1", "use_cases": ["STORAGE"]}),
        ),
        (
            "repos.git_credential",
            json!({"credential_id": 1, "git_provider": "gitLab"}),
        ),
        ("account.network_policy", json!({"network_policy_id": "1"})),
        ("catalog.catalog", json!({"name": "1"})),
        ("catalog.schema", json!({"name": "1", "catalog_name": "1"})),
        (
            "catalog.volume",
            json!({"name": "1", "catalog_name": "1", "schema_name": "1", "volume_type": "MANAGED"}),
        ),
        ("catalog.storage_credential", json!({"name": "1"})),
        (
            "catalog.credential",
            json!({"name": "1", "purpose": "SERVICE"}),
        ),
        (
            "catalog.connection",
            json!({"name": "1", "connection_type": "MYSQL"}),
        ),
        (
            "catalog.external_location",
            json!({"name": "1", "url": "s3://a", "credential_name": "1"}),
        ),
        ("catalog.share", json!({"name": "1"})),
        (
            "catalog.recipient",
            json!({"name": "1", "authentication_type": "TOKEN"}),
        ),
        ("sql.query", json!({"id": "1", "name": "a"})),
        (
            "sql.visualization",
            json!({"id": "1", "query_id": "1", "type": "CHART"}),
        ),
        ("sql.dashboard", json!({"id": "1", "name": "a"})),
        ("sql.widget", json!({"id": "1", "dashboard_id": "1"})),
        ("dbfs.file", json!({"path": "/a/n"})),
        ("jobs.job", json!({"job_id": 1})),
        (
            "pipelines.pipeline",
            json!({"pipeline_id": "1", "name": "a"}),
        ),
        (
            "pools.instance_pool",
            json!({"instance_pool_id": "1", "instance_pool_name": "a", "node_type_id": "n"}),
        ),
        (
            "repos.repo",
            json!({"id": 1, "url": "s3://c", "provider": "gitHub"}),
        ),
        (
            "scripts.global_init_script",
            json!({"script_id": "1", "name": "a", "script": "MQ=="}),
        ),
        (
            "settings.ip_access_list",
            json!({"list_id": "1", "label": "a", "list_type": "ALLOW"}),
        ),
        (
            "sql.warehouse",
            json!({"id": "1", "name": "a", "cluster_size": "Small"}),
        ),
    ] {
        fake.give(&format!("databricks.{kind}"), fields);
    }
    fake
}

/// Every field that an operation reads, with a value that it takes.
fn sound_body() -> Value {
    let fields = r#"{
        "path": "/a/n", "language": "SQL", "content": "MQ==", "format": "SOURCE", "overwrite": true, "recursive": true,
        "cluster_id": "1", "spark_version": "v", "node_type_id": "n", "num_workers": 1, "autotermination_minutes": 10,
        "autoscale": {"min_workers": 1, "max_workers": 2}, "event_types": ["PINNED"], "policy_id": "1",
        "name": "b", "definition": "{}", "scope": "1", "key": "k", "string_value": "v", "principal": "a",
        "permission": "READ", "permissions": ["USER"], "lifetime_seconds": 60, "token_id": "1", "force": true,
        "userName": "b@x", "displayName": "b", "active": true, "entitlements": [{"value": "e"}], "members": [],
        "groups": [], "filter": "id eq 1", "startIndex": 1, "count": 1, "metastore_id": "1", "storage_root": "s3://b",
        "metastore_info": {"name": "b"}, "metastore_assignment": {"metastore_id": "1"}, "credentials_name": "c",
        "aws_credentials": {"sts_role": {"role_arn": "arn"}}, "grant_type": "client_credentials", "client_id": "c",
        "access_control_list": [{"group_name": "a", "permission_level": "CAN_MANAGE"}],
        "job_id": 1, "tasks": [{"task_key": "t", "new_cluster": {"policy_id": "1"}}], "new_settings": {"name": "b"},
        "run_as": {"user_name": "a@x"}, "instance_pool_id": "1", "instance_pool_name": "b", "cluster_size": "Small",
        "libraries": [{"jar": "j"}], "url": "s3://c", "provider": "gitHub", "git_provider": "gitHub", "script": "MQ==",
        "label": "b", "list_type": "ALLOW", "ip_addresses": ["10.0.0.1"], "catalog_name": "1", "schema_name": "1",
        "volume_type": "MANAGED", "table_type": "MANAGED", "purpose": "SERVICE", "connection_type": "MYSQL",
        "credential_name": "1", "changes": [{"principal": "a", "add": ["SELECT"]}], "add": [{"workspace_id": 1}],
        "workspace_name": "b", "network_name": "b", "region": "r", "setting": {"namespace": {"value": "v"}},
        "query_id": "1", "type": "CHART", "dashboard_id": "1", "authentication_type": "TOKEN",
        "updates": [{"action": "ADD", "data_object": {"name": "1.1", "data_object_type": "SCHEMA"}}],
        "rule_set": {"name": "b", "etag": "0"}, "use_cases": ["STORAGE"], "vpc_endpoint_name": "b",
        "Operations": [{"op": "add", "path": "entitlements", "value": [{"value": "e"}]}]
    }"#;
    serde_json::from_str(fields).unwrap()
}

fn junk(bits: u64) -> Value {
    let texts = [
        "",
        "/",
        "//é/../\0",
        "members[value eq \"1\"]",
        "active",
        "remove",
        "'",
        "1",
        &"/x".repeat(3000),
    ];
    let others = json!([null, true, -1, 0, 1.5, u64::MAX, i64::MIN, [], [null], [[1]], {}, [{}], {"value": {}}]);
    let all: Vec<_> = texts
        .map(Value::from)
        .into_iter()
        .chain(others.as_array().unwrap().clone())
        .collect();
    all[bits as usize % all.len()].clone()
}

/// Replaces about one part in eight, at any depth.
fn corrupt(value: &mut Value, bits: &mut impl FnMut() -> u64) {
    match value {
        _ if bits().is_multiple_of(8) => *value = junk(bits()),
        Value::Array(items) => items.iter_mut().for_each(|item| corrupt(item, bits)),
        Value::Object(fields) => fields.values_mut().for_each(|field| corrupt(field, bits)),
        _ => {}
    }
}

fn request(route: &str, mut capture: impl FnMut(&str) -> &'static str, body: String) -> Request {
    let (method, place) = route.split_once(' ').unwrap();
    let parts: Vec<_> = place
        .split('/')
        .map(|part| {
            if part.starts_with('{') {
                capture(part)
            } else {
                part
            }
        })
        .collect();
    let host = match route.contains("{account_id}") {
        true => "accounts.databricks.com",
        false => "x.databricks.com",
    };
    let url = parts.join("/").replace("*databricks.*", host);
    Request::new(method, &url)
        .with_header("authorization", "Bearer t")
        .with_body(body)
}

#[test]
fn a_malformed_request_gets_the_services_own_error() {
    let (start, mut count, mut answered) = (furnished().world, 0u64, BTreeSet::new());
    let mut bits = || {
        count += 1;
        draw(6, &[&count.to_le_bytes()])
    };
    let clouds = Clouds::builtin();
    let operations: Vec<_> = clouds
        .operations()
        .filter(|op| op.name.starts_with("databricks."))
        .collect();
    for (operation, route) in operations
        .iter()
        .flat_map(|op| op.routes.iter().map(move |route| (op, route)))
    {
        let op = &operation.name;
        for round in 0..2 + 10 / operation.routes.len() {
            let (mut world, mut body) = (start.clone(), sound_body());
            if round > 0 {
                corrupt(&mut body, &mut bits);
            }
            let mut text = body.to_string();
            if round == 1 {
                text.pop();
            }
            let capture = |name: &str| match name {
                _ if round > 0 && bits().is_multiple_of(8) => {
                    ["-1", "%00", "%ff", "99999999999999999999"][bits() as usize % 4]
                }
                "{object_type}" => "clusters",
                "{securable_type}" => "catalog",
                "{*path}" => "Volumes/1/1/1/1",
                _ => "1",
            };
            let response = world.exchange(request(route, capture, text.clone()));
            let (entry, reply) = (world.journal().iter().last().unwrap(), response.text());
            // The fake says so where it lacks something, such as the permissions of a type or a kind of renaming.
            let may_be_unserved = ["it has no ", "it cannot rename"]
                .iter()
                .any(|it| reply.contains(it));
            assert!(
                (entry.served || may_be_unserved) && entry.op == *op && response.status < 500,
                "{} {text}: {reply}",
                entry.url
            );
            if response.status < 400 {
                answered.insert(op);
                continue;
            }
            let fields: Value = serde_json::from_str(&reply).unwrap_or_default();
            let enveloped = match op.split('.').nth(1).unwrap() {
                "scim" => {
                    fields["status"].as_str() == Some(&response.status.to_string())
                        && fields["detail"].is_string()
                }
                "oauth" => fields["error"].is_string(),
                "azure" => fields["error"]["code"].is_string(),
                _ => {
                    fields["error_code"].is_string() && fields["message"].is_string()
                        || reply.starts_with("MALFORMED_REQUEST: ")
                }
            };
            assert!(enveloped, "{} {text}: {reply}", entry.url);
        }
    }
    assert!(
        answered.len() * 4 > operations.len() * 3,
        "most calls must get past the checks, but only {answered:?} did"
    );
}
