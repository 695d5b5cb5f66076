use serde_json::{Value, json};
use squall_clouds::Request;

use crate::Fake;

fn notebook(path: &str) -> Value {
    json!({"path": path, "language": "SQL", "content": "MQ=="})
}

fn cluster(fake: &mut Fake) -> Value {
    let spec = json!({"spark_version": "v", "node_type_id": "n", "autotermination_minutes": 10});
    let id = fake.ok("POST /api/2.1/clusters/create", spec.clone())["cluster_id"].clone();
    Value::from_iter(
        spec.as_object()
            .unwrap()
            .clone()
            .into_iter()
            .chain([("cluster_id".to_owned(), id)]),
    )
}

#[test]
fn the_tree_keeps_its_shape() {
    let mut fake = Fake::new();
    assert_eq!(
        fake.refused("POST /workspace/import", notebook("/a/b/n")),
        "404 The parent folder (/a/b) does not exist."
    );
    fake.ok("POST /workspace/mkdirs", json!({"path": "/Workspace/a/b/"}));
    fake.ok("POST /workspace/mkdirs", json!({"path": "/ab"}));
    fake.ok("POST /workspace/import", notebook("/a/b/n"));
    assert_eq!(
        fake.refused("POST /workspace/import", notebook("/a/b/n")),
        "400 Path (/a/b/n) already exists."
    );
    assert!(
        fake.refused("POST /workspace/mkdirs", json!({"path": "/a/b/n/c"}))
            .contains("is not a directory")
    );
    let listed = fake.get("/workspace/list?path=/a");
    assert_eq!(
        listed["objects"],
        json!([fake.get("/workspace/get-status?path=/a/b")])
    );
    assert_eq!(
        fake.refused("POST /workspace/delete", json!({"path": "/a"})),
        "400 Folder (/a) is not empty"
    );
    assert_eq!(
        fake.refused("POST /workspace/delete", json!({"path": "/Shared"})),
        "400 Folder (/Shared) is protected"
    );
    fake.ok(
        "POST /workspace/delete",
        json!({"path": "/a", "recursive": true}),
    );
    assert_eq!(
        fake.refused("GET /workspace/get-status?path=/a/b/n", Value::Null),
        "404 Path (/a/b/n) doesn't exist."
    );
    assert_eq!(
        fake.get("/workspace/get-status?path=/ab")["object_type"],
        "DIRECTORY"
    );
}

#[test]
fn parents_are_no_orphans_and_a_claim_names_one_path() {
    let mut fake = Fake::new();
    fake.ok("POST /workspace/mkdirs", json!({"path": "/a/b"}));
    let parent = Request::new("POST", "https://x.databricks.com/api/2.0/workspace/mkdirs")
        .with_body(r#"{"path":"/p"}"#);
    let parent = parent
        .with_header("authorization", "Bearer t")
        .with_header("user-agent", "tf resource/notebook");
    assert_eq!(fake.world.exchange(parent).status, 200);
    assert_eq!(
        fake.audit(&[
            ("databricks_directory", "/a/b"),
            ("databricks_directory", "/Shared")
        ]),
        (vec![], vec![])
    );
    let (orphans, ghosts) = fake.audit(&[("databricks_directory", "/b")]);
    assert_eq!(
        (orphans.concat(), ghosts.concat()),
        (
            "databricks.workspace.directory".into(),
            "databricks_directory".into()
        )
    );
}

#[test]
fn a_given_workspace_is_apart_from_the_others() {
    let mut fake = Fake::new();
    fake.give(
        "databricks.account.workspace",
        json!({"id": 7, "host": "https://Prod.cloud.databricks.com/"}),
    );
    fake.give(
        "databricks.workspace.notebook",
        json!({"path": "/a/n", "workspace_id": 7}),
    );
    assert_eq!(
        fake.send("GET /workspace/get-status?path=/a/n", Value::Null)
            .0,
        404
    );
    fake.host = "prod.cloud.databricks.com".to_owned();
    assert_eq!(
        fake.get("/workspace/get-status?path=/a/n")["object_type"],
        "NOTEBOOK"
    );
}

#[test]
fn permissions_check_what_they_name_and_go_with_their_object() {
    let mut fake = Fake::new();
    fake.lag("databricks.scim.group", "databricks.permissions");
    fake.make("/preview/scim/v2/Groups", json!({"displayName": "new"}));
    fake.ok("POST /workspace/mkdirs", json!({"path": "/a"}));
    let object = format!(
        "/directories/{}",
        fake.get("/workspace/get-status?path=/a")["object_id"]
    );
    let (put, patch) = (
        format!("PUT /permissions{object}"),
        format!("PATCH /permissions{object}"),
    );
    let list = |group: &str, level: &str| json!({"access_control_list": [{"group_name": group, "permission_level": level}]});
    let error = fake.refused(&put, list("new", "CAN_READ"));
    fake.is_symptom("databricks.scim.group", &error);
    fake.wait(20);
    assert!(
        fake.refused(&put, list("new", "CAN_USE"))
            .starts_with("400 Invalid permission_level: CAN_USE")
    );
    let groups = |reply: Value| {
        Value::from_iter(
            reply["access_control_list"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["group_name"].clone()),
        )
    };
    fake.ok(&put, list("new", "CAN_READ"));
    assert_eq!(
        groups(fake.ok(&patch, list("users", "CAN_RUN"))),
        json!(["new", "users", "admins"])
    );
    assert_eq!(
        groups(fake.ok(&put, list("users", "CAN_RUN"))),
        json!(["users", "admins"])
    );
    assert!(
        fake.audit(&[("databricks_permissions", &object)])
            .1
            .is_empty()
    );
    fake.ok("POST /workspace/delete", json!({"path": "/a"}));
    assert_eq!(
        fake.audit(&[("databricks_permissions", &object)]).1,
        ["databricks_permissions"]
    );
    assert_eq!(fake.send(&put, list("users", "CAN_RUN")).0, 404);
}

#[test]
fn a_cluster_moves_through_its_states() {
    let mut fake = Fake::new();
    let spec = cluster(&mut fake);
    let id = spec["cluster_id"].as_str().unwrap();
    for (call, seconds, state) in [
        ("", 119, "PENDING"),
        ("", 1, "RUNNING"),
        ("resize", 119, "RESIZING"),
        ("", 1, "RUNNING"),
        ("edit", 0, "RESTARTING"),
        ("", 120 + 599, "RUNNING"),
        ("", 1, "TERMINATING"),
        ("", 10, "TERMINATED"),
        ("edit", 0, "TERMINATED"),
        ("start", 0, "PENDING"),
        ("delete", 10, "TERMINATED"),
    ] {
        if !call.is_empty() {
            fake.ok(&format!("POST /clusters/{call}"), spec.clone());
        }
        fake.wait(seconds);
        assert_eq!(
            fake.get(&format!("/clusters/get?cluster_id={id}"))["state"],
            state,
            "after `{call}` and {seconds} s"
        );
    }
}

#[test]
fn a_busy_or_pinned_cluster_refuses() {
    let mut fake = Fake::new();
    let spec = cluster(&mut fake);
    assert_eq!(
        fake.send("POST /clusters/edit", spec.clone()).1["error_code"],
        "INVALID_STATE"
    );
    assert_eq!(
        fake.get("/clusters/list?filter_by.is_pinned=true")["clusters"],
        json!([])
    );
    fake.ok("POST /clusters/pin", spec.clone());
    assert_eq!(
        fake.get("/clusters/list?filter_by.is_pinned=true")["clusters"][0]["cluster_id"],
        spec["cluster_id"]
    );
    assert!(
        fake.refused("POST /clusters/permanent-delete", spec.clone())
            .contains("unpin the cluster first")
    );
    fake.ok("POST /clusters/unpin", spec.clone());
    fake.ok("POST /clusters/permanent-delete", spec.clone());
    let error = fake.refused("GET /clusters/get", spec);
    fake.is_symptom("databricks.clusters.cluster", &error);
}

#[test]
fn a_resent_create_makes_a_second_cluster_unless_it_has_a_token() {
    let mut fake = Fake::new();
    assert_ne!(cluster(&mut fake), cluster(&mut fake));
    let spec = json!({"spark_version": "v", "node_type_id": "n", "idempotency_token": "once"});
    assert_eq!(
        fake.ok("POST /clusters/create", spec.clone()),
        fake.ok("POST /clusters/create", spec)
    );
}

#[test]
fn a_secret_acl_for_a_group_that_has_not_spread_is_dropped() {
    let mut fake = Fake::new();
    fake.lag("databricks.scim.group", "databricks.secrets");
    fake.ok("POST /secrets/scopes/create", json!({"scope": "s"}));
    let acl = json!({"scope": "s", "principal": "new", "permission": "READ"});
    assert_eq!(
        fake.refused("POST /secrets/acls/put", acl.clone()),
        "404 User or Group new does not exist."
    );
    fake.make("/preview/scim/v2/Groups", json!({"displayName": "new"}));
    fake.ok("POST /secrets/acls/put", acl.clone());
    fake.wait(20);
    let error = fake.refused("GET /secrets/acls/get", acl.clone());
    fake.is_symptom("databricks.scim.group", &error);
    fake.ok("POST /secrets/acls/put", acl.clone());
    assert_eq!(fake.ok("GET /secrets/acls/get", acl)["permission"], "READ");
}

#[test]
fn a_scope_with_a_slash_is_apart_from_the_scope_before_the_slash() {
    let mut fake = Fake::new();
    for scope in ["team", "team/prod"] {
        fake.ok("POST /secrets/scopes/create", json!({"scope": scope}));
    }
    fake.ok(
        "POST /secrets/put",
        json!({"scope": "team/prod", "key": "k", "string_value": "v"}),
    );
    assert_eq!(fake.get("/secrets/list?scope=team")["secrets"], json!([]));
    fake.ok("POST /secrets/scopes/delete", json!({"scope": "team"}));
    assert_eq!(
        fake.get("/secrets/list?scope=team/prod")["secrets"][0]["key"],
        "k"
    );
    assert!(
        fake.refused("POST /secrets/scopes/create", json!({"scope": "a b"}))
            .starts_with("400")
    );
}

#[test]
fn a_git_folder_is_in_the_tree_and_needs_its_parent() {
    let mut fake = Fake::new();
    let repo =
        json!({"url": "https://example.com/a.git", "provider": "gitHub", "path": "/Repos/ci/a"});
    assert_eq!(
        fake.refused("POST /repos", repo.clone()),
        "404 The parent folder (/Repos/ci) does not exist."
    );
    fake.ok("POST /workspace/mkdirs", json!({"path": "/Repos/ci"}));
    let id = fake.ok("POST /repos", repo)["id"].take();
    assert_eq!(
        fake.get("/workspace/get-status?path=/Repos/ci/a")["object_id"],
        id
    );
}

#[test]
fn an_upload_in_a_form_comes_back_as_it_was_sent() {
    let mut fake = Fake::new();
    let part = |name: &str, value: &str| {
        format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n")
    };
    let parts = [
        part("\"path\"", "/Shared/a"),
        part("\"format\"", "AUTO"),
        part("\"content\"; filename=\"content\"", "one\r\ntwo"),
    ];
    let request = Request::new("POST", "https://x.databricks.com/api/2.0/workspace/import")
        .with_header("authorization", "Bearer t")
        .with_header("content-type", "multipart/form-data; boundary=b")
        .with_body(parts.concat() + "--b--\r\n");
    assert_eq!(fake.world.exchange(request).status, 200);
    assert_eq!(
        fake.get("/workspace/export?path=/Shared/a&direct_download=true"),
        "one\r\ntwo"
    );
}

#[test]
fn settings_refuse_unknown_keys_and_bad_addresses() {
    let mut fake = Fake::new();
    fake.ok(
        "PATCH /workspace-conf",
        json!({"enableIpAccessLists": "true"}),
    );
    assert_eq!(
        fake.get("/workspace-conf?keys=enableIpAccessLists"),
        json!({"enableIpAccessLists": "true"})
    );
    assert_eq!(
        fake.refused("PATCH /workspace-conf", json!({"x": "1"})),
        r#"400 Invalid keys: ["x"]"#
    );
    let list = json!({"label": "a", "list_type": "ALLOW", "ip_addresses": ["10.0.0.0/33"]});
    assert!(
        fake.refused("POST /ip-access-lists", list)
            .contains("10.0.0.0/33")
    );

    let path = "/settings/types/disable_legacy_dbfs/names/default";
    let made = fake.ok(
        &format!("PATCH {path}"),
        json!({"setting": {"disable_legacy_dbfs": {"value": true}}}),
    );
    assert_eq!(fake.get(path)["disable_legacy_dbfs"]["value"], true);
    for method in ["PATCH", "DELETE"] {
        let mut fake = fake.clone();
        fake.ok(
            &format!("{method} {path}"),
            json!({"etag": made["etag"], "setting": {"disable_legacy_dbfs": {}}}),
        );
        assert_eq!(fake.get(path)["disable_legacy_dbfs"]["value"], false);
    }
}

#[test]
fn a_write_to_a_setting_needs_the_latest_etag_which_its_refusal_holds() {
    let mut fake = Fake::new();
    let path_of = |name: &str| format!("/settings/types/{name}/names/default");
    let write = |etag: &Value| json!({"setting": {"etag": etag, "namespace": {"value": "main"}}});
    for path in ["default_namespace_ws", "disable_legacy_dbfs"].map(path_of) {
        let patch = format!("PATCH {path}");
        let first = fake.ok(&patch, write(&Value::Null))["etag"].take();
        let second = fake.ok(&patch, write(&first))["etag"].take();
        let (status, refusal) = fake.send(&patch, write(&first));
        assert_eq!(
            (status, &refusal["details"][0]["metadata"]["etag"]),
            (409, &second)
        );
        let delete = |etag: &Value| format!("DELETE {path}?etag={}", etag.as_str().unwrap());
        assert_eq!(fake.send(&delete(&first), Value::Null).0, 409);
        fake.ok(&delete(&second), Value::Null);
    }
    let path = path_of("default_namespace_ws");
    assert_eq!(
        fake.send(&format!("PATCH {path}"), write(&Value::Null)).0,
        409
    );
    assert_eq!(
        fake.send(&format!("GET {path}"), Value::Null).1["error_code"],
        "RESOURCE_DOES_NOT_EXIST"
    );
}

#[test]
fn a_file_in_dbfs_says_when_it_was_written() {
    let mut fake = Fake::new();
    let [first, second] = [0, 5].map(|seconds| {
        fake.wait(seconds);
        fake.ok("POST /dbfs/put", json!({"path": "/a", "overwrite": true}));
        fake.get("/dbfs/get-status?path=/a")["modification_time"]
            .as_i64()
            .unwrap()
    });
    assert_eq!(second - first, 5000);
}
