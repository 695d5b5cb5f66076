//! What holds for every kind of object: it lags, it has findings, and what it names can lag.

use serde_json::{Value, json};
use squall_clouds::{Advice, Managed};

use crate::{Fake, UNITY};

/// One kind of object. In `read`, `delete` and `state`, `ID` stands for the field `id` of the create's reply.
struct Sample {
    kind: &'static str,
    create: String,
    body: Value,
    id: &'static str,
    read: String,
    delete: (String, Value),
    resource: &'static str,
    state: Value,
}

/// An object that is posted to a path, and is then found below it.
fn rest(
    kind: &'static str,
    resource: &'static str,
    path: &str,
    id: &'static str,
    body: Value,
) -> Sample {
    let field = id.rsplit('/').next().unwrap();
    Sample {
        kind,
        create: format!("POST {path}"),
        body,
        id,
        read: format!("GET {path}/ID"),
        delete: (format!("DELETE {path}/ID"), Value::Null),
        resource,
        state: json!({"id": "ID", field: "ID"}),
    }
}

/// An object whose API has a verb at the end of each path.
fn verbs(
    kind: &'static str,
    resource: &'static str,
    path: &str,
    id: &'static str,
    body: Value,
) -> Sample {
    Sample {
        create: format!("POST {path}/create"),
        read: format!("GET {path}/get?{id}=ID"),
        delete: (format!("POST {path}/delete"), json!({id: "ID"})),
        ..rest(kind, resource, path, id, body)
    }
}

#[rustfmt::skip]
fn samples() -> Vec<Sample> {
    let unity = |path: &str| format!("{UNITY}/{path}");
    let in_main = |more: &str| json!({"name": "a", "catalog_name": "main", "schema_name": "default", more: "MANAGED"});
    let file = json!({"path": "/Shared/a", "format": "AUTO", "content": "MQ==", "contents": "MQ=="});
    vec![
        verbs("jobs.job", "job", "/api/2.2/jobs", "job_id", json!({})),
        verbs("pools.instance_pool", "instance_pool", "/instance-pools", "instance_pool_id", json!({"instance_pool_name": "a"})),
        rest("pipelines.pipeline", "pipeline", "/pipelines", "pipeline_id", json!({"name": "a"})),
        rest("sql.warehouse", "sql_endpoint", "/sql/warehouses", "id", json!({"name": "a", "cluster_size": "Small"})),
        rest("scripts.global_init_script", "global_init_script", "/global-init-scripts", "script_id", json!({"name": "a", "script": "MQ=="})),
        rest("repos.repo", "repo", "/repos", "id", json!({"url": "https://example.com/a.git", "provider": "gitHub"})),
        rest("repos.git_credential", "git_credential", "/git-credentials", "credential_id", json!({"git_provider": "gitHub"})),
        rest("settings.ip_access_list", "ip_access_list", "/ip-access-lists", "ip_access_list/list_id", json!({"label": "a", "list_type": "ALLOW"})),
        Sample {
            delete: (format!("DELETE {UNITY}/catalogs/a?force=true"), Value::Null),
            ..rest("catalog.catalog", "catalog", &unity("catalogs"), "name", json!({"name": "a"}))
        },
        rest("catalog.schema", "schema", &unity("schemas"), "full_name", json!({"name": "a", "catalog_name": "main"})),
        rest("catalog.volume", "volume", &unity("volumes"), "full_name", in_main("volume_type")),
        rest("catalog.table", "table", &unity("tables"), "full_name", in_main("table_type")),
        rest("catalog.storage_credential", "storage_credential", &unity("storage-credentials"), "name", json!({"name": "a"})),
        rest("catalog.credential", "credential", &unity("credentials"), "name", json!({"name": "a", "purpose": "SERVICE"})),
        rest("catalog.external_location", "external_location", &unity("external-locations"), "name", json!({"name": "a", "url": "s3://a", "credential_name": "given"})),
        rest("catalog.connection", "connection", &unity("connections"), "name", json!({"name": "a", "connection_type": "MYSQL"})),
        rest("catalog.share", "share", &unity("shares"), "name", json!({"name": "a"})),
        rest("catalog.recipient", "recipient", &unity("recipients"), "name", json!({"name": "a", "authentication_type": "TOKEN"})),
        rest("sql.query", "sql_query", "/preview/sql/queries", "id", json!({"name": "a"})),
        rest("sql.dashboard", "sql_dashboard", "/preview/sql/dashboards", "id", json!({"name": "a"})),
        rest("account.workspace", "mws_workspaces", "/accounts/a/workspaces", "workspace_id", json!({"workspace_name": "a"})),
        rest("account.network", "mws_networks", "/accounts/a/networks", "network_id", json!({"network_name": "a"})),
        rest("account.storage_configuration", "mws_storage_configurations", "/accounts/a/storage-configurations", "storage_configuration_id", json!({"storage_configuration_name": "a", "root_bucket_info": {"bucket_name": "a"}})),
        rest("account.vpc_endpoint", "mws_vpc_endpoint", "/accounts/a/vpc-endpoints", "vpc_endpoint_id", json!({"vpc_endpoint_name": "a"})),
        rest("account.private_access_setting", "mws_private_access_settings", "/accounts/a/private-access-settings", "private_access_settings_id", json!({"private_access_settings_name": "a", "region": "r"})),
        rest("account.customer_managed_key", "mws_customer_managed_keys", "/accounts/a/customer-managed-keys", "customer_managed_key_id", json!({"use_cases": ["STORAGE"]})),
        rest("account.network_connectivity_config", "mws_network_connectivity_config", "/accounts/a/network-connectivity-configs", "network_connectivity_config_id", json!({"name": "a", "region": "r"})),
        rest("account.network_policy", "account_network_policy", "/accounts/a/network-policies", "network_policy_id", json!({"network_policy_id": "a"})),
        Sample {
            create: "POST /workspace/import".into(),
            read: "GET /workspace/get-status?path=/Shared/a".into(),
            delete: ("POST /workspace/delete".into(), file.clone()),
            state: json!({"id": "/Workspace/Shared/a"}),
            ..rest("workspace.file", "workspace_file", "", "", file.clone())
        },
        Sample {
            create: "POST /dbfs/put".into(),
            read: "GET /dbfs/get-status?path=/Shared/a".into(),
            delete: ("POST /dbfs/delete".into(), file.clone()),
            state: json!({"id": "/Shared/a"}),
            ..rest("dbfs.file", "dbfs_file", "", "", file)
        },
        Sample {
            create: "PUT /fs/files/Volumes/main/default/given/a".into(),
            read: "GET /fs/files/Volumes/main/default/given/a".into(),
            delete: ("DELETE /fs/files/Volumes/main/default/given/a".into(), Value::Null),
            state: json!({"id": "/Volumes/main/default/given/a"}),
            ..rest("files.file", "file", "", "", json!("text"))
        },
    ]
}

fn furnished() -> Fake {
    let mut fake = Fake::new();
    fake.give("databricks.catalog.catalog", json!({"name": "main"}));
    fake.give(
        "databricks.catalog.storage_credential",
        json!({"name": "given"}),
    );
    let volume = json!({"name": "given", "catalog_name": "main", "schema_name": "default", "volume_type": "MANAGED"});
    fake.give("databricks.catalog.volume", volume);
    fake
}

/// Makes the object, and returns its id.
fn make(fake: &mut Fake, sample: &Sample) -> String {
    let reply = fake.ok(&sample.create, sample.body.clone());
    let id = reply.pointer(&format!("/{}", sample.id));
    id.map_or(String::new(), |id| id.to_string().replace('"', ""))
}

fn with_id(value: &Value, id: &str) -> Value {
    serde_json::from_str(&value.to_string().replace("ID", id)).unwrap()
}

#[test]
fn a_new_object_is_missing_until_its_lag_ends() {
    for sample in samples() {
        let (mut fake, kind) = (furnished(), format!("databricks.{}", sample.kind));
        fake.lag(&kind, "databricks");
        let read = sample.read.replace("ID", &make(&mut fake, &sample));
        let error = fake.refused(&read, Value::Null);
        // An error about a path does not say what should be there, so the provider's own words count too.
        let noun = sample.resource.replace('_', " ");
        fake.is_symptom(&kind, &format!("cannot read {noun}: {}", &error[4..]));
        fake.wait(20);
        fake.ok(&read, Value::Null);
    }
}

#[test]
fn an_object_is_an_orphan_without_its_resource_and_a_ghost_once_deleted() {
    for sample in samples() {
        let (mut fake, kind) = (furnished(), format!("databricks.{}", sample.kind));
        let id = make(&mut fake, &sample);
        assert_eq!(fake.audit(&[]).0, [&*kind]);
        let state = [Managed {
            address: "a".to_owned(),
            resource_type: format!("databricks_{}", sample.resource),
            attributes: with_id(&sample.state, &id),
        }];
        let counts = |fake: &Fake| {
            let audit = fake.world.audit(&state);
            (audit.orphans.len(), audit.ghosts.len())
        };
        assert_eq!(counts(&fake), (0, 0), "{kind}");
        let (delete, body) = &sample.delete;
        fake.ok(&delete.replace("ID", &id), with_id(body, &id));
        assert_eq!(counts(&fake), (0, 1), "{kind}");
    }
}

/// The `id` of the block that would import the one orphan as a resource of this type.
fn import_id(fake: &Fake, resource: &str) -> Option<String> {
    let orphan = fake.world.audit(&[]).orphans[0].object.to_string();
    let (kind, key) = orphan.split_once('/').unwrap();
    let stored = fake.world.store().newest(kind, key).map(AsRef::as_ref);
    let rows = fake
        .world
        .clouds()
        .catalogs()
        .flat_map(|(_, it)| &it.advice);
    Advice::import_id(rows, &format!("databricks_{resource}"), key, stored)
}

#[test]
fn an_orphan_is_imported_by_the_id_that_the_provider_documents() {
    for sample in samples() {
        let mut fake = furnished();
        let id = make(&mut fake, &sample);
        let expected = match sample.resource {
            "dbfs_file" | "file" | "mws_vpc_endpoint" | "table" => None,
            "connection" | "storage_credential" => {
                Some(format!("00000000-0000-4000-8000-000000000001|{id}"))
            }
            "workspace_file" => Some("/Shared/a".to_owned()),
            name if name.starts_with("mws_") => Some(format!("a/{id}")),
            _ => Some(id),
        };
        assert_eq!(
            import_id(&fake, sample.resource),
            expected,
            "{}",
            sample.kind
        );
    }
    let profile = "arn:aws:iam::123456789012:instance-profile/a";
    #[rustfmt::skip]
    let others = [
        ("directory", "POST /workspace/mkdirs", json!({"path": "/Shared/a"}), Some("/Shared/a")),
        ("secret_scope", "POST /secrets/scopes/create", json!({"scope": "a/b"}), Some("a/b")),
        ("instance_profile", "POST /instance-profiles/add", json!({"instance_profile_arn": profile, "skip_validation": true}), Some(profile)),
        ("metastore_assignment", "POST /accounts/a/workspaces/7/metastores/m", json!({}), Some("7|m")),
        ("token", "POST /token/create", json!({}), None),
    ];
    for (resource, line, body, expected) in others {
        let mut fake = Fake::new();
        fake.ok(line, body);
        assert_eq!(
            import_id(&fake, resource).as_deref(),
            expected,
            "{resource}"
        );
    }
}

#[test]
fn a_request_is_refused_until_what_it_names_has_spread() {
    let cluster = json!({"spark_version": "v", "instance_pool_id": "ID"});
    let (job, workspace) = ("POST /api/2.2/jobs/create", "POST /accounts/a/workspaces");
    let grant = json!({"changes": [{"principal": "account users", "add": ["ALL_PRIVILEGES"]}]});
    #[rustfmt::skip]
    let namings = [
        ("pools.instance_pool", "POST /clusters/create", cluster.clone()),
        ("pools.instance_pool", job, json!({"job_clusters": [{"new_cluster": cluster}]})),
        ("pools.instance_pool", "POST /pipelines", json!({"name": "b", "clusters": [cluster]})),
        ("sql.warehouse", job, json!({"tasks": [{"sql_task": {"warehouse_id": "ID"}}]})),
        ("jobs.job", "GET /permissions/jobs/ID", Value::Null),
        ("jobs.job", "POST /api/2.2/jobs/run-now", json!({"job_id": "ID"})),
        ("catalog.catalog", "POST UNITY/schemas", json!({"name": "b", "catalog_name": "ID"})),
        ("catalog.catalog", "PATCH UNITY/permissions/catalog/ID", grant),
        ("catalog.schema", "POST UNITY/volumes", json!({"name": "b", "catalog_name": "main", "schema_name": "a", "volume_type": "MANAGED"})),
        ("catalog.volume", "PUT /fs/files/Volumes/main/default/a/b", Value::Null),
        ("catalog.storage_credential", "POST UNITY/external-locations", json!({"name": "b", "url": "s3://b", "credential_name": "ID"})),
        ("catalog.external_location", "POST UNITY/catalogs", json!({"name": "b", "storage_root": "s3://a/b"})),
        ("catalog.connection", "POST UNITY/catalogs", json!({"name": "b", "connection_name": "ID"})),
        ("sql.query", "POST /preview/sql/visualizations", json!({"query_id": "ID", "type": "CHART"})),
        ("sql.dashboard", "POST /preview/sql/widgets", json!({"dashboard_id": "ID"})),
        ("account.network", workspace, json!({"workspace_name": "b", "network_id": "ID"})),
        ("account.storage_configuration", workspace, json!({"workspace_name": "b", "storage_configuration_id": "ID"})),
        ("account.network_policy", "PUT /accounts/a/workspaces/1/network", json!({"network_policy_id": "ID"})),
    ];
    for (kind, line, body) in namings {
        let mut fake = furnished();
        fake.lag(&format!("databricks.{kind}"), "databricks.*.reference");
        let sample = samples().into_iter().find(|it| it.kind == kind).unwrap();
        let id = make(&mut fake, &sample);
        let (line, body) = (
            line.replace("UNITY", UNITY).replace("ID", &id),
            with_id(&body, &id),
        );
        fake.ok(&sample.read.replace("ID", &id), Value::Null);
        fake.refused(&line, body.clone());
        fake.wait(20);
        fake.ok(&line, body);
    }
}

#[test]
fn a_parameter_that_is_not_honoured_makes_the_call_unserved() {
    let mut fake = Fake::new();
    for path in [
        "/clusters/list",
        "/pipelines",
        "/preview/scim/v2/Users",
        "/api/2.1/unity-catalog/catalogs",
    ] {
        fake.get(path);
        let error = fake.refused(&format!("GET {path}?colour=red"), Value::Null);
        assert!(error.contains("does not honour `colour`"), "{error}");
        assert!(!fake.world.journal().iter().last().unwrap().served);
    }
}
