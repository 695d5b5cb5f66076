//! The state and the secrets of the jobs that provision users into another service. No job ever runs.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::declared::TYPES;
use super::directory::{load, visible};
use super::operation;
use super::principals::SERVICE_PRINCIPAL;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply};

const JOB: Kind = Kind::new("azure.graph.synchronization_job");
/// All the secrets of one service principal, named `<principal>/secrets`.
pub(super) const SECRETS: Kind<Vec<Secret>> = Kind::new("azure.graph.synchronization_secret");

/// A key that has one of these words is read back as `*`.
const SENSITIVE: [&str; 4] = ["Secret", "Password", "Token", "Key"];

#[derive(Serialize, Deserialize)]
pub(super) struct Secret {
    key: String,
    value: Option<String>,
}

pub(super) fn catalog() -> Catalog {
    let job = "POST /servicePrincipals/{servicePrincipalId}/synchronization/jobs/{id}";
    let secrets = "/servicePrincipals/{id}/synchronization/secrets";
    Catalog::default()
        .objects([Object::new(SECRETS)])
        .operations([
            operation("StartSynchronizationJob", &format!("{job}/start"), |call| {
                set_state(call, "Active")
            }),
            operation("PauseSynchronizationJob", &format!("{job}/pause"), |call| {
                set_state(call, "Paused")
            }),
            operation(
                "ProvisionOnDemand",
                &format!("{job}/provisionOnDemand"),
                provision,
            ),
            operation(
                "GetSynchronizationSecrets",
                &format!("GET {secrets}"),
                get_secrets,
            ),
            operation(
                "SetSynchronizationSecrets",
                &format!("PUT {secrets}"),
                set_secrets,
            ),
        ])
}

pub(super) fn secrets_key(principal: &str) -> String {
    format!("{}/secrets", principal.to_lowercase())
}

fn set_state(call: &mut Call<'_>, state: &str) -> Answer {
    let (key, mut job) = TYPES.get(JOB.name()).find_to_change(call)?;
    let changes = json!({"schedule": {"state": state}, "status": {"code": state}});
    crate::fields::merge(&mut job, &changes);
    call.put(JOB, &key, &job);
    Ok(Reply::empty(204))
}

fn provision(call: &mut Call<'_>) -> Answer {
    TYPES.get(JOB.name()).find_to_change(call)?;
    let principal: String = call.param("servicePrincipalId")?;
    if call.reference(SECRETS, &secrets_key(&principal)).is_none() {
        let message = "The credentials for the target application are missing.";
        return Err(Error::new(400, "CredentialsMissing", message));
    }
    let result = json!({"result": "Skipped", "details": {}});
    Ok(Reply::ok(json!({"key": result.to_string(), "value": "{}"})))
}

fn get_secrets(call: &mut Call<'_>) -> Answer {
    let key = secrets_key(&visible(call, SERVICE_PRINCIPAL)?);
    let mut secrets = call.get(SECRETS, &key).unwrap_or_default();
    for secret in &mut secrets {
        if SENSITIVE.iter().any(|word| secret.key.contains(word)) {
            secret.value = Some("*".to_owned());
        }
    }
    Ok(Reply::ok(json!({"value": secrets})))
}

/// A key that the call leaves out is kept, and one with an empty value is removed.
fn set_secrets(call: &mut Call<'_>) -> Answer {
    let (principal, _) = load(call, SERVICE_PRINCIPAL)?;
    let (key, sent) = (secrets_key(&principal), call.param::<Vec<Secret>>("value")?);
    let mut secrets = call.newest(SECRETS, &key).unwrap_or_default();
    secrets.retain(|old| sent.iter().all(|new| new.key != old.key));
    let has_value = |secret: &Secret| secret.value.as_ref().is_some_and(|it| !it.is_empty());
    secrets.extend(sent.into_iter().filter(has_value));
    match secrets.is_empty() {
        true => call.delete(SECRETS, &key),
        false => call.put(SECRETS, &key, &secrets),
    }
    Ok(Reply::empty(204))
}
