//! Key Protect. The keys of its objects start with the GUID of their instance.

mod keys;
mod policies;
mod rings;

use serde_json::{Value, json};

use super::{Service, instances, required};
use crate::{Answer, Call, Catalog, Error, Reply};

const KMS: Service = Service("kms", &["*.kms.cloud.ibm.com/api/v2"]);

pub(super) fn catalog() -> Catalog {
    keys::catalog()
        .and(rings::catalog())
        .and(policies::catalog())
}

/// The instance that the call is aimed at. The service does not tell an unknown one from one that is forbidden.
fn instance(call: &mut Call<'_>) -> Result<Value, Error> {
    let id = required(call, "instance")?;
    let message = "Unauthorized: The user does not have access to the specified resource";
    instances::referenced(call, &id).map_err(|_| Error::new(401, "UNAUTHORIZED_ERR", message))
}

fn prefix(call: &mut Call<'_>) -> Result<String, Error> {
    Ok(format!(
        "{}/",
        instance(call)?["guid"].as_str().unwrap_or_default()
    ))
}

/// The GUID of the instance in a CRN that is part of a resource's id, and a `/`.
fn prefix_of(crn: &str) -> String {
    format!("{}/", instances::guid(crn))
}

fn collection(status: u16, of: &str, resources: Vec<Value>) -> Answer {
    let metadata = json!({"collectionType": format!("application/vnd.ibm.kms.{of}+json"), "collectionTotal": resources.len()});
    Ok(Reply::new(
        status,
        json!({"metadata": metadata, "resources": resources}),
    ))
}

/// Deletes what an instance holds, unless it has keys that are not destroyed.
pub(super) fn release(call: &mut Call<'_>, guid: &str) -> Result<(), Error> {
    let prefix = format!("{guid}/");
    let active = call
        .scan(None, keys::KEY, &prefix, |it| !keys::is_destroyed(it))
        .len();
    if active > 0 {
        let message = format!(
            "Instance contains {active} active keys, Remove all keys before de-provisioning"
        );
        return Err(Error::new(409, "RC-ServiceBrokerErrorResponse", message));
    }
    call.delete_all(rings::RING, &prefix, |_| true);
    Ok(())
}
