//! Works out which block an error is about, when terraform's `with` line was not pasted.

mod fit;

use squall::clouds::{Clouds, Provider, Symptom};

use self::fit::Said;
use crate::config::{self, Configuration};
use crate::guess::object_of;
use crate::served;
use crate::stage::reported_stage;
use crate::text::head;
use crate::{Address, Cause, Failure, Report, Stage};

/// How the block that failed is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// The error has its address.
    Named,
    /// The provider's own words name its type, or the report has no other type that it could be.
    Described,
    /// It is only the likeliest of several, or any block would do.
    Likeliest,
}

/// Errors that only one service gives, and a type that calls it. They count when the client's words were not pasted.
const GIVEN_BY: [(&str, &str); 4] = [
    ("RequestLimitExceeded", "aws_instance"),
    ("PrincipalNotFound", "azurerm_role_assignment"),
    ("permission on key vault", "azurerm_key_vault_secret"),
    (
        "Caller is not authorized to perform action on resource",
        "azurerm_key_vault_secret",
    ),
];

/// What a report has to say of which block failed.
struct Clues<'a> {
    failure: &'a Failure,
    report: &'a Report,
    config: &'a Configuration,
    clouds: &'a Clouds,
    providers: Vec<&'static str>,
    /// The report's blocks that it could be, and those with the types that the report names in its prose.
    pasted: Vec<Address>,
    told: Vec<Address>,
    /// The client's own words come before the service's message, and say most.
    lead: String,
    own: Said,
    all: Said,
    /// The client's words were not pasted, so a type that the error names may be what the failing block refers to.
    is_bare: bool,
    /// What the fakes list for a lag that gives this error.
    symptoms: Vec<&'a Symptom>,
}

/// The served type that an error's words fit best. Where `config` has a provider's schema, each of its types may be it.
pub(crate) fn guess(
    failure: &Failure,
    operation: Option<&str>,
    report: &Report,
    config: &Configuration,
    clouds: &Clouds,
) -> Option<(Address, Certainty)> {
    let lead = lead(failure);
    let symptoms = clouds.objects().flat_map(|it| &it.symptoms);
    let mut clues = Clues {
        failure,
        report,
        config,
        clouds,
        providers: providers_of(failure, operation, report),
        pasted: Vec::new(),
        told: Vec::new(),
        own: Said::new(&format!("{lead} {}", operation.unwrap_or_default())),
        all: Said::new(&failure.text),
        is_bare: lead.is_empty() && operation.is_none(),
        lead,
        symptoms: symptoms.filter(|it| it.is_in(&failure.text)).collect(),
    };
    let is_read = reported_stage(failure) == Stage::Refresh;
    let pasted = config.addresses().filter(|it| !it.data || is_read);
    clues.pasted = pasted.filter(|it| clues.may_be(it)).collect();
    // People leave the provider's name off a type.
    let with_provider = |name: &String| {
        let mut types = clues
            .providers
            .iter()
            .map(|it| of_type(&format!("{it}_{name}")));
        types
            .find(|it| config.schemas.has_type(it))
            .unwrap_or_else(|| of_type(name))
    };
    let affected = report.affected.iter().map(with_provider);
    let exists = |it: &Address| !config.schemas.has(it.provider()) || config.schemas.has_type(it);
    let affected = affected.filter(|it| clues.may_be(it) && exists(it));
    clues.told = clues.pasted.iter().cloned().chain(affected).collect();
    clues.only_caller().or_else(|| clues.likeliest())
}

fn of_type(kind: &str) -> Address {
    Address::new(false, kind, "this")
}

impl Clues<'_> {
    fn may_be(&self, address: &Address) -> bool {
        let is_possible = self.providers.is_empty() || self.providers.contains(&address.provider());
        is_possible && config::is_served(self.clouds, address)
    }

    fn only_caller(&self) -> Option<(Address, Certainty)> {
        let is_open = self.told.is_empty() || !self.failure.is_throttled();
        let mut known = GIVEN_BY.iter().filter(|_| self.is_bare && is_open);
        let (_, kind) = known.find(|it| self.failure.text.contains(it.0))?;
        let own = self.pasted.iter().find(|it| it.kind == *kind).cloned();
        Some((own.unwrap_or_else(|| of_type(kind)), Certainty::Described))
    }

    /// Whether a fake lists this error for a lag that the service of this type sees.
    fn is_giver(&self, address: &Address) -> bool {
        let service = object_of(self.clouds, address).and_then(|it| it.rsplit_once('.'));
        service.is_some_and(|(service, _)| {
            self.symptoms
                .iter()
                .any(|it| it.seen_by.starts_with(service))
        })
    }

    /// A type that the report does not show needs its provider to be known, and the error to spell it.
    fn is_spelt(&self, kind: &str) -> bool {
        // A service's message may speak of anything.
        if self.is_bare {
            return self.is_giver(&of_type(kind));
        }
        let fit = self.own.fit(kind);
        // An "S3 policy" is no `aws_iam_policy`, though a "policy" may be one.
        let mut services = re!(r"\b[A-Z][A-Z\d]+\b").find_iter(&self.lead);
        let is_of_other =
            fit.is_excused && services.any(|it| !kind.contains(&it.as_str().to_lowercase()));
        !self.providers.is_empty()
            && !is_of_other
            && (fit.is_whole() || fit.has_last && fit.points() > 4)
    }

    fn candidates(&self) -> Vec<Address> {
        let faked = self.clouds.resources().map(|it| it.name.as_str());
        let schemas = &self.config.schemas;
        let in_schemas = self
            .providers
            .iter()
            .flat_map(|it| schemas.resource_types(it));
        let spelt = spelt_types(&self.lead, &self.providers, self.config, self.clouds);
        let untold = faked
            .chain(in_schemas)
            .chain(spelt.iter().map(String::as_str));
        let referred_to = self
            .pasted
            .iter()
            .flat_map(|it| self.config.dependencies_of(it));
        let others = referred_to
            .filter(|it| self.is_bare && !it.data)
            .chain(untold.filter(|it| self.is_spelt(it)).map(of_type))
            .filter(|it| self.may_be(it));
        self.told.iter().cloned().chain(others).collect()
    }

    fn score(&self, address: &Address) -> usize {
        let kind = &address.kind;
        let title = self.report.title.as_deref().unwrap_or_default();
        let is_in_title = re!(r"\w+").find_iter(title).any(|it| it.as_str() == kind);
        let points = [
            (self.is_giver(address), if self.is_bare { 30 } else { 3 }),
            (self.pasted.contains(address), 10),
            // A lookup that follows a create is the read that is likeliest to miss.
            (address.data && self.failure.is_absence(), 15),
            (self.is_bare && is_in_title, 16),
            (self.report.affected.contains(kind), 14),
        ];
        let points = points.iter().filter(|it| it.0).map(|it| it.1);
        let mut named = self.own.fit(kind);
        // The report has supplied the first part of the name, which errors often leave out.
        if self.told.contains(address) && named.has_last && named.letters > 8 {
            named.lacking = named.lacking.saturating_sub(1);
        }
        let fits = 4 * named.points() + self.all.fit(kind).points();
        let unsaid = kind.split('_').filter(|part| !self.all.has(part)).count();
        (fits + points.sum::<usize>()).saturating_sub(unsaid / 2)
    }

    /// The type that stands in where the error is about no block, or could strike any.
    fn any_block(&self, best: Option<&Address>) -> Option<(Address, Certainty)> {
        let failure = self.failure;
        let is_of_setup = re!("building|configuring").is_match(&self.lead);
        let is_about = |it: &Address| {
            self.told.contains(it) || self.own.fit(&it.kind).is_whole() && !is_of_setup
        };
        let strikes_any = match &failure.cause {
            Cause::Reply(_) => failure.is_outage() || failure.is_of_operation(),
            Cause::Transport(_) => failure.client.is_some(),
            _ => failure.is_throttled() && !failure.quoted && self.providers.len() == 1,
        };
        let is_of_none = failure.is_of_signing_in() && !best.is_some_and(is_about);
        let mut shown = self.report.in_progress.iter().map(String::as_str);
        let usual = served::provider(self.providers.first()?)?.any_resource;
        let kind = shown.find(|it| self.may_be(&of_type(it))).or(usual)?;
        (is_of_none || strikes_any && best.is_none()).then(|| (of_type(kind), Certainty::Likeliest))
    }

    fn likeliest(&self) -> Option<(Address, Certainty)> {
        let failure = self.failure;
        let best = self
            .candidates()
            .into_iter()
            .rev()
            .max_by_key(|it| self.score(it));
        if let Some(any) = self.any_block(best.as_ref()) {
            return Some(any);
        }
        let best = best?;
        let is_only = !self.told.is_empty() && self.told.iter().all(|it| it.kind == best.kind);
        if self.is_bare && failure.is_absence() {
            let user = self
                .pasted
                .iter()
                .find(|it| self.config.refers_to(it, &best.kind));
            if user.is_some() || !is_only {
                return Some((user.cloned().unwrap_or(best), Certainty::Likeliest));
            }
        }
        let named = self.own.fit(&best.kind);
        let is_listed = self.is_giver(&best) && self.all.fit(&best.kind).is_whole();
        let certainty = match named.is_whole() || is_only || is_listed {
            true => Certainty::Described,
            false => Certainty::Likeliest,
        };
        // Words of no known client may be about anything, such as a script or a download.
        let is_terraforms = failure.text.starts_with("Provider produced");
        let is_explained = failure.cause != Cause::Unexplained || is_terraforms || named.has_last;
        is_explained.then_some((best, certainty))
    }
}

/// What the provider says in front of the service's reply, without the names of objects.
fn lead(failure: &Failure) -> String {
    let text = re!(r#"\([^()]*\)|\\?"[^"]*"|^\[ERROR\]|^Error refreshing state: "#)
        .replace_all(head(&failure.text, 1000), " ");
    let lead = text.split(": ").next().unwrap_or_default();
    let lead = lead.split(" : ").next().unwrap_or_default().trim();
    let is_code = failure
        .reply()
        .is_some_and(|it| it.code.as_deref() == Some(lead));
    let is_clients = re!(
        r"^(?:Request failed|RequestError|Failure sending|Long running|timeout while|Provider produced|Code=|Status(?:Code)?=|: \[)"
    );
    match is_code || is_clients.is_match(lead) || failure.text.starts_with("\"errors\"") {
        true => failure.refused_action().to_owned(),
        false => lead.to_owned(),
    }
}

/// The providers that could have printed an error. It is empty if nothing tells.
pub(crate) fn providers_of(
    failure: &Failure,
    operation: Option<&str>,
    report: &Report,
) -> Vec<&'static str> {
    let by_client = failure
        .client
        .and_then(|it| served::provider(it.provider()));
    let cloud = by_client
        .map(|it| it.cloud)
        .or(operation.and_then(|it| it.split('.').next()));
    let of_cloud = served::providers().filter(|it| cloud.is_none_or(|cloud| it.cloud == cloud));
    let those = |fits: &dyn Fn(&Provider) -> bool| {
        let fitting = of_cloud.clone().filter(|it| fits(it));
        fitting.map(Provider::name).collect::<Vec<_>>()
    };
    let evidence = [
        those(&|it| served::has_error_words(it, &failure.text)),
        those(&|it| report.spoken_of.contains(it.name())),
        those(&|_| cloud.is_some()),
    ];
    let telling = evidence.into_iter().find(|it| !it.is_empty());
    telling.unwrap_or_default()
}

/// Until a provider's schema has been read, its words may spell a type: "reading S3 Bucket (logs) Policy" is about an
/// `aws_s3_bucket_policy`.
fn spelt_types(
    lead: &str,
    providers: &[&str],
    config: &Configuration,
    clouds: &Clouds,
) -> Vec<String> {
    let nouns = re!(
        r"(?i)^(?:error )?(?:waiting for (?:\w+ of )?|\w+ing(?:/\w+ing)? )(?:tags for )?((?:[a-z]\w* *)+)"
    );
    let Some(found) = nouns.captures(lead) else {
        return Vec::new();
    };
    let phrase = re!(r"\b(?:create|creation|delete|deletion|update|to|for|of|in)\b.*")
        .replace(&found[1], "");
    let name = Vec::from_iter(phrase.split_whitespace())
        .join("_")
        .to_lowercase();
    let is_open = |it: &&str| providers.contains(it) && !config.schemas.has(it) && !name.is_empty();
    let spelt = |provider: &str| {
        // Most of EC2's types do not have its name.
        let short = name
            .strip_prefix("ec2_")
            .map(|rest| format!("{provider}_{rest}"));
        let short = short.filter(|it| clouds.engine_service_of_type(it) == Some("aws.ec2"));
        short.unwrap_or(format!("{provider}_{name}"))
    };
    ["aws", "azurerm"]
        .into_iter()
        .filter(is_open)
        .map(spelt)
        .collect()
}
