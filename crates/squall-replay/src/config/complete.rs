//! Supplies what a pasted configuration refers to and does not have.

use super::block::{Argument, Block, quoted};
use super::examples::Link;
use super::uses::{Reference, Uses};
use super::vet::has;
use super::{Configuration, MOST_BLOCKS};
use crate::report::Address;

impl Configuration {
    /// Afterwards every value is safe, and every reference has something to refer to.
    pub(super) fn complete(&mut self) {
        // A local value that goes may be one that another needs.
        loop {
            let broken: Vec<_> = self
                .locals
                .iter()
                .filter(|(_, it)| self.why_unusable(it, &[]).is_some())
                .collect();
            let broken: Vec<_> = broken.into_iter().map(|(name, _)| name.clone()).collect();
            if broken.is_empty() {
                break;
            }
            for name in broken {
                self.note(format!(
                    "replaced `local.{name}`: it needs a local file or something that is not in the report"
                ));
                self.locals.remove(&name);
            }
        }
        let mut index = 0;
        while index < self.blocks.len().min(MOST_BLOCKS) {
            let mut block = self.blocks[index].clone();
            let Some(address) = block.address() else {
                break;
            };
            self.replace_unusable_meta_arguments(&mut block);
            let example = self.example(&address);
            let scope = [("count", "count"), ("for_each", "each")]
                .into_iter()
                .filter(|(it, _)| block.get(it).is_some());
            let scope: Vec<_> = scope.map(|(_, name)| name.to_owned()).collect();
            let title = block.title();
            self.link(&mut block, false);
            self.replace_unusable_values(&mut block, example.as_ref(), &scope, &title);
            self.add_givens(&mut block, example.as_ref());
            self.fit(&mut block);
            self.share_surroundings(&mut block);
            self.supply_all(&block, example.as_ref());
            self.blocks[index] = block;
            index += 1;
        }
        self.blocks.truncate(index);
    }

    fn replace_unusable_meta_arguments(&mut self, block: &mut Block) {
        let guessed = |it: &Reference| {
            it.part(0) == "var" && self.value_of(it).is_none() && self.is_scalar(it.part(1))
        };
        let unknown = |value: &str| self.why_unusable(value, &[]).is_some();
        if block.get("count").is_some_and(unknown) {
            block.set("count", "1");
        }
        let lacking =
            |it: &Reference| it.part(0) == "local" && self.value_of(it).is_none() || guessed(it);
        if block
            .get("for_each")
            .is_some_and(|it| unknown(it) || Uses::of(it).references.iter().any(lacking))
        {
            self.note(format!(
                "dropped `for_each` of {}: its collection is not in the report",
                block.title()
            ));
            block.remove("for_each");
        }
        if let Some(list) = block.remove("depends_on") {
            let named = Uses::of(&list.replace('"', ""))
                .references
                .into_iter()
                .filter_map(|it| it.address());
            let kept: Vec<_> = named
                .filter(|it| self.find(it).is_some())
                .map(|it| it.to_string())
                .collect();
            if !kept.is_empty() {
                block.set("depends_on", format!("[{}]", kept.join(", ")));
            }
        }
        // Its lists are no expressions, and `prevent_destroy` would stop a destroy step.
        for lifecycle in block
            .blocks
            .iter_mut()
            .filter(|inner| inner.keyword == "lifecycle")
        {
            lifecycle.blocks.clear();
            lifecycle
                .arguments
                .retain(|it| it.name == "create_before_destroy" && has("true false", &it.value));
        }
        block
            .blocks
            .retain(|inner| inner.keyword != "lifecycle" || !inner.arguments.is_empty());
    }

    /// Why a value cannot be used, if it cannot. `scope` has the names that only its block knows, such as `each`.
    fn why_unusable(&self, value: &str, scope: &[String]) -> Option<String> {
        let uses = Uses::of(value);
        if uses.unsafe_call {
            return Some("it may read a local file".to_owned());
        }
        let usable = |reference: &Reference| match (reference.part(0), reference.address()) {
            (root, _) if scope.iter().any(|name| name == root) => true,
            ("var" | "local", _) => {
                self.value_of(reference).is_some()
                    || reference.parts.len() == 2 && !reference.indexed
            }
            ("terraform", _) => reference.part(1) == "workspace",
            (_, Some(address)) if self.find(&address).is_some() => true,
            (_, Some(address)) => {
                let keyed =
                    reference.indexed && reference.parts.len() == 2 + usize::from(address.data);
                !keyed && self.can_add(&address)
            }
            _ => false,
        };
        let stray = uses
            .references
            .iter()
            .find(|reference| !usable(reference))?;
        // A word on its own is no reference, and may be a secret that lacks its quotes.
        Some(match &stray.parts[..] {
            [_] => "it has a word without quotes".to_owned(),
            parts => format!("`{}` is not in the report", parts.join(".")),
        })
    }

    /// Puts the example's value in place of each that cannot be used, or drops the argument.
    fn replace_unusable_values(
        &mut self,
        block: &mut Block,
        example: Option<&Block>,
        scope: &[String],
        title: &str,
    ) {
        for Argument { name, value, .. } in block.arguments.clone() {
            let exempt = name == "provider" && block.address().is_some()
                || name == "iterator" && block.keyword == "dynamic";
            let plain = re!(r"^[\w.-]+$").is_match(&value);
            let Some(flaw) = self
                .why_unusable(&value, scope)
                .filter(|_| !(exempt && plain))
            else {
                continue;
            };
            match example.and_then(|example| example.get(&name)) {
                Some(usual) => block.set(&name, usual),
                None => drop(block.remove(&name)),
            }
            let verb = if block.get(&name).is_some() {
                "replaced"
            } else {
                "dropped"
            };
            self.note(format!("{verb} `{name}` of {title}: {flaw}"));
        }
        for inner in &mut block.blocks {
            let mut scope = scope.to_vec();
            if inner.keyword == "dynamic" {
                scope.push(inner.get("iterator").unwrap_or(inner.label(0)).to_owned());
            }
            let usual =
                example.and_then(|it| it.blocks.iter().find(|it| it.keyword == inner.name()));
            let usual = if inner.keyword == "content" {
                example
            } else {
                usual
            };
            self.replace_unusable_values(inner, usual, &scope, title);
        }
        block
            .blocks
            .retain(|inner| inner.keyword != "dynamic" || inner.get("for_each").is_some());
        // A notebook or a function whose file has gone needs its content in another way.
        if has("databricks_notebook aws_lambda_function", block.label(0))
            && block.keyword == "resource"
        {
            if example.is_some_and(|it| it.get("image_uri").is_some()) {
                let of_archive = "s3_bucket s3_key s3_object_version source_code_hash handler runtime layers package_type";
                block.arguments.retain(|it| !has(of_archive, &it.name));
            }
            let lacking = example
                .iter()
                .flat_map(|it| &it.arguments)
                .filter(|it| block.get(&it.name).is_none());
            block.arguments.extend(lacking.cloned().collect::<Vec<_>>());
        }
    }

    /// Points each argument that names an object from outside the report at a resource that makes one. With `force`,
    /// also each that refers to a resource of another type. Returns whether any changed.
    pub(super) fn link(&mut self, block: &mut Block, force: bool) -> bool {
        let title = block.title();
        let provider = block.get("provider").map(str::to_owned);
        let mut changed = false;
        let links = self.links(block);
        for argument in block.all_arguments_mut() {
            let Some(link) = links.iter().find(|link| link.argument == argument.name) else {
                continue;
            };
            let reached = self.reached(&argument.value);
            let always_there = re!(
                "^\"",
                &crate::served::any_of(|it| it.builtin_names),
                r#""$|\b(?:each|count)\."#
            );
            let sound = if force {
                reached.iter().any(|it| it.kind == link.target.kind)
            } else {
                !reached.is_empty()
            };
            if sound && self.why_unusable(&argument.value, &[]).is_none()
                || always_there.is_match(&argument.value)
            {
                continue;
            }
            let Some(target) = self.resource_named(link, &argument.value, provider.as_deref())
            else {
                continue;
            };
            self.note(format!(
                "pointed `{}` of {title} at `{target}`, so that what it names exists",
                argument.name
            ));
            let reported = std::mem::replace(
                &mut argument.value,
                link.holding(format!("{target}.{}", link.attribute)),
            );
            argument.reported = Some(reported).filter(|it| self.why_unusable(it, &[]).is_none());
            changed = true;
        }
        changed
    }

    /// A resource for what `value` names: one that the configuration has under that name, else a new one.
    fn resource_named(
        &mut self,
        link: &Link,
        value: &str,
        provider: Option<&str>,
    ) -> Option<Address> {
        if let Some(address) = self.made.get(&(link.target.kind.clone(), value.to_owned())) {
            return Some(address.clone());
        }
        let uses = Uses::of(value);
        let known = uses
            .references
            .first()
            .filter(|_| uses.whole)
            .and_then(|it| self.value_of(it));
        let literal = Some(known.unwrap_or(value).to_owned())
            .filter(|it| re!(r#"^"[\w/][\w /.@-]*"$"#).is_match(it));
        let twin = |block: &&Block| {
            let single = block.get("count").or(block.get("for_each")).is_none();
            block.keyword == "resource"
                && block.label(0) == link.target.kind
                && single
                && block.get(&link.attribute) == Some(value)
        };
        if let Some(twin) = self.blocks.iter().find(twin) {
            return twin.address();
        }
        let names = (1..).map(|number| {
            if number == 1 {
                "existing".to_owned()
            } else {
                format!("existing{number}")
            }
        });
        let address = names
            .map(|name| Address::new(link.target.data, &link.target.kind, &name))
            .find(|it| self.find(it).is_none())?;
        let mut block = self.example(&address)?;
        if let Some(literal) = literal.filter(|_| block.get(&link.attribute).is_some()) {
            block.set(&link.attribute, literal);
        }
        provider
            .filter(|it| it.starts_with(address.provider()))
            .inspect(|it| block.set("provider", *it));
        self.blocks.push(block);
        self.made.insert(
            (link.target.kind.clone(), value.to_owned()),
            address.clone(),
        );
        Some(address)
    }

    /// Makes what a data source looks up exist beforehand, where its example says how.
    fn add_givens(&mut self, block: &mut Block, example: Option<&Block>) {
        block.blocks.retain(|inner| inner.keyword != "given");
        for given in example
            .iter()
            .flat_map(|it| &it.blocks)
            .filter(|it| it.keyword == "given")
        {
            let mut object = squall::Given::new(given.label(0));
            for field in &given.arguments {
                // A field that the example also looks up by takes the report's value, if that is plain.
                let shared = example
                    .iter()
                    .flat_map(|it| &it.arguments)
                    .find(|it| it.value == field.value);
                let own = shared
                    .and_then(|it| block.get(&it.name))
                    .filter(|it| re!(r#"^"[\w .-]+"$"#).is_match(it));
                let value = own.unwrap_or(&field.value).to_owned();
                shared.inspect(|it| block.set(&it.name, &value));
                object = object.field(&field.name, value.trim_matches('"'));
            }
            if !self.givens.contains(&object) {
                self.givens.push(object);
            }
        }
    }

    pub(super) fn supply_all(&mut self, block: &Block, example: Option<&Block>) {
        let usual = example.map(Block::all_arguments).unwrap_or_default();
        let mut pending: Vec<_> = block
            .all_arguments()
            .into_iter()
            .map(|it| (it.name.clone(), it.value.clone()))
            .collect();
        let mut seen = Vec::new();
        while let Some((name, value)) = pending.pop() {
            let uses = Uses::of(&value);
            for reference in uses.references.iter().filter(|_| name != "provider") {
                let root = reference.part(0);
                let key = reference.part(1).to_owned();
                if has("var local", root) && self.value_of(reference).is_none() {
                    let constant = |it: &&&Argument| {
                        it.name == name && Uses::of(&it.value).references.is_empty()
                    };
                    let usual = usual
                        .iter()
                        .find(constant)
                        .filter(|_| uses.whole)
                        .map(|it| it.value.clone());
                    let guess = usual
                        .unwrap_or_else(|| self.guess(&key, if uses.whole { &name } else { &key }));
                    self.note(format!("made up a value for `{root}.{key}`"));
                    (if root == "var" {
                        &mut self.variables
                    } else {
                        &mut self.locals
                    })
                    .insert(key, guess);
                } else if root == "local" && !seen.contains(&key) {
                    pending.extend(
                        self.locals
                            .get(&key)
                            .map(|value| (String::new(), value.clone())),
                    );
                    seen.push(key);
                } else if let Some(address) =
                    reference.address().filter(|it| self.find(it).is_none())
                    && let Some(mut added) = self.example(&address)
                {
                    let provider = block
                        .get("provider")
                        .filter(|it| it.starts_with(address.provider()));
                    provider.inspect(|it| added.set("provider", *it));
                    if block.line.is_some() {
                        self.note(format!(
                            "added a minimal `{address}`, which {} refers to",
                            block.title()
                        ));
                    }
                    self.blocks.push(added);
                }
            }
        }
    }

    fn is_scalar(&self, variable: &str) -> bool {
        !self
            .types
            .get(variable)
            .is_some_and(|kind| re!(r"^(?:list|set|map)\(string\)$").is_match(kind))
    }

    /// A value for a variable, by its declared type, else by what it or its argument is called.
    fn guess(&self, variable: &str, called: &str) -> String {
        let kind = self.types.get(variable).map_or("", String::as_str);
        let text = quoted(&variable.replace('_', "-"));
        let named = |pattern: &regex::Regex| kind.is_empty() && pattern.is_match(called);
        if kind == "bool"
            || named(re!(
                r"^(?:create|enabled?|is|use|allow|force|prevent)(?:_|$)|_enabled$"
            ))
        {
            "true".to_owned()
        } else if kind == "number" || named(re!(r"(?:^|_)(?:count|size|number|num|workers)(?:_|$)"))
        {
            "1".to_owned()
        } else if kind.starts_with("map") || named(re!(r"(?:tags|labels|conf)$")) {
            if self.is_scalar(variable) {
                "{}".to_owned()
            } else {
                format!("{{ a = {text} }}")
            }
        } else if kind.starts_with("list") || kind.starts_with("set") || named(re!(r"[^su]s$")) {
            if self.is_scalar(variable) {
                "[]".to_owned()
            } else {
                format!("[{text}]")
            }
        } else if called == variable || called.contains("name") {
            text
        } else {
            "null".to_owned()
        }
    }
}
