//! Decides what policies say of one action on one resource. Only the simulator asks: no call is ever denied by it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use wildmatch::WildMatch;

use super::condition::{Operator, arn_matches};
use super::grammar::VARIABLE;
use crate::aws::each;

/// In order from the most restrictive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Decision {
    ExplicitDeny,
    ImplicitDeny,
    Allowed,
}

/// A policy, with the id by which a result names it.
pub(super) struct Source {
    pub id: String,
    pub document: Value,
}

/// An action on a resource.
pub(super) struct Question<'a> {
    pub action: &'a str,
    pub resource: &'a str,
    /// The values of each context key, by its name in lower case.
    pub context: &'a BTreeMap<String, Vec<String>>,
    /// The keys that a policy has asked for, and that `context` lacks.
    pub missing: BTreeSet<String>,
}

/// An error says what the fake cannot judge.
type Judged<T> = Result<T, String>;

impl Question<'_> {
    /// The decision, and the policy of each statement that led to it.
    pub(super) fn decide<'s>(
        &mut self,
        sources: &'s [Source],
    ) -> Judged<(Decision, Vec<&'s Source>)> {
        let (mut allowing, mut denying) = (Vec::new(), Vec::new());
        for source in sources {
            let has_variables = source.document["Version"] == "2012-10-17";
            for statement in each(&source.document["Statement"]) {
                match self.is_under(statement, has_variables)? {
                    true if statement["Effect"] == "Allow" => allowing.push(source),
                    true => denying.push(source),
                    false => {}
                }
            }
        }
        Ok(match (denying.is_empty(), allowing.is_empty()) {
            (false, _) => (Decision::ExplicitDeny, denying),
            (true, false) => (Decision::Allowed, allowing),
            (true, true) => (Decision::ImplicitDeny, Vec::new()),
        })
    }

    fn is_under(&mut self, statement: &Value, has_variables: bool) -> Judged<bool> {
        let (actions, is_listed) = element(statement, "Action");
        let is_action =
            |it: &Value| WildMatch::new_case_insensitive(&scalar(it)).matches(self.action);
        if each(actions).iter().any(is_action) != is_listed {
            return Ok(false);
        }
        let (resources, is_listed) = element(statement, "Resource");
        let patterns = self.filled_in(resources, has_variables)?;
        if patterns.iter().any(|it| arn_matches(it, self.resource)) != is_listed {
            return Ok(false);
        }
        let mut holds = true;
        for (name, keys) in statement["Condition"].as_object().into_iter().flatten() {
            for (key, wanted) in keys.as_object().into_iter().flatten() {
                let operator =
                    Operator::parse(name).ok_or_else(|| format!("it does not know `{name}`"))?;
                let wanted = self.filled_in(wanted, has_variables)?;
                holds &= operator.holds(&self.values_of(key)?, &wanted)?;
            }
        }
        Ok(holds)
    }

    fn values_of(&mut self, key: &str) -> Judged<Vec<String>> {
        let lower = key.to_lowercase();
        if let Some(values) = self.context.get(&lower) {
            return Ok(values.clone());
        }
        if lower.starts_with("aws:principal") || lower.starts_with("aws:user") {
            return Err(format!(
                "it does not fill in `{key}`, so give that as a context entry"
            ));
        }
        self.missing.insert(key.to_owned());
        Ok(Vec::new())
    }

    /// The values with their variables replaced. One whose variable has no value matches nothing, and is left out.
    fn filled_in(&mut self, values: &Value, has_variables: bool) -> Judged<Vec<String>> {
        let mut filled = Vec::new();
        'values: for original in each(values).iter().map(scalar) {
            let mut text = original.clone();
            for variable in VARIABLE.captures_iter(&original).filter(|_| has_variables) {
                let (whole, [key]) = variable.extract();
                if !key.contains(':') || key.contains(',') {
                    return Err(format!("it does not evaluate `{whole}`"));
                }
                let [value] = &self.values_of(key)?[..] else {
                    continue 'values;
                };
                text = text.replace(whole, value);
            }
            filled.push(text);
        }
        Ok(filled)
    }
}

/// An element or its opposite, and whether the statement is about what it lists and not about all else.
fn element<'a>(statement: &'a Value, name: &str) -> (&'a Value, bool) {
    match statement.get(name) {
        Some(listed) => (listed, true),
        None => (&statement[format!("Not{name}")], false),
    }
}

fn scalar(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
