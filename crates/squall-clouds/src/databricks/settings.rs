//! A workspace's settings. IP access lists are stored and not enforced: their row is in `types/workspace.toml`.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use serde_json::{Map, Value, json};

use super::types::{Change, Logic};
use super::{claim, invalid, key, not_found, op, required};
use crate::table::Type;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, Resource, View, fields};

const CONF: Kind<String> = Kind::new("databricks.settings.workspace_conf");
const NAMESPACE: Kind = Kind::new("databricks.settings.default_namespace");
const NAMESPACE_ETAG: Kind = Kind::new("databricks.settings.default_namespace_etag");

/// The keys of the workspace's configuration that the provider's exporter knows.
const CONF_KEYS: &str = "customerApprovedWSLoginExpirationTime enable-X-Content-Type-Options enable-X-Frame-Options \
    enable-X-XSS-Protection enableDatabricksAutologgingAdminConf enableDbfsFileBrowser \
    enableDeprecatedClusterNamedInitScripts enableDeprecatedGlobalInitScripts enableExportNotebook enableIpAccessLists \
    enableJobViewAcls enableLegacyNotebookVisualizations enableLibraryAndInitScriptOnSharedCluster \
    enableNotebookTableClipboard enablePipelinesDataSample enableProjectTypeInWorkspace enableProjectsAllowList \
    enableResultsDownloading enableTokensConfig enableUploadDataUis enableVerboseAuditLogs enableWebTerminal \
    enableWorkspaceFilesystem enforceClusterViewAcls enforceUserIsolation enforceWorkspaceViewAcls maxTokenLifetimeDays \
    maxUserInactiveDays mlflowModelRegistryEmailNotificationsEnabled mlflowModelServingEndpointCreationEnabled \
    mlflowRunArtifactDownloadEnabled projectsAllowList rStudioUserDefaultHomeBase reposIpynbResultsExportPermissions \
    storeInteractiveNotebookResultsInCustomerAccount";

pub(super) fn catalog() -> Catalog {
    let conf = |method: &str| format!("{method} /api/2.0/workspace-conf");
    let namespace = |method: &str| {
        format!("{method} /api/2.0/settings/types/default_namespace_ws/names/default")
    };
    Catalog::default()
        .operations([
            op("settings.GetWorkspaceConf", &[&conf("GET")], get_conf),
            op("settings.SetWorkspaceConf", &[&conf("PATCH")], set_conf),
            op(
                "settings.GetDefaultNamespace",
                &[&namespace("GET")],
                get_namespace,
            ),
            op(
                "settings.UpdateDefaultNamespace",
                &[&namespace("PATCH")],
                update_namespace,
            ),
            op(
                "settings.DeleteDefaultNamespace",
                &[&namespace("DELETE")],
                delete_namespace,
            ),
        ])
        .objects([
            Object::new(CONF).bookkeeping(),
            Object::new(NAMESPACE),
            Object::new(NAMESPACE_ETAG).bookkeeping(),
        ])
        .resources([
            Resource::new("databricks_workspace_conf", CONF, |_| Vec::new()),
            Resource::new("databricks_default_namespace_setting", NAMESPACE, |_| {
                vec![claim(NAMESPACE, "default".to_owned())]
            }),
        ])
}

/// The provider reads the list in the error as JSON.
fn check_keys<'a>(keys: impl Iterator<Item = &'a str>) -> Result<(), Error> {
    let unknown = Vec::from_iter(keys.filter(|key| CONF_KEYS.split(' ').all(|it| it != *key)));
    match unknown.is_empty() {
        true => Ok(()),
        false => Err(Error::new(
            400,
            "BAD_REQUEST",
            format!("Invalid keys: {}", json!(unknown)),
        )),
    }
}

fn get_conf(call: &mut Call<'_>) -> Answer {
    let keys = required(call, "keys")?;
    check_keys(keys.split(','))?;
    let mut conf = Map::new();
    for name in keys.split(',') {
        conf.insert(name.to_owned(), call.get(CONF, &key(call, name)).into());
    }
    Ok(Reply::ok(conf.into()))
}

fn set_conf(call: &mut Call<'_>) -> Answer {
    let conf: BTreeMap<String, Value> = call.input()?;
    check_keys(conf.keys().map(String::as_str))?;
    for (name, value) in &conf {
        call.put(CONF, &key(call, name), &fields::as_text(value));
    }
    Ok(Reply::empty(204))
}

/// A write must have the etag of the last one, if there was one. The error holds that etag, and clients try again.
fn check_etag(call: &Call<'_>, latest: &Value) -> Result<(), Error> {
    let sent = [&call.params["setting"]["etag"], &call.params["etag"]];
    if latest.is_null() || sent.contains(&latest) || call.request.method.is_empty() {
        return Ok(());
    }
    let info = json!({
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": "RESOURCE_CONFLICT",
        "domain": "databricks.com",
        "metadata": {"etag": latest},
    });
    let error = Error::new(
        409,
        "RESOURCE_CONFLICT",
        "The setting has changed since this etag.",
    );
    Err(error.with_detail(json!({"details": [info]})))
}

/// The settings in `types/settings.toml`.
pub(super) struct Settings;

impl Logic for Settings {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        _: &mut Value,
    ) -> Result<(), Error> {
        change
            .old
            .map_or(Ok(()), |old| check_etag(call, &old["etag"]))
    }

    fn on_delete(&self, call: &mut Call<'_>, _: &Type, setting: &Value) -> Result<(), Error> {
        check_etag(call, &setting["etag"])
    }
}

fn load_namespace(call: &mut Call<'_>, view: Option<View>) -> Result<Value, Error> {
    let setting = call.read(view, NAMESPACE, &key(call, "default"));
    setting.ok_or_else(|| not_found("The default namespace is not set."))
}

fn get_namespace(call: &mut Call<'_>) -> Answer {
    load_namespace(call, Some(View::Get)).map(Reply::ok)
}

/// Checks the etag of a write to the default namespace, and returns the next. It outlasts a deletion.
fn renew_etag(call: &mut Call<'_>) -> Result<Value, Error> {
    let id = key(call, "default");
    let latest = call.newest(NAMESPACE_ETAG, &id).unwrap_or_default();
    check_etag(call, &latest)?;
    let next = call.hex(24).into();
    call.put_implicit(NAMESPACE_ETAG, &id, &next);
    Ok(next)
}

fn update_namespace(call: &mut Call<'_>) -> Answer {
    let value = required(call, "setting.namespace.value")?;
    let setting = json!({"etag": renew_etag(call)?, "setting_name": "default", "namespace": {"value": value}});
    call.put(NAMESPACE, &key(call, "default"), &setting);
    Ok(Reply::ok(setting))
}

fn delete_namespace(call: &mut Call<'_>) -> Answer {
    load_namespace(call, None)?;
    call.delete(NAMESPACE, &key(call, "default"));
    Ok(Reply::ok(json!({"etag": renew_etag(call)?})))
}

pub(super) struct IpAccessLists;

impl Logic for IpAccessLists {
    fn before_save(&self, _: &mut Call<'_>, _: Change<'_>, list: &mut Value) -> Result<(), Error> {
        let addresses = fields::items(list, "ip_addresses");
        if let Some(wrong) = addresses
            .iter()
            .find(|it| !it.as_str().is_some_and(is_range))
        {
            return Err(invalid(format!(
                "Invalid IP address or CIDR range: {wrong}"
            )));
        }
        list["address_count"] = addresses.len().into();
        Ok(())
    }
}

fn is_range(text: &str) -> bool {
    let (address, bits) = text.split_once('/').unwrap_or((text, "32"));
    address.parse::<Ipv4Addr>().is_ok() && bits.parse::<u8>().is_ok_and(|bits| bits <= 32)
}
