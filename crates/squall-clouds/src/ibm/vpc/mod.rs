//! The VPC's networks, gateways, security groups and load balancers. Its types are declared, and kept by region.

mod addresses;
mod attachments;
mod balancers;
mod dialect;
mod dns;
mod keys;
mod networks;
mod regions;
mod rules;

use serde_json::Value;

use super::declared::{public, with_objects};
use super::{DEFAULT_REGION, Service, behind_stubs, optional};
use crate::table::{Table, Type};
use crate::{Call, Catalog, Error, Object, View};

const SERVICE: Service = Service("vpc", &["*.iaas.cloud.ibm.com/v1"]);

static TYPES: Table = Table::new(
    "ibm",
    &[include_str!("types.toml"), include_str!("balancers.toml")],
    &dialect::Vpc,
);

pub(super) fn catalog() -> Catalog {
    let vpc_fields = ["name", "region", "resource_group", "id", "dns_hub"].map(|it| (it, it));
    let subnet_fields = ["name", "vpc", "zone", "cidr", "id"].map(|it| (it, it));
    let given = [
        Object::new(declared("vpc").stored()).given(&vpc_fields, networks::give_vpc),
        Object::new(declared("subnet").stored()).given(&subnet_fields, networks::give_subnet),
    ];
    balancers::extend(with_objects(TYPES.catalog(), given))
        .and(behind_stubs(attachments::catalog().and(regions::catalog())))
}

fn declared(noun: &str) -> &'static Type {
    TYPES.get(&format!("ibm.vpc.{noun}"))
}

fn noun_of(kind: &str) -> &str {
    kind.rsplit('.').next().unwrap_or_default()
}

/// The region of the host that was called.
fn region(call: &Call<'_>) -> Result<String, Error> {
    let place = call.request.host.strip_suffix(".iaas.cloud.ibm.com");
    let hosted = place.and_then(|host| host.split('.').next());
    let asked = optional(call, "region")?;
    Ok(hosted
        .or(asked.as_deref())
        .unwrap_or(DEFAULT_REGION)
        .to_owned())
}

/// The objects of a type in the call's region that `wanted` accepts.
fn search(
    call: &mut Call<'_>,
    view: Option<View>,
    noun: &str,
    wanted: impl Fn(&Value) -> bool,
) -> Vec<Value> {
    let prefix = region(call).unwrap_or_default() + "/";
    let found = declared(noun).scan(call, view, &prefix, wanted);
    found.into_iter().map(|(_, object)| object).collect()
}

/// The object of a type that has this id or CRN.
fn lookup(call: &mut Call<'_>, view: Option<View>, noun: &str, name: &Value) -> Option<Value> {
    name.as_str()?;
    search(call, view, noun, |it| {
        it["id"] == *name || it["crn"] == *name
    })
    .pop()
}

/// The objects of a type that belong to the one with this id, in the order that they have there.
fn children(call: &mut Call<'_>, view: Option<View>, noun: &str, parent: &Value) -> Vec<Value> {
    let mut found = search(call, view, noun, |it| it["squall_parent"] == *parent);
    rules::put_in_order(&mut found);
    found
}

/// As [`children`], as a reply has them.
fn shown_children(call: &mut Call<'_>, noun: &str, parent: &Value) -> Result<Value, Error> {
    let found = children(call, Some(View::List), noun, parent).into_iter();
    found
        .map(|it| declared(noun).show(call, it).map(public))
        .collect()
}

/// The fields with which one object names another.
fn reference(object: &Value) -> Value {
    let names = ["id", "name", "crn", "href", "resource_type", "address"].into_iter();
    names
        .filter_map(|name| Some((name, object.get(name)?.clone())))
        .collect()
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(400, "bad_field", message)
}
