//! `[tools]`, and which of the file, the command line and the case chooses each.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::load::Mistake;
use super::paths::{absolute, folder_of};
use super::{Case, Scenario};

/// The programs under test. Each is a version, or the path of a binary or of a Go checkout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Tools {
    /// Terraform.
    pub terraform: Option<String>,
    /// OpenTofu, in place of terraform.
    pub tofu: Option<String>,
    /// The engine for the AWS services that have no fake: a release of moto, or the path of a Python that has it.
    pub moto: Option<String>,
    /// Providers by source, such as `"hashicorp/aws"`. Others come from the lock file, else at a default version.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub providers: BTreeMap<String, String>,
}

impl Tools {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Scenario {
    /// The tools of a case, and whether the swaps changed any that the file chose.
    pub(super) fn tools_of(&self, case: &Case, swaps: &Tools) -> Result<(Tools, bool), Mistake> {
        let pins = Tools {
            terraform: case.terraform.clone(),
            tofu: case.tofu.clone(),
            moto: None,
            providers: case.providers.clone(),
        };
        check_tools(&pins)?;
        let folder = self.path().map(folder_of).unwrap_or_default();
        let (file, pins) = (anchored(&self.tools, &folder), anchored(&pins, &folder));
        let own = layered([&file, &pins]);
        let swaps = anchored(swaps, Path::new(""));
        let tools = layered([&file, &swaps, &pins]);
        // What is at a path may have been fixed since the file named it.
        let is_rebuilt = |(source, tool): (&String, &String)| {
            let is_swappable =
                own.providers.contains_key(source) && !pins.providers.contains_key(source);
            is_swappable && Path::new(tool).is_absolute()
        };
        // A provider that the file does not name may be one that this configuration never uses.
        let other =
            |(source, version): (&String, &String)| tools.providers.get(source) != Some(version);
        let core = (&own.terraform, &own.tofu) != (&tools.terraform, &tools.tofu);
        let swapped =
            core || own.providers.iter().any(other) || (own.providers.is_empty() && own != tools);
        Ok((tools, swapped || swaps.providers.iter().any(is_rebuilt)))
    }
}

pub(super) fn check_tools(tools: &Tools) -> Result<(), Mistake> {
    if tools.terraform.is_some() && tools.tofu.is_some() {
        return Err(Mistake::at(
            &["tofu"],
            "give `terraform` or `tofu`, not both",
        ));
    }
    Ok(())
}

/// A provider's source as `namespace/name`, unless it is on a registry of its own.
pub(crate) fn short_source(source: &str) -> String {
    let source = source.trim().to_lowercase();
    let short = source
        .trim_start_matches("registry.terraform.io/")
        .trim_start_matches("registry.opentofu.org/");
    if short.contains('/') {
        short.to_owned()
    } else {
        format!("hashicorp/{short}")
    }
}

/// The tools with their sources in one spelling, and their paths made absolute.
fn anchored(tools: &Tools, folder: &Path) -> Tools {
    let is_version = |tool: &str| {
        tool.trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit())
    };
    let is_here = |tool: &str| !is_version(tool) && folder.join(tool).exists() && !tool.is_empty();
    let anchor = |tool: &String| match tool.starts_with('.')
        || tool.contains(['/', '\\'])
        || is_here(tool)
    {
        true => absolute(&folder.join(tool)).to_string_lossy().into_owned(),
        false => tool.clone(),
    };
    Tools {
        terraform: tools.terraform.as_ref().map(anchor),
        tofu: tools.tofu.as_ref().map(anchor),
        moto: tools.moto.as_ref().map(anchor),
        providers: tools
            .providers
            .iter()
            .map(|(source, tool)| (short_source(source), anchor(tool)))
            .collect(),
    }
}

/// Later layers win: providers one by one, terraform and OpenTofu as one choice.
fn layered<const N: usize>(layers: [&Tools; N]) -> Tools {
    let core = layers
        .iter()
        .rfind(|layer| layer.terraform.is_some() || layer.tofu.is_some());
    Tools {
        moto: layers.iter().rev().find_map(|layer| layer.moto.clone()),
        providers: layers
            .iter()
            .flat_map(|layer| layer.providers.clone())
            .collect(),
        ..core.map(|&layer| layer.clone()).unwrap_or_default()
    }
}
