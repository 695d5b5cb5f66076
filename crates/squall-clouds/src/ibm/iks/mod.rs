//! The Kubernetes Service, for clusters in a VPC and on classic infrastructure.
//!
//! An object stores when it was changed, and a read works out from the clock how far the change has come.

mod addons;
mod albs;
mod bindings;
mod classic;
mod clusters;
mod dialect;
mod hosts;
mod ingress;
mod keys;
mod kube;
mod kubeconfig;
mod pools;
mod settings;
mod storage;
mod workers;

pub(super) use self::kubeconfig::cluster_at;
use super::Service;
use crate::table::{Table, Type};
use crate::{Call, Catalog};

/// An endpoint override replaces `/global` too.
const IKS: Service = Service(
    "iks",
    &[
        "*containers.cloud.ibm.com/global",
        "*containers.cloud.ibm.com",
    ],
);

static TYPES: Table = Table::new("ibm", &[include_str!("types.toml")], &dialect::Iks);

/// Milliseconds since 1970, on the simulated clock.
type Moment = i64;

const MINUTE: Moment = 60_000;

/// From the create call until the master is ready.
const MASTER_READY: Moment = 15 * MINUTE;
/// From when a worker is ordered, or its master is ready, until it is.
const WORKER_READY: Moment = 10 * MINUTE;
/// From the create call until the cluster has an ingress host name, which providers wait for by default.
const INGRESS_READY: Moment = 30 * MINUTE;
const MASTER_UPDATED: Moment = 20 * MINUTE;
const ADDON_READY: Moment = 2 * MINUTE;
/// From a delete call until a cluster or a worker is gone.
const TEARDOWN: Moment = 3 * MINUTE;

pub(super) fn catalog() -> Catalog {
    clusters::catalog()
        .and(settings::catalog())
        .and(classic::catalog())
        .and(pools::catalog())
        .and(workers::catalog())
        .and(addons::catalog())
        .and(albs::catalog())
        .and(bindings::catalog())
        .and(kubeconfig::catalog())
        .and(keys::catalog())
        .and(TYPES.catalog())
        .and(hosts::catalog())
        .and(storage::catalog())
        .and(kube::catalog())
}

fn declared(noun: &str) -> &'static Type {
    TYPES.get(&format!("ibm.iks.{noun}"))
}

/// Whether the call is to `/v1`, whose replies have shapes of their own.
fn is_v1(call: &Call<'_>) -> bool {
    call.request
        .path
        .trim_start_matches("/global")
        .starts_with("/v1/")
}

fn now(call: &Call<'_>) -> Moment {
    call.now.as_millisecond()
}
