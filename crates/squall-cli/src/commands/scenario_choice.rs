//! The scenario that `serve` and `exec` take their objects and rules from.

use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use squall::sim::unknown;
use squall::{Plan, Runner, Scenario, Step};

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Scenario")]
pub struct ScenarioChoice {
    /// Start with the objects, rules and variables of this scenario. Its steps are not run
    #[arg(long, value_name = "PATH")]
    pub scenario: Option<PathBuf>,

    /// Take them as this case has them [default: the first]
    #[arg(long, value_name = "NAME", requires = "scenario")]
    case: Option<String>,

    /// Stand in for this step, with its variables and the rules that name it [default: the first]
    #[arg(long, value_name = "NAME", requires = "scenario")]
    step: Option<String>,
}

impl ScenarioChoice {
    /// Whether `--step` was given.
    pub fn names_a_step(&self) -> bool {
        self.step.is_some()
    }

    /// The chosen case and step. With no scenario, they hold nothing.
    pub fn load(&self, runner: &Runner) -> anyhow::Result<(Plan, Step)> {
        let scenario = match &self.scenario {
            Some(path) => Scenario::load(path)?,
            None => Scenario::default().step(Step::run("apply").named("client")),
        };
        let plans = runner.plans(&scenario)?;
        let plan = choose("case", plans, &self.case, |plan| &plan.case)?;
        let step = choose("step", plan.steps.clone(), &self.step, Step::label)?;
        Ok((plan, step))
    }
}

fn choose<T>(
    what: &str,
    mut all: Vec<T>,
    name: &Option<String>,
    name_of: fn(&T) -> &str,
) -> anyhow::Result<T> {
    let Some(name) = name else {
        let first = all.into_iter().next();
        return first.with_context(|| format!("the scenario has no {what}"));
    };
    match all.iter().position(|one| name_of(one) == name) {
        Some(index) => Ok(all.swap_remove(index)),
        None => bail!(unknown(what, name, all.iter().map(name_of))),
    }
}
