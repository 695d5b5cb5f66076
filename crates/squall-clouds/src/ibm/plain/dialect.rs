//! The conventions that the plain services share, and which of their types have logic of their own.
//!
//! In a row, `extra.group` is the field that names a resource group, and `extra.unserved` lists the fields of a request
//! that the fake cannot honour.

use serde_json::{Value, json};

use super::{SERVICES, TYPES, cbr, children, cloudant, dns, tenants};
use crate::ibm::declared::{self as shared, claim, public, texts};
use crate::ibm::groups::Group;
use crate::ibm::instances::{self, INSTANCE};
use crate::ibm::lists::{self, Page};
use crate::ibm::{DEFAULT_REGION, optional, places, tags};
use crate::table::{Dialect, Refusal, Type, Verb};
use crate::{Answer, Call, Claim, Error, Reply, View, fields};

pub(super) struct Plain;

fn region(call: &Call<'_>) -> &'static str {
    let hosted = call.request.host.split('.').find_map(places::find);
    hosted.map_or(DEFAULT_REGION, |it| it.name)
}

impl Dialect for Plain {
    fn routes(&self, of: &Type, route: &str) -> Vec<String> {
        let services = SERVICES.iter().filter(|it| it.0 == of.service());
        services.flat_map(|it| it.routes(route)).collect()
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        shared::refuse(of, refusal)
    }

    /// A tenant is kept by region, and a monitor or a pool is named within the call's instance.
    fn scope(&self, call: &Call<'_>, kind: &str) -> Result<String, Error> {
        Ok(match kind {
            "ibm.logs_routing.tenant" => format!("{}/", region(call)),
            "ibm.dns.monitor" | "ibm.dns.pool" => {
                let instance = optional(call, "instance_id")?.unwrap_or_default();
                format!("{}/", instances::guid(&instance))
            }
            _ => String::new(),
        })
    }

    fn parameters(&self, verb: Verb) -> &[&str] {
        match verb {
            Verb::List => &["version", "account_id", "start", "limit", "sort"],
            _ => &["version"],
        }
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, object: &Value) -> Option<Value> {
        match name {
            "region" => Some(region(call).into()),
            "vpc_id" => Some(
                fields::text(object, "permitted_network.vpc_crn")
                    .rsplit(':')
                    .next()
                    .into(),
            ),
            "private_address" => {
                Some(format!("10.240.{}.{}", call.draw() % 256, 4 + call.draw() % 250).into())
            }
            _ => shared::placeholder(call, name),
        }
    }

    fn key(&self, _call: &mut Call<'_>, kind: &str, prefix: &str, id: &str) -> String {
        shared::key(kind, prefix, id)
    }

    fn parent(&self, call: &mut Call<'_>, of: &Type, kind: &str, key: &str) -> Option<Value> {
        match kind == INSTANCE.name() {
            true => instances::referenced(call, key).ok(),
            false => of.read_other(call, Some(View::Get), kind, key),
        }
    }

    fn referent(&self, call: &mut Call<'_>, of: &Type, kind: &str, name: &str) -> Option<Value> {
        shared::referent(call, of, kind, name)
    }

    fn before_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        if let Some(field) =
            texts(&of.row.extra, "unserved").find(|it| !fields::at(new, it).is_null())
        {
            return Err(call.unserved(format!("it does not honour `{field}`")));
        }
        shared::advance(call, old, new, 412)?;
        if let (Some(field), None) = (of.row.extra["group"].as_str(), old) {
            let group = Group::referenced(call, fields::text(new, field))?;
            fields::set(new, field, group.id.into());
        }
        match (of.service(), of.noun()) {
            ("cbr", "zone") => cbr::count_addresses(new),
            ("cbr", "rule") => cbr::check_zones(call, of, new)?,
            ("cloudant", "database") => cloudant::complete_database(call, new)?,
            ("cloudant", "capacity") => cloudant::complete_capacity(call, new)?,
            ("dns", "record" | "load_balancer") => dns::qualify(call, new)?,
            ("logs_routing", "tenant") => {
                new["etag"] = shared::etag(new).into();
                tenants::complete(new);
            }
            _ => {}
        }
        Ok(())
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        if of.kind == "ibm.cbr.zone" {
            cbr::check_unused(call, of, object)?;
        }
        if let Some(crn) = object["crn"].as_str() {
            tags::forget(call, crn);
        }
        Ok(())
    }

    fn show(&self, call: &mut Call<'_>, of: &Type, object: &mut Value) -> Result<(), Error> {
        match (of.service(), of.noun()) {
            ("dns", "zone") => dns::show_zone(call, object),
            ("project", "project") => {
                for noun in ["config", "environment"] {
                    let parts = children(
                        call,
                        TYPES.get(&format!("ibm.project.{noun}")),
                        &of.id_of(object),
                    );
                    object[format!("{noun}s")] = parts.into();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn list(&self, call: &mut Call<'_>, of: &Type, objects: Vec<Value>) -> Answer {
        let mut objects: Vec<_> = objects.into_iter().map(public).collect();
        lists::sort(call, &mut objects)?;
        let first = if of.service() == "dns" {
            "offset"
        } else {
            "start"
        };
        let page = Page::of(call, objects, [first, "limit"], usize::MAX)?;
        let field = of.row.list.as_deref().unwrap_or_default();
        let mut body = json!({field: page.items, "count": page.total, "total_count": page.total});
        if let Some(start) = page.next() {
            let (host, path, limit) = (&call.request.host, &call.request.path, page.limit);
            let href = format!("https://{host}{path}?limit={limit}&{first}={start}");
            body["next"] = json!({"start": start.to_string(), "href": href});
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
