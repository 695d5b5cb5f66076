//! Other forms of a configuration: minimal, as it was before an update, or slowed.

use std::time::Duration;

use super::Configuration;
use super::block::{Block, quoted};
use super::uses::Uses;
use super::values::rows;
use crate::redact::SECRET;
use crate::report::{Address, Report};
use crate::served;
use crate::text::words;

/// For an update that the report does not spell out: an argument that changes in place, and a value to start from.
/// An empty value stands for the same text with another ending.
const UPDATES: [(&str, &str); 15] = [
    ("instance_type", "\"t3.nano\""),
    ("assume_role_policy", TRUST),
    ("policy", POLICY),
    ("num_workers", "3"),
    ("worker_count", "3"),
    ("definition", "jsonencode({})"),
    ("content_base64", "base64encode(\"before\")"),
    ("permission_level", "\"CAN_MANAGE\""),
    ("display_name", ""),
    ("cluster_name", ""),
    ("description", ""),
    ("autotermination_minutes", "45"),
    ("tags", "null"),
    ("name", ""),
    ("image_uri", ""),
];
const TRUST: &str = r#"jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })"#;
const POLICY: &str = r#"jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:GetCallerIdentity", Resource = "*" }]
  })"#;

impl Configuration {
    /// The subject's example, and nothing of the report but its provider settings.
    pub fn minimal(&self, why: &str) -> Option<Self> {
        let subject = self.subject.as_ref()?;
        let mut minimal = Self {
            subject: self.subject.clone(),
            blocks: vec![self.example(subject)?],
            providers: self.providers.clone(),
            error: self.error.clone(),
            older_azuread: self.older_azuread,
            schemas: self.schemas.clone(),
            ..Self::default()
        };
        minimal.complete();
        minimal.notes = vec![format!(
            "a minimal `{subject}` stands in for the report's configuration, which {why}"
        )];
        (minimal.blocks != self.blocks).then_some(minimal)
    }

    /// Gives the subject the values that the report's plan does: a variable's default may not be what was applied.
    pub fn follow_plan(&mut self, report: &Report) {
        let Some(index) = self
            .subject
            .as_ref()
            .and_then(|subject| self.position(subject))
        else {
            return;
        };
        for change in &report.changes {
            let by_variable =
                |value: &str| value.contains("var.") && self.reached(value).is_empty();
            let block = &self.blocks[index];
            let planned = change.address.kind == block.label(0)
                && block.get(&change.argument).is_some_and(by_variable);
            if let Some(after) = change
                .after
                .as_ref()
                .filter(|after| planned && !Uses::of(after).unsafe_call)
            {
                self.blocks[index].set(&change.argument, after);
            }
        }
    }

    /// The configuration before the update that failed, and where that comes from.
    pub fn before_update(&self, report: &Report) -> Option<(Self, String)> {
        let subject = self.subject.as_ref()?;
        let mut before = self.clone();
        let block = &mut before.blocks[self.position(subject)?];
        let differs = |name: &str, value: &str| {
            let uses = Uses::of(value);
            uses.references.is_empty()
                && !uses.unsafe_call
                && block.get(name).is_some_and(|now| now != value)
        };
        let planned = report
            .changes
            .iter()
            .filter(|change| change.address.kind == subject.kind);
        let planned = planned.map(|it| {
            (
                it.argument.clone(),
                it.before.clone(),
                format!("the plan on line {}", it.line),
            )
        });
        // The old value of a secret is one too.
        let remarked = block
            .arguments
            .iter()
            .filter(|argument| !argument.value.contains(SECRET))
            .filter_map(|argument| {
                let old = re!(r#"(?i)\b(?:was|from|previously|before):? +["`]?([\w.-]*\w)"#)
                    .captures(&argument.comment)?;
                let value = if argument.value.starts_with('"') {
                    quoted(&old[1])
                } else {
                    old[1].to_owned()
                };
                Some((
                    argument.name.clone(),
                    value,
                    format!("a comment in the block on line {}", block.line?),
                ))
            });
        let repeats = self
            .repeats
            .iter()
            .filter(|other| other.address().as_ref() == Some(subject));
        let repeated = repeats.flat_map(|other| {
            other.arguments.iter().map(|it| {
                (
                    it.name.clone(),
                    it.value.clone(),
                    format!("the block {}", other.title()),
                )
            })
        });
        if let Some((name, value, origin)) = planned
            .chain(remarked)
            .chain(repeated)
            .find(|it| differs(&it.0, &it.1))
        {
            block.set(&name, value);
            return Some((before, format!("`{name}` changes, by {origin}")));
        }
        let said = words(&self.error);
        let takes_tags = self
            .schemas
            .of(subject)
            .and_then(|it| it.attributes.get("tags"));
        let is_changeable = |name: &str| name != "name" && UPDATES.iter().any(|it| it.0 == name);
        // A function's code is what changes when an error speaks of that, or of a new version.
        let is_of_code = said
            .iter()
            .any(|it| it == "code" || it.starts_with("publish"))
            && block.get("image_uri").is_some()
            && !self.error.contains("onfiguration");
        let row = rows("before_update", &subject.kind).flat_map(|row| &row.arguments);
        if let Some(old) = row
            .last()
            .filter(|_| !is_of_code && !said.iter().any(|it| it == "tag"))
        {
            block.set(&old.name, &old.value);
            return Some((before, guessed(&old.name)));
        }
        if takes_tags.is_some_and(|it| it.shape() == "map")
            && !is_of_code
            && !block
                .all_arguments()
                .iter()
                .any(|it| is_changeable(&it.name))
        {
            block.set("tags", "{ before = \"update\" }");
            return Some((before, guessed("tags")));
        }
        let mut arguments = block.all_arguments_mut();
        let rank = |name: &str| {
            let named = words(name).iter().all(|word| said.contains(word))
                || is_of_code && name == "image_uri";
            UPDATES
                .iter()
                .position(|(known, _)| *known == name)
                .map(|index| (!named, index))
        };
        let (argument, (_, index)) = arguments
            .iter_mut()
            .filter_map(|it| rank(&it.name).map(|rank| (it, rank)))
            .min_by_key(|it| it.1)?;
        argument.value = match UPDATES[index].1 {
            "" => format!("format(\"%s-before\", {})", argument.value),
            value => value.to_owned(),
        };
        let origin = guessed(&argument.name);
        Some((before, origin))
    }

    /// Adds a second block of the subject's type, for an error that comes of two calls at once, unless it has several.
    pub(super) fn add_twin(&mut self) {
        let Some(subject) = self.subject.clone() else {
            return;
        };
        let is_several = |it: &Block| it.get("count").or(it.get("for_each")).is_some();
        let alike = self.blocks.iter().filter(|it| it.label(0) == subject.kind);
        if alike.clone().count() > 1 || alike.clone().any(is_several) {
            return;
        }
        let twin = Address::new(false, &subject.kind, &format!("second_{}", subject.name));
        let (Some(own), Some(mut block)) = (self.example(&subject), self.example(&twin)) else {
            return;
        };
        // Two blocks that are alike would be about one object. One that joins two others can join a third.
        let is_alike = own.arguments == block.arguments;
        let links = block
            .arguments
            .iter_mut()
            .filter(|it| it.value.contains(".example."));
        if let Some(last) = links.skip(1).last().filter(|_| is_alike) {
            last.value = last.value.replace(".example.", ".second.");
        }
        if own.arguments != block.arguments {
            self.blocks.push(block);
            self.note(format!("added `{twin}`, so that two calls can overlap"));
            self.complete();
        }
    }

    /// Drops these blocks, which the subject does not need, and all that refers to them.
    pub fn drop_blocks(&mut self, addresses: &[Address]) {
        let needs_one = |it: &Address| {
            let needed = self.dependencies_of(it);
            addresses
                .iter()
                .any(|gone| gone == it || needed.contains(gone))
        };
        let gone: Vec<_> = self.addresses().filter(needs_one).collect();
        self.blocks
            .retain(|it| it.address().is_none_or(|it| !gone.contains(&it)));
    }

    /// Makes an apply take this long.
    pub fn add_slow_work(&mut self, time: Duration) {
        if self.blocks.is_empty() {
            self.blocks.push(slow_work(time));
        }
    }

    /// Holds the subject back while a credential grows old.
    pub fn slow_down(&mut self, by: Duration) {
        let sleep = Address::new(false, "time_sleep", "slow_work");
        let index = self
            .subject
            .as_ref()
            .and_then(|subject| self.position(subject));
        let Some(index) = index.filter(|_| self.find(&sleep).is_none()) else {
            return;
        };
        let subject = &mut self.blocks[index];
        let others = subject
            .get("depends_on")
            .map_or("[".to_owned(), |list| list.replace(']', ", "));
        subject.set("depends_on", format!("{others}{sleep}]"));
        let mut sleep = slow_work(by);
        // A provider that signs in at its first call must make one before the wait.
        let provider = self
            .subject
            .as_ref()
            .and_then(|it| served::provider(it.provider()));
        let first_call = provider.and_then(|provider| provider.first_call);
        if let Some(first) = first_call.map(|kind| Address::new(false, kind, "first_call"))
            && let Some(mut block) = self.example(&first)
        {
            self.blocks[index]
                .get("provider")
                .inspect(|provider| block.set("provider", *provider));
            sleep.set("depends_on", format!("[{first}]"));
            self.blocks.push(block);
        }
        self.blocks.push(sleep);
    }
}

fn slow_work(time: Duration) -> Block {
    let duration = quoted(&format!("{}s", time.as_secs()));
    Block::new("resource", &["time_sleep", "slow_work"]).with("create_duration", duration)
}

fn guessed(argument: &str) -> String {
    format!("`{argument}` changes, which is a guess: the report does not say what did")
}
