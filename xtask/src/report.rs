//! Reads what squall prints with `--json`.

use anyhow::{Context, Result};
use serde_json::Value;

/// The document in a command's output. If there is none, the error is what the command said on stderr.
pub fn document(stdout: &[u8], stderr: &[u8]) -> Result<Value> {
    let said = || format!("no JSON was printed: {}", String::from_utf8_lossy(stderr));
    serde_json::from_slice(stdout).with_context(said)
}

/// The cases in the output of `squall run --json`.
pub fn cases(stdout: &[u8], stderr: &[u8]) -> Result<Vec<Value>> {
    let cases = document(stdout, stderr)?["cases"].take();
    serde_json::from_value(cases).context("the report has no cases")
}
