//! Credentials for the providers and the backend, which all read the same `ARM_` variables.

use super::ci::GITHUB_REQUEST_URL;
use super::imds::TOKEN_PATH;
use super::{CLIENT_ID, SUBSCRIPTION_ID, TENANT_ID, cli};
use crate::{Environment, Setup};

pub(super) const CLIENT_SECRET: &str = "fake-client-secret";

const CLIENTS: [&str; 4] = ["azapi", "azuread", "azurerm", "backend.azurerm"];

/// A secret wins over OIDC and managed identity, so one is only added where no client has asked for those.
pub(super) fn add_credentials(setup: &Setup, environment: &mut Environment) {
    let has_block = |name: &str| setup.blocks.iter().any(|(block, _)| block == name);
    let uses_azure = CLIENTS.into_iter().any(has_block);
    cli::sign_in(setup, environment, uses_azure);
    // The Databricks provider reads these variables too, and refuses to choose between two kinds of credential.
    if has_block("databricks") && !uses_azure {
        return;
    }
    let given = |argument: &str| {
        let in_block = |client: &str| {
            setup.has_argument(client, &[argument])
                && !setup.values(client, argument).any(|value| value == "false")
        };
        CLIENTS.into_iter().any(in_block)
            || setup.has_variable(&[&format!("ARM_{}", argument.to_uppercase())])
    };
    environment.set("ARM_TENANT_ID", TENANT_ID);
    environment.set("ARM_SUBSCRIPTION_ID", SUBSCRIPTION_ID);
    // These clients pass the proxy by when they ask for a managed identity's token.
    setup
        .url
        .iter()
        .for_each(|url| environment.set("ARM_MSI_ENDPOINT", format!("{url}{TOKEN_PATH}")));
    if given("use_msi") {
        return environment.set("ARM_USE_MSI", "true");
    }
    if !given("client_id_file_path") {
        environment.set("ARM_CLIENT_ID", CLIENT_ID);
    }
    if given("use_oidc") {
        environment.set("ARM_USE_OIDC", "true");
        let has_issuer =
            setup.has_variable(&["ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"]);
        if !has_issuer
            && !["oidc_token", "oidc_token_file_path", "oidc_request_url"]
                .into_iter()
                .any(given)
        {
            environment.set("ACTIONS_ID_TOKEN_REQUEST_URL", GITHUB_REQUEST_URL);
            environment.set("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "fake-request-token");
        }
    } else if !given("client_secret_file_path") {
        environment.set("ARM_CLIENT_SECRET", CLIENT_SECRET);
    }
}
