//! Finds, installs and caches terraform, OpenTofu and providers for squall.
