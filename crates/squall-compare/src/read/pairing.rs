//! Gives each reply in a log its request. Providers call in parallel, and few say which reply is for which.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use super::records::Message;
use crate::exchange::{Exchange, Reply};

/// A request that has waited longer than this lost its reply, if a younger one is open too.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(2);
/// How many open requests one reply is tried against.
const MOST_OPEN: usize = 64;
/// A service sends these back as it got them.
const ECHOED: [&str; 5] = [
    "x-ms-client-request-id",
    "client-request-id",
    "x-request-id",
    "transaction-id",
    "x-correlation-id",
];

/// The provider, and whatever its request and its reply both say.
type Key = (String, String);

struct Open {
    exchange: Exchange,
    /// An earlier reply may have been this one's.
    was_rival: bool,
}

/// A reply of which only the headers have come.
struct Headless {
    key: Key,
    line: usize,
    reply: Reply,
}

#[derive(Default)]
pub struct Pairing {
    open: BTreeMap<Key, Vec<Open>>,
    before_body: Vec<Headless>,
    /// Each with the line on which it ended.
    ended: Vec<(usize, Exchange)>,
    stray_replies: usize,
}

impl Pairing {
    pub fn whole(&mut self, message: &Message, exchange: Exchange) {
        self.ended.push((
            message.line,
            Exchange {
                sent: message.time,
                ..exchange
            },
        ));
    }

    pub fn request(&mut self, message: &Message, key: String, exchange: Exchange) {
        let exchange = Exchange {
            sent: message.time,
            ..exchange
        };
        let open = self.open.entry((message.source.clone(), key)).or_default();
        open.push(Open {
            exchange,
            was_rival: false,
        });
    }

    /// `took` is how many milliseconds the log says that the call took.
    pub fn reply(&mut self, message: &Message, key: String, reply: Reply, took: Option<i64>) {
        let reply = Reply {
            at: message.time,
            ..reply
        };
        self.pair(&(message.source.clone(), key), message.line, reply, took);
    }

    pub fn reply_before_body(&mut self, message: &Message, key: String, reply: Reply) {
        let reply = Reply {
            at: message.time,
            ..reply
        };
        self.before_body.push(Headless {
            key: (message.source.clone(), key),
            line: message.line,
            reply,
        });
    }

    /// Gives a body to the reply whose request id or length it has, or else to the one that has waited longest.
    pub fn late_body(&mut self, message: &Message, body: &str) {
        let fit = |Headless { key, reply, .. }: &Headless| {
            let has_id = reply
                .header("x-amzn-requestid")
                .is_some_and(|id| body.contains(id));
            let has_length = reply.header("content-length") == Some(&body.len().to_string());
            let action = key.1.rsplit('/').next().unwrap_or_default();
            (
                has_id,
                body.contains(&format!("<{action}Response")),
                has_length,
            )
        };
        let waiting = self.before_body.iter().enumerate().rev();
        let best = waiting
            .filter(|(_, it)| it.key.0 == message.source)
            .max_by_key(|(_, it)| fit(it));
        if let Some((index, _)) = best {
            let Headless { key, line, reply } = self.before_body.remove(index);
            self.pair(
                &key,
                line,
                Reply {
                    body: Some(body.into()),
                    ..reply
                },
                None,
            );
        }
    }

    fn pair(&mut self, key: &Key, line: usize, mut reply: Reply, took: Option<i64>) {
        let Some(open) = self.open.get_mut(key).filter(|open| !open.is_empty()) else {
            self.stray_replies += 1;
            return;
        };
        let index = choose(open, &mut reply, took);
        let mut exchange = open.remove(index).exchange;
        if exchange.request.method == "HEAD" {
            reply.body = Some(Vec::new());
        }
        (exchange.reply, exchange.last_line) = (Some(reply), line);
        self.ended.push((line, exchange));
    }

    /// The exchanges in the order in which they ended, and how many replies had no request.
    pub fn finish(mut self) -> (Vec<Exchange>, usize) {
        for Headless { key, line, reply } in std::mem::take(&mut self.before_body) {
            self.pair(&key, line, reply, None);
        }
        let unanswered = self.open.into_values().flatten();
        self.ended
            .extend(unanswered.map(|it| (it.exchange.place, it.exchange)));
        self.ended.sort_by_key(|(line, _)| *line);
        (
            self.ended
                .into_iter()
                .map(|(_, exchange)| exchange)
                .collect(),
            self.stray_replies,
        )
    }
}

/// The open request that a reply fits best. The reply is marked as a guess if another request fits as well.
fn choose(open: &mut [Open], reply: &mut Reply, took: Option<i64>) -> usize {
    if let [only] = open {
        reply.is_guess = only.was_rival;
        return 0;
    }
    let first = open.len().saturating_sub(MOST_OPEN);
    let in_reply = words(&reply.text());
    let fits = Vec::from_iter(
        open[first..]
            .iter()
            .map(|it| fit(&it.exchange, reply, &in_reply, took)),
    );
    let best = fits.iter().max().copied();
    let tied =
        Vec::from_iter((first..open.len()).filter(|index| Some(fits[index - first]) == best));
    let oldest = open[tied[0]].exchange.identity();
    if tied
        .iter()
        .all(|index| open[*index].exchange.identity() == oldest)
    {
        // The later of two requests that are the same may be the retry of one that got no reply.
        return tied[tied.len() - 1];
    }
    reply.is_guess = true;
    tied.iter().for_each(|index| open[*index].was_rival = true);
    tied[0]
}

/// The evidence that a reply is for a request, the strongest first.
fn fit(
    exchange: &Exchange,
    reply: &Reply,
    in_reply: &BTreeSet<String>,
    took: Option<i64>,
) -> [usize; 5] {
    let request = &exchange.request;
    let is_echoed =
        |name: &&str| request.header(name).is_some() && request.header(name) == reply.header(name);
    let waited = reply
        .at
        .zip(exchange.sent)
        .map(|(at, sent)| at.duration_since(sent));
    let suits_method = match reply.status {
        201 | 202 | 204 => request.method != "GET",
        _ => true,
    };
    let is_on_time = waited
        .zip(took)
        .is_some_and(|(waited, took)| (waited.as_millis() - i128::from(took)).abs() <= 20);
    let sent = format!("{} {}", request, String::from_utf8_lossy(&request.body));
    let sent = percent_encoding::percent_decode_str(&sent).decode_utf8_lossy();
    [
        ECHOED.iter().any(is_echoed).into(),
        waited.is_none_or(|waited| waited < LONGEST_WAIT).into(),
        suits_method.into(),
        is_on_time.into(),
        words(&sent).intersection(in_reply).count(),
    ]
}

fn words(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter));
    words
        .filter(|word| word.len() > 1)
        .map(str::to_owned)
        .collect()
}
