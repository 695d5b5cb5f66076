//! The policy simulator, for the policies of identities and their boundaries.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::entity::{Found, GROUPS, IDENTITIES, Identity};
use super::evaluation::{Decision, Question, Source};
use super::grammar::{self, Purpose};
use super::{group, invalid_input, key, listing, numbered, policy};
use crate::aws::caller::Caller;
use crate::aws::{Arn, input, text};
use crate::{Answer, Call, Error, View};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Simulate {
    action_names: Vec<String>,
    #[serde(default)]
    resource_arns: Vec<String>,
    #[serde(default)]
    context_entries: Vec<ContextEntry>,
    resource_owner: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ContextEntry {
    context_key_name: String,
    #[serde(default)]
    context_key_values: Vec<String>,
}

#[derive(Default)]
struct Policies {
    permissions: Vec<Source>,
    boundary: Vec<Source>,
}

/// What the policies say of one action, on one resource or on all that were asked about.
struct Outcome<'a> {
    decision: Decision,
    matched: Vec<&'a Source>,
    missing: BTreeSet<String>,
    /// `None` if there is no boundary.
    is_within_boundary: Option<bool>,
}

pub(super) fn simulate_custom(call: &mut Call<'_>) -> Answer {
    simulate(call, Policies::default())
}

pub(super) fn simulate_principal(call: &mut Call<'_>) -> Answer {
    let given: String = call.param("PolicySourceArn")?;
    let account = Caller::of(call).account;
    let named =
        |identity: &'static Identity| Some((identity, Arn::iam(&given, identity.entity.noun)?));
    let (identity, arn) = IDENTITIES
        .into_iter()
        .find_map(named)
        .filter(|(_, arn)| arn.account == account)
        .ok_or_else(|| invalid_input(format!("Invalid Entity Arn: {given}")))?;
    let principal = identity
        .entity
        .named(call, Some(View::Reference), arn.name())?;
    if !call.ever_existed(identity.entity.kind, &principal.0) {
        return Err(call.unserved(format!(
            "it does not know the policies of {given}, which no call made"
        )));
    }
    let mut policies = Policies {
        permissions: policies_of(call, identity, &principal)?,
        boundary: Vec::new(),
    };
    if identity.entity.noun == "user" {
        for (_, group) in group::of_user(call, &principal.1) {
            let id = key(&account, text(&group, "GroupName"));
            policies
                .permissions
                .extend(policies_of(call, &GROUPS, &(id, group))?);
        }
    }
    if let Some(arn) = principal.1["PermissionsBoundary"]["PermissionsBoundaryArn"].as_str() {
        policies.boundary.extend(managed(call, arn)?);
    }
    simulate(call, policies)
}

fn policies_of(
    call: &mut Call<'_>,
    identity: &Identity,
    (id, owner): &Found,
) -> Result<Vec<Source>, Error> {
    let (noun, name) = (
        identity.entity.noun,
        text(owner, &identity.entity.name_field()),
    );
    let inline = |policy: &Value| Source {
        id: format!("{noun}_{name}_{}", text(policy, "PolicyName")),
        document: serde_json::from_str(text(policy, "PolicyDocument")).unwrap_or_default(),
    };
    let mut sources: Vec<_> = call
        .list(identity.inline, &key(id, ""))
        .iter()
        .map(inline)
        .collect();
    for attachment in call.list(identity.attachment, &key(id, "")) {
        sources.extend(managed(call, text(&attachment, "PolicyArn"))?);
    }
    Ok(sources)
}

/// The default version of a managed policy, unless the `reference` view does not show the policy yet.
fn managed(call: &mut Call<'_>, arn: &str) -> Result<Option<Source>, Error> {
    let Some((_, found)) = policy::read(call, Some(View::Reference), arn)? else {
        return Ok(None);
    };
    let document = policy::known_document(&found)
        .ok_or_else(|| call.unserved(format!("it does not have the statements of {arn}")))?;
    Ok(Some(Source {
        id: text(&found, "PolicyName").to_owned(),
        document,
    }))
}

/// The documents of a parameter of the request.
fn given(call: &Call<'_>, param: &str) -> Result<Vec<Source>, Error> {
    let source = |(number, text): (usize, String)| {
        let document = serde_json::from_str(&text).unwrap_or_default();
        grammar::check(&document, Purpose::Inline).map_err(|_| {
            invalid_input(format!(
                "Policy input list item {number} has invalid content"
            ))
        })?;
        Ok(Source {
            id: format!("{param}.{number}"),
            document,
        })
    };
    (1..).zip(input::list(call, param)?).map(source).collect()
}

fn simulate(call: &mut Call<'_>, mut policies: Policies) -> Answer {
    let request: Simulate = call.input()?;
    let account = Caller::of(call).account;
    let is_elsewhere = |arn: &String| {
        Arn::parse(arn)
            .is_some_and(|arn| arn.account.parse::<u64>().is_ok() && arn.account != account)
    };
    let has_other_owner = request
        .resource_owner
        .as_ref()
        .is_some_and(|owner| !owner.contains(&account));
    if has_other_owner || request.resource_arns.iter().any(is_elsewhere) {
        return Err(call.unserved("it does not simulate access to another account"));
    }
    policies.permissions.extend(given(call, "PolicyInputList")?);
    let boundary = given(call, "PermissionsBoundaryPolicyInputList")?;
    if !boundary.is_empty() {
        policies.boundary = boundary;
    }
    let entry = |it: &ContextEntry| {
        (
            it.context_key_name.to_lowercase(),
            it.context_key_values.clone(),
        )
    };
    let context = request.context_entries.iter().map(entry).collect();
    let result = |action: &String| policies.result(action, &request.resource_arns, &context);
    let results: Result<Vec<_>, _> = request.action_names.iter().map(result).collect();
    let results = results.map_err(|why| call.unserved(why))?;
    listing(call, "EvaluationResults", numbered(results), Value::clone)
}

impl Policies {
    /// An action has one result, whose decision is the most restrictive of those for its resources.
    fn result(
        &self,
        action: &str,
        resources: &[String],
        context: &BTreeMap<String, Vec<String>>,
    ) -> Result<Value, String> {
        let ask = |resource| {
            self.outcome(Question {
                action,
                resource,
                context,
                missing: BTreeSet::new(),
            })
        };
        let mut outcomes = Vec::new();
        let mut specific = Vec::new();
        for resource in resources {
            let outcome = ask(resource.as_str())?;
            specific.push(outcome.fields(resource, "EvalResourceDecision"));
            outcomes.push(outcome);
        }
        let whole = match outcomes.into_iter().reduce(Outcome::and) {
            Some(whole) => whole,
            None => ask("*")?,
        };
        let name = if let [only] = resources { only } else { "*" };
        let mut result = whole.fields(name, "EvalDecision");
        result["EvalActionName"] = action.into();
        if !specific.is_empty() {
            result["EvalDecisionDetails"] = json!({});
            result["ResourceSpecificResults"] = specific.into();
        }
        Ok(result)
    }

    fn outcome(&self, mut question: Question<'_>) -> Result<Outcome<'_>, String> {
        let (mut decision, mut matched) = question.decide(&self.permissions)?;
        let mut is_within_boundary = None;
        if !self.boundary.is_empty() {
            let (bound, bounding) = question.decide(&self.boundary)?;
            is_within_boundary = Some(bound == Decision::Allowed);
            if bound < decision {
                (decision, matched) = (bound, bounding);
            }
        }
        Ok(Outcome {
            decision,
            matched,
            missing: question.missing,
            is_within_boundary,
        })
    }
}

impl Outcome<'_> {
    fn and(self, other: Self) -> Self {
        let (mut stricter, laxer) = if other.decision < self.decision {
            (other, self)
        } else {
            (self, other)
        };
        if stricter.decision == laxer.decision {
            let is_new = |it: &&Source| stricter.matched.iter().all(|old| old.id != it.id);
            let new: Vec<_> = laxer.matched.into_iter().filter(is_new).collect();
            stricter.matched.extend(new);
        }
        stricter.missing.extend(laxer.missing);
        stricter.is_within_boundary = stricter.is_within_boundary.min(laxer.is_within_boundary);
        stricter
    }

    fn fields(&self, resource: &str, decision_field: &str) -> Value {
        let statement =
            |it: &&Source| json!({"SourcePolicyId": it.id, "SourcePolicyType": "IAM Policy"});
        json!({
            "EvalResourceName": resource,
            decision_field: self.decision,
            "MatchedStatements": Value::from_iter(self.matched.iter().map(statement)),
            "MissingContextValues": self.missing,
            "PermissionsBoundaryDecisionDetail":
                self.is_within_boundary.map(|it| json!({"AllowedByPermissionsBoundary": it})),
        })
    }
}
