//! Fake IBM Cloud.

use crate::{Catalog, Cloud};

/// Fake IBM Cloud.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ibm;

impl Cloud for Ibm {
    fn name(&self) -> &str {
        "ibm"
    }

    fn catalog(&self) -> Catalog {
        Catalog::default()
    }
}
