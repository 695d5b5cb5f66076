//! Fake Azure: Entra ID, managed identity, the token issuers of two CI services, Microsoft Graph, Resource Manager,
//! and the data planes of storage and Key Vault.
//!
//! Another cloud that takes Entra's tokens checks them with [`check_access_token`].

mod access;
mod arm;
pub(crate) mod azurerm_suite;
mod certificate;
mod ci;
mod cli;
mod entra;
mod environment;
mod graph;
mod imds;
mod provider;
mod service;
mod storage;
mod vault;

use serde_json::Value;

pub use self::access::{ACCESS_TOKEN, Refusal, check_access_token};
pub(crate) use self::provider::PROVIDERS;
use self::service::Service;
use crate::{
    Call, Catalog, Cloud, Environment, Error, Identified, Problem, Request, Response, Routes, Setup,
};

/// The tenant of a client that names none. Every tenant id leads to the same directory.
pub const TENANT_ID: &str = "00000000-0000-4000-8000-00000000aaaa";
/// The subscription of a client that names none.
pub const SUBSCRIPTION_ID: &str = "00000000-0000-4000-8000-00000000bbbb";
/// The application id of a client that names none.
pub const CLIENT_ID: &str = "00000000-0000-4000-8000-00000000cccc";
/// The object id of every client that is not registered in the directory.
pub const CALLER_ID: &str = "00000000-0000-4000-8000-00000000dddd";

/// Fake Azure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Azure;

impl Cloud for Azure {
    fn name(&self) -> &str {
        "azure"
    }

    fn catalog(&self) -> Catalog {
        let parts = [
            access::catalog(),
            imds::catalog(),
            ci::catalog(),
            graph::catalog(),
            storage::catalog(),
            arm::catalog(),
            vault::catalog(),
        ];
        parts
            .into_iter()
            .fold(entra::catalog(), Catalog::and)
            .advice(provider::ADVICE)
    }

    fn identify(&self, request: &Request, routes: &Routes) -> Option<Identified> {
        storage::identify(request, routes)
            .or_else(|| graph::identify(request, routes))
            .or_else(|| vault::identify(request, routes))
            .or_else(|| {
                let routed = routes
                    .identify(request)
                    .filter(|asked| !request.direct || !needs_host(&asked.op));
                // A route comes before the protocol that serves every type.
                let is_final = routed.as_ref().is_some_and(|asked| {
                    asked.op.starts_with("azure.") && !storage::is_from_provider(request, asked)
                });
                let by_protocol = (!is_final).then(|| arm::identify(request));
                by_protocol.flatten().or(routed)
            })
    }

    fn authenticate(&self, call: &mut Call<'_>) -> Result<Value, Error> {
        match Service::of(call.op) {
            Service::GitHub | Service::DevOps => ci::authenticate(call),
            Service::Graph => graph::authenticate(call),
            Service::Blob | Service::Table => storage::authenticate(call),
            Service::Vault => vault::authenticate(call),
            Service::Arm => arm::authenticate(call),
            Service::Entra | Service::Imds => Ok(Value::Null),
        }
    }

    fn encode_error(&self, op: &str, request: &Request, error: &Error) -> Response {
        Service::of(op).envelope(request, error)
    }

    fn error(&self, op: &str, problem: Problem) -> Error {
        let throttled = arm::throttled(op).filter(|_| problem == Problem::Throttled);
        throttled.unwrap_or_else(|| Service::of(op).error(problem))
    }

    fn volatile(&self) -> &[&str] {
        &[
            "keyId",
            "mailNickname",
            "x-ms-lease-id",
            "x-ms-proposed-lease-id",
            "x-ms-meta-terraformlockid",
        ]
    }

    fn add_credentials(&self, setup: &Setup, environment: &mut Environment) {
        environment::add_credentials(setup, environment);
    }

    fn equip(&self, setup: &Setup, environment: &mut Environment) {
        self.add_credentials(setup, environment);
    }
}

/// Whether an operation has a path that any API might have, so that only its host can tell it.
fn needs_host(op: &str) -> bool {
    let service = op.split('.').nth(1).unwrap_or_default();
    ["vault", "queue", "table"].contains(&service)
}

/// Whether a text is a GUID in its usual form.
fn is_guid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}
