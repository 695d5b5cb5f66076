use serde_json::{Value, json};

use crate::Fake;

const GROUPS: &str = "/preview/scim/v2/Groups";
const USERS: &str = "/preview/scim/v2/Users";

fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item[field].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_name_is_taken_in_the_words_that_providers_adopt_by() {
    let mut fake = Fake::new();
    for (path, fields, detail) in [
        (
            GROUPS,
            json!({"displayName": "g"}),
            "Group with name g already exists.",
        ),
        (
            USERS,
            json!({"userName": "u@x"}),
            "User with username u@x already exists.",
        ),
        (
            "/accounts/a/scim/v2/Users",
            json!({"userName": "u@x"}),
            "User with email u@x already exists in this account",
        ),
        (
            "/preview/scim/v2/ServicePrincipals",
            json!({"applicationId": "a"}),
            "Service principal with application ID a already exists.",
        ),
    ] {
        fake.make(path, fields.clone());
        let (status, reply) = fake.send(&format!("POST {path}"), fields);
        assert_eq!(
            (status, &reply["status"], &reply["detail"]),
            (409, &json!("409"), &json!(detail))
        );
    }
    assert_eq!(
        fake.send(&format!("POST {GROUPS}"), json!({"displayName": "Admins"}))
            .0,
        409
    );
}

#[test]
fn lists_filter_and_page() {
    let mut fake = Fake::new();
    fake.give(
        "databricks.scim.group",
        json!({"id": 1, "display_name": "Data and AI"}),
    );
    fake.give(
        "databricks.scim.group",
        json!({"id": 2, "display_name": "O'Neil's"}),
    );
    for (query, names) in [
        ("filter=displayName eq 'data and ai'", &["Data and AI"][..]),
        (r#"filter=displayName eq "O'Neil's""#, &["O'Neil's"]),
        (
            "filter=displayName sw ad or id eq 2",
            &["admins", "O'Neil's"],
        ),
        (
            "filter=displayName co a and displayName ne admins",
            &["Data and AI"],
        ),
        ("startIndex=2&count=2", &["users", "Data and AI"]),
        ("startIndex=5", &[]),
    ] {
        assert_eq!(
            each(
                &fake.get(&format!("{GROUPS}?{query}"))["Resources"],
                "displayName"
            ),
            names,
            "{query}"
        );
    }
    assert_eq!(
        fake.refused(&format!("GET {GROUPS}?filter=id eq"), Value::Null),
        "400 Invalid filter: id eq"
    );
}

#[test]
fn memberships_lag_and_go_with_either_side() {
    let mut fake = Fake::new();
    fake.lag("databricks.scim.member", "databricks.scim");
    let [ada, bob] = ["ada@x", "bob@x"].map(|name| fake.make(USERS, json!({"userName": name})));
    let group = format!(
        "{GROUPS}/{}",
        fake.make(GROUPS, json!({"displayName": "g", "entitlements": [{}]}))
    );
    let patch = |change: Value| json!({"Operations": [change]});
    let both = json!([{"value": ada}, {"value": bob}]);
    fake.ok(
        &format!("PATCH {group}"),
        patch(json!({"op": "add", "value": {"members": both}})),
    );
    assert_eq!(
        (
            &fake.get(&group)["members"],
            &fake.get(&group)["entitlements"]
        ),
        (&Value::Null, &json!([]))
    );
    fake.wait(20);
    assert_eq!(
        each(&fake.get(&format!("{USERS}/{ada}"))["groups"], "display"),
        ["g"]
    );
    fake.ok(
        &format!("PATCH {group}"),
        patch(json!({"op": "remove", "path": format!("members[value eq \"{ada}\"]")})),
    );
    fake.wait(20);
    assert_eq!(
        each(&fake.get(&group)["members"], "$ref"),
        [format!("Users/{bob}")]
    );
    fake.ok(&format!("DELETE {USERS}/{bob}"), Value::Null);
    assert!(
        !fake
            .audit(&[])
            .0
            .contains(&"databricks.scim.member".to_owned())
    );
}

#[test]
fn a_user_that_a_provider_deactivates_counts_as_deleted() {
    let mut fake = Fake::new();
    let id = fake.make(
        "/accounts/a/scim/v2/Users",
        json!({"userName": "ada@x", "active": false}),
    );
    assert_eq!(fake.audit(&[("databricks_user", &id)]), (vec![], vec![]));
    let change =
        json!({"Operations": [{"op": "replace", "path": "active", "value": [{"value": "false"}]}]});
    fake.ok(&format!("PATCH /accounts/a/scim/v2/Users/{id}"), change);
    assert_eq!(fake.audit(&[]), (vec![], vec![]));
    assert_eq!(
        fake.get(&format!("/accounts/a/scim/v2/Users/{id}"))["active"],
        false
    );
}

#[test]
fn a_group_that_a_stale_read_missed_is_still_another_providers_resource() {
    let mut fake = Fake::new();
    fake.lag("databricks.scim.group", "databricks.scim");
    let id = fake.make(GROUPS, json!({"displayName": "g"}));
    assert_eq!(fake.send(&format!("GET {GROUPS}/{id}"), json!({})).0, 404);
    assert_eq!(fake.audit(&[("crew_group", &id)]), (vec![], vec![]));
    assert_eq!(fake.audit(&[]).0, ["databricks.scim.group"]);
}

#[test]
fn a_user_name_is_kept_in_lower_case_and_a_read_chooses_its_attributes() {
    let mut fake = Fake::new();
    let id = fake.make(
        USERS,
        json!({"userName": "Ada@Example.com", "displayName": "Ada"}),
    );
    let user = fake.get(&format!("{USERS}/{id}?attributes=userName"));
    assert_eq!(user["userName"], "ada@example.com");
    assert_eq!(user.get("displayName"), None);

    let path = "/preview/scim/v2/ServicePrincipals";
    let id = fake.make(path, json!({"displayName": "ci"}));
    let principal = fake.get(&format!("{path}/{id}?attributes=userName"));
    assert!(principal["applicationId"].is_string());
}
