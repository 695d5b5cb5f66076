//! Builds a block of any type from its provider's schema, and fits a pasted one to the release under test.

use super::Configuration;
use super::block::{Argument, Block, quoted};
use super::schema::{Attribute, BlockSchema};
use super::uses::Uses;
use super::values::{listed, own_name, rows};
use super::vet::has;
use crate::redact::SECRET;
use crate::report::Address;
use crate::text::words;

/// What terraform itself takes in a block of any type.
const META: &str = "count for_each provider depends_on lifecycle";

/// How many words two types' names start with alike.
fn shared_words(one: &str, other: &str) -> usize {
    let pairs = one.split('_').zip(other.split('_'));
    pairs.take_while(|(one, other)| one == other).count()
}

impl Configuration {
    /// The smallest block that the schema allows. With no schema it is empty.
    pub(super) fn build(&self, address: &Address) -> Option<Block> {
        let keyword = if address.data { "data" } else { "resource" };
        let mut block = Block::new(keyword, &[&address.kind, &address.name]);
        if !self.schemas.has(address.provider()) {
            return Some(block);
        }
        let schema = self.schemas.of(address)?;
        let made = Address::new(false, &address.kind, &address.name);
        if let Some(resource) = self.schemas.of(&made).filter(|_| address.data) {
            // It looks up the resource of its own name.
            let finds = |(name, it): &(&String, &Attribute)| {
                let is_key = it.required || *name == "name" && it.optional;
                is_key && resource.attributes.contains_key(*name)
            };
            for (name, _) in schema.attributes.iter().filter(finds) {
                block.set(name, format!("{made}.{name}"));
            }
            if block.arguments.is_empty() {
                block.set("id", format!("{made}.id"));
            }
            block.set("depends_on", format!("[{made}]"));
        }
        let named = rows("named", &address.kind).filter(|it| it.label(1) == address.name);
        let older = rows("without", &address.kind)
            .filter(|it| !schema.attributes.contains_key(it.label(1)));
        for row in rows("always", &address.kind)
            .chain(older)
            .chain(named)
            .filter(|_| !address.data)
        {
            self.add_row(&mut block, row, schema, address);
        }
        // Where a name may be left out, the provider draws one, and no two runs would be alike.
        if schema.attributes.contains_key("name_prefix")
            && schema
                .attributes
                .get("name")
                .is_some_and(Attribute::is_settable)
            && block.get("name").is_none()
        {
            block.set("name", own_name(address));
        }
        self.add_required(&mut block, schema, address);
        if self.subject.as_ref() == Some(address) && !address.data {
            self.add_what_the_error_names(&mut block, schema, address);
            self.add_required(&mut block, schema, address);
        }
        Some(block)
    }

    /// An error about a role comes only from a block that names one, though its schema may not ask for any.
    fn add_what_the_error_names(&self, block: &mut Block, schema: &BlockSchema, address: &Address) {
        let said = words(&self.error);
        let own = words(&address.kind);
        for (name, attribute) in schema.attributes.iter().filter(|(_, it)| it.optional) {
            let mut nouns = words(name);
            nouns.retain(|it| !has("id arn name iam", it));
            let is_named = nouns.iter().all(|it| said.contains(it))
                && !nouns.iter().all(|it| own.contains(it));
            let is_reference = || {
                let usual = self.usual_reference(address, name);
                usual.is_some_and(|(value, _)| Uses::of(&value).whole)
            };
            // A `role_definition_id` would conflict with the `role_definition_name` that the block has.
            let stem = name.trim_end_matches("id");
            let has_it = block
                .arguments
                .iter()
                .any(|it| it.name == *name || it.name == format!("{stem}name"));
            if is_named && !has_it && is_reference() {
                block.set(name, self.usual_value(address, name, attribute));
            }
        }
        let is_called_for = |row: &&Block| said.iter().any(|word| has(row.label(1), word));
        for row in rows("if_said", &address.kind).filter(is_called_for) {
            self.add_row(block, row, schema, address);
        }
    }

    /// Adds as much of a row of the table as the release has.
    fn add_row(&self, block: &mut Block, row: &Block, schema: &BlockSchema, address: &Address) {
        let mut row = row.clone();
        drop_unknown(&mut row, schema);
        for argument in row.all_arguments_mut() {
            argument.value = self.filled_in(&argument.value, address);
        }
        for Argument { name, value, .. } in row.arguments {
            block.set(&name, value);
        }
        let is_replaced = |it: &Block| row.blocks.iter().any(|new| new.keyword == it.keyword);
        block.blocks.retain(|it| !is_replaced(it));
        block.blocks.extend(row.blocks);
    }

    /// Drops what the release does not have, and adds what it requires.
    pub(super) fn fit(&mut self, block: &mut Block) {
        let schemas = self.schemas.clone();
        let Some(address) = block.address() else {
            return;
        };
        let Some(schema) = schemas.of(&address) else {
            return;
        };
        let title = block.title();
        for name in drop_unknown(block, schema) {
            self.note(format!(
                "dropped `{name}` of {title}: this release does not take it"
            ));
        }
        // A written example knows a good value where the schema knows only its shape.
        let example = self.example(&address).unwrap_or_default();
        let mut added = Vec::new();
        for Argument { name, value, .. } in &example.arguments {
            let is_required = schema.attributes.get(name).is_some_and(|it| it.required);
            if is_required && block.get(name).is_none() {
                block.set(name, value);
                added.push(name.clone());
            }
        }
        for inner in example.blocks {
            let is_required = schema
                .block_types
                .get(&inner.keyword)
                .is_some_and(|it| it.min_items > 0);
            if is_required && !block.has_block(&inner.keyword) {
                added.push(inner.keyword.clone());
                block.blocks.push(inner);
            }
        }
        added.extend(self.add_required(block, schema, &address));
        for name in added.iter().filter(|_| block.line.is_some()) {
            self.note(format!(
                "added `{name}` to {title}: this release requires it"
            ));
        }
    }

    /// Returns the names of what it has added.
    fn add_required(
        &self,
        block: &mut Block,
        schema: &BlockSchema,
        owner: &Address,
    ) -> Vec<String> {
        let mut added = Vec::new();
        for (name, attribute) in schema.attributes.iter().filter(|(_, it)| it.required) {
            if block.get(name).is_none() && !block.has_block(name) {
                block.set(name, self.usual_value(owner, name, attribute));
                added.push(name.clone());
            }
        }
        for (name, nested) in &schema.block_types {
            if nested.min_items > 0 && !block.has_block(name) {
                block.blocks.push(Block::new(name, &[]));
                added.push(name.clone());
            }
            for inner in block.blocks.iter_mut().filter(|it| it.keyword == *name) {
                added.extend(self.add_required(inner, &nested.block, owner));
            }
        }
        added
    }

    /// Adds an optional argument or block that the provider has asked for. Returns whether the schema has it.
    pub(super) fn add_optional(&self, block: &mut Block, name: &str) -> bool {
        let Some(address) = block.address() else {
            return false;
        };
        let Some(schema) = self.schemas.of(&address) else {
            return false;
        };
        if let Some(attribute) = schema.attributes.get(name) {
            block.set(name, self.usual_value(&address, name, attribute));
        } else if let Some(nested) = schema.block_types.get(name) {
            let mut inner = Block::new(name, &[]);
            self.add_required(&mut inner, &nested.block, &address);
            block.blocks.push(inner);
        } else {
            return false;
        }
        true
    }

    /// A value that an argument is likely to accept: from the table, a reference, or one of the right shape.
    fn usual_value(&self, owner: &Address, name: &str, attribute: &Attribute) -> String {
        let listed = listed("where_required", &owner.kind, name);
        let listed = listed.filter(|value| !value.starts_with(&format!("{}.", owner.kind)));
        let item = match (listed, attribute.item_shape()) {
            (_, "object") if attribute.is_many() => return "[]".to_owned(),
            (_, "map" | "object") => "{}".to_owned(),
            (_, "bool") => "true".to_owned(),
            (Some(value), _) => self.filled_in(value, owner),
            (_, "number") => "1".to_owned(),
            _ => self
                .named_by(owner, name)
                .unwrap_or_else(|| text_for(owner, name)),
        };
        if attribute.is_many() {
            format!("[{item}]")
        } else {
            item
        }
    }

    /// The reference that an argument of this name would hold, if it names another object.
    pub(super) fn usual_reference(&self, owner: &Address, name: &str) -> Option<(String, bool)> {
        let attribute = self.schemas.of(owner)?.attributes.get(name);
        // The table gives it a name that every account has, so the report's may be such a name too.
        let fixed = listed("always", &owner.kind, name);
        if fixed.is_some_and(|value| Uses::of(value).references.is_empty()) {
            return None;
        }
        let value = fixed
            .filter(|it| Uses::of(it).whole)
            .or(listed("where_required", &owner.kind, name))
            .map(str::to_owned)
            .or_else(|| self.named_by(owner, name))?;
        let is_many = attribute.map_or(name.ends_with('s'), Attribute::is_many);
        (!value.starts_with(&format!("{}.", owner.kind))).then_some((value, is_many))
    }

    /// Whether a block of this type would refer back to the owner.
    fn is_part_of(&self, kind: &str, owner: &Address) -> bool {
        let noun = owner.kind.rsplit('_').next().unwrap_or_default();
        let refers_back = |(name, it): (&String, &Attribute)| {
            let name = re!(r"_(?:id|arn|name|identifier)$").replace(name, "");
            it.required && name.ends_with(noun)
        };
        let schema = self.schemas.of(&Address::new(false, kind, ""));
        kind.starts_with(&format!("{}_", owner.kind))
            && schema.is_none_or(|it| it.attributes.iter().any(refers_back))
    }

    /// Finds the type that an argument's name speaks of: `log_group_name` is that of an `aws_cloudwatch_log_group`.
    fn named_by(&self, owner: &Address, name: &str) -> Option<String> {
        let parts = re!(r"^(\w+?)(?:_(id|arn|name|url|identifier)s?)?$").captures(name)?;
        let ending = parts.get(2).map_or("", |it| it.as_str());
        if has("description key name policy type version", name) {
            return None;
        }
        let is_id = has("id arn", ending);
        let provider = owner.provider();
        let nouns = parts[1].split('_').collect::<Vec<_>>();
        // An id may have a word in front, as `source_security_group_id` does.
        for start in 0..if is_id { nouns.len() } else { 1 } {
            let noun = format!("_{}", nouns[start..].join("_"));
            if owner.kind.ends_with(&noun) && !is_id {
                return None;
            }
            let is_near = |kind: &&str| {
                let is_exact = kind.strip_suffix(&noun) == Some(provider) && !ending.is_empty();
                is_exact
                    || shared_words(kind, &owner.kind) > 1
                    || is_id && start == 0 && nouns.len() > 1
            };
            let target = self
                .schemas
                .resource_types(provider)
                .filter(|kind| kind.ends_with(&noun) && *kind != owner.kind)
                .filter(is_near)
                .filter(|kind| self.is_served(&Address::new(false, kind, "")))
                .filter(|kind| !self.is_part_of(kind, owner))
                .max_by_key(|kind| {
                    let is_exact = kind.strip_suffix(&noun) == Some(provider);
                    let is_parent = owner.kind.starts_with(*kind);
                    let shared = shared_words(kind, &owner.kind);
                    (is_parent, is_exact, shared, std::cmp::Reverse(kind.len()))
                });
            let Some(target) = target else { continue };
            if owner.kind.ends_with(&noun) && start == 0 {
                return None;
            }
            let schema = self.schemas.of(&Address::new(false, target, ""))?;
            let wanted = [ending, name, "name"];
            let attribute = wanted
                .into_iter()
                .find(|it| schema.attributes.contains_key(*it));
            return Some(format!("{target}.example.{}", attribute.unwrap_or("id")));
        }
        None
    }
}

fn text_for(owner: &Address, name: &str) -> String {
    let usual = [
        (
            re!(r"(?:^|_)arns?$"),
            "arn:aws:iam::123456789012:role/example",
        ),
        (
            re!(r"(?:client|application|principal|tenant)_ids?$"),
            "00000000-0000-4000-8000-000000000001",
        ),
        (
            re!(r"(?:url|uri|endpoint|issuer)s?$"),
            "https://example.com",
        ),
        (re!(r"email"), "user@example.com"),
        (re!(r"password|secret$"), SECRET),
        (re!(r"json|policy$|body$|document$|properties$"), "{}"),
        (re!(r"cidr|address_prefix"), "10.0.0.0/24"),
        (re!(r"ip_address(?:es)?$"), "10.0.0.4"),
        (re!(r"port_ranges?$"), "*"),
    ];
    let found = usual.iter().find(|(pattern, _)| pattern.is_match(name));
    found.map_or_else(|| own_name(owner), |(_, text)| quoted(text))
}

/// Returns the names of what it has dropped.
fn drop_unknown(block: &mut Block, schema: &BlockSchema) -> Vec<String> {
    if schema.is_cut {
        return Vec::new();
    }
    let takes = |name: &str| {
        has(META, name)
            || schema
                .attributes
                .get(name)
                .is_some_and(Attribute::is_settable)
    };
    let arguments = block.arguments.extract_if(.., |it| !takes(&it.name));
    let mut dropped: Vec<_> = arguments.map(|it| it.name).collect();
    let is_known = |name: &str| takes(name) || schema.block_types.contains_key(name);
    let blocks = block.blocks.extract_if(.., |it| !is_known(it.name()));
    dropped.extend(blocks.map(|it| it.name().to_owned()));
    for inner in &mut block.blocks {
        if let Some(nested) = schema.block_types.get(&inner.keyword) {
            dropped.extend(drop_unknown(inner, &nested.block));
        }
    }
    dropped
}
