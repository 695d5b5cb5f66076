//! The command line of a Go test binary.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::thread;

/// The flags that squall reads, and that take a value.
const WITH_A_VALUE: [&str; 4] = ["run", "count", "parallel", "coverprofile"];

/// With one of these the binary does something else than run tests, and is left alone.
const OTHER_WORK: [&str; 6] = [
    "test.list",
    "test.bench",
    "test.fuzz",
    "test.fuzzworker",
    "h",
    "help",
];

pub struct Flags {
    program: OsString,
    /// The `-test.` flags that squall reads, without that prefix.
    known: BTreeMap<String, String>,
    others: Vec<OsString>,
}

impl Flags {
    /// `None` if the command does not just run tests.
    pub fn parse(command: &[OsString]) -> Option<Self> {
        let (program, words) = command.split_first()?;
        let (mut known, mut others) = (BTreeMap::new(), Vec::new());
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let flag = word.to_str().and_then(|word| word.strip_prefix('-'));
            let flag = flag.unwrap_or_default().trim_start_matches('-');
            let (name, value) = flag
                .split_once('=')
                .map_or((flag, None), |(name, value)| (name, Some(value)));
            if OTHER_WORK.contains(&name) {
                return None;
            }
            let (name, value) = match name.strip_prefix("test.") {
                Some(name @ ("v" | "failfast")) => (name, value.unwrap_or("true")),
                Some(name) if WITH_A_VALUE.contains(&name) => {
                    (name, value.or_else(|| words.next()?.to_str())?)
                }
                _ => {
                    others.push(word.clone());
                    continue;
                }
            };
            known.insert(name.to_owned(), value.to_owned());
        }
        Some(Self {
            program: program.clone(),
            known,
            others,
        })
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.known.get(name).map(String::as_str)
    }

    pub fn is_verbose(&self) -> bool {
        self.get("v").is_some_and(|value| value != "false")
    }

    /// Whether `go test -json` reads the output, which then has a mark before each of the test library's own lines.
    pub fn is_marked(&self) -> bool {
        self.get("v") == Some("test2json")
    }

    pub fn fails_fast(&self) -> bool {
        self.get("failfast").is_some_and(|value| value != "false")
    }

    pub fn count(&self) -> usize {
        self.get("count")
            .and_then(|it| it.parse().ok())
            .unwrap_or(1)
    }

    pub fn parallel(&self) -> NonZeroUsize {
        let given = self.get("parallel").and_then(|it| it.parse().ok());
        given
            .or(thread::available_parallelism().ok())
            .unwrap_or(NonZeroUsize::MIN)
    }

    pub fn measures_coverage(&self) -> bool {
        let mut words = self.others.iter().map(|word| word.to_string_lossy());
        words.any(|word| word.contains("-test.gocoverdir"))
    }

    /// The alternatives of `-test.run`, each with a regular expression for each level of subtests.
    pub fn selection(&self) -> Vec<Vec<String>> {
        split_selection(self.get("run").unwrap_or_default())
    }

    /// The binary with these flags of its own. It is always verbose, since only then does it say what it skipped.
    fn command<'a>(&self, flags: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<OsString> {
        let verbosity = if self.is_marked() {
            "test2json"
        } else {
            "true"
        };
        let mut words = vec![self.program.clone(), format!("-test.v={verbosity}").into()];
        words.extend(
            flags
                .into_iter()
                .map(|(name, value)| format!("-test.{name}={value}").into()),
        );
        words.extend(self.others.iter().cloned());
        words
    }

    fn kept<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
        names
            .iter()
            .filter_map(|name| Some((*name, self.get(name)?)))
    }

    /// The command as it was given.
    pub fn whole(&self) -> Vec<OsString> {
        self.command(self.kept(&WITH_A_VALUE).chain(self.kept(&["failfast"])))
    }

    pub fn listing(&self, pattern: &str) -> Vec<OsString> {
        self.command([("list", if pattern.is_empty() { "." } else { pattern })])
    }

    /// The command that runs one test, and of its subtests those that any of `deeper` selects.
    pub fn only(&self, test: &str, deeper: &[Vec<String>]) -> Vec<OsString> {
        let exact: Vec<_> = test.split('/').map(exactly).collect();
        let alternative = |levels: &Vec<String>| [&exact[..], levels].concat().join("/");
        let pattern = deeper.iter().map(alternative).collect::<Vec<_>>().join("|");
        self.command(
            self.kept(&["parallel", "failfast"])
                .chain([("run", pattern.as_str())]),
        )
    }

    /// The command that runs no test, and sums up the coverage that the earlier runs have left in their folder.
    pub fn coverage(&self) -> Vec<OsString> {
        self.command(self.kept(&["coverprofile"]).chain([("run", "^$")]))
    }
}

fn exactly(name: &str) -> String {
    let escape = |letter: char| match r"\.+*?()|[]{}^$".contains(letter) {
        true => format!("\\{letter}"),
        false => letter.to_string(),
    };
    format!("^{}$", name.chars().map(escape).collect::<String>())
}

/// As Go does, it splits at each `|` and `/` that is in no brackets and has no backslash before it.
fn split_selection(pattern: &str) -> Vec<Vec<String>> {
    let (mut alternatives, mut levels, mut level) = (Vec::new(), Vec::new(), String::new());
    let (mut classes, mut groups, mut is_escaped) = (0, 0, false);
    for letter in pattern.chars() {
        match letter {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '[' => classes += 1,
            ']' if classes > 0 => classes -= 1,
            '(' if classes == 0 => groups += 1,
            ')' if classes == 0 => groups -= 1,
            '/' | '|' if classes == 0 && groups == 0 => {
                levels.push(std::mem::take(&mut level));
                if letter == '|' {
                    alternatives.push(std::mem::take(&mut levels));
                }
                continue;
            }
            _ => {}
        }
        level.push(letter);
    }
    levels.push(level);
    alternatives.push(levels);
    alternatives
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_is_split_only_outside_brackets() {
        assert_eq!(split_selection(""), [[""]]);
        assert_eq!(
            split_selection(r"A(b|c)/[/|]\||D"),
            [vec!["A(b|c)", r"[/|]\|"], vec!["D"]]
        );
    }
}
