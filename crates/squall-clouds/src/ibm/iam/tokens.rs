//! Logging in, and the tokens that it gives.

use std::time::Duration;

use serde_json::{Value, json};

use super::{IAM, declared, service_ids};
use crate::ibm::errors::unauthorized;
use crate::ibm::{ACCOUNT, Service, required};
use crate::{Answer, Call, Catalog, Error, Issued, Kind, Object, Reply, TokenKind, fields};

const ACCESS_TOKEN: &str = "ibm.iam.access_token";
const REFRESH_TOKEN: &str = "ibm.iam.refresh_token";

/// The id of an API key, under its value. It outlives the key, so that a deleted key is not taken for the user's.
const KEY_VALUE: Kind<String> = Kind::new("ibm.iam.api_key_value");

/// The Cloud Foundry login that older providers also make.
const UAA: Service = Service(
    "uaa",
    &[
        "*iam.cloud.ibm.com/cloudfoundry/login/{region}",
        "*iam.cloud.ibm.com",
    ],
);

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            IAM.op(
                "CreateToken",
                &["POST /identity/token", "POST /oidc/token"],
                create,
            )
            .public(),
            UAA.op("CreateToken", &["POST /oauth/token"], create_uaa)
                .public(),
        ])
        .objects([Object::new(KEY_VALUE).bookkeeping()])
        .tokens([
            TokenKind::new(ACCESS_TOKEN, Duration::from_secs(3600))
                .fresh(|call| issue(call, ACCESS_TOKEN, &user()).token)
                .symptom("The IAM token is expired")
                .symptom("Unable to refresh auth token"),
            TokenKind::new(REFRESH_TOKEN, Duration::from_secs(72 * 3600))
                .fresh(|call| issue(call, REFRESH_TOKEN, &user()).token)
                .symptom("Provided refresh token is expired"),
        ])
}

/// The claims of the account's one user.
pub(in crate::ibm) fn user() -> Value {
    json!({"id": "IBMid-550000SQ11", "sub": "user@example.com", "email": "user@example.com"})
}

pub(in crate::ibm) fn is_service_id(caller: &Value) -> bool {
    caller["sub_type"] == "ServiceId"
}

/// The claims that say who a token is for.
fn identity(claims: &Value) -> Value {
    ["id", "sub", "sub_type", "email"]
        .into_iter()
        .filter_map(|name| Some((name, claims.get(name)?.clone())))
        .collect()
}

fn issue(call: &mut Call<'_>, kind: &str, identity: &Value) -> Issued {
    let mut claims = identity.clone();
    claims["iam_id"] = identity["id"].clone();
    claims["account"] = json!({"bss": ACCOUNT});
    // Clients read the name of the cloud from the issuer, wherever they were pointed.
    claims["iss"] = "https://iam.cloud.ibm.com/identity".into();
    call.issue(kind, None, claims)
}

pub(in crate::ibm) fn authenticate(call: &mut Call<'_>) -> Result<Value, Error> {
    let token = call
        .request
        .bearer()
        .ok_or_else(|| unauthorized(call.op, "is missing"))?;
    let checked = call.check(token).filter(|checked| {
        checked
            .kind
            .as_deref()
            .is_none_or(|kind| kind == ACCESS_TOKEN)
    });
    match checked {
        Some(checked) if checked.valid => Ok(identity(&checked.claims)),
        Some(_) => Err(unauthorized(call.op, "is expired")),
        None => Err(unauthorized(call.op, "is not valid")),
    }
}

fn create(call: &mut Call<'_>) -> Answer {
    let identity = match &*required(call, "grant_type")? {
        "urn:ibm:params:oauth:grant-type:apikey" => owner_of_key(call, &required(call, "apikey")?)?,
        "refresh_token" | "urn:ibm:params:oauth:grant-type:delegated-refresh-token" => {
            refresher(call)?
        }
        _ => return Err(Error::new(400, "BXNIM0103E", "Unsupported grant type.")),
    };
    let (access, refresh) = (
        issue(call, ACCESS_TOKEN, &identity),
        issue(call, REFRESH_TOKEN, &identity),
    );
    // A kubeconfig's token is made from one that the client has had delegated to the Kubernetes Service.
    if call.params["response_type"] == "delegated_refresh_token" {
        return Ok(Reply::ok(json!({"delegated_refresh_token": refresh.token})));
    }
    Ok(Reply::ok(json!({
        "access_token": access.token,
        "refresh_token": refresh.token,
        "token_type": "Bearer",
        "expires_in": access.lifetime.as_secs(),
        "expiration": access.expires.as_second(),
        "scope": "ibm openid",
    })))
}

/// A new access token for these claims.
pub(in crate::ibm) fn access_token(call: &mut Call<'_>, identity: &Value) -> String {
    issue(call, ACCESS_TOKEN, identity).token
}

pub(super) fn remember_key(call: &mut Call<'_>, key: &Value) {
    call.put_implicit(
        KEY_VALUE,
        fields::text(key, "apikey"),
        &fields::plain(key, "id"),
    );
}

/// The claims of whoever an API key belongs to. A key that this run never made is the user's.
pub(in crate::ibm) fn owner_of_key(call: &mut Call<'_>, value: &str) -> Result<Value, Error> {
    let Some(key_id) = call.newest(KEY_VALUE, value) else {
        return Ok(user());
    };
    let unknown = || Error::new(400, "BXNIM0415E", "Provided API key could not be found.");
    let key = call
        .reference(declared("api_key").stored(), &key_id)
        .ok_or_else(unknown)?;
    let Some(id) = fields::text(&key, "iam_id").strip_prefix("iam-") else {
        return Ok(user());
    };
    let owner = call
        .reference(service_ids::SERVICE_ID, id)
        .ok_or_else(unknown)?;
    Ok(json!({"id": owner.iam_id(), "sub": id, "sub_type": "ServiceId"}))
}

/// A refresh token can be used again: each client of a provider starts from its own copy of the first.
fn refresher(call: &mut Call<'_>) -> Result<Value, Error> {
    let token = required(call, "refresh_token")?;
    match call.check(&token).filter(|checked| checked.kind.is_some()) {
        None => Ok(user()),
        Some(checked) if checked.kind.as_deref() != Some(REFRESH_TOKEN) => Err(Error::new(
            400,
            "BXNIM0407E",
            "Provided refresh token is invalid.",
        )),
        Some(checked) if checked.valid => Ok(identity(&checked.claims)),
        Some(_) => Err(Error::new(
            400,
            "BXNIM0408E",
            "Provided refresh token is expired.",
        )),
    }
}

/// No service that is served here reads a Cloud Foundry token.
fn create_uaa(call: &mut Call<'_>) -> Answer {
    required(call, "grant_type")?;
    Ok(Reply::ok(
        json!({"access_token": "uaa-access", "refresh_token": "uaa-refresh", "token_type": "bearer"}),
    ))
}

pub(super) fn give_key(call: &mut Call<'_>) -> Answer {
    let (key, name) = (required(call, "key")?, required(call, "service_id")?);
    let known = call
        .scan(None, service_ids::SERVICE_ID, "", |it| {
            it["name"] == name || it["id"] == name
        })
        .pop();
    let id = known.map_or_else(
        || service_ids::add(call, name, String::new()).id,
        |(id, _)| id,
    );
    let sent = json!({"name": "given", "apikey": key, "iam_id": format!("iam-{id}")});
    declared("api_key").create(call, sent)?;
    Ok(Reply::ok(json!({"service_id": id})))
}
