//! The fake makes up other ids than the cloud did. This learns which stands for which, and rewrites requests.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use squall_clouds::Request;

use crate::content::{Content, items, leaves, scalar};
use crate::exchange::Reply;

/// The headers of a reply whose values a client sends back.
const HEADERS: [&str; 4] = ["etag", "x-ms-lease-id", "x-ms-snapshot", "x-ms-copy-id"];
/// Lists longer than this are not searched for items that belong together.
const MOST_PAIRS: usize = 100_000;

/// Names and values, in lower case.
pub type Words = BTreeSet<String>;

#[derive(Default)]
pub struct Ids {
    to_fake: HashMap<String, String>,
    of_fake: HashSet<String>,
    /// What the client has sent, and so did not get from a later reply.
    sent: HashSet<String>,
    /// Ids in the cloud's replies that the fake's lack.
    unmatched: HashSet<String>,
}

/// The runs of a text that could be ids, such as the account in an ARN.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).filter(|part| !part.is_empty())
}

fn is_separator(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && !"-_*".contains(letter)
}

fn looks_made_up(text: &str) -> bool {
    let is_date = text.get(4..5) == Some("-") && text.get(7..8) == Some("-");
    text.len() >= 8
        && text.contains(|it: char| it.is_ascii_digit())
        && !text.contains(' ')
        && !is_date
}

fn is_id(field: &str, text: &str) -> bool {
    let names_id = re!(r"(?i-u)(ids?|handle|arn|crn|etag|token|marker|link|url|href|account)$")
        .is_match(field);
    names_id && text.len() >= 5 && !text.contains(' ')
        || looks_made_up(text) && text.parse::<f64>().is_err()
}

fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// Every value in a request, whole and in parts.
pub fn words_of(request: &Request) -> Words {
    let mut values = Vec::from_iter(request.path.split('/').map(|it| decode(it).into_owned()));
    let fields = [
        request.query_params().into(),
        request.decode_body().unwrap_or_default(),
    ];
    values.extend(fields.iter().flat_map(leaves).map(|(_, text)| text));
    values.extend(request.host.split('.').next().map(str::to_owned));
    let with_parts = values
        .iter()
        .flat_map(|value| parts(value).chain([value.as_str()]));
    with_parts
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

impl Ids {
    /// The fake's text for one of the cloud's.
    pub fn translate<'a>(&'a self, text: &'a str) -> Cow<'a, str> {
        if let Some(whole) = self.to_fake.get(text) {
            return whole.into();
        }
        if !parts(text).any(|part| self.to_fake.contains_key(part)) {
            return text.into();
        }
        let translate = |piece: &str| {
            let part = piece.trim_end_matches(is_separator);
            let known = self.to_fake.get(part).map_or(part, String::as_str);
            format!("{known}{}", &piece[part.len()..])
        };
        String::from_iter(text.split_inclusive(is_separator).map(translate)).into()
    }

    pub fn translate_value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.translate(text).into(),
            Value::Number(number) => {
                let known = self.to_fake.get(&number.to_string());
                known
                    .and_then(|it| it.parse().ok())
                    .map_or(value.clone(), Value::Number)
            }
            Value::Array(items) => items
                .iter()
                .map(|item| self.translate_value(item))
                .collect(),
            Value::Object(fields) => {
                let field = |(name, value): (&String, _)| {
                    (
                        self.translate(name).into_owned(),
                        self.translate_value(value),
                    )
                };
                fields.iter().map(field).collect()
            }
            _ => value.clone(),
        }
    }

    /// The request that the client would have sent to the fake.
    pub fn translate_request(&self, recorded: &Request) -> Request {
        let mut request = recorded.clone();
        let segment = |segment: &str| {
            let plain = decode(segment);
            match self.translate(&plain) {
                same if same == plain => segment.to_owned(),
                other if plain == segment && !other.contains('/') => other.into_owned(),
                other => utf8_percent_encode(&other, NON_ALPHANUMERIC).to_string(),
            }
        };
        request.path = Vec::from_iter(recorded.path.split('/').map(segment)).join("/");
        request.query = self
            .translate_form(recorded.query.as_bytes())
            .unwrap_or(request.query);
        let is_form = recorded
            .header("content-type")
            .is_some_and(|it| it.contains("form-urlencoded"));
        let body = match Content::parse(&recorded.body) {
            Content::Json(fields) => {
                let translated = self.translate_value(&fields);
                (translated != fields).then(|| translated.to_string())
            }
            Content::Xml(_) => Some(
                self.translate(&String::from_utf8_lossy(&recorded.body))
                    .into_owned(),
            ),
            _ if is_form => self.translate_form(&recorded.body),
            _ => None,
        };
        request.body = body.map_or(request.body, Into::into);
        for (name, value) in &recorded.headers {
            if let Ok(value) = value.to_str() {
                request = request.with_header(name.as_str(), &self.translate(value));
            }
        }
        request
    }

    /// `None` if nothing in it changes.
    fn translate_form(&self, form: &[u8]) -> Option<String> {
        let pairs = form_urlencoded::parse(form);
        let changes = pairs
            .clone()
            .any(|(_, value)| self.translate(&value) != value);
        let translated = pairs.map(|(name, value)| (name, self.translate(&value).into_owned()));
        changes.then(|| {
            form_urlencoded::Serializer::new(String::new())
                .extend_pairs(translated)
                .finish()
        })
    }

    /// Takes in the words of a recorded request. Returns whether any is an id that only the cloud gave out.
    pub fn note_request(&mut self, words: Words) -> bool {
        let is_foreign = words.iter().any(|word| self.unmatched.contains(word));
        self.sent.extend(
            words
                .into_iter()
                .filter(|word| !self.unmatched.contains(word)),
        );
        is_foreign
    }

    /// Learns from two replies to one request. Returns the fake's ids that are new.
    pub fn learn(&mut self, cloud: &Reply, fake: &Reply) -> Words {
        let mut learnt = Words::new();
        for name in HEADERS {
            if let Some((theirs, ours)) = cloud.header(name).zip(fake.header(name)) {
                self.to_fake.insert(theirs.to_owned(), ours.to_owned());
            }
        }
        if let Some((cloud, fake)) = cloud.content().fields().zip(fake.content().fields()) {
            self.learn_values("", cloud, fake, &mut learnt);
        }
        learnt
    }

    /// Remembers the ids in a reply of the cloud's that nothing of the fake's stands for.
    pub fn note_reply(&mut self, cloud: &Reply) {
        for (field, text) in cloud.content().leaves() {
            if !is_id(field, &text) || self.to_fake.contains_key(&text) {
                continue;
            }
            let link = Request::new("GET", &text).query_params().into();
            let in_link = leaves(&link)
                .into_iter()
                .map(|(_, value)| value)
                .filter(|it| looks_made_up(it));
            for word in in_link.chain([text]).map(|it| it.to_lowercase()) {
                if !self.sent.contains(&word) {
                    self.unmatched.insert(word);
                }
            }
        }
    }

    fn learn_values(&mut self, field: &str, cloud: &Value, fake: &Value, learnt: &mut Words) {
        match (cloud, fake) {
            (Value::Object(cloud), Value::Object(fake)) => {
                for (name, value) in cloud {
                    if let Some(other) = fake.get(name) {
                        self.learn_values(name, value, other, learnt);
                    }
                }
            }
            (Value::Array(_), _) | (_, Value::Array(_)) => {
                for (cloud, fake) in self.pairs(items(cloud), items(fake)) {
                    self.learn_values(field, cloud, fake, learnt);
                }
            }
            _ => {
                let texts = scalar(cloud).zip(scalar(fake));
                if let Some((cloud, fake)) = texts.filter(|(cloud, _)| is_id(field, cloud)) {
                    self.learn_id(&cloud, &fake, learnt);
                }
            }
        }
    }

    fn learn_id(&mut self, cloud: &str, fake: &str, learnt: &mut Words) {
        let mut pairs = vec![(cloud, fake)];
        if parts(cloud).count() == parts(fake).count() {
            pairs.extend(
                parts(cloud)
                    .zip(parts(fake))
                    .filter(|(part, _)| looks_made_up(part)),
            );
        }
        for (cloud, fake) in pairs {
            let word = cloud.to_lowercase();
            let is_known = self.sent.contains(&word) || self.to_fake.contains_key(cloud);
            // One object of the fake's cannot stand for two of the cloud's.
            if is_known || fake.is_empty() || !self.of_fake.insert(fake.to_owned()) {
                continue;
            }
            self.unmatched.remove(&word);
            self.to_fake.insert(cloud.to_owned(), fake.to_owned());
            learnt.insert(fake.to_lowercase());
        }
    }

    /// The items of two lists that are the same object: those with one name or id, or the only item of each.
    fn pairs<'a>(&self, cloud: &'a [Value], fake: &'a [Value]) -> Vec<(&'a Value, &'a Value)> {
        if let ([cloud], [fake]) = (cloud, fake) {
            return vec![(cloud, fake)];
        }
        if cloud.len() * fake.len() > MOST_PAIRS {
            return Vec::new();
        }
        let names = |item: &Value| {
            let fields = item.as_object().into_iter().flatten();
            let naming = fields.filter(|(field, _)| re!(r"(?i-u)(name|id|index)$").is_match(field));
            BTreeSet::from_iter(
                naming.filter_map(|(field, value)| Some((field.clone(), scalar(value)?))),
            )
        };
        let fake_names = Vec::from_iter(fake.iter().map(names));
        let partner = |item: &'a Value| {
            // A name that two items share, such as their owner's id, does not tell them apart.
            let only_holder = |(field, text): (String, String)| {
                let name = (field, self.translate(&text).into_owned());
                let mut holders = fake
                    .iter()
                    .zip(&fake_names)
                    .filter(|(_, names)| names.contains(&name));
                let is_unique = cloud
                    .iter()
                    .filter(|it| it[&name.0] == item[&name.0])
                    .count()
                    == 1;
                holders
                    .next()
                    .filter(|_| is_unique && holders.next().is_none())
            };
            Some((item, names(item).into_iter().find_map(only_holder)?.0))
        };
        cloud.iter().filter_map(partner).collect()
    }
}
