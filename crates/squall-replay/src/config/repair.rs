//! Mends a configuration by what terraform and the provider said of it in a run with no fault.

use squall::Journal;
use squall::clouds::Provider;

use super::Configuration;
use super::block::{Argument, Block, quoted};
use super::vet::names_local_file;
use crate::report::{Address, Failure};
use crate::text::{brief, words};

impl Configuration {
    /// Mends what these errors point at. Returns whether anything changed.
    pub fn repair(&mut self, errors: &[Failure]) -> bool {
        let before = self.blocks.clone();
        let places = self.render().places;
        let mut done = Vec::new();
        for error in errors {
            let place = error
                .points_at
                .and_then(|line| places.get(line.checked_sub(1)?));
            let (address, part) = place.cloned().unwrap_or_default();
            let Some(address) = address.or(error.address.clone()) else {
                continue;
            };
            let Some(index) = self.position(&address) else {
                continue;
            };
            let mut block = self.blocks[index].clone();
            if self.follow_complaint(&mut block, &address, &error.text) {
                self.blocks[index] = block;
            } else if !done.contains(&(address.clone(), part.clone())) {
                self.repair_block(index, &address, part.as_deref(), &brief(&error.text, 120));
            }
            done.push((address, part));
        }
        self.complete();
        self.blocks != before
    }

    /// Gives an empty reply to each read of AWS that nothing served. Returns whether there was a new one.
    pub fn stub_reads(&mut self, journal: &Journal) -> bool {
        let before = self.stubs.len();
        for entry in journal.iter().filter(|it| !it.served) {
            let is_read = re!(r"^aws\.[\w-]+\.(?:Get|Describe|List)\w+$").is_match(&entry.op);
            if is_read && !self.stubs.contains(&entry.op) {
                self.stubs.push(entry.op.clone());
                self.note(format!(
                    "nothing serves {}, so a stub gives it an empty reply",
                    entry.op
                ));
            }
        }
        self.stubs.len() > before
    }

    /// Does what a validation asks for, where it says. Returns whether it did.
    fn follow_complaint(&mut self, block: &mut Block, address: &Address, error: &str) -> bool {
        let title = block.title();
        let allowed = re!(
            r#"(?:expected|Attribute) "?(?<path>[\w.\[\]]+?)"? (?:to be|value must be) "#,
            r#"(?:one of:? \[(?:"(?<quoted>[^"]+)|(?<word>[^" \]]+))|(?:in the range|at least|between) \(?(?<number>\d+))"#,
        );
        let of_ibm =
            re!(r#"^"(?<path>[\w.]+)" must contain a value from \[\]string\{"(?<quoted>[^"]+)"#);
        if let Some(found) = allowed.captures(error).or_else(|| of_ibm.captures(error)) {
            let text = found.name("quoted").or(found.name("word"));
            let value = text.map_or_else(|| found["number"].to_owned(), |it| quoted(it.as_str()));
            let mut path: Vec<_> = re!(r"[a-z]\w*")
                .find_iter(&found["path"])
                .map(|it| it.as_str())
                .collect();
            let name = path.pop().unwrap_or_default();
            let arguments = match path.first() {
                Some(inner) => {
                    let blocks = block.blocks.iter_mut().filter(|it| it.name() == *inner);
                    blocks.flat_map(Block::all_arguments_mut).collect()
                }
                None => block.all_arguments_mut(),
            };
            let mut changed = false;
            for argument in arguments.into_iter().filter(|it| it.name == name) {
                let is_many = argument.value.starts_with('[');
                argument.value = if is_many {
                    format!("[{value}]")
                } else {
                    value.clone()
                };
                changed = true;
            }
            if changed && block.line.is_some() {
                self.note(format!(
                    "replaced `{name}` of {title}: this release takes only certain values"
                ));
            }
            return changed;
        }
        // Resource Manager lets through the id of what the run has never made.
        if let Some(found) =
            re!(r#"^parsing ("[^"]*"): .* ID that matched[^>]*> (/\S+)"#).captures(error)
        {
            let is_refused = |it: &&mut Argument| it.value == found[1] && it.name.ends_with("_id");
            let refused = block.all_arguments_mut().into_iter().find(is_refused);
            return refused.map(|it| it.value = quoted(&found[2])).is_some();
        }
        // Of two arguments that exclude each other, the table may give a release both.
        let conflict = re!(
            r#""(\w+)": (?:conflicts with (\w+)|only one of `[\w,]+` can be specified, but `(\w+),)"#
        );
        if let Some(found) = conflict.captures(error).filter(|_| block.line.is_none()) {
            let other = found.get(2).or(found.get(3)).map_or("", |it| it.as_str());
            if other != &found[1] && block.get(other).is_some() {
                block.remove(&found[1]);
            }
            return true;
        }
        let asked =
            re!(r#"argument "(\w+)" is required|(one|all) of `([\w,]+)` must be specified"#);
        let Some(found) = asked.captures(error) else {
            return self.add_what_is_missed(block, error);
        };
        let names = found.get(1).or(found.get(3)).map_or("", |it| it.as_str());
        let lacks = |block: &Block, name: &str| {
            block.get(name).is_none_or(|_| found.get(1).is_some()) && !block.has_block(name)
        };
        let example = self.example(address).unwrap_or_default();
        // Older releases want the account on each resource, as well as on the provider.
        let account_api = Provider::named(address.provider()).and_then(|it| it.account_api);
        let account = account_api.map(|api| quoted(api.account_id));
        let mut names: Vec<_> = names
            .split(',')
            .filter(|it| !names_local_file(it))
            .collect();
        names.sort_by_key(|name| example.get(name).is_none());
        if found.get(2).is_some_and(|it| it.as_str() == "one") {
            names.truncate(1);
        }
        let before = block.clone();
        for name in names {
            if !lacks(block, name) {
                continue;
            }
            let usual = example
                .get(name)
                .or(account.as_deref().filter(|_| name == "account_id"));
            match usual {
                Some(value) => block.set(name, value),
                None if self.add_optional(block, name) => {}
                None => continue,
            }
            self.note(format!(
                "added `{name}` to {title}: this release requires it"
            ));
        }
        // Each of several alternatives complains, and the first complaint has mended them all.
        *block != before || found.get(2).is_some()
    }

    /// Adds the optional arguments that an error speaks of, if it says that something must be given.
    fn add_what_is_missed(&mut self, block: &mut Block, error: &str) -> bool {
        let misses = re!(
            r"(?i)must (?:be (?:specif|set|provid|given)|specify|set|provide)|(?:is|are) required|missing required"
        );
        if !misses.is_match(error) {
            return false;
        }
        let said = words(error.rsplit("operation error").next().unwrap_or_default());
        let mut names = self.absent_from(block, &said);
        names.retain(|it| !names_local_file(it) && it != "region");
        names.truncate(if error.contains("ne of") { 1 } else { 3 });
        for name in &names {
            self.add_optional(block, name);
            self.note(format!(
                "added `{name}` to {}: an error asks for it",
                block.title()
            ));
        }
        !names.is_empty()
    }

    /// Gives the subject one instance, where the values that were made up for it gave it none. Returns whether it did.
    pub fn force_instance(&mut self) -> bool {
        let Some(index) = self.subject.as_ref().and_then(|it| self.position(it)) else {
            return false;
        };
        let block = &mut self.blocks[index];
        let has_count = block.get("count").is_some_and(|it| it != "1");
        if has_count {
            block.set("count", "1");
        }
        let has_changed = block.remove("for_each").is_some() || has_count;
        if has_changed {
            let title = block.title();
            self.note(format!(
                "gave {title} one instance: by the values at hand it has none"
            ));
            self.complete();
        }
        has_changed
    }

    fn repair_block(&mut self, index: usize, address: &Address, part: Option<&str>, error: &str) {
        let mut block = self.blocks[index].clone();
        let example = self.example(address);
        let title = block.title();
        let is_needed =
            self.subject.as_ref() == Some(address) || self.dependencies().contains(address);
        if let Some(part) = part
            && let Some(verb) = self.replace_part(&mut block, example.as_ref(), part)
        {
            self.note(format!("{verb} `{part}` of {title}: {error}"));
        } else if !is_needed {
            self.note(format!(
                "dropped {title}, which fails with no fault: {error}"
            ));
            return self.drop_blocks(std::slice::from_ref(address));
        } else if !self.link(&mut block, true)
            && block.line.is_some()
            && let Some(mut example) = example
        {
            let is_kept = |name: &str| ["provider", "depends_on"].contains(&name);
            for kept in block.arguments.iter().filter(|it| is_kept(&it.name)) {
                example.set(&kept.name, &kept.value);
            }
            self.note(format!("replaced {title} with a minimal one: {error}"));
            block = example;
        }
        self.blocks[index] = block;
    }

    /// Gives an argument or a nested block its usual value, or drops it unless it is required. Returns which it did.
    fn replace_part(
        &self,
        block: &mut Block,
        example: Option<&Block>,
        part: &str,
    ) -> Option<&'static str> {
        let usual = example.and_then(|it| it.get(part));
        if let Some(usual) = usual.filter(|usual| block.get(part) != Some(usual)) {
            block.set(part, usual);
            block.blocks.retain(|inner| inner.name() != part);
            return Some("replaced");
        }
        let schema = block.address().and_then(|it| self.schemas.of(&it));
        let is_required = schema.map_or(usual.is_some(), |it| {
            it.attributes.get(part).is_some_and(|it| it.required)
        });
        if is_required {
            return None;
        }
        block.remove(part);
        block.blocks.retain(|inner| inner.name() != part);
        // A required block comes back in its smallest form when the configuration is completed.
        let comes_back = schema
            .and_then(|it| it.block_types.get(part))
            .is_some_and(|it| it.min_items > 0);
        Some(if comes_back { "replaced" } else { "dropped" })
    }
}
