//! Searches for the faults that break a configuration, and bisects releases.
