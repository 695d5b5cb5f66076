//! Finds the versions that a report names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use semver::Version;
use squall::clouds::Provider;

use super::lines::{Line, Shape};
use crate::served;
use crate::text::head;

static NAME: LazyLock<String> = LazyLock::new(|| {
    let providers: Vec<_> = served::providers().map(Provider::name).collect();
    format!(r"\b(terraform|opentofu|tofu|{})", providers.join("|"))
});
const NUMBER: &str = r"(\d{1,3}\.\d{1,3}(?:\.\d{1,3})?)";

/// The name under which a version of "the provider" is noted.
const UNNAMED: &str = "provider";

/// How far a mention of a version can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// A number in the title.
    Title,
    /// A `version` argument, which may be a range.
    Constraint,
    /// A sentence.
    Prose,
    /// A program's own output, or an issue form.
    Printed,
}

/// A version that a report names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// The version.
    pub version: Version,
    /// The line that names it.
    pub line: usize,
    evidence: Evidence,
}

#[derive(Default)]
pub(super) struct Versions {
    /// By `terraform`, `tofu` or a provider's name. Of equal evidence the first wins: a thread starts with its report.
    pub found: BTreeMap<String, Mention>,
    /// What the heading above is about, while a bare number would answer it.
    asked: Option<String>,
    /// The provider whose block this is.
    block: Option<String>,
    last_plugin: String,
    /// A version of "the provider", or one that stands alone in the title.
    pub unnamed: Option<Mention>,
    /// The end of the line before, where a sentence may have been wrapped.
    previous: String,
}

impl Versions {
    /// A version in a title is the provider's, unless it can only be terraform's.
    pub fn read_title(&mut self, line: Line<'_>) {
        let bare = re!(
            r"(?i)(\w*)[\s(\[:]+(?:v|(?:in|on|since|with|to|version) v?)",
            NUMBER,
            r"\b"
        );
        if let Some(found) = bare.captures(line.text)
            && !re!("(?i)^", NAME.as_str(), "$").is_match(&found[1])
        {
            self.note(UNNAMED, &found[2], line.number, Evidence::Title);
        }
    }

    pub fn read(&mut self, line: Line<'_>) {
        let is_prose = line.shape == Shape::Plain && !line.text.starts_with('#');
        let end = if is_prose { tail(line.text, 60) } else { "" };
        let previous = std::mem::replace(&mut self.previous, end.to_owned());
        if line.text.is_empty() {
            return;
        }
        if let Some(plugin) = line.plugin.filter(|plugin| *plugin != self.last_plugin) {
            plugin.clone_into(&mut self.last_plugin);
            self.read_printed(line.number, plugin);
        }
        let text = line.text;
        if re!(r"^\s*(?:#{1,6} |\*\*)").is_match(text) {
            let names: Vec<_> = re!("(?i)", NAME.as_str(), r"\b")
                .find_iter(text)
                .map(|it| it.as_str().to_lowercase())
                .collect();
            self.asked = names
                .last()
                .cloned()
                .filter(|name| {
                    name != "terraform" || !re!(r"(?i)terraform provider v").is_match(text)
                })
                .or_else(|| {
                    re!("(?i)provider")
                        .is_match(text)
                        .then(|| UNNAMED.to_owned())
                })
                .filter(|_| text.to_lowercase().contains("version"));
        }
        if let Some(found) = re!(r#"^\s*(?:provider "(\w+)"|(\w+) *=) *\{"#).captures(text) {
            self.block = found
                .get(1)
                .or(found.get(2))
                .map(|name| name.as_str().to_owned());
        }
        if !re!(r"\d\.\d").is_match(text)
            || !self.read_printed(line.number, text) && line.shape != Shape::Plain
        {
            return;
        }
        if let Some(found) = re!(r#"\b(required_)?version *= *"[\s=~>v]*"#, NUMBER).captures(text) {
            let name = found
                .get(1)
                .map(|_| "terraform".to_owned())
                .or_else(|| self.block.clone());
            return self.note(
                &name.unwrap_or_default(),
                &found[2],
                line.number,
                Evidence::Constraint,
            );
        }
        if let Some(found) = re!(r"^[\s`*>=~-]*v?", NUMBER, r"\b").captures(text)
            && let Some(name) = self.asked.take()
        {
            // People give terraform's version under the provider's heading.
            let core = re!(r"^(?:0\.1[1-5]|1\.(?:[7-9]|1\d))\.").is_match(&found[1])
                && served::provider(&name).is_some_and(|it| it.lacks_terraforms_versions);
            self.note(
                if core { "terraform" } else { &name },
                &found[1],
                line.number,
                Evidence::Printed,
            );
        }
        self.read_sentence(line.number, text);
        self.read_sentence(line.number, &format!("{previous} {}", head(text, 60)));
    }

    fn read_sentence(&mut self, line: usize, text: &str) {
        let name_first = re!(
            "(?i)(?:",
            NAME.as_str(),
            r"|\b(tf|provider))(?:[\s_*`-]*(?:cloud|terraform|provider|core|cli|plugin|version|release|is|was|at|to)\b)*",
            r"[\s:=@`*_(\x22~>|-]*v?(?<number>",
            NUMBER,
            ")",
        );
        let number_first = re!(
            r"(?i)\bv?(?<number>\d{1,3}\.\d{1,3}(?:\.\d{1,3})?)`? of (?:the )?(?:terraform[ -](?:provider-)?)?`?(?:",
            NAME.as_str(),
            r"|(provider))",
        );
        let is_about_another = |found: &regex::Captures<'_>| {
            let before = tail(&text[..found.get_match().start()], 40);
            re!(r"(?i)(?:fixed|works?|working|fine|downgrad\w+|latest version)\b[^.,;]*$")
                .is_match(before)
        };
        let named_first = name_first.captures_iter(text).map(|it| (it, 1));
        for (found, group) in named_first.chain(number_first.captures_iter(text).map(|it| (it, 2)))
        {
            let name = found
                .get(group)
                .or(found.get(group + 1))
                .map_or("", |it| it.as_str());
            let name = match name.to_lowercase().as_str() {
                "tf" => "terraform",
                "terraform" if re!(r"(?i)^terraform\W+provider").is_match(&found[0]) => UNNAMED,
                _ => name,
            };
            if !is_about_another(&found) {
                self.note(name, &found["number"], line, Evidence::Prose);
            }
        }
    }

    /// Returns whether the text has a form that a program prints.
    fn read_printed(&mut self, line: usize, text: &str) -> bool {
        let forms = [
            re!(
                r"\b(Terraform|OpenTofu)(?: v| version: |/|_VERSION=)",
                NUMBER
            ),
            re!(r"^\s*(Terraform|OpenTofu) ", NUMBER, r"\s*$"),
            re!(
                r"(?:provider[. ]|Install(?:ed|ing) |Using (?:previously-installed )?)(?:[\w.-]+/)*(\w+):? v",
                NUMBER
            ),
            re!(r"terraform-provider-(\w+?)(?:_v|/v?)", NUMBER),
            re!(r#"plugin for provider "(\w+)" \((?:\S+ )?"#, NUMBER),
            re!(r"(databricks)-tf-provider/", NUMBER),
        ];
        let mut any = false;
        for found in forms.iter().flat_map(|form| form.captures_iter(text)) {
            self.note(&found[1], &found[2], line, Evidence::Printed);
            any = true;
        }
        any
    }

    fn note(&mut self, name: &str, number: &str, line: usize, evidence: Evidence) {
        let name = name.to_lowercase().replace("opentofu", "tofu");
        let part = |index: usize| {
            number
                .split('.')
                .nth(index)
                .and_then(|part| part.parse().ok())
                .unwrap_or(0)
        };
        let version = Version::new(part(0), part(1), part(2));
        if version <= Version::new(0, 1, 0) {
            return;
        }
        let mention = Mention {
            version,
            line,
            evidence,
        };
        let is_better = |old: Option<&Mention>| old.is_none_or(|old| old.evidence < evidence);
        if name == UNNAMED && is_better(self.unnamed.as_ref()) {
            self.unnamed = Some(mention);
        } else if re!("^", NAME.as_str(), "$").is_match(&name) && is_better(self.found.get(&name)) {
            self.found.insert(name, mention);
        }
    }
}

/// At most so many bytes from the end of the text.
fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
