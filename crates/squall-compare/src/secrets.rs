//! What may be shown of a recording's own words.
//!
//! A comparison holds no values. But the name of a field, an error code and the path of a call that nothing serves
//! are the recording's text too, and a secret can stand in any of them.

use std::collections::HashSet;

use crate::content::{Content, leaves};
use crate::exchange::Exchange;

/// The values that a recording has under a name such as `password`, in lower case.
pub struct Secrets(HashSet<String>);

impl Secrets {
    pub fn of(exchanges: &[Exchange]) -> Self {
        let is_secret = re!(
            r"(?i-u)secret|passw|passcode|passphrase|token|credential|signature|^sig$|authorization|cookie|[a-z_-]key$|connectionstring|^(string_|bytes_)?value$"
        );
        let mut secrets = HashSet::new();
        let mut note = |(name, value): (&str, String)| {
            // The type of a token or a credential is a word such as `Bearer`.
            if is_secret.is_match(name) && !name.to_lowercase().ends_with("type") {
                secrets.extend(value.split(' ').next_back().map(str::to_lowercase));
            }
        };
        for Exchange { request, reply, .. } in exchanges {
            let body = request.decode_body().unwrap_or_default();
            let query = request.query_params().into();
            leaves(&body)
                .into_iter()
                .chain(leaves(&query))
                .for_each(&mut note);
            Content::parse(&request.body)
                .leaves()
                .into_iter()
                .for_each(&mut note);
            for (name, value) in &request.headers {
                note((name.as_str(), value.to_str().unwrap_or_default().to_owned()));
            }
            if let Some(reply) = reply {
                reply.content().leaves().into_iter().for_each(&mut note);
            }
        }
        Self(secrets)
    }

    /// The name of a field or an error code, or `*` if it does not read as one.
    pub fn show_name(&self, name: &str) -> String {
        let is_code = re!(r"^([A-Z]{0,6}[0-9]{3,7}[A-Za-z]?|[A-Z][0-9a-f]{4})$").is_match(name);
        let is_plain = is_code
            || name
                .split(['.', '_', '-', '@', '$', ':', ' '])
                .all(is_words);
        let may_show = is_plain && name.len() <= 100 && !self.0.contains(&name.to_lowercase());
        if may_show { name } else { "*" }.to_owned()
    }

    /// The name of an operation, or `METHOD host/path`, with `*` for each part that is not a plain word.
    pub fn show_operation(&self, op: &str) -> String {
        let show = |found: &regex::Captures<'_>| {
            let part = &found[0];
            let is_version = re!(r"^v?[0-9]{1,2}$").is_match(part);
            let is_plain = is_version || part.split(['_', '-', '$']).all(is_words);
            let may_show = is_plain && !self.0.contains(&part.to_lowercase());
            if may_show { part } else { "*" }.to_owned()
        };
        re!(r"[^./ ]+").replace_all(op, show).into_owned()
    }
}

/// Whether a text is words as programmers join them, such as `enableIPv6` or `sha256`. Random text has more digits,
/// or changes case more often.
fn is_words(text: &str) -> bool {
    let words = re!(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+").find_iter(text).count();
    let is_spelt = re!(r"^([A-Za-z]+([0-9]{1,3}[A-Za-z]*)?)?$").is_match(text);
    let is_one_long_word = re!(r"[A-Z]{17}|[a-z]{41}").is_match(text);
    is_spelt && !is_one_long_word && (words <= 4 && text.len() < 12 || text.len() >= 3 * words)
}
