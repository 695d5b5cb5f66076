use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use squall_clouds::databricks::Databricks;
use squall_clouds::{Cloud, Environment, Request, Setup};
use squall_sim::Token;

use crate::Fake;

const ME: &str = "GET /preview/scim/v2/Me";

fn exchange(fake: &mut Fake, request: Request) -> (u16, Value) {
    let response = fake.world.exchange(request);
    (
        response.status,
        serde_json::from_slice(&response.body).unwrap(),
    )
}

#[test]
fn a_call_needs_a_credential() {
    let request = Request::new(
        "GET",
        "https://adb-1.2.azuredatabricks.net/api/2.0/clusters/list",
    );
    let (status, reply) = exchange(&mut Fake::new(), request);
    assert_eq!((status, &reply["error_code"]), (401, &json!(401)));
}

#[test]
fn an_oauth_token_names_its_client_and_expires() {
    let mut fake = Fake::new();
    fake.world
        .add_rule(Token::of("databricks.oauth").lifetime(Duration::from_secs(60)))
        .unwrap();
    let discovery = "https://accounts.cloud.databricks.com/oidc/accounts/a/.well-known/oauth-authorization-server";
    let (_, endpoints) = exchange(&mut fake, Request::new("GET", discovery));
    let request = Request::new("POST", endpoints["token_endpoint"].as_str().unwrap())
        .with_header("content-type", "application/x-www-form-urlencoded");
    let (status, refusal) = exchange(
        &mut fake,
        request.clone().with_body("grant_type=client_credentials"),
    );
    assert_eq!((status, &refusal["error"]), (401, &json!("invalid_client")));
    let (_, grant) = exchange(
        &mut fake,
        request.with_body("grant_type=client_credentials&client_id=deployer"),
    );
    fake.token = grant["access_token"].as_str().unwrap().to_owned();
    fake.wait(59);
    assert_eq!(
        (&grant["expires_in"], &fake.ok(ME, Value::Null)["userName"]),
        (&json!(60), &json!("deployer"))
    );
    fake.wait(1);
    assert_eq!(
        fake.send(ME, Value::Null),
        (
            403,
            json!({"error_code": 403, "message": "Invalid access token."})
        )
    );
}

#[test]
fn a_direct_client_is_sent_back_to_the_same_port() {
    let mut request = Request::new(
        "GET",
        "http://127.0.0.1/oidc/.well-known/oauth-authorization-server",
    );
    request.direct = true;
    let (_, endpoints) = exchange(
        &mut Fake::new(),
        request.with_header("host", "127.0.0.1:4000"),
    );
    assert_eq!(
        endpoints["token_endpoint"],
        "http://127.0.0.1:4000/oidc/v1/token"
    );
}

#[test]
fn an_entra_token_is_refused_in_its_last_30_seconds() {
    let mut fake = Fake::new();
    let claims =
        json!({"tid": "t", "appid": "app", "exp": fake.world.clock().epoch().as_second() + 100});
    fake.token = format!(
        "e30.{}.x",
        BASE64_URL_SAFE_NO_PAD.encode(claims.to_string())
    );
    fake.wait(69);
    assert_eq!(fake.ok(ME, Value::Null)["applicationId"], "app");
    fake.wait(2);
    assert_eq!(
        fake.refused(ME, Value::Null),
        "403 Token is expiring within 30 seconds."
    );
}

#[test]
fn a_personal_token_works_until_it_is_revoked_or_expires() {
    let mut fake = Fake::new();
    let [short, revoked] =
        [60, 600].map(|life| fake.ok("POST /token/create", json!({"lifetime_seconds": life})));
    fake.token = revoked["token_value"].as_str().unwrap().to_owned();
    fake.ok(
        "POST /token/delete",
        json!({"token_id": revoked["token_info"]["token_id"]}),
    );
    assert_eq!(fake.refused(ME, Value::Null), "403 Invalid access token.");
    fake.token = short["token_value"].as_str().unwrap().to_owned();
    assert_eq!(
        fake.get("/token/list")["token_infos"],
        json!([short["token_info"]])
    );
    fake.wait(60);
    assert_eq!(fake.refused(ME, Value::Null), "403 Invalid access token.");
    fake.token = fake.world.token("databricks.pat").unwrap();
    assert_eq!(fake.get("/token/list")["token_infos"], json!([]));
}

#[test]
fn a_block_is_never_given_a_second_way_to_sign_in() {
    let equipped = |blocks: &[&[&str]]| {
        let (mut setup, mut environment) = (Setup::default(), Environment::default());
        for block in blocks {
            let arguments = BTreeMap::from_iter(
                block
                    .iter()
                    .map(|name| (name.to_string(), Some("x".to_owned()))),
            );
            setup.blocks.push(("databricks".to_owned(), arguments));
        }
        Databricks.add_credentials(&setup, &mut environment);
        let names = environment
            .variables
            .keys()
            .map(|name| name.trim_start_matches("DATABRICKS_"));
        names
            .chain(environment.files.keys().map(String::as_str))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(equipped(&[]), "AUTH_TYPE HOST TOKEN");
    assert_eq!(
        equipped(&[&["account_id"]]),
        "ACCOUNT_ID AUTH_TYPE HOST TOKEN"
    );
    assert_eq!(
        equipped(&[&["profile"]]),
        "AUTH_TYPE HOST TOKEN .databrickscfg"
    );
    assert_eq!(
        equipped(&[&["client_id"], &["host"]]),
        "AUTH_TYPE CLIENT_ID CLIENT_SECRET HOST"
    );
    assert_eq!(equipped(&[&["client_id"], &["token"]]), "HOST");
    // A block that is bare, or left out, then reads the default profile, which a host in a variable would prevent.
    assert_eq!(
        equipped(&[&["host", "client_id"], &["host", "token"]]),
        ".databrickscfg"
    );
    assert_eq!(
        equipped(&[
            &["azure_use_msi", "azure_workspace_resource_id"],
            &["host", "token"]
        ]),
        ""
    );
}

#[test]
fn only_a_unified_host_answers_for_both_the_account_and_a_workspace() {
    let mut fake = Fake::new();
    fake.give(
        "databricks.account.host",
        json!({"unified": "acme.databricks.com"}),
    );
    for (host, statuses) in [
        ("accounts.cloud.databricks.com", [200, 400]),
        ("accounts.azuredatabricks.net", [200, 400]),
        ("accounts-team.cloud.databricks.com", [400, 200]),
        ("adb-1.1.azuredatabricks.net", [400, 200]),
        ("acme.databricks.com", [200, 200]),
    ] {
        fake.host = host.to_owned();
        let paths = ["accounts/a/scim/v2/Groups", "preview/scim/v2/Me"];
        let replies = paths.map(|path| fake.send(&format!("GET /api/2.0/{path}"), Value::Null));
        assert_eq!(replies.map(|it| it.0), statuses, "{host}");
    }
    fake.host = "accounts.cloud.databricks.com".to_owned();
    assert_eq!(
        fake.refused(
            "POST /workspace/mkdirs",
            json!({"path": "/a", "account_id": "a"})
        ),
        "400 /api/2.0/workspace/mkdirs is an API of a workspace, but accounts.cloud.databricks.com is the host of the account."
    );
}

#[test]
fn a_bare_block_gets_the_accounts_host_unless_another_block_is_for_the_account() {
    let host_beside = |other_host: &str| {
        let (mut setup, mut environment) = (Setup::default(), Environment::default());
        let other = BTreeMap::from([("host".to_owned(), Some(other_host.to_owned()))]);
        setup
            .blocks
            .extend([other, BTreeMap::new()].map(|block| ("databricks".to_owned(), block)));
        setup.types.insert("databricks_mws_networks".to_owned());
        Databricks.add_credentials(&setup, &mut environment);
        environment.variables["DATABRICKS_HOST"].clone()
    };
    let [account, workspace] =
        ["accounts", "dbc-squall"].map(|it| format!("https://{it}.cloud.databricks.com"));
    assert_eq!(host_beside(&workspace), account);
    assert_eq!(host_beside(&account), workspace);
}

#[test]
fn a_service_principal_of_the_account_signs_in_to_a_new_workspace_once_it_is_seen_there() {
    let mut fake = Fake::new();
    let sent = json!({"workspace_name": "a", "deployment_name": "a"});
    let workspace = fake.ok("POST /accounts/a/workspaces", sent)["workspace_id"].take();
    let id = fake.make(
        "/accounts/a/scim/v2/ServicePrincipals",
        json!({"applicationId": "ci"}),
    );
    let sign_in = |fake: &mut Fake, client: &str| {
        let request = Request::new("POST", "https://a.cloud.databricks.com/oidc/v1/token")
            .with_header("content-type", "application/x-www-form-urlencoded")
            .with_body(format!("grant_type=client_credentials&client_id={client}"));
        fake.world.exchange(request).status
    };
    assert_eq!(
        [sign_in(&mut fake, "ci"), sign_in(&mut fake, "from-outside")],
        [401, 200]
    );
    let mut client = fake.clone();
    let request = Request::new(
        "POST",
        "https://accounts.cloud.databricks.com/oidc/accounts/a/v1/token",
    )
    .with_header("content-type", "application/x-www-form-urlencoded")
    .with_body("grant_type=client_credentials&client_id=ci");
    let issued: Value = serde_json::from_slice(&client.world.exchange(request).body).unwrap();
    client.token = issued["access_token"].as_str().unwrap().to_owned();
    client.host = "a.cloud.databricks.com".to_owned();
    assert_eq!(
        client.refused(ME, Value::Null),
        format!("401 ci is not a member of workspace {workspace}.")
    );

    fake.lag("databricks.scim.service_principal", "databricks.oauth");
    let path = format!("/accounts/a/workspaces/{workspace}");
    fake.ok(&format!("POST {path}/metastores/m"), json!({}));
    fake.ok(
        &format!("PUT {path}/permissionassignments/principals/{id}"),
        json!({"permissions": ["USER"]}),
    );
    assert_eq!(sign_in(&mut fake, "ci"), 401);
    fake.wait(20);
    assert_eq!(sign_in(&mut fake, "ci"), 200);
}

#[test]
fn a_block_that_signs_in_through_entra_gets_a_host_in_azure() {
    let (mut setup, mut environment) = (Setup::default(), Environment::default());
    let block = BTreeMap::from([("auth_type".to_owned(), Some("azure-cli".to_owned()))]);
    setup.blocks.push(("databricks".to_owned(), block));
    Databricks.add_credentials(&setup, &mut environment);
    assert_eq!(
        environment.variables["DATABRICKS_HOST"],
        "https://dbc-squall.azuredatabricks.net"
    );
}
