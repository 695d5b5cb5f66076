//! Delta Sharing, system schemas and legacy dashboards.

use serde_json::{Value, json};

use crate::{Fake, UNITY, column};

fn with_a_share() -> Fake {
    let mut fake = Fake::new();
    fake.give("databricks.catalog.catalog", json!({"name": "main"}));
    fake.ok(&format!("POST {UNITY}/shares"), json!({"name": "sales"}));
    fake
}

#[test]
fn the_objects_of_a_share_are_added_changed_and_removed() {
    let mut fake = with_a_share();
    let patch = format!("PATCH {UNITY}/shares/sales");
    let update = |action: &str, name: &str, comment: &str| {
        let object = json!({"name": name, "data_object_type": "SCHEMA", "comment": comment});
        json!({"updates": [{"action": action, "data_object": object}]})
    };
    let error = fake.refused(&patch, update("ADD", "main.none", ""));
    assert_eq!(error, "404 Schema 'main.none' does not exist.");
    fake.ok(&patch, update("ADD", "Main.Default", "a"));
    assert!(
        fake.refused(&patch, update("ADD", "main.default", ""))
            .contains("already in the share")
    );
    fake.ok(&patch, update("UPDATE", "main.default", "b"));
    let share = fake.get(&format!("{UNITY}/shares/sales?include_shared_data=true"));
    assert_eq!(column(&share["objects"], "comment"), json!(["b"]));
    assert_eq!(column(&share["objects"], "shared_as"), json!(["default"]));
    assert_eq!(
        fake.ok(&patch, update("REMOVE", "main.default", ""))["objects"],
        json!([])
    );
    assert!(
        fake.refused(&patch, update("REMOVE", "main.default", ""))
            .contains("not in the share")
    );
}

#[test]
fn a_share_is_granted_to_a_recipient_that_has_spread() {
    let mut fake = with_a_share();
    fake.lag("databricks.catalog.recipient", "databricks.*.reference");
    let sent = json!({"name": "acme", "authentication_type": "TOKEN", "sharing_code": "secret"});
    let recipient = fake.ok(&format!("POST {UNITY}/recipients"), sent);
    assert!(recipient["tokens"][0]["activation_url"].is_string());
    assert_eq!(recipient["sharing_code"], Value::Null);
    let path = format!("{UNITY}/shares/sales/permissions");
    let grant = json!({"changes": [{"principal": "acme", "add": ["SELECT"]}]});
    let error = fake.refused(&format!("PATCH {path}"), grant.clone());
    assert_eq!(error, "404 Recipient 'acme' does not exist.");
    fake.wait(20);
    fake.ok(&format!("PATCH {path}"), grant);
    let expected = json!([{"principal": "acme", "privileges": ["SELECT"]}]);
    assert_eq!(fake.get(&path)["privilege_assignments"], expected);
}

#[test]
fn a_system_schema_is_listed_while_it_is_enabled() {
    let mut fake = Fake::new();
    let path = format!("{UNITY}/metastores/m/systemschemas");
    fake.ok(&format!("PUT {path}/access"), Value::Null);
    // The provider passes over an error with these words.
    assert!(
        fake.refused(&format!("PUT {path}/access"), Value::Null)
            .contains("already exists")
    );
    let enabled = json!([{"schema": "access", "state": "ENABLE_COMPLETED"}]);
    assert_eq!(fake.get(&path)["schemas"], enabled);
    assert_eq!(fake.audit(&[]).0, ["databricks.catalog.system_schema"]);
    fake.ok(&format!("DELETE {path}/access"), Value::Null);
    assert_eq!(fake.get(&path)["schemas"], json!([]));
}

#[test]
fn a_query_and_a_dashboard_hold_their_parts_and_take_them_along() {
    let mut fake = Fake::new();
    let query = fake.make("/preview/sql/queries", json!({"name": "q"}));
    let dashboard = fake.make("/preview/sql/dashboards", json!({"id": "", "name": "d"}));
    let chart = fake.make(
        "/preview/sql/visualizations",
        json!({"query_id": query, "type": "CHART"}),
    );
    let placed = json!({"dashboard_id": dashboard, "visualization_id": chart});
    let widget = fake.make("/preview/sql/widgets", placed.clone());
    let (query, dashboard) = (
        format!("/preview/sql/queries/{query}"),
        format!("/preview/sql/dashboards/{dashboard}"),
    );
    assert_eq!(
        column(&fake.get(&query)["visualizations"], "id"),
        json!([chart])
    );
    assert_eq!(
        column(&fake.get(&dashboard)["widgets"], "id"),
        json!([widget])
    );
    fake.ok(&format!("DELETE {query}"), Value::Null);
    assert_eq!(fake.get(&dashboard)["widgets"], json!([]));
    assert!(
        fake.refused("POST /preview/sql/widgets", placed)
            .contains("does not exist")
    );
}
