//! What Databricks sees of the fake AWS and the fake Azure.

use serde_json::{Value, json};
use squall_clouds::Request;

use crate::{Fake, UNITY};

const GROUP: &str = "/subscriptions/00000000-0000-4000-8000-000000000001/resourceGroups/data";
const ROLE: &str = "arn:aws:iam::123456789012:role/data";

#[track_caller]
fn iam(fake: &mut Fake, operation: &str, parameters: Value) {
    let answer = fake.world.call(&format!("aws.iam.{operation}"), parameters);
    answer.unwrap().unwrap();
}

fn make_role(fake: &mut Fake) {
    let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}});
    let trust = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    iam(
        fake,
        "CreateRole",
        json!({"RoleName": "data", "AssumeRolePolicyDocument": trust}),
    );
}

/// Makes something in Resource Manager, and returns it as a read has it.
#[track_caller]
fn put_in_azure(fake: &mut Fake, path: &str, body: Value) -> Value {
    let token = fake.world.token("azure.access_token").unwrap();
    let url = format!("https://management.azure.com{GROUP}{path}?api-version=2024-05-01");
    let mut reply = Value::Null;
    for (method, body) in [("PUT", body.to_string()), ("GET", String::new())] {
        let request = Request::new(method, &url)
            .with_header("authorization", &format!("Bearer {token}"))
            .with_header("user-agent", "terraform-provider-azurerm")
            .with_header("content-type", "application/json");
        let response = fake.world.exchange(request.with_body(body));
        assert!(
            response.status < 300,
            "{method} {path}: {}",
            response.text()
        );
        reply = serde_json::from_slice(&response.body).unwrap_or_default();
    }
    reply
}

#[test]
fn an_external_location_needs_a_role_that_has_spread() {
    let mut fake = Fake::new();
    fake.lag("aws.iam", "databricks");
    let credentials = format!("POST {UNITY}/storage-credentials");
    let credential = |name: &str| json!({"name": name, "aws_iam_role": {"role_arn": ROLE}});
    let made = fake.ok(&credentials, credential("before-its-role"));
    assert!(made["aws_iam_role"]["external_id"].is_string());

    let locations = format!("POST {UNITY}/external-locations");
    let location = json!({"name": "a", "url": "s3://a", "credential_name": "before-its-role"});
    let error = fake.refused(&locations, location.clone());
    assert!(
        error.contains("does not have READ permissions on url s3://a"),
        "{error}"
    );
    make_role(&mut fake);
    fake.wait(19);
    assert_eq!(fake.refused(&locations, location.clone()), error);
    assert!(
        fake.refused(&credentials, credential("b"))
            .contains("cannot be assumed")
    );
    let unchecked = json!({"name": "c", "url": "s3://c", "credential_name": "before-its-role", "skip_validation": true});
    fake.ok(&locations, unchecked);
    fake.wait(1);
    fake.ok(&locations, location);
    fake.ok(&credentials, credential("b"));
}

/// Makes an access connector, and returns it with a credential that names it in another case.
fn make_connector(fake: &mut Fake) -> (Value, Value) {
    put_in_azure(fake, "", json!({"location": "westeurope"}));
    let body = json!({"location": "westeurope", "identity": {"type": "SystemAssigned"}});
    let connector = put_in_azure(
        fake,
        "/providers/Microsoft.Databricks/accessConnectors/data",
        body,
    );
    let identity = json!({"access_connector_id": connector["id"].as_str().unwrap().to_uppercase()});
    (
        connector,
        json!({"name": "a", "purpose": "STORAGE", "azure_managed_identity": identity}),
    )
}

#[test]
fn a_credential_needs_an_access_connector_that_has_spread() {
    for api in ["storage-credentials", "credentials"] {
        let mut fake = Fake::new();
        fake.lag("azure.arm.databricks.accessconnectors", "databricks");
        let (create, (_, credential)) = (format!("POST {UNITY}/{api}"), make_connector(&mut fake));
        fake.wait(19);
        let error = fake.refused(&create, credential.clone());
        assert!(
            error.starts_with("404") && error.ends_with("/DATA could not be found."),
            "{error}"
        );
        let mut unchecked = credential.clone();
        (unchecked["name"], unchecked["skip_validation"]) = (json!("b"), json!(true));
        fake.ok(&create, unchecked);
        let outside = json!({"access_connector_id": "/subscriptions/other"});
        fake.ok(
            &create,
            json!({"name": "c", "purpose": "STORAGE", "azure_managed_identity": outside}),
        );
        fake.wait(1);
        let made = fake.ok(&create, credential);
        assert_eq!(made["azure_managed_identity"]["credential_id"], made["id"]);
    }
}

#[test]
fn an_external_location_needs_the_role_of_its_connector_to_have_spread() {
    let mut fake = Fake::new();
    fake.lag("azure.arm.authorization.roleassignments", "databricks");
    let (connector, credential) = make_connector(&mut fake);
    fake.ok(&format!("POST {UNITY}/storage-credentials"), credential);
    let blob_contributor =
        "/providers/Microsoft.Authorization/roleDefinitions/ba92f5b4-2d11-453d-a403-e96b0029c9fe";
    let properties = json!({"principalId": connector["identity"]["principalId"], "roleDefinitionId": blob_contributor});
    let path =
        "/providers/Microsoft.Authorization/roleAssignments/00000000-0000-4000-8000-000000000009";
    put_in_azure(&mut fake, path, json!({"properties": properties}));
    let create = format!("POST {UNITY}/external-locations");
    let location =
        json!({"name": "a", "url": "abfss://a@b.dfs.core.windows.net/", "credential_name": "a"});
    fake.wait(19);
    let error = fake.refused(&create, location.clone());
    assert!(
        error.starts_with("403 Azure Managed Identity does not have READ permissions"),
        "{error}"
    );
    fake.wait(1);
    fake.ok(&create, location);
}

#[test]
fn an_instance_profile_needs_to_have_spread_with_its_role() {
    let mut fake = Fake::new();
    fake.lag("aws.iam", "databricks");
    make_role(&mut fake);
    let names = json!({"InstanceProfileName": "data", "RoleName": "data"});
    iam(
        &mut fake,
        "CreateInstanceProfile",
        json!({"InstanceProfileName": "data"}),
    );
    fake.wait(20);
    iam(&mut fake, "AddRoleToInstanceProfile", names);
    let profile =
        json!({"instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/data"});
    let error = fake.refused("POST /instance-profiles/add", profile.clone());
    assert!(
        error.ends_with("Invalid IAM Instance Profile ARN"),
        "{error}"
    );
    fake.wait(20);
    fake.ok("POST /instance-profiles/add", profile.clone());
    let listed = fake.get("/instance-profiles/list")["instance_profiles"][0].take();
    assert_eq!(
        listed["instance_profile_arn"],
        profile["instance_profile_arn"]
    );
}

#[test]
fn a_workspace_of_resource_manager_answers_at_its_own_url_once_it_has_spread() {
    let mut fake = Fake::new();
    fake.lag("azure.arm.databricks.workspaces", "databricks");
    put_in_azure(&mut fake, "", json!({"location": "westeurope"}));
    let [first, second] = ["first", "second"].map(|name| {
        let path = format!("/providers/Microsoft.Databricks/workspaces/{name}");
        let workspace = put_in_azure(
            &mut fake,
            &path,
            json!({"location": "westeurope", "properties": {}}),
        );
        workspace["properties"]["workspaceUrl"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    fake.host = first;
    let error = fake.refused("GET /clusters/list-node-types", Value::Null);
    assert!(
        error.starts_with("400 Unknown worker environment"),
        "{error}"
    );
    fake.wait(20);
    fake.ok("POST /workspace/mkdirs", json!({"path": "/a"}));
    fake.get("/workspace/get-status?path=/a");
    fake.host = second;
    assert_eq!(
        fake.send("GET /workspace/get-status?path=/a", Value::Null)
            .0,
        404
    );
}

#[test]
fn the_policies_that_the_provider_works_out_for_aws_count_as_served() {
    let fake = Fake::new();
    let served = Vec::from_iter(fake.world.clouds().data_sources());
    assert!(served.contains(&"databricks_aws_bucket_policy"));
}
