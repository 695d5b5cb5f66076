//! Server certificates. The private key is not kept.

use serde::Deserialize;
use serde_json::{Value, json};

use super::entity::SERVER_CERTIFICATES;
use super::x509::Certificate;
use super::{SERVER_CERTIFICATE, listing, tags};
use crate::aws::{date, done, only, reply};
use crate::{Answer, Call, Error};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Upload {
    certificate_body: String,
    private_key: String,
    certificate_chain: Option<String>,
}

fn metadata(certificate: &Value) -> Value {
    let fields = [
        "ServerCertificateName",
        "ServerCertificateId",
        "Arn",
        "Path",
        "UploadDate",
        "Expiration",
    ];
    only(certificate, &fields)
}

fn unreadable(what: &str) -> Error {
    let message = format!("Unable to parse {what}. Please ensure the {what} is in PEM format.");
    Error::new(400, "MalformedCertificate", message)
}

pub(super) fn upload(call: &mut Call<'_>) -> Answer {
    let request: Upload = call.input()?;
    let (id, mut certificate) = SERVER_CERTIFICATES.draft(call)?;
    let parsed =
        Certificate::parse(&request.certificate_body).ok_or_else(|| unreadable("certificate"))?;
    let blocks = pem::parse_many(&request.private_key).unwrap_or_default();
    let private_key = blocks.iter().find(|it| it.tag().ends_with("PRIVATE KEY"));
    let private_key = private_key.ok_or_else(|| unreadable("private key"))?;
    if parsed
        .key
        .is_some_and(|key| !key.belongs_to(private_key.contents()))
    {
        let message = "The private key did not match the public key provided. Please verify the key material and try again.";
        return Err(Error::new(400, "KeyPairMismatch", message));
    }
    certificate["UploadDate"] = certificate["CreateDate"].take();
    certificate["Expiration"] = date(parsed.expires).into();
    certificate["CertificateBody"] = request.certificate_body.trim().into();
    certificate["CertificateChain"] = request.certificate_chain.as_deref().map(str::trim).into();
    call.put(SERVER_CERTIFICATE, &id, &certificate);
    reply(tags::unless_empty(
        json!({"ServerCertificateMetadata": metadata(&certificate), "Tags": certificate["Tags"]}),
    ))
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    let (_, certificate) = SERVER_CERTIFICATES.get(call)?;
    let mut shown = only(
        &certificate,
        &["CertificateBody", "CertificateChain", "Tags"],
    );
    shown["ServerCertificateMetadata"] = metadata(&certificate);
    reply(json!({"ServerCertificate": shown}))
}

pub(super) fn list(call: &mut Call<'_>) -> Answer {
    let found = SERVER_CERTIFICATES.under_path_prefix(call)?;
    listing(call, "ServerCertificateMetadataList", found, metadata)
}

pub(super) fn update(call: &mut Call<'_>) -> Answer {
    SERVER_CERTIFICATES.rename(call)?;
    done()
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    let (id, _) = SERVER_CERTIFICATES.newest(call)?;
    call.delete(SERVER_CERTIFICATE, &id);
    done()
}
