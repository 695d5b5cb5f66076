//! Identity and Access Management. Its plain collections are declared in `types.toml` and `templates.toml`.

mod dialect;
mod members;
mod policies;
mod roles;
mod service_ids;
mod settings;
mod templates;
mod tokens;

pub(super) use self::roles::role_crn;
pub(super) use self::tokens::{access_token, authenticate, is_service_id, owner_of_key, user};
use super::declared::with_objects;
use super::{Service, behind_stubs};
use crate::table::{Table, Type};
use crate::{Catalog, Object};

const IAM: Service = Service("iam", &["*iam.cloud.ibm.com"]);

static TYPES: Table = Table::new(
    "ibm",
    &[include_str!("types.toml"), include_str!("templates.toml")],
    &dialect::Iam,
);

pub(super) fn catalog() -> Catalog {
    let key_fields = ["key", "service_id"].map(|it| (it, it));
    let api_key = Object::new(declared("api_key").stored()).given(&key_fields, tokens::give_key);
    with_objects(TYPES.catalog(), [api_key])
        .and(tokens::catalog())
        .and(service_ids::catalog())
        .and(behind_stubs(members::catalog()))
        .and(roles::catalog())
        .and(policies::catalog())
        .and(settings::catalog())
        .and(templates::catalog())
}

fn declared(noun: &str) -> &'static Type {
    TYPES.get(&format!("ibm.iam.{noun}"))
}
