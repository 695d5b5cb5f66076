//! Fake AWS: IAM, STS, EC2 instances and launch configurations. Calls to any other service are named, and go to a stub,
//! an upstream or the engine.

mod autoscaling;
mod backend;
mod caller;
mod constraints;
mod ec2;
mod engine;
mod iam;
mod input;
mod protocol;
mod provider;
mod sts;

use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::backend::S3Backend;
use self::caller::Caller;
pub(crate) use self::provider::PROVIDERS;
use crate::{
    Answer, Call, Catalog, Cloud, EngineServices, Environment, Error, Identified, Operation,
    Problem, Reply, Request, Response, Routes, Setup,
};

/// Fake AWS.
#[derive(Clone, Copy, Debug, Default)]
pub struct Aws;

impl Cloud for Aws {
    fn name(&self) -> &str {
        "aws"
    }

    fn catalog(&self) -> Catalog {
        // The provider answers these itself.
        let local = [
            "aws_arn",
            "aws_default_tags",
            "aws_partition",
            "aws_region",
            "aws_service_principal",
        ];
        sts::catalog()
            .advice(provider::ADVICE)
            .and(iam::catalog())
            .and(ec2::catalog())
            .and(autoscaling::catalog())
            .data_sources(local)
    }

    fn identify(&self, request: &Request, _: &Routes) -> Option<Identified> {
        protocol::identify(request)
    }

    fn names_every_operation(&self) -> bool {
        true
    }

    fn engine_services(&self) -> Option<&'static dyn EngineServices> {
        Some(&engine::OnMoto)
    }

    fn authenticate(&self, call: &mut Call<'_>) -> Result<Value, Error> {
        caller::authenticate(call).map(|caller| json!(caller))
    }

    fn default_caller(&self, params: &Value) -> Value {
        json!(Caller::out_of_band(params))
    }

    fn encode(&self, op: &str, request: &Request, status: u16, fields: &Value) -> Response {
        protocol::encode(op, request, status, fields)
    }

    fn encode_error(&self, op: &str, request: &Request, error: &Error) -> Response {
        protocol::encode_error(op, request, error)
    }

    fn error(&self, op: &str, problem: Problem) -> Error {
        protocol::common_error(op, problem)
    }

    fn volatile(&self) -> &[&str] {
        &[
            "ClientToken",
            "ClientRequestToken",
            "clientToken",
            "CallerReference",
            "RoleSessionName",
            "Password",
        ]
    }

    fn checksum_headers(&self) -> &[&str] {
        &["x-amz-crc32"]
    }

    fn add_credentials(&self, setup: &Setup, environment: &mut Environment) {
        caller::add_credentials(setup, environment);
    }

    fn equip(&self, setup: &Setup, environment: &mut Environment) {
        self.add_credentials(setup, environment);
    }
}

/// A row of a service's table: the action, and its function.
type Row = (&'static str, fn(&mut Call<'_>) -> Answer);

/// The operations of a service. Each first checks its request against the service's model, if squall has that.
fn operations(service: &'static str, rows: &'static [Row]) -> impl Iterator<Item = Operation> {
    rows.iter().map(move |(action, handler)| {
        let name = format!("aws.{service}.{action}");
        Operation::new(name.clone(), move |call| {
            constraints::check(call, &name)?;
            handler(call)
        })
    })
}

/// A reply with these fields.
fn reply(fields: Value) -> Answer {
    Ok(Reply::ok(fields))
}

/// A reply with no fields.
fn done() -> Answer {
    reply(json!({}))
}

/// A date as AWS writes it.
fn date(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// A stored field or an attribute in state. Empty if it is not text.
fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}

/// The items of a stored list or a list in state. Empty if it is not a list.
fn items<'a>(object: &'a Value, field: &str) -> &'a [Value] {
    object[field].as_array().map_or(&[], Vec::as_slice)
}

/// The items of a list, where one value may stand for a list of one.
fn each(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// An object with only these of its fields.
fn only(object: &Value, fields: &[&str]) -> Value {
    fields
        .iter()
        .filter_map(|field| Some((*field, object.get(field)?.clone())))
        .collect()
}

/// The parts of `arn:partition:service:region:account:resource`.
struct Arn<'a> {
    service: &'a str,
    region: &'a str,
    account: &'a str,
    resource: &'a str,
}

impl<'a> Arn<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let ["arn", _, service, region, account, resource] =
            text.splitn(6, ':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            service,
            region,
            account,
            resource,
        })
    }

    /// The ARN, if it names an IAM resource of this type, such as `role`.
    fn iam(text: &'a str, noun: &str) -> Option<Self> {
        Self::parse(text)
            .filter(|arn| arn.service == "iam" && arn.noun() == noun && !arn.name().is_empty())
    }

    /// The type of the resource. Empty for an account's `root`.
    fn noun(&self) -> &'a str {
        self.resource.split_once('/').map_or("", |(noun, _)| noun)
    }

    /// The name of the resource, without its path.
    fn name(&self) -> &'a str {
        self.resource.rsplit('/').next().unwrap_or_default()
    }
}
