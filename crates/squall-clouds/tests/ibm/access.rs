//! Access groups, API keys, trusted profiles, roles and users.

use crate::*;

fn group(client: &mut Client) -> String {
    text(&client.make(&format!("{IAM}/v2/groups"), json!({"name": "team"}))["href"])
}

fn robot(client: &mut Client) -> Value {
    client.make(&format!("{IAM}/v1/serviceids"), json!({"name": "robot"}))
}

#[test]
fn each_member_has_a_status_of_its_own() {
    let mut client = Client::new();
    let members = format!("{}/members", group(&mut client));
    client.lag("ibm.iam.service_id");
    let robot = robot(&mut client);
    let sent = json!([{"iam_id": "IBMid-550000SQ11", "type": "user"}, {"iam_id": robot["iam_id"], "type": "service"}]);
    let (status, reply) = client.send("PUT", &members, json!({"members": sent}));
    assert_eq!(
        (status, each(&reply["members"], "/status_code")),
        (207, json!([200, 400]))
    );
    assert_eq!(client.get(&members)["total_count"], 1);
}

#[test]
fn an_identity_takes_its_memberships_and_keys_with_it() {
    let mut client = Client::new();
    let (group, robot) = (group(&mut client), robot(&mut client));
    let members = json!({"members": [{"iam_id": robot["iam_id"], "type": "service"}]});
    client.send("PUT", &format!("{group}/members"), members);
    let key = client.make(
        &format!("{IAM}/v1/apikeys"),
        json!({"name": "k", "iam_id": robot["iam_id"]}),
    );
    let login = format!(
        "grant_type=urn:ibm:params:oauth:grant-type:apikey&apikey={}",
        text(&key["apikey"])
    );
    assert_eq!(
        (client.grant(&login).0, client.status("DELETE", &group)),
        (200, 409)
    );
    client.status(
        "DELETE",
        &format!("{IAM}/v1/serviceids/{}", text(&robot["id"])),
    );
    assert_eq!(client.grant(&login).1["errorCode"], "BXNIM0415E");
    assert_eq!(client.status("DELETE", &group), 204);
}

#[test]
fn only_a_service_ids_stored_key_can_be_read_back() {
    let mut client = Client::new();
    let robot = text(&robot(&mut client)["iam_id"]);
    let owners = [
        (&*robot, true),
        (&*robot, false),
        ("IBMid-550000SQ11", true),
    ];
    let is_readable = owners.map(|(iam_id, stored)| {
        let key = client.make(
            &format!("{IAM}/v1/apikeys"),
            json!({"name": "k", "iam_id": iam_id, "store_value": stored}),
        );
        client.get(&format!("{IAM}/v1/apikeys/{}", text(&key["id"])))["apikey"]
            == text(&key["apikey"])
    });
    assert_eq!(is_readable, [true, false, false]);
}

#[test]
fn a_change_to_a_group_must_name_its_version() {
    let mut client = Client::new();
    let group = group(&mut client);
    let read = client.world.exchange(client.request("GET", &group));
    client
        .headers
        .push(("if-match", read.headers["etag"].to_str().unwrap().into()));
    assert_eq!(
        [0; 2].map(|_| client.send("PATCH", &group, json!({"description": "d"})).0),
        [200, 412]
    );
}

#[test]
fn an_identity_that_a_profile_lacks_is_a_400() {
    let mut client = Client::new();
    let profile = client.make(&format!("{IAM}/v1/profiles"), json!({"name": "p"}));
    let identities = format!("{IAM}/v1/profiles/{}/identities", text(&profile["id"]));
    let added = client.make(
        &format!("{identities}/serviceid"),
        json!({"identifier": "ServiceId-a", "type": "serviceid"}),
    );
    assert_eq!(added["iam_id"], "iam-ServiceId-a");
    assert_eq!(
        client.send("PUT", &identities, json!({"identities": []})).0,
        200
    );
    assert_eq!(
        client.status("GET", &format!("{identities}/serviceid/ServiceId-a")),
        400
    );
}

#[test]
fn a_service_has_roles_of_its_own_and_a_policy_can_grant_a_custom_one() {
    let mut client = Client::new();
    let role = json!({"name": "Rotator", "display_name": "Key rotator", "service_name": "kms", "actions": ["kms.secrets.rotate"]});
    let role = client.make(&format!("{IAM}/v2/roles"), role);
    let [kms, storage] = ["kms", "cloud-object-storage"]
        .map(|it| client.get(&format!("{IAM}/v2/roles?service_name={it}")));
    assert_eq!(
        [&kms, &storage].map(|it| each(&it["custom_roles"], "/name")),
        [json!(["Rotator"]), json!([])]
    );
    assert_eq!(
        [&kms, &storage].map(|it| it["service_roles"][3]["display_name"].clone()),
        ["ReaderPlus", "Content Reader"]
    );
    let mut policy = policy_request("someone", "");
    policy["roles"][0]["role_id"] = role["crn"].clone();
    assert_eq!(
        client.make(&format!("{IAM}/v1/policies"), policy)["roles"][0]["display_name"],
        "Key rotator"
    );
}

#[test]
fn policies_are_listed_by_type_and_a_reply_has_the_requests_transaction_id() {
    let mut client = Client::new();
    let (all, mut policy) = (
        format!("{IAM}/v1/policies"),
        policy_request("someone", "Viewer"),
    );
    client.make(&all, policy_request("other", "Viewer"));
    policy["type"] = "authorization".into();
    client.make(&all, policy);
    client.headers.push(("transaction-id", "mine".into()));
    let listed = client
        .world
        .exchange(client.request("GET", &format!("{all}?type=authorization")));
    assert_eq!(listed.headers["transaction-id"], "mine");
    assert_eq!(listed.text().matches("\"href\"").count(), 1);
}

#[test]
fn an_invited_user_joins_its_groups_and_stays_pending() {
    let mut client = Client::new();
    let group = group(&mut client);
    let users = "https://user-management.cloud.ibm.com/v2/accounts/any/users";
    let invitation = json!({"users": [{"email": "Guest@example.com"}], "access_groups": [group.rsplit('/').next()]});
    let guest = client.make(users, invitation)["resources"][0].clone();
    assert_eq!(guest["state"], "PROCESSING");
    client.wait(1);
    assert_eq!(
        client.get(&format!("{users}?user_id=guest@example.com"))["resources"][0]["state"],
        "PENDING"
    );
    let groups = client.get(&format!("{IAM}/v2/groups?iam_id={}", text(&guest["id"])));
    assert_eq!(each(&groups["groups"], "/name"), json!(["team"]));
}

#[test]
fn a_profile_lists_its_identities_in_the_order_that_it_got_them() {
    let mut client = Client::new();
    let profile = client.make(&format!("{IAM}/v1/profiles"), json!({"name": "runner"}));
    let url = format!("{IAM}/v1/profiles/{}/identities", text(&profile["id"]));
    let [c, a, b] = ["c", "a", "b"].map(|it| json!({"type": "user", "identifier": it}));
    client.send("PUT", &url, json!({"identities": [c, a]}));
    client.make(&format!("{url}/user"), b);
    assert_eq!(
        each(&client.get(&url)["identities"], "/identifier"),
        json!(["c", "a", "b"])
    );
}

#[test]
fn key_protects_client_logs_in_at_a_path_of_its_own() {
    let grant = json!({"grant_type": "urn:ibm:params:oauth:grant-type:apikey", "apikey": "any"});
    let tokens = Client::new().make(&format!("{IAM}/oidc/token"), grant);
    assert_eq!(tokens["token_type"], "Bearer");
}

#[test]
fn the_first_version_of_the_api_shows_every_value_of_a_policy_as_text() {
    let mut client = Client::new();
    let side = json!({"attributes": [{"key": "resourceGroupId", "operator": "stringExists", "value": true}]});
    let request = json!({"type": "authorization", "subject": side, "resource": side, "control": {"grant": {"roles": []}}});
    let policy = client.make(&format!("{IAM}/v2/policies"), request);
    assert_eq!(policy["subject"]["attributes"][0]["value"], true);
    let old = client.get(&format!("{IAM}/v1/policies/{}", text(&policy["id"])));
    assert_eq!(old["subjects"][0]["attributes"][0]["value"], "true");
}
