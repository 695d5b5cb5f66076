//! Users.

use serde_json::{Map, Value, json};

use super::directory::{self, any, build, load, search};
use super::links::{self, MANAGER};
use super::properties::{invalid, patch, taken};
use super::{NOT_FOUND, VANISHED, bad_request, from_scenario, not_found, operation, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View};

pub(super) const USER: Kind = Kind::new("azure.graph.user");

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("user_principal_name", "userPrincipalName"),
        ("display_name", "displayName"),
        ("object_id", "id"),
        ("mail", "mail"),
        ("mail_nickname", "mailNickname"),
        ("employee_id", "employeeId"),
    ];
    let object = Object::new(USER)
        .given(&fields, create)
        .symptom("azure.graph", NOT_FOUND)
        .symptom("azure.graph.GetUser", VANISHED);
    Catalog::default().objects([object]).operations([
        operation("CreateUser", "POST /users", create),
        operation("GetUser", "GET /users/{id}", |call| {
            directory::get(by_id(call)?, USER)
        }),
        operation("ListUsers", "GET /users", |call| {
            directory::list(call, USER)
        }),
        operation("UpdateUser", "PATCH /users/{id}", update),
        operation("DeleteUser", "DELETE /users/{id}", |call| {
            directory::delete(by_id(call)?, USER)
        }),
        operation("GetUserManager", "GET /users/{id}/manager", get_manager),
        operation(
            "SetUserManager",
            "PUT /users/{id}/manager/$ref",
            set_manager,
        ),
        operation(
            "RemoveUserManager",
            "DELETE /users/{id}/manager/$ref",
            remove_manager,
        ),
    ])
}

pub(super) fn blank() -> Value {
    json!({
        "@odata.type": "#microsoft.graph.user", "displayName": "", "mailNickname": "", "userPrincipalName": "",
        "accountEnabled": true, "userType": "Member",
        "businessPhones": [], "imAddresses": [], "otherMails": [], "proxyAddresses": [],
    })
}

fn create(call: &mut Call<'_>) -> Answer {
    if from_scenario(call) {
        let name: String = call.param("userPrincipalName")?;
        let nickname = name.split('@').next().unwrap_or_default();
        call.default_param("displayName", nickname);
        call.default_param("mailNickname", nickname);
    } else {
        call.param::<Map<String, Value>>("passwordProfile")?;
    }
    let (id, user) = build(call, blank())?;
    check_password(call, &user)?;
    save(call, &id, &user)?;
    Ok(Reply::new(201, user))
}

fn update(call: &mut Call<'_>) -> Answer {
    let (id, mut user) = load(by_id(call)?, USER)?;
    patch(call, &mut user, &blank())?;
    check_password(call, &user)?;
    save(call, &id, &user)?;
    Ok(Reply::empty(204))
}

fn get_manager(call: &mut Call<'_>) -> Answer {
    let id = directory::visible(by_id(call)?, USER)?;
    let link = call.get(MANAGER, &id).ok_or_else(|| not_found("manager"))?;
    let manager = any(call, None, &link.id).map_err(|_| not_found("manager"))?;
    Ok(Reply::ok(manager))
}

fn set_manager(call: &mut Call<'_>) -> Answer {
    let ((id, _), reference) = (
        load(by_id(call)?, USER)?,
        call.param::<String>("@odata.id")?,
    );
    let link = links::resolve(call, &id, &reference)?;
    call.put_implicit(MANAGER, &id, &link);
    Ok(Reply::empty(204))
}

fn remove_manager(call: &mut Call<'_>) -> Answer {
    let (id, _) = load(by_id(call)?, USER)?;
    call.newest(MANAGER, &id)
        .ok_or_else(|| not_found("manager"))?;
    call.delete(MANAGER, &id);
    Ok(Reply::empty(204))
}

/// A password has 8 to 256 characters, of three sorts or more unless the user's policies allow a weak one.
fn check_password(call: &Call<'_>, user: &Value) -> Result<(), Error> {
    let Some(password) = call.maybe::<String>("passwordProfile.password")? else {
        return Ok(());
    };
    let sorts: [fn(char) -> bool; 4] = [
        char::is_lowercase,
        char::is_uppercase,
        char::is_numeric,
        |c| !c.is_alphanumeric(),
    ];
    let is_strong = sorts
        .into_iter()
        .filter(|sort| password.contains(*sort))
        .count()
        >= 3;
    let may_be_weak = text(user, "passwordPolicies").contains("DisableStrongPassword");
    if (8..=256).contains(&password.chars().count()) && (is_strong || may_be_weak) {
        return Ok(());
    }
    Err(bad_request(
        "The specified password does not comply with password complexity requirements. Please provide a different \
         password.",
    ))
}

/// Any domain is taken as verified.
pub(super) fn save(call: &mut Call<'_>, id: &str, user: &Value) -> Result<(), Error> {
    let name = text(user, "userPrincipalName");
    if !name
        .split_once('@')
        .is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty())
    {
        return Err(invalid("userPrincipalName"));
    }
    if named(call, None, name).is_some_and(|other| other["id"] != id) {
        return Err(taken("userPrincipalName"));
    }
    call.put(USER, id, user);
    Ok(())
}

fn named(call: &mut Call<'_>, view: Option<View>, name: &str) -> Option<Value> {
    search(call, view, USER, |user| {
        text(user, "userPrincipalName").eq_ignore_ascii_case(name)
    })
    .pop()
}

/// Puts the user's id in place of a principal name in the path.
fn by_id<'a, 'b>(call: &'a mut Call<'b>) -> Result<&'a mut Call<'b>, Error> {
    let name: String = call.param("id")?;
    if name.contains('@') {
        call.params["id"] =
            named(call, Some(View::Get), &name).ok_or_else(|| not_found(&name))?["id"].take();
    }
    Ok(call)
}
