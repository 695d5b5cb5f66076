//! A host and a credential for the provider blocks that have none.

use std::collections::{BTreeMap, BTreeSet};

use super::{ACCOUNT_HOST, ACCOUNT_ID, WORKSPACE_HOST, auth};
use crate::{Environment, Setup};

const PROVIDER: &str = "databricks";
const TOKEN: &str = "dapi-squall";

/// The arguments of a `provider` block.
type Block = BTreeMap<String, Option<String>>;

/// A way to sign in.
struct Method {
    /// Its `auth_type`, if it has just one.
    auth_type: Option<&'static str>,
    /// The arguments and the variables that choose it.
    arguments: &'static [&'static str],
    variables: &'static [&'static str],
    /// What a block that has no credential signs in with.
    defaults: &'static [(&'static str, &'static str)],
}

const ENTRA: Method = Method {
    auth_type: None,
    arguments: &["azure_client_id", "azure_client_secret", "azure_use_msi"],
    variables: &[],
    defaults: &[],
};

const METHODS: [Method; 4] = [
    Method {
        auth_type: Some("pat"),
        arguments: &["token", "profile"],
        variables: &["DATABRICKS_TOKEN"],
        defaults: &[("DATABRICKS_TOKEN", TOKEN)],
    },
    Method {
        auth_type: Some("oauth-m2m"),
        arguments: &["client_id", "client_secret"],
        variables: &["DATABRICKS_CLIENT_ID", "DATABRICKS_CLIENT_SECRET"],
        defaults: &[
            ("DATABRICKS_CLIENT_ID", auth::CLIENT_ID),
            ("DATABRICKS_CLIENT_SECRET", "squall"),
        ],
    },
    Method {
        auth_type: Some("basic"),
        arguments: &["username", "password"],
        variables: &["DATABRICKS_USERNAME", "DATABRICKS_PASSWORD"],
        defaults: &[
            ("DATABRICKS_USERNAME", super::USER_NAME),
            ("DATABRICKS_PASSWORD", "squall"),
        ],
    },
    ENTRA,
];

/// Variables reach every block, and the provider refuses a block with two ways to sign in. So a bare block gets the
/// way that the others use. If they differ it gets the default profile, which only a block with no host reads.
pub(super) fn add_credentials(setup: &Setup, environment: &mut Environment) {
    let chosen = |method: &&Method| {
        setup.has_argument(PROVIDER, method.arguments)
            || setup.has_variable(method.variables)
            || setup
                .values(PROVIDER, "auth_type")
                .any(|name| Some(name) == method.auth_type)
            || method.auth_type.is_none()
                && setup
                    .values(PROVIDER, "auth_type")
                    .any(|name| name.starts_with("azure"))
    };
    let method = match METHODS.iter().filter(chosen).collect::<Vec<_>>()[..] {
        [] => Some(&METHODS[0]),
        [only] => Some(only),
        _ => None,
    };
    if let Some(method) = method {
        method
            .defaults
            .iter()
            .for_each(|(name, value)| environment.set(name, *value));
        // Without it, the `ARM_*` variables of the Azure providers would count as a second way.
        method
            .auth_type
            .iter()
            .for_each(|name| environment.set("DATABRICKS_AUTH_TYPE", *name));
    }

    let at_account = is_for_account(setup);
    if at_account || names_account_host(setup) {
        environment.set("DATABRICKS_ACCOUNT_ID", ACCOUNT_ID);
    }
    let mut host = format!(
        "https://{}",
        if at_account {
            ACCOUNT_HOST
        } else {
            WORKSPACE_HOST
        }
    );
    // The provider signs in through Entra ID only at a host in Azure.
    if method.is_some_and(|it| it.arguments == ENTRA.arguments) {
        host = host.replace("cloud.databricks.com", "azuredatabricks.net");
    }

    let has_any =
        |block: &Block, names: &[&str]| names.iter().any(|name| block.contains_key(*name));
    let signs_in = |block: &Block| {
        block.contains_key("auth_type") || METHODS.iter().any(|it| has_any(block, it.arguments))
    };
    let has_variables = METHODS.iter().any(|it| setup.has_variable(it.variables));
    let by_profile = method.is_none() && !has_variables && !without_host(setup).any(signs_in);
    let profiles = setup
        .values(PROVIDER, "profile")
        .filter(|name| !name.contains(['\n', ']']));
    let profiles = BTreeSet::from_iter(profiles.chain(by_profile.then_some("DEFAULT")));
    if !profiles.is_empty() {
        let sections = profiles
            .iter()
            .map(|name| format!("[{name}]\nhost = {host}\ntoken = {TOKEN}\n"));
        environment
            .files
            .insert(".databrickscfg".to_owned(), sections.collect());
    }
    // A block that signs in through Entra ID can ask Resource Manager for its host, and a variable would preempt that.
    let asks_for_host = without_host(setup).any(|block| {
        has_any(block, ENTRA.arguments) && block.contains_key("azure_workspace_resource_id")
    });
    if !asks_for_host && !by_profile {
        environment.set("DATABRICKS_HOST", host);
    }
}

fn blocks(setup: &Setup) -> impl Iterator<Item = &Block> {
    let own = setup.blocks.iter().filter(|(name, _)| name == PROVIDER);
    own.map(|(_, block)| block)
}

fn without_host(setup: &Setup) -> impl Iterator<Item = &Block> {
    blocks(setup).filter(|block| !block.contains_key("host"))
}

fn names_account_host(setup: &Setup) -> bool {
    setup
        .values(PROVIDER, "host")
        .any(|host| host.contains("accounts."))
}

/// Whether a block with no host is meant for the account: it has the account's id, or the configuration has resources
/// of the account and no other block for them.
fn is_for_account(setup: &Setup) -> bool {
    let uses_account = setup
        .types
        .iter()
        .any(|name| name.starts_with("databricks_mws_"));
    let has_account_block =
        names_account_host(setup) || setup.has_argument(PROVIDER, &["account_id"]);
    let has_a_bare_one = blocks(setup).count() <= 1 || without_host(setup).count() > 0;
    without_host(setup).any(|block| block.contains_key("account_id"))
        || uses_account
            && !has_account_block
            && has_a_bare_one
            && !setup.has_variable(&["DATABRICKS_HOST"])
}
