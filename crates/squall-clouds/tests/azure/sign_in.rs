use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use squall_clouds::azure::{CALLER_ID, TENANT_ID};
use squall_clouds::{Request, jwt_claims};

use crate::{APP, Azure, CLIENT, PRINCIPAL, bearing, parsed};

const GRAPH: &str = "scope=https://graph.microsoft.com/.default";
const GITHUB: &str =
    "https://pipelines.actions.githubusercontent.com/a/idtoken?audience=api://AzureADTokenExchange";
const DEVOPS: &str =
    "https://dev.azure.com/o/p/_apis/distributedtask/hubs/build/plans/1/jobs/2/oidctoken";

fn form(path: &str, fields: &str) -> Request {
    Request::new(
        "POST",
        &format!("https://login.microsoftonline.com/{TENANT_ID}/oauth2/{path}"),
    )
    .with_header("content-type", "application/x-www-form-urlencoded")
    .with_body(format!("grant_type=client_credentials&{fields}"))
}

fn sign_in(azure: &mut Azure, proof: &str) -> (u16, Value) {
    parsed(azure.0.exchange(form(
        "v2.0/token",
        &format!("client_id={CLIENT}&{GRAPH}&{proof}"),
    )))
}

/// The object id in the token, or the number of the AADSTS error.
fn outcome(azure: &mut Azure, proof: &str) -> Value {
    let (_, reply) = sign_in(azure, proof);
    reply["access_token"]
        .as_str()
        .map_or(reply["error_codes"][0].clone(), |it| {
            jwt_claims(it).unwrap()["oid"].clone()
        })
}

fn assertion(jwt: &str) -> String {
    format!(
        "client_assertion_type=urn:ietf:params:oauth:client-assertion-type:jwt-bearer&client_assertion={jwt}"
    )
}

#[test]
fn an_assertion_is_good_until_it_expires() {
    let mut azure = Azure::new();
    let proof = assertion(&azure.token("id_token"));
    azure.wait(599);
    assert_eq!(outcome(&mut azure, &proof), CALLER_ID);
    azure.wait(1);
    let (status, reply) = sign_in(&mut azure, &proof);
    assert_eq!(
        (status, &reply["error"], &reply["timestamp"]),
        (
            401,
            &json!("invalid_client"),
            &json!("2030-01-01 00:10:00Z")
        )
    );
    let start = "AADSTS700024: Client assertion is not within its valid time range. Current time: \
                 2030-01-01T00:10:00.0000000Z, assertion valid from 2030-01-01T00:00:00.0000000Z, expiry time";
    assert!(
        reply["error_description"]
            .as_str()
            .unwrap()
            .starts_with(start),
        "{reply}"
    );
}

#[test]
fn a_secret_that_squall_made_expires() {
    let mut azure = Azure::new();
    let proof = format!("client_secret={}", azure.token("client_secret"));
    assert_eq!(outcome(&mut azure, &proof), CALLER_ID);
    azure.wait(180 * 24 * 3600);
    assert_eq!(outcome(&mut azure, &proof), 7000222);
}

#[test]
fn a_bad_form_gets_the_number_of_its_mistake() {
    let mut azure = Azure::new();
    assert_eq!(outcome(&mut azure, "client_secret="), 7000216);
    assert_eq!(outcome(&mut azure, &assertion("not.a.jwt")), 50027);
    assert_eq!(outcome(&mut azure, "client_assertion=x"), 900144);
    assert_eq!(
        outcome(&mut azure, "client_assertion=x&client_assertion_type=saml"),
        90023
    );
    let (_, reply) = parsed(azure.0.exchange(form(
        "v2.0/token",
        "client_id=a&client_secret=b&scope=User.Read",
    )));
    assert_eq!(reply["error_codes"][0], 1002012);
}

#[test]
fn each_service_takes_only_its_own_tokens_and_only_in_time() {
    let account = "subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/a";
    let services = [
        (
            "https://graph.microsoft.com",
            "graph.microsoft.com/beta/users".to_owned(),
            "the token is expired",
        ),
        (
            "https://management.core.windows.net/",
            format!("management.azure.com/{account}"),
            "ExpiredAuthenticationToken",
        ),
        (
            "https://storage.azure.com/",
            "a.blob.core.windows.net/c?restype=container&comp=list".to_owned(),
            "is expired",
        ),
    ];
    for (resource, own, expired) in &services {
        let mut azure = Azure::new();
        let request = form("token", &format!("resource={resource}"))
            .with_header("authorization", "Basic YTpi");
        let (_, reply) = parsed(azure.0.exchange(request));
        assert_eq!(
            (&reply["expires_in"], &reply["expires_on"]),
            (&json!("3599"), &json!("1893459599"))
        );
        let call = |azure: &mut Azure, url: &str, token: &str| {
            azure.0.exchange(bearing(Request::new("GET", url), token))
        };
        let token = reply["access_token"].as_str().unwrap();
        for (_, url, _) in &services {
            assert_eq!(
                call(&mut azure, url, token).status,
                if url == own { 200 } else { 401 },
                "{resource} at {url}"
            );
        }
        assert_eq!(call(&mut azure, own, "garbage").status, 401);
        azure.wait(3599);
        let refusal = call(&mut azure, own, token);
        assert!(
            refusal.status == 401 && refusal.text().contains(expired),
            "{refusal:?}"
        );
        let symptoms = &azure
            .0
            .clouds()
            .token("azure.access_token")
            .unwrap()
            .symptoms;
        assert!(
            symptoms
                .iter()
                .any(|symptom| symptom.is_in(&refusal.text()))
        );
    }
}

#[test]
fn a_registered_client_needs_a_current_password_that_entra_has_heard_of() {
    let mut azure = Azure::peopled();
    azure.lag("azure.graph.password", "azure.entra");
    let asked = json!({"passwordCredential": {"endDateTime": "2030-01-01T00:01:00Z"}});
    let password = azure.ok(&format!("POST /applications/{APP}/addPassword"), asked);
    let proof = format!("client_secret={}", password["secretText"].as_str().unwrap());
    assert_eq!(outcome(&mut azure, &proof), 7000215);
    azure.wait(10);
    assert_eq!(outcome(&mut azure, &proof), PRINCIPAL);
    assert_eq!(outcome(&mut azure, "client_secret=other"), 7000215);
    azure.wait(50);
    assert_eq!(outcome(&mut azure, &proof), 7000222);
    azure.ok(
        &format!("DELETE /servicePrincipals/{PRINCIPAL}"),
        Value::Null,
    );
    assert_eq!(outcome(&mut azure, &proof), 7000229);
    azure.ok(&format!("DELETE /applications/{APP}"), Value::Null);
    assert_eq!(outcome(&mut azure, &proof), 700016);
}

#[test]
fn a_certificate_is_known_by_its_thumbprint() {
    let mut azure = Azure::peopled();
    // The SHA-1 of "abc", which stands for the certificate's bytes.
    let parts = [
        json!({"x5t": "qZk-NkcGgWq6PiVxeFDCbJzQ2J0"}),
        json!({"iss": CLIENT}),
        json!("signature"),
    ];
    let proof = assertion(
        &parts
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
            .join("."),
    );
    assert_eq!(outcome(&mut azure, &proof), 700027);
    let key = BASE64_STANDARD
        .encode("-----BEGIN CERTIFICATE-----\r\nYW\r\nJj\r\n-----END CERTIFICATE-----\r\n");
    let certificate = json!({"key": key, "endDateTime": "2030-01-01T00:01:00Z"});
    azure.ok(
        &format!("PATCH /applications/{APP}"),
        json!({"keyCredentials": [certificate]}),
    );
    assert_eq!(outcome(&mut azure, &proof), PRINCIPAL);
    azure.wait(60);
    assert_eq!(outcome(&mut azure, &proof), 700027);
}

#[test]
fn a_federated_credential_trusts_one_subject_of_one_issuer() {
    let mut azure = Azure::peopled();
    let (_, reply) = parsed(
        azure
            .0
            .exchange(bearing(Request::new("GET", GITHUB), "opaque")),
    );
    let (github, devops) = (
        assertion(reply["value"].as_str().unwrap()),
        assertion(&azure.token("id_token")),
    );
    let trust = json!({
        "object_id": APP, "display_name": "main", "issuer": "https://token.actions.githubusercontent.com",
        "subject": "repo:example/infrastructure:ref:refs/heads/main",
    });
    azure.give("graph.federated_credential", trust);
    assert_eq!(
        [outcome(&mut azure, &github), outcome(&mut azure, &devops)],
        [json!(PRINCIPAL), json!(700213)]
    );
}

#[test]
fn a_flexible_credential_trusts_the_claims_that_match() {
    let post = format!("POST /applications/{APP}/federatedIdentityCredentials");
    let credential = |expression: &str| {
        json!({
            "name": "flexible", "issuer": "https://vstoken.dev.azure.com/example",
            "claimsMatchingExpression": {"value": expression, "languageVersion": 1},
        })
    };
    for (expression, expected) in [
        ("claims['sub'] matches 'sc://example/*'", json!(PRINCIPAL)),
        ("claims['sub'] eq 'sc://example/*'", json!(700213)),
        (
            "claims['sub'] matches '*' and claims['ref'] matches '*'",
            json!(700213),
        ),
    ] {
        let mut azure = Azure::peopled();
        azure.ok(&post, credential(expression));
        let proof = assertion(&azure.token("id_token"));
        assert_eq!(outcome(&mut azure, &proof), expected, "{expression}");
    }
    Azure::peopled().refused(
        &post,
        credential("sub = 1"),
        400,
        "claimsMatchingExpression",
    );
}

#[test]
fn a_request_token_ends_with_its_job() {
    for request in [
        Request::new("GET", GITHUB),
        Request::new("POST", &format!("{DEVOPS}?serviceConnectionId=1")),
    ] {
        let mut azure = Azure::new();
        let status = |azure: &mut Azure, token: &str| {
            azure.0.exchange(bearing(request.clone(), token)).status
        };
        let first = azure.token("request_token");
        assert_eq!(status(&mut azure, &first), 200);
        azure.0.call("azure.ci.EndJob", json!({})).unwrap().unwrap();
        let second = azure.token("request_token");
        assert_eq!(
            [
                status(&mut azure, &first),
                status(&mut azure, &second),
                status(&mut azure, "")
            ],
            [401, 200, 401]
        );
    }
    assert_eq!(
        Azure::new()
            .0
            .exchange(bearing(Request::new("GET", DEVOPS), "opaque"))
            .status,
        405
    );
}

#[test]
fn a_given_machine_has_only_the_identities_that_it_lists() {
    let mut azure = Azure::new();
    let ask = |azure: &mut Azure, more: &str| {
        let url = format!(
            "http://169.254.169.254/metadata/identity/oauth2/token?api-version=2018-02-01&resource=r{more}"
        );
        let (status, reply) = parsed(
            azure
                .0
                .exchange(Request::new("GET", &url).with_header("metadata", "true")),
        );
        if status == 200 {
            reply["client_id"].clone()
        } else {
            reply["error_description"].clone()
        }
    };
    assert_eq!(ask(&mut azure, "&client_id=c"), "c");
    azure.give("imds.machine", json!({"user_assigned": ["a", "b"]}));
    assert_eq!(ask(&mut azure, "&client_id=b"), "b");
    assert_eq!(
        [ask(&mut azure, "&client_id=c"), ask(&mut azure, "")],
        ["Identity not found"; 2]
    );
}
