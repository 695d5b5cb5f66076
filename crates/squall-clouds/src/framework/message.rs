//! What comes in, what a handler answers, and what goes out.

use std::fmt;
use std::io::Read;

use bytes::Bytes;
use flate2::read::GzDecoder;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

/// An HTTP request, read whole.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The method, in capitals.
    pub method: String,
    /// The host, in lower case and without the port.
    pub host: String,
    /// The path, still percent-encoded.
    pub path: String,
    /// The query, without the `?`.
    pub query: String,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// The client was pointed straight at squall's port, so the host does not say which service it wants.
    pub direct: bool,
}

impl Request {
    /// A request for a URL such as `https://host/path?query`.
    pub fn new(method: &str, url: &str) -> Self {
        let place = url.split_once("://").map_or(url, |(_, rest)| rest);
        let (place, query) = place.split_once('?').unwrap_or((place, ""));
        let (host, path) = place
            .find('/')
            .map_or((place, "/"), |slash| place.split_at(slash));
        let (method, host) = (method.to_uppercase(), host.to_lowercase());
        Self {
            method,
            host,
            path: path.to_owned(),
            query: query.to_owned(),
            ..Self::default()
        }
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        set_header(&mut self.headers, name, value);
        self
    }

    /// Sets the body.
    pub fn with_body(mut self, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self
    }

    /// A header's value, if it is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The token of an `Authorization: Bearer` header.
    pub fn bearer(&self) -> Option<&str> {
        let (scheme, token) = self.header("authorization")?.split_once(' ')?;
        scheme
            .eq_ignore_ascii_case("bearer")
            .then_some(token.trim())
    }

    /// The query's parameters, decoded. One that is repeated becomes a list.
    pub fn query_params(&self) -> Map<String, Value> {
        form(self.query.as_bytes())
    }

    /// The body as JSON, or as a table if it is a form. An empty body is `null`. It may be compressed with gzip.
    pub fn decode_body(&self) -> Result<Value, String> {
        let is_form = self
            .header("content-type")
            .is_some_and(|kind| kind.contains("x-www-form-urlencoded"));
        let body = self.inflated_body()?;
        match body.trim_ascii_start().first() {
            None => Ok(Value::Null),
            // Tools such as curl label JSON as a form unless told otherwise.
            Some(first) if is_form && !b"{[".contains(first) => Ok(form(&body).into()),
            Some(_) => serde_json::from_slice(&body)
                .map_err(|error| format!("the body is not JSON: {error}")),
        }
    }

    /// The body as it was before the client compressed it.
    fn inflated_body(&self) -> Result<Bytes, String> {
        const LIMIT: u64 = 64 << 20;
        if self.header("content-encoding") != Some("gzip") || self.body.is_empty() {
            return Ok(self.body.clone());
        }
        let mut inflated = Vec::new();
        let mut reader = GzDecoder::new(&self.body[..]).take(LIMIT);
        match reader.read_to_end(&mut inflated) {
            Ok(_) if reader.limit() == 0 => Err("the body inflates to 64 MiB or more".into()),
            Ok(_) => Ok(inflated.into()),
            Err(error) => Err(format!("the body is not gzip: {error}")),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.query.is_empty() { "" } else { "?" };
        write!(
            f,
            "{} {}{}{mark}{}",
            self.method, self.host, self.path, self.query
        )
    }
}

fn form(encoded: &[u8]) -> Map<String, Value> {
    let mut fields = Map::new();
    for (name, value) in form_urlencoded::parse(encoded) {
        match fields.get_mut(&*name) {
            Some(Value::Array(items)) => items.push(value.into()),
            Some(first) => *first = vec![first.take(), value.into()].into(),
            None => _ = fields.insert(name.into_owned(), value.into()),
        }
    }
    fields
}

/// Control characters become spaces, so that no text can start a header of its own.
fn set_header(headers: &mut HeaderMap, name: &str, value: &str) {
    let value = HeaderValue::from_bytes(value.replace(char::is_control, " ").as_bytes());
    if let (Ok(name), Ok(value)) = (HeaderName::from_bytes(name.as_bytes()), value) {
        headers.insert(name, value);
    }
}

/// An HTTP response, as it goes on the wire.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// The status.
    pub status: u16,
    /// The headers. The wire adds the length and the date.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
}

impl Response {
    /// A response with no headers.
    pub fn new(status: u16, body: impl Into<Bytes>) -> Self {
        Self {
            status,
            headers: HeaderMap::new(),
            body: body.into(),
        }
    }

    /// A JSON response.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, body.to_string()).with_header("content-type", "application/json")
    }

    /// Sets a header.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        set_header(&mut self.headers, name, value);
        self
    }

    /// Sets several headers.
    pub fn with_headers<'a>(
        self,
        headers: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Self {
        headers.into_iter().fold(self, |response, (name, value)| {
            response.with_header(name, value)
        })
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

/// What a handler returns.
pub type Answer = Result<Reply, Error>;

/// A successful answer, before its cloud encodes it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The status.
    pub status: u16,
    /// Headers to send.
    pub headers: Vec<(String, String)>,
    /// The content.
    pub body: Body,
}

/// The content of a [`Reply`].
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// Fields, which the cloud encodes as JSON or XML and a `rewrite` fault can change.
    Fields(Value),
    /// Bytes that are sent as they are.
    Raw(Bytes),
}

impl Reply {
    /// 200, with these fields.
    pub fn ok(fields: Value) -> Self {
        Self::new(200, fields)
    }

    /// A status, with these fields.
    pub fn new(status: u16, fields: Value) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Body::Fields(fields),
        }
    }

    /// A status, with these bytes.
    pub fn raw(status: u16, body: impl Into<Bytes>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Body::Raw(body.into()),
        }
    }

    /// A status, with no body.
    pub fn empty(status: u16) -> Self {
        Self::raw(status, Bytes::new())
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }
}

/// A problem that every service has an error for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// Too many calls: the default of `do = "throttle"`.
    Throttled,
    /// The service failed: the default of `do = "error"`.
    Internal,
    /// The request cannot be read, for this reason.
    Malformed(String),
    /// The request lacks the parameter of this name.
    Missing(String),
    /// squall does not serve the operation. It must be an error that no client retries.
    Unserved(String),
}

/// A refusal, before its cloud puts it in an envelope. A call that is refused writes nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Error {
    /// The status.
    pub status: u16,
    /// The service's error code.
    pub code: String,
    /// The service's message.
    pub message: String,
    /// Headers to send.
    pub headers: Vec<(String, String)>,
    /// Anything else that the cloud's envelope needs.
    pub detail: Option<Box<Value>>,
}

impl Error {
    /// An error as the service words it.
    pub fn new(status: u16, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            status,
            code: code.into(),
            message: message.into(),
            headers: Vec::new(),
            detail: None,
        }
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    /// Adds what else the cloud's envelope needs.
    pub fn with_detail(mut self, detail: Value) -> Self {
        self.detail = Some(Box::new(detail));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.status, self.code, self.message)
    }
}

impl std::error::Error for Error {}
