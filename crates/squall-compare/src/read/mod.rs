//! Turns a file into exchanges.

mod aws;
mod cassette;
mod databricks;
mod dump;
mod har;
mod log;
mod pairing;
mod records;
mod yaml;

use std::io::Read;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::exchange::{Exchange, Headers};

/// The most bytes that a recording may have.
pub const LARGEST_RECORDING: u64 = 512 << 20;
/// The most bytes that a compressed body is unpacked to.
const LARGEST_BODY: u64 = 64 << 20;

/// Why a file cannot be read as a recording. The message quotes nothing of the file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// The kinds of file that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// What terraform writes under `TF_LOG`, as text or as JSON.
    Log,
    /// An HTTP archive.
    Har,
    /// A cassette of go-vcr, VCR.py or Ruby's VCR.
    Cassette,
}

/// The HTTP exchanges of one file, in the order in which they ended.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(crate) format: Format,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) stray_replies: usize,
}

impl Recording {
    /// Reads UTF-8, or UTF-16 with a byte order mark. `name` is what errors call the input.
    pub fn read(name: &str, input: impl Read) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let read = input.take(LARGEST_RECORDING + 1).read_to_end(&mut bytes);
        read.map_err(|error| Error(format!("cannot read {name}: {error}")))?;
        if bytes.len() as u64 > LARGEST_RECORDING {
            let megabytes = LARGEST_RECORDING >> 20;
            return Err(Error(format!(
                "{name} is larger than {megabytes} MB: cut it down to one run"
            )));
        }
        let (mut text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if !text.contains('\n') {
            text = text.replace('\r', "\n").into();
        }
        Self::parse(&text).map_err(|why| Error(format!("{name} {why}")))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let start = &text[..text.floor_char_boundary(4096)];
        let is_json = text.trim_start().starts_with('{') && !start.contains("\"@level\"");
        let is_yaml = re!(r"(?m)^(http_)?interactions:").is_match(start);
        let mut stray_replies = 0;
        let (format, exchanges) = if is_json || is_yaml {
            let document = if is_json {
                json(text)?
            } else {
                yaml::parse(text)?
            };
            match document.get("log") {
                Some(log) => (Format::Har, har::read(log)?),
                None => (Format::Cassette, cassette::read(&document)?),
            }
        } else {
            let exchanges;
            (exchanges, stray_replies) = log::read(text);
            (Format::Log, exchanges)
        };
        if !exchanges.is_empty() {
            return Ok(Self {
                format,
                exchanges,
                stray_replies,
            });
        }
        Err(match format {
            Format::Log if text.trim().is_empty() => "is empty",
 Format::Log if text.contains('\0') => "is not text: unpack it, or save it as UTF-8",
            Format::Log => {
                "has no HTTP request that squall can read: give a log that was written with TF_LOG=debug, a HAR file \
                 or a cassette"
            }
            Format::Har | Format::Cassette => "has no entries",
        }
        .to_owned())
    }
}

fn json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|error| format!("is not valid JSON: {error}"))
}

/// A time as HTTP's `Date` header has it.
fn http_date(text: &str) -> Option<Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new()
        .parse_timestamp(text)
        .ok()
}

/// A body as a file has stored it, unpacked. `None` if the headers promise a body that is not there.
fn stored_body(bytes: Vec<u8>, headers: &Headers) -> Option<Vec<u8>> {
    if bytes.starts_with(&[0x1f, 0x8b]) && headers.contains_key("content-encoding") {
        let mut unpacked = Vec::new();
        let mut decoder = flate2::read::GzDecoder::new(bytes.as_slice()).take(LARGEST_BODY);
        return decoder.read_to_end(&mut unpacked).ok().map(|_| unpacked);
    }
    let is_packed = headers.contains_key("content-encoding") && str::from_utf8(&bytes).is_err();
    let is_promised = headers.get("content-length").is_some_and(|it| it != "0");
    let is_lost = is_packed || bytes.is_empty() && is_promised;
    (!is_lost).then_some(bytes)
}

/// The same for a reply, which has a length but no body if it is to a `HEAD`.
fn stored_reply_body(method: &str, bytes: Vec<u8>, headers: &Headers) -> Option<Vec<u8>> {
    if method.eq_ignore_ascii_case("HEAD") {
        return Some(Vec::new());
    }
    stored_body(bytes, headers)
}
