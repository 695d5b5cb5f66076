//! What each protocol puts around a reply or an error.

use serde_json::{Value, json};
use squall_sim::draw;

use super::xml::Dialect;
use super::{Protocol, Scope, Service, cbor, declared, lower_first};
use crate::aws::constraints;
use crate::{Error, Problem, Request, Response};

const QUERY: Dialect = Dialect {
    item: Some("member"),
    encoded: &[],
};
const IAM: Dialect = Dialect {
    encoded: &["AssumeRolePolicyDocument", "Document", "PolicyDocument"],
    ..QUERY
};
const EC2: Dialect = Dialect {
    item: Some("item"),
    ..QUERY
};
const REST: Dialect = Dialect {
    item: None,
    ..QUERY
};

/// The name of the service that a request is for, and the protocol that it is in.
fn addressee(op: &str, request: &Request) -> (&'static str, Protocol) {
    let unnamed = || {
        let scope = Scope::of(request);
        Service::candidates(
            &request.host,
            scope.as_ref().map(|scope| scope.service.as_str()),
        )
        .first()
        .copied()
    };
    let (name, usual) = Service::of(op)
        .or_else(unnamed)
        .map_or(("", Protocol::Query), |it| (it.name, it.protocol));
    // Older clients speak the query protocol to SQS and CloudWatch.
    (
        name,
        declared(request).unwrap_or(if usual == Protocol::Json {
            Protocol::Query
        } else {
            usual
        }),
    )
}

/// The same in every run, so that errors are too.
fn request_id(op: &str) -> String {
    format!(
        "00000000-0000-4000-8000-{:012x}",
        draw(0, &[op.as_bytes()]) >> 16
    )
}

fn respond(
    op: &str,
    request: &Request,
    protocol: Protocol,
    dialect: &Dialect,
    status: u16,
    body: &Value,
) -> Response {
    let typed =
        |kind: &str, body: Vec<u8>| Response::new(status, body).with_header("content-type", kind);
    let response = match protocol {
        Protocol::Query | Protocol::Ec2 | Protocol::RestXml => {
            typed("text/xml", dialect.document(body).into())
        }
        Protocol::Cbor => typed("application/cbor", cbor::encode(body))
            .with_header("smithy-protocol", "rpc-v2-cbor"),
        Protocol::Json => typed(
            request
                .header("content-type")
                .unwrap_or("application/x-amz-json-1.1"),
            body.to_string().into(),
        ),
        Protocol::RestJson => Response::json(status, body),
    };
    response.with_header("x-amzn-requestid", &request_id(op))
}

/// A successful reply.
pub(in crate::aws) fn encode(op: &str, request: &Request, status: u16, fields: &Value) -> Response {
    let (service, protocol) = addressee(op, request);
    let action = op.rsplit('.').next().unwrap_or_default();
    let (dialect, body) = match protocol {
        Protocol::Query => {
            let is_bare = *fields == json!({}) && constraints::has_no_result(op);
            let result = Some(fields).filter(|_| !is_bare);
            let inner = json!({format!("{action}Result"): result, "ResponseMetadata": {"RequestId": request_id(op)}});
            (
                if service == "iam" { &IAM } else { &QUERY },
                &json!({format!("{action}Response"): inner}),
            )
        }
        Protocol::Ec2 => {
            let mut inner = fields.as_object().cloned().unwrap_or_default();
            inner.insert("requestId".to_owned(), request_id(op).into());
            (&EC2, &json!({format!("{action}Response"): inner}))
        }
        _ => (&REST, fields),
    };
    respond(op, request, protocol, dialect, status, body)
}

/// An error.
pub(in crate::aws) fn encode_error(op: &str, request: &Request, error: &Error) -> Response {
    let (service, protocol) = addressee(op, request);
    let (code, message, id) = (&error.code, &error.message, request_id(op));
    let blame = if error.status < 500 {
        "Sender"
    } else {
        "Receiver"
    };
    let body = match protocol {
        Protocol::Ec2 => {
            json!({"Response": {"Errors": {"Error": {"Code": code, "Message": message}}, "RequestID": id}})
        }
        Protocol::RestXml if service == "s3" => {
            json!({"Error": {"Code": code, "Message": message, "RequestId": id}})
        }
        Protocol::Query | Protocol::RestXml => {
            let message = Some(message).filter(|text| !text.is_empty());
            json!({"ErrorResponse": {"Error": {"Type": blame, "Code": code, "Message": message}, "RequestId": id}})
        }
        Protocol::Json | Protocol::Cbor | Protocol::RestJson => {
            json!({"__type": code, "message": message})
        }
    };
    let response = respond(op, request, protocol, &QUERY, error.status, &body);
    match protocol {
        Protocol::RestJson => response.with_header("x-amzn-errortype", code),
        _ if request.headers.contains_key("x-amzn-query-mode") => {
            response.with_header("x-amzn-query-error", &format!("{code};{blame}"))
        }
        _ => response,
    }
}

/// How an operation's service words a problem that every service has.
pub(in crate::aws) fn common_error(op: &str, problem: Problem) -> Error {
    let (service, protocol) =
        Service::of(op).map_or(("", Protocol::Query), |it| (it.name, it.protocol));
    let invalid = match protocol {
        Protocol::Ec2 => "InvalidParameterValue",
        Protocol::Query => "ValidationError",
        Protocol::RestXml => "InvalidRequest",
        Protocol::Json | Protocol::Cbor | Protocol::RestJson => "ValidationException",
    };
    match (problem, protocol) {
        (Problem::Throttled, _) if service == "s3" => {
            Error::new(503, "SlowDown", "Please reduce your request rate.")
        }
        (Problem::Throttled, Protocol::Ec2) => {
            Error::new(503, "RequestLimitExceeded", "Request limit exceeded.")
        }
        (Problem::Throttled, Protocol::Query | Protocol::RestXml) => {
            Error::new(400, "Throttling", "Rate exceeded")
        }
        (Problem::Throttled, Protocol::RestJson) => {
            Error::new(429, "TooManyRequestsException", "Rate exceeded")
        }
        (Problem::Throttled, _) => Error::new(400, "ThrottlingException", "Rate exceeded"),
        (Problem::Internal, _) => {
            let code = if matches!(service, "ec2" | "s3") {
                "InternalError"
            } else {
                "InternalFailure"
            };
            Error::new(500, code, "An internal error has occurred")
        }
        (Problem::Malformed(message), _) => Error::new(400, invalid, message),
        (Problem::Missing(name), Protocol::Ec2) => Error::new(
            400,
            "MissingParameter",
            format!("The request must contain the parameter {name}"),
        ),
        (Problem::Missing(name), _) => {
            let at = lower_first(&name);
            let broken = "failed to satisfy constraint: Member must not be null";
            Error::new(
                400,
                invalid,
                format!("1 validation error detected: Value null at '{at}' {broken}"),
            )
        }
        (Problem::Unserved(message), _) => Error::new(400, "InvalidAction", message),
    }
}
