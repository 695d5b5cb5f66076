use serde_json::{Value, json};

use crate::{Fake, UNITY};

fn at(line: &str) -> String {
    line.replacen(' ', &format!(" {UNITY}"), 1)
}

fn with_catalog() -> Fake {
    let mut fake = Fake::new();
    fake.ok(&at("POST /catalogs"), json!({"name": "Sales"}));
    fake
}

#[test]
fn names_are_kept_in_lower_case_and_have_no_dots() {
    let mut fake = with_catalog();
    let schema = fake.ok(
        &at("POST /schemas"),
        json!({"name": "EU", "catalog_name": "SALES"}),
    );
    assert_eq!(schema["full_name"], "sales.eu");
    assert_eq!(fake.ok(&at("GET /schemas/Sales.Eu"), Value::Null), schema);
    assert_eq!(
        fake.refused(&at("POST /catalogs"), json!({"name": "sales"})),
        "400 Catalog 'sales' already exists"
    );
    let error = fake.refused(&at("POST /catalogs"), json!({"name": "a.b"}));
    assert!(error.contains("is not a valid name"), "{error}");
}

#[test]
fn a_new_catalog_has_two_schemas_and_only_force_deletes_one_that_is_not_empty() {
    let mut fake = with_catalog();
    let schemas = fake.ok(&at("GET /schemas?catalog_name=sales"), Value::Null);
    assert_eq!(
        crate::column(&schemas["schemas"], "name"),
        json!(["default", "information_schema"])
    );
    assert!(
        fake.refused(&at("DELETE /catalogs/sales"), Value::Null)
            .contains("is not empty")
    );
    fake.clone()
        .ok(&at("DELETE /catalogs/sales?force=true"), Value::Null);
    fake.ok(&at("DELETE /schemas/sales.default"), Value::Null);
    fake.ok(&at("DELETE /catalogs/sales"), Value::Null);
    assert_eq!(fake.audit(&[]), (vec![], vec![]));
}

#[test]
fn grants_check_their_principal_and_privilege_and_go_with_their_securable() {
    let mut fake = with_catalog();
    let (patch, get) = (
        at("PATCH /permissions/catalog/sales"),
        at("GET /permissions/catalog/sales"),
    );
    let adding =
        |privilege: &str| json!({"changes": [{"principal": "analysts", "add": [privilege]}]});
    assert_eq!(
        fake.refused(&patch, adding("USE_CATALOG")),
        "404 Could not find principal with name analysts."
    );
    fake.make(
        "/accounts/a/scim/v2/Groups",
        json!({"displayName": "analysts"}),
    );
    assert!(
        fake.refused(&patch, adding("READ_FILES"))
            .contains("is not applicable")
    );
    fake.lag("databricks.catalog.grant", "databricks");
    fake.ok(&patch, adding("use catalog"));
    assert_eq!(
        fake.ok(&get, Value::Null)["privilege_assignments"],
        json!([])
    );
    fake.wait(20);
    assert_eq!(
        fake.ok(&get, Value::Null)["privilege_assignments"],
        json!([{"principal": "analysts", "privileges": ["USE_CATALOG"]}])
    );
    assert!(
        fake.audit(&[])
            .0
            .contains(&"databricks.catalog.grant".to_owned())
    );
    fake.ok(&at("DELETE /catalogs/sales?force=true"), Value::Null);
    assert_eq!(fake.audit(&[]).0, ["databricks.scim.group"]);
}

#[test]
fn locations_do_not_overlap_and_hold_on_to_their_credential() {
    let mut fake = Fake::new();
    fake.ok(&at("POST /storage-credentials"), json!({"name": "c"}));
    let location =
        |name: &str, url: &str| json!({"name": name, "url": url, "credential_name": "c"});
    let create = at("POST /external-locations");
    fake.ok(&create, location("a", "s3://data/a"));
    fake.ok(&create, location("ab", "s3://data/ab"));
    assert!(
        fake.refused(&create, location("b", "s3://data/a/b"))
            .contains("overlaps")
    );
    let error = fake.refused(&at("DELETE /storage-credentials/c"), Value::Null);
    assert!(error.contains("dependent external locations"), "{error}");
    fake.ok(&at("DELETE /storage-credentials/c?force=true"), Value::Null);
}

#[test]
fn workspaces_share_what_is_in_their_metastore_and_no_more() {
    let mut fake = Fake::new();
    for (id, metastore) in [(1, "m"), (2, "m"), (3, "other")] {
        let workspace = json!({"id": id, "host": format!("w{id}.cloud.databricks.com")});
        fake.give("databricks.account.workspace", workspace);
        let assignment = json!({"workspace_id": id, "metastore_id": metastore});
        fake.give("databricks.catalog.metastore_assignment", assignment);
    }
    fake.host = "w1.cloud.databricks.com".to_owned();
    fake.ok(&at("POST /catalogs"), json!({"name": "sales"}));
    for (host, status) in [("w2", 200), ("w3", 404)] {
        fake.host = format!("{host}.cloud.databricks.com");
        assert_eq!(fake.send(&at("GET /catalogs/sales"), Value::Null).0, status);
    }
}

#[test]
fn a_connection_is_active_and_keeps_its_password_to_itself() {
    let mut fake = Fake::new();
    let options = json!({"host": "h", "password": "p"});
    fake.ok(
        &at("POST /connections"),
        json!({"name": "a", "connection_type": "MYSQL", "options": options}),
    );
    let connection = fake.ok(&at("GET /connections/a"), Value::Null);
    assert_eq!(connection["provisioning_info"]["state"], "ACTIVE");
    assert_eq!(connection["options"], json!({"host": "h"}));
}

#[test]
fn a_data_access_configuration_is_a_storage_credential_of_the_metastore_in_its_path() {
    let mut fake = Fake::new();
    let path = format!("{UNITY}/metastores/m/data-access-configurations");
    let id = fake.make(&path, json!({"name": "root"}));
    assert_eq!(fake.get(&format!("{path}/{id}"))["name"], "root");
    let at_account = fake.get("/accounts/a/metastores/m/storage-credentials/root");
    assert_eq!(at_account["credential_info"]["id"], id);
    fake.ok(&format!("DELETE {path}/{id}"), Value::Null);
    assert_eq!(fake.send(&format!("GET {path}/{id}"), Value::Null).0, 404);
}
