//! Fake AWS.

use crate::{Catalog, Cloud};

/// Fake AWS.
#[derive(Clone, Copy, Debug, Default)]
pub struct Aws;

impl Cloud for Aws {
    fn name(&self) -> &str {
        "aws"
    }

    fn catalog(&self) -> Catalog {
        Catalog::default()
    }
}
