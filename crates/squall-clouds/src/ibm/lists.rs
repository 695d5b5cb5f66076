//! Sorts a list, and cuts it into pages.

use serde_json::Value;

use super::optional;
use crate::{Call, Error, fields};

/// The part of a list that a call asks for.
pub(super) struct Page {
    pub items: Vec<Value>,
    pub total: usize,
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    /// `names` are the service's parameters for the first item and for the number of items.
    pub(super) fn of(
        call: &Call<'_>,
        all: Vec<Value>,
        names: [&str; 2],
        usual_limit: usize,
    ) -> Result<Self, Error> {
        let offset = call.maybe(names[0])?.unwrap_or(0);
        let limit = call.maybe(names[1])?.filter(|it| *it > 0);
        let (total, limit) = (all.len(), limit.unwrap_or(usual_limit));
        let items = all.into_iter().skip(offset).take(limit).collect();
        Ok(Self {
            items,
            total,
            offset,
            limit,
        })
    }

    /// Where the next page starts, if there is one.
    pub(super) fn next(&self) -> Option<usize> {
        Some(self.offset.saturating_add(self.limit)).filter(|next| *next < self.total)
    }
}

/// Sorts by the field that the parameter `sort` names. A `-` before it, or `order=desc`, reverses the order.
pub(super) fn sort(call: &Call<'_>, items: &mut [Value]) -> Result<(), Error> {
    let Some(sort) = optional(call, "sort")? else {
        return Ok(());
    };
    items.sort_by_key(|it| fields::plain(it, sort.trim_start_matches('-')));
    if sort.starts_with('-') || call.params["order"] == "desc" {
        items.reverse();
    }
    Ok(())
}
