//! Fake Azure.

use crate::{Catalog, Cloud};

/// Fake Azure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Azure;

impl Cloud for Azure {
    fn name(&self) -> &str {
        "azure"
    }

    fn catalog(&self) -> Catalog {
        Catalog::default()
    }
}
