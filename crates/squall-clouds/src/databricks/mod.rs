//! Fake Databricks.

use crate::{Catalog, Cloud};

/// Fake Databricks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Databricks;

impl Cloud for Databricks {
    fn name(&self) -> &str {
        "databricks"
    }

    fn catalog(&self) -> Catalog {
        Catalog::default()
    }
}
