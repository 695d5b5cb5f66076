//! Whatever is sent to an operation, it answers, or refuses in its service's own envelope.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use squall_clouds::{Request, Response};

use crate::{APP, Azure, CLIENT, GROUP, PRINCIPAL, USER, bearing};

const ROUNDS: usize = 60;

const NAMES: &str = "id appId displayName mailNickname userPrincipalName passwordProfile name issuer subject \
    audiences api web info appRoles oauth2PermissionScopes identifierUris groupTypes visibility isEnabled \
    keyCredentials key keyId passwordCredential passwordCredentials startDateTime endDateTime principalId appRoleId \
    @odata.id @odata.type owners@odata.bind members@odata.bind $filter $top $count $skiptoken grant_type client_id \
    client_secret scope client_assertion client_assertion_type resource audience authorization_endpoint prefix \
    marker maxresults snapshot se $select $expand $orderby scheduleInfo expiration duration templateId ipRanges \
    conditions locations rules value accessPackageResource invitedUserEmailAddress";
const HEADERS: &str = "x-ms-lease-id x-ms-proposed-lease-id x-ms-lease-duration x-ms-meta-a x-ms-delete-snapshots \
    x-ms-blob-content-type if-match if-none-match content-type authorization";

/// What lets a call past the first checks, so that the rest are reached.
fn plausible() -> Value {
    json!({
        "displayName": "a", "mailNickname": "a", "userPrincipalName": "a@example.com", "passwordProfile": {},
        "name": "a", "issuer": "a", "subject": "a", "@odata.id": USER, "principalId": USER, "appRoleId": APP,
        "appId": CLIENT, "keyId": APP, "grant_type": "client_credentials", "client_id": CLIENT, "client_secret": "a",
        "scope": "a/.default", "resource": "a", "api-version": "1",
        "action": "adminAssign", "groupId": GROUP, "accessId": "member", "rolePermissions": [{}],
        "roleDefinitionId": "62e90394-69f5-4237-9190-012177145e10", "@odata.type": "#microsoft.graph.ipNamedLocation",
        "invitedUserEmailAddress": "a@example.org", "inviteRedirectUrl": "a", "state": "disabled", "conditions": {"a": 1},
    })
}

fn text() -> impl Strategy<Value = String> {
    let telling = [
        APP,
        CLIENT,
        PRINCIPAL,
        GROUP,
        USER,
        "",
        "-1",
        "15",
        "9223372036854775807",
        "*",
        "a@b",
        "YWJj",
        "é.é.é",
        "Basic é",
        "e30.eyJleHAiOjFlMzAwLCJuYmYiOi0xZTMwMH0.",
        "9999-12-30T00:00:00Z",
        "a/any(x:not (x in (1,'",
        "<&\0>",
        "SharedKey :",
        "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "application/x-www-form-urlencoded",
    ];
    let noise = vec(any::<char>(), 0..8).prop_map(String::from_iter);
    prop_oneof![3 => select(telling.to_vec()).prop_map(str::to_owned), 1 => noise]
}

fn name(names: &'static str) -> impl Strategy<Value = &'static str> {
    select(names.split(' ').collect::<Vec<_>>())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((name(NAMES), inner), 0..3).prop_map(Value::from_iter)
        ]
    })
}

fn body() -> impl Strategy<Value = Vec<u8>> {
    let spoilt = vec((name(NAMES), value()), 0..4).prop_map(|changes| {
        let mut body = plausible();
        changes
            .into_iter()
            .for_each(|(name, value)| body[name] = value);
        body.to_string().into_bytes()
    });
    prop_oneof![6 => spoilt, 1 => value().prop_map(|it| it.to_string().into_bytes()), 1 => vec(any::<u8>(), 0..20)]
}

/// Fills a route's captures: mostly with the object that the segment before it asks for.
fn path(route: &str, junk: Option<&str>) -> String {
    let mut segments: Vec<String> = Vec::new();
    for segment in route.replacen("*.", "account.", 1).split('/') {
        let Some((_, query)) = segment
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
        else {
            segments.push(segment.to_owned());
            continue;
        };
        let known = [
            ("applications", APP),
            ("servicePrincipals", PRINCIPAL),
            ("groups", GROUP),
        ];
        let id = known
            .iter()
            .find(|(before, _)| segments.last().unwrap() == before)
            .map_or(USER, |(_, id)| id);
        segments.push(format!(
            "{}{query}",
            junk.map_or(id.to_owned(), |junk| format!("x{}", encoded(junk)))
        ));
    }
    segments.join("/")
}

fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn has_own_envelope(op: &str, request: &Request, response: &Response) -> bool {
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    match op.split('.').nth(1).unwrap() {
        "entra" => body["error"].is_string() && body["error_codes"][0].is_number(),
        "imds" => body["error_description"].is_string(),
        "github" | "devops" => body["typeKey"].is_string(),
        "table" => body["odata.error"]["code"].is_string(),
        "vault" if op.ends_with("Ping") => true,
        "blob" | "dfs" | "file" | "queue" => {
            response.headers.contains_key("x-ms-error-code")
                && (request.method == "HEAD" || response.text().ends_with("</Error>"))
        }
        _ => body["error"]["code"].is_string(),
    }
}

/// A fake may give up on a parameter that it does not honour, but never on the operation.
fn is_unserved(message: &str) -> bool {
    message.contains("NotServed") && !message.contains("does not honour")
}

#[test]
fn no_request_gets_a_panic_or_a_500() {
    let mut start = Azure::peopled();
    start.give(
        "blob.blob",
        json!({"account": "account", "container": USER, "name": USER}),
    );
    start.give(
        "graph.member",
        json!({"group_object_id": GROUP, "member_object_id": USER}),
    );
    let token = start.token("access_token");
    let parts = (
        proptest::option::weighted(0.1, text()),
        vec((name(NAMES), text()), 0..2),
        vec((name(HEADERS), text()), 0..3),
        body(),
    );
    let (mut runner, mut accepted, mut refused) = (TestRunner::deterministic(), 0, 0);
    for operation in start
        .0
        .clouds()
        .operations()
        .filter(|operation| operation.name.starts_with("azure."))
    {
        let (op, mut world) = (&operation.name, start.0.clone());
        for round in 0..ROUNDS {
            let (junk, query, headers, body) = parts.new_tree(&mut runner).unwrap().current();
            if round % 10 == 0 || operation.routes.is_empty() {
                let refusal = world
                    .call(op, serde_json::from_slice(&body).unwrap_or_default())
                    .unwrap()
                    .err();
                assert!(
                    refusal
                        .as_ref()
                        .is_none_or(|it| it.status < 500 && !is_unserved(&format!("{it:?}"))),
                    "{op}: {refusal:?}"
                );
                continue;
            }
            let (method, route) = operation.routes[round % operation.routes.len()]
                .split_once(' ')
                .unwrap();
            let mut request =
                Request::new(&method.replace('*', "POST"), &path(route, junk.as_deref()))
                    .with_body(body);
            request.query.extend(
                query
                    .iter()
                    .filter(|(name, _)| !route.contains(&format!("?{name}=")))
                    .map(|(name, value)| format!("&{name}={}", encoded(value))),
            );
            let request = bearing(request, &token)
                .with_header("metadata", "true")
                .with_header("x-ms-lease-duration", "-1");
            let request = headers.iter().fold(request, |request, (name, value)| {
                request.with_header(name, value)
            });
            assert_eq!(world.clouds().identify(&request).op, *op, "{request}");
            let response = world.exchange(request.clone());
            let sound = response.status < 500 && !is_unserved(&response.text());
            assert!(
                sound && (response.status < 300 || has_own_envelope(op, &request, &response)),
                "{request:?}: {response:?}"
            );
            *if response.status < 300 {
                &mut accepted
            } else {
                &mut refused
            } += 1;
        }
    }
    assert!(
        accepted > 500 && refused > 500,
        "the fuzz is one-sided: {accepted} accepted, {refused} refused"
    );
}
