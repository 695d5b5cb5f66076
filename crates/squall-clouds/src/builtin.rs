//! The clouds that come with squall.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::{Cloud, Clouds, Provider, SuiteSetup};

/// A cloud, and the terraform providers that call it.
type Row = (fn() -> Arc<dyn Cloud>, &'static [Provider]);

/// One row for each cloud, in the order in which they are asked about a request.
const TABLE: &[Row] = &[
    (|| Arc::new(crate::aws::Aws), crate::aws::PROVIDERS),
    (|| Arc::new(crate::azure::Azure), crate::azure::PROVIDERS),
    (
        || Arc::new(crate::databricks::Databricks),
        crate::databricks::PROVIDERS,
    ),
    (|| Arc::new(crate::ibm::Ibm), crate::ibm::PROVIDERS),
];

impl Provider {
    /// The providers of the built-in clouds.
    pub fn builtin() -> impl Iterator<Item = &'static Self> + Clone {
        TABLE.iter().flat_map(|(_, providers)| *providers)
    }

    /// The provider of a built-in cloud that has this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::builtin().find(|provider| provider.name() == name)
    }
}

impl SuiteSetup {
    /// What the tests of the provider with this name want. `given` holds the variables that the user has set.
    pub fn of(provider: &str, given: &BTreeMap<String, String>) -> Self {
        let mut setup = Self::default();
        match Provider::named(provider) {
            Some(provider) => (provider.acceptance_tests)(given, &mut setup),
            None if provider == "azurerm" => crate::azure::azurerm_suite::set_up(&mut setup),
            None => {}
        }
        setup
    }
}

impl Clouds {
    /// The clouds that come with squall: AWS, Azure, Databricks and IBM Cloud.
    pub fn builtin() -> Self {
        static BUILTIN: LazyLock<Clouds> =
            LazyLock::new(|| Clouds::of(TABLE.iter().map(|(cloud, _)| cloud()).collect()));
        BUILTIN.clone()
    }
}

impl Default for Clouds {
    fn default() -> Self {
        Self::builtin()
    }
}
