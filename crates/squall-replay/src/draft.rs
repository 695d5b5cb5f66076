//! A scenario in the making: a configuration, and the steps that lead up to the failure.

use std::collections::BTreeMap;
use std::time::Duration;

use squall::{Scenario, Step, Stub};

use crate::config::Configuration;
use crate::guess::Guess;
use crate::incident::{Backend, Incident};
use crate::tools::Chosen;
use crate::{Cause, Report, Stage};

/// How long the work takes that a credential must outlive.
const SLOW_WORK: Duration = Duration::from_secs(300);

/// A credential that a pipeline hands to terraform: its kind, the backend's setting, and the variables that go with it.
type Handed = (
    &'static str,
    &'static str,
    &'static [(&'static str, &'static str)],
);

const HANDED: [Handed; 3] = [
    ("azure.id_token", "oidc_token", &[("ARM_USE_OIDC", "true")]),
    ("azure.client_secret", "client_secret", &[]),
    (
        "azure.request_token",
        "oidc_request_token",
        &[
            ("ARM_USE_OIDC", "true"),
            ("ACTIONS_ID_TOKEN_REQUEST_URL", GITHUB_ISSUER),
            ("ARM_OIDC_REQUEST_URL", GITHUB_ISSUER),
        ],
    ),
];
const GITHUB_ISSUER: &str =
    "https://pipelines.actions.githubusercontent.com/idtoken?api-version=2.0";

#[derive(Clone, Debug)]
pub(crate) struct Draft {
    /// The configuration as it fails, and with nothing added for the steps' sake.
    pub config: Configuration,
    pub files: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    pub steps: Vec<Step>,
    /// Why the steps are these.
    pub why: Option<String>,
    pub chosen: Chosen,
    /// The state is in the `s3` backend, which is served only where a scenario asks.
    serves_backend: bool,
}

impl Draft {
    /// The step that leaves the state locked.
    pub const CUT_OFF: &str = "cut-off";

    pub fn new(
        mut config: Configuration,
        incident: &Incident,
        report: &Report,
        chosen: Chosen,
    ) -> Self {
        let token = incident.token.as_ref().map(|token| token.kind.as_str());
        let handed = HANDED.iter().find(|(kind, ..)| Some(*kind) == token);
        let env = handed
            .iter()
            .flat_map(|(.., env)| *env)
            .map(|&(name, value)| (name.into(), value.into()))
            .collect();
        let mut files = BTreeMap::new();
        let apply = || Step::run("apply");
        config.follow_plan(report);
        if incident.failure.text.contains("inner token") {
            config.sign_in_briefly("databricks");
        }
        let (steps, why) = match (&incident.subject, token, incident.stage) {
            (None, ..) => {
                if token == Some("aws.sts.session") {
                    config.add_slow_work(SLOW_WORK);
                }
                backend_steps(incident, handed.map(|(kind, setting, _)| (*kind, *setting)))
            }
            (_, Some(kind), _) if !kind.contains("signature") && !incident.outlasts_token() => {
                config.sign_in_briefly(kind.split('.').next().unwrap_or_default());
                config.slow_down(SLOW_WORK);
                let variable = |(kind, setting, _): &(&str, &str, _)| {
                    (
                        format!("ARM_{}", setting.to_uppercase()),
                        format!("${{token:{kind}}}"),
                    )
                };
                let step = handed
                    .map(variable)
                    .map_or_else(apply, |(name, value)| apply().env(&name, &value));
                (
                    vec![step],
                    Some(
                        "`time_sleep.slow_work` stands for the work that outlives the credential"
                            .to_owned(),
                    ),
                )
            }
            (_, _, Stage::Refresh) => (
                vec![apply().named("create"), Step::run("plan")],
                Some("the error came from a read".to_owned()),
            ),
            (_, _, Stage::Destroy) => (
                vec![apply(), Step::run("destroy")],
                Some("the error came from a delete".to_owned()),
            ),
            (_, _, Stage::Replace) if let Some(instance) = config.first_instance() => {
                let steps = vec![
                    apply().named("create"),
                    Step::run("taint").args([instance]),
                    apply().named("replace"),
                ];
                (
                    steps,
                    Some("the error came from a create that followed a delete".to_owned()),
                )
            }
            (_, _, Stage::Update) => match config.before_update(report) {
                Some((before, why)) => {
                    files.insert("before/main.tf".to_owned(), before.render().text);
                    let steps = vec![
                        apply().named("create").config("before"),
                        apply().named("update").config("."),
                    ];
                    (steps, Some(format!("the error came from an update: {why}")))
                }
                None => (vec![apply()], None),
            },
            _ => (vec![apply()], None),
        };
        files.insert("main.tf".to_owned(), config.render().text);
        let mut draft = Self {
            config,
            files,
            env,
            steps,
            why,
            chosen,
            serves_backend: incident.subject.is_none() && incident.backend == Backend::S3,
        };
        if incident.failure.cause == Cause::Hang {
            draft.allow(incident.failure.elapsed.unwrap_or_default());
        }
        draft
    }

    /// Makes the last step a hang if it takes longer than this, and than the reported wait.
    pub fn allow(&mut self, time: Duration) {
        if let Some(step) = self.steps.last_mut() {
            let minutes = time
                .max(step.timeout.unwrap_or_default().0)
                .as_secs()
                .div_ceil(60)
                .clamp(1, 240);
            step.timeout = Some(Duration::from_secs(60 * minutes).into());
        }
    }

    pub fn last_step(&self) -> &str {
        self.steps.last().map_or("", Step::label)
    }

    /// The scenario with a guess as its rules and no step after the one that fails, or with no rules at all.
    pub fn scenario(&self, guess: Option<&Guess>) -> Scenario {
        let mut scenario = Scenario::default();
        scenario.tools = self.chosen.tools.clone();
        scenario.backend.serve = self.serves_backend;
        scenario.givens = self.config.givens.clone();
        scenario.files = self.files.clone();
        scenario.env = self.env.clone();
        scenario.steps = self.steps.clone();
        for op in &self.config.stubs {
            let empty = serde_json::json!({});
            scenario = scenario.rule(Stub::on(op.as_str()).body(empty).optional());
        }
        let Some(guess) = guess else { return scenario };
        scenario.steps.truncate(
            self.steps
                .iter()
                .take_while(|step| step.label() != guess.step)
                .count()
                + 1,
        );
        [&guess.rule]
            .into_iter()
            .chain(&guess.scene)
            .cloned()
            .fold(scenario, Scenario::rule)
    }
}

/// `handed` is the kind of credential that is given to `init`, and the setting that takes it.
fn backend_steps(incident: &Incident, handed: Option<(&str, &str)>) -> (Vec<Step>, Option<String>) {
    let init = Step::run("init");
    if incident.is_left_locked() {
        let steps = vec![
            init,
            Step::run("plan").named(Draft::CUT_OFF),
            Step::run("plan"),
        ];
        return (
            steps,
            Some("one plan is cut off, and the next finds its lock".to_owned()),
        );
    }
    if let Some(token) = incident
        .token
        .as_ref()
        .filter(|it| it.kind == "aws.sts.session")
    {
        let apply =
            Step::run("apply").env("AWS_SESSION_TOKEN", &format!("${{token:{}}}", token.kind));
        let why = "the apply is handed a session, and `time_sleep.slow_work` outlives it";
        return (vec![init, apply], Some(why.to_owned()));
    }
    let Some((kind, setting)) = handed else {
        return (vec![init, Step::run("apply")], None);
    };
    let steps = vec![
        init.args([format!("-backend-config={setting}=${{token:{kind}}}")]),
        Step::run("plan -out=saved"),
        Step::wait(SLOW_WORK),
        Step::run("apply saved"),
    ];
    (
        steps,
        Some("a saved plan keeps the credential that `init` was given".to_owned()),
    )
}
