//! The objects that a report takes for granted: what stands in for them, and what comes of doing without.

use super::block::{Argument, Block, quoted};
use super::uses::Uses;
use super::{Configuration, examples};
use crate::report::Address;

/// An argument of the subject whose text the reported error repeats.
pub(crate) struct Culprit {
    pub argument: String,
    /// As a literal, with its quotes.
    pub value: String,
    /// The resource that squall has pointed it at, if the report has that one.
    pub namesake: Option<Address>,
    /// Squall has pointed it at a resource.
    pub is_linked: bool,
}

impl Configuration {
    /// Turns each lookup of an object that existed already into a resource that makes one.
    pub(super) fn make_what_is_looked_up(&mut self) {
        let arguments = self.blocks.iter().flat_map(Block::all_arguments);
        let named = arguments.flat_map(|it| self.reached(&it.value));
        let mut lookups: Vec<_> = named.chain(self.addresses()).filter(|it| it.data).collect();
        lookups.sort();
        lookups.dedup();
        for lookup in lookups {
            let made = Address::new(false, &lookup.kind, &format!("{}_looked_up", lookup.name));
            let finds_own = self
                .dependencies_of(&lookup)
                .iter()
                .any(|it| !it.data && it.kind == lookup.kind);
            if self.subject.as_ref() == Some(&lookup)
                || examples::of(&lookup).next().is_some()
                || self.schemas.of(&made).is_none()
                || !self.is_served(&made)
                || finds_own
            {
                continue;
            }
            let name = self
                .find(&lookup)
                .and_then(|it| it.get("name"))
                .map(str::to_owned);
            self.blocks
                .retain(|it| it.address().as_ref() != Some(&lookup));
            let Some(mut block) = self.example(&made) else {
                continue;
            };
            if let Some(name) =
                name.filter(|it| block.get("name").is_some() && re!(r#"^"[\w-]+"$"#).is_match(it))
            {
                block.set("name", name);
            }
            self.blocks.push(block);
            self.rename(&lookup, &made);
            self.note(format!("made `{made}` stand for what `{lookup}` looks up"));
            self.made
                .insert((lookup.kind.clone(), lookup.to_string()), made);
        }
    }

    fn rename(&mut self, old: &Address, new: &Address) {
        let arguments = self.blocks.iter_mut().flat_map(Block::all_arguments_mut);
        for value in arguments
            .map(|it| &mut it.value)
            .chain(self.locals.values_mut())
        {
            *value = renamed(value, old, new);
        }
    }

    /// Points a built block at the network or the group that the configuration has, in place of a second one.
    pub(super) fn share_surroundings(&self, block: &mut Block) {
        let Some(own) = block.address() else { return };
        for argument in block.all_arguments_mut() {
            for wanted in self.reached(&argument.value) {
                let is_built = wanted.name == "example" && examples::of(&wanted).next().is_none();
                let fits = |it: &Address| {
                    let single = self
                        .find(it)
                        .is_some_and(|it| it.get("count").or(it.get("for_each")).is_none());
                    (it.data, &it.kind) == (wanted.data, &wanted.kind)
                        && *it != own
                        && single
                        && !self.dependencies_of(it).contains(&own)
                };
                if is_built
                    && self.find(&wanted).is_none()
                    && let Some(present) = self.addresses().find(fits)
                {
                    argument.value = renamed(&argument.value, &wanted, &present);
                }
            }
        }
    }

    /// Whether a resource only stands for an object that the report's configuration does not make.
    pub fn stands_in(&self, block: &str) -> bool {
        self.made.values().any(|it| it.to_string() == block)
    }

    /// The text that the report gives an argument, if it is written out.
    fn literal(&self, argument: &Argument) -> Option<String> {
        let value = argument.reported.as_ref().unwrap_or(&argument.value);
        let uses = Uses::of(value);
        let variable = uses.references.first().filter(|_| uses.whole);
        let value = variable.and_then(|it| self.value_of(it)).unwrap_or(value);
        let text = re!(r#"^\[?\s*("[^"$\\]{3,}")\s*\]?$"#).captures(value)?;
        Some(text[1].to_owned())
    }

    /// The argument that `words`, which are from the reported error, repeat the most of.
    pub fn culprit(&self, words: &str) -> Option<Culprit> {
        let block = self
            .find(self.subject.as_ref()?)
            .filter(|it| it.line.is_some())?;
        let is_repeated = |value: &str| {
            let text = value.trim_matches('"');
            let is_apart = |(at, _): (usize, &str)| {
                !words[..at].ends_with(char::is_alphanumeric)
                    && !words[at + text.len()..].starts_with(char::is_alphanumeric)
            };
            words.match_indices(text).any(is_apart)
        };
        let arguments = block.all_arguments().into_iter();
        let literals = arguments.filter_map(|it| Some((it, self.literal(it)?)));
        let (argument, value) = literals
            .filter(|(_, value)| is_repeated(value))
            .max_by_key(|(it, value)| (it.reported.is_some(), value.len()))?;
        let is_pasted = |it: &Address| self.find(it).is_some_and(|block| block.line.is_some());
        Some(Culprit {
            argument: argument.name.clone(),
            value,
            namesake: self.reached(&argument.value).into_iter().find(is_pasted),
            is_linked: argument.reported.is_some(),
        })
    }

    /// Whether the subject, and all that it refers to, is as the report has it.
    pub fn is_as_pasted(&self, pasted: &Self) -> bool {
        let is_same = |address: Address| {
            let block = self.find(&address);
            let arguments = block.map(Block::all_arguments).unwrap_or_default();
            let mut references = arguments.iter().flat_map(|it| self.references(&it.value));
            block == pasted.find(&address)
                && references.all(|it| self.value_of(&it) == pasted.value_of(&it))
        };
        self.subject.is_some()
            && self
                .dependencies()
                .into_iter()
                .chain(self.subject.clone())
                .all(is_same)
    }

    /// The same, but the subject names an object of one of these types that never exists. Also which argument does.
    pub fn missing(&self, types: &[&str]) -> Option<(Self, String)> {
        let links = self.links(self.find(self.subject.as_ref()?)?);
        let link = links
            .iter()
            .find(|link| types.contains(&link.target.kind.as_str()))?;
        let nowhere = match link.attribute.as_str() {
            "arn" => "arn:aws:iam::123456789012:role/never-made",
            id if id.ends_with("id") => "00000000-0000-4000-8000-00000000dead",
            "path" => "/never-made",
            _ => "never-made",
        };
        let missing = self.unlinked(&link.argument, Some(&link.holding(quoted(nowhere))))?;
        Some((missing, link.argument.clone()))
    }

    /// Gives an argument of the subject what the report has, and drops the resource that was made for it. If none
    /// was, and there is a value for `otherwise`, it gets that.
    pub fn unlinked(&self, name: &str, otherwise: Option<&str>) -> Option<Self> {
        let mut unlinked = self.clone();
        let arguments = unlinked.blocks[self.position(self.subject.as_ref()?)?].all_arguments_mut();
        let argument = arguments.into_iter().find(|it| it.name == name)?;
        let mut reached = self.reached(&argument.value).into_iter();
        let made = reached.find(|it| self.stands_in(&it.to_string()));
        let reported = argument
            .reported
            .clone()
            .filter(|_| made.is_some() || otherwise.is_none());
        argument.value = reported.or(otherwise.map(str::to_owned))?;
        unlinked.blocks.retain(|block| block.address() != made);
        // What is put back may refer to a variable. Nothing is linked again.
        for block in unlinked.blocks.clone() {
            unlinked.supply_all(&block, None);
        }
        Some(unlinked)
    }

    /// The subject's optional arguments that it lacks and that these words speak of.
    pub fn absent_arguments(&self, said: &[String]) -> Vec<String> {
        let block = self.subject.as_ref().and_then(|it| self.find(it));
        block
            .map(|it| self.absent_from(it, said))
            .unwrap_or_default()
    }

    /// The same for any block.
    pub(super) fn absent_from(&self, block: &Block, said: &[String]) -> Vec<String> {
        let Some(schema) = block.address().and_then(|it| self.schemas.of(&it)) else {
            return Vec::new();
        };
        let own = crate::text::words(block.label(0));
        let settable = schema
            .attributes
            .iter()
            .filter(|(_, it)| it.optional)
            .map(|(name, _)| name);
        let is_spoken_of = |name: &&String| {
            let words = crate::text::words(name);
            words.iter().all(|it| said.contains(it))
                && !words.iter().all(|it| own.contains(it) || it == "id")
        };
        settable
            .chain(schema.block_types.keys())
            .filter(|name| block.get(name).is_none() && !block.has_block(name))
            .filter(is_spoken_of)
            .cloned()
            .collect()
    }
}

fn renamed(value: &str, old: &Address, new: &Address) -> String {
    let old = old.to_string();
    let replace = |found: &regex::Captures<'_>| match found[0] == old {
        true => new.to_string(),
        false => found[0].to_owned(),
    };
    let address = re!(r"\b(?:data\.)?[a-z\d]+_\w+\.[\w-]+");
    address.replace_all(value, replace).into_owned()
}
