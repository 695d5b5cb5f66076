//! Identity and Access Management. Objects are stored in the shape in which the API returns them.

mod account;
mod attachment;
mod condition;
mod credential_report;
mod credentials;
mod document;
mod entity;
mod evaluation;
mod grammar;
mod group;
mod inline;
mod linked_role;
mod managed;
mod mfa;
mod objects;
mod operations;
pub(super) mod outside;
mod overview;
mod policy;
mod profile;
mod provider;
mod resources;
mod role;
mod server_certificate;
mod settings;
mod simulator;
mod tags;
mod user;
mod user_keys;
mod x509;

use serde_json::{Value, json};
use squall_sim::draw;

pub(super) use self::document::check_session_policy;
pub(super) use self::profile::named as profile_named;
use super::{input, reply};
use crate::{Answer, Call, Catalog, Error, Kind};

pub(super) const ROLE: Kind<'_> = Kind::new("aws.iam.role");
const USER: Kind<'_> = Kind::new("aws.iam.user");
const GROUP: Kind<'_> = Kind::new("aws.iam.group");
const POLICY: Kind<'_> = Kind::new("aws.iam.policy");
const PROFILE: Kind<'_> = Kind::new("aws.iam.instance_profile");
const MEMBERSHIP: Kind<'_> = Kind::new("aws.iam.group_membership");
/// Keyed by its id alone, which is all that a signature gives.
pub(super) const ACCESS_KEY: Kind<'_> = Kind::new("aws.iam.access_key");
const LOGIN_PROFILE: Kind<'_> = Kind::new("aws.iam.login_profile");
const SSH_KEY: Kind<'_> = Kind::new("aws.iam.ssh_key");
const OIDC_PROVIDER: Kind<'_> = Kind::new("aws.iam.oidc_provider");
const SAML_PROVIDER: Kind<'_> = Kind::new("aws.iam.saml_provider");
const ACCOUNT_ALIAS: Kind<'_> = Kind::new("aws.iam.account_alias");
const PASSWORD_POLICY: Kind<'_> = Kind::new("aws.iam.password_policy");
const SIGNING_CERTIFICATE: Kind<'_> = Kind::new("aws.iam.signing_certificate");
const SERVICE_CREDENTIAL: Kind<'_> = Kind::new("aws.iam.service_credential");
const SERVER_CERTIFICATE: Kind<'_> = Kind::new("aws.iam.server_certificate");
const VIRTUAL_MFA_DEVICE: Kind<'_> = Kind::new("aws.iam.virtual_mfa_device");
/// A user's use of a device, which may be a virtual one.
const MFA_DEVICE: Kind<'_> = Kind::new("aws.iam.mfa_device");
const STS_PREFERENCES: Kind<'_> = Kind::new("aws.iam.sts_preferences");
const OUTBOUND_FEDERATION: Kind<'_> = Kind::new("aws.iam.outbound_federation");
const ORGANIZATION_FEATURE: Kind<'_> = Kind::new("aws.iam.organization_feature");
const CREDENTIAL_REPORT: Kind<'_> = Kind::new("aws.iam.credential_report");

const ID_LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/// The date of what every account has from the start.
const LONG_AGO: &str = "2015-02-06T18:40:00Z";

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations(super::operations("iam", operations::ALL))
        .objects(objects::all())
        .resources(resources::all())
        .data_sources(resources::DATA_SOURCES)
}

/// The key of an object within its account or its owner. IAM's names do not differ by case.
pub(super) fn key(owner: &str, name: &str) -> String {
    format!("{owner}/{}", name.to_lowercase())
}

/// A fresh id such as `AROA…`.
pub(super) fn unique_id(call: &mut Call<'_>, prefix: &str, length: usize) -> String {
    format!("{prefix}{}", call.id(ID_LETTERS, length - prefix.len()))
}

/// The id of something that no call made.
pub(super) fn standing_id(prefix: &str, arn: &str) -> String {
    format!("{prefix}A{:016X}", draw(0, &[arn.as_bytes()]))
}

fn no_such_entity(message: impl Into<String>) -> Error {
    Error::new(404, "NoSuchEntity", message)
}

fn already_exists(message: impl Into<String>) -> Error {
    Error::new(409, "EntityAlreadyExists", message)
}

fn delete_conflict(message: impl Into<String>) -> Error {
    Error::new(409, "DeleteConflict", message)
}

fn limit_exceeded(message: impl Into<String>) -> Error {
    Error::new(409, "LimitExceeded", message)
}

/// Refuses to add one more to the `count` that there are, if a quota allows only `most`.
fn require_room(count: usize, quota: &str, most: usize) -> Result<(), Error> {
    require_within(count + 1, quota, most)
}

fn require_within(amount: usize, quota: &str, most: usize) -> Result<(), Error> {
    if amount > most {
        return Err(limit_exceeded(format!(
            "Cannot exceed quota for {quota}: {most}"
        )));
    }
    Ok(())
}

fn invalid_input(message: impl Into<String>) -> Error {
    Error::new(400, "InvalidInput", message)
}

/// Gives items that have an order of their own the keys that paging needs.
fn numbered(items: impl IntoIterator<Item = Value>) -> Vec<(String, Value)> {
    let keys = (0..).map(|number: usize| format!("{number:06}"));
    keys.zip(items).collect()
}

/// The page of `items` that `Marker` and `MaxItems` ask for, under `field`.
fn page(
    call: &Call<'_>,
    field: &str,
    items: impl IntoIterator<Item = (String, Value)>,
) -> Result<Value, Error> {
    let size = input::number(call, "MaxItems", 1..=1000)?.unwrap_or(100);
    let (page, marker) = input::page(call, items.into_iter().collect(), "Marker", size as usize)?;
    Ok(json!({field: page, "IsTruncated": marker.is_some(), "Marker": marker}))
}

/// A reply with one page of `found`, each item as `show` puts it.
fn listing(
    call: &Call<'_>,
    field: &str,
    found: Vec<(String, Value)>,
    show: impl Fn(&Value) -> Value,
) -> Answer {
    reply(page(
        call,
        field,
        found.into_iter().map(|(key, item)| (key, show(&item))),
    )?)
}
