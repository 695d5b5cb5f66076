//! Certificates. Each is issued at once and signed by itself, whatever its issuer.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use rcgen::{CertificateParams, KeyPair};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::items::{CERTIFICATE, KEY, Named, SECRET};
use super::keys::{KeyProperties, public_key};
use super::operation;
use crate::fields::{fill, items};
use crate::{Answer, Call, Catalog, Error, Problem, Reply};

/// What comes before the 32 bytes of an Ed25519 key in PKCS #8. Such a key signs alike in every run.
const ED25519_PREFIX: [u8; 16] = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];
const SECONDS_A_MONTH: i64 = 365 * 86_400 / 12;

pub fn catalog() -> Catalog {
    Catalog::default().operations([
        operation(
            "CreateCertificate",
            "POST /certificates/{name}/create",
            create,
        ),
        operation(
            "ImportCertificate",
            "POST /certificates/{name}/import",
            import,
        ),
        operation(
            "GetCertificateOperation",
            "GET /certificates/{name}/pending",
            get_operation,
        ),
    ])
}

fn create(call: &mut Call<'_>) -> Answer {
    let named = CERTIFICATE.enter(call, "create")?;
    let certificate = add(call, &named, "Self", None)?;
    Ok(Reply::new(202, ended_operation(&named, &certificate)))
}

/// What is imported is not parsed. The secret holds it, and the certificate is a made-up one.
fn import(call: &mut Call<'_>) -> Answer {
    let content: String = call.param("value")?;
    let named = CERTIFICATE.enter(call, "import")?;
    add(call, &named, "Unknown", Some(content)).map(Reply::ok)
}

fn get_operation(call: &mut Call<'_>) -> Answer {
    let named = CERTIFICATE.enter(call, "get")?;
    let certificate = CERTIFICATE.read(call, &named)?.latest();
    Ok(Reply::ok(ended_operation(&named, &certificate)))
}

fn ended_operation(named: &Named, certificate: &Value) -> Value {
    json!({"id": CERTIFICATE.url(named, "pending"), "issuer": certificate["policy"]["issuer"], "status": "completed"})
}

/// Adds a version of a certificate, and of the secret and the key that come with it.
fn add(
    call: &mut Call<'_>,
    named: &Named,
    issuer: &str,
    content: Option<String>,
) -> Result<Value, Error> {
    let mut policy = Value::Object(call.maybe::<Map<_, _>>("policy")?.unwrap_or_default());
    let defaults = json!({
        "issuer": {"name": issuer},
        "key_props": {"exportable": true, "kty": "RSA", "key_size": 2048, "reuse_key": false},
        "secret_props": {"contentType": "application/x-pkcs12"},
        "x509_props": {"subject": format!("CN={}", named.name), "key_usage": [], "validity_months": 12},
    });
    fill(&mut policy, &defaults, false, &mut Value::clone);
    let malformed = |call: &Call<'_>, why: String| {
        call.error(Problem::Malformed(format!("invalid `policy`: {why}")))
    };
    let key_properties = KeyProperties::deserialize(&policy["key_props"])
        .map_err(|why| malformed(call, why.to_string()))?;
    let der = self_signed(call, &policy).map_err(|why| malformed(call, why.to_string()))?;

    let (version, id) = CERTIFICATE.new_version(call, named);
    let months = policy["x509_props"]["validity_months"]
        .as_i64()
        .unwrap_or(12)
        .clamp(1, 1200);
    let now = call.now.as_second();
    let certificate = json!({
        "id": id, "kid": KEY.url(named, &version), "sid": SECRET.url(named, &version),
        "cer": BASE64_STANDARD.encode(&der),
        "x5t": BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &der)),
        "attributes": {"nbf": now, "exp": now + months * SECONDS_A_MONTH}, "policy": policy,
    });
    let certificate = CERTIFICATE.add(call, named, certificate)?;

    let key = json!({"key": public_key(call, &KEY.url(named, &version), &key_properties)?});
    let secret = json!({
        "id": certificate["sid"], "contentType": policy["secret_props"]["contentType"],
        "value": content.unwrap_or_else(|| BASE64_STANDARD.encode(&der)),
    });
    for (sort, mut part) in [(KEY, key), (SECRET, secret)] {
        part["managed"] = true.into();
        part["attributes"] = certificate["attributes"].clone();
        let mut item = call.newest(sort.live, &named.key).unwrap_or_default();
        item.versions.push(part);
        call.put_implicit(sort.live, &named.key, &item);
    }
    Ok(certificate)
}

fn self_signed(call: &mut Call<'_>, policy: &Value) -> Result<Vec<u8>, rcgen::Error> {
    let seed = (0..4).flat_map(|_| call.draw().to_le_bytes());
    let key = KeyPair::try_from(Vec::from_iter(ED25519_PREFIX.into_iter().chain(seed)))?;
    let names = items(policy, "x509_props.sans.dns_names")
        .iter()
        .filter_map(Value::as_str);
    let params = CertificateParams::new(Vec::from_iter(names.map(str::to_owned)))?;
    Ok(params.self_signed(&key)?.der().to_vec())
}
