//! The `terraform` and `provider` blocks: the report's settings that bear on retries, and none of its credentials.

use std::collections::BTreeSet;

use squall::clouds::{AccountApi, Provider};

use super::Configuration;
use super::block::{Block, quoted};
use super::uses::Uses;
use super::vet::has;
use crate::incident::Backend;
use crate::redact::SECRET;
use crate::report::Address;
use crate::served;
use crate::text::listed;

const BACKEND_SETTINGS: &str = "use_oidc use_azuread_auth snapshot";

/// The source of a provider that a fake serves.
pub(crate) fn source(name: &str) -> Option<&'static str> {
    served::provider(name).map(|provider| provider.source)
}

fn is_literal(value: &str) -> bool {
    re!(r#"^(?:"[\w./-]+"|\d+|true|false)$"#).is_match(value)
}

fn at_account(provider: &mut Block, api: &AccountApi) {
    provider.set("host", quoted(&format!("https://{}", api.host)));
    provider.set("account_id", quoted(api.account_id));
}

/// Makes a provider sign in with a credential that expires.
fn sign_in_briefly(provider: &mut Block) {
    let Some(facts) = served::provider(provider.label(0)) else {
        return;
    };
    let settings = facts.expiring_sign_in.replace("SECRET", SECRET);
    let parsed = Block::parse(&format!("provider {{\n{settings}\n}}"), None);
    for sign_in in parsed.expect("the settings parse").0 {
        for argument in sign_in.arguments {
            provider.set(&argument.name, argument.value);
        }
        if provider.blocks.is_empty() {
            provider.blocks = sign_in.blocks;
        }
    }
}

impl Configuration {
    pub(super) fn add_reported_provider(&mut self, reported: Block) {
        let Some(facts) = served::provider(reported.label(0)) else {
            return self.note(format!(
                "dropped {}: no fake serves that provider",
                reported.title()
            ));
        };
        let mut block = Block {
            line: reported.line,
            ..Block::new("provider", &[facts.name()])
        };
        let (kept, dropped): (Vec<_>, Vec<_>) = reported
            .arguments
            .iter()
            .partition(|it| facts.kept_settings.contains(&&*it.name) && is_literal(&it.value));
        block.arguments.extend(kept.into_iter().cloned());
        if reported
            .blocks
            .iter()
            .any(|inner| inner.keyword == "assume_role")
            || reported.get("client_id").is_some()
        {
            sign_in_briefly(&mut block);
        }
        let account = reported
            .get("host")
            .map_or(reported.get("account_id").is_some(), |host| {
                host.contains("account")
            });
        if let Some(api) = facts.account_api.filter(|_| account) {
            at_account(&mut block, &api);
        }
        if !dropped.is_empty() {
            let names = listed(
                dropped
                    .iter()
                    .map(|argument| format!("`{}`", argument.name)),
            );
            self.note(format!(
                "dropped {names} of {}: squall points the provider at its fake",
                reported.title()
            ));
        }
        if !self
            .providers
            .iter()
            .any(|old| old.labels == block.labels && old.get("alias") == block.get("alias"))
        {
            self.providers.push(block);
        }
    }

    /// Keeps state in a fake, for a report about the backend.
    pub(super) fn use_backend(&mut self, kind: Backend) {
        self.backend = Some(match kind {
            Backend::Azurerm => self.azurerm_backend(),
            Backend::S3 => self.s3_backend(),
        });
    }

    fn s3_backend(&self) -> Block {
        let reported = self.backends.iter().find(|block| block.label(0) == "s3");
        let mut backend = Block::new("backend", &["s3"])
            .with("bucket", quoted("example-state"))
            .with("key", quoted("terraform.tfstate"))
            .with("region", quoted("us-east-1"));
        backend.line = reported.and_then(|it| it.line);
        let has_setting = |name: &str| reported.is_some_and(|it| it.get(name).is_some());
        let has_file =
            has_setting("use_lockfile") || re!("PreconditionFailed|tflock").is_match(&self.error);
        if has_file {
            backend.set("use_lockfile", "true");
        }
        if has_setting("dynamodb_table") || !has_file {
            backend.set("dynamodb_table", quoted("locks"));
        }
        let retries = reported.and_then(|it| it.get("max_retries"));
        if let Some(retries) = retries.filter(|it| is_literal(it)) {
            backend.set("max_retries", retries);
        }
        backend
    }

    fn azurerm_backend(&self) -> Block {
        let reported = self
            .backends
            .iter()
            .find(|block| block.label(0) == "azurerm");
        let mut backend = Block {
            line: reported.and_then(|it| it.line),
            ..Block::new("backend", &["azurerm"])
        };
        let places = [
            "resource_group_name",
            "storage_account_name",
            "container_name",
            "key",
        ];
        for (name, default) in
            places
                .into_iter()
                .zip(["state", "examplestate", "tfstate", "terraform.tfstate"])
        {
            let own = reported
                .and_then(|it| it.get(name))
                .filter(|it| re!(r#"^"[a-z\d][a-z\d./-]{2,23}"$"#).is_match(it));
            backend.set(name, own.map_or_else(|| quoted(default), str::to_owned));
        }
        let settings = reported.iter().flat_map(|it| &it.arguments);
        backend.arguments.extend(
            settings
                .filter(|it| has(BACKEND_SETTINGS, &it.name) && is_literal(&it.value))
                .cloned(),
        );
        // A backend that signs in to fetch the account's keys says so in its errors.
        let signs_in = re!("AADSTS|Assertion").is_match(&self.error);
        if signs_in
            && backend.get("use_azuread_auth").is_none()
            && !re!("(?i)storage account").is_match(&self.error)
        {
            backend.set("use_azuread_auth", "true");
        }
        backend
    }

    /// Makes the clients of this cloud sign in with a credential that expires.
    pub fn sign_in_briefly(&mut self, cloud: &str) {
        self.providers = self.provider_blocks();
        self.providers
            .iter_mut()
            .filter(|it| it.label(0) == cloud)
            .for_each(sign_in_briefly);
    }

    /// Gives the subject a provider of its own, which assumes a role that the run makes.
    pub(super) fn assume_new_role(&mut self) {
        let role = Address::new(false, "aws_iam_role", "assumed");
        let subject = self.subject.as_ref().filter(|it| it.provider() == "aws");
        let (Some(index), Some(block)) = (
            subject.and_then(|it| self.position(it)),
            self.example(&role),
        ) else {
            return;
        };
        self.blocks[index].set("provider", "aws.assumed");
        self.blocks[index].set("depends_on", format!("[{role}]"));
        self.blocks.push(block);
        let mut provider = Block::new("provider", &["aws"]).with("alias", quoted("assumed"));
        provider
            .blocks
            .push(Block::new("assume_role", &[]).with("role_arn", format!("{role}.arn")));
        self.providers.push(provider);
        self.note(format!("added `{role}`, and a provider that assumes it"));
    }

    /// The names of the providers of fakes that it uses.
    pub fn provider_names(&self) -> BTreeSet<&'static str> {
        let used = |name: &&str| {
            self.blocks
                .iter()
                .any(|block| block.label(0).split('_').next() == Some(name))
        };
        served::providers()
            .map(Provider::name)
            .filter(used)
            .collect()
    }

    /// A block for each provider configuration that is used.
    pub(super) fn provider_blocks(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for (user, address) in self
            .blocks
            .iter()
            .filter_map(|block| Some((block, block.address()?)))
        {
            let name = address.provider();
            let chosen = user
                .get("provider")
                .and_then(|it| Uses::of(it).references.pop());
            let alias = chosen.map(|reference| quoted(reference.part(1)));
            let same =
                |block: &Block| block.label(0) == name && block.get("alias") == alias.as_deref();
            let Some(facts) = served::provider(name) else {
                continue;
            };
            if !blocks.iter().any(same) {
                let mut block = self
                    .providers
                    .iter()
                    .find(|it| same(it))
                    .cloned()
                    .unwrap_or(Block::new("provider", &[name]));
                alias.iter().for_each(|alias| block.set("alias", alias));
                for (setting, text) in facts.default_settings {
                    if block.get(setting).is_none() {
                        block.set(setting, quoted(text));
                    }
                }
                if facts.cloud == "azure"
                    && re!("ManagedIdentityAuthorizer|169.254.169.254").is_match(&self.error)
                {
                    block.set("use_msi", "true");
                }
                if name == "azurerm" && block.blocks.is_empty() {
                    block.blocks.push(Block::new("features", &[]));
                }
                blocks.push(block);
            }
            if let Some(api) = &facts.account_api
                && address.kind.starts_with(api.type_prefix)
            {
                blocks
                    .iter_mut()
                    .filter(|block| same(block))
                    .for_each(|block| at_account(block, api));
            }
        }
        blocks
    }

    pub(super) fn terraform_block(&self) -> Block {
        let mut required = Block::new("required_providers", &[]);
        for name in self.provider_names() {
            required.set(
                name,
                format!(
                    "{{ source = {} }}",
                    quoted(source(name).unwrap_or_default())
                ),
            );
        }
        let required = Some(required).filter(|block| !block.arguments.is_empty());
        Block {
            blocks: required.into_iter().chain(self.backend.clone()).collect(),
            ..Block::new("terraform", &[])
        }
    }
}
