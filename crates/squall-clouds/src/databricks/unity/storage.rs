//! Credentials and external locations: where Unity Catalog asks AWS or Azure whether it can reach storage.

use serde_json::{Value, json};

use super::{key, op};
use crate::databricks::credentials::{can_assume, is_still_spreading};
use crate::databricks::types::{Change, TYPES};
use crate::databricks::{ACCOUNT_ID, invalid, not_found, required, text};
use crate::table::Verb;
use crate::{Answer, Call, Catalog, Error, Kind, View, fields};

pub(in crate::databricks) const STORAGE_CREDENTIAL: &str = "databricks.catalog.storage_credential";
const CREDENTIAL: &str = "databricks.catalog.credential";
const LOCATION: Kind = Kind::new("databricks.catalog.external_location");
const ROLE: Kind = Kind::new("aws.iam.role");
const CONNECTOR: Kind = Kind::new("azure.arm.databricks.accessconnectors");
const ROLE_ASSIGNMENT: Kind = Kind::new("azure.arm.authorization.roleassignments");

/// The role in Databricks' own account that assumes a customer's.
const MASTER_ROLE: &str =
    "arn:aws:iam::414351767826:role/unity-catalog-prod-UCMasterRole-14S5ZJVKOTYTL";

/// Old providers make a metastore's credential as a "data access configuration", and know it by its id.
pub(super) fn catalog() -> Catalog {
    let route = |method: &str| {
        format!("{method} /metastores/{{metastore_id}}/data-access-configurations/{{id}}")
    };
    Catalog::default().operations([
        op("GetDataAccess", &route("GET"), |call| {
            answer_by_id(call, Verb::Get)
        }),
        op("DeleteDataAccess", &route("DELETE"), |call| {
            answer_by_id(call, Verb::Delete)
        }),
    ])
}

fn answer_by_id(call: &mut Call<'_>, verb: Verb) -> Answer {
    let (of, id) = (TYPES.get(STORAGE_CREDENTIAL), required(call, "id")?);
    let found = of
        .scan(call, None, &key(call, ""), |it| it["id"] == id)
        .pop();
    call.default_param(
        "name",
        found.map_or(id.into(), |(_, mut it)| it["name"].take()),
    );
    of.answer(call, verb)
}

/// The storage credential of this name, through the `reference` view. Either of two APIs may have made it.
pub(in crate::databricks) fn storage_credential(call: &mut Call<'_>, name: &str) -> Option<Value> {
    let of = TYPES.get(STORAGE_CREDENTIAL);
    let newer = of.referent(call, CREDENTIAL, name);
    let newer = newer.filter(|it| it["purpose"] == "STORAGE");
    newer.or_else(|| of.referent(call, STORAGE_CREDENTIAL, name))
}

pub(super) fn before_save(
    call: &mut Call<'_>,
    change: Change<'_>,
    new: &mut Value,
    validate: bool,
) -> Result<(), Error> {
    match change.of.kind.as_str() {
        STORAGE_CREDENTIAL | CREDENTIAL => {
            complete_credential(new);
            if validate {
                check_identity(call, change, new)?;
            }
        }
        kind if kind == LOCATION.name() => {
            let credential = storage_credential(call, fields::text(new, "credential_name"));
            let has_moved = change.new_text(new, "url").is_some();
            if has_moved {
                check_overlap(call, new)?;
            }
            if let Some(credential) = credential {
                if validate && (has_moved || change.new_text(new, "credential_name").is_some()) {
                    check_access(call, &credential, fields::text(new, "url"))?;
                }
                new["credential_id"] = credential["id"].clone();
            }
        }
        _ => {
            let paths = ["storage_root", "storage_location"].map(|it| change.new_text(new, it));
            for path in paths.into_iter().flatten() {
                check_location(call, path)?;
            }
        }
    }
    Ok(())
}

/// Adds what the service says of the identity that it will use.
fn complete_credential(credential: &mut Value) {
    let id = text(&credential["id"]);
    let email = format!(
        "db-uc-storage-{}@uc-squall.iam.gserviceaccount.com",
        id.replace('-', "")
    );
    let template = json!({
        "aws_iam_role?": {"external_id": ACCOUNT_ID, "unity_catalog_iam_arn": MASTER_ROLE},
        "azure_managed_identity?": {"credential_id": id},
        "databricks_gcp_service_account?": {"credential_id": id, "email": email},
    });
    fields::fill(credential, &template, false, &mut Value::clone);
}

/// A credential is often made before its role, whose trust policy needs its external id. So only an identity that
/// exists, and that Databricks does not see yet, is refused.
fn check_identity(
    call: &mut Call<'_>,
    change: Change<'_>,
    credential: &Value,
) -> Result<(), Error> {
    if let Some(arn) = change.new_text(credential, "aws_iam_role.role_arn")
        && is_still_spreading(call, ROLE, "", |role| role["Arn"] == arn)
    {
        let message =
            format!("Failed to get credentials: the AWS IAM role {arn} cannot be assumed.");
        return Err(Error::new(403, "PERMISSION_DENIED", message));
    }
    if let Some(id) = change.new_text(credential, "azure_managed_identity.access_connector_id")
        && is_still_spreading(call, CONNECTOR, "", |it| has_id(it, id))
    {
        return Err(not_found(format!(
            "Azure Managed Identity Credential with Access Connector Id {id} could not be found."
        )));
    }
    Ok(())
}

fn has_id(resource: &Value, id: &str) -> bool {
    fields::text(resource, "id").eq_ignore_ascii_case(id)
}

/// An external location is tried with its credential. What the identity's policies or roles allow is not checked.
fn check_access(call: &mut Call<'_>, credential: &Value, url: &str) -> Result<(), Error> {
    let arn = fields::text(credential, "aws_iam_role.role_arn");
    if !arn.is_empty() && !can_assume(call, arn) {
        let message = format!(
            "AWS IAM role does not have READ permissions on url {url}. Please contact your account admin to update \
            the storage credential. PERMISSION_DENIED: Access denied."
        );
        return Err(Error::new(403, "PERMISSION_DENIED", message));
    }
    let id = fields::text(credential, "azure_managed_identity.access_connector_id");
    for (_, connector) in call.scan(None, CONNECTOR, "", |it| has_id(it, id)) {
        let principal = &connector["identity"]["principalId"];
        if is_still_spreading(call, ROLE_ASSIGNMENT, "", |it| {
            it["properties"]["principalId"] == *principal
        }) {
            let message =
                format!("Azure Managed Identity does not have READ permissions on url {url}.");
            return Err(Error::new(403, "PERMISSION_DENIED", message));
        }
    }
    Ok(())
}

/// Whether `inner` is the URL `outer` or lies below it.
fn is_within(inner: &str, outer: &str) -> bool {
    let rest = inner.strip_prefix(outer.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn check_overlap(call: &mut Call<'_>, location: &Value) -> Result<(), Error> {
    let url = fields::text(location, "url");
    let overlaps = |other: &Value| {
        let other_url = fields::text(other, "url");
        other["name"] != location["name"]
            && (is_within(url, other_url) || is_within(other_url, url))
    };
    match call.scan(None, LOCATION, &key(call, ""), overlaps).pop() {
        Some((_, other)) => Err(invalid(format!(
            "Input path url '{url}' overlaps with an existing external location. Conflicting location: {}.",
            text(&other["name"])
        ))),
        None => Ok(()),
    }
}

/// Storage lies in an external location. Where this run made none for it, one is taken to exist.
fn check_location(call: &mut Call<'_>, path: &str) -> Result<(), Error> {
    let holds_it = |location: &Value| is_within(path, fields::text(location, "url"));
    let [seen, real] = [Some(View::Reference), None]
        .map(|view| call.scan(view, LOCATION, &key(call, ""), holds_it));
    match seen.is_empty() && !real.is_empty() {
        true => Err(TYPES.get(LOCATION.name()).missing(LOCATION.name(), path)),
        false => Ok(()),
    }
}

/// Refuses to delete a credential that an external location uses.
pub(super) fn check_unused(call: &mut Call<'_>, noun: &str, name: &str) -> Result<(), Error> {
    let uses_it = |it: &Value| fields::text(it, "credential_name").eq_ignore_ascii_case(name);
    if noun.ends_with("credential")
        && !call
            .scan(None, LOCATION, &key(call, ""), uses_it)
            .is_empty()
    {
        let message = format!(
            "Storage credential '{name}' has dependent external locations. Use force to delete it."
        );
        return Err(Error::new(400, "INVALID_STATE", message));
    }
    Ok(())
}
