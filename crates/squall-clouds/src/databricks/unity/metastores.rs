//! Unity Catalog metastores, and their assignment to workspaces.
//!
//! The account API wraps what the workspace API sends bare.

use serde_json::{Value, json};

use super::STORAGE_CREDENTIAL;
use crate::databricks::{
    WORKSPACE_ID, account, auth, caller_of, done, is_account_call, is_usable, op, pick, query,
    required, text, workspace_of,
};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View};

pub(super) const METASTORE: Kind = Kind::new("databricks.catalog.metastore");

/// Its id is that of the workspace.
pub(in crate::databricks) const ASSIGNMENT: Kind =
    Kind::new("databricks.catalog.metastore_assignment");

/// The metastore of a workspace to which this run has assigned none.
const OUTSIDE_METASTORE: &str = "00000000-0000-4000-8000-000000000001";

const CHANGEABLE: [&str; 9] = [
    "name",
    "owner",
    "default_data_access_config_id",
    "delta_sharing_organization_name",
    "delta_sharing_recipient_token_lifetime_in_seconds",
    "delta_sharing_scope",
    "external_access_enabled",
    "privilege_model_version",
    "storage_root_credential_id",
];

pub(in crate::databricks) fn catalog() -> Catalog {
    // Each operation has a route at a workspace and one at the account, given as a method and the end of a path.
    let row = |name: &str, workspace: &str, account: &str, handler: fn(&mut Call<'_>) -> Answer| {
        let workspace = workspace.replacen(' ', " /api/2.1/unity-catalog", 1);
        let account = account.replacen(' ', " /api/2.0/accounts/{account_id}", 1);
        op(&format!("catalog.{name}"), &[&workspace, &account], handler)
    };
    let at = |method: &str| format!("{method} /workspaces/{{workspace_id}}/metastore");
    let of =
        |method: &str| format!("{method} /workspaces/{{workspace_id}}/metastores/{{metastore_id}}");
    let metastore = ["metastore_id", "name", "region", "storage_root"].map(|field| (field, field));
    let assignment =
        ["metastore_id", "workspace_id", "default_catalog_name"].map(|field| (field, field));
    Catalog::default()
        .operations([
            row(
                "CreateMetastore",
                "POST /metastores",
                "POST /metastores",
                create,
            ),
            row("ListMetastores", "GET /metastores", "GET /metastores", list),
            row(
                "GetMetastore",
                "GET /metastores/{metastore_id}",
                "GET /metastores/{metastore_id}",
                get,
            ),
            row(
                "UpdateMetastore",
                "PATCH /metastores/{metastore_id}",
                "PUT /metastores/{metastore_id}",
                update,
            ),
            row(
                "DeleteMetastore",
                "DELETE /metastores/{metastore_id}",
                "DELETE /metastores/{metastore_id}",
                delete,
            ),
            row("CreateAssignment", &at("PUT"), &of("POST"), assign),
            row(
                "GetAssignment",
                "GET /current-metastore-assignment",
                &at("GET"),
                get_assignment,
            ),
            row(
                "UpdateAssignment",
                &at("PATCH"),
                &of("PUT"),
                update_assignment,
            ),
            row("DeleteAssignment", &at("DELETE"), &of("DELETE"), unassign),
            op(
                "catalog.GetSummary",
                &["GET /api/2.1/unity-catalog/metastore_summary"],
                get_summary,
            ),
        ])
        .objects([
            Object::new(METASTORE)
                .given(&metastore, give)
                .symptom("databricks.catalog", "Metastore '*' does not exist"),
            Object::new(ASSIGNMENT)
                .given(&assignment, give_assignment)
                .symptom(
                    "databricks.account.PutPermissionAssignment",
                    account::NOT_SUPPORTED.trim_end_matches('.'),
                )
                .symptom(
                    "databricks.catalog",
                    "No metastore assigned for the current workspace",
                ),
        ])
        .resources([
            Resource::new("databricks_metastore", METASTORE, |it| {
                vec![Claim::owns(METASTORE, text(&it["id"]))]
            }),
            Resource::new("databricks_metastore_assignment", ASSIGNMENT, |it| {
                vec![Claim::owns(
                    ASSIGNMENT,
                    text(&it["id"]).split('|').next().unwrap_or_default(),
                )]
            }),
        ])
        .data_sources([
            "databricks_current_metastore",
            "databricks_metastore",
            "databricks_metastores",
        ])
}

/// Makes the fields in an account request's wrapper parameters like any other.
fn unwrap(call: &mut Call<'_>, wrapper: &str) {
    for (name, value) in call.params[wrapper]
        .as_object()
        .cloned()
        .unwrap_or_default()
    {
        call.default_param(&name, value);
    }
}

fn wrapped(call: &Call<'_>, wrapper: &str, fields: Value) -> Answer {
    Ok(Reply::ok(if is_account_call(call) {
        json!({wrapper: fields})
    } else {
        fields
    }))
}

pub(super) fn no_such(id: &str) -> Error {
    Error::new(
        404,
        "METASTORE_DOES_NOT_EXIST",
        format!("Metastore '{id}' does not exist."),
    )
}

fn load(call: &mut Call<'_>, view: Option<View>) -> Result<(String, Value), Error> {
    let id = required(call, "metastore_id")?;
    let metastore = call
        .read(view, METASTORE, &id)
        .ok_or_else(|| no_such(&id))?;
    Ok((id, metastore))
}

fn save(call: &mut Call<'_>, id: &str, mut metastore: Value) -> Answer {
    pick(&call.params, &CHANGEABLE)
        .into_iter()
        .filter(|(_, it)| it != "")
        .for_each(|(name, it)| metastore[name] = it);
    let name = call
        .maybe::<String>("new_name")?
        .filter(|name| !name.is_empty())
        .unwrap_or(text(&metastore["name"]));
    if !call
        .scan(None, METASTORE, "", |other| {
            other["name"] == name && other["metastore_id"] != id
        })
        .is_empty()
    {
        return Err(Error::new(
            409,
            "METASTORE_ALREADY_EXISTS",
            format!("Metastore '{name}' already exists."),
        ));
    }
    metastore["name"] = name.into();
    let root = metastore["storage_root_credential_id"].clone();
    if !root.is_null() {
        let kind = Kind::<Value>::new(STORAGE_CREDENTIAL);
        for (_, credential) in call.scan(None, kind, &format!("{id}/"), |it| it["id"] == root) {
            metastore["storage_root_credential_name"] = credential["name"].clone();
        }
    }
    call.put(METASTORE, id, &metastore);
    wrapped(call, "metastore_info", metastore)
}

fn found(call: &mut Call<'_>, id: Option<String>) -> Answer {
    required(call, "name")?;
    let (id, cloud) = (
        id.unwrap_or_else(|| call.uuid()),
        auth::cloud_of(call.request).to_lowercase(),
    );
    let region = call
        .maybe::<String>("region")?
        .unwrap_or("us-east-1".to_owned());
    let mut metastore = json!({
        "metastore_id": id,
        "global_metastore_id": format!("{cloud}:{region}:{id}"),
        "cloud": cloud,
        "region": region,
        "owner": caller_of(call),
        "created_by": caller_of(call),
        "created_at": call.now.as_millisecond(),
    });
    if let Some(root) = call
        .maybe::<String>("storage_root")?
        .filter(|root| !root.is_empty())
    {
        metastore["storage_root"] = format!("{}/{id}", root.trim_end_matches('/')).into();
    }
    save(call, &id, metastore)
}

fn give(call: &mut Call<'_>) -> Answer {
    let id = call.maybe::<String>("metastore_id")?;
    call.default_param("name", id.clone());
    found(call, id)
}

fn create(call: &mut Call<'_>) -> Answer {
    unwrap(call, "metastore_info");
    found(call, None)
}

fn list(call: &mut Call<'_>) -> Answer {
    let metastores = call.list(METASTORE, "");
    query::page(call, "metastores", metastores)
}

fn get(call: &mut Call<'_>) -> Answer {
    let (_, metastore) = load(call, Some(View::Get))?;
    wrapped(call, "metastore_info", metastore)
}

fn update(call: &mut Call<'_>) -> Answer {
    unwrap(call, "metastore_info");
    let (id, metastore) = load(call, None)?;
    save(call, &id, metastore)
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (id, _) = load(call, None)?;
    let uses_it = |assignment: &Value| assignment["metastore_id"] == id;
    if call.maybe("force")? != Some(true) && !call.scan(None, ASSIGNMENT, "", uses_it).is_empty() {
        return Err(Error::new(
            400,
            "INVALID_STATE",
            format!("Metastore '{id}' is assigned to a workspace."),
        ));
    }
    let contents = format!("{id}/");
    let catalogs = call.scan(
        None,
        Kind::<Value>::new("databricks.catalog.catalog"),
        &contents,
        |_| true,
    );
    if call.maybe("force")? != Some(true) && !catalogs.is_empty() {
        let message = format!(
            "Metastore '{id}' is not empty. It has {} catalog(s).",
            catalogs.len()
        );
        return Err(Error::new(400, "METASTORE_NOT_EMPTY", message));
    }
    call.delete(METASTORE, &id);
    for kind in call.kinds("databricks.") {
        call.delete_all(Kind::<Value>::new(&kind), &contents, |_| true);
    }
    call.delete_all(ASSIGNMENT, "", uses_it);
    done()
}

fn give_assignment(call: &mut Call<'_>) -> Answer {
    call.default_param("workspace_id", WORKSPACE_ID);
    call.default_param("metastore_id", OUTSIDE_METASTORE);
    assign(call)
}

fn assign(call: &mut Call<'_>) -> Answer {
    unwrap(call, "metastore_assignment");
    let (workspace, id) = (
        call.param::<u64>("workspace_id")?,
        required(call, "metastore_id")?,
    );
    if !is_usable(call, METASTORE, &id) {
        return Err(no_such(&id));
    }
    let catalog = call
        .maybe::<String>("default_catalog_name")?
        .filter(|name| !name.is_empty());
    let assignment = json!({
        "workspace_id": workspace,
        "metastore_id": id,
        "default_catalog_name": catalog.as_deref().unwrap_or("hive_metastore"),
        // A configuration knows its workspace by an id of its own, which need not be the one that squall gave the host.
        "made_at": (!is_account_call(call)).then(|| workspace_of(call)),
    });
    call.put(ASSIGNMENT, &workspace.to_string(), &assignment);
    done()
}

fn unassigned() -> Error {
    let message = "No metastore assigned for the current workspace.";
    Error::new(404, "METASTORE_DOES_NOT_EXIST", message)
}

/// The assignment of the workspace that is called. One that has never had any is taken to have a metastore from outside.
pub(in crate::databricks) fn current(
    call: &mut Call<'_>,
    view: Option<View>,
) -> Result<Value, Error> {
    let here = workspace_of(call);
    if let Some(own) = call.read(view, ASSIGNMENT, &here) {
        return Ok(own);
    }
    // The shared workspace stands for each that the run knows only by its id.
    let is_shared = here == WORKSPACE_ID.to_string();
    let mut stand_ins = call.scan(None, ASSIGNMENT, "", |it| {
        is_shared || it["made_at"] == here
    });
    stand_ins.retain(|(id, it)| it["made_at"] == here || !account::is_known(call, None, id));
    stand_ins.sort_by_key(|(_, it)| it["made_at"] == here);
    match stand_ins.pop() {
        Some((id, _)) => call.read(view, ASSIGNMENT, &id).ok_or_else(unassigned),
        None if call.ever_existed(ASSIGNMENT, &here) => Err(unassigned()),
        None => Ok(json!({
            "workspace_id": here.parse::<u64>().ok(),
            "metastore_id": OUTSIDE_METASTORE,
            "default_catalog_name": "hive_metastore",
        })),
    }
}

fn load_assignment(call: &mut Call<'_>, view: Option<View>) -> Result<Value, Error> {
    let found = match call.maybe::<u64>("workspace_id")? {
        Some(workspace) => call
            .read(view, ASSIGNMENT, &workspace.to_string())
            .ok_or_else(unassigned)?,
        None => current(call, view)?,
    };
    Ok(pick(
        &found,
        &["workspace_id", "metastore_id", "default_catalog_name"],
    )
    .into())
}

fn get_assignment(call: &mut Call<'_>) -> Answer {
    let assignment = load_assignment(call, Some(View::Get))?;
    wrapped(call, "metastore_assignment", assignment)
}

fn update_assignment(call: &mut Call<'_>) -> Answer {
    unwrap(call, "metastore_assignment");
    let old = load_assignment(call, None)?;
    ["metastore_id", "default_catalog_name"]
        .iter()
        .for_each(|name| call.default_param(name, old[name].clone()));
    assign(call)
}

fn unassign(call: &mut Call<'_>) -> Answer {
    let (old, id) = (
        load_assignment(call, None)?,
        required(call, "metastore_id")?,
    );
    if old["metastore_id"] != id {
        return Err(no_such(&id));
    }
    call.delete(ASSIGNMENT, &text(&old["workspace_id"]));
    done()
}

fn get_summary(call: &mut Call<'_>) -> Answer {
    let id = text(&load_assignment(call, Some(View::Get))?["metastore_id"]);
    Ok(Reply::ok(
        call.get(METASTORE, &id)
            .unwrap_or(json!({"metastore_id": id})),
    ))
}
