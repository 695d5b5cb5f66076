//! Writes a scenario as a Go test for the provider's repository, with the module `squalltest`.

mod syntax;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use squall_clouds::Provider;

use self::syntax::{camel_case, list, quoted, raw};
use crate::configuration::{Configuration, Files, ParseCache, without_links};
use crate::error::Doing;
use crate::scenario::{StepAction, has_placeholder};
use crate::{Error, Expect, FindingKind, Plan, Result, Rule, Scenario, Step, Swaps};

const FILE: &str = "regression_test.go";
const MODULE: &str = "squall.test/squalltest";
const TEST_LIBRARY: &str = "github.com/hashicorp/terraform-plugin-testing";

/// Writes the first case of the scenario in `folder` as a Go test beside it, and returns the new file.
///
/// The test holds the steps to their own expectations, so for a `known_bug` it fails until the bug is fixed. A scenario
/// that a Go test cannot carry out is an [`Error::Input`] that says why.
pub fn write_go_test(folder: &Path) -> Result<PathBuf> {
    let scenario = Scenario::load(folder)?;
    let mut plan = scenario.plans(&Swaps::default())?.remove(0);
    if plan.known_bug.is_some() {
        for step in &mut plan.steps {
            let own = scenario
                .steps
                .iter()
                .find(|own| own.label() == step.label());
            step.expect = own.map(|own| own.expect.clone()).unwrap_or_default();
        }
    }
    let source = GoTest::new(&plan)?.source()?;
    let file = folder.join(FILE);
    fs::File::create_new(&file).doing("create", &file)?;
    fs::write(&file, source).doing("write", &file)?;
    Ok(file)
}

fn unfit(why: impl std::fmt::Display) -> Error {
    Error::Input(format!(
        "the scenario cannot be written as a Go test: {why}"
    ))
}

struct GoTest<'a> {
    plan: &'a Plan,
    files: Files,
    /// The root module of the step that is being written.
    root: PathBuf,
    /// The built-in provider that the configuration uses, if there is just one.
    provider: Option<&'static Provider>,
    sources: Vec<String>,
    /// The text of each configuration so far.
    configurations: Vec<String>,
    /// The statements that wait for the next terraform step.
    pending: Vec<String>,
    imports: BTreeSet<String>,
}

impl<'a> GoTest<'a> {
    fn new(plan: &'a Plan) -> Result<Self> {
        if !plan.collections.is_empty() {
            return Err(unfit("a test cannot add a [[collection]]"));
        }
        let (files, root) = Files::of(plan, &ParseCache::default());
        let sources = Vec::from_iter(Configuration::of(plan)?.providers.into_keys());
        let is_used = |provider: &&Provider| sources.iter().any(|it| it == provider.source);
        let used: Vec<_> = Provider::builtin().filter(is_used).collect();
        // Of several, the bug is taken to be in the one whose cloud misbehaves.
        let rules = serde_json::json!(plan.rules).to_string();
        let is_struck = |provider: &&&Provider| rules.contains(&format!("\"{}.", provider.cloud));
        let struck: Vec<_> = used.iter().filter(is_struck).copied().collect();
        let provider = match (&used[..], &struck[..]) {
            ([only], _) | (_, [only]) => Some(*only),
            _ => None,
        };
        Ok(Self {
            plan,
            files,
            root,
            provider,
            sources,
            configurations: Vec::new(),
            pending: Vec::new(),
            imports: ["testing", MODULE].map(str::to_owned).into(),
        })
    }

    fn library(&self) -> &'static str {
        let in_process = self.provider.and_then(|provider| provider.in_process);
        in_process.and_then(|it| it.library).unwrap_or(TEST_LIBRARY)
    }

    fn source(mut self) -> Result<String> {
        let mut steps = String::new();
        for step in &self.plan.steps {
            steps += &self.step(step)?;
        }
        if steps.is_empty() {
            return Err(unfit("no step runs terraform"));
        }
        let (providers, flags) = self.providers();
        let setup = indented(&self.setup()?, 1);
        let mut test = format!(
            "func {}(t *testing.T) {{\n{setup}\tresource.Test(t, resource.TestCase{{\n{}\t\tSteps: []resource.TestStep{{\n{steps}\t\t}},\n\t}})\n}}\n",
            self.name(),
            indented(&[providers + ",", String::new()], 2),
        );
        self.imports
            .insert(format!("{}/helper/resource", self.library()));
        for (index, text) in self.configurations.iter().enumerate() {
            test += &format!(
                "\nconst config{} = {}\n",
                index + 1,
                raw(&format!("\n{text}"))
            );
        }
        let title = self.plan.title.as_deref().unwrap_or("A regression test");
        let title = title.replace(|it: char| it.is_control() || it == '\u{feff}', " ");
        let heading = format!(
            "// Scenario: {}\n//\n// Put this file in a folder of its own in the provider's module, and run there:\n//\n//\tsquall exec{flags} -- go test\n",
            title.trim()
        );
        Ok(format!(
            "{heading}package regression_test\n\n{}\n{test}",
            self.import_block()
        ))
    }

    fn name(&self) -> String {
        let folder = self.plan.scenario.rsplit('/').next().unwrap_or_default();
        format!("TestAcc{}", camel_case(folder))
    }

    fn import_block(&self) -> String {
        let is_standard = |path: &&String| !path.contains('.');
        let (standard, others): (Vec<_>, Vec<_>) = self.imports.iter().partition(is_standard);
        let lines = |paths: Vec<&String>| -> String {
            paths
                .iter()
                .map(|path| format!("\t{}\n", quoted(path)))
                .collect()
        };
        format!("import (\n{}\n{})\n", lines(standard), lines(others))
    }

    /// The field of the test case that gives terraform its providers, and the flags that `squall exec` then needs.
    fn providers(&mut self) -> (String, String) {
        if let Some(in_process) = self.provider.and_then(|provider| provider.in_process) {
            self.imports
                .extend(in_process.imports.iter().map(|path| (*path).to_owned()));
            return (in_process.field.to_owned(), String::new());
        }
        // squall does not know how this provider is built in a test, so it builds the checkout as a program.
        let entry = |source: &String| {
            let name = source.rsplit('/').next().unwrap_or_default();
            format!("{}: {{Source: {}}}", quoted(name), quoted(source))
        };
        let providers = list(
            "map[string]resource.ExternalProvider",
            self.sources.iter().map(entry),
        );
        let source = match (self.provider, &self.sources[..]) {
            (Some(provider), _) => provider.source,
            (None, [only]) => only,
            _ => "SOURCE",
        };
        (
            format!("ExternalProviders: {providers}"),
            format!(" --provider {source}=CHECKOUT"),
        )
    }

    /// The statements before the test case.
    fn setup(&mut self) -> Result<Vec<String>> {
        let mut lines = vec!["squalltest.Require(t)".to_owned()];
        for given in &self.plan.givens {
            let fields = syntax::map("any", &given.fields);
            lines.push(format!(
                "squalltest.Given(t, {}, {fields})",
                quoted(&given.object)
            ));
        }
        let lasting = self
            .plan
            .rules
            .iter()
            .filter(|rule| rule.steps().is_empty());
        lines.extend(lasting.map(|rule| self.add(rule)).collect::<Vec<_>>());

        let runs_terraform = |step: &&Step| step.command().is_some();
        let mut environments = self
            .plan
            .steps
            .iter()
            .filter(runs_terraform)
            .map(|step| &step.env);
        let environment = environments.next().cloned().unwrap_or_default();
        if environments.any(|other| *other != environment) {
            return Err(unfit("its steps differ in `env`"));
        }
        for (name, value) in &environment {
            lines.push(format!(
                "t.Setenv({}, {})",
                quoted(name),
                text_with_token(value)?
            ));
        }
        // The test library offers the provider as HashiCorp's, and terraform would take another one for the release.
        if let Some(provider) = self.provider.filter(|it| it.in_process.is_some())
            && let Some((namespace, _)) = provider.source.split_once('/')
            && namespace != "hashicorp"
            && self
                .configurations
                .iter()
                .any(|text| text.to_lowercase().contains(provider.source))
        {
            lines.push(format!(
                "t.Setenv(\"TF_ACC_PROVIDER_NAMESPACE\", {})",
                quoted(namespace)
            ));
        }
        // The other kinds need a run of their own, or end in an error that the step expects anyway.
        let findings = self
            .plan
            .steps
            .iter()
            .flat_map(|step| &step.expect.findings);
        let unseen = [
            FindingKind::Drift,
            FindingKind::Stuck,
            FindingKind::Crash,
            FindingKind::Hang,
        ];
        for finding in findings.filter(|finding| !unseen.contains(&finding.kind)) {
            lines.push(format!(
                "squalltest.ExpectFinding(t, {})",
                quoted(&finding.to_string())
            ));
        }
        Ok(lines)
    }

    fn add(&mut self, rule: &Rule) -> String {
        let source = syntax::rule(rule);
        self.import_time_for(&source);
        format!("squalltest.Add(t, {source})")
    }

    fn import_time_for(&mut self, source: &str) {
        if source.contains(" * time.") || source.contains("[]time.") {
            self.imports.insert("time".to_owned());
        }
    }

    /// A step of the test case. It is empty if the step runs no terraform, or only the `init` that the library runs.
    fn step(&mut self, step: &Step) -> Result<String> {
        let label = step.label();
        if let Some(config) = &step.config {
            self.root = without_links(&self.files.base.join(config));
        }
        if !step.files.is_empty() {
            return Err(unfit(format!("the step `{label}` writes files")));
        }
        let command = match step.action()? {
            StepAction::Run(command) => command,
            StepAction::Wait(time) => {
                let statement = format!("squalltest.Advance(t, {})", syntax::duration(time));
                self.import_time_for(&statement);
                self.pending.push(statement);
                return Ok(String::new());
            }
            _ => return Err(unfit(format!("the step `{label}` does not run terraform"))),
        };
        let words = command.unattended_words(true);
        let mut fields = match (command.name(), words.last().map(String::as_str)) {
            ("init", Some("init")) => return Ok(String::new()),
            ("apply", Some("-auto-approve")) => self.configuration(step)?,
            ("destroy", Some("-auto-approve")) => [
                self.configuration(step)?,
                vec![("Destroy", "true".to_owned())],
            ]
            .concat(),
            ("plan", Some("plan")) => [
                self.configuration(step)?,
                vec![("PlanOnly", "true".to_owned())],
            ]
            .concat(),
            ("refresh", Some("refresh")) if !self.configurations.is_empty() => {
                vec![("RefreshState", "true".to_owned())]
            }
            _ => {
                return Err(unfit(format!(
                    "the test library has no step for `{}`",
                    words.join(" ")
                )));
            }
        };
        fields.extend(self.expected_error(&step.expect));

        let width = fields
            .iter()
            .map(|(name, _)| name.len() + 1)
            .max()
            .unwrap_or(0);
        let aligned =
            |(name, value): &(&str, String)| format!("{:width$} {value},", format!("{name}:"));
        let mut lines: Vec<_> = fields.iter().map(aligned).collect();
        lines.extend(self.rules_of(label));
        Ok(format!("\t\t\t{{\n{}\t\t\t}},\n", indented(&lines, 4)))
    }

    /// The fields that begin a step's own rules, and that end them before the library plans again.
    fn rules_of(&mut self, label: &str) -> Vec<String> {
        let is_own = |rule: &&Rule| rule.steps().iter().any(|step| step == label);
        let own: Vec<_> = self.plan.rules.iter().filter(is_own).collect();
        let mut before = std::mem::take(&mut self.pending);
        before.extend(own.iter().map(|rule| self.add(rule)));
        let function = |start: &str, body: &[String]| {
            let body = body.iter().map(|line| format!("\t{line}"));
            [
                vec![start.to_owned()],
                body.collect(),
                vec!["},".to_owned()],
            ]
            .concat()
        };
        let mut lines = Vec::new();
        if !before.is_empty() {
            lines.extend(function("PreConfig: func() {", &before));
        }
        if !own.is_empty() {
            let names = own.iter().filter_map(|rule| rule.name()).map(quoted);
            let mut after = vec![format!(
                "squalltest.Calm(t, {})",
                Vec::from_iter(names).join(", ")
            )];
            // A step that fails runs no check.
            self.pending.clone_from(&after);
            after.push("return nil".to_owned());
            self.imports.insert(format!("{}/terraform", self.library()));
            lines.extend(function("Check: func(*terraform.State) error {", &after));
        }
        lines
    }

    fn expected_error(&mut self, expect: &Expect) -> Option<(&'static str, String)> {
        if expect.succeeds() {
            return None;
        }
        self.imports.insert("regexp".to_owned());
        let text = expect.error.iter().flat_map(|texts| &texts.0).next();
        // Terraform wraps an error's lines.
        let words = text.map_or("Error", String::as_str).split_whitespace();
        let pattern = words.map(regex::escape).collect::<Vec<_>>().join(r"\s+");
        Some((
            "ExpectError",
            format!("regexp.MustCompile({})", raw(&pattern)),
        ))
    }

    /// The fields that give a step its configuration and its variables.
    fn configuration(&mut self, step: &Step) -> Result<Vec<(&'static str, String)>> {
        let configuration = Configuration::load(&self.files, &self.root)?;
        if configuration.folders().count() > 1 || !configuration.remote_modules.is_empty() {
            return Err(unfit("its configuration calls modules"));
        }
        if configuration.backend.is_some() {
            return Err(unfit("its configuration has a backend"));
        }
        let mut texts = Vec::new();
        for path in self.files.list(&self.root)? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_input = [
                ".tf.json",
                ".tfvars",
                ".tfvars.json",
                "override.tf",
                ".tofu",
            ];
            if is_input.iter().any(|end| name.ends_with(end)) {
                return Err(unfit(format!(
                    "a test's configuration is one text, which cannot hold {name}"
                )));
            }
            if name.ends_with(".tf") {
                texts.push(format!("{}\n", self.files.read(&path)?.trim_end()));
            }
        }
        let text = texts.join("\n");
        let known = self.configurations.iter().position(|other| *other == text);
        let number = known.unwrap_or(self.configurations.len()) + 1;
        self.configurations.extend(known.is_none().then_some(text));

        let mut fields = vec![("Config", format!("config{number}"))];
        let variables = step
            .vars
            .iter()
            .filter(|(name, _)| configuration.may_declare(name));
        let entry = |(name, value): (&String, &serde_json::Value)| {
            format!(
                "{}: json.RawMessage({})",
                quoted(name),
                raw(&value.to_string())
            )
        };
        let entries: Vec<_> = variables.map(entry).collect();
        if entries.is_empty() {
            return Ok(fields);
        }
        if self.library() != TEST_LIBRARY || entries.iter().any(|it| has_placeholder(it)) {
            return Err(unfit("the test library cannot be given its `vars`"));
        }
        self.imports
            .extend(["encoding/json".to_owned(), format!("{TEST_LIBRARY}/config")]);
        fields.push((
            "ConfigVariables",
            list("config.Variables", entries.into_iter()),
        ));
        Ok(fields)
    }
}

/// A variable's value, which may be a fresh credential.
fn text_with_token(text: &str) -> Result<String> {
    let kind = text
        .strip_prefix("${token:")
        .and_then(|rest| rest.strip_suffix('}'));
    match kind.filter(|kind| !kind.contains('}')) {
        Some(kind) => Ok(format!("squalltest.IssueToken(t, {})", quoted(kind.trim()))),
        None if has_placeholder(text) => Err(unfit(format!("`{text}` cannot be filled in"))),
        None => Ok(quoted(text)),
    }
}

fn indented(lines: &[String], depth: usize) -> String {
    let line = |text: &String| match text.is_empty() {
        true => "\n".to_owned(),
        false => format!("{}{text}\n", "\t".repeat(depth)),
    };
    lines.iter().map(line).collect()
}
