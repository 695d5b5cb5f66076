//! Fake IBM Cloud: IAM, resource instances, tags, Key Protect, the VPC's networks, the Kubernetes Service, and
//! many smaller services.
//!
//! There is one account, and every credential belongs to it.

mod catalog;
mod declared;
mod errors;
mod groups;
mod iam;
mod iks;
mod instances;
mod kms;
mod lists;
mod places;
mod plain;
mod provider;
mod resource_keys;
mod softlayer;
mod suite;
mod tags;
mod vpc;

use serde_json::Value;

pub(crate) use self::provider::PROVIDERS;
use crate::{
    Answer, Call, Catalog, Cloud, Environment, Error, Identified, Operation, Problem, Request,
    Response, Routes, Setup,
};

/// The id of the account.
pub const ACCOUNT: &str = "5c0a11f4ce5c0a11f4ce5c0a11f4ce00";

/// The API key that a provider with no credentials gets. Like every key that is not `given`, it is the user's.
pub const API_KEY: &str = "squall-ibm-api-key";

/// Where a request that names no region is served.
const DEFAULT_REGION: &str = "us-south";

/// Headers that say where a call is aimed, and the parameters that rules and `call` steps know them as.
const TARGETS: [(&str, &str); 5] = [
    ("x-auth-resource-group", "resource_group"),
    ("x-region", "region"),
    ("bluemix-instance", "instance"),
    ("ibm-service-instance-id", "instance"),
    ("x-kms-key-ring", "key_ring"),
];

/// Fake IBM Cloud.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ibm;

impl Cloud for Ibm {
    fn name(&self) -> &str {
        "ibm"
    }

    fn catalog(&self) -> Catalog {
        let services = [
            iam::catalog,
            iks::catalog,
            groups::catalog,
            instances::catalog,
            resource_keys::catalog,
            catalog::catalog,
            kms::catalog,
            tags::catalog,
            plain::catalog,
            softlayer::catalog,
        ];
        services
            .into_iter()
            .fold(vpc::catalog(), |all, service| all.and(service()))
            .advice(provider::ADVICE)
    }

    fn identify(&self, request: &Request, routes: &Routes) -> Option<Identified> {
        let mut asked = routes.identify(request)?;
        for (header, param) in TARGETS {
            if let Some(text) = request.header(header).filter(|text| !text.is_empty()) {
                asked.params[param] = text.into();
            }
        }
        let hosted = request.host.strip_suffix(plain::cloudant::HOST);
        if let Some(guid) = hosted.filter(|guid| !guid.is_empty()) {
            asked.params["instance"] = guid.into();
        }
        if let Some(id) = iks::cluster_at(&request.host) {
            asked.params["cluster"] = id.into();
        }
        Some(asked)
    }

    fn authenticate(&self, call: &mut Call<'_>) -> Result<Value, Error> {
        match softlayer::has_classic_key(call.op, call.request) {
            true => Ok(iam::user()),
            false => iam::authenticate(call),
        }
    }

    fn default_caller(&self, _params: &Value) -> Value {
        iam::user()
    }

    fn encode_error(&self, op: &str, request: &Request, error: &Error) -> Response {
        errors::encode(op, request, error)
    }

    fn error(&self, op: &str, problem: Problem) -> Error {
        errors::common(op, problem)
    }

    fn equip(&self, setup: &Setup, environment: &mut Environment) {
        self.add_credentials(setup, environment);
    }

    fn add_credentials(&self, setup: &Setup, environment: &mut Environment) {
        let keys = [
            "IC_API_KEY",
            "IBMCLOUD_API_KEY",
            "BM_API_KEY",
            "BLUEMIX_API_KEY",
        ];
        let has_variable = setup.has_variable(&keys)
            || setup.has_variable(&["IC_IAM_TOKEN", "IBMCLOUD_IAM_TOKEN"]);
        // A key in a block wins over the variable by itself, and another block may still need one. A token does not.
        if !has_variable && !setup.has_argument("ibm", &["iam_token", "bluemix_api_key"]) {
            environment.set("IC_API_KEY", API_KEY);
        }
    }
}

/// One of IBM's APIs: the middle of its operations' names, and the URLs that its paths hang from.
struct Service(&'static str, &'static [&'static str]);

impl Service {
    /// A row of its table. Each route is `METHOD /path`.
    fn op(
        &self,
        name: &str,
        routes: &[&str],
        handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
    ) -> Operation {
        let operation = Operation::new(format!("ibm.{}.{name}", self.0), handler);
        let routes = routes.iter().flat_map(|route| self.routes(route));
        routes.fold(operation, Operation::route)
    }

    /// A route with each of its URLs.
    fn routes(&self, route: &str) -> impl Iterator<Item = String> {
        self.1
            .iter()
            .map(move |base| route.replacen(' ', &format!(" {base}"), 1))
    }
}

/// Lets a stub that names an address answer in place of any of these operations.
fn behind_stubs(mut catalog: Catalog) -> Catalog {
    let operations = std::mem::take(&mut catalog.operations);
    catalog.operations(operations.into_iter().map(Operation::behind_stubs))
}

/// The time of a call, as replies give it.
fn timestamp(call: &Call<'_>) -> String {
    format!("{:.0}", call.now)
}

/// A cloud resource name. `resource` is its last three parts.
fn crn(service: &str, location: &str, resource: &str) -> String {
    format!("crn:v1:bluemix:public:{service}:{location}:a/{ACCOUNT}:{resource}")
}

/// A text parameter. IBM's Go clients send `""` for one that is unset.
fn optional(call: &Call<'_>, name: &str) -> Result<Option<String>, Error> {
    Ok(call.maybe::<String>(name)?.filter(|text| !text.is_empty()))
}

/// A text parameter that may not be blank.
fn required(call: &Call<'_>, name: &str) -> Result<String, Error> {
    optional(call, name)?.ok_or_else(|| call.error(Problem::Missing(name.to_owned())))
}

/// A test for the stored objects that have every field that the call filters by. Each pair is a parameter and a JSON
/// pointer.
fn filter(
    call: &Call<'_>,
    pairs: &[(&str, &'static str)],
) -> Result<impl Fn(&Value) -> bool + use<>, Error> {
    let mut wanted = Vec::new();
    for (param, pointer) in pairs {
        wanted.extend(optional(call, param)?.map(|text| (*pointer, text)));
    }
    Ok(move |stored: &Value| {
        wanted
            .iter()
            .all(|(pointer, text)| stored.pointer(pointer).is_some_and(|it| it == text))
    })
}

/// The `id` of a resource in state, after its last `/`.
fn last_id(attributes: &Value) -> String {
    attributes["id"]
        .as_str()
        .and_then(|id| id.rsplit('/').next())
        .unwrap_or_default()
        .to_owned()
}
