//! How each of Azure's services words and wraps an error.

use jiff::Timestamp;
use quick_xml::escape::partial_escape;
use serde_json::{Value, json};

use crate::{Error, Problem, Request, Response};

/// Stands for every trace, correlation and request id, so that an error reads the same in each run.
const TRACE_ID: &str = "00000000-0000-4000-8000-00000000eeee";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    Entra,
    Imds,
    GitHub,
    DevOps,
    Arm,
    /// Every storage service that answers in XML.
    Blob,
    Table,
    Vault,
    Graph,
}

/// The middle part of each service's operations, and the end of its host.
const SERVICES: [(Service, &str, &str); 12] = [
    (Service::Entra, "entra", "login.microsoftonline.com"),
    (Service::Imds, "imds", "169.254.169.254"),
    (Service::GitHub, "github", "actions.githubusercontent.com"),
    (Service::DevOps, "devops", "dev.azure.com"),
    (Service::Arm, "arm", "management.azure.com"),
    (Service::Blob, "blob", "blob.core.windows.net"),
    (Service::Blob, "dfs", "dfs.core.windows.net"),
    (Service::Blob, "file", "file.core.windows.net"),
    (Service::Blob, "queue", "queue.core.windows.net"),
    (Service::Table, "table", "table.core.windows.net"),
    (Service::Vault, "vault", "vault.azure.net"),
    (Service::Graph, "graph", "graph.microsoft.com"),
];

impl Service {
    /// The service of an operation, or of a request that no route fits and that is named `METHOD host/path`.
    pub fn of(op: &str) -> Self {
        let host = op
            .split_once(' ')
            .and_then(|(_, place)| place.split('/').next());
        let fits = |name: &str, end: &str| {
            host.map_or(op.split('.').nth(1) == Some(name), |host| {
                host.ends_with(end)
            })
        };
        SERVICES
            .iter()
            .find(|(_, name, end)| fits(name, end))
            .map_or(Self::Arm, |(service, ..)| *service)
    }

    pub fn error(self, problem: Problem) -> Error {
        let says_when = problem == Problem::Throttled && [Self::Entra, Self::Graph].contains(&self);
        let (status, code, message) = match (self, problem) {
            (Self::Entra, Problem::Throttled) => (
                429,
                "temporarily_unavailable",
                "AADSTS90055: Too many requests for this tenant.".into(),
            ),
            (Self::Entra, Problem::Internal) => (
                500,
                "server_error",
                "AADSTS90033: A transient error has occurred. Please try again.".into(),
            ),
            (Self::Entra, Problem::Malformed(why)) => (
                400,
                "invalid_request",
                format!("AADSTS9002313: Invalid request. Request is malformed: {why}."),
            ),
            (Self::Entra, Problem::Missing(name)) => {
                let message = format!(
                    "AADSTS900144: The request body must contain the following parameter: '{name}'."
                );
                (400, "invalid_request", message)
            }
            (Self::Imds, Problem::Throttled) => {
                (429, "too_many_requests", "Temporarily throttled".into())
            }
            (Self::Imds, Problem::Internal) => (500, "unknown", "Failed to retrieve token".into()),
            (Self::Imds, Problem::Malformed(why)) => (400, "invalid_request", why),
            (Self::Imds, Problem::Missing(name)) => (
                400,
                "invalid_request",
                format!("Required query variable '{name}' is missing"),
            ),
            (Self::Blob, Problem::Throttled) => (
                503,
                "ServerBusy",
                "The server is currently unable to receive requests.".into(),
            ),
            (Self::Blob, Problem::Internal) => (
                500,
                "InternalError",
                "The server encountered an internal error. Please retry the request.".into(),
            ),
            (Self::Blob, Problem::Malformed(why)) => (
                400,
                "InvalidInput",
                format!("One of the request inputs is not valid: {why}."),
            ),
            (Self::Blob, Problem::Missing(name)) => {
                let message = format!(
                    "An HTTP header that's mandatory for this request is not specified: {name}."
                );
                (400, "MissingRequiredHeader", message)
            }
            (Self::Graph, Problem::Internal) => (
                500,
                "Service_InternalServerError",
                "Encountered an internal server error.".into(),
            ),
            (Self::Graph, Problem::Malformed(why)) => (
                400,
                "BadRequest",
                format!("Unable to read the request: {why}."),
            ),
            (Self::Graph, Problem::Missing(name)) => (
                400,
                "Request_BadRequest",
                format!("A value is required for property '{name}'."),
            ),
            (_, Problem::Throttled) => (429, "TooManyRequests", "Too many requests.".into()),
            (_, Problem::Internal) => (
                500,
                "InternalServerError",
                "Encountered internal server error.".into(),
            ),
            (_, Problem::Malformed(why)) => (
                400,
                "InvalidRequestContent",
                format!("The request is invalid: {why}."),
            ),
            (_, Problem::Missing(name)) => (
                400,
                "MissingParameter",
                format!("The parameter '{name}' is required."),
            ),
            (_, Problem::Unserved(message)) => (400, "NotServed", message),
        };
        let error = Error::new(status, code, message);
        if says_when {
            error.with_header("retry-after", "10")
        } else {
            error
        }
    }

    pub fn envelope(self, request: &Request, error: &Error) -> Response {
        let Error {
            status,
            code,
            message,
            ..
        } = error;
        let body = match self {
            Self::Entra => entra(error),
            Self::Imds => json!({"error": code, "error_description": message}),
            Self::GitHub | Self::DevOps => {
                json!({"message": message, "typeKey": code, "errorCode": 0})
            }
            Self::Table => {
                json!({"odata.error": {"code": code, "message": {"lang": "en-US", "value": message}}})
            }
            Self::Arm | Self::Vault => json!({"error": {"code": code, "message": message}}),
            Self::Graph => {
                json!({"error": {"code": code, "message": message, "innerError": {"request-id": TRACE_ID}}})
            }
            Self::Blob => return blob(request, error),
        };
        Response::json(*status, &body)
    }
}

/// Gives an error of Entra's the time that its envelope shows.
pub(super) fn stamped(error: Error, now: Timestamp) -> Error {
    error.with_detail(now.strftime("%F %TZ").to_string().into())
}

fn entra(error: &Error) -> Value {
    let digits = error
        .message
        .strip_prefix("AADSTS")
        .and_then(|rest| rest.split(':').next());
    let number = digits.and_then(|digits| digits.parse::<u32>().ok());
    let mut body = json!({"error": error.code, "error_description": error.message});
    if let Some(number) = number {
        body["error_codes"] = json!([number]);
        body["error_uri"] = format!("https://login.microsoftonline.com/error?code={number}").into();
    }
    if let Some(time) = error.detail.as_deref().and_then(Value::as_str) {
        let ids = format!("Trace ID: {TRACE_ID} Correlation ID: {TRACE_ID} Timestamp: {time}");
        body["error_description"] = format!("{} {ids}", error.message).into();
        (body["timestamp"], body["trace_id"], body["correlation_id"]) =
            (time.into(), TRACE_ID.into(), TRACE_ID.into());
    }
    body
}

/// The answer to a `HEAD` has no body, so the code is in a header too.
fn blob(request: &Request, error: &Error) -> Response {
    let (code, message) = (xml_text(&error.code), xml_text(&error.message));
    let body =
        format!("{XML_DECLARATION}<Error><Code>{code}</Code><Message>{message}</Message></Error>");
    let response = Response::new(
        error.status,
        if request.method == "HEAD" || error.status == 304 {
            String::new()
        } else {
            body
        },
    );
    response
        .with_header("content-type", "application/xml")
        .with_header("x-ms-error-code", &error.code)
}

pub(super) const XML_DECLARATION: &str = r#"<?xml version="1.0" encoding="utf-8"?>"#;

/// Text as the content of an element. XML has no way to write most control characters.
pub(super) fn xml_text(text: &str) -> String {
    partial_escape(text.replace(char::is_control, "\u{fffd}")).into_owned()
}
