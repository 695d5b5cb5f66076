//! The conventions of IAM's APIs, and which of its types have logic of their own.

use serde_json::{Value, json};

use super::{IAM, declared, members, templates, tokens};
use crate::ibm::declared::{self as shared, claim, public, texts};
use crate::ibm::lists::{self, Page};
use crate::ibm::{optional, required};
use crate::table::{Dialect, Filter, Refusal, Type, Verb};
use crate::{Answer, Call, Claim, Error, Reply, View, fields};

pub(super) struct Iam;

impl Dialect for Iam {
    fn routes(&self, of: &Type, route: &str) -> Vec<String> {
        match of.row.extra["host"].as_str() {
            Some(host) => vec![route.replacen(' ', &format!(" {host}"), 1)],
            None => IAM.routes(route).collect(),
        }
    }

    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error {
        shared::refuse(of, refusal)
    }

    /// There is one account, whatever id a request gives it.
    fn parameters(&self, verb: Verb) -> &[&str] {
        match verb {
            Verb::List => &[
                "account_id",
                "limit",
                "offset",
                "pagesize",
                "pagetoken",
                "sort",
                "order",
            ],
            _ => &["account_id"],
        }
    }

    fn placeholder(&self, call: &mut Call<'_>, name: &str, _object: &Value) -> Option<Value> {
        match name {
            "next_version" => Some(templates::next_version(call).into()),
            "locked" => Some((call.request.header("entity-lock") == Some("true")).into()),
            _ => shared::placeholder(call, name),
        }
    }

    fn before_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &mut Value,
    ) -> Result<(), Error> {
        let status = if of.noun().starts_with("access_group") {
            412
        } else {
            409
        };
        shared::advance(call, old, new, status)?;
        if new.get("entity_tag").is_some() {
            new["entity_tag"] = shared::etag(new).into();
        }
        match (of.noun(), old) {
            ("api_key", Some(old)) => check_unlocked(old),
            ("api_key", None) => members::check_subject(call, fields::text(new, "iam_id")),
            ("preference", None) => members::check_subject(call, &required(call, "iam_id")?),
            ("profile_template" | "settings_template", _) => {
                templates::check_version(call, of, old)
            }
            ("profile_assignment" | "settings_assignment", _) => {
                templates::check_assignment(call, of, new)
            }
            ("profile_identity", _) => {
                let identifier = fields::text(new, "identifier");
                let iam_id = match fields::text(new, "type") {
                    "serviceid" => format!("iam-{identifier}"),
                    "crn" => format!("crn-{identifier}"),
                    _ => identifier.to_owned(),
                };
                members::check_subject(call, &iam_id)?;
                new["iam_id"] = iam_id.into();
                new[members::POSITION] = members::next_position(call)?.into();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn after_save(
        &self,
        call: &mut Call<'_>,
        of: &Type,
        old: Option<&Value>,
        new: &Value,
    ) -> Result<(), Error> {
        if of.noun() == "api_key" && old.is_none() {
            tokens::remember_key(call, new);
        }
        Ok(())
    }

    fn on_delete(&self, call: &mut Call<'_>, of: &Type, object: &Value) -> Result<(), Error> {
        check_unlocked(object)?;
        let id = of.id_of(object);
        if of.row.exists.iter().any(|it| of.id_of(it) == id) {
            return Err(Error::new(
                403,
                "forbidden",
                format!("{id} comes with the account, and cannot be deleted."),
            ));
        }
        if of.noun() == "access_group" && call.maybe("force")? != Some(true) {
            let members =
                declared("access_group_member").scan(call, None, &format!("{id}/"), |_| true);
            if !members.is_empty() {
                return Err(Error::new(
                    409,
                    "group_not_empty",
                    format!("Access group is not empty: {id}"),
                ));
            }
        }
        if of.noun().ends_with("_template") {
            templates::check_unassigned(call, of, object)?;
        }
        if let Some(field) = of.row.extra["subject"].as_str() {
            members::forget(call, fields::text(object, field));
        }
        Ok(())
    }

    /// An API key's value is shown when it is made, and later only if a service ID asked for it to be stored.
    fn show(&self, call: &mut Call<'_>, of: &Type, object: &mut Value) -> Result<(), Error> {
        if of.noun() != "api_key" {
            return Ok(());
        }
        let is_stored = fields::take(object, "store_value") == Some(true.into());
        let is_readable = is_stored && fields::text(object, "iam_id").starts_with("iam-ServiceId-");
        if !is_readable && call.op != "ibm.iam.CreateApiKey" {
            fields::take(object, "apikey");
        }
        Ok(())
    }

    fn filter(&self, call: &mut Call<'_>, of: &Type) -> Result<Filter, Error> {
        if of.noun() != "access_group" {
            return Ok(Box::new(|_| true));
        }
        if optional(call, "search")?.is_some() {
            return Err(call.unserved("it does not honour `search`"));
        }
        let hides_public = call.maybe("hide_public_access")? == Some(true);
        let memberships = optional(call, "iam_id")?.map(|member| {
            declared("access_group_member")
                .scan(call, Some(View::List), "", |it| it["iam_id"] == member)
        });
        Ok(Box::new(move |group| {
            let prefix = format!("{}/", fields::text(group, "id"));
            let has_member = memberships
                .as_ref()
                .is_none_or(|all| all.iter().any(|(key, _)| key.starts_with(&prefix)));
            has_member && !(hides_public && group["id"] == "AccessGroupId-PublicAccess")
        }))
    }

    fn list(&self, call: &mut Call<'_>, of: &Type, mut objects: Vec<Value>) -> Answer {
        objects.sort_by_key(members::position);
        let mut objects: Vec<_> = objects.into_iter().map(public).collect();
        lists::sort(call, &mut objects)?;
        let field = of.row.list.as_deref().unwrap_or_default();
        let body = match of.noun() {
            "profile_identity" => return Ok(members::identities_reply(objects)),
            "access_group" | "access_group_member" => {
                let Page {
                    items,
                    total,
                    offset,
                    limit,
                } = Page::of(call, objects, ["offset", "limit"], 50)?;
                json!({field: items, "total_count": total, "offset": offset, "limit": limit})
            }
            "api_key" | "trusted_profile" => {
                let page = Page::of(call, objects, ["pagetoken", "pagesize"], 20)?;
                let url = |token| {
                    format!(
                        "https://iam.cloud.ibm.com{}?pagetoken={token}",
                        call.request.path
                    )
                };
                let mut body =
                    json!({field: page.items, "offset": page.offset, "limit": page.limit});
                fields::merge(&mut body, &json!({"next": page.next().map(url)}));
                body
            }
            "user" => json!({"total_results": objects.len(), field: objects}),
            _ => json!({field: objects}),
        };
        Ok(Reply::ok(body))
    }

    fn reply(&self, _call: &mut Call<'_>, _of: &Type, verb: Verb, object: Value) -> Reply {
        shared::reply(verb, object)
    }

    fn claims(&self, of: &Type, resource: &str, id: String, attributes: &Value) -> Vec<Claim> {
        let child = |name: &str| Claim::owns(of.stored(), format!("{id}/{name}"));
        let by_email = |prefix: String, email: &str| {
            let email = email.to_lowercase();
            let name = format!("{prefix}{email}");
            Claim::owns_where(of.stored(), name, move |key, it| {
                key.starts_with(&prefix) && (it["email"] == email || it["squall_email"] == email)
            })
        };
        match resource {
            "ibm_iam_access_group_members" => {
                let others = texts(attributes, "iam_service_ids")
                    .chain(texts(attributes, "iam_profile_ids"));
                let users = texts(attributes, "ibm_ids").map(|it| by_email(format!("{id}/"), it));
                users
                    .chain(others.map(|it| child(&format!("iam-{it}"))))
                    .collect()
            }
            "ibm_iam_user_invite" => texts(attributes, "users")
                .map(|it| by_email(String::new(), it))
                .collect(),
            "ibm_iam_trusted_profile_identity" => {
                vec![child(fields::text(attributes, "identifier"))]
            }
            "ibm_iam_trusted_profile_identities" => {
                let identities = fields::items(attributes, "identities").iter();
                identities
                    .map(|it| child(fields::text(it, "identifier")))
                    .collect()
            }
            _ => vec![claim(of.stored(), &id)],
        }
    }
}

fn check_unlocked(object: &Value) -> Result<(), Error> {
    match object["locked"] == true {
        true => Err(Error::new(
            400,
            "BXNIM0109E",
            "The API key is locked, and cannot be changed or deleted.",
        )),
        false => Ok(()),
    }
}
