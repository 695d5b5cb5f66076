//! Chooses the releases to run: the reported ones, or the nearest that can be had.

use std::collections::{BTreeMap, BTreeSet};

use squall::toolchain::{Tool, Toolchain, Version};
use squall::{Cancel, Runner, Tools};

use crate::{Client, Failure, Mention, Options, Report, config, served};

/// The oldest terraform that works against the fakes.
const OLDEST_CORE: Version = Version::new(0, 12, 26);

/// Picks releases, and remembers why.
pub(crate) struct Chooser<'a> {
    pub report: &'a Report,
    pub failure: &'a Failure,
    /// The provider of the block that failed.
    pub provider: Option<&'a str>,
    /// What the user asked for.
    pub wanted: &'a Tools,
    /// Neither the report's versions nor the error's words count.
    pub takes_default: bool,
    pub toolchain: &'a Toolchain,
    pub cancel: &'a Cancel,
}

/// The tools of a replay.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chosen {
    pub tools: Tools,
    /// Where each comes from, by `terraform`, `tofu` or a provider's name.
    pub origins: BTreeMap<String, String>,
    /// Those that are not what the report names.
    pub notes: Vec<String>,
    /// The names of those that are the very release that the report names.
    pub as_reported: BTreeSet<String>,
}

impl<'a> Chooser<'a> {
    pub fn new(
        report: &'a Report,
        failure: &'a Failure,
        provider: Option<&'a str>,
        runner: &'a Runner,
        options: &'a Options,
    ) -> Self {
        Self {
            report,
            failure,
            provider,
            wanted: &options.tools,
            takes_default: false,
            toolchain: runner.tool_source(),
            cancel: &options.cancel,
        }
    }

    /// Adds terraform or OpenTofu.
    pub fn core(&self, chosen: &mut Chosen) {
        let named = |name: &str| self.report.versions.contains_key(name);
        let tofu = self.wanted.tofu.is_some() || self.wanted.terraform.is_none() && named("tofu");
        let (name, tool) = if tofu {
            ("tofu", Tool::Tofu)
        } else {
            ("terraform", Tool::Terraform)
        };
        let version = self.pick(
            name,
            &tool,
            self.wanted.tofu.as_ref().or(self.wanted.terraform.as_ref()),
            chosen,
        );
        *(if tofu {
            &mut chosen.tools.tofu
        } else {
            &mut chosen.tools.terraform
        }) = version;
    }

    /// Adds the provider of this name, unless it is there.
    pub fn provider(&self, name: &str, chosen: &mut Chosen) {
        let Some(source) =
            config::source(name).filter(|source| !chosen.tools.providers.contains_key(*source))
        else {
            return;
        };
        let Ok(tool) = source.parse::<Tool>() else {
            return;
        };
        let wanted = self
            .wanted
            .providers
            .iter()
            .find(|(other, _)| other.parse().is_ok_and(|it: Tool| it == tool));
        let version = self.pick(name, &tool, wanted.map(|(_, version)| version), chosen);
        chosen
            .tools
            .providers
            .extend(version.map(|version| (source.to_owned(), version)));
    }

    fn pick(
        &self,
        name: &str,
        tool: &Tool,
        wanted: Option<&String>,
        chosen: &mut Chosen,
    ) -> Option<String> {
        if let Some(wanted) = wanted {
            chosen
                .origins
                .insert(name.to_owned(), format!("{name} is from the command line."));
            let is_path = wanted.starts_with('.') || wanted.contains(['/', '\\']);
            // The scenario's folder is not the one that a relative path was typed in.
            let absolute = std::path::absolute(wanted).ok().filter(|_| is_path);
            return Some(absolute.map_or_else(
                || wanted.clone(),
                |path| path.to_string_lossy().into_owned(),
            ));
        }
        let mention = self
            .report
            .versions
            .get(name)
            .or_else(|| self.unnamed_version(name));
        let oldest = served::oldest_version(name).unwrap_or(OLDEST_CORE);
        // Any terraform is another than the reported one then, and time is skipped ten times as fast in a newer one.
        let is_too_old =
            |it: &Version| name == "terraform" && self.provider.is_some() && *it < oldest;
        let takes_default = self.takes_default || mention.is_some_and(|it| is_too_old(&it.version));
        let aim = mention
            .map(|it| it.version.clone())
            .or_else(|| self.release_with_same_wording(name))
            .filter(|_| !takes_default)
            .or(tool.default_version())?;
        let version = match self.toolchain.cached(tool, &aim).filter(|_| aim >= oldest) {
            Some(_) => aim.clone(),
            None => {
                let mut offered = self
                    .toolchain
                    .versions(tool, self.cancel)
                    .unwrap_or_default();
                offered.retain(|version| *version >= oldest);
                nearest(&aim, &offered).unwrap_or(&aim).clone()
            }
        };
        let is_reported = mention.is_some_and(|it| it.version == version);
        let origin = match mention {
            Some(Mention { line, .. }) if is_reported => {
                format!("Line {line} names {name} {version}.")
            }
            Some(Mention {
                line,
                version: named,
                ..
            }) if takes_default => {
                format!(
                    "Line {line} names {name} {named}, which does not run this here; {version} is the default."
                )
            }
            Some(Mention { line, .. }) => {
                format!("Line {line} names {name} {aim}; the nearest that can be had is {version}.")
            }
            None => format!("The report names no version of {name}; {version} is a guess."),
        };
        if !is_reported {
            chosen
                .notes
                .push(origin[..1].to_lowercase() + origin[1..].trim_end_matches('.'));
        } else {
            chosen.as_reported.insert(name.to_owned());
        }
        chosen.origins.insert(name.to_owned(), origin);
        Some(version.to_string())
    }

    /// A version with no name is that of the provider that failed, unless that provider has no such release.
    fn unnamed_version(&self, name: &str) -> Option<&Mention> {
        let mention = self.report.unnamed_version.as_ref()?;
        let provider = self.provider.and_then(served::provider);
        let is_terraforms =
            mention.version.major < 2 && provider.is_none_or(|it| it.lacks_terraforms_versions);
        let owner = if is_terraforms {
            "terraform"
        } else {
            provider?.name()
        };
        (owner == name).then_some(mention)
    }

    /// A release that words its errors as the report does.
    fn release_with_same_wording(&self, name: &str) -> Option<Version> {
        let old_core = self
            .report
            .versions
            .get("terraform")
            .is_some_and(|it| it.version.major == 0);
        let old_words = re!(r"^[Ee]rror (?:[A-Z]|launching|creating)").is_match(&self.failure.text);
        let old_core = old_core || self.failure.text.contains("new value for was present");
        let core = self.report.versions.get("terraform");
        let is_ancient = core.map_or(self.failure.is_bullet, |it| {
            it.version < Version::new(0, 12, 0)
        });
        let has_lower_case_words = re!(r"^error [a-z]+ing ").is_match(&self.failure.text);
        match (name, self.failure.client) {
            // The report is older than any release that works here, and the oldest has the fewest fixes.
            _ if is_ancient && name != "terraform" => served::oldest_version(name),
            ("aws", _) if has_lower_case_words && !old_core => Some(Version::new(3, 74, 1)),
            ("aws", _) if self.failure.text.contains("Root resource") => {
                Some(Version::new(3, 31, 0))
            }
            ("aws", client) if client != Some(Client::AwsV2) && (old_core || old_words) => {
                Some(Version::new(2, 70, 0))
            }
            ("aws", Some(Client::AwsV1)) => Some(Version::new(4, 67, 0)),
            ("azuread", Some(Client::Hamilton | Client::Autorest)) => Some(Version::new(2, 53, 1)),
            ("azurerm", _) if old_core => Some(Version::new(2, 46, 0)),
            ("azurerm", Some(Client::Autorest)) => Some(Version::new(2, 99, 0)),
            ("azurerm", _) if self.failure.text.contains("Root resource") => {
                Some(Version::new(3, 62, 1))
            }
            ("ibm", _) if !self.failure.text.contains("severity: error") => {
                Some(Version::new(1, 60, 0))
            }
            ("terraform", _) if self.provider.is_some() => None,
            ("terraform", Some(Client::AwsV1)) => Some(Version::new(1, 5, 7)),
            ("terraform", Some(Client::Autorest)) => Some(Version::new(1, 10, 3)),
            ("terraform", _) if self.failure.text.contains("autorest") => {
                Some(Version::new(1, 10, 3))
            }
            _ => None,
        }
    }
}

/// The closest release, leaning to an earlier one, which has no later fix. `offered` is sorted.
fn nearest<'a>(aim: &Version, offered: &'a [Version]) -> Option<&'a Version> {
    let distance = |it: &&Version| {
        let minors = it.minor.abs_diff(aim.minor) * if *it > aim { 3 } else { 1 };
        (minors, *it > aim, it.patch.abs_diff(aim.patch))
    };
    let same_major = offered
        .iter()
        .filter(|it| it.major == aim.major)
        .min_by_key(distance);
    same_major
        .or_else(|| offered.iter().find(|it| *it > aim))
        .or(offered.last())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_release_is_the_likeliest_to_have_the_bug() {
        let offered = [
            "1.9.2", "1.10.1", "1.49.1", "2.70.0", "3.31.0", "3.35.0", "4.5.0",
        ]
        .map(|it| it.parse().unwrap());
        let pairs = [
            ("3.34.0", "3.31.0"),
            ("1.47.0", "1.49.1"),
            ("1.10.0", "1.10.1"),
            ("4.0.0", "4.5.0"),
            ("0.5.0", "1.9.2"),
            ("9.0.0", "4.5.0"),
        ];
        for (aim, expected) in pairs {
            assert_eq!(
                nearest(&aim.parse().unwrap(), &offered)
                    .unwrap()
                    .to_string(),
                expected
            );
        }
    }
}
