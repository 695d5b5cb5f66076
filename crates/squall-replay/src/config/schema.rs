//! What a provider says of its own types. One sealed run of terraform prints it, and the cache keeps what is needed.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use squall::{Error, Result, Runner, Scenario, Step, Tools, Verdict};

use super::block::quoted;
use crate::report::Address;
use crate::text::brief;

/// Deeper than this, only required blocks are kept. Some types nest their optional ones into megabytes.
const DEEPEST_OPTIONAL: usize = 3;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BlockSchema {
    pub attributes: BTreeMap<String, Attribute>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub block_types: BTreeMap<String, Nested>,
    /// What it holds has been left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Attribute {
    /// A name such as `"string"`, or a pair such as `["list", "string"]`.
    #[serde(rename = "type")]
    shape: Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Nested {
    pub block: BlockSchema,
    pub min_items: usize,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ProviderSchema {
    resource_schemas: BTreeMap<String, Nested>,
    data_source_schemas: BTreeMap<String, Nested>,
}

/// The schemas that have been read, by the provider's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Schemas(BTreeMap<String, Arc<ProviderSchema>>);

impl Attribute {
    /// `string`, `number`, `bool`, `list`, `set`, `map` or `object`.
    pub fn shape(&self) -> &str {
        let outer = self.shape.get(0).unwrap_or(&self.shape);
        outer.as_str().unwrap_or("object")
    }

    pub fn is_many(&self) -> bool {
        matches!(self.shape(), "list" | "set")
    }

    /// The shape of one of its items, or its own if it has none.
    pub fn item_shape(&self) -> &str {
        match self.is_many() {
            true => self.shape[1].as_str().unwrap_or("object"),
            false => self.shape(),
        }
    }

    pub fn is_settable(&self) -> bool {
        self.required || self.optional
    }
}

impl BlockSchema {
    fn cut(&mut self, depth: usize) {
        for nested in self.block_types.values_mut() {
            if depth >= DEEPEST_OPTIONAL && nested.min_items == 0 {
                nested.block = Self {
                    is_cut: true,
                    ..Self::default()
                };
            }
            nested.block.cut(depth + 1);
        }
    }
}

impl Schemas {
    pub fn has(&self, provider: &str) -> bool {
        self.0.contains_key(provider)
    }

    pub fn has_type(&self, address: &Address) -> bool {
        self.of(address).is_some()
    }

    pub(super) fn of(&self, address: &Address) -> Option<&BlockSchema> {
        let provider = self.0.get(address.provider())?;
        let types = match address.data {
            true => &provider.data_source_schemas,
            false => &provider.resource_schemas,
        };
        types.get(&address.kind).map(|it| &it.block)
    }

    pub fn resource_types(&self, provider: &str) -> impl Iterator<Item = &str> {
        let provider = self.0.get(provider).into_iter();
        provider.flat_map(|it| it.resource_schemas.keys().map(String::as_str))
    }

    /// Adds the schema of the release that `tools` has of this provider.
    pub fn load(&mut self, name: &str, tools: &Tools, runner: &Runner) -> Result<()> {
        let Some(source) = super::source(name).filter(|_| !self.has(name)) else {
            return Ok(());
        };
        let file = cache_file(source, tools, runner);
        let cached = file
            .as_ref()
            .and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok());
        let schema = match cached {
            Some(schema) => schema,
            None => {
                let schema = ask(name, source, tools, runner)?;
                // A cache that cannot be written to only costs time.
                _ = file.map(|file| keep(&schema, file));
                schema
            }
        };
        self.0.insert(name.to_owned(), Arc::new(schema));
        Ok(())
    }
}

/// A build at a path may change, so only a release has a file. It is named as `squall tools prune` expects.
fn cache_file(source: &str, tools: &Tools, runner: &Runner) -> Option<PathBuf> {
    let version: semver::Version = tools.providers.get(source)?.parse().ok()?;
    let key = format!("replay 1 {source} {version}");
    let hash = (0..4).map(|part| format!("{:016x}", squall::sim::draw(part, &[key.as_bytes()])));
    let folder = runner.tool_source().schema_folder();
    Some(folder.join(hash.collect::<String>()))
}

fn keep(schema: &ProviderSchema, file: PathBuf) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(&file);
    fs::create_dir_all(folder)?;
    let mut whole = tempfile::NamedTempFile::new_in(folder)?;
    whole.write_all(&serde_json::to_vec(schema)?)?;
    whole.persist(file)?;
    Ok(())
}

fn ask(name: &str, source: &str, tools: &Tools, runner: &Runner) -> Result<ProviderSchema> {
    #[derive(Deserialize)]
    struct Printed {
        provider_schemas: BTreeMap<String, ProviderSchema>,
    }
    let main = format!(
        "terraform {{\n  required_providers {{\n    {name} = {{ source = {} }}\n  }}\n}}\n\nprovider \"{name}\" {{}}\n",
        quoted(source)
    );
    let mut scenario = Scenario::default()
        .tf(&main)
        .step(Step::run("providers schema -json"));
    scenario.tools = tools.clone();
    scenario.tools.providers.retain(|other, _| other == source);
    let outcome = runner.run(&runner.plans(&scenario)?[0])?;
    let problem = outcome.problems.first().map_or("", |it| &it.actual);
    if outcome.verdict == Verdict::Unavailable {
        return Err(Error::Unavailable(problem.to_owned()));
    }
    let printed = outcome.steps.last().map_or("", |step| &step.stdout);
    let printed = serde_json::from_str::<Printed>(printed.trim()).ok();
    let schema = printed.and_then(|it| it.provider_schemas.into_values().next());
    let mut schema = schema.ok_or_else(|| {
        let why = brief(problem, 300);
        Error::System(format!("terraform printed no schema of {source}: {why}"))
    })?;
    let types = schema.resource_schemas.values_mut();
    for nested in types.chain(schema.data_source_schemas.values_mut()) {
        nested.block.cut(1);
    }
    Ok(schema)
}
