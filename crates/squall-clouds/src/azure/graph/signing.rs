//! The certificates with which a service principal signs SAML tokens.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::SignedDuration;
use rcgen::{CertificateParams, DnType};
use serde::Deserialize;
use serde_json::{Value, json};

use super::credentials::{self, CERTIFICATE, PASSWORD};
use super::directory::load;
use super::principals::SERVICE_PRINCIPAL;
use super::properties::invalid;
use super::{items, operation, text};
use crate::azure::certificate::self_signed;
use crate::{Answer, Call, Catalog, Reply};

const USUAL_LIFETIME: SignedDuration = SignedDuration::from_hours(3 * 365 * 24);
const USUAL_NAME: &str = "CN=Microsoft Azure Federated SSO Certificate";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AddTokenSigningCertificate {
    display_name: Option<String>,
    end_date_time: Option<String>,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([operation(
        "AddTokenSigningCertificate",
        "POST /servicePrincipals/{id}/addTokenSigningCertificate",
        add,
    )])
}

/// Makes three credentials with one thumbprint: the public key, the private key, and the password of the private key.
fn add(call: &mut Call<'_>) -> Answer {
    let (holder, _) = load(call, SERVICE_PRINCIPAL)?;
    let request: AddTokenSigningCertificate = call.input()?;
    let name = request.display_name.as_deref().unwrap_or(USUAL_NAME);
    let common_name = name
        .strip_prefix("CN=")
        .ok_or_else(|| invalid("displayName"))?;
    let mut params = CertificateParams::default();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    let der = self_signed(call, &params).map_err(|_| invalid("displayName"))?;
    let usual_end = || format!("{:.0}", call.now + USUAL_LIFETIME);
    let asked = json!({
        "displayName": name, "endDateTime": request.end_date_time.unwrap_or_else(usual_end),
        "key": BASE64_STANDARD.encode(der), "type": "AsymmetricX509Cert", "usage": "Verify",
    });
    let (public_id, private_id) = (call.uuid(), call.uuid());
    let asked = asked.as_object().expect("it is written as an object");
    let public = credentials::certificate(call, &public_id, asked)?;
    call.put(CERTIFICATE, &format!("{holder}/{public_id}"), &public);

    let private_key = format!("{holder}/{private_id}");
    let mut reply = public.clone();
    reply["keyId"] = private_id.into();
    let mut private = reply.clone();
    private["key"] = Value::Null;
    private["usage"] = "Sign".into();
    call.put_implicit(CERTIFICATE, &private_key, &private);
    let shared = [
        "keyId",
        "customKeyIdentifier",
        "displayName",
        "startDateTime",
        "endDateTime",
    ];
    let password = Value::from_iter(shared.map(|name| (name, private[name].clone())));
    call.put_implicit(PASSWORD, &private_key, &password);
    reply["thumbprint"] = public["customKeyIdentifier"].clone();
    Ok(Reply::ok(reply))
}

/// Deletes the passwords that an update's list leaves out, which is how the password of a certificate is removed.
pub(super) fn drop_passwords(call: &mut Call<'_>, holder: &str) {
    let kept = call.body["passwordCredentials"].clone();
    if kept.is_array() {
        call.delete_all(PASSWORD, &format!("{holder}/"), |old| {
            let is_same = |it: &Value| text(it, "keyId").eq_ignore_ascii_case(text(old, "keyId"));
            !items(&kept).iter().any(is_same)
        });
    }
}
