//! Policy documents. They are checked for their grammar, and for principals that exist.

use serde_json::{Value, json};

use super::entity::{ROLES, USERS};
use super::grammar::{self, Purpose};
use super::key;
use crate::aws::caller::Caller;
use crate::aws::{Arn, each};
use crate::{Call, Error, View};

/// A trust policy that lets one principal assume a role.
pub(super) fn trusting(kind: &str, principal: &str) -> String {
    let statement =
        json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {kind: principal}});
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

/// Stands for a policy whose statements squall does not know.
pub(super) fn placeholder() -> String {
    let statement = json!({"Effect": "Allow", "Action": "sts:GetCallerIdentity", "Resource": "*"});
    json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
}

fn malformed(message: impl Into<String>) -> Error {
    Error::new(400, "MalformedPolicyDocument", message)
}

/// The length of a document as quotas count it.
pub(super) fn size(document: &str) -> usize {
    document.chars().filter(|it| !it.is_whitespace()).count()
}

/// The text of a document that the grammar allows. A scenario may give a table in place of the text.
pub(super) fn read(call: &Call<'_>, param: &str, purpose: Purpose) -> Result<String, Error> {
    let given: Value = call.param(param)?;
    let text = given
        .as_str()
        .map_or_else(|| given.to_string(), str::to_owned);
    let not_json = match purpose {
        Purpose::Trust => "This policy contains invalid Json",
        Purpose::Managed | Purpose::Inline => grammar::SYNTAX,
    };
    let document = serde_json::from_str(&text).map_err(|_| malformed(not_json))?;
    grammar::check(&document, purpose).map_err(malformed)?;
    Ok(text)
}

/// Checks the `Policy` that narrows a session, if the request has one.
pub(in crate::aws) fn check_session_policy(call: &Call<'_>) -> Result<(), Error> {
    if !call.params["Policy"].is_null() {
        read(call, "Policy", Purpose::Inline)?;
    }
    Ok(())
}

/// A role's trust policy. The `reference` view must show each user and role that it names.
pub(super) fn trust(call: &mut Call<'_>, param: &str) -> Result<String, Error> {
    let text = read(call, param, Purpose::Trust)?;
    let document: Value = serde_json::from_str(&text).unwrap_or_default();
    let statements = each(&document["Statement"]);
    let mut principals = statements
        .iter()
        .flat_map(|statement| each(&statement["Principal"]["AWS"]));
    match principals.find(|principal| {
        !principal
            .as_str()
            .is_some_and(|principal| exists(call, principal))
    }) {
        Some(principal) => Err(malformed(format!(
            "Invalid principal in policy: \"AWS\":{principal}"
        ))),
        None => Ok(text),
    }
}

/// A principal in another account is taken to exist, unless this run made it.
fn exists(call: &mut Call<'_>, principal: &str) -> bool {
    let Some(arn) = Arn::parse(principal) else {
        return principal == "*"
            || principal.len() == 12 && principal.bytes().all(|byte| byte.is_ascii_digit());
    };
    let entity = match arn.noun() {
        "role" => &ROLES.entity,
        "user" => &USERS.entity,
        _ => return arn.resource == "root" || arn.service == "sts" || arn.account == "cloudfront",
    };
    if arn.account == Caller::of(call).account {
        return entity
            .read(call, Some(View::Reference), arn.name())
            .is_some();
    }
    let key = key(arn.account, arn.name());
    !call.ever_existed(entity.kind, &key) || call.reference(entity.kind, &key).is_some()
}
