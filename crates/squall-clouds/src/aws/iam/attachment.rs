//! The managed policies that roles, users and groups have: attached, or as a permissions boundary.

use serde::Deserialize;
use serde_json::{Value, json};

use super::entity::{Found, IDENTITIES, Identity};
use super::{key, linked_role, listing, no_such_entity, page, policy, require_room};
use crate::aws::caller::Caller;
use crate::aws::{Arn, done, input, only, reply, text};
use crate::{Answer, Call, Error, View};

/// The key of an attachment: its owner's, then the policy's name, after `aws/` if AWS manages it.
pub(super) fn attachment_key(owner: &str, policy_arn: &str) -> String {
    match Arn::parse(policy_arn) {
        Some(arn) if arn.account == "aws" => key(owner, &format!("aws/{}", arn.name())),
        arn => key(owner, arn.map_or(policy_arn, |arn| arn.name())),
    }
}

/// The policy that a parameter names. The `reference` view must show it, and it must still exist.
fn attachable(call: &mut Call<'_>, param: &str) -> Result<Value, Error> {
    let arn: String = call.param(param)?;
    let seen =
        policy::read(call, Some(View::Reference), &arn)?.and(policy::read(call, None, &arn)?);
    let subject = if param == "PermissionsBoundary" {
        "Scope ARN:"
    } else {
        "Policy"
    };
    let (_, policy) = seen.ok_or_else(|| policy::not_attachable(&format!("{subject} {arn}")))?;
    Ok(policy)
}

/// The attachment of a policy to its owner, with its key.
pub(super) fn between(identity: &Identity, (id, owner): &Found, policy: &Value) -> Found {
    let (name, owner_id) = (
        identity.entity.name_field(),
        format!("{}Id", identity.entity.title),
    );
    let mut attachment = only(owner, &[&name, &owner_id]);
    attachment["PolicyArn"] = policy["Arn"].clone();
    attachment["PolicyName"] = policy["PolicyName"].clone();
    attachment["Path"] = policy["Path"].clone();
    (attachment_key(id, text(policy, "Arn")), attachment)
}

pub(super) fn attach(call: &mut Call<'_>, to: &Identity) -> Answer {
    let owner = to.entity.owner(call)?;
    let policy = attachable(call, "PolicyArn")?;
    linked_role::require_unlinked(&owner.1)?;
    // AWS can raise this quota for a role or a user, but not for a group.
    if to.entity.noun == "group" {
        let others = call.scan(None, to.attachment, &key(&owner.0, ""), |it| {
            it["PolicyArn"] != policy["Arn"]
        });
        require_room(others.len(), "PoliciesPerGroup", 10)?;
    }
    let (id, attachment) = between(to, &owner, &policy);
    call.put(to.attachment, &id, &attachment);
    done()
}

pub(super) fn detach(call: &mut Call<'_>, from: &Identity) -> Answer {
    let arn: String = call.param("PolicyArn")?;
    let (id, owner) = from.entity.newest(call)?;
    linked_role::require_unlinked(&owner)?;
    let key = attachment_key(&id, &arn);
    call.newest(from.attachment, &key)
        .ok_or_else(|| no_such_entity(format!("Policy {arn} was not found.")))?;
    call.delete(from.attachment, &key);
    done()
}

pub(super) fn list(call: &mut Call<'_>, of: &Identity) -> Answer {
    let (prefix, (id, _)) = (
        call.maybe::<String>("PathPrefix")?.unwrap_or_default(),
        of.entity.reference(call)?,
    );
    let found = call.scan(Some(View::List), of.attachment, &key(&id, ""), |it| {
        text(it, "Path").starts_with(&prefix)
    });
    listing(call, "AttachedPolicies", found, |it| {
        only(it, &["PolicyArn", "PolicyName"])
    })
}

/// The attachments of a policy to identities of one kind.
pub(super) fn of_policy(
    call: &mut Call<'_>,
    view: Option<View>,
    to: &Identity,
    policy: &Value,
) -> Vec<Found> {
    call.scan(
        view,
        to.attachment,
        &key(&Caller::of(call).account, ""),
        |it| it["PolicyArn"] == policy["Arn"],
    )
}

/// The identities of one kind that a policy is the boundary of.
fn bounded(
    call: &mut Call<'_>,
    view: Option<View>,
    identity: &Identity,
    policy: &Value,
) -> Vec<Found> {
    let account = key(&Caller::of(call).account, "");
    let is_bounded =
        |it: &Value| it["PermissionsBoundary"]["PermissionsBoundaryArn"] == policy["Arn"];
    call.scan(view, identity.entity.kind, &account, is_bounded)
}

/// How many users and roles a policy is the boundary of.
pub(super) fn bounded_by(call: &mut Call<'_>, policy: &Value) -> usize {
    IDENTITIES
        .iter()
        .map(|identity| bounded(call, None, identity, policy).len())
        .sum()
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListEntities {
    policy_arn: String,
    entity_filter: Option<String>,
    path_prefix: Option<String>,
    policy_usage_filter: Option<String>,
}

pub(super) fn list_entities(call: &mut Call<'_>) -> Answer {
    let request: ListEntities = call.input()?;
    let arn = &request.policy_arn;
    let (_, policy) = policy::read(call, Some(View::Reference), arn)?
        .ok_or_else(|| policy::not_attachable(&format!("Policy {arn}")))?;
    let is_wanted = |it: &&Identity| {
        request
            .entity_filter
            .as_ref()
            .is_none_or(|title| title == it.entity.title)
    };
    let mut found = Vec::new();
    for identity in IDENTITIES.into_iter().filter(is_wanted) {
        let entity = &identity.entity;
        let mut users = match request.policy_usage_filter.as_deref() {
            Some("PermissionsBoundary") => bounded(call, Some(View::List), identity, &policy),
            _ => of_policy(call, Some(View::List), identity, &policy),
        };
        if let Some(prefix) = &request.path_prefix {
            users.retain(|(_, it)| {
                let owner = entity.read(call, None, text(it, &entity.name_field()));
                owner.is_some_and(|owner| text(&owner, "Path").starts_with(prefix))
            });
        }
        found.extend(
            users
                .into_iter()
                .map(|(key, it)| (format!("{}/{key}", entity.noun), it)),
        );
    }
    let mut fields = page(call, "All", found)?;
    let all = fields["All"].take();
    for Identity { entity, .. } in IDENTITIES {
        let (name, id) = (entity.name_field(), format!("{}Id", entity.title));
        let own = all
            .as_array()
            .into_iter()
            .flatten()
            .filter(|it| it.get(&name).is_some());
        fields[format!("Policy{}s", entity.title)] =
            own.map(|it| only(it, &[&name, &id])).collect();
    }
    reply(fields)
}

/// The request's `PermissionsBoundary`, if it has one.
pub(super) fn boundary(call: &mut Call<'_>) -> Result<Value, Error> {
    if input::filled(call, "PermissionsBoundary")?.is_none() {
        return Ok(Value::Null);
    }
    let policy = attachable(call, "PermissionsBoundary")?;
    Ok(json!({"PermissionsBoundaryType": "Policy", "PermissionsBoundaryArn": policy["Arn"]}))
}

pub(super) fn put_boundary(call: &mut Call<'_>, on: &Identity) -> Answer {
    let (key, mut owner) = on.entity.newest(call)?;
    linked_role::require_unlinked(&owner)?;
    owner["PermissionsBoundary"] = boundary(call)?;
    call.put(on.entity.kind, &key, &owner);
    done()
}

pub(super) fn delete_boundary(call: &mut Call<'_>, on: &Identity) -> Answer {
    let (key, mut owner) = on.entity.newest(call)?;
    owner["PermissionsBoundary"] = Value::Null;
    call.put(on.entity.kind, &key, &owner);
    done()
}
