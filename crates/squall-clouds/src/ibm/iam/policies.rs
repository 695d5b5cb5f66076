//! Access and authorization policies, under `/v1` and `/v2`. Policies are stored, not enforced.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{IAM, members, roles};
use crate::ibm::declared::check_version;
use crate::ibm::lists::{self, Page};
use crate::ibm::{filter, last_id, optional, required};
use crate::{
    Answer, Call, Catalog, Claim, Error, Kind, Object, Problem, Reply, Resource, View, fields,
};

const POLICY: Kind<Policy> = Kind::new("ibm.iam.policy");

const RESOURCES: [&str; 5] = [
    "ibm_iam_access_group_policy",
    "ibm_iam_authorization_policy",
    "ibm_iam_service_policy",
    "ibm_iam_trusted_profile_policy",
    "ibm_iam_user_policy",
];

/// Each parameter that narrows a list, and the side and the attribute that must equal it.
const FILTERS: [(&str, &str, &str); 5] = [
    ("iam_id", "subject", "iam_id"),
    ("access_group_id", "subject", "access_group_id"),
    ("service_name", "resource", "serviceName"),
    ("service_type", "resource", "serviceType"),
    ("service_group_id", "resource", "service_group_id"),
];

#[derive(Serialize, Deserialize)]
struct Policy {
    id: String,
    /// The version of the API that wrote it, by which clients choose how to change it.
    api: String,
    version: u64,
    created_at: String,
    terms: Terms,
}

#[derive(Serialize, Deserialize)]
struct Terms {
    kind: String,
    description: Option<String>,
    subject: Target,
    resource: Target,
    roles: Vec<Role>,
    pattern: Option<String>,
    rule: Option<Value>,
}

#[derive(Serialize, Deserialize)]
struct Target {
    attributes: Vec<Attribute>,
    tags: Option<Vec<Attribute>>,
}

#[derive(Serialize, Deserialize)]
struct Attribute {
    #[serde(alias = "key")]
    name: String,
    value: Value,
    operator: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Role {
    role_id: String,
    /// Only `/v1` shows it.
    #[serde(default)]
    display_name: Value,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            IAM.op(
                "CreatePolicy",
                &["POST /v1/policies", "POST /v2/policies"],
                create,
            ),
            IAM.op(
                "GetPolicy",
                &["GET /v1/policies/{id}", "GET /v2/policies/{id}"],
                get,
            ),
            IAM.op(
                "ListPolicies",
                &["GET /v1/policies", "GET /v2/policies"],
                list,
            ),
            IAM.op(
                "ReplacePolicy",
                &["PUT /v1/policies/{id}", "PUT /v2/policies/{id}"],
                replace,
            ),
            IAM.op(
                "DeletePolicy",
                &["DELETE /v1/policies/{id}", "DELETE /v2/policies/{id}"],
                delete,
            ),
        ])
        .objects([
            Object::new(POLICY).symptom("ibm.iam.GetPolicy.get", "Policy with Id * not found")
        ])
        .resources(
            RESOURCES.map(|name| {
                Resource::new(name, POLICY, |it| vec![Claim::owns(POLICY, last_id(it))])
            }),
        )
        .data_sources(
            RESOURCES
                .into_iter()
                .filter(|it| *it != "ibm_iam_authorization_policy"),
        )
        .data_sources(["ibm_iam_authorization_policies"])
}

fn api(call: &Call<'_>) -> &'static str {
    if call.request.path.starts_with("/v2/policies") {
        "v2"
    } else {
        "v1"
    }
}

impl Terms {
    fn read(call: &mut Call<'_>) -> Result<Self, Error> {
        let invalid = |why: String| call.error(Problem::Malformed(why));
        let only = |name: &str| match <[Target; 1]>::try_from(call.param::<Vec<_>>(name)?) {
            Ok([target]) => Ok(target),
            Err(_) => Err(invalid(format!("`{name}` must hold one item"))),
        };
        let (subject, resource, mut granted): (Target, _, Vec<Role>) = match api(call) {
            "v2" => (
                call.param("subject")?,
                call.param("resource")?,
                call.param("control.grant.roles")?,
            ),
            _ => (only("subjects")?, only("resources")?, call.param("roles")?),
        };
        for role in &mut granted {
            let known = roles::find(call, Some(View::Reference), &role.role_id);
            let unknown = || {
                call.error(Problem::Malformed(format!(
                    "there is no role {}",
                    role.role_id
                )))
            };
            role.display_name = known.ok_or_else(unknown)?["display_name"].take();
        }
        for attribute in subject
            .attributes
            .iter()
            .filter(|it| ["iam_id", "access_group_id"].contains(&&*it.name))
        {
            members::check_subject(call, attribute.value.as_str().unwrap_or_default())?;
        }
        let (kind, description) = (required(call, "type")?, optional(call, "description")?);
        let (pattern, rule) = (optional(call, "pattern")?, call.maybe("rule")?);
        Ok(Self {
            kind,
            description,
            subject,
            resource,
            roles: granted,
            pattern,
            rule,
        })
    }
}

impl Target {
    /// `label` is what this version of the API calls an attribute's name. In `/v1`, where that is `name`, every value
    /// is a text.
    fn show(&self, label: &str) -> Value {
        let show = |attributes: &[Attribute]| -> Value {
            let operator =
                |it: &Attribute| it.operator.clone().unwrap_or_else(|| "stringEquals".into());
            let value = |it: &Attribute| match label {
                "name" => fields::as_text(&it.value).into(),
                _ => it.value.clone(),
            };
            attributes
                .iter()
                .map(|it| json!({label: it.name, "value": value(it), "operator": operator(it)}))
                .collect()
        };
        json!({"attributes": show(&self.attributes), "tags": show(self.tags.as_deref().unwrap_or_default())})
    }
}

impl Policy {
    fn etag(&self) -> String {
        format!("{}-squall", self.version)
    }

    fn show(&self, call: &Call<'_>) -> Value {
        let Terms {
            kind,
            description,
            subject,
            resource,
            roles,
            pattern,
            rule,
        } = &self.terms;
        let mut shown = if api(call) == "v2" {
            let roles: Vec<_> = roles
                .iter()
                .map(|it| json!({"role_id": it.role_id}))
                .collect();
            json!({
                "subject": subject.show("key"), "resource": resource.show("key"),
                "control": {"grant": {"roles": roles}}, "pattern": pattern, "rule": rule,
            })
        } else {
            json!({"subjects": [subject.show("name")], "resources": [resource.show("name")], "roles": roles})
        };
        shown["id"] = json!(self.id);
        shown["type"] = json!(kind);
        shown["description"] = json!(description);
        shown["created_at"] = json!(self.created_at);
        shown["state"] = json!("active");
        shown["href"] = json!(format!(
            "https://iam.cloud.ibm.com/{}/policies/{}",
            self.api, self.id
        ));
        shown
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        shown
    }

    fn new(call: &mut Call<'_>) -> Result<Self, Error> {
        Ok(Self {
            terms: Terms::read(call)?,
            id: call.uuid(),
            api: api(call).into(),
            version: 1,
            created_at: format!("{:.3}", call.now),
        })
    }

    fn reply(&self, call: &mut Call<'_>, status: u16) -> Answer {
        echo_transaction(call);
        Ok(Reply::new(status, self.show(call)).with_header("etag", self.etag()))
    }

    /// One subject has one policy for one resource.
    fn save(&self, call: &mut Call<'_>) -> Result<(), Error> {
        let terms = json!(self.terms);
        let same = |it: &Value| {
            ["subject", "resource", "rule"]
                .iter()
                .all(|part| it["terms"][part] == terms[part])
        };
        if let Some((other, _)) = call
            .scan(None, POLICY, "", |it| same(it) && it["id"] != self.id)
            .pop()
        {
            let message = format!("Failed to create policy: it conflicts with policy {other}.");
            return Err(Error::new(409, "policy_conflict_error", message));
        }
        call.put(POLICY, &self.id, self);
        Ok(())
    }
}

fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Policy, Error> {
    let id = required(call, "id")?;
    let missing = || {
        Error::new(
            404,
            "policy_not_found",
            format!("Policy with Id {id} not found."),
        )
    };
    call.read(view, POLICY, &id).ok_or_else(missing)
}

fn echo_transaction(call: &mut Call<'_>) {
    if let Some(id) = call.request.header("transaction-id") {
        call.add_reply_header("transaction-id", id);
    }
}

/// Whether the subject or the resource of a stored policy has this attribute.
fn has(stored: &Value, side: &str, name: &str, value: &str) -> bool {
    let attributes = fields::items(&stored["terms"][side], "attributes");
    attributes
        .iter()
        .any(|it| it["name"] == name && it["value"] == value)
}

/// Deletes the policies of an identity or an access group.
pub(super) fn delete_for(call: &mut Call<'_>, subject: &str) {
    call.delete_all(POLICY, "", |it| {
        has(it, "subject", "iam_id", subject) || has(it, "subject", "access_group_id", subject)
    });
}

/// Grants a policy that an invitation lists, as `/v1` would have it but with no subject. It goes with the user.
pub(super) fn grant_on_invitation(
    call: &mut Call<'_>,
    iam_id: &str,
    terms: &Map<String, Value>,
) -> Result<(), Error> {
    let mut params = Value::from(terms.clone());
    params["subjects"] = json!([{"attributes": [{"name": "iam_id", "value": iam_id}]}]);
    let invitation = std::mem::replace(&mut call.params, params);
    let policy = Policy::new(call)?;
    call.params = invitation;
    call.put_implicit(POLICY, &policy.id, &policy);
    Ok(())
}

fn create(call: &mut Call<'_>) -> Answer {
    let policy = Policy::new(call)?;
    policy.save(call)?;
    policy.reply(call, 201)
}

fn get(call: &mut Call<'_>) -> Answer {
    find(call, Some(View::Get))?.reply(call, 200)
}

fn list(call: &mut Call<'_>) -> Answer {
    for param in ["tag_name", "tag_value", "format", "state"] {
        if optional(call, param)?.is_some() {
            return Err(call.unserved(format!("it does not honour `{param}`")));
        }
    }
    let mut wanted = Vec::new();
    for (param, side, name) in FILTERS {
        wanted.extend(optional(call, param)?.map(|value| (side, name, value)));
    }
    let is_of_type = filter(call, &[("type", "/terms/kind")])?;
    let found = call.scan(Some(View::List), POLICY, "", |it| {
        is_of_type(it)
            && wanted
                .iter()
                .all(|(side, name, value)| has(it, side, name, value))
    });
    let mut shown: Vec<_> = found.iter().map(|(_, it)| it.show(call)).collect();
    lists::sort(call, &mut shown)?;
    let page = Page::of(call, shown, ["start", "limit"], usize::MAX)?;
    let mut body = json!({"policies": page.items});
    if let Some(start) = page.next() {
        body["next"] = json!({"start": start.to_string()});
    }
    echo_transaction(call);
    Ok(Reply::ok(body))
}

fn replace(call: &mut Call<'_>) -> Answer {
    let old = find(call, None)?;
    check_version(call, &old.etag(), 409)?;
    let policy = Policy {
        terms: Terms::read(call)?,
        id: old.id,
        api: api(call).into(),
        version: old.version + 1,
        created_at: old.created_at,
    };
    policy.save(call)?;
    policy.reply(call, 200)
}

fn delete(call: &mut Call<'_>) -> Answer {
    let policy = find(call, None)?;
    call.delete(POLICY, &policy.id);
    Ok(Reply::empty(204))
}
