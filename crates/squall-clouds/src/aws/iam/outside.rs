//! What the services on the engine ask of IAM. Each function takes a name or an ARN.

use serde_json::Value;

use super::entity::{Entity, PROFILES, ROLES, USERS};
use super::key;
use crate::aws::caller::Caller;
use crate::aws::{Arn, each, text};
use crate::{Call, View};

/// The key that the thing of this name has, or would have.
fn key_of(call: &Call<'_>, name: &str) -> String {
    match Arn::parse(name) {
        Some(arn) => key(arn.account, arn.name()),
        None => key(&Caller::of(call).account, name),
    }
}

fn read(entity: &Entity, call: &mut Call<'_>, view: Option<View>, name: &str) -> Option<Value> {
    match Arn::parse(name) {
        None => entity.read(call, view, name),
        Some(arn) if arn.noun() != entity.noun => None,
        Some(arn) if arn.account == Caller::of(call).account => entity.read(call, view, arn.name()),
        Some(_) => call.read(view, entity.kind, &key_of(call, name)),
    }
}

/// Whether it is in another account, or is a service-linked role, and this run did not make it.
pub(in crate::aws) fn is_foreign(call: &Call<'_>, name: &str) -> bool {
    let is_elsewhere = Arn::parse(name).is_some_and(|arn| {
        arn.account != Caller::of(call).account || arn.resource.contains("/aws-service-role/")
    });
    let kinds = [ROLES.entity.kind, USERS.entity.kind, PROFILES.kind];
    let key = key_of(call, name);
    is_elsewhere && !kinds.iter().any(|kind| call.ever_existed(*kind, &key))
}

pub(in crate::aws) fn role(call: &mut Call<'_>, view: Option<View>, name: &str) -> Option<Value> {
    read(&ROLES.entity, call, view, name)
}

pub(in crate::aws) fn user(call: &mut Call<'_>, view: Option<View>, name: &str) -> Option<Value> {
    read(&USERS.entity, call, view, name)
}

pub(in crate::aws) fn profile(
    call: &mut Call<'_>,
    view: Option<View>,
    name: &str,
) -> Option<Value> {
    read(&PROFILES, call, view, name)
}

/// Whether a role has an inline or an attached policy. What a policy allows is not looked at.
pub(in crate::aws) fn role_has_policy(call: &mut Call<'_>, view: Option<View>, name: &str) -> bool {
    let prefix = key(&key_of(call, name), "");
    let has_any = |kind| !call.scan(view, kind, &prefix, |_| true).is_empty();
    [ROLES.inline, ROLES.attachment].into_iter().any(has_any)
}

/// Whether a role's trust policy names a service, such as `lambda`, in any of its regional forms.
pub(in crate::aws) fn trusts(role: &Value, service: &str) -> bool {
    let policy = text(role, "AssumeRolePolicyDocument");
    let policy: Value = serde_json::from_str(policy).unwrap_or_default();
    let prefix = format!("{service}.");
    let is_it = |name: &Value| name.as_str().is_some_and(|it| it.starts_with(&prefix));
    each(&policy["Statement"]).iter().any(|statement| {
        let principal = &statement["Principal"];
        let is_anyone = *principal == "*" || principal["AWS"] == "*";
        statement["Effect"] == "Allow"
            && (is_anyone || each(&principal["Service"]).iter().any(is_it))
    })
}

/// The `AWS` principals of a resource's policy.
pub(in crate::aws) fn principals(policy: &Value) -> Vec<String> {
    let statements = each(&policy["Statement"]).iter();
    let named = statements.flat_map(|statement| each(&statement["Principal"]["AWS"]));
    named.filter_map(Value::as_str).map(str::to_owned).collect()
}
