//! Fake credentials for the clients that have none.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

/// What a client has already been given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Setup {
    /// The arguments and nested blocks of each `provider` block, by the provider's name, with the value of those that
    /// are plain strings or booleans. A backend is named like `backend.azurerm`. A provider with no block is missing.
    pub blocks: Vec<(String, BTreeMap<String, Option<String>>)>,
    /// The types of the configuration's resources and data sources.
    pub types: BTreeSet<String>,
    /// The environment variables that the step sets.
    pub variables: BTreeSet<String>,
    /// Where the fakes answer plain HTTP, for a client that would pass the proxy by.
    pub url: Option<String>,
}

impl Setup {
    /// Whether any block of this provider has any of these arguments.
    pub fn has_argument(&self, provider: &str, arguments: &[&str]) -> bool {
        self.blocks_of(provider).any(|block| {
            arguments
                .iter()
                .any(|argument| block.contains_key(*argument))
        })
    }

    /// The strings that this provider's blocks give for an argument.
    pub fn values<'a>(
        &'a self,
        provider: &'a str,
        argument: &'a str,
    ) -> impl Iterator<Item = &'a str> {
        self.blocks_of(provider)
            .filter_map(move |block| block.get(argument)?.as_deref())
    }

    /// Whether the step sets any of these variables.
    pub fn has_variable(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.variables.contains(*name))
    }

    fn blocks_of<'a>(
        &'a self,
        provider: &'a str,
    ) -> impl Iterator<Item = &'a BTreeMap<String, Option<String>>> {
        self.blocks
            .iter()
            .filter(move |(name, _)| name == provider)
            .map(|(_, block)| block)
    }
}

/// What a client needs to reach the fakes. The step's own variables win over these.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Environment {
    /// Environment variables.
    pub variables: BTreeMap<String, String>,
    /// Files, by their path under the client's home folder.
    pub files: BTreeMap<String, String>,
}

impl Environment {
    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }
}

/// What a provider's own acceptance tests want beyond credentials. `squall exec` sets it up for each test binary.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SuiteSetup {
    /// Environment variables. The user's own win over these, and these over the cloud's usual ones.
    pub variables: BTreeMap<String, String>,
    /// Objects that the tests expect to exist, each as its kind and the other keys of a `[[given]]`.
    pub objects: Vec<(String, Map<String, Value>)>,
}

impl SuiteSetup {
    /// Sets a variable. `${token:KIND}` in the value becomes a fresh credential.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    /// Adds an object, with the keys of a `[[given]]` as a JSON object.
    pub fn give(&mut self, kind: &str, fields: Value) {
        let fields = fields.as_object().cloned().unwrap_or_default();
        self.objects.push((kind.to_owned(), fields));
    }
}
