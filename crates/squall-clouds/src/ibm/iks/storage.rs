//! Satellite's storage: its templates, the configurations made from them, and their assignments to clusters.

use serde_json::{Value, json};

use super::{IKS, TYPES, declared};
use crate::ibm::{behind_stubs, required};
use crate::{Answer, Call, Catalog, Error, Problem, Reply, fields};

pub(super) const CONFIGURATION: &str = "ibm.iks.storage_configuration";

/// The one parameter that has no default.
const REQUIRED: &str = "iam-api-key";

/// The parameters of both templates for OpenShift Data Foundation, in any version.
const ODF: &str = "add-single-replica-pool billing-type cluster-encryption disable-noobaa-LB enable-nfs \
    encryption-intransit iam-api-key ibm-cos-access-key ibm-cos-endpoint ibm-cos-location ibm-cos-secret-key \
    ignore-noobaa kms-api-key kms-base-url kms-encryption kms-instance-id kms-instance-name kms-root-key kms-token-url \
    num-of-osd odf-upgrade perform-cleanup prepare-for-disaster-recovery resource-profile taint-nodes \
    use-ceph-rbd-as-default-storage-class worker-nodes worker-pools";

/// Each template that is served, and the parameters that it has beside those.
const TEMPLATES: [(&str, [&str; 2]); 2] = [
    ("odf-local", ["auto-discover-devices", "osd-device-path"]),
    ("odf-remote", ["osd-size", "osd-storage-class"]),
];

pub(super) fn catalog() -> Catalog {
    let route = ["GET /v2/storage/satellite/getStorageTemplate"];
    behind_stubs(Catalog::default().operations([IKS.op(
        "GetStorageTemplate",
        &route,
        get_template,
    )]))
}

fn parameters(call: &mut Call<'_>, template: &str) -> Result<Vec<&'static str>, Error> {
    match TEMPLATES.iter().find(|(name, _)| *name == template) {
        Some((_, own)) => Ok(ODF.split_whitespace().chain(*own).collect()),
        None => Err(call.unserved(format!("it knows no storage template `{template}`"))),
    }
}

fn get_template(call: &mut Call<'_>) -> Answer {
    let name = required(call, "name")?;
    let parameters = parameters(call, &name)?.into_iter();
    let parameters =
        parameters.map(|it| json!({"name": it, "required": (it == REQUIRED).to_string()}));
    Ok(Reply::ok(
        json!({"name": name, "custom-parameters": Vec::from_iter(parameters)}),
    ))
}

/// The name of the configuration with this UUID.
pub(super) fn name_of(call: &mut Call<'_>, uuid: &str) -> Option<String> {
    let mut found = TYPES
        .get(CONFIGURATION)
        .scan(call, None, "", |it| it["uuid"] == uuid);
    found.pop().map(|(name, _)| name)
}

/// Checks the parameters against the template. The value of a secret one is never read back.
pub(super) fn complete_configuration(
    call: &mut Call<'_>,
    configuration: &mut Value,
) -> Result<(), Error> {
    let known = parameters(call, fields::text(configuration, "storage-template-name"))?;
    let tables = ["user-config-parameters", "user-secret-parameters"];
    let tables = tables.iter().filter_map(|it| configuration[it].as_object());
    if let Some(name) = tables
        .flat_map(|it| it.keys())
        .find(|it| !known.contains(&it.as_str()))
    {
        return Err(call.error(Problem::Malformed(format!(
            "the template has no parameter {name}"
        ))));
    }
    let secrets = configuration
        .get_mut("user-secret-parameters")
        .and_then(Value::as_object_mut);
    for secret in secrets.into_iter().flat_map(|it| it.values_mut()) {
        *secret = "".into();
    }
    Ok(())
}

fn configuration_of(call: &mut Call<'_>, assignment: &Value) -> Value {
    let name = fields::text(assignment, "config");
    TYPES
        .get(CONFIGURATION)
        .read(call, None, name)
        .unwrap_or_default()
}

/// An assignment stays at the version of its configuration that it started with, until it is told to move on.
pub(super) fn follow_version(call: &mut Call<'_>, old: Option<&Value>, assignment: &mut Value) {
    if fields::take(assignment, "updateConfigVersion") == Some(true.into()) || old.is_none() {
        let configuration = configuration_of(call, assignment);
        assignment["channelUuid"] = configuration["uuid"].clone();
        assignment["version"] = configuration["config-version"].clone();
    }
}

pub(super) fn show_assignment(call: &mut Call<'_>, assignment: &mut Value) {
    let newest = &configuration_of(call, assignment)["config-version"];
    assignment["isAssignmentUpgradeAvailable"] = (assignment["version"] != *newest).into();
}

pub(super) fn remove_assignments(call: &mut Call<'_>, configuration: &Value) -> Result<(), Error> {
    if call.maybe("removeAssignments")? == Some(true) {
        let assignments = declared("storage_assignment").stored();
        call.delete_all(assignments, "", |it| {
            it["config"] == configuration["config-name"]
        });
    }
    Ok(())
}
