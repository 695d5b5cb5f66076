//! The files that `az login --service-principal` would leave, for a configuration that runs the user's own Azure CLI.

use serde_json::json;

use super::environment::CLIENT_SECRET;
use super::{CLIENT_ID, SUBSCRIPTION_ID, TENANT_ID};
use crate::{Environment, Setup};

/// The types that run a program, or that are there to hold a provisioner.
const RUN_PROGRAMS: [&str; 3] = ["external", "null_resource", "terraform_data"];

pub(super) fn sign_in(setup: &Setup, environment: &mut Environment, uses_azure: bool) {
    let runs_programs = RUN_PROGRAMS.iter().any(|name| setup.types.contains(*name));
    let asks_for_it = setup
        .values("databricks", "auth_type")
        .any(|it| it == "azure-cli");
    if !(asks_for_it || uses_azure && runs_programs) {
        return;
    }
    let profile = json!({"subscriptions": [{
        "id": SUBSCRIPTION_ID,
        "name": "Example",
        "state": "Enabled",
        "isDefault": true,
        "tenantId": TENANT_ID,
        "environmentName": "AzureCloud",
        "user": {"name": CLIENT_ID, "type": "servicePrincipal"},
    }]});
    let secrets =
        json!([{"client_id": CLIENT_ID, "tenant": TENANT_ID, "client_secret": CLIENT_SECRET}]);
    let files = [
        ("azureProfile.json", profile.to_string()),
        ("service_principal_entries.json", secrets.to_string()),
        (
            "config",
            "[core]\ncollect_telemetry = no\nsurvey_message = no\n".to_owned(),
        ),
        // While this file lists nothing, the CLI looks for its newest release on the internet.
        (
            "versionCheck.json",
            json!({"versions": {"azure-cli": {}}}).to_string(),
        ),
    ];
    environment
        .files
        .extend(files.map(|(name, text)| (format!(".azure/{name}"), text)));
}
