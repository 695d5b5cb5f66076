//! Security Token Service.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{ACCOUNT, Caller, SESSION, SIGNATURE, SIGNATURE_WINDOW};
use super::iam::{self, ACCESS_KEY, ROLE};
use super::{Arn, Row, date, input, operations, reply, text};
use crate::{Answer, Call, Catalog, Error, TokenKind};

/// The kind of token that a CI system or a cluster gives a job, to trade for a session.
const WEB_IDENTITY: &str = "aws.sts.web_identity";
const HOUR: Duration = Duration::from_secs(3600);

const SIGNED: &[Row] = &[
    ("AssumeRole", assume_role),
    ("GetCallerIdentity", get_caller_identity),
    ("GetAccessKeyInfo", get_access_key_info),
    ("GetFederationToken", get_federation_token),
    ("GetSessionToken", get_session_token),
];
const UNSIGNED: &[Row] = &[("AssumeRoleWithWebIdentity", assume_role_with_web_identity)];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Assume {
    role_arn: String,
    role_session_name: String,
    duration_seconds: Option<i64>,
    source_identity: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SessionTag {
    key: String,
}

pub(super) fn catalog() -> Catalog {
    let session = TokenKind::new(SESSION, HOUR)
        .fresh(|call| call.issue(SESSION, None, identity(&Caller::of(call))).token)
        .symptom("The security token included in the request is expired")
        .symptom("The provided token has expired")
        .symptom("RequestExpired*Request has expired");
    let web_identity = TokenKind::new(WEB_IDENTITY, HOUR)
        .fresh(|call| {
            call.issue(
                WEB_IDENTITY,
                None,
                json!({"sub": "job", "aud": "sts.amazonaws.com"}),
            )
            .token
        })
        .symptom("Token expired: current date/time");
    let signature = TokenKind::new(SIGNATURE, SIGNATURE_WINDOW.unsigned_abs())
        .symptom("Signature expired: * is now earlier than")
        .symptom("Signature not yet current");
    Catalog::default()
        .operations(operations("sts", SIGNED))
        .operations(operations("sts", UNSIGNED).map(|operation| operation.public()))
        .tokens([session, web_identity, signature])
        .data_sources(["aws_caller_identity"])
}

fn get_caller_identity(call: &mut Call<'_>) -> Answer {
    let caller = Caller::of(call);
    reply(json!({"Account": caller.account, "Arn": caller.arn, "UserId": caller.user_id}))
}

fn get_session_token(call: &mut Call<'_>) -> Answer {
    let seconds = call.maybe("DurationSeconds")?.unwrap_or(43_200);
    reply(json!({"Credentials": credentials(call, seconds, identity(&Caller::of(call)))}))
}

/// A key that the fake did not make is in the default account, where it would also be let in.
fn get_access_key_info(call: &mut Call<'_>) -> Answer {
    let id: String = call.param("AccessKeyId")?;
    let key = call.newest(ACCESS_KEY, &id).unwrap_or_default();
    let account = Arn::parse(text(&key, "UserArn")).map_or(ACCOUNT, |arn| arn.account);
    reply(json!({"Account": account}))
}

fn get_federation_token(call: &mut Call<'_>) -> Answer {
    let name: String = call.param("Name")?;
    let seconds = call.maybe("DurationSeconds")?.unwrap_or(43_200);
    iam::check_session_policy(call)?;
    tag_keys(call)?;
    let caller = Caller::of(call);
    let arn = format!(
        "arn:{}:sts::{}:federated-user/{name}",
        caller.partition(),
        caller.account
    );
    let user_id = format!("{}:{name}", caller.account);
    let credentials = credentials(call, seconds, json!({"arn": arn, "user_id": user_id}));
    reply(
        json!({"Credentials": credentials, "FederatedUser": {"Arn": arn, "FederatedUserId": user_id}}),
    )
}

fn invalid_parameter(message: &str) -> Error {
    Error::new(400, "InvalidParameterValue", message)
}

/// The keys of the request's session tags, in lower case.
fn tag_keys(call: &Call<'_>) -> Result<BTreeSet<String>, Error> {
    let tags: Vec<SessionTag> = input::list(call, "Tags")?;
    let keys: BTreeSet<_> = tags.iter().map(|tag| tag.key.to_lowercase()).collect();
    if keys.len() < tags.len() {
        return Err(invalid_parameter(
            "Duplicate tag keys found. Please note that Tag keys are case insensitive.",
        ));
    }
    Ok(keys)
}

/// The keys of the tags that a new session will pass on: the caller's, and those that the request marks.
fn transitive_tags(call: &Call<'_>) -> Result<Vec<String>, Error> {
    let keys = tag_keys(call)?;
    let marked: Vec<String> = input::list(call, "TransitiveTagKeys")?;
    let marked: Vec<_> = marked.iter().map(|key| key.to_lowercase()).collect();
    if !marked.iter().all(|key| keys.contains(key)) {
        return Err(invalid_parameter(
            "The specified transitive tag key must be included in the requested tags.",
        ));
    }
    let inherited = Caller::of(call).transitive_tags;
    if inherited.iter().any(|key| keys.contains(key)) {
        return Err(invalid_parameter(
            "One of the specified transitive tag keys can't be set because it conflicts with a transitive tag key from \
             the calling session.",
        ));
    }
    Ok([inherited, marked].concat())
}

fn assume_role(call: &mut Call<'_>) -> Answer {
    let caller = Caller::of(call).arn;
    let denial = |role: &str| {
        format!("User: {caller} is not authorized to perform: sts:AssumeRole on resource: {role}")
    };
    reply(assume(call, denial)?)
}

fn assume_role_with_web_identity(call: &mut Call<'_>) -> Answer {
    let token: String = call.param("WebIdentityToken")?;
    let checked = call.check(&token);
    if let Some(checked) = checked.as_ref().filter(|checked| !checked.valid) {
        let (now, end) = (checked.now.as_second(), checked.expires.as_second());
        let message = format!(
            "Token expired: current date/time {now} must be before the expiration date/time {end}"
        );
        return Err(Error::new(400, "ExpiredTokenException", message));
    }
    let mut session = assume(call, |_| {
        "Not authorized to perform sts:AssumeRoleWithWebIdentity".to_owned()
    })?;
    session["SubjectFromWebIdentityToken"] =
        json!(checked.as_ref().map(|checked| text(&checked.claims, "sub")));
    reply(session)
}

/// A role that this run knows nothing of is taken to exist, so that a configuration's own `assume_role` works.
fn assume(call: &mut Call<'_>, denial: impl Fn(&str) -> String) -> Result<Value, Error> {
    let request: Assume = call.input()?;
    let (role_arn, session) = (request.role_arn, request.role_session_name);
    let seconds = request.duration_seconds.unwrap_or(3600);
    let transitive_tags = transitive_tags(call)?;
    iam::check_session_policy(call)?;
    let invalid = |message: String| Error::new(400, "ValidationError", message);
    let arn =
        Arn::iam(&role_arn, "role").ok_or_else(|| invalid(format!("{role_arn} is invalid")))?;
    let (key, mut role_id) = (
        iam::key(arn.account, arn.name()),
        iam::standing_id("AROA", &role_arn),
    );
    if call.ever_existed(ROLE, &key) {
        let role = call
            .reference(ROLE, &key)
            .ok_or_else(|| Error::new(403, "AccessDenied", denial(&role_arn)))?;
        if role["MaxSessionDuration"]
            .as_i64()
            .is_some_and(|longest| seconds > longest)
        {
            let message =
                "The requested DurationSeconds exceeds the MaxSessionDuration set for this role.";
            return Err(invalid(message.to_owned()));
        }
        text(&role, "RoleId").clone_into(&mut role_id);
    }
    let partition = role_arn.split(':').nth(1).unwrap_or_default();
    let assumed = format!(
        "arn:{partition}:sts::{}:assumed-role/{}/{session}",
        arn.account,
        arn.name()
    );
    let user_id = format!("{role_id}:{session}");
    let mut claims = json!({"arn": assumed, "user_id": user_id});
    if !transitive_tags.is_empty() {
        claims["transitive_tags"] = transitive_tags.into();
    }
    Ok(json!({
        "Credentials": credentials(call, seconds, claims),
        "AssumedRoleUser": {"Arn": assumed, "AssumedRoleId": user_id},
        "SourceIdentity": request.source_identity,
    }))
}

fn identity(caller: &Caller) -> Value {
    json!({"arn": caller.arn, "user_id": caller.user_id})
}

fn credentials(call: &mut Call<'_>, seconds: i64, identity: Value) -> Value {
    let issued = call.issue(
        SESSION,
        Some(Duration::from_secs(seconds.unsigned_abs())),
        identity,
    );
    json!({
        "AccessKeyId": iam::unique_id(call, "ASIA", 20),
        "SecretAccessKey": call.hex(40),
        "SessionToken": issued.token,
        "Expiration": date(issued.expires),
    })
}
