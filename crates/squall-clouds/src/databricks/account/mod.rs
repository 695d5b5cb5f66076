//! The account's workspaces, and which of them answers at a host. Their row is in `types/account.toml`.

mod assignments;

use serde_json::{Value, json};

pub(super) use self::assignments::{NOT_SUPPORTED, unassign_everywhere};
use super::types::{self, Change, Logic, TYPES};
use super::unity::metastores;
use super::{ACCOUNT, WORKSPACE_ID, caller_of, done, invalid, required, scim, text, tokens};
use crate::table::Type;
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Request, View, fields};

pub(super) const WORKSPACE: Kind = Kind::new("databricks.account.workspace");
const AZURE_WORKSPACE: Kind = Kind::new("azure.arm.databricks.workspaces");

/// A host, the id of its workspace, and who made that if it was not given. One with no id is a unified host, which
/// serves the account and every workspace.
const HOST: Kind = Kind::new("databricks.account.host");

/// What a workspace answers while the service does not know it yet. The SDK waits this out.
const NOT_READY: &str = "Unknown worker environment";

pub(super) fn catalog() -> Catalog {
    let host = Object::new(HOST).bookkeeping();
    assignments::catalog().objects([host.given(&[("unified", "host")], give_unified_host)])
}

pub(super) fn describe_workspaces(object: Object) -> Object {
    let given = [("id", "id"), ("host", "host"), ("name", "workspace_name")];
    object
        .given(&given, give_workspace)
        .symptom("databricks", NOT_READY)
}

/// A workspace's resource can hold a token of that workspace too.
pub(super) fn claims(id: &str, attributes: &Value) -> Vec<Claim> {
    let token = format!("{id}/{}", fields::text(attributes, "token.0.token_id"));
    vec![
        Claim::owns(WORKSPACE, format!("{ACCOUNT}/{id}")),
        Claim::owns(tokens::TOKEN, token).if_it_exists(),
    ]
}

fn given_host(call: &Call<'_>) -> Result<String, Error> {
    Ok(Request::new("GET", &required(call, "host")?).host)
}

fn give_unified_host(call: &mut Call<'_>) -> Answer {
    call.put(HOST, &given_host(call)?, &json!({}));
    done()
}

/// One workspace may be given at several hosts.
fn give_workspace(call: &mut Call<'_>) -> Answer {
    let (id, host) = (call.param::<u64>("id")?, given_host(call)?);
    if call.newest(WORKSPACE, &format!("{ACCOUNT}/{id}")).is_some() {
        call.put_implicit(HOST, &host, &json!({"id": id}));
        return done();
    }
    let deployment = host
        .trim_end_matches(".cloud.databricks.com")
        .trim_end_matches(".azuredatabricks.net");
    let name = call
        .maybe("workspace_name")?
        .unwrap_or(deployment.to_owned());
    let fields = json!({"workspace_id": id, "workspace_name": name, "deployment_name": deployment, "host": host});
    types::give(call, TYPES.get(WORKSPACE.name()), fields)
}

pub(super) struct Workspaces;

impl Logic for Workspaces {
    /// A workspace's host is the account's, with the deployment's name as its first label.
    fn before_save(
        &self,
        call: &mut Call<'_>,
        _: Change<'_>,
        workspace: &mut Value,
    ) -> Result<(), Error> {
        if workspace["host"].is_null() {
            let zone = call.request.host.split_once('.').map(|(_, zone)| zone);
            let zone = zone
                .filter(|it| it.contains("databricks"))
                .unwrap_or("cloud.databricks.com");
            let host = format!("{}.{zone}", text(&workspace["deployment_name"]));
            workspace["host"] = host.to_lowercase().into();
        }
        Ok(())
    }

    fn after_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        workspace: &Value,
    ) -> Result<(), Error> {
        if let Some(host) = change.new_text(workspace, "host") {
            let creator = (!call.request.method.is_empty()).then(|| caller_of(call));
            call.put_implicit(
                HOST,
                host,
                &json!({"id": workspace["workspace_id"], "creator": creator}),
            );
        }
        Ok(())
    }

    /// All that a workspace holds goes with it. Its host is remembered, so that no other workspace answers there.
    fn on_delete(&self, call: &mut Call<'_>, _: &Type, workspace: &Value) -> Result<(), Error> {
        let id = text(&workspace["workspace_id"]);
        for kind in call.kinds("databricks.") {
            call.delete_all(Kind::<Value>::new(&kind), &format!("{id}/"), |_| true);
        }
        call.delete_all(metastores::ASSIGNMENT, &id, |it| {
            text(&it["workspace_id"]) == id
        });
        Ok(())
    }
}

pub(super) fn is_unified_host(call: &mut Call<'_>) -> bool {
    let host = call.newest(HOST, &call.request.host);
    host.is_some_and(|it| it["id"].is_null())
}

/// Whether the workspace at the host of a call lets a client in. Only of a workspace that this run made is it
/// known who is in it.
pub(super) fn admits(call: &mut Call<'_>, client: &str) -> bool {
    let host = call.newest(HOST, &call.request.host).unwrap_or_default();
    host["creator"].is_null()
        || host["creator"] == client
        || !scim::is_outsider(call, &text(&host["id"]), client)
}

/// The workspace of Resource Manager's that has this text in a field, whatever its case.
pub(super) fn in_azure(
    call: &mut Call<'_>,
    view: Option<View>,
    field: &str,
    wanted: &str,
) -> Option<Value> {
    let is_it = |it: &Value| fields::text(it, field).eq_ignore_ascii_case(wanted);
    Some(call.scan(view, AZURE_WORKSPACE, "", is_it).pop()?.1)
}

/// The id of the workspace at the host of a call, whether or not it is ready.
pub(super) fn workspace_at(call: &mut Call<'_>) -> String {
    let request = call.request;
    let asked_for = request.header("x-databricks-workspace-id");
    let asked_for = asked_for.or(request.header("x-databricks-org-id"));
    let id = match call.newest(HOST, &request.host) {
        Some(host) if host["id"].is_null() => asked_for.map(str::to_owned),
        Some(host) => Some(text(&host["id"])),
        None if request.host.starts_with("adb-") => {
            let workspace = in_azure(call, None, "properties.workspaceUrl", &request.host);
            workspace.map(|it| fields::plain(&it, "properties.workspaceId"))
        }
        None => None,
    };
    id.unwrap_or_else(|| WORKSPACE_ID.to_string())
}

/// Whether the workspace with this id exists in the account or in Azure, as a view shows them.
pub(super) fn is_known(call: &mut Call<'_>, view: Option<View>, id: &str) -> bool {
    let key = format!("{ACCOUNT}/{id}");
    match call.ever_existed(WORKSPACE, &key) {
        true => call.read(view, WORKSPACE, &key).is_some(),
        false => in_azure(call, view, "properties.workspaceId", id).is_some(),
    }
}

/// Refuses a call for a workspace that has been deleted, or that the service does not see yet.
pub(super) fn check_ready(call: &mut Call<'_>, id: &str) -> Result<(), Error> {
    if id == WORKSPACE_ID.to_string() || is_known(call, Some(View::Reference), id) {
        Ok(())
    } else if is_known(call, None, id) {
        let message = format!("{NOT_READY} WorkerEnvId(workerenv-{id})");
        Err(invalid(message))
    } else if call.ever_existed(WORKSPACE, &format!("{ACCOUNT}/{id}")) {
        Err(Error::new(
            403,
            "403",
            format!("Workspace {id} has been deleted."),
        ))
    } else {
        Ok(())
    }
}
