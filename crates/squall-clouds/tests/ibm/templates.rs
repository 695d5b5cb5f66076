//! IAM's templates, preferences, and what follows from the account's settings.

use crate::*;

#[test]
fn only_a_committed_version_is_assigned_and_then_it_neither_changes_nor_goes() {
    for (templates, assignments) in [
        ("profile_templates", "profile_assignments"),
        ("account_settings_templates", "account_settings_assignments"),
    ] {
        let mut client = Client::new();
        let (templates, assignments) = (
            format!("{IAM}/v1/{templates}"),
            format!("{IAM}/v1/{assignments}/"),
        );
        let id = text(&client.make(&templates, json!({"name": "t"}))["id"]);
        assert_eq!(client.send("POST", &templates, json!({"name": "t"})).0, 409);
        assert_eq!(
            client
                .send("POST", &format!("{templates}/other/versions"), json!({}))
                .0,
            404
        );
        assert_eq!(
            client.make(&format!("{templates}/{id}/versions"), json!({}))["version"],
            2
        );
        let second = format!("{templates}/{id}/versions/2");
        let assignment = json!({"template_id": id, "template_version": 2, "target_type": "Account", "target": "child"});
        assert_eq!(client.send("POST", &assignments, assignment.clone()).0, 400);
        assert_eq!(client.status("POST", &format!("{second}/commit")), 204);
        assert_eq!(
            client.make(&assignments, assignment)["status"],
            "in_progress"
        );
        assert_eq!(
            ["PUT", "DELETE"].map(|it| client.status(it, &second)),
            [400, 409]
        );
    }
}

#[test]
fn a_preference_is_made_by_its_first_write_and_listed_for_its_identity() {
    let mut client = Client::new();
    let api = format!("{IAM}/v1/preferences/accounts/a/identities");
    for (path, value) in [
        ("me/console/page", "1"),
        ("me/console/page", "2"),
        ("me/cli/page", "3"),
        ("you/cli/page", "4"),
    ] {
        client.send(
            "PUT",
            &format!("{api}/{path}"),
            json!({"value_string": value}),
        );
    }
    assert_eq!(
        each(
            &client.get(&format!("{api}/me"))["preferences"],
            "/value_string"
        ),
        json!(["3", "2"])
    );
}

#[test]
fn effective_settings_and_a_users_factors_follow_the_accounts_settings() {
    let mut client = Client::new();
    client.send(
        "PUT",
        &format!("{IAM}/v1/accounts/a/settings/identity"),
        json!({"mfa": "TOTP"}),
    );
    let settings = client.get(&format!("{IAM}/v1/accounts/a/effective_settings/identity"));
    let sessions =
        ["account", "effective"].map(|it| settings[it]["session_expiration_in_seconds"].clone());
    assert_eq!(sessions, ["NOT_SET", "86400"]);
    let status = format!("{IAM}/v1/mfa/accounts/a/status?iam_id=");
    assert_eq!(
        client.get(&format!("{status}IBMid-550000SQ11"))["effective_mfa_type"],
        "TOTP"
    );
    assert_eq!(client.status("GET", &format!("{status}nobody")), 404);
}

#[test]
fn a_manager_of_key_protect_may_do_more_than_a_reader() {
    let roles = Client::new().get(&format!("{IAM}/v2/roles?service_name=kms"));
    let may_delete = |name: &str| {
        let role = roles["service_roles"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["display_name"] == name);
        role.unwrap()["actions"]
            .as_array()
            .unwrap()
            .contains(&json!("kms.secrets.delete"))
    };
    assert_eq!(["Reader", "Manager"].map(may_delete), [false, true]);
}
