//! Picks the failure to replay, and says which resource and which operation it is about.

use std::collections::BTreeSet;

use squall::clouds::{Clouds, Request, TokenKind};
use squall::{Error, Result};

use crate::config::{self, Configuration, Culprit};
use crate::refusal::refuse;
use crate::served;
use crate::stage::told_stage;
use crate::subject::{self, Certainty};
use crate::text::{brief, listed};
use crate::{Address, Break, Cause, Failure, Report, Stage};

/// A backend that is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Azurerm,
    S3,
}

/// A failure that squall can try to bring about.
#[derive(Clone)]
pub(crate) struct Incident {
    pub failure: Failure,
    /// What a run must give: the same, on the subject's type wherever that is known.
    pub wanted: Failure,
    /// The resource that fails. `None` if it is the backend.
    pub subject: Option<Address>,
    pub certainty: Certainty,
    /// The backend that fails, if no resource does.
    pub backend: Backend,
    /// The reporter says that the failure comes and goes, or that a second run cures it.
    pub comes_and_goes: bool,
    /// The resource types that the report shows being created.
    pub created: BTreeSet<String>,
    /// The operation that the report names, if a fake serves it.
    pub operation: Option<String>,
    /// The kind of credential whose expiry gives this error.
    pub token: Option<TokenKind>,
    pub stage: Stage,
}

impl Incident {
    /// The most telling of the report's failures, or the one on a given line.
    pub fn choose(
        report: &Report,
        config: &Configuration,
        clouds: &Clouds,
        line: Option<usize>,
    ) -> Result<Self> {
        let mut failures: Vec<_> = report.failures.iter().collect();
        if let Some(line) = line {
            failures.retain(|failure| failure.line == line);
            if failures.is_empty() && !report.failures.is_empty() {
                let lines = listed(
                    report
                        .failures
                        .iter()
                        .take(20)
                        .map(|failure| failure.line.to_string()),
                );
                return Err(Error::Input(format!(
                    "no error starts on line {line}. The report has some on {lines}"
                )));
            }
        }
        // With no word of timing from the reporter, only an error that passes by its nature may be played back.
        let is_doubtful =
            |it: &Failure| !report.timing.comes_and_goes() && !it.is_timing_by_nature();
        failures.sort_by_key(|failure| (rank(failure, clouds), is_doubtful(failure)));
        // What is merely consequence, such as a cancelled run, must not stand in for an error that has no fake.
        let best = failures.first().map(|failure| rank(failure, clouds).0);
        let mut refusal = None;
        for failure in failures
            .into_iter()
            .filter(|it| rank(it, clouds).0 < 2 || Some(rank(it, clouds).0) == best)
        {
            match Self::of(failure, report, config, clouds) {
                Ok(incident) => return Ok(incident),
                Err(missing) => _ = refusal.get_or_insert((Some(failure), missing)),
            }
        }
        let nothing =
            "an error or a hang: paste what terraform printed, from `Error:` on".to_owned();
        let (failure, missing) = refusal.unwrap_or((None, nothing));
        Err(refuse(report, failure, &missing))
    }

    /// The error says what is missing.
    fn of(
        failure: &Failure,
        report: &Report,
        config: &Configuration,
        clouds: &Clouds,
    ) -> Result<Self, String> {
        match failure.cause {
            Cause::Configuration => {
                return Err("a fault: terraform refused the configuration before any call".into());
            }
            Cause::Transport(Break::Unreached) => {
                return Err("a fault for it: the call never reached a server, and a fake is always reachable".into());
            }
            Cause::Unexplained if is_cancelled(failure) => {
                return Err(
                    "a fault: the run was stopped from outside, as by Ctrl-C or a cancelled job"
                        .into(),
                );
            }
            _ => {}
        }
        let backend = backend(failure, report, config);
        let operation = operation(failure, clouds);
        let mut certainty = Certainty::Named;
        // The Databricks provider spells out the type.
        let spelt = re!(r"\bcannot (?:create|read|update|delete) (data )?([a-z_ ]+): ")
            .captures(&failure.text);
        let spelt = spelt.map(|it| {
            Address::new(
                it.get(1).is_some(),
                &format!("databricks_{}", it[2].replace(' ', "_")),
                "this",
            )
        });
        let documented = re!(r#"documentation for \W*(\w+_\w+)"#).captures(&failure.text);
        let spelt = spelt.or(documented.map(|it| Address::new(false, &it[1], "this")));
        let subject = match failure.address.as_ref().or(spelt.as_ref()) {
            Some(address) if config::is_served(clouds, address) => Some(address.clone()),
            Some(address) => {
                let what = if address.data {
                    "data source"
                } else {
                    "resource type"
                };
                return Err(format!(
                    "a fake for the {what} `{}`; `squall list` shows what is served",
                    address.kind
                ));
            }
            None if backend.is_some() => None,
            None if is_about_state(failure) => {
                return Err("a fake for its backend: only `azurerm` and `s3` have one".into());
            }
            None => {
                let operation = operation.clone()?;
                let guess = subject::guess(failure, operation.as_deref(), report, config, clouds);
                let lacking =
                    "the resource that failed, of a type that a fake serves: paste its block";
                let (address, how) = guess.ok_or(lacking)?;
                certainty = how;
                Some(address)
            }
        };
        let token = clouds
            .tokens()
            .find(|token| token.symptoms.iter().any(|it| it.is_in(&failure.text)))
            .or_else(|| {
                clouds
                    .token("aws.sts.session")
                    .filter(|_| failure.text.contains("ExpiredToken"))
            })
            .cloned();
        let read_at_plan = subject.as_ref().is_some_and(|subject| subject.data);
        let stage = if read_at_plan {
            Stage::Create
        } else {
            failure.stage.unwrap_or_else(|| told_stage(failure, report))
        };
        let mut wanted = failure.clone();
        if certainty == Certainty::Described && token.is_none() {
            wanted.address.clone_from(&subject);
        }
        Ok(Self {
            failure: failure.clone(),
            wanted,
            subject,
            certainty,
            backend: backend.unwrap_or(Backend::Azurerm),
            comes_and_goes: report.timing.comes_and_goes(),
            created: report.created.clone(),
            operation: operation?,
            token,
            stage,
        })
    }

    /// Whether an earlier run left the state locked.
    pub fn is_left_locked(&self) -> bool {
        self.subject.is_none() && self.failure.is_held_lock()
    }

    /// Whether the error is about timing even if it comes in every run.
    pub fn is_always_timing(&self) -> bool {
        self.failure.is_contention() || self.token.is_some() || self.is_left_locked()
    }

    /// What says that the failure is permanent. A wait may run out in every run, so that takes more to rule out.
    pub fn permanent_by(&self, report: &Report) -> Option<String> {
        let misses = self.failure.is_absence()
            && !self.failure.is_unanswered()
            && self.failure.cause != Cause::Vanished;
        let (line, what) = match report.timing.deleted_outside().filter(|_| misses) {
            _ if self.is_always_timing() => return None,
            Some(line) => (line, "an object was deleted outside terraform"),
            None if self.failure.is_unanswered() => {
                (report.timing.incurable()?, "it fails every time")
            }
            None => (report.timing.permanent()?, "it fails every time"),
        };
        Some(format!(
            "by line {line} {what}, and no line says that waiting or a second run helps"
        ))
    }

    /// Any reply can be played back, so that proves something only of one that is known to come and go.
    pub fn may_inject(&self) -> bool {
        self.comes_and_goes || self.is_always_timing() || self.failure.is_timing_by_nature()
    }

    /// Whether a token ran out while the client waited for a long-running operation.
    pub fn outlasts_token(&self) -> bool {
        self.token.is_some() && self.program() == "azurerm" && self.failure.is_of_operation()
    }

    /// Whether the provider's client may print a service's message with no status and no code.
    pub fn prints_only_message(&self) -> bool {
        ["databricks", "ibm"].contains(&self.program())
    }

    /// The name of the provider that fails, or `terraform` for its backend.
    pub fn program(&self) -> &str {
        self.subject.as_ref().map_or("terraform", Address::provider)
    }

    /// The argument whose value the service complains of.
    pub fn culprit(&self, config: &Configuration) -> Option<Culprit> {
        let message = self.failure.reply().map(|reply| &reply.message);
        config.culprit(message.unwrap_or(&self.failure.text))
    }
}

/// Lower is better: errors that say what the cloud did, then hangs, then the rest.
fn rank(failure: &Failure, clouds: &Clouds) -> (u8, bool) {
    let symptoms = clouds
        .objects()
        .flat_map(|it| &it.symptoms)
        .chain(clouds.tokens().flat_map(|it| &it.symptoms));
    let known = || {
        symptoms
            .into_iter()
            .any(|symptom| symptom.is_in(&failure.text))
    };
    let echo = is_cancelled(failure)
        || re!(r"(?i)cancel|exit (?:code|status)|exited with").is_match(&failure.text);
    let class = match failure.cause {
        Cause::Configuration => 4,
        Cause::Hang => 1,
        Cause::Reply(_) | Cause::Transport(_) | Cause::Vanished => 0,
        _ if is_about_state(failure) || known() => 0,
        _ if echo => 3,
        Cause::Timeout => 0,
        Cause::Crash => 1,
        Cause::Unexplained if failure.address.is_some() || failure.is_of_assuming_role() => 0,
        Cause::Unexplained => 2,
    };
    (class, failure.quoted)
}

fn is_cancelled(failure: &Failure) -> bool {
    re!(r"(?i)^(?:execution halted|(?:the )?operation (?:was )?cancel|request cancel|interrupt)")
        .is_match(&failure.text)
}

/// The error names what no fake serves.
fn operation(failure: &Failure, clouds: &Clouds) -> Result<Option<String>, String> {
    let call = &failure.call;
    let served = |name: &str| {
        clouds.operations().any(|operation| operation.name == name)
            || clouds.engine_service_of_call(name).is_some()
    };
    if let Some((service, operation)) = call.service.as_ref().zip(call.operation.as_ref()) {
        let name = format!("aws.{service}.{operation}");
        if clouds.operations().any(|it| it.name == name) {
            return Ok(Some(name));
        }
        let on_engine = engine_operation(service, operation, failure, clouds);
        return on_engine
            .map(Some)
            .ok_or(format!("a fake for the operation {name}"));
    }
    let Some((method, url)) = call.method.as_ref().zip(call.url.as_ref()) else {
        return Ok(None);
    };
    // A tenant may be blanked out as a host may.
    let url = served::with_host(url).replace(".com//", ".com/tenant/");
    let request = Request::new(
        method,
        url.split_once("://").map_or(&url, |(_, place)| place),
    );
    let name = clouds.identify(&request).op;
    // A path that has been blanked out may name the wrong type of Resource Manager's, so only its method counts.
    let service = re!(served::any_of(|it| it.unrouted_hosts)).is_match(&request.host)
        || request.host.ends_with(".amazonaws.com")
        || clouds.is_in_family(&name);
    if served(&name) || service || failure.address.is_some() {
        return Ok(Some(name).filter(|name| served(name)));
    }
    Err(format!(
        "a fake for {method} {}{}",
        request.host,
        brief(&request.path, 80)
    ))
}

/// The SDK and the engine name some services differently, as in "CloudWatch Logs" and `logs`.
fn engine_operation(
    service: &str,
    action: &str,
    failure: &Failure,
    clouds: &Clouds,
) -> Option<String> {
    let of_type = failure
        .address
        .as_ref()
        .and_then(|it| clouds.engine_service_of_type(&it.kind));
    let closeness = |op: &String| {
        let (own, name) = op.rsplit_once('.')?;
        let short = own.trim_start_matches("aws.").replace('-', "");
        let fits = [
            service.contains(&short),
            of_type == Some(own),
            short == service,
        ];
        fits.iter().rposition(|it| *it).filter(|_| name == action)
    };
    let operations = clouds.engine_services()?.operations().into_iter();
    operations
        .filter(|op| closeness(op).is_some())
        .max_by_key(closeness)
}

fn is_about_state(failure: &Failure) -> bool {
    let state = re!(
        r"(?i)state lock|(?:lock|load|sav|refresh|persist)\w* (?:the )?state\b|remote state|existing workspaces|state blob|upload state|state data in S3"
    );
    failure.address.is_none()
        && state.is_match(&failure.text)
        && !failure.text.starts_with("Error refreshing state: 1")
}

/// The backend that an error with no address is about, if it is about one that is served.
fn backend(failure: &Failure, report: &Report, config: &Configuration) -> Option<Backend> {
    let text = &failure.text;
    let reported = config.reported_backend();
    let by_aws = matches!(
        failure.client,
        Some(crate::Client::AwsV1 | crate::Client::AwsV2)
    ) || re!(r"\bS3\b|DynamoDB|ConditionalCheckFailed|amazonaws|\baws\.Config")
        .is_match(text);
    // With no backend block, the only cloud that the report speaks of is that of its backend.
    let only = |name: &str| reported.is_none() && Vec::from_iter(&report.spoken_of) == [&name];
    if is_about_state(failure) && (by_aws || reported == Some("s3") || only("aws")) {
        return Some(Backend::S3);
    }
    let storage = re!(
        r"(?i)\bblob|Storage Account|storage\.AccountsClient|containers\.Client|^Invalid Azure .* Auth|ARM Config"
    );
    let kinds = config
        .addresses()
        .map(|it| it.kind)
        .chain(report.affected.iter().cloned());
    let has_storage = kinds
        .into_iter()
        .any(|it| it.starts_with("azurerm_storage"));
    let entra = re!("AADSTS|autorest|githubAssertion|clientCredentialsToken").is_match(text);
    let is_reported = reported == Some("azurerm");
    let is_it = storage.is_match(text) && (!has_storage || is_about_state(failure))
        || is_about_state(failure) && (entra || is_reported || only("azurerm"))
        || entra && is_reported && config.addresses().next().is_none();
    is_it.then_some(Backend::Azurerm)
}
