//! The services that are plain collections throughout. Each is a TOML file here, and a row of [`SERVICES`].

pub(super) mod cloudant;

use serde_json::{Value, json};

use super::declared::{self as shared, claim, public};
use super::groups::Group;
use super::instances::{self, INSTANCE};
use super::lists::{self, Page};
use super::{ACCOUNT, DEFAULT_REGION, Service, places, tags, vpc};
use crate::table::{Dialect, Refusal, Table, Type, Verb};
use crate::{Answer, Call, Catalog, Claim, Error, Reply, View, fields};

const SERVICES: [Service; 7] = [
    cloudant::SERVICE,
    Service("atracker", &["*.atracker.cloud.ibm.com/api/v2"]),
    Service("cbr", &["*cbr.cloud.ibm.com/v1"]),
    Service("logs_router", &["*.logs-router.cloud.ibm.com/v3"]),
    Service("metrics_router", &["*.metrics-router.cloud.ibm.com/api/v3"]),
    Service("toolchain", &["api.*.devops.cloud.ibm.com/toolchain/v2"]),
    Service("transit", &["*transit.cloud.ibm.com/v1"]),
];

const FILES: [&str; 5] = [
    include_str!("cbr.toml"),
    include_str!("cloudant.toml"),
    include_str!("routing.toml"),
    include_str!("toolchain.toml"),
    include_str!("transit.toml"),
];

static TYPES: Table = Table::new("ibm", &FILES, &Plain);

pub(super) fn catalog() -> Catalog {
    TYPES.catalog().and(cloudant::catalog())
}

/// Deletes what the instance with this GUID holds.
pub(super) fn release(call: &mut Call<'_>, guid: &str) -> Result<(), Error> {
    TYPES.release(call, INSTANCE.name(), guid, guid).map(drop)
}

struct Plain;

impl Dialect for Plain {
    fn routes(&self, of: &Type, route: &str) -> Vec<String> {
        let services = SERVICES.iter().filter(|it| it.0 == of.service());
        services.flat_map(|it| it.routes(route)).collect()
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        shared::refuse(of, refusal)
    }

    fn parameters(&self, verb: Verb) -> &[&str] {
        match verb {
            Verb::List => &["version", "account_id", "start", "limit", "sort"],
            _ => &["version"],
        }
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, _object: &Value) -> Option<Value> {
        match name {
            "account" => Some(ACCOUNT.into()),
            "caller" => Some(call.caller["id"].clone()),
            "region" => {
                let hosted = call.request.host.split('.').find_map(places::find);
                Some(hosted.map_or(DEFAULT_REGION, |it| it.name).into())
            }
            _ => None,
        }
    }

    fn parent(&self, call: &mut Call<'_>, of: &Type, kind: &str, key: &str) -> Option<Value> {
        match kind == INSTANCE.name() {
            true => instances::referenced(call, key).ok(),
            false => of.read_other(call, Some(View::Get), kind, key),
        }
    }

    fn before_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        shared::advance(call, old, new, 412)?;
        if let (Some(field), None) = (of.row.extra["group"].as_str(), old) {
            let group = Group::referenced(call, fields::text(new, field))?;
            fields::set(new, field, group.id.into());
        }
        match (of.service(), of.noun()) {
            ("cbr", "zone") => {
                new["address_count"] = fields::items(new, "addresses").len().into();
                new["excluded_count"] = fields::items(new, "excluded").len().into();
                Ok(())
            }
            ("cbr", "rule") => check_zones(call, of, new),
            ("cloudant", "database") => cloudant::complete_database(call, new),
            ("cloudant", "capacity") => cloudant::complete_capacity(call, new),
            ("transit", "connection") if old.is_none() => check_network(call, of, new),
            _ => Ok(()),
        }
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        let id = &of.id_of(object);
        let holder = match (of.service(), of.noun()) {
            ("cbr", "zone") => {
                let rules = TYPES.get("ibm.cbr.rule");
                let found = rules.scan(call, None, "", |it| zones(it).any(|zone| zone == id));
                found.first().map(|_| &rules.kind)
            }
            ("transit", "gateway") => {
                let connections = TYPES.get("ibm.transit.connection");
                let found = connections.scan(call, None, &format!("{id}/"), |_| true);
                found.first().map(|_| &connections.kind)
            }
            _ => None,
        };
        if let Some(by) = holder {
            return Err(shared::refuse(of, Refusal::InUse { id, by }));
        }
        if let Some(crn) = object["crn"].as_str() {
            tags::forget(call, crn);
        }
        Ok(())
    }

    fn list(&self, call: &mut Call<'_>, of: &Type, objects: Vec<Value>) -> Answer {
        let mut objects: Vec<_> = objects.into_iter().map(public).collect();
        lists::sort(call, &mut objects)?;
        let page = Page::of(call, objects, ["start", "limit"], usize::MAX)?;
        let field = of.row.list.as_deref().unwrap_or_default();
        let mut body = json!({field: page.items, "count": page.total});
        if let Some(start) = page.next() {
            body["next"] = json!({"start": start.to_string()});
        }
        Ok(Reply::ok(body))
    }

    fn reply(&self, _call: &mut Call<'_>, _of: &Type, verb: Verb, object: Value) -> Reply {
        shared::reply(verb, object)
    }

    fn claims(&self, of: &Type, resource: &str, id: String, attributes: &Value) -> Vec<Claim> {
        match resource {
            "ibm_cloudant_database" => {
                let instance = instances::guid(fields::text(attributes, "instance_crn"));
                vec![Claim::owns(of.stored(), format!("{instance}/{id}"))]
            }
            _ => vec![claim(of.stored(), &id)],
        }
    }
}

/// The ids of the network zones that a rule's contexts name. One attribute can name several, with commas between them.
fn zones(rule: &Value) -> impl Iterator<Item = &str> {
    let contexts = fields::items(rule, "contexts").iter();
    let attributes = contexts.flat_map(|it| fields::items(it, "attributes"));
    let named = attributes.filter(|it| it["name"] == "networkZoneId");
    named.flat_map(|it| fields::text(it, "value").split(','))
}

/// A zone that this run never made comes from outside the configuration, and is taken to exist.
fn check_zones(call: &mut Call<'_>, of: &Type, rule: &Value) -> Result<(), Error> {
    let kind = TYPES.get("ibm.cbr.zone").stored();
    for value in zones(rule) {
        if call.ever_existed(kind, value) && call.reference(kind, value).is_none() {
            let field = "networkZoneId";
            return Err(shared::refuse(of, Refusal::Invalid { field, value }));
        }
    }
    Ok(())
}

/// A connection names a VPC by its CRN. As for a zone, only one that this run made is checked.
fn check_network(call: &mut Call<'_>, of: &Type, connection: &Value) -> Result<(), Error> {
    let value = fields::text(connection, "network_id");
    if vpc::is_unseen(call, value) {
        let field = "network_id";
        return Err(shared::refuse(of, Refusal::Invalid { field, value }));
    }
    Ok(())
}
