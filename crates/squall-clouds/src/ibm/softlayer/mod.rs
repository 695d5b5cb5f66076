//! Classic infrastructure's virtual servers and placement groups, through SoftLayer's REST API.

mod guests;
mod pods;

use serde_json::Value;

use super::declared::{self as shared, claim};
use super::{Service, behind_stubs};
use crate::table::{Dialect, Refusal, Table, Type, Verb};
use crate::{Call, Catalog, Claim, Error, Request, fields};

const SOFTLAYER: Service = Service(
    "softlayer",
    &["api.*softlayer.com/rest/v3", "api.*softlayer.com/rest/v3.1"],
);

static TYPES: Table = Table::new("ibm", &[include_str!("types.toml")], &SoftLayer);

pub(super) fn catalog() -> Catalog {
    TYPES
        .catalog()
        .and(behind_stubs(guests::catalog().and(pods::catalog())))
}

/// Whether a request brings a user name and a classic API key in place of a token. Any such pair is the user's.
pub(super) fn has_classic_key(op: &str, request: &Request) -> bool {
    let is_basic = request
        .header("authorization")
        .is_some_and(|it| it.starts_with("Basic "));
    is_basic && op.starts_with("ibm.softlayer.")
}

fn declared(noun: &str) -> &'static Type {
    TYPES.get(&format!("ibm.softlayer.{noun}"))
}

/// An id of eight digits.
fn small_number(call: &mut Call<'_>) -> u64 {
    10_000_000 + call.draw() % 90_000_000
}

struct SoftLayer;

impl Dialect for SoftLayer {
    fn routes(&self, _of: &Type, route: &str) -> Vec<String> {
        SOFTLAYER.routes(route).collect()
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        match refusal {
            Refusal::Missing { id, .. } => {
                let message = format!(
                    "Unable to find object with id of '{}'.",
                    id.trim_end_matches(".json")
                );
                Error::new(404, "SoftLayer_Exception_ObjectNotFound", message)
            }
            _ => shared::refuse(of, refusal),
        }
    }

    /// A reply has every field, and so those that a mask asks for.
    fn parameters(&self, _verb: Verb) -> &[&str] {
        &["objectMask"]
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, _object: &Value) -> Option<Value> {
        match name {
            "small_number" => Some(small_number(call).into()),
            "address" => Some(
                [0; 3]
                    .map(|_| (1 + call.draw() % 254).to_string())
                    .join(".")
                    .into(),
            ),
            _ => None,
        }
    }

    fn key(&self, _call: &mut Call<'_>, _kind: &str, _prefix: &str, id: &str) -> String {
        id.trim_end_matches(".json").to_owned()
    }

    fn before_save(
        &self,
        _call: &mut Call<'_>,
        of: &Type,
        _old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        if of.noun() == "guest" {
            fields::take(new, "activeTransaction");
            return Ok(());
        }
        let (field, value) = ("backendRouterId", &fields::plain(new, "backendRouterId"));
        new["backendRouter"] = pods::router(&new[field])
            .ok_or_else(|| self.refuse(of, Refusal::Invalid { field, value }))?;
        Ok(())
    }

    /// The id of a resource that orders several servers has them all, with `/` between.
    fn claims(&self, of: &Type, _resource: &str, id: String, _attributes: &Value) -> Vec<Claim> {
        id.split('/').map(|id| claim(of.stored(), id)).collect()
    }
}
