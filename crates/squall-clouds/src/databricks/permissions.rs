//! Access control lists. Each entry is an object of its own.

use serde_json::{Value, json};

use super::{
    caller_of, clusters, invalid, jobs, key, not_found, one_of, op, policies, repos, required,
    scim, sql, text, workspace, workspace_of,
};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View};

const GRANT: Kind = Kind::new("databricks.permissions.grant");

/// A type of object that has an access control list.
struct Securable {
    /// Its name in paths.
    plural: &'static str,
    /// Its name in replies.
    singular: &'static str,
    kind: Kind<'static>,
    /// The field that holds its id.
    id: &'static str,
    /// What can be granted. The admins inherit the last.
    levels: &'static [&'static str],
}

const FILE_LEVELS: &[&str] = &["CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE"];
const CLUSTER_LEVELS: &[&str] = &["CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE"];

const JOB_LEVELS: &[&str] = &["CAN_VIEW", "CAN_MANAGE_RUN", OWNER, "CAN_MANAGE"];
const PIPELINE_LEVELS: &[&str] = &["CAN_VIEW", "CAN_RUN", OWNER, "CAN_MANAGE"];
const WAREHOUSE_LEVELS: &[&str] = &["CAN_VIEW", "CAN_MONITOR", "CAN_USE", OWNER, "CAN_MANAGE"];
const SQL_LEVELS: &[&str] = &["CAN_VIEW", "CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE"];
const POOL_LEVELS: &[&str] = &["CAN_ATTACH_TO", "CAN_MANAGE"];

/// An object that can have an owner has exactly one, who is at first its creator.
const OWNER: &str = "IS_OWNER";

/// The objects that inherit nothing. On these the admins have an entry of their own.
const ROOTS: [&str; 2] = ["authorization/tokens", "directories/0"];

const fn securable(
    (plural, singular): (&'static str, &'static str),
    kind: &'static str,
    id: &'static str,
    levels: &'static [&'static str],
) -> Securable {
    Securable {
        plural,
        singular,
        kind: Kind::new(kind),
        id,
        levels,
    }
}

#[rustfmt::skip]
const SECURABLES: [Securable; 13] = [
    securable(("directories", "directory"), workspace::DIRECTORY.name(), "object_id", FILE_LEVELS),
    securable(("notebooks", "notebook"), workspace::NOTEBOOK.name(), "object_id", FILE_LEVELS),
    securable(("files", "file"), workspace::FILE.name(), "object_id", FILE_LEVELS),
    securable(("repos", "repo"), repos::REPO, "id", FILE_LEVELS),
    securable(("clusters", "cluster"), clusters::CLUSTER.name(), "cluster_id", CLUSTER_LEVELS),
    securable(("cluster-policies", "cluster-policy"), policies::POLICY.name(), "policy_id", &["CAN_USE"]),
    securable(("instance-pools", "instance-pool"), "databricks.pools.instance_pool", "instance_pool_id", POOL_LEVELS),
    securable(("jobs", "job"), jobs::JOB, "job_id", JOB_LEVELS),
    securable(("pipelines", "pipelines"), "databricks.pipelines.pipeline", "pipeline_id", PIPELINE_LEVELS),
    securable(("warehouses", "warehouses"), sql::WAREHOUSE, "id", WAREHOUSE_LEVELS),
    securable(("queries", "query"), "databricks.sql.query", "id", SQL_LEVELS),
    securable(("dbsql-dashboards", "dashboard"), "databricks.sql.dashboard", "id", SQL_LEVELS),
    securable(("authorization", "tokens"), "", "", &["CAN_USE", "CAN_MANAGE"]),
];

/// The object that a call is about.
struct Target {
    securable: &'static Securable,
    /// Its type and id, as in `directories/123`.
    path: String,
    creator: String,
}

/// The fields that name a principal, and what errors call each.
const PRINCIPALS: [(&str, &str); 3] = [
    ("user_name", "UserName"),
    ("group_name", "GroupName"),
    ("service_principal_name", "ServicePrincipalName"),
];

pub(super) fn catalog() -> Catalog {
    let row = |name: &str, method: &str, handler: fn(&mut Call<'_>) -> Answer| {
        let route = |base: &str| format!("{method} /api/2.0/{base}/{{object_type}}/{{object_id}}");
        op(
            name,
            &[&route("permissions"), &route("permissions/sql")],
            handler,
        )
    };
    Catalog::default()
        .operations([
            row("permissions.GetPermissions", "GET", get),
            row("permissions.SetPermissions", "PUT", set),
            row("permissions.UpdatePermissions", "PATCH", update),
        ])
        .objects([Object::new(GRANT).symptom(
            "databricks.permissions.GetPermissions",
            "inconsistent result after apply*databricks_permissions",
        )])
        .resources([Resource::new("databricks_permissions", GRANT, |it| {
            let object = text(&it["id"]).replacen("/sql/", "/", 1);
            let name = object.trim_start_matches('/').to_owned();
            let is_of_object = move |_: &str, grant: &Value| grant["object"] == object;
            vec![Claim::owns_where(GRANT, name, is_of_object).in_providers_account()]
        })])
}

/// Drops the list of an object that is being deleted.
pub(super) fn forget(call: &mut Call<'_>, kind: Kind<'_>, id: &str) {
    for securable in SECURABLES.iter().filter(|it| it.kind.name() == kind.name()) {
        call.delete_all(
            GRANT,
            &key(call, &format!("{}/{id}/", securable.plural)),
            |_| true,
        );
    }
}

/// Drops what a principal that is being deleted was granted.
pub(super) fn forget_principal(call: &mut Call<'_>, workspace: &str, name: &str) {
    call.delete_all(GRANT, &format!("{workspace}/"), |grant| {
        grant["name"] == name
    });
}

fn target(call: &mut Call<'_>) -> Result<Target, Error> {
    let (plural, id) = (required(call, "object_type")?, required(call, "object_id")?);
    let path = format!("{plural}/{id}");
    let is_root = ROOTS.contains(&path.as_str());
    let securable = SECURABLES.iter().find(|it| it.plural == plural);
    let Some(securable) = securable.filter(|it| is_root || !it.id.is_empty()) else {
        let served = SECURABLES.map(|it| it.singular).join(", ");
        return Err(call.unserved(format!(
            "it has no permissions on {path}, only on: {served}"
        )));
    };
    let is_it = |object: &Value| text(&object[securable.id]) == id;
    let is_built_in = match plural.as_str() {
        "directories" => workspace::built_in(call).iter().any(is_it),
        "cluster-policies" => policies::is_built_in(&id),
        _ => is_root,
    };
    let mut creator = String::new();
    if !is_built_in {
        let found = call
            .scan(Some(View::Reference), securable.kind, &key(call, ""), is_it)
            .pop();
        let missing = || not_found(format!("The {} {id} does not exist.", securable.singular));
        let (_, object) = found.ok_or_else(missing)?;
        creator = text(&object["creator_user_name"]) + &text(&object["creator_name"]);
    }
    Ok(Target {
        securable,
        path,
        creator,
    })
}

fn direct_entry(field: &str, name: &str, level: &str) -> Value {
    json!({field: name, "all_permissions": [{"permission_level": level, "inherited": false}]})
}

fn describe(call: &mut Call<'_>, view: Option<View>, target: &Target) -> Answer {
    let Target {
        securable,
        path,
        creator,
    } = target;
    let grants = call.scan(view, GRANT, &key(call, &format!("{path}/")), |_| true);
    let mut grants = Vec::from_iter(grants.into_iter().map(|(_, grant)| grant));
    if securable.levels.contains(&OWNER) && grants.iter().all(|it| it["level"] != OWNER) {
        let field = if creator.contains('@') {
            "user_name"
        } else {
            "service_principal_name"
        };
        grants.retain(|it| it["name"] != *creator);
        grants.push(json!({"field": field, "name": creator, "level": OWNER}));
    }
    let entry =
        |it: &Value| direct_entry(&text(&it["field"]), &text(&it["name"]), &text(&it["level"]));
    let mut list = Vec::from_iter(grants.iter().map(entry));
    if !ROOTS.contains(&path.as_str()) {
        let from = format!("/{}/", securable.plural);
        let level = json!({"permission_level": securable.levels.last(), "inherited": true, "inherited_from_object": [from]});
        list.push(json!({"group_name": "admins", "all_permissions": [level]}));
    } else if grants.iter().all(|it| it["name"] != "admins") {
        list.push(direct_entry("group_name", "admins", "CAN_MANAGE"));
    }
    Ok(Reply::ok(
        json!({"object_id": format!("/{path}"), "object_type": securable.singular, "access_control_list": list}),
    ))
}

fn get(call: &mut Call<'_>) -> Answer {
    let target = target(call)?;
    describe(call, Some(View::Get), &target)
}

fn set(call: &mut Call<'_>) -> Answer {
    let target = target(call)?;
    let kept = grant(call, &target)?;
    call.delete_all(GRANT, &key(call, &format!("{}/", target.path)), |old| {
        !kept.contains(old)
    });
    describe(call, None, &target)
}

fn update(call: &mut Call<'_>) -> Answer {
    let target = target(call)?;
    grant(call, &target)?;
    describe(call, None, &target)
}

/// The entry of a request as it is stored. Clients name a service principal as a user too, and the service puts that right.
fn resolve(call: &mut Call<'_>, target: &Target, entry: &Value) -> Result<Value, Error> {
    let named = PRINCIPALS.iter().find_map(|(field, noun)| {
        let name = entry[field].as_str().filter(|name| !name.is_empty())?;
        Some((*field, *noun, name))
    });
    let (field, noun, name) =
        named.ok_or_else(|| invalid("An access control entry must name a principal."))?;
    let level = one_of(
        "permission_level",
        text(&entry["permission_level"]),
        target.securable.levels,
    )?;
    let is_group = Some(field == "group_name");
    let found = scim::look_up(
        call,
        Some(View::Reference),
        &workspace_of(call),
        name,
        is_group,
    );
    let (sort, name) =
        found.ok_or_else(|| not_found(format!("Principal: {noun}({name}) does not exist")))?;
    Ok(
        json!({"object": format!("/{}", target.path), "field": sort.field, "name": name, "level": level}),
    )
}

/// Writes the entries of a request, and returns them. Of two for one principal, ownership wins, and else the last.
fn grant(call: &mut Call<'_>, target: &Target) -> Result<Vec<Value>, Error> {
    let mut grants = Vec::new();
    for entry in call
        .maybe::<Vec<Value>>("access_control_list")?
        .unwrap_or_default()
    {
        grants.push(resolve(call, target, &entry)?);
    }
    if grants.iter().filter(|it| it["level"] == OWNER).count() > 1 {
        return Err(invalid(format!(
            "The {} must have exactly one owner.",
            target.securable.singular
        )));
    }
    grants.sort_by_key(|it| it["level"] == OWNER);
    for grant in &grants {
        let name = text(&grant["name"]);
        let id = key(
            call,
            &format!("{}/{}/{name}", target.path, text(&grant["field"])),
        );
        if call.newest(GRANT, &id).as_ref() != Some(grant) {
            // Clients keep themselves, the creator and the admins on a list, so that no one is locked out, and leave them there.
            let is_left = name == caller_of(call) || name == target.creator || name == "admins";
            let put = if is_left {
                Call::put_implicit
            } else {
                Call::put
            };
            put(call, GRANT, &id, grant);
        }
    }
    Ok(grants)
}
