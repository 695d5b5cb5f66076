//! A recording's credentials are missing, masked or expired. Each request gets one that its fake takes.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::json;
use squall_clouds::{Request, World, azure, jwt_claims};

/// The kind of token that each cloud's calls carry, by how the names of its operations start.
const TOKENS: [(&str, &str); 4] = [
    ("aws.", "aws.sts.session"),
    ("azure.", azure::ACCESS_TOKEN),
    ("databricks.", "databricks.oauth"),
    ("ibm.", "ibm.iam.access_token"),
];

pub fn token_kind(op: &str) -> Option<&'static str> {
    TOKENS
        .iter()
        .find(|(cloud, _)| op.starts_with(cloud))
        .map(|(_, kind)| *kind)
}

/// A token of Entra's for the principal with this object id. It never expires.
pub fn as_principal(request: Request, object_id: &str) -> Request {
    let claims = json!({"tid": azure::TENANT_ID, "appid": azure::CLIENT_ID, "oid": object_id});
    let payload = BASE64_URL_SAFE_NO_PAD.encode(claims.to_string());
    request.with_header("authorization", &format!("Bearer e30.{payload}.e30"))
}

/// The object id in the token of a recorded request, if the recording has kept that.
pub fn principal_of(request: &Request) -> Option<String> {
    Some(jwt_claims(request.bearer()?)?["oid"].as_str()?.to_owned())
}

/// `signs_in` says that the call asks for a token, with a secret that is in its body or in a `Basic` header.
pub fn sign(world: &mut World, op: &str, mut request: Request, signs_in: bool) -> Request {
    if op.starts_with("aws.") {
        // The signature names the region and the service, and the fake checks no more of it.
        request.headers.remove("x-amz-security-token");
        if request
            .header("authorization")
            .is_some_and(|it| !it.contains("Credential="))
        {
            request.headers.remove("authorization");
        }
        return request;
    }
    match token_kind(op)
        .filter(|_| !signs_in)
        .map(|kind| world.token(kind))
    {
        Some(Ok(token)) => request.with_header("authorization", &format!("Bearer {token}")),
        _ => request,
    }
}
