//! A resource in the store: what is filled in when it is written, and how it is found again.

use serde_json::{Value, json};
use squall_sim::draw;

use super::facts::Facts;
use super::id::{KIND_PREFIX, ResourceId};
use super::template::Placeholders;
use super::{authorization, identity, subscription, tidy};
use crate::fields::{self, fill, fill_fields, items, text};
use crate::{Call, Kind, View};

/// A resource that has been written.
pub fn read(call: &mut Call<'_>, view: Option<View>, id: &ResourceId) -> Option<Value> {
    call.read(view, Kind::new(&id.kind()), &id.key())
}

pub fn ever_existed(call: &Call<'_>, id: &ResourceId) -> bool {
    call.ever_existed(Kind::<Value>::new(&id.kind()), &id.key())
}

/// A resource, whether it has been written, exists from the start, or is an item in a list of its parent's.
pub fn find(call: &mut Call<'_>, view: Option<View>, id: &ResourceId) -> Option<Value> {
    if let Some(resource) = read(call, view, id) {
        return Some(resource);
    }
    if let Some(builtin) = subscription::builtin(id).or_else(|| authorization::builtin(id)) {
        return Some(builtin);
    }
    let facts = Facts::of(call, &id.type_name);
    if facts.exists_from_start(id.name()) {
        // Outside a resource group, a parent is often only a level of the path.
        let is_in_group = |parent: &ResourceId| !parent.name_of("resourceGroups").is_empty();
        if let Some(parent) = id.parent().filter(is_in_group) {
            find(call, view, &parent)?;
        }
        return Some(complete(call, id, &facts, json!({})));
    }
    if id.is_top_level() || ever_existed(call, id) {
        return None;
    }
    let mut listed = listed_in_parent(call, view, id).into_iter();
    let item = listed.find(|item| text(item, "name").eq_ignore_ascii_case(id.name()));
    // The call is about the child, though the parent was read last.
    read(call, view, id);
    item
}

/// The siblings of `id` that are only items in a list of their parent's, as a load balancer's probes are.
pub fn listed_in_parent(call: &mut Call<'_>, view: Option<View>, id: &ResourceId) -> Vec<Value> {
    let parent = id
        .parent()
        .and_then(|parent| read(call, view, &parent))
        .unwrap_or_default();
    let listed = items(&parent, &format!("properties.{}", id.collection()));
    listed
        .iter()
        .filter(|item| item["id"].is_string())
        .cloned()
        .collect()
}

/// The resource as the service keeps it, from the table that a request sent.
pub fn complete(call: &mut Call<'_>, id: &ResourceId, facts: &Facts, mut resource: Value) -> Value {
    resource["id"] = id.to_string().into();
    resource["name"] = id.name().into();
    resource["type"] = id.type_name.as_str().into();
    if let Some(location) = resource["location"].as_str() {
        resource["location"] = location.to_lowercase().replace(' ', "").into();
    }
    if resource["properties"].is_null() {
        resource["properties"] = json!({});
    }

    let sent = resource.clone();
    let parent = parent_of(call, id);
    let placeholders = Placeholders {
        id,
        resource: &sent,
        parent: &parent,
        request: &call.body,
        now: call.now,
    };
    let expand = &mut |template: &Value| placeholders.expand(template);
    for defaults in facts.defaults_named(id.name()) {
        fill(&mut resource, defaults, false, expand);
    }
    fill_fields(&mut resource, &facts.defaults, false, expand);
    fill_fields(&mut resource, &facts.sets, true, expand);
    if !facts.plain {
        set_state(&mut resource, "Succeeded");
    }
    tidy::tidy(id, facts, &mut resource);
    resource
}

/// A template from the facts, with its placeholders filled in for one resource.
pub fn expand(call: &mut Call<'_>, id: &ResourceId, resource: &Value, template: &Value) -> Value {
    let placeholders = Placeholders {
        id,
        resource,
        parent: &parent_of(call, id),
        request: &call.body,
        now: call.now,
    };
    placeholders.expand(template)
}

/// The resource that this one is a child of, or null.
fn parent_of(call: &mut Call<'_>, id: &ResourceId) -> Value {
    let parent = id.parent().filter(|_| !id.is_top_level());
    parent
        .and_then(|parent| read(call, None, &parent))
        .unwrap_or_default()
}

pub fn set_state(resource: &mut Value, state: &str) {
    if let Some(properties) = resource
        .get_mut("properties")
        .and_then(Value::as_object_mut)
    {
        properties.insert("provisioningState".to_owned(), state.into());
    }
}

/// Stores a resource with a new etag. One that `comes_with_another` is never an orphan.
pub fn write(call: &mut Call<'_>, id: &ResourceId, resource: &mut Value, comes_with_another: bool) {
    fields::take(resource, "etag");
    if !Facts::of(call, &id.type_name)
        .hides
        .iter()
        .any(|it| it == "etag")
    {
        let digest = draw(0, &[resource.to_string().as_bytes()]);
        resource["etag"] = format!("W/\"{digest:016x}\"").into();
    }
    let kind = id.kind();
    if comes_with_another {
        call.put_implicit(Kind::new(&kind), &id.key(), resource);
    } else {
        call.put(Kind::new(&kind), &id.key(), resource);
    }
}

/// Deletes a resource, everything below it, and the service principals of their identities.
pub fn remove(call: &mut Call<'_>, id: &ResourceId) {
    let mut removed = Vec::from_iter(read(call, None, id));
    call.delete(Kind::<Value>::new(&id.kind()), &id.key());
    let below = format!("{}/", id.key());
    for kind in call.kinds(KIND_PREFIX) {
        let kind = Kind::<Value>::new(&kind);
        for (key, resource) in call.scan(None, kind, &below, |_| true) {
            call.delete(kind, &key);
            removed.push(resource);
        }
    }
    for resource in &removed {
        identity::remove(call, resource);
        identity::remove_principals(call, resource);
        super::deleted::leave_record(call, resource);
        super::vaults::soft_delete(call, resource);
        if let Some(id) = ResourceId::parse(text(resource, "id")) {
            crate::azure::storage::remove_data(call, &id);
        }
    }
}

/// The children of one collection that have been written.
pub fn children(
    call: &mut Call<'_>,
    view: Option<View>,
    parent: &ResourceId,
    collection: &str,
) -> Vec<Value> {
    let any = parent.child(collection, "");
    let found = call.scan(view, Kind::new(&any.kind()), &any.key(), |_| true);
    found.into_iter().map(|(_, child)| child).collect()
}

/// Moves the children that a request lists in their parent to objects of their own, and deletes those that it leaves
/// out. A list that is not sent at all changes nothing.
pub fn write_inline_children(call: &mut Call<'_>, id: &ResourceId, lists: Vec<(&str, Vec<Value>)>) {
    for (collection, listed) in lists {
        for old in children(call, None, id, collection) {
            let name = text(&old, "name");
            if !listed
                .iter()
                .any(|child| text(child, "name").eq_ignore_ascii_case(name))
            {
                remove(call, &id.child(collection, name));
            }
        }
        for child in listed.into_iter().filter(|child| child["name"].is_string()) {
            let child_id = id.child(collection, text(&child, "name"));
            let facts = Facts::of(call, &child_id.type_name);
            let child = if facts.flat {
                json!({"properties": child})
            } else {
                child
            };
            let mut child = complete(call, &child_id, &facts, child);
            write(call, &child_id, &mut child, true);
        }
    }
}

/// Adds the children that are also a list in their parent.
pub fn add_inline_children(
    call: &mut Call<'_>,
    view: Option<View>,
    id: &ResourceId,
    facts: &Facts,
    resource: &mut Value,
) {
    for (collection, list) in &facts.inline {
        let mut children = children(call, view, id, collection);
        if Facts::of(call, &id.child(collection, "").type_name).flat {
            for child in &mut children {
                child["properties"]["name"] = child["name"].take();
                *child = child["properties"].take();
            }
        }
        if let Some(properties) = resource["properties"].as_object_mut() {
            properties.insert(list.clone(), children.into());
        }
    }
}
