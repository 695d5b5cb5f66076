//! The conventions of the VPC's API, and which of its types have logic of their own.

use serde_json::{Value, json};

use super::balancers::{self, BALANCER, TARGET};
use super::{
    SERVICE, addresses, declared, dns, invalid, keys, lookup, networks, noun_of, reference, region,
    rules, search, shown_children,
};
use crate::ibm::declared::{self as shared, claim, public};
use crate::ibm::groups::Group;
use crate::ibm::lists::{self, Page};
use crate::ibm::{ACCOUNT, optional, places, tags, timestamp};
use crate::table::{Dialect, Filter, Refusal, Type, Verb};
use crate::{Answer, Call, Claim, Error, Reply, View, fields};

/// The fields of a request that name a type which is not served.
const UNSERVED: [&str; 4] = [
    "target",
    "source_snapshot",
    "source_network_acl",
    "next_hop.id",
];

pub(super) struct Vpc;

fn api(call: &Call<'_>) -> String {
    format!(
        "https://{}.iaas.cloud.ibm.com/v1",
        region(call).unwrap_or_default()
    )
}

impl Dialect for Vpc {
    fn routes(&self, _of: &Type, route: &str) -> Vec<String> {
        SERVICE.routes(route).collect()
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        let words = |kind: &str| noun_of(kind).replace('_', " ");
        match refusal {
            Refusal::Missing { kind, id } => Error::new(
                404,
                "not_found",
                format!("The {} {id} was not found.", words(kind)),
            ),
            Refusal::Taken { field, value } => {
                let message = format!("Provided {field} ({value}) is not unique.");
                Error::new(400, "validation_unique_failed", message)
            }
            Refusal::Invalid { field, value } => {
                match of.row.references.iter().find(|it| it.field == field) {
                    Some(link) => of.missing(&link.kind, value),
                    None => invalid(format!("The field {field} cannot be {value}.")),
                }
            }
            Refusal::InUse { id, by } => {
                let message = format!("The {} {id} is in use by a {}.", words(&of.kind), words(by));
                Error::new(409, format!("{}_in_use", of.noun()), message)
            }
        }
    }

    fn scope(&self, call: &Call<'_>, _kind: &str) -> Result<String, Error> {
        Ok(region(call)? + "/")
    }

    fn parameters(&self, verb: Verb) -> &[&str] {
        match verb {
            Verb::List => &["version", "generation", "start", "limit", "sort"],
            _ => &["version", "generation"],
        }
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, _object: &Value) -> Option<Value> {
        let text = match name {
            "account" => ACCOUNT.to_owned(),
            "api" => api(call),
            "region" => region(call).unwrap_or_default(),
            "name" => format!("unnamed-{}", call.hex(12)),
            // RFC 2544 sets this range aside for tests.
            "public_address" => format!("198.18.{}.{}", call.draw() % 256, 1 + call.draw() % 254),
            _ => return None,
        };
        Some(text.into())
    }

    fn referent(&self, call: &mut Call<'_>, _of: &Type, kind: &str, name: &str) -> Option<Value> {
        lookup(call, Some(View::Reference), noun_of(kind), &name.into())
    }

    /// A balancer that a write cannot see yet is busy, and not missing.
    fn parent(&self, call: &mut Call<'_>, of: &Type, kind: &str, key: &str) -> Option<Value> {
        let is_exact = noun_of(kind) == BALANCER && call.request.method != "GET";
        of.read_other(call, (!is_exact).then_some(View::Get), kind, key)
    }

    fn before_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        let is_unserved = |field: &&&str| {
            !fields::at(new, field).is_null() && !of.row.required.iter().any(|it| it == *field)
        };
        if let Some(field) = UNSERVED.iter().find(is_unserved) {
            return Err(call.unserved(format!("it has no object that `{field}` could name")));
        }
        shared::advance(call, old, new, 412)?;
        check_zone(call, new)?;
        if old.is_none() {
            new["created_at"] = timestamp(call).into();
        }
        if old.is_none() && of.row.extra["grouped"] == true {
            let group = Group::referenced(call, fields::text(new, "resource_group.id"))?;
            let href = format!(
                "https://resource-controller.cloud.ibm.com/v2/resource_groups/{}",
                group.id
            );
            new["resource_group"] = json!({"id": group.id, "name": group.name, "href": href});
        }
        match of.noun() {
            "vpc" => dns::complete_resolver(call, new),
            "dns_binding" if old.is_none() => dns::check_binding(call, new),
            "address_prefix" if old.is_none() => addresses::check_prefix(call, new),
            "subnet" => networks::complete_subnet(call, of, old, new),
            "reserved_ip" if old.is_none() => addresses::reserve(call, new),
            "public_gateway" if old.is_none() => networks::bind_address(call, new),
            "security_group_rule" => rules::complete_group_rule(call, old, new),
            "network_acl_rule" => rules::complete_acl_rule(call, old, new),
            "key" => keys::complete(new),
            "volume" => {
                let is_own = new["encryption_key"].is_object();
                new["encryption"] = if is_own {
                    "user_managed"
                } else {
                    "provider_managed"
                }
                .into();
                Ok(())
            }
            BALANCER => balancers::complete(call, old, new),
            _ if balancers::is_part(of) => balancers::complete_part(call, of, old, new),
            _ => Ok(()),
        }
    }

    fn after_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &Value,
    ) -> Result<(), Error> {
        match (of.noun(), old) {
            ("vpc", None) => networks::add_defaults(call, new),
            ("security_group", None) => {
                rules::add_inline(call, of, new, "rules", "security_group_rule")
            }
            ("network_acl", None) => rules::add_inline(call, of, new, "rules", "network_acl_rule"),
            ("routing_table", None) => rules::add_inline(call, of, new, "routes", "route"),
            (BALANCER, _) => {
                if old.is_none() {
                    balancers::attach_groups(call, new)?;
                }
                balancers::hold_addresses(call, &new["id"], fields::items(new, "subnets"))
            }
            _ if balancers::is_part(of) => balancers::change_owner(call, new),
            _ => Ok(()),
        }
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        if let Some(crn) = object["crn"].as_str() {
            tags::forget(call, crn);
        }
        match of.noun() {
            "subnet" => balancers::check_subnet_free(call, &object["id"])?,
            BALANCER => balancers::release(call, &object["id"])?,
            _ if balancers::is_part(of) => balancers::change_owner(call, object)?,
            _ => {}
        }
        let Some(holder) = networks::release(call, of, object)? else {
            return Ok(());
        };
        let id = fields::text(object, "id");
        Err(self.refuse(of, Refusal::InUse { id, by: holder }))
    }

    fn show(&self, call: &mut Call<'_>, of: &Type, object: &mut Value) -> Result<(), Error> {
        for link in &of.row.references {
            let name = fields::at(object, &link.field);
            if let Some(named) = lookup(call, None, noun_of(&link.kind), name) {
                fields::set(
                    object,
                    link.field.trim_end_matches(".id"),
                    reference(&named),
                );
            }
        }
        if let Some(zone) = object["zone"]["name"].as_str() {
            object["zone"]["href"] =
                format!("{}/regions/{}/zones/{zone}", api(call), region(call)?).into();
        }
        let (id, noun) = (object["id"].clone(), of.noun());
        if ["network_acl", "routing_table"].contains(&noun) {
            let subnets = search(call, Some(View::List), "subnet", |it| it[noun]["id"] == id);
            object["subnets"] = subnets.iter().map(reference).collect();
        }
        match noun {
            "vpc" => {
                networks::show_vpc(call, object);
                dns::count_bindings(call, object);
            }
            "address_prefix" => object["has_subnets"] = addresses::has_subnets(call, object).into(),
            "subnet" => addresses::show_free(call, object),
            "security_group" => {
                object["rules"] = shown_children(call, "security_group_rule", &id)?;
                object["targets"] = shown_children(call, TARGET, &id)?;
            }
            BALANCER => balancers::show(call, object),
            "load_balancer_pool" => balancers::show_pool(call, object),
            TARGET => balancers::show_target(call, object),
            "network_acl" => object["rules"] = shown_children(call, "network_acl_rule", &id)?,
            "routing_table" => object["routes"] = shown_children(call, "route", &id)?,
            "security_group_rule" | "network_acl_rule" => rules::show(call, of, object),
            _ => {}
        }
        Ok(())
    }

    /// The filters that name another object by its name or CRN.
    fn filter(&self, call: &mut Call<'_>, of: &Type) -> Result<Filter, Error> {
        let mut allowed = Vec::new();
        for param in &of.row.accepts {
            let Some(((noun, field), wanted)) = param.split_once('.').zip(optional(call, param)?)
            else {
                continue;
            };
            allowed.push((
                noun.to_owned(),
                search(call, None, noun, |it| it[field] == wanted),
            ));
        }
        Ok(Box::new(move |object| {
            let names_one = |(noun, named): &(String, Vec<Value>)| {
                named.iter().any(|it| it["id"] == object[noun]["id"])
            };
            allowed.iter().all(names_one)
        }))
    }

    fn list(&self, call: &mut Call<'_>, of: &Type, mut objects: Vec<Value>) -> Answer {
        rules::put_in_order(&mut objects);
        lists::sort(call, &mut objects)?;
        // A security group's rules, and a balancer's own parts, have no pages.
        let usual_limit =
            if of.noun() == "security_group_rule" || of.noun().starts_with("load_balancer_") {
                objects.len()
            } else {
                50
            };
        let objects = objects.into_iter().map(public).collect();
        let page = Page::of(call, objects, ["start", "limit"], usual_limit)?;
        let url = format!(
            "https://{}{}?limit={}",
            call.request.host, call.request.path, page.limit
        );
        let mut body =
            json!({"limit": page.limit, "total_count": page.total, "first": {"href": url}});
        if let Some(start) = page.next() {
            body["next"] = json!({"href": format!("{url}&start={start}")});
        }
        body[of.row.list.as_deref().unwrap_or_default()] = page.items.into();
        Ok(Reply::ok(body))
    }

    fn reply(&self, _call: &mut Call<'_>, _of: &Type, verb: Verb, object: Value) -> Reply {
        shared::reply(verb, object)
    }

    fn claims(&self, of: &Type, resource: &str, id: String, attributes: &Value) -> Vec<Claim> {
        // The id of a security group's rule is `GROUP.RULE`.
        let mut claims = vec![claim(
            of.stored(),
            id.rsplit('.').next().unwrap_or_default(),
        )];
        if let Some(binding) = fields::at(attributes, "dns.0.resolver.0.dns_binding_id").as_str() {
            claims.push(claim(declared("dns_binding").stored(), binding).if_it_exists());
        }
        if resource == "ibm_is_lb" {
            let target =
                |group| claim(declared(TARGET).stored(), &format!("{group}/{id}")).if_it_exists();
            claims.extend(shared::texts(attributes, "security_groups").map(target));
        }
        if resource == "ibm_is_network_acl" {
            let inline = |rule| {
                claim(
                    declared("network_acl_rule").stored(),
                    fields::text(rule, "id"),
                )
                .if_it_exists()
            };
            claims.extend(fields::items(attributes, "rules").iter().map(inline));
        }
        claims
    }
}

fn check_zone(call: &Call<'_>, object: &Value) -> Result<(), Error> {
    let (zone, region) = (fields::text(object, "zone.name"), region(call)?);
    if object["zone"].is_null() || places::region_of(zone) == Some(&region) {
        return Ok(());
    }
    Err(invalid(format!(
        "The zone {zone} is not in the region {region}."
    )))
}
