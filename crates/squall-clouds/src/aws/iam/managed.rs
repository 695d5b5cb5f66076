//! The policies that AWS manages.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{LONG_AGO, document, standing_id};
use crate::aws::Arn;

#[derive(Clone, Copy)]
struct Row {
    /// Its path and name.
    place: &'static str,
    version: &'static str,
    /// The table leaves out long documents.
    document: Option<&'static str>,
}

/// By name, in lower case.
static TABLE: LazyLock<BTreeMap<String, Row>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let mut cells = line.splitn(3, '\t');
        let row = Row {
            place: cells.next()?,
            version: cells.next()?,
            document: cells.next(),
        };
        Some((row.place.rsplit('/').next()?.to_lowercase(), row))
    };
    include_str!("../data/managed-policies.tsv")
        .lines()
        .filter_map(row)
        .collect()
});

/// The path and name of each.
pub(super) fn places() -> impl Iterator<Item = &'static str> {
    TABLE.values().map(|row| row.place)
}

/// The policy with this ARN. A name that the table lacks may be newer than the table, and so is taken to exist.
pub(super) fn read(arn: &str) -> Option<Value> {
    let parts = Arn::parse(arn)?;
    let row = TABLE.get(&parts.name().to_lowercase());
    let place = parts.resource.strip_prefix("policy")?;
    if row.is_some_and(|row| !row.place.eq_ignore_ascii_case(place)) {
        return None;
    }
    let (version, known) = row.map_or(("v1", None), |row| (row.version, row.document));
    let text = known.map_or_else(document::placeholder, str::to_owned);
    let mut policy = super::policy::draft(arn, &standing_id("ANPA", arn), LONG_AGO, &text);
    policy["DefaultVersionId"] = version.into();
    policy["Versions"][0]["VersionId"] = version.into();
    policy["Versions"][0]["IsPlaceholder"] = known.is_none().into();
    policy["Tags"] = json!([]);
    Some(policy)
}
