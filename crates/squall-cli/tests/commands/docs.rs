//! Runs the commands in the README and in `docs/`.
//!
//! A code block that follows the line `<!-- run -->` is run by bash, and must succeed. After `<!-- run: in FOLDER -->`
//! it runs there. After `<!-- run: exit 1 -->` each of its commands must end with that code. In a `console` block the
//! commands start with `$ `, and each other line must be printed, with anything in place of `…`.
//!
//! After `<!-- file: PATH -->` a block is written to that file, and after `<!-- append: PATH -->` added to it.
//!
//! A page's blocks run in order, in one shell and a folder of their own. `scenarios`, `snapshots`, `examples` and
//! `squalltest` are linked in for a page whose commands name any, and `SQUALL_URL` is that of a `squall serve`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use squall::Cancel;
use squall::process::Job;
use wildmatch::WildMatchPattern;

use crate::place::Place;

const SERVED: &str = r#"
squall serve --json > ../served 2> /dev/null & until [ -s ../served ]; do sleep 0.05; done
export SQUALL_URL=$(sed -n 's/.*"SQUALL_URL": "\(.*\)".*/\1/p' ../served)
curl() { command curl --fail --noproxy 127.0.0.1 "$@"; }
"#;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .canonicalize()
        .unwrap()
}

/// The marked blocks of a page.
#[derive(Default)]
struct Script {
    text: String,
    /// What the page says that the commands print.
    shown: Vec<String>,
}

impl Script {
    fn of(page: &str) -> Self {
        let (mut lines, mut script) = (page.lines(), Self::default());
        while let Some(line) = lines.next() {
            let Some(marker) = line
                .strip_prefix("<!-- ")
                .and_then(|line| line.strip_suffix(" -->"))
            else {
                continue;
            };
            let (verb, detail) = marker.split_once(": ").unwrap_or((marker, ""));
            if !["run", "file", "append"].contains(&verb) {
                continue;
            }
            let opening = lines.next().filter(|fence| fence.starts_with("```"));
            let opening = opening.unwrap_or_else(|| panic!("no code block follows {line}"));
            let fence = opening.trim_end_matches(|it| it != '`');
            let mut block: Vec<_> = lines.by_ref().take_while(|line| *line != fence).collect();
            if opening.ends_with("console") {
                script.shown.extend(
                    block
                        .iter()
                        .filter(|line| !line.starts_with("$ "))
                        .map(|line| line.to_string()),
                );
                block = block
                    .iter()
                    .filter_map(|line| line.strip_prefix("$ "))
                    .collect();
            }
            script.add(verb, detail, &block);
        }
        script
    }

    fn add(&mut self, verb: &str, detail: &str, lines: &[&str]) {
        let block = lines.join("\n");
        self.text += &match (verb, detail.split_once(' ')) {
            ("run", None) if detail.is_empty() => format!("{block}\n"),
            ("run", Some(("in", folder))) => format!("(cd {folder}\n{block}\n)\n"),
            ("run", Some(("exit", code))) => lines
                .iter()
                .map(|line| format!("code=0; {{ {line}\n}} || code=$?; [ $code = {code} ]\n"))
                .collect(),
            ("file", _) => {
                format!("mkdir -p \"$(dirname {detail})\"; cat > {detail} <<'END'\n{block}\nEND\n")
            }
            ("append", _) => format!("cat >> {detail} <<'END'\n\n{block}\nEND\n"),
            _ => panic!("`{verb}: {detail}` is no marker"),
        };
    }

    /// Fails with what went wrong, and all that was printed.
    fn run(&self) -> Result<(), String> {
        let place = Place::new();
        for folder in ["scenarios", "snapshots", "examples", "squalltest"] {
            if self.text.contains(" scenarios") || self.text.contains(" examples") {
                std::os::unix::fs::symlink(root().join(folder), place.path(folder)).unwrap();
            }
        }
        let mut command = place.command(&format!("{SERVED}set -x\n{}", self.text));
        let log = File::create(place.path("../log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        // As a job, so that what it leaves in the background ends with it.
        let exit = Job::new(command, &Cancel::default()).run().unwrap();
        let log = place.read("../log");
        let is_printed = |shown: &&String| {
            let pattern = WildMatchPattern::<'…', '\0'>::new(shown);
            log.lines().any(|line| pattern.matches(line.trim_end()))
        };
        match self.shown.iter().find(|shown| !is_printed(shown)) {
            _ if exit.code != 0 => Err(format!("exit {}\n{log}", exit.code)),
            Some(shown) => Err(format!("`{shown}` is not printed\n{log}")),
            None => Ok(()),
        }
    }
}

#[test]
fn the_commands_in_the_docs_work() {
    let docs = walkdir::WalkDir::new(root().join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let pages = docs
        .chain([root().join("README.md")])
        .filter(|page| page.extension() == Some("md".as_ref()));
    let scripts = pages.map(|page| (Script::of(&fs::read_to_string(&page).unwrap()), page));
    let scripts: Vec<_> = scripts
        .filter(|(script, _)| !script.text.is_empty())
        .collect();
    assert!(
        scripts
            .iter()
            .any(|(script, _)| script.text.contains("squall init")),
        "the first scenario is not run"
    );
    std::thread::scope(|scope| {
        for (script, page) in &scripts {
            scope.spawn(move || {
                script
                    .run()
                    .unwrap_or_else(|why| panic!("{}: {why}", page.display()))
            });
        }
    });
}

#[test]
fn a_page_that_misquotes_a_command_fails() {
    let run = |marker: &str, block: &str| {
        Script::of(&format!("<!-- {marker} -->\n```console\n{block}\n```")).run()
    };
    assert_eq!(run("run", "$ echo one two three\none … three"), Ok(()));
    assert!(
        run("run", "$ echo one two three\none two")
            .unwrap_err()
            .starts_with("`one two` is not printed")
    );
    assert!(
        run("run: in .", "$ false\n$ true")
            .unwrap_err()
            .starts_with("exit 1")
    );
    assert!(
        run("run: exit 1", "$ true\n$ false")
            .unwrap_err()
            .starts_with("exit 1")
    );
}

#[test]
fn every_command_and_flag_is_in_the_reference() {
    let (place, reference) = (
        Place::new(),
        fs::read_to_string(root().join("docs/commands.md")).unwrap(),
    );
    let listed = |command: &str| -> Vec<String> {
        let help = place.run(&format!("squall {command} -h")).stdout;
        let entries = help
            .lines()
            .filter(|line| line.starts_with("  ") && !line.starts_with("       "));
        let names =
            entries.filter_map(|line| line.split_whitespace().find(|word| !word.ends_with(',')));
        names
            .filter(|name| !["help", "--help", "--version"].contains(name))
            .map(str::to_owned)
            .collect()
    };
    let (mut pending, mut missing) = (listed(""), Vec::new());
    assert!(pending.contains(&"doctor".to_owned()), "{pending:?}");
    while let Some(command) = pending.pop() {
        missing.extend(Some(format!("squall {command}")).filter(|line| !reference.contains(line)));
        // These have pages of their own.
        if ["replay", "explore", "bisect", "compare"].contains(&command.as_str()) {
            continue;
        }
        for name in listed(&command)
            .into_iter()
            .filter(|name| !name.starts_with(['<', '[']))
        {
            match name.starts_with("--") {
                true => missing
                    .extend((!reference.contains(&name)).then(|| format!("{command} {name}"))),
                false => pending.push(format!("{command} {name}")),
            }
        }
    }
    assert_eq!(missing, [""; 0]);
}
