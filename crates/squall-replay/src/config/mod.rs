//! The configuration of a replay: the report's own, made safe and made whole, or else a minimal one.

mod block;
mod build;
mod complete;
mod examples;
mod outside;
mod providers;
mod repair;
mod schema;
mod uses;
mod values;
mod variants;
mod vet;

use std::collections::{BTreeMap, BTreeSet};

use squall::Given;
use squall::clouds::Clouds;

use self::block::Block;
use self::examples::Link;
pub(crate) use self::outside::Culprit;
pub(crate) use self::providers::source;
use self::schema::Schemas;
use self::uses::{Reference, Uses};
pub(crate) use self::vet::is_served;
use crate::incident::Incident;
use crate::report::{Address, Report};

/// The report's blocks and those that are added for them.
const MOST_BLOCKS: usize = 600;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Configuration {
    /// The resource that fails. `None` if it is the backend.
    pub subject: Option<Address>,
    /// What must exist before the first step.
    pub givens: Vec<Given>,
    /// The reads that nothing serves, and that get an empty reply.
    pub stubs: Vec<String>,
    /// What was dropped, replaced and added.
    pub notes: Vec<String>,
    /// Resources and data sources.
    blocks: Vec<Block>,
    /// Later blocks at an address that is taken.
    repeats: Vec<Block>,
    variables: BTreeMap<String, String>,
    locals: BTreeMap<String, String>,
    /// The declared types of the variables with no default.
    types: BTreeMap<String, String>,
    /// The constant arguments of `module` blocks.
    inputs: BTreeMap<String, String>,
    providers: Vec<Block>,
    /// The backends that the report has, and the one that is used.
    backends: Vec<Block>,
    backend: Option<Block>,
    /// The resources that stand for outside objects, by type and by the value that named them.
    made: BTreeMap<(String, String), Address>,
    /// The reported error, which picks among examples.
    error: String,
    /// The azuread provider is one from before its arguments were renamed.
    pub older_azuread: bool,
    /// What the providers say of their types, as far as they have been asked.
    pub schemas: Schemas,
}

/// The text of a configuration, and for each line its block and its argument.
pub(crate) struct Rendered {
    pub text: String,
    places: Vec<(Option<Address>, Option<String>)>,
}

impl Configuration {
    /// The report's blocks, as far as they may run.
    pub fn read(report: &Report, clouds: &Clouds) -> Self {
        let mut configuration = Self::default();
        configuration.add_reported_blocks(report, clouds);
        let inputs = std::mem::take(&mut configuration.inputs);
        configuration.variables.extend(inputs);
        configuration
    }

    /// Makes it a whole configuration in which the incident can happen. `None` if the report has no block for the
    /// subject and the provider has no such type.
    pub fn about(mut self, incident: &Incident) -> Option<Self> {
        self.error.clone_from(&incident.failure.text);
        let subject = incident.subject.as_ref();
        match subject {
            Some(address) => {
                // Inside a module the resource may have had another name.
                let alike = self
                    .addresses()
                    .find(|it| (it.data, &it.kind) == (address.data, &address.kind));
                self.subject = self.find(address).map_or(alike, Block::address);
                if self.subject.is_none() {
                    self.subject = Some(address.clone());
                    self.blocks.push(self.example(address)?);
                    self.note(format!(
                        "the report has no block for `{address}`, so a minimal one stands in"
                    ));
                }
                if let Some(backend) = self.backends.first() {
                    self.note(format!(
                        "dropped {}: state is kept in a file",
                        backend.title()
                    ));
                }
            }
            None => {
                self.use_backend(incident.backend);
                if !std::mem::take(&mut self.blocks).is_empty() {
                    self.note("dropped the resources: the error is the backend's".to_owned());
                }
            }
        }
        self.make_what_is_looked_up();
        if incident.failure.is_of_assuming_role() {
            self.assume_new_role();
        }
        self.complete();
        if incident.failure.is_overlap() {
            self.add_twin();
        }
        Some(self)
    }

    /// The addresses of its resources and data sources.
    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        self.blocks.iter().filter_map(Block::address)
    }

    /// The address of one of the subject's instances, unless their keys take terraform to work out.
    pub fn first_instance(&self) -> Option<String> {
        let block = self
            .find(self.subject.as_ref()?)
            .filter(|block| block.get("for_each").is_none())?;
        Some(format!(
            "{}{}",
            block.address()?,
            if block.get("count").is_some() {
                "[0]"
            } else {
                ""
            }
        ))
    }

    /// The type of the backend that the report has.
    pub fn reported_backend(&self) -> Option<&str> {
        self.backends.first().map(|block| block.label(0))
    }

    /// Whether the report has the subject's block, and it has not been replaced.
    pub fn has_pasted_subject(&self) -> bool {
        let block = self.subject.as_ref().and_then(|it| self.find(it));
        block.is_some_and(|block| block.line.is_some())
    }

    /// The providers that have a block here of which only their schema can say what it needs.
    pub fn providers_to_ask(&self) -> BTreeSet<&'static str> {
        let arguments = self.blocks.iter().flat_map(Block::all_arguments);
        let named = arguments.flat_map(|it| self.reached(&it.value));
        let unwritten = self.addresses().chain(named).filter(|it| {
            examples::of(it).next().is_none() && !it.kind.ends_with("_policy_document")
        });
        unwritten
            .filter_map(|it| Some(crate::served::provider(it.provider())?.name()))
            .collect()
    }

    /// What the subject refers to, directly or not.
    pub fn dependencies(&self) -> BTreeSet<Address> {
        let subject = self.subject.as_ref();
        subject
            .map(|it| self.dependencies_of(it))
            .unwrap_or_default()
    }

    /// What the subject's own arguments refer to.
    pub fn direct_dependencies(&self) -> BTreeSet<Address> {
        let block = self.subject.as_ref().and_then(|it| self.find(it));
        let arguments = block.map(Block::all_arguments).unwrap_or_default();
        arguments
            .iter()
            .flat_map(|it| self.reached(&it.value))
            .collect()
    }

    /// Whether a block's own arguments refer to a resource of this type.
    pub fn refers_to(&self, address: &Address, kind: &str) -> bool {
        let arguments = self
            .find(address)
            .map(Block::all_arguments)
            .unwrap_or_default();
        arguments
            .iter()
            .flat_map(|it| self.reached(&it.value))
            .any(|it| it.kind == kind)
    }

    /// What a block refers to, directly or not.
    pub fn dependencies_of(&self, address: &Address) -> BTreeSet<Address> {
        let mut pending = vec![address.clone()];
        let mut found = BTreeSet::new();
        while let Some(address) = pending.pop() {
            let arguments = self
                .find(&address)
                .map(Block::all_arguments)
                .unwrap_or_default();
            let reached = arguments
                .iter()
                .flat_map(|argument| self.reached(&argument.value));
            pending.extend(reached.filter(|address| found.insert(address.clone())));
        }
        found
    }

    /// A minimal block at this address. Only the subject's depends on the error, so that variants make no cycle.
    fn example(&self, address: &Address) -> Option<Block> {
        let error = if self.subject.as_ref() == Some(address) {
            &self.error
        } else {
            ""
        };
        let era = if self.older_azuread {
            " older-azuread"
        } else {
            ""
        };
        let mut block = match examples::minimal(address, &format!("{error}{era}")) {
            Some(written) => written,
            None if self.is_served(address) => self.build(address)?,
            None => return None,
        };
        if block.get("assume_role_policy").is_some() {
            self.trust_services_in_use(&mut block);
        }
        Some(block)
    }

    /// Makes an example's role one that each service of the configuration may assume.
    fn trust_services_in_use(&self, role: &mut Block) {
        let clouds = Clouds::builtin();
        let services = self
            .addresses()
            .filter_map(|it| clouds.engine_service_of_type(&it.kind));
        let mut hosts: BTreeSet<_> = services.map(|it| it.trim_start_matches("aws.")).collect();
        hosts.insert("ec2");
        if hosts.len() == 1 {
            return;
        }
        let host = |it: &&str| {
            format!(
                "\"{}.amazonaws.com\"",
                it.replace("stepfunctions", "states")
            )
        };
        let list = format!("[{}]", Vec::from_iter(hosts.iter().map(host)).join(", "));
        for argument in &mut role.arguments {
            argument.value = argument.value.replace(&host(&"ec2"), &list);
        }
    }

    /// Whether a block that something refers to can be added.
    fn can_add(&self, address: &Address) -> bool {
        let exists = !self.schemas.has(address.provider()) || self.schemas.of(address).is_some();
        examples::of(address).next().is_some() || !address.data && exists && self.is_served(address)
    }

    fn is_served(&self, address: &Address) -> bool {
        is_served(&Clouds::builtin(), address)
    }

    /// The arguments of a block that name other objects: by its written examples, or else by their names.
    fn links(&self, block: &Block) -> Vec<Link> {
        let Some(address) = block.address() else {
            return Vec::new();
        };
        if examples::of(&address).next().is_some() {
            let written = examples::of(&address).flat_map(Block::all_arguments);
            return written
                .filter_map(|it| Link::of(&it.name, &it.value, false))
                .collect();
        }
        let built = self
            .build(&address)
            .filter(|_| address.data)
            .unwrap_or_default();
        let link = |name: &str| match built.get(name) {
            Some(value) => Link::of(name, value, false),
            None => {
                let (value, is_many) = self.usual_reference(&address, name)?;
                Link::of(name, &value, is_many)
            }
        };
        block
            .all_arguments()
            .iter()
            .filter_map(|it| link(&it.name))
            .collect()
    }

    fn find(&self, address: &Address) -> Option<&Block> {
        self.position(address).map(|index| &self.blocks[index])
    }

    fn position(&self, address: &Address) -> Option<usize> {
        let is = |it: &Block| {
            (it.keyword == "data", it.label(0), it.label(1))
                == (address.data, &address.kind, &address.name)
        };
        self.blocks.iter().position(is)
    }

    fn value_of(&self, reference: &Reference) -> Option<&str> {
        let values = [("var", &self.variables), ("local", &self.locals)];
        values
            .iter()
            .find(|(root, _)| *root == reference.part(0))?
            .1
            .get(reference.part(1))
            .map(String::as_str)
    }

    /// The references of a value, and those of the local values among them.
    fn references(&self, value: &str) -> Vec<Reference> {
        let mut pending = Uses::of(value).references;
        let mut found = Vec::new();
        while let Some(reference) = pending.pop() {
            if !found.contains(&reference) {
                let local = self
                    .value_of(&reference)
                    .filter(|_| reference.part(0) == "local");
                pending.extend(
                    local
                        .into_iter()
                        .flat_map(|value| Uses::of(value).references),
                );
                found.push(reference);
            }
        }
        found
    }

    fn reached(&self, value: &str) -> Vec<Address> {
        self.references(value)
            .iter()
            .filter_map(Reference::address)
            .collect()
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Its `main.tf`. Variables and local values that nothing uses are left out.
    pub fn render(&self) -> Rendered {
        let arguments = self.blocks.iter().flat_map(Block::all_arguments);
        let references = arguments.flat_map(|argument| self.references(&argument.value));
        let used: BTreeMap<_, _> = references
            .filter_map(|it| {
                Some((
                    (it.part(0) == "local", it.part(1).to_owned()),
                    self.value_of(&it)?,
                ))
            })
            .collect();
        let mut blocks = vec![self.terraform_block()];
        let mut locals = Block::new("locals", &[]);
        blocks.extend(self.provider_blocks());
        for ((local, name), value) in used {
            match local {
                true => locals.set(&name, value),
                false => blocks.push(Block::new("variable", &[&name]).with("default", value)),
            }
        }
        blocks.extend(Some(locals).filter(|locals| !locals.arguments.is_empty()));

        let mut rendered = Rendered {
            text: String::new(),
            places: Vec::new(),
        };
        for (index, block) in blocks.iter().chain(&self.blocks).enumerate() {
            let origin = block
                .line
                .map(|line| format!("# From line {line} of the report.\n"));
            let lead = format!(
                "{}{}",
                if index > 0 { "\n" } else { "" },
                origin.unwrap_or_default()
            );
            let mut owners = vec![None; lead.lines().count()];
            rendered.text += &lead;
            block.write(0, &mut rendered.text, &mut owners);
            rendered
                .places
                .extend(owners.into_iter().map(|owner| (block.address(), owner)));
        }
        rendered
    }
}
