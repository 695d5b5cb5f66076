//! Reads `TF_LOG` output: the HTTP exchanges that failed, and the errors that the log repeats.

use std::collections::VecDeque;

use super::address::ADDRESS;
use super::diagnostics::Diagnostic;
use super::grammar::with_body;
use super::lines::{Line, Shape};
use super::{Address, Reply, Target};
use crate::text::head;

/// How many failed exchanges are kept: the last ones.
const MOST_EXCHANGES: usize = 200;
const LONGEST_BODY: usize = 8 << 10;

/// A call that got an error.
#[derive(Clone, Debug, Default)]
pub(super) struct Exchange {
    pub line: usize,
    pub call: Target,
    pub status: u16,
    body: String,
}

impl Exchange {
    pub fn reply(&self) -> Reply {
        with_body(
            Reply {
                status: Some(self.status),
                ..Reply::default()
            },
            &self.body,
        )
    }
}

#[derive(Default)]
pub(super) struct Log {
    pub failed: VecDeque<Exchange>,
    /// The call that the last records were about.
    call: Target,
    /// The last of `failed` is still being read.
    reading: bool,
}

impl Log {
    /// Reads a line, and returns the error that it repeats, if any.
    pub fn read(&mut self, line: Line<'_>) -> Option<Diagnostic> {
        let text = head(line.text, 4 * LONGEST_BODY);
        let telling = re!(
            r"HTTP|DEBUG: Re|rpc\.method|http\.status_code|^(?:GET|POST|PUT|PATCH|DELETE|HEAD) |^Host: "
        );
        if telling.is_match(text) {
            self.read_head(line.number, text);
        } else if self.reading {
            self.read_body(line, text);
        }
        (line.shape == Shape::Log || re!("diagnostic_(?:summary|detail)=").is_match(text))
            .then(|| repeated(line, text))?
    }

    fn read_head(&mut self, line: usize, text: &str) {
        if let Some(found) = re!(r"DEBUG: Re(?:quest|sponse) ([\w-]+)/(\w+) Details").captures(text)
        {
            self.begin(Target {
                service: Some(found[1].into()),
                operation: Some(found[2].into()),
                ..Target::default()
            });
        } else if re!("HTTP Re(?:quest Sent|sponse Received)").is_match(text) {
            self.begin(Target::default());
        } else if let Some(found) =
            re!(r"^(GET|POST|PUT|PATCH|DELETE|HEAD) (/\S+|https?://\S+)").captures(text)
        {
            self.begin(Target {
                method: Some(found[1].into()),
                url: Some(found[2].into()),
                ..Target::default()
            });
        } else if let (Some(host), Some(url)) = (text.strip_prefix("Host: "), &mut self.call.url)
            && url.starts_with('/')
        {
            *url = format!("https://{}{url}", host.trim());
        }
        for pair in re!(r#"(?:rpc|aws)\.(service|method|operation)=(?:"([^"]*)"|(\S+))"#)
            .captures_iter(text)
        {
            let value = pair.get(2).or(pair.get(3)).map_or("", |it| it.as_str());
            match &pair[1] {
                "service" => self.call.service = Some(value.to_lowercase().replace(' ', "")),
                _ => self.call.operation = Some(value.to_owned()),
            }
        }
        if let Some(found) =
            re!(r"^(?:< )?HTTP/[\d.]+ (\d{3})|http\.status_code=(\d{3})").captures(text)
        {
            let status = found
                .get(1)
                .or(found.get(2))
                .and_then(|it| it.as_str().parse().ok())
                .unwrap_or(0);
            self.reading = (400..600).contains(&status);
            if self.reading {
                self.failed
                    .drain(..self.failed.len().saturating_sub(MOST_EXCHANGES));
                self.failed.push_back(Exchange {
                    line,
                    status,
                    ..Exchange::default()
                });
            }
        }
        if let Some(exchange) = self.failed.back_mut().filter(|_| self.reading) {
            exchange.call = self.call.clone();
        }
    }

    fn begin(&mut self, call: Target) {
        self.call = call;
        self.reading = false;
    }

    fn read_body(&mut self, line: Line<'_>, text: &str) {
        let Some(exchange) = self.failed.back_mut() else {
            return;
        };
        let text = re!(r"^(?:\[aws-sdk-go\] | +\| ?|< )")
            .find(text)
            .map_or(text, |mark| &text[mark.end()..]);
        let header =
            re!(r"^\s*(?:\* )?[\w-]+: |^-{5,}|^\s*[\w.]+=|^[[:xdigit:]]{1,4}$").is_match(text);
        let other_record = line.shape == Shape::Log && line.plugin.is_none();
        let begun = !exchange.body.is_empty();
        if other_record
            || re!(r"^(?:={5,}|```|DEBUG: |Error: )").is_match(text)
            || begun && text.trim().is_empty()
        {
            self.reading = false;
        } else if (begun || !header && !text.trim().is_empty())
            && exchange.body.len() < LONGEST_BODY
        {
            exchange.body += &format!("{text}\n");
        }
    }
}

fn repeated(line: Line<'_>, text: &str) -> Option<Diagnostic> {
    let field = |name: &str| {
        let (_, rest) = text.split_once(name)?;
        let value = re!(r#"^"(.*?)(?:" [a-z@][\w@.]*=|"?\s*$)"#).captures(rest)?;
        Some(
            value[1]
                .replace("\\\"", "\"")
                .replace("\\n", "\n")
                .replace("\\t", " "),
        )
    };
    let mut diagnostic = Diagnostic {
        line: line.number,
        time: line.time,
        loose: true,
        ..Diagnostic::default()
    };
    let parts = ["diagnostic_summary=", "diagnostic_detail="].map(field);
    if parts.iter().any(Option::is_some) && !text.contains("severity=WARN") {
        diagnostic.paragraphs = parts.into_iter().flatten().collect();
        diagnostic.paragraphs.retain(|it| !it.is_empty());
        let kind = re!(r"tf_(resource|data_source)_type=(\w+)").captures(text);
        diagnostic.address =
            kind.map(|kind| Address::new(&kind[1] != "resource", &kind[2], "this"));
    } else if text.contains(" err") {
        let pattern = re!(
            r#"^(?:vertex ")?("#,
            ADDRESS,
            r#")(?:[^ ]*" error|: apply errored, but [^:]*): (.*)|eval: \*terraform\.\w+, err: (.*)"#
        );
        let found = pattern.captures(text)?;
        diagnostic.address = found
            .get(1)
            .and_then(|address| Address::parse(address.as_str()));
        diagnostic.paragraphs = vec![found.get(2).or(found.get(3))?.as_str().to_owned()];
    }
    (!diagnostic.paragraphs.is_empty()).then_some(diagnostic)
}
