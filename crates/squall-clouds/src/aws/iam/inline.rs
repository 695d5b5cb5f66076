//! The inline policies of roles, users and groups.

use serde_json::json;

use super::entity::Identity;
use super::grammar::Purpose;
use super::{document, key, limit_exceeded, linked_role, listing, no_such_entity};
use crate::aws::{done, reply, text};
use crate::{Answer, Call, Error, View};

fn missing(of: &Identity, name: &str) -> Error {
    no_such_entity(format!(
        "The {} policy with name {name} cannot be found.",
        of.entity.noun
    ))
}

pub(super) fn put(call: &mut Call<'_>, of: &Identity) -> Answer {
    let name: String = call.param("PolicyName")?;
    let document = document::read(call, "PolicyDocument", Purpose::Inline)?;
    let (id, owner) = of.entity.owner(call)?;
    linked_role::require_unlinked(&owner)?;
    let field = of.entity.name_field();
    let others = call.scan(None, of.inline, &key(&id, ""), |it| {
        !text(it, "PolicyName").eq_ignore_ascii_case(&name)
    });
    let used: usize = others
        .iter()
        .map(|(_, it)| document::size(text(it, "PolicyDocument")))
        .sum();
    if used + document::size(&document) > of.most_inline {
        let (most, noun, owner) = (of.most_inline, of.entity.noun, text(&owner, &field));
        return Err(limit_exceeded(format!(
            "Maximum policy size of {most} bytes exceeded for {noun} {owner}"
        )));
    }
    let policy = json!({&field: owner[&field], "PolicyName": name, "PolicyDocument": document});
    call.put(of.inline, &key(&id, &name), &policy);
    done()
}

pub(super) fn get(call: &mut Call<'_>, of: &Identity) -> Answer {
    let name: String = call.param("PolicyName")?;
    let (id, _) = of.entity.reference(call)?;
    reply(
        call.get(of.inline, &key(&id, &name))
            .ok_or_else(|| missing(of, &name))?,
    )
}

pub(super) fn list(call: &mut Call<'_>, of: &Identity) -> Answer {
    let (id, _) = of.entity.reference(call)?;
    let found = call.scan(Some(View::List), of.inline, &key(&id, ""), |_| true);
    listing(call, "PolicyNames", found, |policy| {
        policy["PolicyName"].clone()
    })
}

pub(super) fn delete(call: &mut Call<'_>, of: &Identity) -> Answer {
    let name: String = call.param("PolicyName")?;
    let (id, _) = of.entity.newest(call)?;
    call.newest(of.inline, &key(&id, &name))
        .ok_or_else(|| missing(of, &name))?;
    call.delete(of.inline, &key(&id, &name));
    done()
}
