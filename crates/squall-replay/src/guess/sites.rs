//! The calls at which a fault could strike, the likeliest first.

use std::collections::{BTreeMap, BTreeSet};

use squall::clouds::{Clouds, reply_fields};
use squall::{Entry, Journal, Write};

use crate::incident::{Backend, Incident};
use crate::stage::reported_stage;
use crate::subject::Certainty;
use crate::text::{head, words};
use crate::{Address, Stage};

/// The calls of one step to one operation.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallSite {
    pub step: String,
    pub op: String,
    pub method: Option<String>,
    /// The kinds of object that the calls are about, and those that they write.
    pub kinds: BTreeSet<String>,
    pub written: BTreeSet<String>,
    /// The kinds that they create.
    pub created: BTreeSet<String>,
    /// How often the most asked-about object was asked about, and how many objects there were.
    pub repeats: u64,
    pub objects: usize,
    /// Whether a stale view could change an answer.
    pub reads_writes: bool,
    /// Whether the block that failed made any of them, whether another block did, and the number of the last that
    /// may have been the one to fail.
    pub is_own: bool,
    pub is_shared: bool,
    pub last_call: u64,
    /// For each of the block's reads that showed a write, how many calls about its object came before it.
    pub turns: Vec<u64>,
    /// The same, counting the calls about every object, and how many calls there were in all.
    pub overall_turns: Vec<u64>,
    pub calls: u64,
    /// How many calls about its object came before the block's first.
    pub before_own: u64,
    /// The number of each, and the fields of the block's reads that hold a state, with their values.
    pub numbers: Vec<u64>,
    pub states: BTreeSet<(String, String)>,
    /// The start of what they sent, in lower case.
    pub sent: String,
    pub score: i32,
}

/// One write in the control.
pub(crate) struct Written {
    pub call: u64,
    pub step: String,
    pub kind: String,
    /// The last part of the object's id, in lower case.
    name: String,
    pub write: Write,
    /// The blocks that it was made for, and whether the one that failed is among them.
    pub blocks: Vec<String>,
    pub is_own: bool,
}

/// How much of a site's requests is searched for the names of objects.
const MOST_SENT: usize = 32 << 10;

/// Whether a call was made for this block, and whether for another. One that signs in may be made for neither.
fn senders(entry: &Entry, subject: Option<&Address>) -> (bool, bool) {
    let subject = subject.map(ToString::to_string);
    let blocks = entry.senders.iter().map(|it| &it.block);
    let mut blocks =
        blocks.filter(|it| !it.starts_with("provider.") && !it.starts_with("backend."));
    let is_own = blocks.clone().any(|it| Some(it) == subject.as_ref());
    (is_own, !is_own && blocks.next().is_some())
}

impl Written {
    pub fn seen(journal: &Journal, subject: Option<&Address>) -> Vec<Self> {
        let writes = journal
            .iter()
            .flat_map(|entry| entry.writes.iter().map(move |it| (entry, it)));
        let written = writes.map(|(entry, it)| Self {
            call: entry.call,
            step: entry.step.clone(),
            kind: it.object.kind.clone(),
            name: it
                .object
                .id
                .rsplit(['/', ':'])
                .next()
                .unwrap_or_default()
                .to_lowercase(),
            write: it.write,
            blocks: entry.senders.iter().map(|it| it.block.clone()).collect(),
            is_own: senders(entry, subject).0,
        });
        written.collect()
    }
}

impl CallSite {
    /// What a run with no faults called, in order of first call.
    pub fn seen(journal: &Journal, subject: Option<&Address>) -> Vec<Self> {
        let mut sites = Vec::<Self>::new();
        let mut counts = BTreeMap::new();
        for entry in journal.iter().filter(|entry| entry.served) {
            let index = sites
                .iter()
                .position(|site| site.step == entry.step && site.op == entry.op)
                .unwrap_or(sites.len());
            if index == sites.len() {
                let method = entry.url.split(' ').next().map(str::to_owned);
                sites.push(Self {
                    step: entry.step.clone(),
                    op: entry.op.clone(),
                    method,
                    ..Self::default()
                });
            }
            let site = &mut sites[index];
            let (is_own, is_others) = senders(entry, subject);
            let count = counts.entry((index, entry.object.clone())).or_insert(0);
            if is_own && entry.saw_writes && entry.writes.is_empty() {
                site.turns.push(*count);
                site.overall_turns.push(site.calls);
            }
            if is_own && entry.writes.is_empty() {
                let fields = reply_fields(&entry.reply).into_iter();
                let is_state = re!(r"(?i)(?:state|status)(?:\.name|\.code)?$");
                let is_word = |it: &str| it.starts_with(char::is_alphabetic);
                let states = fields.filter(|it| is_state.is_match(&it.0) && is_word(&it.1));
                site.states.extend(states);
            }
            if is_own && !site.is_own {
                site.before_own = *count;
            }
            site.numbers.push(entry.call);
            site.calls += 1;
            *count += 1;
            site.repeats = site.repeats.max(*count);
            site.objects += usize::from(*count == 1);
            site.kinds
                .extend(entry.object.iter().map(|key| key.kind.clone()));
            site.written
                .extend(entry.writes.iter().map(|write| write.object.kind.clone()));
            let creates = entry.writes.iter().filter(|it| it.write == Write::Create);
            site.created
                .extend(creates.map(|it| it.object.kind.clone()));
            site.reads_writes |= entry.saw_writes;
            site.is_own |= is_own;
            site.is_shared |= is_others;
            if is_own || !site.is_own {
                site.last_call = entry.call;
            }
            if site.sent.len() < MOST_SENT {
                site.sent += &format!("{} {}\n", entry.url, entry.request).to_lowercase();
            }
        }
        sites
    }

    /// Whether a request has the name or the id of what was written.
    pub fn names(&self, written: &Written) -> bool {
        written.name.len() > 2 && self.sent.contains(&written.name)
    }

    /// Whether the error could have come from these calls, whatever they are.
    pub fn is_of_subject(&self) -> bool {
        self.is_own || !self.is_shared
    }

    /// With no run to go by: every operation of the cloud, or the whole of a service that has no list of them.
    pub fn possible(clouds: &Clouds, incident: &Incident, step: &str) -> Vec<Self> {
        let subject = incident.subject.as_ref();
        if let Some(service) = subject.and_then(|it| service_of(clouds, it)) {
            return vec![Self {
                step: step.to_owned(),
                op: service.to_owned(),
                ..Self::default()
            }];
        }
        let starts: &[&str] = match (
            subject.and_then(|it| crate::served::provider(it.provider())),
            incident.backend,
        ) {
            (Some(provider), _) => &[provider.cloud],
            (None, Backend::Azurerm) => &["azure"],
            (None, Backend::S3) => &["aws.s3", "aws.dynamodb"],
        };
        let own = clouds
            .operations()
            .filter(|operation| !operation.name.contains('*'))
            .filter(|operation| {
                starts
                    .iter()
                    .any(|it| operation.name.starts_with(&format!("{it}.")))
            });
        own.map(|operation| Self {
            step: step.to_owned(),
            op: operation.name.clone(),
            method: operation
                .routes
                .first()
                .and_then(|route| route.split(' ').next())
                .map(str::to_owned),
            reads_writes: true,
            ..Self::default()
        })
        .collect()
    }

    /// Its verb and its nouns. Resource Manager's operations have the type in front of the verb.
    fn name(&self) -> Vec<String> {
        let mut parts = self.op.rsplit('.');
        let mut name = words(parts.next().unwrap_or_default());
        if name.len() == 1 && self.op.starts_with("azure.arm.") {
            name.extend(words(parts.next().unwrap_or_default()));
        }
        name
    }

    /// What the operation does, by its verb.
    pub fn stage(&self) -> Stage {
        match self.name().first().map_or("", String::as_str) {
            "get" | "head" | "poll" | "list" | "describe" | "search" | "export" => Stage::Refresh,
            "create" | "run" | "put" | "add" | "attach" | "make" | "import" | "set" | "acquire" => {
                Stage::Create
            }
            "delete" | "remove" | "detach" | "terminate" | "revoke" | "release" => Stage::Destroy,
            _ => Stage::Update,
        }
    }
}

/// The kind of object that a resource or a data source is mainly about.
pub(crate) fn object_of<'a>(clouds: &'a Clouds, address: &Address) -> Option<&'a str> {
    clouds
        .resource(&address.kind)
        .map(|resource| resource.object.as_str())
}

/// The service of a type that the engine or Resource Manager serves.
pub(crate) fn service_of(clouds: &Clouds, address: &Address) -> Option<&'static str> {
    let in_family = clouds.type_family(&address.kind).map(|_| "azure.arm");
    let service = in_family.or_else(|| clouds.engine_service_of_type(&address.kind));
    service.filter(|_| object_of(clouds, address).is_none())
}

/// Scores and sorts sites. If the report names an operation or a method, only that one is kept.
pub(crate) fn rank(
    sites: &mut Vec<CallSite>,
    incident: &Incident,
    clouds: &Clouds,
    last_step: &str,
    ran: bool,
) {
    let failure = &incident.failure;
    if let Some(named) = &incident.operation {
        sites.retain(|site| site.op == *named);
        let unseen = CallSite {
            step: last_step.to_owned(),
            op: named.clone(),
            ..CallSite::default()
        };
        sites.extend((sites.is_empty() && !ran).then_some(unseen));
    }
    // A refusal may name the action, as in "not authorized to perform: logs:PutRetentionPolicy".
    let action = re!(r"perform: [\w-]+:(\w+)").captures(&failure.text);
    let is_refused = |site: &CallSite| {
        action
            .as_ref()
            .is_some_and(|it| site.op.ends_with(&format!(".{}", &it[1])))
    };
    if sites.iter().any(is_refused) {
        sites.retain(is_refused);
    }
    // Progress lines say which step failed.
    let is_in_last = |site: &CallSite| site.step == last_step;
    if failure.stage.is_some() && sites.iter().any(is_in_last) {
        sites.retain(is_in_last);
    }
    if incident.certainty != Certainty::Likeliest && incident.token.is_none() {
        sites.retain(CallSite::is_of_subject);
        // What a provider calls as it starts gives errors of its own, with no block.
        if !failure.is_of_signing_in() && sites.iter().any(|site| site.is_own) {
            sites.retain(|site| site.is_own);
        }
    }
    let by_method = |site: &CallSite| site.method.is_none() || site.method == failure.call.method;
    if failure.call.method.is_some() && sites.iter().any(by_method) {
        sites.retain(by_method);
    }
    // The service's message may speak of anything. The client's own words say what it called.
    let own = failure.own_words();
    let said = words(own);
    let failed_stage = reported_stage(failure);
    // A later verb is nearer to the call, as in "creating a cluster: retrieving its workers".
    let waits = re!(r"(?i)\b(?:wait|retriev|read)").is_match(own)
        || failure.cause == crate::Cause::Vanished
        || failure.elapsed.is_some_and(|it| it.as_secs() >= 60);
    let subject = incident.subject.as_ref();
    let object = subject.and_then(|it| object_of(clouds, it));
    let kind = subject.map(|it| words(&it.kind)).unwrap_or_default();
    let host = failure
        .call
        .url
        .as_deref()
        .and_then(|url| re!(r"//(\w+)\.[\w.-]*amazonaws").captures(url));
    let signing_in = re!(
        r"AADSTS|(?i)cannot be assumed\.|access token|inner token|auth token|token error|oauth|Assertion|CredentialsToken|OpenID"
    )
    .is_match(&failure.text) && !failure.text.contains("xpired");
    for site in sites.iter_mut() {
        let nouns = site.name().split_off(1.min(site.name().len()));
        // `attached` and `attachment` are one word.
        let has =
            |words: &[String], noun: &str| words.iter().any(|word| head(word, 6) == head(noun, 6));
        let among = |words: &[String]| nouns.iter().filter(|noun| has(words, noun)).count() as i32;
        let about = site.is_own
            || object
                .is_some_and(|object| site.kinds.contains(object) || site.written.contains(object));

        let service = host
            .as_ref()
            .map(|host| site.op.starts_with(&format!("aws.{}.", &host[1])));
        let issues = site.op.ends_with("Token") && !site.op.contains(".tokens.")
            || site.op.ends_with("AssumeRole") && signing_in;
        let points = [
            (about, 5),
            (site.stage() == failed_stage, 3),
            (waits && site.stage() == Stage::Refresh, 3),
            (site.step == last_step, 2),
            (
                site.op.contains(".github.") && failure.text.contains("githubAssertion"),
                8,
            ),
            (service == Some(false), -8),
            (issues, if signing_in { 12 } else { -6 }),
            (ran && subject.is_some() && !site.is_own && !signing_in, -4),
        ];
        let known = nouns
            .iter()
            .filter(|noun| has(&said, noun) || has(&kind, noun))
            .count() as i32;
        site.score = points
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, points)| points)
            .sum::<i32>()
            + 2 * among(&said)
            + among(&kind)
            - (nouns.len() as i32 - known)
            + 2 * i32::from(said.iter().any(|word| {
                site.name()
                    .first()
                    .is_some_and(|verb| word.starts_with(head(verb, 5)))
            }));
    }
    sites.sort_by_key(|site| -site.score);
}
