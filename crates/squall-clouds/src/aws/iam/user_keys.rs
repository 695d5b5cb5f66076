//! A user's SSH keys, signing certificates and credentials for one service. Each is stored under its user.

use serde::Deserialize;
use serde_json::{Value, json};

use super::entity::{Found, USERS};
use super::x509::{Certificate, RsaKey};
use super::{
    ID_LETTERS, SERVICE_CREDENTIAL, SIGNING_CERTIFICATE, SSH_KEY, invalid_input, key, listing,
    no_such_entity, require_room, unique_id, user,
};
use crate::aws::caller::Caller;
use crate::aws::{date, done, input, only, reply, text};
use crate::{Answer, Call, Error, Kind, View};

/// The services that take a user name and a password.
const PASSWORD_SERVICES: [&str; 2] = ["cassandra.amazonaws.com", "codecommit.amazonaws.com"];
/// The services that take an API key.
const API_KEY_SERVICES: [&str; 3] = [
    "bedrock.amazonaws.com",
    "cloudwatch.amazonaws.com",
    "logs.amazonaws.com",
];

/// A kind of credential that a user has a few of, each with an id and a status.
pub(super) struct UserKey {
    kind: Kind<'static>,
    /// The parameter and the field that hold its id.
    id_field: &'static str,
    missing: fn(&str) -> String,
}

pub(super) const SSH_KEYS: UserKey = UserKey {
    kind: SSH_KEY,
    id_field: "SSHPublicKeyId",
    missing: |id| format!("The Public Key with id {id} cannot be found."),
};
pub(super) const SIGNING_CERTIFICATES: UserKey = UserKey {
    kind: SIGNING_CERTIFICATE,
    id_field: "CertificateId",
    missing: |id| format!("The Certificate with id {id} cannot be found."),
};
pub(super) const SERVICE_CREDENTIALS: UserKey = UserKey {
    kind: SERVICE_CREDENTIAL,
    id_field: "ServiceSpecificCredentialId",
    missing: |id| format!("No such credential {id} exists"),
};

impl UserKey {
    fn find(&self, call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
        let id: String = call.param(self.id_field)?;
        let (owner, _) = user::named_or_caller(call, view.and(Some(View::Reference)))?;
        let key = key(&owner, &id);
        let found = call.read(view, self.kind, &key);
        Ok((
            key,
            found.ok_or_else(|| no_such_entity((self.missing)(&id)))?,
        ))
    }

    /// All that a user really has.
    fn of(&self, call: &mut Call<'_>, (owner, _): &Found) -> Vec<Value> {
        let found = call.scan(None, self.kind, &key(owner, ""), |_| true);
        found.into_iter().map(|(_, it)| it).collect()
    }

    /// Those that the `list` view shows of the request's user.
    fn listed(
        &self,
        call: &mut Call<'_>,
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Found>, Error> {
        let (owner, _) = user::named_or_caller(call, Some(View::Reference))?;
        Ok(call.scan(Some(View::List), self.kind, &key(&owner, ""), wanted))
    }

    /// Stores a new one with these fields, and returns the whole of it.
    fn add(
        &self,
        call: &mut Call<'_>,
        (owner, user): &Found,
        id: &str,
        mut fields: Value,
    ) -> Value {
        fields[self.id_field] = id.into();
        fields["UserName"] = user["UserName"].clone();
        fields["Status"] = "Active".into();
        call.put(self.kind, &key(owner, id), &fields);
        fields
    }

    pub(super) fn update(&self, call: &mut Call<'_>) -> Answer {
        let (id, mut found) = self.find(call, None)?;
        found["Status"] = call.param::<String>("Status")?.into();
        call.put(self.kind, &id, &found);
        done()
    }

    pub(super) fn delete(&self, call: &mut Call<'_>) -> Answer {
        let (id, _) = self.find(call, None)?;
        call.delete(self.kind, &id);
        done()
    }
}

pub(super) fn upload_ssh_key(call: &mut Call<'_>) -> Answer {
    let body: String = call.param("SSHPublicKeyBody")?;
    let owner = USERS.entity.owner(call)?;
    let others = SSH_KEYS.of(call, &owner);
    if others.iter().any(|other| other["SSHPublicKeyBody"] == body) {
        let message = "The SSH public key is already associated with the specified IAM user.";
        return Err(Error::new(400, "DuplicateSSHPublicKey", message));
    }
    require_room(others.len(), "SSHPublicKeysPerUser", 5)?;
    let id = unique_id(call, "APKA", 20);
    let fingerprint = (0..16).map(|_| call.hex(2)).collect::<Vec<_>>().join(":");
    let fields =
        json!({"SSHPublicKeyBody": body, "Fingerprint": fingerprint, "UploadDate": date(call.now)});
    reply(json!({"SSHPublicKey": SSH_KEYS.add(call, &owner, &id, fields)}))
}

pub(super) fn get_ssh_key(call: &mut Call<'_>) -> Answer {
    let encoding: String = call.param("Encoding")?;
    let (_, mut ssh_key) = SSH_KEYS.find(call, Some(View::Get))?;
    let body = text(&ssh_key, "SSHPublicKeyBody");
    let encoded = match (body.contains("-----BEGIN"), encoding.as_str()) {
        (true, "SSH") => RsaKey::from_pem(body).map(|key| key.to_ssh()),
        (false, "PEM") => RsaKey::from_ssh(body).map(|key| key.to_pem()),
        _ => Some(body.to_owned()),
    };
    let encoded =
        encoded.ok_or_else(|| call.unserved("it can change the encoding only of an RSA key"))?;
    ssh_key["SSHPublicKeyBody"] = encoded.into();
    reply(json!({"SSHPublicKey": ssh_key}))
}

pub(super) fn list_ssh_keys(call: &mut Call<'_>) -> Answer {
    let found = SSH_KEYS.listed(call, |_| true)?;
    listing(call, "SSHPublicKeys", found, |it| {
        only(it, &["UserName", "SSHPublicKeyId", "Status", "UploadDate"])
    })
}

pub(super) fn upload_signing_certificate(call: &mut Call<'_>) -> Answer {
    let body: String = call.param("CertificateBody")?;
    user::default_to_caller(call)?;
    let owner = USERS.entity.owner(call)?;
    if Certificate::parse(&body).is_none() {
        return Err(Error::new(
            400,
            "MalformedCertificate",
            format!("Certificate {body} is malformed."),
        ));
    }
    let others = SIGNING_CERTIFICATES.of(call, &owner);
    if others.iter().any(|other| other["CertificateBody"] == body) {
        return Err(Error::new(
            409,
            "DuplicateCertificate",
            "The certificate is already in use.",
        ));
    }
    require_room(others.len(), "CertificatesPerUser", 2)?;
    let id = call.id(ID_LETTERS, 32);
    let fields = json!({"CertificateBody": body, "UploadDate": date(call.now)});
    reply(json!({"Certificate": SIGNING_CERTIFICATES.add(call, &owner, &id, fields)}))
}

pub(super) fn list_signing_certificates(call: &mut Call<'_>) -> Answer {
    let found = SIGNING_CERTIFICATES.listed(call, |_| true)?;
    listing(call, "Certificates", found, Value::clone)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct CreateServiceCredential {
    service_name: String,
    credential_age_days: Option<i32>,
}

fn require_supported(service: &str) -> Result<(), Error> {
    if PASSWORD_SERVICES.contains(&service) || API_KEY_SERVICES.contains(&service) {
        return Ok(());
    }
    Err(no_such_entity(format!(
        "No such service {service} is supported for Service Specific Credentials"
    )))
}

pub(super) fn create_service_credential(call: &mut Call<'_>) -> Answer {
    let request: CreateServiceCredential = call.input()?;
    let service = request.service_name.as_str();
    let owner = USERS.entity.owner(call)?;
    require_supported(service)?;
    let mut others = SERVICE_CREDENTIALS.of(call, &owner);
    others.retain(|other| other["ServiceName"] == service);
    require_room(
        others.len(),
        "ServiceSpecificCredentialsPerUserPerService",
        2,
    )?;
    let is_api_key = API_KEY_SERVICES.contains(&service);
    if request.credential_age_days.is_some() && !is_api_key {
        return Err(invalid_input(format!(
            "CredentialAgeDays is not supported for {service}."
        )));
    }
    let name_field = if is_api_key {
        "ServiceCredentialAlias"
    } else {
        "ServiceUserName"
    };
    let (user, account) = (text(&owner.1, "UserName"), Caller::of(call).account);
    let mut name = format!("{user}-at-{account}");
    if others.iter().any(|other| other[name_field] == name) {
        name = format!("{user}+1-at-{account}");
    }
    let age = request
        .credential_age_days
        .map(|days| jiff::SignedDuration::from_hours(i64::from(days) * 24));
    let expires = age.and_then(|age| call.now.checked_add(age).ok());
    let fields = json!({
        "ServiceName": service, name_field: name, "CreateDate": date(call.now), "ExpirationDate": expires.map(date),
    });
    let id = unique_id(call, "ACCA", 21);
    let credential = SERVICE_CREDENTIALS.add(call, &owner, &id, fields);
    with_new_secret(call, credential)
}

pub(super) fn reset_service_credential(call: &mut Call<'_>) -> Answer {
    let (_, credential) = SERVICE_CREDENTIALS.find(call, None)?;
    with_new_secret(call, credential)
}

/// No secret is kept.
fn with_new_secret(call: &mut Call<'_>, mut credential: Value) -> Answer {
    let is_api_key = API_KEY_SERVICES.contains(&text(&credential, "ServiceName"));
    let field = if is_api_key {
        "ServiceCredentialSecret"
    } else {
        "ServicePassword"
    };
    credential[field] = call.hex(44).into();
    reply(json!({"ServiceSpecificCredential": credential}))
}

pub(super) fn list_service_credentials(call: &mut Call<'_>) -> Answer {
    let service = input::filled(call, "ServiceName")?;
    let is_wanted = |it: &Value| {
        service
            .as_ref()
            .is_none_or(|name| it["ServiceName"] == *name)
    };
    let found = if call.maybe("AllUsers")?.unwrap_or(false) {
        let account = key(&Caller::of(call).account, "");
        call.scan(Some(View::List), SERVICE_CREDENTIAL, &account, is_wanted)
    } else {
        SERVICE_CREDENTIALS.listed(call, is_wanted)?
    };
    service.as_deref().map_or(Ok(()), require_supported)?;
    listing(call, "ServiceSpecificCredentials", found, Value::clone)
}
