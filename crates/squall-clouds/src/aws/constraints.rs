//! Checks a request to IAM or STS against what botocore's model of the API says of its parameters.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde_json::Value;

use super::protocol::lower_first;
use crate::{Call, Error, Problem};

/// Parameters of the model that no handler honours.
const UNSERVED: [&str; 14] = [
    "AddPrivateKey",
    "ContextProvider",
    "IdentityCenterInstanceArn",
    "MaxSigninSessionDuration",
    "MinimumSessionTokenSize",
    "OrderedOrganizationPolicyInputList",
    "PolicyExclusionList",
    "ProvidedContexts",
    "RemoveContextProvider",
    "RemoveIdentityCenterInstance",
    "RemovePrivateKey",
    "ResetMaxSigninSessionDuration",
    "ResourceHandlingOption",
    "ResourcePolicy",
];

static MODEL: LazyLock<Model> =
    LazyLock::new(|| Model::parse(include_str!("data/constraints.tsv")));

#[derive(Default)]
struct Model {
    operations: BTreeMap<&'static str, Operation>,
    /// Each is compiled when a request first needs it.
    regexes: BTreeMap<&'static str, OnceLock<Regex>>,
}

struct Operation {
    has_result: bool,
    rules: Vec<Rule>,
}

/// What must hold of one parameter.
struct Rule {
    /// Such as `Tags.*.Key`, where `*` stands for each item of a list.
    path: &'static str,
    shape: &'static str,
    is_required: bool,
    is_sensitive: bool,
    min: Option<i64>,
    max: Option<i64>,
    /// The values that it may have, with commas between them. Empty if any will do.
    choices: &'static str,
    /// As errors quote it.
    pattern: &'static str,
    /// The same in Rust's syntax.
    regex: &'static str,
}

/// A place in a request that a rule is about.
struct Place<'a> {
    /// As errors write it, such as `tags.1.member.key`.
    name: String,
    value: &'a Value,
}

struct Violation<'a> {
    rule: &'static Rule,
    place: Place<'a>,
    broken: Broken,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Broken {
    Required,
    Max(i64),
    Min(i64),
    Choices,
    Pattern,
}

impl Model {
    fn parse(table: &'static str) -> Self {
        let mut model = Self::default();
        let mut name = "";
        for line in table.lines() {
            let mut cells = line.split('\t');
            let [op, path, shape, flags, min, max, choices, pattern, regex] =
                std::array::from_fn(|_| cells.next().unwrap_or_default());
            if !op.is_empty() {
                name = op;
            }
            let operation = model.operations.entry(name).or_insert(Operation {
                has_result: path == "result",
                rules: Vec::new(),
            });
            if op.is_empty() {
                model.regexes.entry(regex).or_default();
                operation.rules.push(Rule {
                    path,
                    shape,
                    is_required: flags.contains("required"),
                    is_sensitive: flags.contains("sensitive"),
                    min: min.parse().ok(),
                    max: max.parse().ok(),
                    choices,
                    pattern,
                    regex,
                });
            }
        }
        model
    }
}

/// Whether the model says that an operation's reply has no `…Result` element.
pub(super) fn has_no_result(op: &str) -> bool {
    MODEL.operations.get(op).is_some_and(|it| !it.has_result)
}

/// Refuses a call whose parameters the operation `op` would refuse, or that has one that the fake cannot honour.
pub(super) fn check(call: &mut Call<'_>, op: &str) -> Result<(), Error> {
    let Some(operation) = MODEL.operations.get(op) else {
        return Ok(());
    };
    let rules = operation.rules.iter();
    let violations: Vec<_> = rules
        .flat_map(|rule| rule.violations(&call.params))
        .collect();
    if !violations.is_empty() {
        let message = message(violations, op.starts_with("aws.iam."));
        return Err(call.error(Problem::Malformed(message)));
    }
    match UNSERVED.iter().find(|name| !call.params[**name].is_null()) {
        Some(name) => Err(call.unserved(format!("it does not honour `{name}`"))),
        None => Ok(()),
    }
}

fn message(mut violations: Vec<Violation<'_>>, is_iam: bool) -> String {
    if is_iam
        && let [only] = &violations[..]
        && let Some(message) = only.in_iams_own_words()
    {
        return message;
    }
    violations.sort_by_key(|violation| position(violation.rule.path));
    let mut texts: Vec<_> = violations.iter().map(|it| it.text(is_iam)).collect();
    texts.dedup();
    let plural = if texts.len() == 1 { "" } else { "s" };
    format!(
        "{} validation error{plural} detected: {}",
        texts.len(),
        texts.join("; ")
    )
}

/// Where a parameter comes among the errors of one request. The recorded order is that of a small Java `HashMap`.
fn position(path: &str) -> u32 {
    let name = lower_first(path.split('.').next().unwrap_or_default());
    let hash = name.bytes().fold(0_u32, |hash, byte| {
        hash.wrapping_mul(31).wrapping_add(byte.into())
    });
    (hash ^ (hash >> 16)) % 16
}

/// The items of a list. A form writes an empty list as an empty text, and one value stands for a list of one.
fn list_items(value: &Value) -> &[Value] {
    if *value == "" {
        &[]
    } else {
        super::each(value)
    }
}

/// A scalar as a form would have it.
fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

impl<'a> Place<'a> {
    /// The places that one more part of a rule's path leads to.
    fn within(&self, part: &str) -> Vec<Self> {
        let place = |part: String, value| Self {
            name: format!("{}.{part}", self.name)
                .trim_start_matches('.')
                .to_owned(),
            value,
        };
        match part {
            _ if self.value.is_null() => Vec::new(),
            "*" => (1..)
                .zip(list_items(self.value))
                .map(|(number, item)| place(format!("{number}.member"), item))
                .collect(),
            field => vec![place(lower_first(field), &self.value[field])],
        }
    }
}

impl Rule {
    fn violations<'a>(&'static self, params: &'a Value) -> Vec<Violation<'a>> {
        let mut places = vec![Place {
            name: String::new(),
            value: params,
        }];
        for part in self.path.split('.') {
            places = places.iter().flat_map(|place| place.within(part)).collect();
        }
        let violation = |place: Place<'a>| {
            let broken = self.broken_by(place.value)?;
            Some(Violation {
                rule: self,
                place,
                broken,
            })
        };
        places.into_iter().filter_map(violation).collect()
    }

    /// A value of the wrong type breaks no rule. The handler refuses it when it reads it.
    fn broken_by(&self, value: &Value) -> Option<Broken> {
        if value.is_null() {
            return self.is_required.then_some(Broken::Required);
        }
        let size = match self.shape {
            "list" => list_items(value).len() as i64,
            "string" => as_text(value)?.chars().count() as i64,
            "integer" => as_text(value)?.parse().ok()?,
            _ => return None,
        };
        let too_large = self.max.filter(|max| size > *max).map(Broken::Max);
        let too_small = self.min.filter(|min| size < *min).map(Broken::Min);
        too_large
            .or(too_small)
            .or_else(|| self.broken_by_text(&as_text(value)?))
    }

    fn broken_by_text(&self, text: &str) -> Option<Broken> {
        if !self.choices.is_empty() && !self.choices.split(',').any(|choice| choice == text) {
            return Some(Broken::Choices);
        }
        (!self.regex.is_empty() && !self.matches(text)).then_some(Broken::Pattern)
    }

    fn matches(&self, text: &str) -> bool {
        let compile =
            || Regex::new(&format!("^(?:{})$", self.regex)).expect("the table's patterns compile");
        let regex = MODEL.regexes[self.regex].get_or_init(compile);
        if !self.pattern.contains(r"\p{") {
            return regex.is_match(text);
        }
        // squall is built without the tables of Unicode's categories, so an ASCII member stands for each.
        let representative = |letter: char| match letter {
            _ if letter.is_control() => letter,
            _ if letter.is_alphanumeric() => 'a',
            _ if letter.is_whitespace() => ' ',
            _ => letter,
        };
        regex.is_match(&text.chars().map(representative).collect::<String>())
    }

    fn demand(&self, broken: Broken, is_iam: bool) -> String {
        let measure = if self.shape == "integer" {
            "value"
        } else {
            "length"
        };
        let demand = match broken {
            Broken::Required => "not be null".to_owned(),
            Broken::Max(max) => format!("have {measure} less than or equal to {max}"),
            Broken::Min(min) => format!("have {measure} greater than or equal to {min}"),
            Broken::Choices if is_iam => "satisfy enum value set".to_owned(),
            Broken::Choices => format!(
                "satisfy enum value set: [{}]",
                self.choices.replace(',', ", ")
            ),
            Broken::Pattern => format!("satisfy regular expression pattern: {}", self.pattern),
        };
        format!("Member must {demand}")
    }

    /// All that is asked of each item of a list. An error quotes the whole of it.
    fn demands_of_items(&self, is_iam: bool) -> String {
        let mut all = Vec::from_iter(self.max.map(Broken::Max));
        all.extend(self.min.map(Broken::Min));
        if !self.choices.is_empty() {
            all.push(Broken::Choices);
        }
        if !self.pattern.is_empty() {
            all.extend([Broken::Pattern, Broken::Required]);
        }
        let demands: Vec<_> = all.into_iter().map(|it| self.demand(it, is_iam)).collect();
        format!("Member must satisfy constraint: [{}]", demands.join(", "))
    }
}

impl Violation<'_> {
    /// STS quotes the value, and IAM does not.
    fn text(&self, is_iam: bool) -> String {
        let Self {
            rule,
            place,
            broken,
        } = self;
        let (name, demand) = match rule.path.strip_suffix(".*") {
            Some(list) => (lower_first(list), rule.demands_of_items(is_iam)),
            None => (place.name.clone(), rule.demand(*broken, is_iam)),
        };
        let value = match as_text(place.value) {
            Some(text) if !is_iam && !rule.is_sensitive => format!(" '{text}'"),
            _ if *broken == Broken::Required => " null".to_owned(),
            _ => String::new(),
        };
        format!("Value{value} at '{name}' failed to satisfy constraint: {demand}")
    }

    /// IAM explains the patterns of paths and names, and does not quote them.
    fn in_iams_own_words(&self) -> Option<String> {
        let rule = match self.rule.pattern {
            _ if self.broken != Broken::Pattern => return None,
            _ if self.rule.path.ends_with("Path") => {
                "It must begin and end with / and contain only alphanumeric characters and/or / characters."
            }
            r"[\w+=,.@-]+" => {
                "It must contain only alphanumeric characters and/or the following: +=,.@_-"
            }
            _ => return None,
        };
        Some(format!(
            "The specified value for {} is invalid. {rule}",
            self.place.name
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::{MODEL, Regex};

    #[test]
    fn every_pattern_of_the_table_compiles() {
        assert!(MODEL.regexes.len() > 20);
        for pattern in MODEL.regexes.keys() {
            Regex::new(pattern).unwrap();
        }
    }
}
