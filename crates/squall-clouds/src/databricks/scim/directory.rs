//! The principals of an account or a workspace, and who is in which group.

use serde_json::{Value, json};

use super::refuse;
use crate::databricks::types::set_apart;
use crate::databricks::{
    ACCOUNT, USER_NAME, caller_of, fixed_number, invalid, not_found, permissions, secrets, text,
    workspace_of,
};
use crate::{Call, Error, Kind, View};

pub(super) const MEMBER: Kind = Kind::new("databricks.scim.member");

/// Users, groups or service principals.
#[derive(Clone, Copy)]
pub(in crate::databricks) struct Sort {
    pub kind: Kind<'static>,
    /// Its name in schemas and operations.
    pub noun: &'static str,
    /// The attribute that no two share, and that other services know one by.
    pub name: &'static str,
    /// The field that holds that name in other services.
    pub field: &'static str,
}

pub(super) const USER: Sort = Sort {
    kind: Kind::new("databricks.scim.user"),
    noun: "User",
    name: "userName",
    field: "user_name",
};
pub(super) const GROUP: Sort = Sort {
    kind: Kind::new("databricks.scim.group"),
    noun: "Group",
    name: "displayName",
    field: "group_name",
};
pub(super) const SERVICE_PRINCIPAL: Sort = Sort {
    kind: Kind::new("databricks.scim.service_principal"),
    noun: "ServicePrincipal",
    name: "applicationId",
    field: "service_principal_name",
};

pub(in crate::databricks) const SORTS: [Sort; 3] = [USER, GROUP, SERVICE_PRINCIPAL];

impl Sort {
    pub(super) fn is(self, other: Self) -> bool {
        self.noun == other.noun
    }

    pub(super) fn no_such(self, id: &str) -> Error {
        refuse(404, format!("{} with id {id} not found.", self.noun))
    }

    /// One that is there from the start.
    pub(super) fn fixed(self, name: &str) -> Value {
        let mut principal = json!({"id": fixed_number(name).to_string(), "displayName": name});
        principal[self.name] = name.into();
        if !self.is(GROUP) {
            principal["active"] = true.into();
        }
        principal
    }

    /// The system groups, and the caller. They are only stored once they are changed.
    pub(super) fn built_in(self, call: &Call<'_>, scope: &str) -> Vec<Value> {
        let mut names = match (self.noun, scope) {
            ("Group", ACCOUNT) => vec!["account users".to_owned()],
            ("Group", _) => vec!["admins".to_owned(), "users".to_owned()],
            ("User", _) => vec![USER_NAME.to_owned()],
            _ => Vec::new(),
        };
        names.extend(
            Some(caller_of(call)).filter(|name| name != USER_NAME && self.is(sort_of_caller(call))),
        );
        names.iter().map(|name| self.fixed(name)).collect()
    }

    pub(super) fn find(
        self,
        call: &mut Call<'_>,
        view: Option<View>,
        scope: &str,
        id: &str,
    ) -> Option<Value> {
        let stored = call.read(view, self.kind, &format!("{scope}/{id}"));
        stored.or_else(|| {
            self.built_in(call, scope)
                .into_iter()
                .find(|it| it["id"] == id)
        })
    }

    pub(super) fn search(
        self,
        call: &mut Call<'_>,
        view: Option<View>,
        scope: &str,
        wanted: impl Fn(&Value) -> bool,
    ) -> Vec<Value> {
        let stored = call
            .scan(view, self.kind, &format!("{scope}/"), &wanted)
            .into_iter()
            .map(|(_, it)| it);
        let stored: Vec<_> = stored.collect();
        let mut found = self.built_in(call, scope);
        found.retain(|it| {
            wanted(it) && stored.iter().all(|other| other[self.name] != it[self.name])
        });
        found.extend(stored);
        found
    }

    pub fn named(
        self,
        call: &mut Call<'_>,
        view: Option<View>,
        scope: &str,
        name: &str,
    ) -> Option<Value> {
        self.search(call, view, scope, |it| {
            text(&it[self.name]).eq_ignore_ascii_case(name)
        })
        .pop()
    }

    /// Deletes a principal from a scope, with its memberships and what it was granted there.
    pub fn remove(self, call: &mut Call<'_>, scope: &str, principal: &Value) {
        let (id, name) = (text(&principal["id"]), text(&principal[self.name]));
        call.delete(self.kind, &format!("{scope}/{id}"));
        call.delete_all(MEMBER, &format!("{scope}/"), |it| {
            it["group"] == id || it["member"] == id
        });
        let secrets = Kind::<Value>::new("databricks.oauth_secrets.secret");
        call.delete_all(secrets, &format!("{scope}/{id}/"), |_| true);
        permissions::forget_principal(call, scope, &name);
        secrets::forget_principal(call, scope, &name);
    }
}

/// A user's name is an email address, and a service principal's is not.
pub(super) fn sort_of_caller(call: &Call<'_>) -> Sort {
    if caller_of(call).contains('@') {
        USER
    } else {
        SERVICE_PRINCIPAL
    }
}

/// Whether the workspace has a principal of this name. `group` says that it must be a group, or must not.
pub(in crate::databricks) fn knows(
    call: &mut Call<'_>,
    view: Option<View>,
    name: &str,
    group: Option<bool>,
) -> bool {
    look_up(call, view, &workspace_of(call), name, group).is_some()
}

/// The sort of the principal of this name, and the name as it is stored.
pub(in crate::databricks) fn look_up(
    call: &mut Call<'_>,
    view: Option<View>,
    scope: &str,
    name: &str,
    group: Option<bool>,
) -> Option<(Sort, String)> {
    let mut sorts = SORTS
        .into_iter()
        .filter(|sort| group.is_none_or(|group| sort.is(GROUP) == group));
    sorts.find_map(|sort| Some((sort, text(&sort.named(call, view, scope, name)?[sort.name]))))
}

/// Checks a principal that Unity Catalog is told of, and returns its name as it is stored. A workspace's own principals
/// count as the account's.
pub(in crate::databricks) fn check_account_principal(
    call: &mut Call<'_>,
    name: &str,
) -> Result<String, Error> {
    let scopes = [ACCOUNT.to_owned(), workspace_of(call)];
    let found = scopes
        .iter()
        .find_map(|scope| look_up(call, Some(View::Reference), scope, name, None));
    let missing = || not_found(format!("Could not find principal with name {name}."));
    Ok(found.ok_or_else(missing)?.1)
}

/// Whether a client is a service principal of the account that a workspace does not see among its own. One that is in
/// a group may have come in with that.
pub(in crate::databricks) fn is_outsider(
    call: &mut Call<'_>,
    workspace: &str,
    client: &str,
) -> bool {
    let Some(principal) = SERVICE_PRINCIPAL.named(call, None, ACCOUNT, client) else {
        return false;
    };
    let memberships = call.scan(None, MEMBER, &format!("{ACCOUNT}/"), |it| {
        it["member"] == principal["id"]
    });
    memberships.is_empty()
        && SERVICE_PRINCIPAL
            .named(call, Some(View::Reference), workspace, client)
            .is_none()
}

/// Takes `run_as` out of a job or a pipeline, and returns the principal that it names, which the workspace must know.
pub(in crate::databricks) fn take_run_as(
    call: &mut Call<'_>,
    object: &mut Value,
) -> Result<Option<String>, Error> {
    let taken = set_apart(object, &["run_as"]);
    let Some(name) = SORTS
        .iter()
        .find_map(|sort| taken["run_as"][sort.field].as_str())
    else {
        return Ok(None);
    };
    match knows(call, Some(View::Reference), name, None) {
        true => Ok(Some(name.to_owned())),
        false => Err(invalid(format!(
            "The principal {name} in run_as does not exist in the workspace."
        ))),
    }
}

/// The principal with this id, of whatever sort.
fn find_any(
    call: &mut Call<'_>,
    view: Option<View>,
    scope: &str,
    id: &str,
) -> Option<(Sort, Value)> {
    SORTS
        .into_iter()
        .find_map(|sort| Some((sort, sort.find(call, view, scope, id)?)))
}

/// Puts a principal in a group, unless it is there. An `implicit` membership came with one of the two.
pub(super) fn join(
    call: &mut Call<'_>,
    scope: &str,
    group: &str,
    member: &str,
    implicit: bool,
) -> Result<(), Error> {
    let id = format!("{scope}/{group}/{member}");
    if group == member {
        return Err(refuse(400, "A group cannot be a member of itself."));
    }
    if call.newest(MEMBER, &id).is_none() {
        find_any(call, Some(View::Reference), scope, member)
            .ok_or_else(|| refuse(404, format!("Member with id {member} not found.")))?;
        let put = if implicit {
            Call::put_implicit
        } else {
            Call::put
        };
        put(
            call,
            MEMBER,
            &id,
            &json!({"group": group, "member": member}),
        );
    }
    Ok(())
}

/// Takes the members whose id `leaves` accepts out of a group.
pub(super) fn expel(call: &mut Call<'_>, scope: &str, group: &str, leaves: impl Fn(&str) -> bool) {
    for (id, _) in call.scan(None, MEMBER, &format!("{scope}/{group}/"), |it| {
        leaves(&text(&it["member"]))
    }) {
        call.delete(MEMBER, &id);
    }
}

/// A principal as the API shows it, with its groups and members.
pub(super) fn describe(
    call: &mut Call<'_>,
    view: Option<View>,
    sort: Sort,
    scope: &str,
    mut it: Value,
) -> Value {
    let id = text(&it["id"]);
    let involved = |link: &Value| link["group"] == id || link["member"] == id;
    let mut links: Vec<_> = call
        .scan(view, MEMBER, &format!("{scope}/"), involved)
        .into_iter()
        .map(|it| it.1)
        .collect();
    let admin = json!({"group": GROUP.fixed("admins")["id"], "member": fixed_number(&caller_of(call)).to_string()});
    links.extend(Some(admin).filter(|admin| involved(admin) && !links.contains(admin)));
    for (attribute, own, other) in [
        ("groups", "member", "group"),
        ("members", "group", "member"),
    ] {
        let others = links.iter().filter(|link| link[own] == id).filter_map(|link| {
            let id = text(&link[other]);
            let (sort, found) = find_any(call, None, scope, &id)?;
            Some(json!({"value": id, "display": found["displayName"], "$ref": format!("{}s/{id}", sort.noun)}))
        });
        let others: Vec<_> = others.collect();
        if !others.is_empty() {
            it[attribute] = others.into();
        }
    }
    it["schemas"] = json!([format!(
        "urn:ietf:params:scim:schemas:core:2.0:{}",
        sort.noun
    )]);
    it.as_object_mut()
        .map(|fields| fields.remove(super::RETIRED));
    it
}
