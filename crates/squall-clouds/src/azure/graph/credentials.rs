//! The passwords and certificates of applications and service principals. Each is an object of its own, named
//! `<holder>/<key id>`, so that it can lag, or be orphaned, apart from its holder.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::{Map, Value, json};

use super::applications::APPLICATION;
use super::directory::{any, load};
use super::principals::SERVICE_PRINCIPAL;
use super::properties::invalid;
use super::{VANISHED, checked_guid, guid, operation, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

pub(super) const PASSWORD: Kind = Kind::new("azure.graph.password");
pub(super) const CERTIFICATE: Kind = Kind::new("azure.graph.certificate");

const USUAL_LIFETIME: Duration = Duration::from_secs(730 * 24 * 3600);
const SECRET_ALPHABET: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

type Fields = Map<String, Value>;

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("object_id", "id"),
        ("value", "secretText"),
        ("end_date", "endDateTime"),
    ];
    let password = Object::new(PASSWORD)
        .given(&fields, give_password)
        .symptom("azure.graph.Get*", VANISHED)
        .symptom(
            "azure.graph.Remove*Password",
            "No password credential found with keyId",
        )
        .symptom("azure.entra", "AADSTS7000215");
    let certificate = Object::new(CERTIFICATE)
        .symptom("azure.graph.Get*", VANISHED)
        .symptom("azure.entra", "AADSTS700027");
    Catalog::default()
        .objects([password, certificate])
        .operations([
            operation(
                "AddApplicationPassword",
                "POST /applications/{id}/addPassword",
                |call| add(call, APPLICATION),
            ),
            operation(
                "RemoveApplicationPassword",
                "POST /applications/{id}/removePassword",
                |call| remove(call, APPLICATION),
            ),
            operation(
                "AddServicePrincipalPassword",
                "POST /servicePrincipals/{id}/addPassword",
                |call| add(call, SERVICE_PRINCIPAL),
            ),
            operation(
                "RemoveServicePrincipalPassword",
                "POST /servicePrincipals/{id}/removePassword",
                |call| remove(call, SERVICE_PRINCIPAL),
            ),
        ])
}

fn add(call: &mut Call<'_>, holder: Kind) -> Answer {
    let (id, _) = load(call, holder)?;
    let asked = call.maybe("passwordCredential")?.unwrap_or_default();
    let (key, password) = password(call, &id, &asked, None)?;
    call.put(PASSWORD, &key, &password);
    Ok(Reply::ok(password))
}

fn remove(call: &mut Call<'_>, holder: Kind) -> Answer {
    let ((id, _), key_id) = (load(call, holder)?, guid(call, "keyId")?);
    let key = format!("{id}/{key_id}");
    if call
        .reference(PASSWORD, &key)
        .and(call.newest(PASSWORD, &key))
        .is_none()
    {
        return Err(Error::new(
            400,
            "InvalidKeyId",
            format!("No password credential found with keyId as {key_id}"),
        ));
    }
    call.delete(PASSWORD, &key);
    Ok(Reply::empty(204))
}

fn give_password(call: &mut Call<'_>) -> Answer {
    let (id, secret, asked) = (guid(call, "id")?, call.param("secretText")?, call.input()?);
    any(call, None, &id)?;
    let (key, password) = password(call, &id, &asked, Some(secret))?;
    call.put(PASSWORD, &key, &password);
    Ok(Reply::ok(password))
}

fn password(
    call: &mut Call<'_>,
    holder: &str,
    asked: &Fields,
    secret: Option<String>,
) -> Result<(String, Value), Error> {
    let (key_id, secret) = (
        call.uuid(),
        secret.unwrap_or_else(|| call.id(SECRET_ALPHABET, 40)),
    );
    let mut password = credential(call, &key_id, asked)?;
    (password["hint"], password["secretText"]) = (
        secret.chars().take(3).collect::<String>().into(),
        secret.into(),
    );
    Ok((format!("{holder}/{key_id}"), password))
}

fn credential(call: &Call<'_>, key_id: &str, asked: &Fields) -> Result<Value, Error> {
    let date = |name: &str, usual: Timestamp| match asked.get(name).filter(|date| !date.is_null()) {
        Some(date) => date
            .as_str()
            .and_then(|date| date.parse().ok())
            .ok_or_else(|| invalid(name)),
        None => Ok(usual),
    };
    let start = date("startDateTime", call.now)?;
    let end = date(
        "endDateTime",
        start.checked_add(USUAL_LIFETIME).unwrap_or(Timestamp::MAX),
    )?;
    if end <= start {
        return Err(Error::new(
            400,
            "CredentialInvalidLifetime",
            "Key credential end date is invalid.",
        ));
    }
    Ok(json!({
        "keyId": key_id, "displayName": asked.get("displayName"), "customKeyIdentifier": null,
        "startDateTime": format!("{start:.0}"), "endDateTime": format!("{end:.0}"),
    }))
}

/// Makes the credentials that a create call brings, and adds them to its reply, which alone shows the secrets.
pub(super) fn create_with(call: &mut Call<'_>, holder: &mut Value) -> Result<(), Error> {
    let (id, mut passwords) = (text(holder, "id").to_owned(), Vec::new());
    for asked in call
        .maybe::<Vec<Fields>>("passwordCredentials")?
        .unwrap_or_default()
    {
        let (key, password) = password(call, &id, &asked, None)?;
        call.put_implicit(PASSWORD, &key, &password);
        passwords.push(password);
    }
    replace_certificates(call, &id)?;
    show(call, None, holder);
    holder["passwordCredentials"] = passwords.into();
    Ok(())
}

/// Certificates are written as a whole list: one that the call leaves out is deleted.
pub(super) fn replace_certificates(call: &mut Call<'_>, holder: &str) -> Result<(), Error> {
    let Some(list) = call.maybe::<Vec<Fields>>("keyCredentials")? else {
        return Ok(());
    };
    let mut kept = Vec::new();
    for asked in list {
        let key_id = asked
            .get("keyId")
            .and_then(Value::as_str)
            .map_or_else(|| Ok(call.uuid()), checked_guid)?;
        let key = format!("{holder}/{key_id}");
        if call.newest(CERTIFICATE, &key).is_none() {
            let certificate = certificate(call, &key_id, &asked)?;
            call.put(CERTIFICATE, &key, &certificate);
        }
        kept.push(key_id);
    }
    call.delete_all(CERTIFICATE, &format!("{holder}/"), |old| {
        kept.iter().all(|key_id| old["keyId"] != *key_id)
    });
    Ok(())
}

pub(super) fn certificate(call: &Call<'_>, key_id: &str, asked: &Fields) -> Result<Value, Error> {
    let der = asked
        .get("key")
        .and_then(Value::as_str)
        .and_then(der)
        .ok_or_else(|| invalid("keyCredentials"))?;
    let thumbprint = digest(&SHA1_FOR_LEGACY_USE_ONLY, &der);
    let mut certificate = credential(call, key_id, asked)?;
    certificate["customKeyIdentifier"] = thumbprint
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02X}"))
        .collect::<String>()
        .into();
    certificate["key"] = BASE64_STANDARD.encode(der).into();
    (certificate["type"], certificate["usage"]) =
        (json!(asked.get("type")), json!(asked.get("usage")));
    Ok(certificate)
}

/// A key is the base64 of a certificate, which is itself DER or PEM.
fn der(key: &str) -> Option<Vec<u8>> {
    let bytes = BASE64_STANDARD
        .decode(key)
        .ok()
        .filter(|bytes| !bytes.is_empty())?;
    match str::from_utf8(&bytes)
        .ok()
        .and_then(|pem| pem.split("-----").nth(2))
    {
        Some(body) => BASE64_STANDARD
            .decode(body.split_whitespace().collect::<String>())
            .ok(),
        None => Some(bytes),
    }
}

/// Puts the public keys back into an object's certificates. Only a read that selects them has them.
pub(super) fn show_keys(call: &mut Call<'_>, holder: &mut Value) {
    let prefix = format!("{}/", text(holder, "id"));
    let certificates = call.scan(Some(View::Get), CERTIFICATE, &prefix, |_| true);
    holder["keyCredentials"] = certificates.into_iter().map(|(_, it)| it).collect();
}

/// Adds its credentials, without their secrets, to an object that can hold some.
pub(super) fn show(call: &mut Call<'_>, view: Option<View>, holder: &mut Value) {
    if holder.get("appId").is_none() {
        return;
    }
    let prefix = format!("{}/", text(holder, "id"));
    for (kind, list, secret) in [
        (PASSWORD, "passwordCredentials", "secretText"),
        (CERTIFICATE, "keyCredentials", "key"),
    ] {
        let conceal = |(_, mut credential): (String, Value)| {
            credential[secret] = Value::Null;
            credential
        };
        holder[list] = call
            .scan(view, kind, &prefix, |_| true)
            .into_iter()
            .map(conceal)
            .collect();
    }
}
