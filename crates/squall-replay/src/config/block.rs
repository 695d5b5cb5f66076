//! Blocks of HCL as a tree that is easy to edit. Values keep their source text, so what is checked is what is written.

use std::fmt::Write;

use hcl_edit::Span;
use hcl_edit::structure::{self, Structure};

use crate::report::Address;

/// How many lines that do not parse, such as `...`, are cut from one block.
const MOST_CUTS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Block {
    pub keyword: String,
    pub labels: Vec<String>,
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Block>,
    /// Its line in the report. `None` if squall added it.
    pub line: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Argument {
    pub name: String,
    pub value: String,
    /// The comment at the end of its line. It is read for hints, and never written.
    pub comment: String,
    /// What the report has, if squall has pointed the argument at something else.
    pub reported: Option<String>,
}

/// A string as an HCL literal.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace("${", "$${")
        .replace("%{", "%%{")
}

impl Block {
    pub fn new(keyword: &str, labels: &[&str]) -> Self {
        let labels = labels.iter().map(|&label| label.to_owned()).collect();
        Self {
            keyword: keyword.to_owned(),
            labels,
            ..Self::default()
        }
    }

    /// The blocks of a text, without the lines that do not parse, and whether there were any such.
    pub fn parse(text: &str, line: Option<usize>) -> Option<(Vec<Self>, bool)> {
        let mut lines: Vec<_> = text.lines().collect();
        for cuts in 0..=MOST_CUTS {
            let text = lines.join("\n") + "\n";
            match hcl_edit::parser::parse_body(&text) {
                Ok(body) => {
                    return Some((
                        body.blocks()
                            .map(|it| Self::read(it, &text, line))
                            .collect(),
                        cuts > 0,
                    ));
                }
                Err(error) if (2..=lines.len()).contains(&error.location().line()) => {
                    lines.remove(error.location().line() - 1);
                }
                Err(_) => break,
            }
        }
        None
    }

    fn read(source: &structure::Block, text: &str, line: Option<usize>) -> Self {
        let labels: Vec<_> = source.labels.iter().map(|label| label.as_str()).collect();
        let mut block = Self {
            line,
            ..Self::new(source.ident.as_str(), &labels)
        };
        for structure in &source.body {
            match structure {
                Structure::Block(inner) => block.blocks.push(Self::read(inner, text, line)),
                Structure::Attribute(attribute) => {
                    let span = attribute.value.span().unwrap_or_default();
                    let rest = text
                        .get(span.end..)
                        .and_then(|rest| rest.lines().next())
                        .unwrap_or_default();
                    block.arguments.push(Argument {
                        name: attribute.key.as_str().to_owned(),
                        value: text.get(span).unwrap_or("null").trim().to_owned(),
                        comment: rest.trim().to_owned(),
                        reported: None,
                    });
                }
            }
        }
        block
    }

    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", String::as_str)
    }

    pub fn address(&self) -> Option<Address> {
        let managed = self.keyword == "resource";
        (managed || self.keyword == "data")
            .then(|| Address::new(!managed, self.label(0), self.label(1)))
    }

    /// How a note refers to it.
    pub fn title(&self) -> String {
        let name = self.address().map_or_else(
            || format!("{} {}", self.keyword, self.label(0)),
            |it| it.to_string(),
        );
        let place = self
            .line
            .map(|line| format!(" (line {line})"))
            .unwrap_or_default();
        format!("`{}`{place}", name.trim_end())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.arguments
            .iter()
            .find(|argument| argument.name == name)
            .map(|argument| argument.value.as_str())
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        match self
            .arguments
            .iter_mut()
            .find(|argument| argument.name == name)
        {
            Some(argument) => argument.value = value.into(),
            None => self.arguments.push(Argument {
                name: name.to_owned(),
                value: value.into(),
                ..Argument::default()
            }),
        }
    }

    pub fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.set(name, value);
        self
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        let index = self
            .arguments
            .iter()
            .position(|argument| argument.name == name)?;
        Some(self.arguments.remove(index).value)
    }

    /// Every argument, at any depth.
    pub fn all_arguments(&self) -> Vec<&Argument> {
        self.arguments
            .iter()
            .chain(self.blocks.iter().flat_map(Self::all_arguments))
            .collect()
    }

    pub fn all_arguments_mut(&mut self) -> Vec<&mut Argument> {
        self.arguments
            .iter_mut()
            .chain(self.blocks.iter_mut().flat_map(Self::all_arguments_mut))
            .collect()
    }

    /// Appends its text. `owners` gets, for each line, the top-level argument or nested block that the line is part of.
    pub fn write(&self, depth: usize, text: &mut String, owners: &mut Vec<Option<String>>) {
        let indent = "  ".repeat(depth);
        let labels: String = self
            .labels
            .iter()
            .map(|label| format!(" {}", quoted(label)))
            .collect();
        let empty = self.arguments.is_empty() && self.blocks.is_empty();
        _ = writeln!(
            text,
            "{indent}{}{labels} {{{}",
            self.keyword,
            if empty { "}" } else { "" }
        );
        owners.push(None);
        // As `terraform fmt` does, a value of several lines ends a run of aligned arguments.
        let single = |argument: &Argument| !argument.value.contains('\n');
        for run in self.arguments.chunk_by(|a, b| single(a) && single(b)) {
            let width = run
                .iter()
                .map(|argument| argument.name.len())
                .max()
                .unwrap_or(0);
            for Argument { name, value, .. } in run {
                _ = writeln!(text, "{indent}  {name:width$} = {value}");
                owners.extend(value.split('\n').map(|_| Some(name.clone())));
            }
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let start = owners.len();
            if index > 0 || !self.arguments.is_empty() {
                text.push('\n');
                owners.push(None);
            }
            block.write(depth + 1, text, owners);
            owners[start..].fill(Some(block.name().to_owned()));
        }
        if !empty {
            _ = writeln!(text, "{indent}}}");
            owners.push(None);
        }
    }

    /// Whether a block of this name is nested in it, dynamic or not.
    pub fn has_block(&self, name: &str) -> bool {
        self.blocks.iter().any(|it| it.name() == name)
    }

    /// The name of a nested block, dynamic or not.
    pub fn name(&self) -> &str {
        if self.keyword == "dynamic" {
            self.label(0)
        } else {
            &self.keyword
        }
    }
}
