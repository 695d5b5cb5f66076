//! SCIM: users, groups and service principals, of a workspace or of the account.

mod directory;
mod filter;
mod patch;
mod reply;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::directory::{GROUP, MEMBER, SERVICE_PRINCIPAL, Sort, USER, describe};
pub(super) use self::directory::{
    SORTS, check_account_principal, is_outsider, knows, look_up, take_run_as,
};
use self::filter::Filter;
use super::{
    ACCOUNT, account, caller_of, claim, is_account_call, number, op, pick, required, text,
    workspace, workspace_of,
};
use crate::{Answer, Call, Catalog, Claim, Error, Object, Operation, Reply, Resource, View};

/// The code of an error that goes in SCIM's envelope, which has no codes of its own.
pub(super) const ERROR: &str = "SCIM";

/// Marks a principal that was switched off by a `PATCH`, which is how providers delete one from an account.
const RETIRED: &str = "retired";

/// The resource types that only set an attribute of a principal.
const ATTRIBUTES: [(&str, Sort); 6] = [
    ("databricks_entitlements", GROUP),
    ("databricks_group_instance_profile", GROUP),
    ("databricks_group_role", GROUP),
    ("databricks_service_principal_role", SERVICE_PRINCIPAL),
    ("databricks_user_instance_profile", USER),
    ("databricks_user_role", USER),
];

pub(super) fn catalog() -> Catalog {
    let row = |sort: Sort,
               name: String,
               request: &str,
               handler: fn(&mut Call<'_>, Sort) -> Answer|
     -> Operation {
        let (method, rest) = request.split_once(' ').unwrap_or((request, ""));
        let at = |base: &str| format!("{method} /api/2.0/{base}/scim/v2/{}s{rest}", sort.noun);
        op(
            &format!("scim.{name}"),
            &[&at("preview"), &at("accounts/{account_id}")],
            move |call| handler(call, sort),
        )
    };
    let operations = SORTS.into_iter().flat_map(|sort| {
        let noun = sort.noun;
        [
            row(sort, format!("Create{noun}"), "POST", create),
            row(sort, format!("List{noun}s"), "GET", list),
            row(sort, format!("Get{noun}"), "GET /{id}", get),
            row(sort, format!("Update{noun}"), "PUT /{id}", update),
            row(sort, format!("Patch{noun}"), "PATCH /{id}", patch::patch),
            row(sort, format!("Delete{noun}"), "DELETE /{id}", delete),
        ]
    });
    let object = |sort: Sort, called: &str, names: &[(&str, &str)]| {
        let shared = [
            ("id", "id"),
            ("display_name", "displayName"),
            ("external_id", "externalId"),
        ];
        let place = [("account", "account"), ("workspace_id", "workspace_id")];
        Object::new(sort.kind)
            .given(&[names, &shared, &place].concat(), move |call| {
                give(call, sort)
            })
            .gone_when(|it| it[RETIRED] == true)
            .symptom(
                &format!("databricks.scim.Get{}", sort.noun),
                &format!("{} with id * not found", sort.noun),
            )
            .symptom(
                "databricks.permissions",
                &format!("Principal: {called}(*) does not exist"),
            )
    };
    // A workspace's copy of a principal has the same id, and must not be taken for the account's own.
    fn own(sort: Sort, attributes: &Value) -> Vec<Claim> {
        let id = text(&attributes["id"]);
        let original = Claim::owns(sort.kind, format!("{ACCOUNT}/{id}")).if_it_exists();
        vec![claim(sort.kind, id), original]
    }
    Catalog::default()
        .operations(operations.chain([op(
            "scim.GetMe",
            &["GET /api/2.0/preview/scim/v2/Me"],
            get_me,
        )]))
        .objects([
            object(USER, "UserName", &[("user_name", "userName")])
                .symptom("databricks.scim.ListUsers", "cannot find user"),
            object(GROUP, "GroupName", &[])
                .symptom("databricks.scim.ListGroups", "cannot find group")
                .symptom(
                    "databricks.secrets.PutAcl",
                    "Failed to get secret acl for principal",
                ),
            object(
                SERVICE_PRINCIPAL,
                "ServicePrincipalName",
                &[("application_id", "applicationId")],
            )
            .symptom(
                "databricks.scim.ListServicePrincipals",
                "cannot find SP with",
            ),
            Object::new(MEMBER).symptom("databricks.scim.GetGroup", "Group has no member"),
        ])
        .resources([
            Resource::new("databricks_user", USER.kind, |it| own(USER, it)),
            Resource::new("databricks_group", GROUP.kind, |it| own(GROUP, it)),
            Resource::new(
                "databricks_service_principal",
                SERVICE_PRINCIPAL.kind,
                |it| own(SERVICE_PRINCIPAL, it),
            ),
            Resource::new("databricks_group_member", MEMBER, |it| {
                vec![claim(MEMBER, text(&it["id"]).replace('|', "/"))]
            }),
        ])
        .resources(ATTRIBUTES.map(|(name, sort)| Resource::new(name, sort.kind, |_| Vec::new())))
        .data_sources([
            "databricks_current_user",
            "databricks_group",
            "databricks_service_principal",
            "databricks_service_principals",
            "databricks_user",
            "databricks_users",
        ])
}

fn refuse(status: u16, detail: impl Into<String>) -> Error {
    Error::new(status, ERROR, detail)
}

pub(super) fn scope_of(call: &Call<'_>) -> String {
    if is_account_call(call) {
        ACCOUNT.to_owned()
    } else {
        workspace_of(call)
    }
}

/// What a list such as `[{"value": "a"}]` names. Clients send `[{}]` for an empty one.
fn values(list: &Value) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| text(&item["value"]))
        .filter(|value| !value.is_empty())
        .collect()
}

fn list_of(values: impl IntoIterator<Item = String>) -> Value {
    BTreeSet::from_iter(values)
        .into_iter()
        .map(|value| json!({"value": value}))
        .collect()
}

fn load(call: &mut Call<'_>, view: Option<View>, sort: Sort) -> Result<(String, Value), Error> {
    let (scope, id) = (scope_of(call), required(call, "id")?);
    let principal = sort
        .find(call, view, &scope, &id)
        .ok_or_else(|| sort.no_such(&id))?;
    Ok((scope, principal))
}

/// The principal that a `POST` or a `PUT` describes.
fn described(call: &Call<'_>, sort: Sort, id: &str, name: String) -> Result<Value, Error> {
    let mut principal = Value::from(pick(&call.params, &["emails", "name"]));
    principal["displayName"] = call.maybe("displayName")?.unwrap_or(name.clone()).into();
    (principal["id"], principal[sort.name]) = (id.into(), name.into());
    if let Some(external) = call
        .maybe::<String>("externalId")?
        .filter(|id| !id.is_empty())
    {
        principal["externalId"] = external.into();
    }
    for attribute in ["entitlements", "roles"] {
        principal[attribute] = list_of(values(&call.maybe::<Vec<Value>>(attribute)?.into()));
    }
    if !sort.is(GROUP) {
        principal["active"] = call.maybe("active")?.unwrap_or(true).into();
    }
    Ok(principal)
}

fn save(call: &mut Call<'_>, sort: Sort, scope: &str, principal: &Value) -> Result<(), Error> {
    let (id, name) = (text(&principal["id"]), text(&principal[sort.name]));
    if sort
        .named(call, None, scope, &name)
        .is_some_and(|other| other["id"] != id)
    {
        // Providers adopt an existing principal on these very words.
        let detail = match (sort.noun, scope) {
            ("Group", _) => format!("Group with name {name} already exists."),
            ("User", ACCOUNT) => format!("User with email {name} already exists in this account"),
            ("User", _) => format!("User with username {name} already exists."),
            _ => format!("Service principal with application ID {name} already exists."),
        };
        return Err(refuse(409, detail));
    }
    let built_in = sort.built_in(call, scope).iter().any(|it| it["id"] == id);
    let put = if built_in {
        Call::put_implicit
    } else {
        Call::put
    };
    put(call, sort.kind, &format!("{scope}/{id}"), principal);
    Ok(())
}

fn admit(call: &mut Call<'_>, sort: Sort, id: Option<u64>) -> Answer {
    let (scope, id) = (
        scope_of(call),
        id.unwrap_or_else(|| number(call)).to_string(),
    );
    let name = match required(call, sort.name) {
        Err(_) if sort.is(SERVICE_PRINCIPAL) => {
            required(call, "displayName").map(|_| call.uuid())?
        }
        name if sort.is(USER) => name?.to_lowercase(),
        name => name?,
    };
    let principal = described(call, sort, &id, name.clone())?;
    save(call, sort, &scope, &principal)?;
    for member in values(&call.params["members"])
        .iter()
        .filter(|_| sort.is(GROUP))
    {
        directory::join(call, &scope, &id, member, true)?;
    }
    for group in values(&call.params["groups"]) {
        GROUP
            .find(call, Some(View::Reference), &scope, &group)
            .ok_or_else(|| GROUP.no_such(&group))?;
        directory::join(call, &scope, &group, &id, true)?;
    }
    if !sort.is(GROUP) && scope != ACCOUNT && !name.contains('/') {
        workspace::make(call, &format!("Users/{name}"), false)?;
    }
    Ok(Reply::new(
        201,
        describe(call, None, sort, &scope, principal),
    ))
}

fn give(call: &mut Call<'_>, sort: Sort) -> Answer {
    if call.maybe("account")? == Some(true) {
        call.default_param("account_id", super::ACCOUNT_ID);
    }
    admit(call, sort, call.maybe("id")?)
}

fn create(call: &mut Call<'_>, sort: Sort) -> Answer {
    admit(call, sort, None)
}

fn get(call: &mut Call<'_>, sort: Sort) -> Answer {
    let (scope, principal) = load(call, Some(View::Get), sort)?;
    let principal = describe(call, Some(View::Get), sort, &scope, principal);
    Ok(Reply::ok(reply::select(call, principal)))
}

fn get_me(call: &mut Call<'_>) -> Answer {
    let (scope, sort, name) = (
        workspace_of(call),
        directory::sort_of_caller(call),
        caller_of(call),
    );
    let me = sort
        .named(call, None, &scope, &name)
        .unwrap_or_else(|| sort.fixed(&name));
    let mut me = describe(call, None, sort, &scope, me);
    me["userName"] = name.into();
    Ok(Reply::ok(reply::select(call, me)).with_header("x-databricks-org-id", scope))
}

fn list(call: &mut Call<'_>, sort: Sort) -> Answer {
    let (scope, filter) = (
        scope_of(call),
        Filter::parse(&call.maybe::<String>("filter")?.unwrap_or_default())?,
    );
    let start = call.maybe::<usize>("startIndex")?.unwrap_or(1).max(1);
    let count = call.maybe::<usize>("count")?.unwrap_or(10_000);
    let mut found = sort.search(call, Some(View::List), &scope, |it| filter.accepts(it));
    reply::sort(call, &mut found);
    let (total, page) = (found.len(), found.into_iter().skip(start - 1).take(count));
    let page: Vec<_> = page
        .map(|it| {
            let principal = describe(call, Some(View::List), sort, &scope, it);
            reply::select(call, principal)
        })
        .collect();
    Ok(Reply::ok(json!({
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": total,
        "startIndex": start,
        "itemsPerPage": page.len(),
        "Resources": page,
    })))
}

/// A group's members are replaced too, so a client that read a stale list loses the newer ones.
fn update(call: &mut Call<'_>, sort: Sort) -> Answer {
    let (scope, old) = load(call, None, sort)?;
    let id = text(&old["id"]);
    let name = if sort.is(GROUP) {
        required(call, sort.name)?
    } else {
        text(&old[sort.name])
    };
    let principal = described(call, sort, &id, name)?;
    save(call, sort, &scope, &principal)?;
    if sort.is(GROUP) {
        let members = values(&call.params["members"]);
        members
            .iter()
            .try_for_each(|member| directory::join(call, &scope, &id, member, true))?;
        directory::expel(call, &scope, &id, |old| {
            members.iter().all(|member| member != old)
        });
    }
    Ok(Reply::ok(describe(call, None, sort, &scope, principal)))
}

fn delete(call: &mut Call<'_>, sort: Sort) -> Answer {
    let (scope, principal) = load(call, None, sort)?;
    if sort
        .built_in(call, &scope)
        .iter()
        .any(|it| it["id"] == principal["id"])
    {
        return Err(refuse(
            400,
            format!(
                "{} {} cannot be deleted.",
                sort.noun,
                text(&principal[sort.name])
            ),
        ));
    }
    sort.remove(call, &scope, &principal);
    if scope == ACCOUNT {
        account::unassign_everywhere(call, &text(&principal["id"]));
    }
    Ok(Reply::empty(204))
}
