//! The conventions of the Kubernetes Service's declared types, and which of them have logic of their own.

use serde_json::Value;

use super::clusters::{self, CLUSTER};
use super::{IKS, hosts, ingress, storage};
use crate::ibm::declared::{self as shared, claim};
use crate::ibm::instances;
use crate::table::{Dialect, Refusal, Type};
use crate::{Call, Claim, Error, View, fields};

pub(super) struct Iks;

impl Dialect for Iks {
    fn routes(&self, _of: &Type, route: &str) -> Vec<String> {
        IKS.routes(route).collect()
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        shared::refuse(of, refusal)
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, object: &Value) -> Option<Value> {
        match name {
            "guid" => Some(instances::guid(fields::text(object, "crn")).into()),
            "config_name" => Some(object["config-name"].clone()),
            _ => shared::placeholder(call, name),
        }
    }

    /// A cluster is named by its id or its name, and a storage configuration by its name or its UUID.
    fn key(&self, call: &mut Call<'_>, kind: &str, prefix: &str, id: &str) -> String {
        let known = match kind {
            "ibm.iks.cluster" => clusters::find(call, None).ok().map(|it| it.id),
            storage::CONFIGURATION => storage::name_of(call, id),
            _ => None,
        };
        known.unwrap_or_else(|| shared::key(kind, prefix, id))
    }

    fn parent(&self, call: &mut Call<'_>, of: &Type, kind: &str, key: &str) -> Option<Value> {
        if kind == CLUSTER.name() {
            return clusters::load(call).ok().map(|_| Value::Null);
        }
        of.read_other(call, Some(View::Reference), kind, key)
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
        match of.noun() {
            "ingress_secret" => ingress::complete_secret(call, old, new),
            "storage_configuration" => storage::complete_configuration(call, new),
            "storage_assignment" => {
                storage::follow_version(call, old, new);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        match of.noun() {
            "storage_configuration" => storage::remove_assignments(call, object),
            _ => Ok(()),
        }
    }

    fn show(&self, call: &mut Call<'_>, of: &Type, object: &mut Value) -> Result<(), Error> {
        match of.noun() {
            "host_pool" => hosts::show_pool(call, object),
            "storage_assignment" => storage::show_assignment(call, object),
            _ => {}
        }
        Ok(())
    }

    fn claims(&self, of: &Type, _resource: &str, id: String, _attributes: &Value) -> Vec<Claim> {
        vec![claim(of.stored(), &id)]
    }
}
