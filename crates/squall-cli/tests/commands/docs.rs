//! Runs the commands in the README and in `docs/`.
//!
//! A code block that follows the line `<!-- run -->` is run by bash, and must succeed. After `<!-- run: exit 1 -->` it
//! must end with that code. After `<!-- file: PATH -->` it is written to that file, and after `<!-- append: PATH -->`
//! added to it. A page's blocks run in order, in one shell and a folder of their own. `scenarios`, `snapshots` and
//! `examples` are linked in for a page whose commands name them, and `SQUALL_URL` is that of a `squall serve`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use squall::Cancel;
use squall::process::Job;

use crate::place::Place;

const SERVED: &str = r#"
squall serve --json > ../served 2> /dev/null & until [ -s ../served ]; do sleep 0.05; done
export SQUALL_URL=$(sed -n 's/.*"SQUALL_URL": "\(.*\)".*/\1/p' ../served)
curl() { command curl --fail --noproxy 127.0.0.1 "$@"; }
"#;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The marked blocks of a page, as one script.
fn script(page: &str) -> String {
    let (mut lines, mut script) = (page.lines(), String::new());
    while let Some(line) = lines.next() {
        let Some(marker) = line.strip_prefix("<!-- ").and_then(|line| line.strip_suffix(" -->")) else { continue };
        let (verb, detail) = marker.split_once(": ").unwrap_or((marker, ""));
        if !["run", "file", "append"].contains(&verb) {
            continue;
        }
        assert!(lines.next().is_some_and(|fence| fence.starts_with("```")), "no code block follows {line}");
        let block: String = lines.by_ref().take_while(|line| *line != "```").flat_map(|line| [line, "\n"]).collect();
        script += &match (verb, detail.strip_prefix("exit ")) {
            ("run", None) => block,
            ("run", Some(code)) => format!("code=0; {{\n{block}}} || code=$?; [ $code = {code} ]\n"),
            ("file", _) => format!("mkdir -p \"$(dirname {detail})\"; cat > {detail} <<'END'\n{block}END\n"),
            _ => format!("cat >> {detail} <<'END'\n\n{block}END\n"),
        };
    }
    script
}

fn run(page: &Path, script: &str) {
    let place = Place::new();
    for folder in ["scenarios", "snapshots", "examples"] {
        if script.contains(" scenarios") || script.contains(" examples") {
            std::os::unix::fs::symlink(root().join(folder), place.path(folder)).unwrap();
        }
    }
    let mut command = place.command(&format!("{SERVED}set -x\n{script}"));
    let log = File::create(place.path("../log")).unwrap();
    command.stdout(log.try_clone().unwrap()).stderr(log);
    // As a job, so that what it leaves in the background ends with it.
    let exit = Job::new(command, &Cancel::default()).run().unwrap();
    assert_eq!(exit.code, 0, "{}\n{}", page.display(), place.read("../log"));
}

#[test]
fn the_commands_in_the_docs_work() {
    let docs = walkdir::WalkDir::new(root().join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let pages = docs.chain([root().join("README.md")]).filter(|page| page.extension() == Some("md".as_ref()));
    let scripts = pages.filter_map(|page| Some((script(&fs::read_to_string(&page).ok()?), page)));
    let scripts: Vec<_> = scripts.filter(|(script, _)| !script.is_empty()).collect();
    assert!(scripts.iter().any(|(script, _)| script.contains("squall init")), "the first scenario is not run");
    std::thread::scope(|scope| scripts.iter().for_each(|(script, page)| _ = scope.spawn(|| run(page, script))));
}

#[test]
fn every_command_and_flag_is_in_the_reference() {
    let (place, reference) = (Place::new(), fs::read_to_string(root().join("docs/commands.md")).unwrap());
    let listed = |command: &str| -> Vec<String> {
        let help = place.run(&format!("squall {command} -h")).stdout;
        let entries = help.lines().filter(|line| line.starts_with("  ") && !line.starts_with("       "));
        let names = entries.filter_map(|line| line.split_whitespace().find(|word| !word.ends_with(',')));
        names.filter(|name| !["help", "--help", "--version"].contains(name)).map(str::to_owned).collect()
    };
    let (mut pending, mut missing) = (listed(""), Vec::new());
    assert!(pending.contains(&"doctor".to_owned()), "{pending:?}");
    while let Some(command) = pending.pop() {
        missing.extend(Some(format!("squall {command}")).filter(|line| !reference.contains(line)));
        // These have pages of their own.
        if ["replay", "explore", "bisect"].contains(&command.as_str()) {
            continue;
        }
        for name in listed(&command).into_iter().filter(|name| !name.starts_with(['<', '['])) {
            match name.starts_with("--") {
                true => missing.extend((!reference.contains(&name)).then(|| format!("{command} {name}"))),
                false => pending.push(format!("{command} {name}")),
            }
        }
    }
    assert_eq!(missing, [""; 0]);
}
