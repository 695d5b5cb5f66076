//! Each service's error envelope, and its words for the problems that all of them have.

use heck::ToUpperCamelCase;
use serde_json::{Value, json};
use squall_sim::draw;

use super::plain::{cloudant, cos};
use crate::{Error, Problem, Request, Response};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Envelope {
    Iks,
    /// IAM's token endpoint, and its identity API from before `/v1`.
    Token,
    Uaa,
    Controller,
    Kms,
    Cloudant,
    S3,
    /// A cluster's own API.
    Kube,
    SoftLayer,
    /// The `errors` list of IBM's API handbook.
    Standard,
}

impl Envelope {
    /// An operation that is not served is named by its address.
    fn of(op: &str) -> Self {
        let is = |service: &str, host: &str| {
            op.starts_with(service) || op.contains(&format!("{host}.cloud.ibm.com/"))
        };
        match op {
            "ibm.iam.CreateToken" => Self::Token,
            "ibm.uaa.CreateToken" => Self::Uaa,
            _ if op.starts_with("ibm.kube.") => Self::Kube,
            _ if op.starts_with("ibm.softlayer.") || op.contains("softlayer.com/") => {
                Self::SoftLayer
            }
            _ if cos::is_s3(op) => Self::S3,
            _ if is("ibm.iks.", "containers") => Self::Iks,
            _ if is("ibm.resource.", "resource-controller") => Self::Controller,
            _ if is("ibm.kms.", "kms") => Self::Kms,
            _ if op.starts_with("ibm.cloudant.") || op.contains(cloudant::HOST) => Self::Cloudant,
            _ => Self::Standard,
        }
    }
}

pub(super) fn encode(op: &str, request: &Request, error: &Error) -> Response {
    let Error {
        status,
        code,
        message,
        ..
    } = error;
    // The same for every repeat of an error, so that it can stand in a snapshot.
    let trace = format!("{:016x}", draw(0, &[op.as_bytes(), code.as_bytes()]));
    let envelope = if request.path.starts_with("/serviceids") {
        Envelope::Token
    } else {
        Envelope::of(op)
    };
    let body = match envelope {
        Envelope::Iks => return iks(error, &trace),
        Envelope::S3 => return s3(error, &trace),
        Envelope::Kube => {
            let reason = code.to_upper_camel_case();
            json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": reason, "message": message, "code": status})
        }
        Envelope::Token => {
            json!({"errorCode": code, "errorMessage": message, "context": {"requestId": trace}})
        }
        Envelope::SoftLayer => json!({"error": message, "code": code}),
        Envelope::Uaa => json!({"error": code, "error_description": message}),
        Envelope::Cloudant => json!({"error": code, "reason": message}),
        Envelope::Controller => {
            json!({"error_code": code, "message": message, "status_code": status, "transaction_id": trace})
        }
        Envelope::Kms => json!({
            "metadata": {"collectionType": "application/vnd.ibm.kms.error+json", "collectionTotal": 1},
            "resources": [{"errorMsg": message, "reasons": [{"code": code, "message": message, "status": status}]}],
        }),
        Envelope::Standard => {
            json!({"errors": [{"code": code, "message": message}], "status_code": status, "trace": trace})
        }
    };
    Response::json(*status, &body)
}

/// Clients print this body unparsed, so its fields keep the service's order.
fn iks(error: &Error, trace: &str) -> Response {
    let kind = match error.code.chars().next() {
        Some('A') => "Authentication",
        Some('G') => "General",
        _ => "Provisioning",
    };
    let (code, description) = (Value::from(&*error.code), Value::from(&*error.message));
    let body = format!(
        r#"{{"incidentID":"{trace}-DFW","code":{code},"description":{description},"type":"{kind}"}}"#
    );
    Response::new(error.status, body).with_header("content-type", "application/json")
}

fn s3(error: &Error, trace: &str) -> Response {
    let parts = [
        ("Code", &*error.code),
        ("Message", &*error.message),
        ("RequestId", trace),
    ];
    let parts = parts.map(|(name, text)| cos::element(name, text)).concat();
    Response::new(error.status, format!("<Error>{parts}</Error>"))
        .with_header("content-type", "application/xml")
}

pub(super) fn common(op: &str, problem: Problem) -> Error {
    let [throttled, internal, malformed, missing] = match Envelope::of(op) {
        Envelope::Iks => ["G0429", "G0500", "E0011", "E0011"],
        Envelope::Token => ["BXNIM0429E", "BXNIM0001E", "BXNIM0106E", "BXNIM0109E"],
        Envelope::Uaa => [
            "slow_down",
            "server_error",
            "invalid_request",
            "invalid_request",
        ],
        Envelope::Controller => [
            "RC-TooManyRequests",
            "RC-InternalError",
            "RC-BadRequest",
            "RC-BadRequest",
        ],
        Envelope::Kms => [
            "TOO_MANY_REQUESTS_ERR",
            "INTERNAL_ERR",
            "BAD_BODY_ERR",
            "MISSING_FIELD_ERR",
        ],
        Envelope::S3 => [
            "SlowDown",
            "InternalError",
            "MalformedXML",
            "InvalidRequest",
        ],
        Envelope::Cloudant | Envelope::Kube | Envelope::SoftLayer | Envelope::Standard => [
            "too_many_requests",
            "internal_error",
            "bad_request",
            "missing_field",
        ],
    };
    match problem {
        Problem::Throttled => Error::new(429, throttled, "Too many requests. Try again later."),
        Problem::Internal => Error::new(
            500,
            internal,
            "Your request could not be completed. Try again later.",
        ),
        Problem::Malformed(why) => {
            Error::new(400, malformed, format!("The request is not valid: {why}."))
        }
        Problem::Missing(name) => Error::new(
            400,
            missing,
            format!("Property missing or empty: '{name}'."),
        ),
        Problem::Unserved(why) => Error::new(400, "NotServed", why),
    }
}

/// A refused access token. `why` ends the sentence.
pub(super) fn unauthorized(op: &str, why: &str) -> Error {
    let code = match Envelope::of(op) {
        Envelope::Iks => "A0001",
        Envelope::Controller => "RC-IamErrorResponse",
        Envelope::Kms => "UNAUTHORIZED_ERR",
        _ => "not_authorized",
    };
    Error::new(401, code, format!("The IAM token {why}."))
}
