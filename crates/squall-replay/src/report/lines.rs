//! Takes off what terminals, CI systems, wrappers and Markdown put around terraform's own lines.

use std::borrow::Cow;

use serde_json::Value;

/// How deep text may be quoted inside other text.
const DEEPEST: usize = 3;

/// Prefixes stack, but never this high.
const MOST_PREFIXES: usize = 10;

/// What editors and consoles make of a character. PowerShell reads terraform's box in the console's code page.
const STAND_INS: [(&str, &str); 17] = [
    ("Γöé", "│"),
    ("Γò╖", "╷"),
    ("Γò╡", "╵"),
    ("Ôöé", "│"),
    ("ÔòÀ", "╷"),
    ("ÔòÁ", "╵"),
    ("â”‚", "│"),
    ("â\"‚", "│"),
    ("â•·", "╷"),
    ("â•µ", "╵"),
    ("\u{a0}", " "),
    ("\u{200b}", ""),
    ("\u{feff}", ""),
    ("“", "\""),
    ("”", "\""),
    ("‘", "'"),
    ("’", "'"),
];

/// Where a line comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Prose, configuration, or output with no box.
    Plain,
    /// The inside of a diagnostic's box.
    Boxed,
    /// The top or the bottom of a box, or the end of a quoted text.
    Edge,
    /// The first line of a `TF_LOG` record.
    Log,
}

/// A line as terraform, or the reporter, wrote it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    /// Its number in the report, from 1.
    pub number: usize,
    /// The time of day in its prefix, in seconds.
    pub time: Option<f64>,
    pub shape: Shape,
    /// The `TF_LOG` name of the plugin that wrote it, such as `terraform-provider-aws_v3.31.0_x5`.
    pub plugin: Option<&'a str>,
    pub text: &'a str,
}

/// Gives `sink` each line of a report. One line of the report may hold many.
pub(super) fn each(report: &str, sink: &mut dyn FnMut(Line<'_>)) {
    let lines = report
        .lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'));
    for (index, raw) in lines.enumerate() {
        unwrap(
            raw,
            Line {
                number: index + 1,
                time: None,
                shape: Shape::Plain,
                plugin: None,
                text: "",
            },
            0,
            sink,
        );
    }
}

fn unwrap(raw: &str, outer: Line<'_>, depth: usize, sink: &mut dyn FnMut(Line<'_>)) {
    if raw.is_empty() {
        return sink(Line { text: "", ..outer });
    }
    let plain = without_colour(raw);
    let line = without_prefixes(Line {
        text: &plain,
        ..outer
    });
    // A log copied from a GitHub Actions page has a link between each two lines.
    if line.text.starts_with('[') && re!(r"^\[\d+\]\(\S+\)\s*$").is_match(line.text) {
        return;
    }
    if let Some(inner) = (depth < DEEPEST).then(|| quoted(line.text)).flatten() {
        let outer = Line {
            shape: Shape::Plain,
            text: "",
            ..line
        };
        inner
            .lines()
            .for_each(|raw| unwrap(raw, outer, depth + 1, sink));
        return sink(Line {
            shape: Shape::Edge,
            ..outer
        });
    }
    if line.text.is_ascii() || !line.text.contains(['│', '╷', '╵']) {
        return sink(line);
    }
    // Whatever stands before the box is a prefix or prose. Markdown may have joined the box into one line.
    let mut shape = None;
    for piece in line.text.split_inclusive(['│', '╷', '╵']) {
        let text = piece.trim_end_matches(['│', '╷', '╵']);
        match shape {
            Some(Shape::Boxed) => sink(Line {
                shape: Shape::Boxed,
                text: unpadded(text),
                ..line
            }),
            _ if text.split_whitespace().count() > 6 => sink(Line { text, ..line }),
            _ => {}
        }
        shape = piece[text.len()..].chars().next().map(|bar| {
            if bar == '│' {
                Shape::Boxed
            } else {
                Shape::Edge
            }
        });
        if shape == Some(Shape::Edge) {
            sink(Line {
                shape: Shape::Edge,
                text: "",
                ..line
            });
        }
    }
    if shape == Some(Shape::Boxed) {
        sink(Line {
            shape: Shape::Boxed,
            text: "",
            ..line
        });
    }
}

fn unpadded(text: &str) -> &str {
    text.strip_prefix(' ').unwrap_or(text).trim_end()
}

fn without_colour(raw: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(raw);
    if !raw.is_ascii() {
        for (stand_in, meant) in STAND_INS {
            if text.contains(stand_in) {
                text = text.replace(stand_in, meant).into();
            }
        }
    }
    // Where the escape itself is gone, `[0]` and `[1m0s elapsed]` must survive.
    let colour = re!(
        r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e|\^\[|[\u{fffd}␛←])\[[\d;]*[mK]",
        r"|(\[\d+m(?:\d+s)? elapsed)|\[\d{1,3}(?:;\d{1,3})*m",
        r"|[\x00-\x08\x0b-\x1f\x7f-\u{9f}\u{2028}-\u{202e}\u{2066}-\u{2069}]",
    );
    if colour.is_match(&text) {
        colour.replace_all(&text, "$1").into_owned().into()
    } else {
        text
    }
}

fn without_prefixes(mut line: Line<'_>) -> Line<'_> {
    let stamp = re!(
        r"^(?:[^\t]{1,80}\t[^\t]{1,80}\t|Test\S+ |\s*)\[?(?:\d{3,4}[-/]\d\d[-/]\d\d[T ])?",
        r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| UTC)?\]?:?(?: |$)",
    );
    let level = re!(r"^\s*\[(?:TRACE|DEBUG|INFO|WARN|ERROR|ERR)\] *");
    let plugin = re!(r"^(?:plugin|provider)[.:] ?terraform-provider-\S+:(?: |$)");
    let other = re!(
        r"^(?: {0,3}>(?: |$)|(?:STDOUT|STDERR|ERROR|INFO|WARN) +(?:\[\S+\] )?(?:terraform|tofu)(?:\.exe)?:(?: |$)",
        r"|\s*(?:Error|Info|Verbose|Warning) {2,}\|(?: {1,7}|$)|\s*Terraform [a-zA-Z]+ \|(?: |$)",
        r"|[DIWEF], \[[^\]]{1,60}\] +[A-Z]+ -- \w*:(?: |$)",
        r"|##\[\w+\]|::(?:error|warning|debug)(?: [^:]*)?::|\s*\w+\.go:\d+:(?: |$)|(?:terraform|tofu)(?:\.exe)? : )",
    );
    for _ in 0..MOST_PREFIXES {
        let found = if let Some(found) = stamp.find(line.text) {
            line.time = line.time.or_else(|| time_of_day(found.as_str()));
            found
        } else if let Some(found) = line.time.and_then(|_| level.find(line.text)) {
            line.shape = Shape::Log;
            found
        } else if let Some(found) = plugin.find(line.text) {
            line.shape = Shape::Log;
            line.plugin = Some(found.as_str());
            found
        } else if let Some(found) = other.find(line.text) {
            found
        } else {
            break;
        };
        line.text = &line.text[found.end()..];
    }
    line
}

fn time_of_day(stamp: &str) -> Option<f64> {
    let clock = re!(r"\d\d:\d\d:\d\d(?:\.\d+)?").find(stamp)?;
    clock.as_str().split(':').try_fold(0.0, |sum, part| {
        Some(sum * 60.0 + part.parse::<f64>().ok()?)
    })
}

/// The lines that a `-json` event stands for, or that a wrapper quoted with `\n` escapes.
fn quoted(text: &str) -> Option<String> {
    let text = text.trim();
    if text.starts_with("{\"")
        && text.contains("\"@message\"")
        && let Some(event) = event(text)
    {
        return Some(event);
    }
    let wrapped = text.contains("\\n")
        && re!(r#"(?:\\n|")(?:│ |\\u2502 )?Error: |\\nresource \\""#).is_match(text);
    let unescape = |found: &regex::Captures<'_>| match &found[0] {
        "\"" => "\n\n".to_owned(),
        escape => serde_json::from_str(&format!("\"{escape}\"")).unwrap_or_default(),
    };
    let escapes = re!(r#"\\u[[:xdigit:]]{4}|\\[nrt"\\/]|""#);
    wrapped.then(|| escapes.replace_all(text, unescape).into_owned())
}

/// An event as terraform would have printed it without `-json`. People cut such lines short, so braces may be missing.
fn event(text: &str) -> Option<String> {
    let event: Value = ["", "}", "}}"]
        .iter()
        .find_map(|end| serde_json::from_str(&format!("{text}{end}")).ok())?;
    let field = |path: &str| event.pointer(path).and_then(Value::as_str);
    let time = field("/@timestamp").unwrap_or_default();
    let message = field("/@message")?;
    let Some(summary) =
        field("/diagnostic/summary").filter(|_| field("/diagnostic/severity") == Some("error"))
    else {
        let level = if field("/type").is_some() {
            ""
        } else {
            "[DEBUG] "
        };
        return Some(format!("{time} {level}{message}"));
    };
    let place = match (
        field("/diagnostic/address"),
        field("/diagnostic/snippet/context"),
    ) {
        (Some(address), _) => format!("  with {address},\n"),
        (_, Some(context)) => format!("  on main.tf line 0, in {context}:\n"),
        _ => String::new(),
    };
    let whole = format!(
        "Error: {summary}\n\n{place}\n{}",
        field("/diagnostic/detail").unwrap_or_default()
    );
    Some(format!("{time} │ {}", whole.replace('\n', "\n│ ")))
}
