use serde_json::{Value, json};

use crate::Fake;

fn user() -> Value {
    json!({"permissions": ["USER"]})
}

#[test]
fn an_assignment_needs_a_metastore_and_brings_the_principal_into_the_workspace() {
    let mut fake = Fake::new();
    fake.give(
        "databricks.account.workspace",
        json!({"id": 7, "host": fake.host.clone()}),
    );
    let id = fake.make(
        "/accounts/a/scim/v2/Groups",
        json!({"displayName": "analysts"}),
    );
    let put = format!("PUT /accounts/a/workspaces/7/permissionassignments/principals/{id}");
    let error = fake.refused(&put, user());
    assert_eq!(
        error,
        "400 Permission assignments not supported for current workspace."
    );
    fake.is_symptom("databricks.catalog.metastore_assignment", &error);
    fake.give(
        "databricks.catalog.metastore_assignment",
        json!({"workspace_id": 7}),
    );
    fake.ok(&put, user());
    let assignment = format!("7|{id}");
    let state = [
        ("databricks_group", id.as_str()),
        ("databricks_mws_permission_assignment", &assignment),
    ];
    assert_eq!(fake.audit(&state), (vec![], vec![]));
    assert_eq!(
        fake.get(&format!("/preview/scim/v2/Groups/{id}"))["displayName"],
        "analysts"
    );

    fake.ok(
        &format!("DELETE /accounts/a/scim/v2/Groups/{id}"),
        Value::Null,
    );
    assert_eq!(
        fake.send(&format!("GET /preview/scim/v2/Groups/{id}"), Value::Null)
            .0,
        404
    );
    assert_eq!(
        fake.get("/preview/accounts/a/workspaces/7/permissionassignments")["permission_assignments"],
        json!([])
    );
    assert_eq!(fake.send(&put, user()).0, 404);
}

#[test]
fn a_metastore_is_the_same_at_both_levels_and_is_kept_while_assigned() {
    let mut fake = Fake::new();
    let made = fake.ok(
        "POST /accounts/a/metastores",
        json!({"metastore_info": {"name": "m"}}),
    )["metastore_info"]
        .take();
    let id = made["metastore_id"].as_str().unwrap();
    fake.ok(
        "PUT /api/2.1/unity-catalog/workspaces/9/metastore",
        json!({"metastore_id": id}),
    );
    assert_eq!(fake.get("/api/2.1/unity-catalog/metastore_summary"), made);
    assert_eq!(
        fake.get("/accounts/a/workspaces/9/metastore")["metastore_assignment"]["metastore_id"],
        id
    );
    assert_eq!(
        fake.send(&format!("DELETE /accounts/a/metastores/{id}"), Value::Null)
            .0,
        400
    );
    fake.ok(
        &format!("DELETE /api/2.1/unity-catalog/metastores/{id}"),
        json!({"force": true}),
    );
    assert_eq!(fake.audit(&[]), (vec![], vec![]));
    assert_eq!(
        fake.send(
            &format!("POST /accounts/a/workspaces/9/metastores/{id}"),
            Value::Null
        )
        .0,
        404
    );
}

#[test]
fn credentials_need_a_role_whose_policies_have_spread() {
    let mut fake = Fake::new();
    fake.lag("aws.iam", "databricks");
    let role = json!({"sts_role": {"role_arn": "arn:aws:iam::123456789012:role/Cross"}});
    let (create, fields) = (
        "POST /accounts/a/credentials",
        json!({"credentials_name": "c", "aws_credentials": role}),
    );
    let error = fake.refused(create, fields.clone());
    assert!(
        error.starts_with("400 MALFORMED_REQUEST: Failed credential validation checks"),
        "{error}"
    );
    fake.is_symptom("aws.iam.role", &error);
    fake.give("aws.iam.role", json!({"name": "Cross"}));
    let document = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]});
    let policy =
        json!({"RoleName": "Cross", "PolicyName": "p", "PolicyDocument": document.to_string()});
    fake.world
        .call("aws.iam.PutRolePolicy", policy)
        .unwrap()
        .unwrap();
    fake.wait(19);
    assert_eq!(fake.refused(create, fields.clone()), error);
    fake.wait(1);
    assert_eq!(
        fake.ok(create, fields)["aws_credentials"]["sts_role"]["external_id"],
        "a"
    );
}

#[test]
fn a_workspace_is_provisioned_answers_at_its_host_and_holds_what_it_was_made_from() {
    let mut fake = Fake::new();
    let network =
        fake.ok("POST /accounts/a/networks", json!({"network_name": "n"}))["network_id"].take();
    let fields = json!({"workspace_name": "w", "deployment_name": "acme", "network_id": network});
    let made = fake.ok("POST /accounts/a/workspaces", fields);
    assert_eq!(made["workspace_status"], "PROVISIONING");
    fake.wait(60);
    let path = format!("/accounts/a/workspaces/{}", made["workspace_id"]);
    assert_eq!(fake.get(&path)["workspace_status"], "RUNNING");

    fake.host = "acme.cloud.databricks.com".to_owned();
    fake.ok("POST /workspace/mkdirs", json!({"path": "/a"}));
    let delete_network = format!("DELETE /accounts/a/networks/{}", network.as_str().unwrap());
    assert!(
        fake.refused(&delete_network, Value::Null)
            .starts_with("409")
    );
    fake.ok(&format!("DELETE {path}"), Value::Null);
    fake.ok(&delete_network, Value::Null);
    assert_eq!(fake.audit(&[]), (vec![], vec![]));
    assert!(
        fake.refused("GET /clusters/list", Value::Null)
            .ends_with("has been deleted.")
    );
}

#[test]
fn a_rule_set_is_only_changed_with_its_latest_etag() {
    let mut fake = Fake::new();
    let path = "/preview/accounts/a/access-control/rule-sets";
    let first = fake.get(&format!("{path}?name=r&etag="));
    let change =
        json!({"rule_set": {"name": "r", "etag": first["etag"], "grant_rules": [{"role": "x"}]}});
    fake.ok(&format!("PUT {path}"), change.clone());
    assert!(
        fake.refused(&format!("PUT {path}"), change)
            .starts_with("409")
    );
}
