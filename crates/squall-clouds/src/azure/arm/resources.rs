//! Put, get, patch, delete and actions, for a resource of any type.

use serde_json::{Value, json};

use super::facts::Facts;
use super::id::ResourceId;
use super::{
    authorization, checks, deleted, identity, names, operations, sites, stored, target, vaults,
};
use crate::fields::{self, merge, text};
use crate::{Answer, Call, Error, Problem, Reply, View};

pub fn get(call: &mut Call<'_>) -> Answer {
    let id = target(call)?;
    show(call, &id)
}

/// Answers with a resource as the `get` view shows it.
pub fn show(call: &mut Call<'_>, id: &ResourceId) -> Answer {
    let facts = Facts::of(call, &id.type_name);
    let running = operations::running(call, View::Get, id);
    let found = stored::find(call, Some(View::Get), id);
    let mut resource = match (found, running) {
        (Some(resource), None) => resource,
        (Some(resource), Some(_)) => in_state(resource, &facts, "Updating"),
        (
            None,
            Some(operations::Operation {
                deleted: Some(resource),
                ..
            }),
        ) => in_state(resource, &facts, "Deleting"),
        (None, _) => return Err(not_found(call, id)),
    };
    stored::add_inline_children(call, Some(View::Get), id, &facts, &mut resource);
    if call.request.method == "HEAD" {
        return Ok(Reply::empty(204));
    }
    Ok(with_etag(200, resource))
}

pub fn put(call: &mut Call<'_>) -> Answer {
    let id = target(call)?;
    let body = body(call)?;
    if id.is(vaults::ACCESS_POLICIES) {
        return vaults::change_access_policies(call, &id, body);
    }
    let facts = Facts::of(call, &id.type_name);
    checks::parents_exist(call, &id)?;
    let is_new = stored::read(call, None, &id).is_none() && !facts.exists_from_start(id.name());
    let status = facts.create.filter(|_| is_new).or(facts.put);
    let resource = write(call, &id, &facts, body)?;
    Ok(written(call, &id, &facts, "put", status, resource))
}

pub fn patch(call: &mut Call<'_>) -> Answer {
    let id = target(call)?;
    let facts = Facts::of(call, &id.type_name);
    let changes = body(call)?;
    let mut resource = load(call, &id)?;
    // These two are replaced whole.
    for field in ["tags", "identity"]
        .into_iter()
        .filter(|field| !changes[field].is_null())
    {
        fields::take(&mut resource, field);
    }
    merge(&mut resource, &changes);
    let resource = write(call, &id, &facts, resource)?;
    Ok(written(call, &id, &facts, "patch", facts.patch, resource))
}

pub fn delete(call: &mut Call<'_>) -> Answer {
    let id = target(call)?;
    let facts = Facts::of(call, &id.type_name);
    let Some(resource) = stored::read(call, None, &id) else {
        return Ok(
            if facts.is_setting(&id) && facts.delete.unwrap_or(200) == 200 {
                Reply::ok(json!({}))
            } else {
                Reply::empty(204)
            },
        );
    };
    checks::not_locked(call, &id, "delete")?;
    checks::etag_fits(call, Some(&resource))?;
    operations::check_none_in_the_way(call, &id)?;
    stored::remove(call, &id);
    let reply = match facts.delete.unwrap_or(200) {
        200 => Reply::ok(resource.clone()),
        status => Reply::empty(status),
    };
    if facts.is_long_running("delete") {
        return Ok(operations::start(call, &id, Some(resource), reply));
    }
    Ok(reply)
}

/// A `POST` below a resource, such as `listKeys`.
pub fn action(call: &mut Call<'_>) -> Answer {
    let id = target(call)?;
    let name: String = call.param("action")?;
    let facts = Facts::of(call, &id.type_name);
    if id.is(vaults::DELETED_VAULT) && name.eq_ignore_ascii_case("purge") {
        return vaults::purge(call, &id);
    }
    if deleted::is_purge(&id, &name) {
        return deleted::purge(call, &id);
    }
    if name.eq_ignore_ascii_case("checkNameAvailability") {
        return Ok(names::check(call));
    }
    if let Some(template) = facts.changes.get(&name.to_lowercase()) {
        let mut resource = load(call, &id)?;
        let changes = stored::expand(call, &id, &resource, template);
        merge(&mut resource, &changes);
        stored::write(call, &id, &mut resource, facts.is_setting(&id));
    }
    if let Some(template) = facts.action(&name) {
        return reply_from(call, &id, template);
    }
    let Some(status) = facts.silent_actions.get(&name.to_lowercase()) else {
        let type_name = &id.type_name;
        return Err(call.unserved(format!(
            "the reply to the action `{name}` of {type_name} is not known; give it in an `azure.type`"
        )));
    };
    stored::find(call, Some(View::Get), &id).ok_or_else(|| not_found(call, &id))?;
    if facts.is_long_running(&name) {
        return Ok(operations::start(call, &id, None, Reply::empty(*status)));
    }
    Ok(Reply::empty(*status))
}

/// Answers from a template in the facts of a resource that the `get` view shows.
pub fn reply_from(call: &mut Call<'_>, id: &ResourceId, template: &Value) -> Answer {
    let resource = stored::find(call, Some(View::Get), id).ok_or_else(|| not_found(call, id))?;
    let reply = stored::expand(call, id, &resource, template);
    Ok(
        match reply.as_str().and_then(|it| it.strip_prefix("text:")) {
            Some(text) => Reply::raw(200, text.to_owned())
                .with_header("content-type", "application/octet-stream"),
            None => Reply::ok(reply),
        },
    )
}

/// The resource as it really is, to be changed. A replica that lacks it still answers 404.
pub fn load(call: &mut Call<'_>, id: &ResourceId) -> Result<Value, Error> {
    let visible = stored::find(call, Some(View::Get), id);
    visible
        .and(stored::find(call, None, id))
        .ok_or_else(|| not_found(call, id))
}

/// Checks a resource, fills it in and stores it.
fn write(call: &mut Call<'_>, id: &ResourceId, facts: &Facts, sent: Value) -> Result<Value, Error> {
    let old = stored::read(call, None, id);
    checks::not_locked(call, id, "write")?;
    checks::etag_fits(call, old.as_ref())?;
    checks::references_exist(call, id, &sent)?;
    operations::check_none_in_the_way(call, id)?;
    store(call, id, facts, sent)
}

/// Fills a resource in and stores it, with none of Resource Manager's own checks.
pub fn store(
    call: &mut Call<'_>,
    id: &ResourceId,
    facts: &Facts,
    mut sent: Value,
) -> Result<Value, Error> {
    let old = stored::read(call, None, id);
    names::reserve(call, id, facts)?;

    let mut lists = Vec::new();
    for (collection, list) in &facts.inline {
        if let Some(Value::Array(children)) = fields::take(&mut sent, &format!("properties.{list}"))
        {
            lists.push((collection.as_str(), children));
        }
    }
    // An id keeps the spelling that it was made with.
    let first_spelling = old
        .as_ref()
        .and_then(|old| ResourceId::parse(text(old, "id")))
        .filter(|first| first.key() == id.key());
    let id = first_spelling.as_ref().unwrap_or(id);
    let mut resource = stored::complete(call, id, facts, sent);
    authorization::prepare(call, id, old.as_ref(), &mut resource)?;
    vaults::prepare(call, id, &mut resource)?;
    identity::assign(call, id, old.as_ref(), &mut resource)?;
    identity::add_principals(call, id, facts, &resource);
    sites::move_config(call, id, &mut resource);
    stored::write(call, id, &mut resource, facts.is_setting(id));
    stored::write_inline_children(call, id, lists);
    deleted::remove_record(call, &resource);
    Ok(resource)
}

/// The reply to a put or a patch.
fn written(
    call: &mut Call<'_>,
    id: &ResourceId,
    facts: &Facts,
    verb: &str,
    status: Option<u16>,
    mut resource: Value,
) -> Reply {
    stored::add_inline_children(call, None, id, facts, &mut resource);
    let status = status.unwrap_or(200);
    if facts.is_long_running(verb) {
        let reply = with_etag(status, in_state(resource, facts, "Updating"));
        operations::start(call, id, None, reply)
    } else if status == 204 {
        Reply::empty(status)
    } else {
        with_etag(status, resource)
    }
}

/// The table that a request sends, or that a scenario gives as `body`.
fn body(call: &Call<'_>) -> Result<Value, Error> {
    let from_scenario = call.request.method.is_empty();
    let body = if from_scenario {
        &call.params["body"]
    } else {
        &call.body
    };
    let is_table = |value: &Value| value.is_object() || value.is_null();
    if !is_table(body) || !is_table(&body["properties"]) || !is_table(&body["identity"]) {
        let why = "the body, its `properties` and its `identity` must be objects";
        return Err(call.error(Problem::Malformed(why.to_owned())));
    }
    Ok(if body.is_null() {
        json!({})
    } else {
        body.clone()
    })
}

fn in_state(mut resource: Value, facts: &Facts, state: &str) -> Value {
    if !facts.plain {
        stored::set_state(&mut resource, state);
    }
    resource
}

fn with_etag(status: u16, resource: Value) -> Reply {
    let etag = resource["etag"].as_str().map(str::to_owned);
    let mut reply = Reply::new(status, resource);
    reply
        .headers
        .extend(etag.map(|etag| ("etag".to_owned(), etag)));
    reply
}

pub fn not_found(call: &mut Call<'_>, id: &ResourceId) -> Error {
    let group = id.name_of("resourceGroups");
    let mut lineage = std::iter::once(id.clone()).chain(id.ancestors());
    match lineage.find(|it| it.is(checks::GROUP)) {
        Some(group_id) if group_id == *id || stored::read(call, None, &group_id).is_none() => {
            checks::no_group(group)
        }
        _ => {
            let (type_name, name) = (&id.type_name, id.name());
            let message = format!(
                "The Resource '{type_name}/{name}' under resource group '{group}' was not found."
            );
            Error::new(404, "ResourceNotFound", message)
        }
    }
}
