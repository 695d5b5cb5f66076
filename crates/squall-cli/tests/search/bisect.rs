//! The cache here holds the real azuread 2.53.1 and 3.8.0 under several numbers each, and stand-ins that do not start.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use squall::Cancel;
use squall::toolchain::{Spec, Toolchain};

use crate::{APPLICATION, check, pick, project, squall};

const LOST_REPLY: &str = "[[fault]]\non = 'azure.graph.CreateApplication'\ndo = 'eof'\nafter_write = true\ntimes = 1";

#[test]
fn it_names_the_release_that_changes_the_outcome_and_skips_those_that_cannot_run() {
    let folder = project(&[("it/scenario.toml", LOST_REPLY), ("it/main.tf", APPLICATION)]);
    let (real, cache) =
        (Toolchain::from_env().unwrap().quiet(), Toolchain::new(folder.path().join("cache"), Vec::new()));
    let release = |tool: &str, number: &str, runs: Option<&str>| {
        let (tool, script, cancel) = (tool.parse().unwrap(), folder.path().join("script"), Cancel::default());
        let program = runs.map(|version| real.get(&tool, &version.parse::<Spec>().unwrap(), &cancel).unwrap().path);
        let line = program.map_or("exit 1".to_owned(), |program| format!("exec '{}' \"$@\"", program.display()));
        fs::write(&script, format!("#!/bin/sh\n{line}\n")).unwrap();
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        cache.add(&tool, &number.parse().unwrap(), &script, &cancel).unwrap();
    };
    release("terraform", "1.15.5", Some("1.15.5"));
    let (old, new) = (Some("2.53.1"), Some("3.8.0"));
    for (number, runs) in [("1.0.0", None), ("1.1.0", old), ("1.2.0", old), ("1.3.0", None), ("1.4.0", new)] {
        release("hashicorp/azuread", number, runs);
    }
    let bisect = |words: &str| {
        let mut command = squall(&folder, &format!("bisect it --json {words}"));
        command.env("SQUALL_CACHE", cache.folder()).env("SQUALL_SOURCES", "none").output()
    };

    let said = ["hashicorp/azuread 1.4.0 is the first release", "may also be in 1.3.0"];
    let report = check(bisect("--provider azuread --from 9.0.0 --to v1.0.0"), 0, &said);
    assert_eq!(
        pick(&json!([report["change"]["before"], report["change"]["after"]]), &["version", "outcome"]),
        json!([["1.2.0", "apply succeeds (duplicate)"], ["1.4.0", "apply fails (orphan)"]])
    );
    assert_eq!(pick(&report["releases"], &["version", "skipped"])[0], json!(["1.0.0", true]));

    assert!(check(bisect("--provider azuread --from 1.1.0 --to 1.2.0"), 1, &["no change"])["change"].is_null());
    check(bisect("--terraform --from 1.0.0 --to 2.0.0"), 3, &["the sources offer 1"]);
    check(bisect("--provider azuread --from 1.1 --to 1.2.0"), 2, &["all three parts"]);
}
