//! Chooses terraform and the providers, and puts them where `init` finds them with no network and no hashing.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;
use squall_process::write_launcher;
use squall_toolchain::{Installed, Provider, Spec, Tool, Version, platform};

use super::Runner;
use super::platform::require_trust;
use super::work::{Work, write};
use crate::configuration::{allows, is_utility, selectable};
use crate::error::Doing;
use crate::{Configuration, Error, Outcome, Result, Tools};

/// The version that the mirror gives a provider that was named by path.
const UNRELEASED: Version = Version::new(999, 0, 0);

/// The programs under test.
#[derive(Clone, Debug, Default)]
pub(super) struct InstalledTools {
    /// `terraform` or `tofu`.
    pub core_name: &'static str,
    pub core: Option<Installed>,
    /// By source.
    pub providers: BTreeMap<String, Installed>,
}

impl InstalledTools {
    /// The path of terraform or OpenTofu. It is empty until that has been installed.
    pub fn core_path(&self) -> PathBuf {
        self.core
            .as_ref()
            .map(|core| core.path.clone())
            .unwrap_or_default()
    }

    /// Terraform 0.12 finds providers only in its plugin folder.
    fn core_knows_mirrors(&self) -> bool {
        let version = self.core.as_ref().and_then(|core| core.version.as_ref());
        !version.is_some_and(|version| allows("< 0.13", version))
    }
}

/// Adds to a case's tools, and records each in its outcome.
pub(super) struct Installer<'a> {
    pub tools: &'a mut InstalledTools,
    pub outcome: &'a mut Outcome,
    pub configuration: &'a Configuration,
    /// The versions that the case names.
    pub named: &'a Tools,
    /// Terraform itself will call a fake.
    pub serves_backend: bool,
    pub runner: &'a Runner,
    pub work: &'a Work,
}

impl Installer<'_> {
    /// Makes terraform or OpenTofu ready.
    pub fn install_core(&mut self) -> Result<()> {
        if self.tools.core.is_some() {
            return Ok(());
        }
        let (tool, name, asked) = match &self.named.tofu {
            Some(asked) => (Tool::Tofu, "tofu", Some(asked)),
            None => (Tool::Terraform, "terraform", self.named.terraform.as_ref()),
        };
        let core = self.install(&tool, asked, &BTreeSet::new())?;
        if self.serves_backend {
            require_trust(&tool, &core.path)?;
        }
        // Scripts that call `terraform` get the program under test, whichever it is.
        for name in ["terraform", name] {
            let write = |path: &Path| write_launcher(path, &core.path);
            launcher(&self.work.shared("bin"), name, write)?;
        }
        self.make_mirror()?;
        self.tools.core_name = name;
        self.tools.core = Some(core);
        Ok(())
    }

    /// Makes the folder that `init` takes providers from, and the settings that name it.
    fn make_mirror(&self) -> Result<()> {
        let mirror = self.work.shared("mirror");
        fs::create_dir_all(&mirror).doing("create", &mirror)?;
        let file = self.work.shared("terraformrc");
        if file.exists() {
            return Ok(());
        }
        let path = Value::from(mirror.to_string_lossy());
        write(
            &file,
            &format!(
                "provider_installation {{\n  filesystem_mirror {{\n    path = {path}\n  }}\n}}\n"
            ),
        )
    }

    /// Makes ready each provider that the configuration needs and that is not ready yet.
    pub fn install_providers(&mut self) -> Result<()> {
        for (source, constraints) in &self.configuration.providers {
            if self.tools.providers.contains_key(source) {
                continue;
            }
            let locked = self.configuration.locked.get(source);
            let asked = self.named.providers.get(source).or(locked);
            let tool: Tool = source.parse()?;
            let installed = self.install(&tool, asked, constraints)?;
            if !is_utility(source) {
                require_trust(&tool, &installed.path)?;
            }
            self.publish(&tool, &installed)?;
            self.tools.providers.insert(source.clone(), installed);
        }
        Ok(())
    }

    /// Puts a provider that fits these constraints in the mirror, beside any others of the same source.
    ///
    /// One that the user has named stands in for an exact version that is asked for, whatever its own is.
    pub fn offer(&mut self, source: &str, constraints: &BTreeSet<String>) -> Result<()> {
        let tool: Tool = source.parse()?;
        let exact = exact_version(constraints);
        let present = self.tools.providers.get(source).cloned();
        let fits =
            |it: &Installed| selectable(constraints, it.version.as_ref().unwrap_or(&UNRELEASED));
        let named = self.named.providers.get(source);
        let mut installed = match (present, named) {
            (Some(present), _) if fits(&present) => return Ok(()),
            (_, Some(named)) => self.install(&tool, Some(named), constraints)?,
            _ => self.install(
                &tool,
                exact.as_ref().map(Version::to_string).as_ref(),
                constraints,
            )?,
        };
        if !fits(&installed) {
            let wanted = Vec::from_iter(constraints.iter().cloned()).join(", ");
            let unfit = || Error::Input(format!("The one that is named does not fit `{wanted}`"));
            installed.version = Some(exact.ok_or_else(unfit)?);
        }
        if !is_utility(source) {
            require_trust(&tool, &installed.path)?;
        }
        self.publish(&tool, &installed)?;
        self.tools.providers.insert(source.to_owned(), installed);
        Ok(())
    }

    /// A misspelt source would otherwise leave the provider that was meant at its default version, unnoticed.
    pub fn note_unused_providers(&mut self) {
        let (named, used) = (&self.named.providers, &self.tools.providers);
        let unused = named.keys().find(|source| !used.contains_key(*source));
        let unnamed = used
            .keys()
            .find(|source| !named.contains_key(*source) && !is_utility(source));
        if let Some((unused, unnamed)) = unused.zip(unnamed) {
            let version = self.outcome.tools.get(unnamed).cloned().unwrap_or_default();
            let notice = format!(
                "the configuration does not use {unused}; it uses {unnamed}, here at {version}"
            );
            self.outcome.notice(notice);
        }
    }

    fn install(
        &mut self,
        tool: &Tool,
        asked: Option<&String>,
        constraints: &BTreeSet<String>,
    ) -> Result<Installed> {
        let installed = self.get(tool, asked, constraints);
        if matches!(installed, Err(Error::Unavailable(_))) {
            self.outcome.missing = Some(tool.to_string());
        }
        installed
    }

    fn get(
        &mut self,
        tool: &Tool,
        asked: Option<&String>,
        constraints: &BTreeSet<String>,
    ) -> Result<Installed> {
        let asked = match asked {
            Some(asked) => asked.clone(),
            None => self.choose(tool, constraints)?.to_string(),
        };
        let spec: Spec = asked.parse()?;
        self.outcome.tools.insert(tool.to_string(), asked);
        let Runner {
            toolchain, cancel, ..
        } = self.runner;
        Ok(toolchain.get(tool, &spec, cancel)?)
    }

    /// The default version if the constraints allow it, else the newest that they do allow.
    fn choose(&mut self, tool: &Tool, constraints: &BTreeSet<String>) -> Result<Version> {
        let fits = |version: &Version| selectable(constraints, version);
        if let Some(default) = tool.default_version().filter(fits) {
            return Ok(default);
        }
        let offered = self.runner.toolchain.versions(tool, &self.runner.cancel)?;
        let Some(version) = offered.into_iter().rfind(fits) else {
            let wanted = constraints.iter().cloned().collect::<Vec<_>>().join(", ");
            let why = format!(
                "{tool} is unavailable: no release to be had fits `{wanted}`. Name one in [tools]"
            );
            return Err(Error::Unavailable(why));
        };
        let notice = format!(
            "{tool} {version} is the newest that fits: name one in [tools] to keep results stable"
        );
        self.outcome.notice(notice);
        Ok(version)
    }

    /// Puts a launcher in the mirror, which terraform then hashes in place of the provider.
    fn publish(&self, tool: &Tool, installed: &Installed) -> Result<()> {
        let Tool::Provider(provider) = tool else {
            return Ok(());
        };
        let version = installed.version.clone().unwrap_or(UNRELEASED);
        let name = format!("{}_v{version}", tool.program());
        let write =
            |path: &Path| squall_shim::write_launcher(path, &installed.path, provider.name());
        if !self.tools.core_knows_mirrors() {
            return launcher(&self.work.path("home/.terraform.d/plugins"), &name, write);
        }
        let tofu_host = provider.is_public().then_some("registry.opentofu.org");
        for host in [provider.host()].into_iter().chain(tofu_host) {
            launcher(&package(self.work, host, provider, installed), &name, write)?;
        }
        Ok(())
    }
}

/// The one version that a constraint such as `= 3.6.2` leaves.
fn exact_version(constraints: &BTreeSet<String>) -> Option<Version> {
    let mut terms = constraints.iter().flat_map(|it| it.split(','));
    terms.find_map(|term| term.trim().trim_start_matches('=').trim().parse().ok())
}

/// The mirror's folder for a provider, as the registry at `host` would offer it.
pub(super) fn package(
    work: &Work,
    host: &str,
    provider: &Provider,
    installed: &Installed,
) -> PathBuf {
    let version = installed.version.clone().unwrap_or(UNRELEASED).to_string();
    let (os, arch) = platform();
    let mut folder = work.shared("mirror");
    folder.extend([
        host,
        provider.namespace(),
        provider.name(),
        &version,
        &format!("{os}_{arch}"),
    ]);
    folder
}

/// Has a launcher written in a folder, unless it is there already.
fn launcher(folder: &Path, name: &str, write: impl Fn(&Path) -> io::Result<()>) -> Result<()> {
    let path = folder.join(format!("{name}{EXE_SUFFIX}"));
    if path.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)
        .and_then(|()| write(&path))
        .doing("write", &path)
}
