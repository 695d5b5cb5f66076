//! Decides which of a stranger's blocks may run. Only what is known to be harmless is kept.

use squall::clouds::{Clouds, Provider};

use super::Configuration;
use super::block::Block;
use super::uses::Uses;
use crate::report::{Address, Report};
use crate::served;
use crate::text::listed;

/// Resources that touch nothing but the state.
const INERT: &str = "null_resource terraform_data time_sleep time_static time_offset time_rotating random_id random_integer \
    random_password random_pet random_string random_uuid tls_private_key tls_self_signed_cert";

/// The most blocks and bytes that are taken from one report, and the most instances of one block.
const MOST_BLOCKS: usize = 200;
const MOST_BYTES: usize = 128 << 10;
const MOST_INSTANCES: u64 = 50;

/// Whether a fake, Resource Manager or the AWS engine serves this type.
pub(crate) fn is_served(clouds: &Clouds, address: &Address) -> bool {
    let kind = address.kind.as_str();
    let computes = |it: &Provider| it.computed_data_sources.contains(&kind);
    let is_faked = match address.data {
        true => clouds.data_sources().any(|name| name == kind) || served::providers().any(computes),
        false => clouds.resource(kind).is_some(),
    };
    // A type whose example in the provider's documentation fails may still work as a report has it.
    let is_in_family =
        clouds.type_family(kind).is_some() && served::provider(address.provider()).is_some();
    is_faked || is_in_family || clouds.engine_service_of_type(kind).is_some()
}

/// Whether an argument's value is the path of a file that the provider reads or writes.
pub(super) fn names_local_file(argument: &str) -> bool {
    re!(r"^(?:source|filename|pgp_key|(?:file|local|output)_path|\w+_(?:file|filename|dir|file_path|config_path))$")
        .is_match(argument)
}

pub(super) fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|item| item == name)
}

impl Configuration {
    /// Takes in the report's blocks.
    pub(super) fn add_reported_blocks(&mut self, report: &Report, clouds: &Clouds) {
        let mut unserved = Vec::new();
        let mut bytes = 0;
        for (index, snippet) in report.snippets.iter().enumerate() {
            bytes += snippet.text.len();
            if index >= MOST_BLOCKS || bytes > MOST_BYTES {
                self.note(format!(
                    "dropped the configuration from line {} on: there is too much of it",
                    snippet.line
                ));
                break;
            }
            let Some((blocks, cut)) = Block::parse(&snippet.text, Some(snippet.line)) else {
                self.note(format!(
                    "dropped the block on line {}: it is not valid HCL",
                    snippet.line
                ));
                continue;
            };
            for block in blocks.into_iter().filter(|it| {
                it.labels
                    .iter()
                    .all(|it| re!(r"^[A-Za-z_][\w-]*$").is_match(it))
            }) {
                if cut {
                    self.note(format!(
                        "dropped the lines of {} that are not valid HCL",
                        block.title()
                    ));
                }
                match block.address() {
                    Some(address) if address.kind == "external" => {
                        self.note(format!("dropped {}: it runs a program", block.title()));
                    }
                    Some(address)
                        if !is_served(clouds, &address)
                            && (address.data || !has(INERT, &address.kind)) =>
                    {
                        unserved.push(block.title());
                    }
                    Some(address) if self.find(&address).is_some() => self.repeats.push(block),
                    Some(address) => self.add_reported_resource(block, &address),
                    None => self.add_other_block(block),
                }
            }
        }

        if !unserved.is_empty() {
            self.note(format!(
                "dropped {}: only types that a fake serves, or that touch nothing, are kept",
                listed(unserved)
            ));
        }
    }

    fn add_reported_resource(&mut self, mut block: Block, address: &Address) {
        let title = block.title();
        self.remove_local_effects(&mut block, &title);
        // Naming another provider would have terraform install and run it.
        let provider = block
            .remove("provider")
            .map(|provider| provider.replace('"', ""));
        let own = |provider: &String| provider.split('.').next() == Some(address.provider());
        if let Some(provider) = provider.filter(|it| own(it) && re!(r"^\w+\.[\w-]+$").is_match(it))
        {
            block.set("provider", provider);
        }
        if block
            .get("count")
            .and_then(|count| count.trim_matches('"').parse().ok())
            > Some(MOST_INSTANCES)
        {
            self.note(format!("lowered the count of {title} to {MOST_INSTANCES}"));
            block.set("count", MOST_INSTANCES.to_string());
        }
        // Terraform 0.11 let a map be written as a block.
        let maps: Vec<_> = block
            .blocks
            .extract_if(.., |it| has("tags triggers", &it.keyword))
            .collect();
        for map in maps {
            let pairs: Vec<_> = map
                .arguments
                .iter()
                .map(|it| format!("{} = {}", it.name, it.value))
                .collect();
            block.set(&map.keyword, format!("{{ {} }}", pairs.join(", ")));
        }
        self.blocks.push(block);
    }

    /// Takes out what runs a program or names a local file. A call that reads a file goes when values are checked.
    fn remove_local_effects(&mut self, block: &mut Block, title: &str) {
        let acts = |inner: &mut Block| has("provisioner connection action_trigger _", inner.name());
        for inner in block.blocks.extract_if(.., acts).collect::<Vec<_>>() {
            self.note(format!(
                "dropped a `{}` block of {title}: it may run a program",
                inner.name()
            ));
        }
        for argument in block
            .arguments
            .iter_mut()
            .filter(|argument| names_local_file(&argument.name))
        {
            argument.value = "file()".to_owned();
        }
        block
            .blocks
            .iter_mut()
            .for_each(|inner| self.remove_local_effects(inner, title));
    }

    fn add_other_block(&mut self, block: Block) {
        let constant = |value: &&str| matches!(Uses::of(value), Uses { references, unsafe_call: false, .. } if references.is_empty());
        match block.keyword.as_str() {
            "variable" => {
                if let Some(default) = block.get("default").filter(constant) {
                    self.variables
                        .entry(block.label(0).to_owned())
                        .or_insert(default.to_owned());
                } else if let Some(kind) = block.get("type") {
                    self.types
                        .insert(block.label(0).to_owned(), kind.trim_matches('"').to_owned());
                }
            }
            "locals" => block
                .arguments
                .into_iter()
                .for_each(|it| _ = self.locals.entry(it.name).or_insert(it.value)),
            "module" => {
                self.note(format!(
                    "dropped {}: its source is not in the report",
                    block.title()
                ));
                // The module's own resources are often pasted too, and these are their variables.
                let inputs = block
                    .arguments
                    .iter()
                    .filter(|it| !has("source version", &it.name) && constant(&&*it.value));
                self.inputs
                    .extend(inputs.map(|it| (it.name.clone(), it.value.clone())));
            }
            "provider" => self.add_reported_provider(block),
            "terraform" => self.backends.extend(
                block
                    .blocks
                    .into_iter()
                    .filter(|it| has("backend cloud", &it.keyword)),
            ),
            "backend" => self.backends.push(block),
            _ => {}
        }
    }
}
