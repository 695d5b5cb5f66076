//! The services that are plain collections throughout. Each is a TOML file here, and a row of [`SERVICES`].

mod cbr;
pub(super) mod cloudant;
pub(super) mod cos;
mod dialect;
mod direct_link;
mod dns;
mod tenants;

use serde_json::Value;

use super::Service;
use super::declared::public;
use super::instances::INSTANCE;
use crate::table::{Table, Type};
use crate::{Call, Catalog, Error, View};

const SERVICES: [Service; 15] = [
    cloudant::SERVICE,
    cos::CONFIGURATION,
    direct_link::SERVICE,
    tenants::SERVICE,
    Service(
        "aggregator",
        &["*.apprapp.cloud.ibm.com/apprapp/config_aggregator/v1"],
    ),
    Service("atracker", &["*.atracker.cloud.ibm.com/api/v2"]),
    Service("billing", &["*billing.cloud.ibm.com/v1"]),
    Service("cbr", &["*cbr.cloud.ibm.com/v1"]),
    Service("dns", &["api.*dns-svcs.cloud.ibm.com/v1"]),
    Service("logs_router", &["*.logs-router.cloud.ibm.com/v3"]),
    Service("metrics_router", &["*.metrics-router.cloud.ibm.com/api/v3"]),
    Service("notifications", &["notifications.cloud.ibm.com/api/v1"]),
    Service("project", &["projects.api.cloud.ibm.com/v1"]),
    Service("toolchain", &["api.*.devops.cloud.ibm.com/toolchain/v2"]),
    Service("transit", &["*transit.cloud.ibm.com/v1"]),
];

const FILES: [&str; 10] = [
    include_str!("account.toml"),
    include_str!("cbr.toml"),
    include_str!("cloudant.toml"),
    include_str!("cos.toml"),
    include_str!("direct_link.toml"),
    include_str!("dns.toml"),
    include_str!("projects.toml"),
    include_str!("routing.toml"),
    include_str!("toolchain.toml"),
    include_str!("transit.toml"),
];

static TYPES: Table = Table::new("ibm", &FILES, &dialect::Plain);

pub(super) fn catalog() -> Catalog {
    let handlers = [
        cloudant::catalog(),
        cos::catalog(),
        direct_link::catalog(),
        tenants::catalog(),
    ];
    handlers.into_iter().fold(TYPES.catalog(), Catalog::and)
}

/// Deletes what the instance with this GUID holds.
pub(super) fn release(call: &mut Call<'_>, guid: &str) -> Result<(), Error> {
    TYPES.release(call, INSTANCE.name(), guid, guid).map(drop)
}

/// The objects of a type that belong to the one with this key, as a list has them.
fn children(call: &mut Call<'_>, of: &Type, key: &str) -> Vec<Value> {
    let found = of.scan(call, Some(View::List), &format!("{key}/"), |_| true);
    found.into_iter().map(|(_, it)| public(it)).collect()
}
