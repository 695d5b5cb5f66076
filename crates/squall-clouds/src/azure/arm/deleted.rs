//! Soft delete, for the types whose facts say that a delete leaves a record. Key vaults have [their own](super::vaults).

use serde_json::Value;

use super::facts::Facts;
use super::id::ResourceId;
use super::{resources, stored};
use crate::fields::text;
use crate::{Answer, Call, Reply};

/// The record that a resource leaves, and its id.
fn record_of(call: &mut Call<'_>, resource: &Value) -> Option<(ResourceId, Value)> {
    let id = ResourceId::parse(text(resource, "id"))?;
    let facts = Facts::of(call, &id.type_name);
    let record = stored::expand(call, &id, resource, facts.leaves.as_ref()?);
    Some((ResourceId::parse(text(&record, "id"))?, record))
}

pub fn leave_record(call: &mut Call<'_>, resource: &Value) {
    if let Some((id, mut record)) = record_of(call, resource) {
        stored::write(call, &id, &mut record, true);
    }
}

/// A resource that is made again takes the place of its record.
pub fn remove_record(call: &mut Call<'_>, resource: &Value) {
    if let Some((id, _)) = record_of(call, resource)
        && stored::read(call, None, &id).is_some()
    {
        stored::remove(call, &id);
    }
}

/// Whether an action purges a record.
pub fn is_purge(id: &ResourceId, action: &str) -> bool {
    action.eq_ignore_ascii_case("purge") && id.collection().to_lowercase().starts_with("deleted")
}

pub fn purge(call: &mut Call<'_>, id: &ResourceId) -> Answer {
    resources::load(call, id)?;
    stored::remove(call, id);
    Ok(super::operations::start(call, id, None, Reply::empty(202)))
}
