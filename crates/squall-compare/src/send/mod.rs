//! Sends a recording's requests to the fakes, one after another, and keeps the two sides in step.

mod azure;
mod credentials;
mod ids;
mod judge;
mod writes;

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use squall_clouds::{Identified, Request, World};
use squall_sim::{Clock, Entry, Pace};

use self::azure::Azure;
pub(crate) use self::credentials::token_kind;
use self::ids::{Ids, Words, words_of};
pub(crate) use self::writes::Change;
use self::writes::Writes;
use crate::comparison::{Comparison, Reason, Tally, Verdict};
use crate::content::scalar;
use crate::exchange::{Exchange, Reply};
use crate::measure::{self, Watches};
use crate::read::Recording;
use crate::secrets::Secrets;

/// The journal is emptied after so many calls, so that a copy of the world stays cheap.
const JOURNAL_CALLS: usize = 256;
/// How many missing resources may get a stand-in for one call.
const MOST_STAND_INS: usize = 4;

/// Sends the requests of a recording to the fakes of `world`, and compares the replies.
///
/// The world may hold the objects that the cloud had at the start. Its lags, faults and limits are taken away.
pub fn compare(recording: &Recording, mut world: World) -> Comparison {
    let exchanges = &recording.exchanges;
    let start = exchanges.iter().filter_map(|it| it.sent).min();
    world.calm();
    if let Some(start) = start {
        world.set_clock(Clock::resume(Pace::Still, start, std::time::Duration::ZERO));
    }
    let asked = Vec::from_iter(exchanges.iter().map(|it| identify(&world, &it.request)));
    let clouds = world.clouds();
    let mut on_engine = asked
        .iter()
        .filter_map(|it| clouds.engine_service_of_call(&it.op));
    if on_engine.any(|service| clouds.engine_needs_shared(service)) {
        world.prefer_engine();
    }

    let mut sender = Sender::new(world, exchanges);
    let mut tally = Tally::default();
    let mut operations = Vec::new();
    for (index, (exchange, asked)) in exchanges.iter().zip(asked).enumerate() {
        if let Some(elapsed) = start
            .zip(exchange.answered())
            .map(|(start, now)| now.duration_since(start))
        {
            sender
                .world
                .clock()
                .advance_to(elapsed.try_into().unwrap_or_default());
        }
        if index % JOURNAL_CALLS == JOURNAL_CALLS - 1 {
            sender.world.rewind(&sender.world.clone());
        }
        let (op, verdict) = sender.repeat(index, asked);
        let op = sender.show_operation(&op);
        tally.add(op.clone(), exchange.place, verdict);
        operations.push(op);
    }
    let calls = Vec::from_iter(operations.iter().map(String::as_str).zip(exchanges));
    let measured = measure::measure(
        sender.world.clouds(),
        &calls,
        &sender.writes.changes,
        &sender.watches,
    );
    tally.finish(recording.format, recording.stray_replies, measured)
}

struct Sender<'a> {
    world: World,
    exchanges: &'a [Exchange],
    /// The exchanges that have each request.
    repeats: HashMap<u64, Vec<usize>>,
    secrets: Secrets,
    ids: Ids,
    azure: Azure,
    hosts: HashSet<&'a str>,
    writes: Writes,
    /// The names of the objects that the cloud may have changed, and the fake has not.
    out_of_step: Words,

    watches: Watches,
    /// The changes that each request has missed, and has not seen since.
    missed: HashMap<u64, Vec<usize>>,
}

/// A recorded call that the fake has answered too.
struct Answered<'a> {
    index: usize,
    exchange: &'a Exchange,
    cloud: &'a Reply,
    fake: Reply,
    /// The fake's record of it.
    entry: Entry,
    /// The values in the request as the fake got it.
    words: Words,
    /// It has an id that only the cloud gave out.
    is_foreign: bool,
    is_poll: bool,
}

/// Other clouds' object stores take AWS's signatures, and are not what the fake stands for.
fn identify(world: &World, request: &Request) -> Identified {
    let asked = world.clouds().identify(request);
    let is_aws =
        re!(r"\.(amazonaws\.com(\.cn)?|aws)$|^(localhost|127\.0\.0\.1)$").is_match(&request.host);
    if asked.op.starts_with("aws.") && !is_aws {
        return Identified::unrouted(request);
    }
    asked
}

fn is_read(request: &Request, op: &str) -> bool {
    let action = op.rsplit('.').next().unwrap_or_default();
    let reads = ["Get", "List", "Describe"]
        .iter()
        .any(|verb| action.starts_with(verb));
    reads || ["GET", "HEAD"].contains(&request.method.as_str())
}

fn span(exchange: &Exchange) -> Option<(Timestamp, Timestamp)> {
    exchange.sent.zip(exchange.answered())
}

impl<'a> Sender<'a> {
    fn new(world: World, exchanges: &'a [Exchange]) -> Self {
        let mut repeats = HashMap::<_, Vec<_>>::new();
        for (index, exchange) in exchanges.iter().enumerate() {
            repeats.entry(exchange.identity()).or_default().push(index);
        }
        Self {
            world,
            exchanges,
            repeats,
            secrets: Secrets::of(exchanges),
            ids: Ids::default(),
            azure: Azure::default(),
            hosts: HashSet::new(),
            writes: Writes::default(),
            out_of_step: Words::new(),
            watches: Watches::new(),
            missed: HashMap::new(),
        }
    }

    /// A name from squall's own tables is shown whole. Any other is made of the recording's text.
    fn show_operation(&self, op: &str) -> String {
        let clouds = self.world.clouds();
        if clouds.operations().any(|known| known.name == op) {
            return op.to_owned();
        }
        // A method, a service and one of Resource Manager's verbs are squall's words too.
        let found = re!(r"^([A-Z]{3,7} |[a-z]+\.[a-z0-9]+\.)?(.*?)(\.(?:Put|Get|Patch|Delete|List|Action|Poll))?$").captures(op);
        let part = |index: usize| {
            found
                .as_ref()
                .and_then(|it| it.get(index))
                .map_or("", |it| it.as_str())
        };
        format!(
            "{}{}{}",
            part(1),
            self.secrets.show_operation(part(2)),
            part(3)
        )
    }

    /// Repeats one call. Returns its operation, and what became of it.
    fn repeat(&mut self, index: usize, asked: Identified) -> (String, Verdict) {
        let exchange = &self.exchanges[index];
        let is_foreign = self.ids.note_request(words_of(&exchange.request));
        let mut request = self.ids.translate_request(&exchange.request);
        let poll = self.azure.poll(&exchange.request);
        let is_poll = poll.is_some();
        let mut op = asked.op;
        match poll {
            Some(Some(url)) => {
                request = Request::new("GET", url);
                op = self.world.clouds().identify(&request).op;
            }
            Some(None) => op = "azure.arm.Poll".to_owned(),
            None => {}
        }
        let reason = match &exchange.reply {
            Some(_) if op.contains(' ') && exchange.request.header("x-amz-date").is_some() => {
                Reason::NotServed
            }
            None => Reason::NoReply,
            Some(cloud) if cloud.is_throttle() => Reason::Throttled,
            Some(cloud) if cloud.status >= 500 => Reason::ServerError,
            Some(cloud) if cloud.status == 401 => Reason::Credential,
            Some(cloud) if poll == Some(None) => {
                self.azure.note_polls(&exchange.request, cloud, None);
                Reason::OperationPoll
            }
            Some(cloud) => {
                let words = words_of(&request);
                let (fake, entry) = self.send(exchange, cloud, &op, &request);
                let call = Answered {
                    index,
                    exchange,
                    cloud,
                    fake,
                    entry,
                    words,
                    is_foreign,
                    is_poll,
                };
                let verdict = self.judge(&call);
                self.keep_up(&call, &request);
                return (op, verdict);
            }
        };
        if [Reason::NoReply, Reason::ServerError].contains(&reason) {
            self.lose_step(&request);
        }
        (op, Verdict::NotCompared(reason))
    }

    /// Gets the fake's answer, with stand-ins for what the cloud had and the fake lacks.
    fn send(
        &mut self,
        exchange: &'a Exchange,
        cloud: &Reply,
        op: &str,
        request: &Request,
    ) -> (Reply, Entry) {
        let signs_in = measure::is_sign_in(request);
        let mut request = credentials::sign(&mut self.world, op, request.clone(), signs_in);
        if !cloud.is_refusal() {
            azure::unmask_tenant(&mut request);
        }
        if self.hosts.insert(&exchange.request.host) {
            self.azure.stand_in_for_host(&mut self.world, &request.host);
        }
        let (mut fake, mut entry) = self.try_call(cloud, op, &request);
        for _ in 0..MOST_STAND_INS {
            let missing = entry.object.as_ref();
            let missing = missing.filter(|it| {
                azure::cloud_had_it(it, &request, cloud, &fake) && self.writes.latest(it).is_none()
            });
            if !missing.is_some_and(|it| self.azure.stand_in_for(&mut self.world, it)) {
                break;
            }
            (fake, entry) = self.try_call(cloud, op, &request);
        }
        if cloud.is_refusal() {
            return (fake, entry);
        }
        // A log does not say who called, and a vault lets only some in.
        let callers = credentials::principal_of(&exchange.request).into_iter();
        for caller in callers.chain(self.azure.principals.clone()) {
            if fake.status != 403 || !op.starts_with("azure.") {
                break;
            }
            (fake, entry) = self.exchange(credentials::as_principal(request.clone(), &caller));
        }
        (fake, entry)
    }

    /// A write that the cloud refused is taken back.
    fn try_call(&mut self, cloud: &Reply, op: &str, request: &Request) -> (Reply, Entry) {
        let before = (cloud.is_refusal() && !is_read(request, op)).then(|| self.world.clone());
        let answer = self.exchange(request.clone());
        if let Some(before) = before {
            self.world = before;
        }
        answer
    }

    fn exchange(&mut self, request: Request) -> (Reply, Entry) {
        let is_head = request.method == "HEAD";
        let mut reply = Reply::of_fake(&self.world.exchange(request));
        if is_head {
            reply.body = Some(Vec::new());
        }
        let entry = self.world.journal().iter().next_back().cloned();
        (reply, entry.expect("every call is recorded"))
    }

    /// Takes in what a call has shown of ids, and what it has written on either side.
    fn keep_up(&mut self, call: &Answered<'_>, request: &Request) {
        let Answered {
            exchange,
            cloud,
            fake,
            entry,
            ..
        } = call;
        if cloud.is_refusal() {
            return;
        }
        let succeeded = !fake.is_refusal();
        self.azure
            .note_polls(&exchange.request, cloud, succeeded.then_some(fake));
        if succeeded {
            let ids = self.ids.learn(cloud, fake);
            self.writes.add(entry, exchange, &call.words, &ids);
            self.azure
                .note_principals(&request.decode_body().unwrap_or_default());
            if request.method == "PUT" {
                self.azure
                    .stand_ins
                    .retain(|it| Some(it) != entry.object.as_ref());
            }
        }
        if !succeeded || exchange.is_altered && request.body.is_empty() {
            self.lose_step(request);
        }
        self.ids.note_reply(cloud);
    }

    /// Notes that the cloud may have made a write that the fake has not.
    fn lose_step(&mut self, request: &Request) {
        let asked = self.world.clouds().identify(request);
        if is_read(request, &asked.op) || measure::is_sign_in(request) {
            return;
        }
        let names_object = re!(r"(?i-u)(name|id|arn|crn|^blob|^path|^scope|^cluster)$");
        let is_context = re!(r"(?i-u)account|tenant|subscription|^x-ms-");
        let params = asked.params.as_object().into_iter().flatten();
        let naming =
            params.filter(|(name, _)| names_object.is_match(name) && !is_context.is_match(name));
        self.out_of_step
            .extend(naming.filter_map(|(_, value)| Some(scalar(value)?.to_lowercase())));
        // A call that no route fits has no parameters in its path.
        let ends = request.path.rsplit('/').take(3).map(str::to_lowercase);
        let is_made = |name: &String| self.writes.changes.iter().any(|it| it.names.contains(name));
        self.out_of_step.extend(ends.filter(is_made).take(1));
    }
}
