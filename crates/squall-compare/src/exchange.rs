//! One request of a recording, with the cloud's reply.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use squall_clouds::{Request, Response};

use crate::content::Content;

/// Headers, by their names in lower case.
pub type Headers = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Exchange {
    /// The line of a log, or the number of an entry, from 1.
    pub place: usize,
    /// The line of a log on which its reply came. It is 0 in other files.
    pub last_line: usize,
    pub sent: Option<Timestamp>,
    pub request: Request,
    /// The recording has cut or masked a part of the request.
    pub is_altered: bool,
    pub reply: Option<Reply>,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Headers,
    /// `None` if there was a body, and the recording lacks it.
    pub body: Option<Vec<u8>>,
    pub at: Option<Timestamp>,
    /// The log does not say which of several open requests it answers.
    pub is_guess: bool,
}

impl Exchange {
    /// A request with no reply yet. A `body` of `None` is one that the recording lacks.
    pub fn new(
        place: usize,
        method: &str,
        url: &str,
        headers: &Headers,
        body: Option<Vec<u8>>,
    ) -> Self {
        let mut request = Request::new(method, url);
        // A user and a password before the host are secrets, and the fakes know no ports.
        let host = request.host.rsplit('@').next().unwrap_or_default();
        request.host = host.split(':').next().unwrap_or_default().to_owned();
        for (name, value) in headers {
            request = request.with_header(name, value);
        }
        let marks = re!(
            r"(?i-u)redacted|\[PRIVATE DATA HIDDEN\]|\[truncated\.\.\.\]|\.\.\. \([0-9]+ (more|additional) |\*{8}"
        );
        let has_mark = |bytes: &[u8]| marks.is_match(&String::from_utf8_lossy(bytes));
        Self {
            place,
            last_line: 0,
            sent: None,
            is_altered: has_mark(url.as_bytes()) || body.as_deref().is_none_or(has_mark),
            request: request.with_body(body.unwrap_or_default()),
            reply: None,
        }
    }

    pub fn answered(&self) -> Option<Timestamp> {
        self.reply.as_ref().and_then(|reply| reply.at).or(self.sent)
    }

    /// What a repeat of the request has in common with it. Some clients make up a token for each try.
    pub fn identity(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.request.to_string().hash(&mut hasher);
        let matters = re!(r"^(if-|range|x-amz-target|x-ms-(range|lease-|blob-|copy-|encryption-))");
        for (name, value) in &self.request.headers {
            if matters.is_match(name.as_str()) {
                (name, value).hash(&mut hasher);
            }
        }
        let token = re!(r#"(Client|ClientRequest|Idempotency)Token(=[^&]*|":"[^"]*")"#);
        token
            .replace(&String::from_utf8_lossy(&self.request.body), "")
            .hash(&mut hasher);
        hasher.finish()
    }
}

impl Reply {
    pub fn of_fake(response: &Response) -> Self {
        let headers = response.headers.iter();
        let texts = headers
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
        Self {
            status: response.status,
            headers: texts.collect(),
            body: Some(response.body.to_vec()),
            ..Self::default()
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn is_refusal(&self) -> bool {
        self.status >= 400
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.body.as_deref().unwrap_or_default()).into_owned()
    }

    pub fn content(&self) -> Content {
        self.body
            .as_deref()
            .map_or(Content::Unreadable, Content::parse)
    }

    /// The error code of a refusal, wherever its service puts it.
    pub fn code(&self) -> Option<String> {
        const PLACES: [&str; 13] = [
            "/error/code",
            "/odata.error/code",
            "/error_code",
            "/__type",
            "/errors/0/code",
            "/errorCode",
            "/code",
            "/Code",
            "/error",
            "/scimType",
            "/Error/Code",
            "/ErrorResponse/Error/Code",
            "/Response/Errors/Error/Code",
        ];
        if !self.is_refusal() {
            return None;
        }
        let content = self.content();
        let in_body = |place: &&str| crate::content::scalar(content.fields()?.pointer(place)?);
        let in_header = || {
            self.header("x-ms-error-code")
                .or(self.header("x-amzn-errortype"))
        };
        let code = PLACES
            .iter()
            .find_map(in_body)
            .or_else(|| in_header().map(str::to_owned))?;
        // AWS may put a namespace before a code, and an address after it.
        let code = code.rsplit('#').next()?.split(":http").next()?;
        Some(code.to_owned())
    }

    /// Whether it says that something does not exist.
    pub fn is_not_found(&self) -> bool {
        let words = re!(r"(?i-u)not ?_?(be )?found|no ?such|not ?_?exist");
        self.status == 404 || self.is_refusal() && words.is_match(&self.text())
    }

    pub fn is_throttle(&self) -> bool {
        let codes = re!(
            r"(?i-u)throttl|TooManyRequests|^Request_?Limit_?Exceeded$|^SlowDown$|^ServerBusy$"
        );
        self.status == 429 || self.code().is_some_and(|code| codes.is_match(&code))
    }
}
