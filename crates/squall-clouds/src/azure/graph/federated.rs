//! Federated identity credentials, named `<application>/<id>`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use super::applications::APPLICATION;
use super::directory::{load, visible};
use super::filter::Filter;
use super::page::Page;
use super::properties::{invalid, patched};
use super::{VANISHED, guid, not_found, operation};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

pub(super) const FEDERATED_CREDENTIAL: Kind<Credential> =
    Kind::new("azure.graph.federated_credential");

/// A credential, as it is stored and shown.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Credential {
    id: String,
    name: String,
    issuer: String,
    subject: Option<String>,
    /// A flexible credential has this in place of a subject.
    claims_matching_expression: Option<Expression>,
    audiences: Vec<String>,
    description: Option<String>,
    /// Graph's objects are open: they keep any other property that a client sets.
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// Conditions such as `claims['sub'] matches 'repo:example/*'` and `claims['ref'] eq 'main'`, joined by `and`.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Expression {
    value: String,
    language_version: u32,
}

impl Expression {
    /// Whether a token's claims meet it, or `None` if it is malformed.
    fn accepts(&self, claims: &Value) -> Option<bool> {
        let (mut rest, mut accepts) = (self.value.trim(), true);
        loop {
            let (name, condition) = rest.strip_prefix("claims['")?.split_once("']")?;
            let (operator, operand) = condition.split_once('\'')?;
            let (wanted, tail) = operand.split_once('\'')?;
            let claim = claims[name].as_str();
            accepts &= match operator.trim() {
                "eq" => claim == Some(wanted),
                "matches" => claim.is_some_and(|it| WildMatch::new(wanted).matches(it)),
                _ => return None,
            };
            if tail.is_empty() {
                return Some(accepts);
            }
            rest = tail.trim_start().strip_prefix("and ")?.trim_start();
        }
    }
}

impl Default for Credential {
    fn default() -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            issuer: String::new(),
            subject: None,
            claims_matching_expression: None,
            audiences: vec!["api://AzureADTokenExchange".to_owned()],
            description: None,
            other: Map::new(),
        }
    }
}

impl Credential {
    /// Whether it lets in the bearer of a token with these claims.
    pub(super) fn trusts(&self, claims: &Value) -> bool {
        let is_subject = match &self.claims_matching_expression {
            Some(expression) => expression.accepts(claims) == Some(true),
            None => claims["sub"].as_str() == self.subject.as_deref(),
        };
        claims["iss"] == self.issuer
            && is_subject
            && self.audiences.iter().any(|it| claims["aud"] == *it)
    }
}

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("object_id", "id"),
        ("display_name", "name"),
        ("issuer", "issuer"),
        ("subject", "subject"),
        ("audiences", "audiences"),
        ("claims_matching_expression", "claimsMatchingExpression"),
    ];
    let object = Object::new(FEDERATED_CREDENTIAL)
        .given(&fields, create)
        .symptom("azure.entra", "No matching federated identity record found")
        .symptom("azure.graph.GetFederatedCredential", VANISHED);
    let all = "/applications/{id}/federatedIdentityCredentials";
    Catalog::default().objects([object]).operations([
        operation("CreateFederatedCredential", &format!("POST {all}"), create),
        operation("ListFederatedCredentials", &format!("GET {all}"), list),
        operation(
            "GetFederatedCredential",
            &format!("GET {all}/{{credential}}"),
            get,
        ),
        operation(
            "UpdateFederatedCredential",
            &format!("PATCH {all}/{{credential}}"),
            update,
        ),
        operation(
            "DeleteFederatedCredential",
            &format!("DELETE {all}/{{credential}}"),
            delete,
        ),
    ])
}

fn create(call: &mut Call<'_>) -> Answer {
    let (application, _) = load(call, APPLICATION)?;
    let blank = Credential {
        id: call.uuid(),
        ..Credential::default()
    };
    let credential = patched(call, &blank)?;
    save(call, &application, &credential)?;
    Ok(Reply::new(201, json!(credential)))
}

fn list(call: &mut Call<'_>) -> Answer {
    let prefix = visible(call, APPLICATION)? + "/";
    let filter = Filter::of(call)?;
    let kind = FEDERATED_CREDENTIAL.untyped();
    let found = call.scan(Some(View::List), kind, &prefix, |it| filter.accepts(it));
    let credentials = found.into_iter().map(|(_, it)| it).collect();
    Page::of(call, credentials).map(Reply::from)
}

fn get(call: &mut Call<'_>) -> Answer {
    let (_, credential) = find(call, Some(View::Get))?;
    Ok(Reply::ok(json!(credential)))
}

fn update(call: &mut Call<'_>) -> Answer {
    let (application, credential) = find_to_change(call)?;
    let credential = patched(call, &credential)?;
    save(call, &application, &credential)?;
    Ok(Reply::empty(204))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (application, Credential { id, .. }) = find_to_change(call)?;
    call.delete(FEDERATED_CREDENTIAL, &format!("{application}/{id}"));
    Ok(Reply::empty(204))
}

/// The application and the credential that the path names.
fn find(call: &mut Call<'_>, view: Option<View>) -> Result<(String, Credential), Error> {
    let application = visible(call, APPLICATION)?;
    let id = guid(call, "credential")?;
    let credential = call.read(view, FEDERATED_CREDENTIAL, &format!("{application}/{id}"));
    Ok((application, credential.ok_or_else(|| not_found(&id))?))
}

/// The same as it really is, once the `get` view shows it.
fn find_to_change(call: &mut Call<'_>) -> Result<(String, Credential), Error> {
    find(call, Some(View::Get))?;
    find(call, None)
}

fn save(call: &mut Call<'_>, application: &str, credential: &Credential) -> Result<(), Error> {
    if credential.issuer.is_empty() {
        return Err(invalid("issuer"));
    }
    let has_subject = credential.subject.as_ref().is_some_and(|it| !it.is_empty());
    match &credential.claims_matching_expression {
        None if !has_subject => return Err(invalid("subject")),
        Some(expression) if has_subject || expression.accepts(&Value::Null).is_none() => {
            return Err(invalid("claimsMatchingExpression"));
        }
        _ => {}
    }
    let conflict = |message| {
        Err(Error::new(
            409,
            "Request_MultipleObjectsWithSameKeyValue",
            message,
        ))
    };
    let prefix = format!("{application}/");
    let others = call.search(None, FEDERATED_CREDENTIAL, &prefix, |it| {
        it.id != credential.id
    });
    for (_, other) in others {
        if other.name == credential.name {
            let name = other.name;
            return conflict(format!(
                "FederatedIdentityCredential with name {name} already exists."
            ));
        }
        if other.issuer == credential.issuer
            && other.subject == credential.subject
            && other.claims_matching_expression == credential.claims_matching_expression
        {
            return conflict(
                "The combination of issuer and subject must be unique for the application.".into(),
            );
        }
    }
    call.put(FEDERATED_CREDENTIAL, &(prefix + &credential.id), credential);
    Ok(())
}
