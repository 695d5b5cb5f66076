//! OpenID Connect and SAML identity providers.

use serde_json::{Value, json};

use super::entity::Found;
use super::{
    OIDC_PROVIDER, SAML_PROVIDER, already_exists, invalid_input, key, no_such_entity,
    require_within, tags, unique_id,
};
use crate::aws::caller::Caller;
use crate::aws::{Arn, date, done, input, items, only, reply};
use crate::{Answer, Call, Error, Kind, View};

/// A kind of identity provider.
pub(super) struct Federation {
    kind: Kind<'static>,
    /// As in `SAMLProviderArn` and `SAMLProviderList`.
    title: &'static str,
    /// As in its ARN.
    noun: &'static str,
    /// What a read says is not found.
    missing: &'static str,
    /// The fields that a read shows, and those that a list shows.
    shown: &'static [&'static str],
    listed: &'static [&'static str],
}

pub(super) const OIDC: Federation = Federation {
    kind: OIDC_PROVIDER,
    title: "OpenIDConnectProvider",
    noun: "oidc-provider",
    missing: "OpenIDConnect Provider",
    shown: &[
        "Url",
        "ClientIDList",
        "ThumbprintList",
        "CreateDate",
        "Tags",
    ],
    listed: &["Arn"],
};
pub(super) const SAML: Federation = Federation {
    kind: SAML_PROVIDER,
    title: "SAMLProvider",
    noun: "saml-provider",
    missing: "Manifest",
    shown: &[
        "SAMLProviderUUID",
        "SAMLMetadataDocument",
        "AssertionEncryptionMode",
        "PrivateKeyList",
        "CreateDate",
        "ValidUntil",
        "Tags",
    ],
    listed: &["Arn", "CreateDate", "ValidUntil"],
};

/// The key of the provider with this ARN. The name of an OIDC provider is a URL, with slashes of its own.
pub(super) fn provider_key(arn: &str) -> Option<String> {
    let arn = Arn::parse(arn)?;
    Some(key(arn.account, arn.resource.split_once('/')?.1))
}

impl Federation {
    pub(super) fn find(&self, call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
        let arn: String = call.param(&format!("{}Arn", self.title))?;
        let key = Arn::iam(&arn, self.noun).and(provider_key(&arn));
        let key = key.ok_or_else(|| invalid_input(format!("ARN {arn} is not valid.")))?;
        let missing = || no_such_entity(format!("{} not found for arn {arn}", self.missing));
        let provider = call.read(view, self.kind, &key).ok_or_else(missing)?;
        Ok((key, provider))
    }

    fn create(
        &self,
        call: &mut Call<'_>,
        name: &str,
        mut provider: Value,
        taken: String,
    ) -> Answer {
        let caller = Caller::of(call);
        let (key, arn) = (
            key(&caller.account, name),
            caller.iam_arn(&format!("{}/{name}", self.noun)),
        );
        if call.newest(self.kind, &key).is_some() {
            return Err(already_exists(taken));
        }
        (provider["Arn"], provider["CreateDate"]) = (arn.as_str().into(), date(call.now).into());
        provider["Tags"] = tags::given(call, self.kind)?;
        call.put(self.kind, &key, &provider);
        reply(tags::unless_empty(
            json!({format!("{}Arn", self.title): arn, "Tags": provider["Tags"]}),
        ))
    }

    pub(super) fn get(&self, call: &mut Call<'_>) -> Answer {
        reply(only(&self.find(call, Some(View::Get))?.1, self.shown))
    }

    pub(super) fn list(&self, call: &mut Call<'_>) -> Answer {
        let found = call.list(self.kind, &key(&Caller::of(call).account, ""));
        reply(
            json!({format!("{}List", self.title): Value::from_iter(found.iter().map(|it| only(it, self.listed)))}),
        )
    }
}

pub(super) fn create_oidc(call: &mut Call<'_>) -> Answer {
    let url: String = call.param("Url")?;
    let name = match url.split_once("://") {
        Some(("https", name)) if !name.is_empty() => name,
        Some(_) => {
            return Err(invalid_input(
                "Invalid Open ID Connect Provider URL. The URL must begin with https://.",
            ));
        }
        None => {
            return Err(Error::new(
                400,
                "ValidationError",
                "Invalid Open ID Connect Provider URL",
            ));
        }
    };
    let clients: Vec<String> = input::list(call, "ClientIDList")?;
    require_few_clients(clients.len())?;
    let provider =
        json!({"Url": name, "ClientIDList": clients, "ThumbprintList": thumbprints(call)?});
    OIDC.create(
        call,
        name,
        provider,
        format!("Provider with url {url} already exists."),
    )
}

fn require_few_clients(count: usize) -> Result<(), Error> {
    require_within(count, "ClientIdsPerOpenIdConnectProvider", 100)
}

fn thumbprints(call: &Call<'_>) -> Result<Vec<String>, Error> {
    let thumbprints: Vec<String> = input::list(call, "ThumbprintList")?;
    if thumbprints.len() > 5 {
        return Err(invalid_input(
            "Thumbprint list must contain fewer than 5 entries.",
        ));
    }
    Ok(thumbprints)
}

pub(super) fn update_thumbprints(call: &mut Call<'_>) -> Answer {
    let (key, mut provider) = OIDC.find(call, None)?;
    provider["ThumbprintList"] = thumbprints(call)?.into();
    call.put(OIDC_PROVIDER, &key, &provider);
    done()
}

/// Adds the request's client to its provider, or takes it away.
pub(super) fn set_client(call: &mut Call<'_>, is_wanted: bool) -> Answer {
    let client: String = call.param("ClientID")?;
    let (key, mut provider) = OIDC.find(call, None)?;
    let mut clients = items(&provider, "ClientIDList").to_vec();
    clients.retain(|other| *other != client);
    if is_wanted {
        clients.push(client.into());
    }
    require_few_clients(clients.len())?;
    provider["ClientIDList"] = clients.into();
    call.put(OIDC_PROVIDER, &key, &provider);
    done()
}

pub(super) fn delete_oidc(call: &mut Call<'_>) -> Answer {
    let arn: String = call.param("OpenIDConnectProviderArn")?;
    let reworded = |error: Error| match error.status {
        404 => no_such_entity(format!("OpenId connect Provider {arn} cannot be found.")),
        _ => error,
    };
    let (key, _) = OIDC.find(call, None).map_err(reworded)?;
    call.delete(OIDC_PROVIDER, &key);
    done()
}

/// Takes the metadata and the mode of encryption from the request, if it has them. The metadata is not parsed.
fn settle_saml(call: &Call<'_>, provider: &mut Value) -> Result<(), Error> {
    for field in ["SAMLMetadataDocument", "AssertionEncryptionMode"] {
        if let Some(value) = input::filled(call, field)? {
            provider[field] = value.into();
        }
    }
    Ok(())
}

pub(super) fn create_saml(call: &mut Call<'_>) -> Answer {
    let name: String = call.param("Name")?;
    let mut provider = json!({
        "SAMLProviderUUID": unique_id(call, "SAMLSP", 22), "AssertionEncryptionMode": "Allowed", "PrivateKeyList": [],
        "ValidUntil": "2100-01-01T00:00:00Z",
    });
    settle_saml(call, &mut provider)?;
    SAML.create(
        call,
        &name,
        provider,
        format!("SAMLProvider {name} already exists."),
    )
}

pub(super) fn update_saml(call: &mut Call<'_>) -> Answer {
    let (key, mut provider) = SAML.find(call, None)?;
    settle_saml(call, &mut provider)?;
    call.put(SAML_PROVIDER, &key, &provider);
    reply(json!({"SAMLProviderArn": provider["Arn"]}))
}

pub(super) fn delete_saml(call: &mut Call<'_>) -> Answer {
    let (key, _) = SAML.find(call, None)?;
    call.delete(SAML_PROVIDER, &key);
    done()
}
