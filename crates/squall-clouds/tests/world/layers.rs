//! The framework knows no cloud, a cloud uses only what the crate exports, and no imports form a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use squall_clouds::Clouds;
use walkdir::WalkDir;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

/// Each Rust file under a folder of `src`, by its path within the folder, with its code but not its comments.
fn code_under(folder: &str) -> Vec<(PathBuf, String)> {
    let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
    let files = WalkDir::new(source(folder))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let code: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(|path| {
            let text = fs::read_to_string(&path).unwrap();
            let within = path.strip_prefix(source(folder)).unwrap().to_owned();
            (within, comment.replace_all(&text, "").into_owned())
        })
        .collect();
    assert!(!code.is_empty(), "there is no code in src/{folder}");
    code
}

fn cloud_names() -> Vec<String> {
    let clouds = Clouds::builtin();
    clouds.catalogs().map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn the_framework_names_no_cloud_and_imports_only_from_itself() {
    let cloud = Regex::new(&format!(r"(?i)\b({})(\b|_)", cloud_names().join("|"))).unwrap();
    for (path, code) in code_under("framework") {
        assert_eq!(cloud.find(&code).map(|it| it.as_str()), None, "in {path:?}");
        let outside = code.replace("crate::framework::", "").contains("crate::");
        assert!(
            !outside,
            "{path:?} must import from `super` or `crate::framework`"
        );
    }
}

#[test]
fn a_cloud_uses_only_what_the_crate_exports() {
    let module = Regex::new(r"crate::([a-z_]+)::").unwrap();
    for name in cloud_names() {
        for (path, code) in code_under(&name) {
            for found in module.captures_iter(&code) {
                let is_exported = ["fields", "table"].contains(&&found[1]);
                assert!(
                    is_exported || found[1] == name,
                    "{} in {name}/{path:?}",
                    &found[0]
                );
            }
        }
    }
}

#[test]
fn the_modules_of_the_framework_form_no_cycle() {
    let sibling = Regex::new(r"(?:super|framework)::([a-z_]+)").unwrap();
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for (path, code) in code_under("framework") {
        let first = Path::new(path.iter().next().unwrap());
        let module = first.file_stem().unwrap().to_string_lossy();
        let used = sibling
            .captures_iter(&code)
            .map(|found| found[1].to_owned());
        let others: Vec<_> = used.filter(|name| *name != module).collect();
        imports
            .entry(module.into_owned())
            .or_default()
            .extend(others);
    }
    assert!(imports["world"].contains("clouds"));
    // Takes away, one by one, the modules that import none of those that are left.
    while let Some(leaf) = imports
        .iter()
        .find(|(_, used)| used.iter().all(|name| !imports.contains_key(name)))
        .map(|(module, _)| module.clone())
    {
        imports.remove(&leaf);
    }
    assert_eq!(imports, BTreeMap::new());
}
