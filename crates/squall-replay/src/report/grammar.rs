//! Each client's way of wording an error, read back into the call and the reply that caused it.

use regex::Captures;
use serde_json::Value;

use super::address::ADDRESS;
use super::diagnostics::Diagnostic;
use super::{Address, Break, Cause, Client, Failure, Reply, Stage};
use crate::nature::after_lead;
use crate::text::collapse;

/// Reads a diagnostic. `None` if it only introduces others, or was quoted in words that no client uses.
pub(super) fn failure(diagnostic: &Diagnostic) -> Option<Failure> {
    let boilerplate = re!(
        r"^(?:This is a bug in the provider|Terraform acquires a state lock|Please report this)"
    );
    let paragraphs: Vec<_> = diagnostic
        .paragraphs
        .iter()
        .filter(|text| !boilerplate.is_match(text))
        .collect();
    let summary = paragraphs.first()?;
    let heading = re!(
        r"^(?:Error (?:applying|running) plan:|(?:Error refreshing state: )?\d+ error\S* occurred:)$"
    );
    let paragraphs: Vec<_> = paragraphs
        .iter()
        .filter(|text| !heading.is_match(text))
        .map(|it| it.as_str())
        .collect();

    // With no box, what follows a summary that is whole in itself is the reporter's own prose.
    let whole = summary.contains(": ") || paragraphs.len() < 2;
    let sure = if diagnostic.boxed {
        paragraphs.len()
    } else {
        2 - usize::from(whole)
    };
    let mut failure = Failure::new(diagnostic.line, String::new(), Cause::Unexplained);
    let parsed = (1..=paragraphs.len().min(sure.max(3))).find(|&count| {
        let mut attempt = failure.clone();
        parse(&paragraphs[..count].join("\n"), &mut attempt)
            .map(|()| failure = attempt)
            .is_some()
    });
    if parsed.is_none() && (diagnostic.loose || paragraphs.is_empty()) {
        return None;
    }
    // Terraform's own summaries say what sort of mistake it is, and only the detail says which.
    let taken = parsed
        .filter(|_| failure.cause != Cause::Configuration)
        .unwrap_or(sure);
    failure.text = collapse(&paragraphs[..taken.min(paragraphs.len())].join(" "));
    let named = re!(
        "(?:When applying changes to|When expanding the plan for) (",
        ADDRESS,
        ")"
    )
    .captures(&failure.text);
    failure.address = named
        .and_then(|it| Address::parse(&it[1]))
        .or_else(|| diagnostic.address.clone());
    if diagnostic.is_of_refresh {
        failure.stage = failure.address.as_ref().map(|_| Stage::Refresh);
    }
    failure.points_at = diagnostic.points_at;
    failure.quoted = diagnostic.loose;
    failure.is_bullet = diagnostic.is_bullet;
    Some(failure)
}

/// Fills in what the text says. `None` if it is in no grammar.
fn parse(raw: &str, failure: &mut Failure) -> Option<()> {
    let text = collapse(raw);
    // GitHub turns an address in an error into a link.
    let text = re!(r"\[(https?://[^\]\s]+)\]\(\S+?\)").replace_all(&text, "$1");
    target(&text, failure);
    failure.cause = terraform(&text)
        .or_else(|| aws_v2(&text, failure))
        .or_else(|| aws_v1(&text, failure))
        .or_else(|| entra(&text))
        .or_else(|| azure(&text, failure))
        .or_else(|| bluemix(raw, failure))
        .or_else(|| ibm_core(&text, failure))
        .or_else(|| transport(&text).map(Cause::Transport))
        .or_else(|| timeout(&text))
        .or_else(|| databricks(raw, &text, failure))
        .or_else(|| page(&text))
        .or_else(|| bare_code(&text))?;
    Some(())
}

/// What was called, by whom, and how often.
fn target(text: &str, failure: &mut Failure) {
    let call = &mut failure.call;
    if let Some(found) = re!(r"operation error ([\w -]+): ([A-Z]\w+)")
        .captures_iter(text)
        .last()
    {
        call.service = Some(found[1].to_lowercase().replace(' ', ""));
        call.operation = Some(found[2].to_owned());
        failure.client = Some(Client::AwsV2);
    } else if let Some(found) = re!(r"calling (sts|iam|ec2):(\w+)").captures(text) {
        call.service = Some(found[1].to_owned());
        call.operation = Some(found[2].to_owned());
    }
    let request =
        re!(r#"\b((?i:get|post|put|patch|delete|head)) \\?"?(https?://[^\s"\\]+|/api/[^\s"]+)"#);
    if let Some(found) = request.captures_iter(text).last() {
        call.method = Some(found[1].to_uppercase());
        call.url = Some(found[2].trim_end_matches(':').to_owned());
    }
    if let Some(found) = re!(r"Client\.BaseClient\.(\w+)\(\)").captures(text) {
        call.method = Some(found[1].to_uppercase());
        failure.client = Some(Client::Hamilton);
    }
    // Azure's clients name their method, and so the verb of the call, unless it is one that polls.
    let azure =
        re!(r"(?:\wClient#|performing )(CreateOrUpdate|Set|Put|Get|Delete)\w*: ").captures(text);
    if let Some(found) =
        azure.filter(|_| call.method.is_none() && !re!("(?i)future|poll").is_match(text))
    {
        let method = match &found[1] {
            verb @ ("Get" | "Delete") => verb.to_uppercase(),
            _ => "PUT".to_owned(),
        };
        call.method = Some(method);
    }
    if text.contains("HTTP response was nil") {
        failure.client = Some(Client::AzureSdk);
    }
    if re!("RequestError: send request failed|SerializationError: ").is_match(text) {
        failure.client = Some(Client::AwsV1);
    }
    if re!(r"\bcannot (?:create|read|update|delete) [a-z_ ]+: ").is_match(text) {
        failure.client = Some(Client::Databricks);
    }
    let attempts = re!(r"(?:maximum number of attempts,|giving up after) (\d+)").captures(text);
    failure.attempts = attempts.and_then(|found| found[1].parse().ok());
}

fn terraform(text: &str) -> Option<Cause> {
    let mistake = re!(
        r"^(?:Unsupported (?:argument|attribute|block|Terraform)|Reference to |Incorrect attribute|Cycle: |Duplicate ",
        r"|Invalid (?:reference|index|function|value for|for_each|count|resource type|data source|expression|template",
        r"|block|character|provider|combination|quoted|dynamic|operand|default|type|legacy)|Missing (?:required|resource)",
        r"|Inconsistent (?:dependency|conditional)|Failed to (?:query available|install) provider|Error in function",
        r"|Argument or block|Module not installed|No value for required|Conflicting configuration|Insufficient \w+ blocks)",
    );
    if re!(r"(?i)was (?:present|found),? (?:but )?(?:is )?now (?:it.?s )?absent|(?:new value for|Root \w+) was present\b")
        .is_match(text)
    {
        Some(Cause::Vanished)
    } else if re!(r"^panic: |^Plugin did not respond|plugin crashed|transport is closing")
        .is_match(text)
    {
        Some(Cause::Crash)
    } else if re!(r"already exists - to be managed via Terraform|giving up after \d+ attempt\(s\)$").is_match(text) {
        Some(Cause::Unexplained)
    } else {
        mistake.is_match(text).then_some(Cause::Configuration)
    }
}

fn reply(status: Option<&str>, code: Option<&str>, message: &str) -> Reply {
    let message =
        re!(r"\s*(?:Lock Info:|Trace ID:|RequestId:|\(and \d+ more|\. Try again later$).*")
            .replace(message, "");
    Reply {
        status: status
            .and_then(|status| status.parse().ok())
            .filter(|status| (200..600).contains(status)),
        code: code.map(str::to_owned).filter(|code| !code.is_empty()),
        message: message.trim().to_owned(),
        body: None,
    }
}

fn group<'a>(found: &Captures<'a>, name: &str) -> Option<&'a str> {
    found.name(name).map(|it| it.as_str())
}

fn from_groups(found: &Captures<'_>) -> Reply {
    let said = reply(
        group(found, "status"),
        group(found, "code"),
        group(found, "message").unwrap_or_default(),
    );
    group(found, "body").map_or(said.clone(), |body| with_body(said, body))
}

/// A reply whose body the client printed whole.
pub(super) fn with_body(mut reply: Reply, body: &str) -> Reply {
    let body = body.trim();
    let mut values = serde_json::Deserializer::from_str(body).into_iter::<Value>();
    let json = values.next().and_then(Result::ok).filter(Value::is_object);
    let body = if json.is_some() {
        &body[..values.byte_offset()]
    } else {
        body
    };
    let field = |paths: &[&str]| {
        paths
            .iter()
            .find_map(|path| json.as_ref()?.pointer(path)?.as_str().map(collapse))
    };
    let tag = |name: &str| {
        Some(
            body.split_once(&format!("<{name}>"))?
                .1
                .split('<')
                .next()?
                .to_owned(),
        )
    };
    let code = field(&[
        "/error/code",
        "/errors/0/code",
        "/code",
        "/error_code",
        "/errorCode",
        "/error",
    ]);
    let messages = [
        "/error/message",
        "/errors/0/message",
        "/description",
        "/message",
        "/errorMessage",
        "/detail",
    ];
    let message = field(&messages)
        .or_else(|| field(&["/error_description"]))
        .or_else(|| tag("Message"));
    reply.code = code.or_else(|| tag("Code")).or(reply.code);
    reply.message = message.unwrap_or_else(|| {
        if reply.code.is_some() {
            String::new()
        } else {
            collapse(body)
        }
    });
    Reply {
        body: Some(body.to_owned()),
        ..reply
    }
}

fn aws_v2(text: &str, failure: &mut Failure) -> Option<Cause> {
    let pattern = re!(
        r"(?:StatusCode: (?<status>[345]\d\d), RequestID: [^,\x22]*, (?:HostID: [^,]*, )?(?:api error )?|api error )",
        r"(?<code>[A-Z][\w.]+)(?::(?<message>.*)|$)",
    );
    let found = pattern.captures(text)?;
    failure.client = Some(Client::AwsV2);
    Some(Cause::Reply(from_groups(&found)))
}

fn aws_v1(text: &str, failure: &mut Failure) -> Option<Cause> {
    // An error that has fields of its own is printed as a structure.
    let usual = re!(r"^(.*?),? ?status code: ([345]\d\d), request id");
    let structure = re!(r"^(.*?) ?\{ ?RespMetadata: \{ ?StatusCode: ([345]\d\d)");
    let found = usual.captures(text).or_else(|| structure.captures(text))?;
    // The code is the first word in capitals that stands between colons.
    let code = re!(
        r#"(?:^|: "?|, error |[.*–] |" )((?:AWS\.)?[A-Z][a-z]+(?:\.?[A-Z\d][a-z\d]*)+|Throttling|Unavailable|Blocked):"#
    );
    let code = code.captures(&found[1]);
    let start = code.as_ref().map_or_else(
        || found[1].rfind(": ").map_or(0, |at| at + 1),
        |it| it.get_match().end(),
    );
    failure.client = Some(Client::AwsV1);
    Some(Cause::Reply(reply(
        Some(&found[2]),
        code.as_ref().map(|it| &it[1]),
        &found[1][start..],
    )))
}

/// The token endpoints of Entra ID and of CI systems, whose replies every client prints whole.
fn entra(text: &str) -> Option<Cause> {
    // A service may quote such a reply, which it got when it signed in as somebody else.
    if re!(r#"Code="\w+" Message="[^"]*\(Details: adal"#).is_match(text) {
        return None;
    }
    let printed = re!(
        r"(?:received HTTP status|RESPONSE|Status Code = '|cannot fetch token:|non-2xx response: status code) ?(?<status>[345]\d\d)",
        r"(?: with response: |[^{]{0,200})(?<body>\{.*)",
    );
    let quoted = re!(r"token error: (?<body>\{.*)");
    if let Some(found) = printed.captures(text).or_else(|| quoted.captures(text)) {
        return Some(Cause::Reply(from_groups(&found)));
    }
    Some(Cause::Reply(reply(
        None,
        None,
        re!(r#"AADSTS\d+: [^"]*"#).find(text)?.as_str(),
    )))
}

fn azure(text: &str, failure: &mut Failure) -> Option<Cause> {
    const SAID: &str =
        r"error: (?<code>[\w.]+)(?:: (?<message>.*)|$)|error: (?<other>.*)|response: (?<body>.*)";
    let hamilton = re!(
        r"unexpected status (?<status>\d{3}) (?:with (?:OData )?(?:",
        SAID,
        ")|received with no body)"
    );
    let sdk = re!(
        r"unexpected status (?<status>\d{3}) \([^)]*\)(?: with (?:",
        SAID,
        "))?"
    );
    let autorest = re!(
        r#"StatusCode=(?<status>[345]\d\d)(?:.*? Code="(?<code>[^"]*)" Message="(?<message>(?:[^"\\]|\\.)*)"#,
        r"| -- Original Error: (?<other>.*))",
    );
    let azcore = re!(
        r"RESPONSE (?<status>[345]\d\d).*? ERROR CODE: (?<code>\w+)(?:.*<Message>(?<message>[^<]*))?"
    );
    // A long-running operation that fails has no status of its own.
    let polled =
        re!(r#"\bCode(?:=|: )"(?<code>[^"]+)" Message(?:=|: )"(?<message>(?:[^"\\]|\\.)*)"#);
    let cut = re!(
        r#"\bStatus=(?<status>[345]\d\d) Code="(?<code>\w+)"(?: Message="(?<message>(?:[^"\\]|\\.)*))?"#
    );
    let storage = re!(
        r"StatusCode=(?<status>[345]\d\d), ErrorCode=(?<code>\w+), ErrorMessage=(?<message>.*)"
    );
    let grammars = [
        (storage, Client::Autorest),
        (hamilton, Client::Hamilton),
        (sdk, Client::AzureSdk),
        (autorest, Client::Autorest),
        (azcore, Client::AzureSdk),
        (cut, Client::Autorest),
        (polled, Client::Autorest),
    ];
    let (found, client) = grammars
        .iter()
        .find_map(|(pattern, client)| Some((pattern.captures(text)?, *client)))?;
    failure.client = Some(client);
    if found[0].ends_with("received with no body") {
        return Some(Cause::Reply(Reply {
            body: Some(String::new()),
            ..from_groups(&found)
        }));
    }
    let other = group(&found, "other").map(|message| reply(group(&found, "status"), None, message));
    Some(Cause::Reply(other.unwrap_or_else(|| from_groups(&found))))
}

fn bluemix(raw: &str, failure: &mut Failure) -> Option<Cause> {
    let pattern = re!(
        r"(?s)Request\s+failed\s+with\s+status\s+code:\s+(?<status>\d{3}),\s+",
        r"(?:ServerErrorResponse:(?<body>.*)|(?<code>\w+):(?<message>.*))",
    );
    let raw = if raw.contains('<') {
        raw
    } else {
        &collapse(raw)
    };
    let mut said = from_groups(&pattern.captures(raw)?);
    said.message = collapse(&said.message);
    failure.client = Some(Client::Bluemix);
    Some(Cause::Reply(said))
}

/// go-sdk-core prints the message, and the provider often adds the whole response.
fn ibm_core(text: &str, failure: &mut Failure) -> Option<Cause> {
    let dump = re!(r#""StatusCode": (?<status>[345]\d\d),(?:.*?"Result": (?<body>\{.*)?)?"#);
    let problem = re!(
        r"summary: '?(?:\w+ failed: )?(?<message>.*?)'? severity: error.*? status_code: (?<status>\d{3})"
    );
    // People paste only the end of that response.
    let result =
        re!(r#""errors": ?\[ ?\{ ?"code": ?"(?<code>\w+)", ?"message": ?"(?<message>[^"\\]*)"#);
    let found = [dump, problem, result]
        .iter()
        .find_map(|it| it.captures(text))?;
    let mut said = from_groups(&found);
    if let Some(cut) = result.captures(text).filter(|_| said.code.is_none()) {
        said = Reply {
            status: said.status,
            ..from_groups(&cut)
        };
    }
    if said.message.is_empty() || said.code.is_none() && said.message.starts_with('{') {
        said.body = None;
        let before = text[..found.get_match().start()].trim_end_matches([' ', '{']);
        said.message = after_lead(before).to_owned();
    }
    failure.client = Some(Client::IbmCore);
    Some(Cause::Reply(said))
}

/// What Go's HTTP client, or a decoder behind it, says of a connection.
pub(super) fn transport(text: &str) -> Option<Break> {
    let silent = re!(
        r#"Client\.Timeout|of inactivity|i/o timeout|TLS handshake timeout|timeout awaiting response|read: (?:connection|operation) timed out"#,
        r#"|https?://\S+ (?:net/http: request canceled|context deadline exceeded)"#,
    );
    let closed = re!(
        r"(?:: |, )EOF\b|HTTP response was nil|server closed idle connection|GOAWAY|client connection (?:lost|force closed)",
        r"|use of closed network connection|stream error: stream ID",
    );
    let cut = re!(r"unexpected EOF|unexpected end of JSON input");
    let reset = re!(
        r"connection reset by peer|forcibly closed by the remote host|broken pipe|connection was aborted"
    );
    let unreached = re!(
        r"connection refused|no such host|network is unreachable|no route to host|server misbehaving"
    );
    let kinds = [
        (cut, Break::Cut),
        (reset, Break::Reset),
        (closed, Break::Closed),
        (silent, Break::Silent),
        (unreached, Break::Unreached),
    ];
    kinds
        .iter()
        .find(|(pattern, _)| pattern.is_match(text))
        .map(|(_, kind)| *kind)
}

fn timeout(text: &str) -> Option<Cause> {
    let waited = re!(
        r"timeout while waiting for |context deadline exceeded|context canceled|ResourceNotReady: exceeded wait|exceeded max wait time"
    );
    waited.is_match(text).then_some(Cause::Timeout)
}

/// The Databricks SDK prints only the message, unless it cannot read the reply: then it prints the exchange.
fn databricks(raw: &str, text: &str, failure: &mut Failure) -> Option<Cause> {
    if let Some(found) = re!(r"(?s)< HTTP/[\d.]+ (\d{3})[^\n]*\n(.*?)(?:```|$)").captures(raw) {
        let lines = found[2].lines().map(|line| {
            line.trim_start()
                .trim_start_matches('<')
                .trim_start_matches(' ')
        });
        let body: Vec<_> = lines.filter(|line| !line.starts_with("* ")).collect();
        failure.client = Some(Client::Databricks);
        return Some(Cause::Reply(with_body(
            reply(Some(&found[1]), None, ""),
            &body.join("\n"),
        )));
    }
    let old = re!(
        r"Response from server \((?<status>\d{3})[^)]*\) (?<body>.*?)(?:: invalid character|$)"
    );
    let oldest = re!(r"status (?<status>\d{3}): err Response from server (?<body>.*)");
    let usual = re!(
        r"\bcannot (?:create|read|update|delete) [a-z_ ]+: (?:timed out: )?(?<message>.+?)(?:\. Using .*)?$"
    );
    let found = [old, oldest, usual]
        .iter()
        .find_map(|it| it.captures(text))?;
    failure.client = Some(Client::Databricks);
    Some(Cause::Reply(from_groups(&found)))
}

/// The page of a proxy in front of the service, which some clients print with no status.
fn page(text: &str) -> Option<Cause> {
    let page = re!(r"(?i)(?:^|: )(<(?:!doctype )?html.*)").captures(text)?;
    Some(Cause::Reply(with_body(Reply::default(), &page[1])))
}

/// `Code: message` with the status cut off, as people quote the AWS SDK.
fn bare_code(text: &str) -> Option<Cause> {
    let found =
        re!(r"(?:^|: )(?<code>(?:AWS\.)?[A-Z][a-z]+(?:\.?[A-Z][a-zA-Z]*)+|Throttling|[A-Z]\w+(?:_[A-Z]\w+)+)(?::| \((?<status>[45]\d\d)\) -) (?<message>.+)")
            .captures(text)?;
    // That code is the client's own, and the line after it has the cause.
    (&found["code"] != "RequestError").then(|| Cause::Reply(from_groups(&found)))
}
