//! The headers that make a call on a blob depend on its tag or its age.

use jiff::fmt::rfc2822::DateTimeParser;

use super::blob::Blob;
use crate::{Call, Error};

/// `blob` is `None` if the call is about to make it.
pub(super) fn check(call: &Call<'_>, blob: Option<&Blob>) -> Result<(), Error> {
    let header = |name: &str| call.request.header(name);
    let has_tag = |name: &str| {
        let (tags, own) = (header(name)?, blob.map(Blob::etag));
        let fits =
            |tag: &str| tag == "*" || own.as_ref().is_some_and(|own| tag == own.trim_matches('"'));
        Some(
            own.is_some()
                && tags
                    .split(',')
                    .map(|tag| tag.trim().trim_matches('"'))
                    .any(fits),
        )
    };
    let time = |text: &str| DateTimeParser::new().parse_timestamp(text).ok();
    let is_newer = |name: &str| Some(time(&blob?.modified)? > time(header(name)?)?);
    let not_met = |status: u16| {
        let message = "The condition specified using HTTP conditional header(s) is not met.";
        Err(Error::new(status, "ConditionNotMet", message))
    };

    // A tag counts for more than a time.
    let has_changed = has_tag("if-match")
        .map(|fits| !fits)
        .or_else(|| is_newer("if-unmodified-since"));
    if has_changed == Some(true) {
        return not_met(412);
    }
    let is_same = has_tag("if-none-match").or_else(|| is_newer("if-modified-since").map(|it| !it));
    if is_same != Some(true) {
        return Ok(());
    }
    let is_read = ["GET", "HEAD"].contains(&call.request.method.as_str());
    match header("if-none-match") {
        Some("*") if call.op.ends_with(".PutBlob") => Err(Error::new(
            409,
            "BlobAlreadyExists",
            "The specified blob already exists.",
        )),
        Some("*") if is_read => Err(Error::new(
            400,
            "UnsatisfiableCondition",
            "The request includes an unsatisfiable condition for this operation.",
        )),
        _ => not_met(if is_read { 304 } else { 412 }),
    }
}
