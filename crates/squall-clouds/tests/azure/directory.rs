//! What azuread's acceptance tests and Graph's documentation say of users, groups, applications and their principals.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value::Null;
use serde_json::{Value, json};

use crate::{APP, Azure, GROUP, PRINCIPAL, USER, column, reference};

const UNIT: &str = "bbbbbbbb-0000-4000-8000-000000000001";

#[test]
fn a_group_has_a_writeback_configuration() {
    let (mut azure, path) = (Azure::peopled(), format!("/groups/{GROUP}"));
    let unset = json!({"isEnabled": null, "onPremisesGroupType": null});
    assert_eq!(azure.get(&path)["writebackConfiguration"], unset);
    for change in [
        json!({"isEnabled": true, "onPremisesGroupType": "UniversalSecurityGroup"}),
        json!({"isEnabled": false}),
    ] {
        azure.ok(
            &format!("PATCH {path}"),
            json!({"writebackConfiguration": change}),
        );
    }
    let merged = json!({"isEnabled": false, "onPremisesGroupType": "UniversalSecurityGroup"});
    assert_eq!(azure.get(&path)["writebackConfiguration"], merged);
}

#[test]
fn a_request_has_at_most_twenty_links() {
    let mut azure = Azure::peopled();
    let mut user = |n| {
        azure.give(
            "graph.user",
            json!({"user_principal_name": format!("u{n}@example.com")}),
        )["id"]
            .take()
    };
    let users: Vec<Value> = (0..21).map(&mut user).collect();
    let group = |members: &[Value]| json!({"displayName": "a", "mailNickname": "a", "owners@odata.bind": [USER], "members@odata.bind": members});
    azure.refused(
        "POST /groups",
        group(&users[..20]),
        400,
        "more than 20 link changes",
    );
    azure.ok("POST /groups", group(&users[..19]));
    let patch = format!("PATCH /groups/{GROUP}");
    azure.refused(
        &patch,
        json!({"members@odata.bind": users}),
        400,
        "20 link changes",
    );
    azure.ok(&patch, json!({"members@odata.bind": users[..20]}));
    assert_eq!(
        column(&azure.get(&format!("/groups/{GROUP}/members")), "id").len(),
        20
    );
    azure.give(
        "graph.group",
        json!({"display_name": "given", "members": users}),
    );
}

#[test]
fn a_query_option_is_honoured_or_the_call_is_not_served() {
    let mut azure = Azure::peopled();
    let selected = azure.get(&format!("/users/{USER}?$select=DisplayName"));
    assert_eq!(selected["displayName"], "ada");
    assert_eq!(selected["id"], Null);
    assert_eq!(
        azure.get("/domains?$select=id")["value"],
        json!([{"id": "example.onmicrosoft.com"}])
    );
    for path in [
        &format!("/groups/{GROUP}?$expand=members"),
        "/users?$search=a",
        "/domains?$skip=1",
    ] {
        azure.refused(&format!("GET {path}"), Null, 400, "does not honour");
    }
}

#[test]
fn a_reply_has_its_context_and_only_the_usual_properties_of_a_user() {
    let mut azure = Azure::peopled();
    let metadata = "https://graph.microsoft.com/v1.0/$metadata";
    let user = json!({"id": USER, "displayName": "ada", "userPrincipalName": "ada@example.com", "businessPhones": []});
    assert_eq!(
        azure.get("/users"),
        json!({"@odata.context": format!("{metadata}#users"), "value": [user]})
    );
    let group = azure.get(&format!("/groups/{GROUP}"));
    assert_eq!(
        group["@odata.context"],
        format!("{metadata}#groups/$entity")
    );
    azure.ok(
        &format!("POST /groups/{GROUP}/members/$ref"),
        reference(USER),
    );
    let members = azure.get(&format!("/groups/{GROUP}/members"));
    assert_eq!(column(&members, "@odata.type"), ["#microsoft.graph.user"]);
}

#[test]
fn a_manager_who_has_been_deleted_can_still_be_removed() {
    let (mut azure, path) = (Azure::peopled(), format!("/users/{USER}/manager"));
    azure.give(
        "graph.user",
        json!({"user_principal_name": "boss@example.com", "object_id": UNIT}),
    );
    azure.ok(&format!("PUT {path}/$ref"), reference(UNIT));
    azure.ok(&format!("DELETE /users/{UNIT}"), Null);
    azure.refused(&format!("GET {path}"), Null, 404, "'manager'");
    assert_eq!(azure.0.audit(&[]), Default::default());
    azure.ok(&format!("DELETE {path}/$ref"), Null);
    azure.refused(&format!("DELETE {path}/$ref"), Null, 404, "'manager'");
}

#[test]
fn links_that_would_not_be_made_are_not_served() {
    let unit = json!({"displayName": "north", "members@odata.bind": [USER]});
    Azure::peopled().refused(
        "POST /directory/administrativeUnits",
        unit,
        400,
        "does not honour `members@odata.bind`",
    );
}

#[test]
fn an_ordered_list_keeps_its_order_across_pages() {
    let mut azure = Azure::new();
    for name in ["b", "D", "a", "c"] {
        azure.give("graph.group", json!({"display_name": name}));
    }
    let first = azure.get("/groups?$orderby=displayName+desc&$top=3");
    assert_eq!(column(&first, "displayName"), ["D", "c", "b"]);
    let (_, next) = first["@odata.nextLink"]
        .as_str()
        .unwrap()
        .split_once("/v1.0")
        .unwrap();
    assert_eq!(column(&azure.get(next), "displayName"), ["a"]);
}

#[test]
fn a_weak_password_is_refused() {
    let (mut azure, patch) = (Azure::peopled(), format!("PATCH /users/{USER}"));
    let with = |password: &str| json!({"passwordProfile": {"password": password}});
    for weak in ["B", "Aa1!", "only-lower-case", &"Aa1".repeat(86)] {
        azure.refused(&patch, with(weak), 400, "password does not comply");
    }
    azure.ok(&patch, with("p@$$Wdabcdef"));
    azure.ok(&patch, json!({"passwordPolicies": "DisableStrongPassword"}));
    azure.ok(&patch, with("only-lower-case"));
}

#[test]
fn a_domain_can_be_given_and_takes_over_as_the_default() {
    let mut azure = Azure::new();
    let services = &azure.get("/domains")["value"][0]["supportedServices"];
    assert_eq!(*services, json!(["Email", "OfficeCommunicationsOnline"]));
    azure.give(
        "graph.domain",
        json!({"id": "example.org", "is_default": true}),
    );
    assert_eq!(column(&azure.get("/domains"), "id").len(), 2);
    assert_eq!(
        column(&azure.get("/domains?$filter=isDefault+eq+true"), "id"),
        ["example.org"]
    );
}

#[test]
fn an_application_starts_with_the_roles_of_its_template() {
    let mut azure = Azure::new();
    let roles = json!([{"id": USER, "displayName": "reader", "isEnabled": true}]);
    azure.give(
        "graph.application_template",
        json!({"object_id": APP, "display_name": "Wiki", "app_roles": roles}),
    );
    assert_eq!(
        column(
            &azure.get("/applicationTemplates?$filter=displayName+eq+'wiki'"),
            "id"
        ),
        [APP]
    );
    let made = azure.ok(
        &format!("POST /applicationTemplates/{APP}/instantiate"),
        json!({"displayName": "a"}),
    );
    assert_eq!(made["application"]["appRoles"], roles);
    assert_eq!(made["servicePrincipal"]["appRoles"], roles);
}

#[test]
fn an_invitation_makes_one_guest_for_an_address() {
    let mut azure = Azure::new();
    let invitation = json!({"invitedUserEmailAddress": "grace@example.org", "inviteRedirectUrl": "https://example.com"});
    let first = azure.ok("POST /invitations", invitation.clone());
    let second = azure.ok("POST /invitations", invitation);
    assert_eq!(first["invitedUser"], second["invitedUser"]);
    let guest = &azure.get("/users?$select=*")["value"][0];
    assert_eq!(guest["id"], first["invitedUser"]["id"]);
    assert_eq!(
        guest["userPrincipalName"],
        "grace_example.org#EXT#@example.onmicrosoft.com"
    );
    assert_eq!(guest["userType"], "Guest");
    assert_eq!(guest["mail"], "grace@example.org");
}

#[test]
fn a_signing_certificate_is_three_credentials_with_one_thumbprint() {
    let (mut azure, path) = (Azure::peopled(), format!("/servicePrincipals/{PRINCIPAL}"));
    let add = format!("POST {path}/addTokenSigningCertificate");
    azure.refused(&add, json!({"displayName": "saml"}), 400, "displayName");
    let made = azure.ok(&add, json!({"displayName": "CN=saml"}));
    let with_usage = |principal: Value, usage: &str| {
        let mut keys = principal["keyCredentials"].as_array().unwrap().iter();
        keys.find(|it| it["usage"] == usage).unwrap().clone()
    };
    assert_eq!(with_usage(azure.get(&path), "Sign")["keyId"], made["keyId"]);
    assert_eq!(with_usage(azure.get(&path), "Verify")["key"], Null);
    let public = with_usage(
        azure.get(&format!("{path}?$select=keyCredentials")),
        "Verify",
    );
    let der = BASE64_STANDARD
        .decode(public["key"].as_str().unwrap())
        .unwrap();
    assert!(der.windows(4).any(|it| it == b"saml"));
    let password = &azure.get(&path)["passwordCredentials"][0];
    assert_eq!(
        password["customKeyIdentifier"],
        public["customKeyIdentifier"]
    );
    assert_eq!(azure.0.audit(&[]).orphans.len(), 1);
    azure.ok(
        &format!("PATCH {path}"),
        json!({"keyCredentials": [], "passwordCredentials": []}),
    );
    assert_eq!(azure.get(&path)["passwordCredentials"], json!([]));
}

#[test]
fn a_group_that_is_made_in_a_unit_is_its_member_until_the_unit_goes() {
    let mut azure = Azure::peopled();
    azure.give(
        "graph.administrative_unit",
        json!({"object_id": UNIT, "display_name": "north"}),
    );
    let members = format!("/directory/administrativeUnits/{UNIT}/members");
    let group =
        json!({"@odata.type": "#microsoft.graph.group", "displayName": "a", "mailNickname": "a"});
    let id = azure.ok(&format!("POST {members}"), group)["id"].take();
    azure.refused(
        &format!("POST {members}/$ref"),
        reference(PRINCIPAL),
        400,
        "is invalid",
    );
    let memberships = format!("/groups/{}/memberOf", id.as_str().unwrap());
    assert_eq!(column(&azure.get(&memberships), "displayName"), ["north"]);
    assert_eq!(azure.get(&members)["value"][0]["id"], id);
    azure.ok(&format!("DELETE /administrativeUnits/{UNIT}"), Null);
    assert_eq!(azure.get(&memberships)["value"], json!([]));
}

#[test]
fn synchronization_keeps_its_secrets_and_needs_them() {
    let (mut azure, path) = (
        Azure::peopled(),
        format!("/servicePrincipals/{PRINCIPAL}/synchronization"),
    );
    let job = azure.ok(&format!("POST {path}/jobs"), json!({"templateId": "scim"}));
    assert_eq!(job["schedule"]["state"], "Disabled");
    let job = format!("{path}/jobs/{}", job["id"].as_str().unwrap());
    azure.ok(&format!("POST {job}/start"), Null);
    assert_eq!(azure.get(&job)["schedule"]["state"], "Active");
    let provision = format!("POST {job}/provisionOnDemand");
    azure.refused(&provision, json!({}), 400, "CredentialsMissing");
    let secrets = |address: &str, token: &str| json!({"value": [{"key": "BaseAddress", "value": address}, {"key": "SecretToken", "value": token}]});
    azure.ok(
        &format!("PUT {path}/secrets"),
        secrets("https://example.com", "hush"),
    );
    assert_eq!(
        azure.get(&format!("{path}/secrets"))["value"],
        secrets("https://example.com", "*")["value"]
    );
    azure.ok(&provision, json!({}));
    azure.ok(&format!("PUT {path}/secrets"), secrets("", ""));
    assert_eq!(azure.get(&format!("{path}/secrets"))["value"], json!([]));
}
