//! Works out which block an error is about, when terraform's `with` line was not pasted.

use squall::clouds::{Clouds, Provider};

use crate::config::{self, Configuration};
use crate::served;
use crate::text::{head, words};
use crate::{Address, Cause, Failure, Report};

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

/// The served type that an error's words fit best.
pub(crate) fn guess(
    failure: &Failure,
    operation: Option<&str>,
    report: &Report,
    config: &Configuration,
    clouds: &Clouds,
) -> Option<(Address, Certainty)> {
    let providers = providers_of(failure, operation);
    let may_be = |it: &Address| {
        config::is_served(clouds, it)
            && (providers.is_empty() || providers.contains(&it.provider()))
    };
    let of_type = |kind: &str| Address::new(false, kind, "this");
    let pasted: Vec<_> = config
        .addresses()
        .filter(|it| !it.data)
        .filter(may_be)
        .collect();
    let affected = report.affected.iter().map(|it| of_type(it)).filter(may_be);
    let told: Vec<_> = pasted.iter().cloned().chain(affected).collect();

    // The client's own words come before the service's message, and say most.
    let lead = failure.text.split(": ").next().unwrap_or_default();
    let lead = if lead.starts_with("Request failed") {
        ""
    } else {
        lead
    };
    // With no words of the client's, a type that the error names may be what the block that failed refers to.
    let is_bare = failure
        .reply()
        .is_some_and(|it| it.code.as_deref() == Some(lead))
        && operation.is_none();
    let own = words(&format!("{lead} {}", operation.unwrap_or_default()));
    let all = words(&failure.text);
    let fit = |address: &Address, said: &[String]| {
        let mut name = words(&address.kind).split_off(1);
        name.retain(|it| !["iam", "container"].contains(&&**it));
        // `attaching` and `attachment` are one word.
        let is_said = |word: &String| said.iter().any(|it| head(it, 6) == head(word, 6));
        match name.iter().all(is_said) {
            true => 2 + name.len(),
            false => usize::from(name.last().is_some_and(|word| said.contains(word))),
        }
    };
    let title = report.title.as_deref().unwrap_or_default();
    let in_title: Vec<_> = re!(r"\w+").find_iter(title).map(|it| it.as_str()).collect();
    let score = |address: &Address| {
        let is_pasted = pasted.contains(address);
        4 * fit(address, &own)
            + fit(address, &all) * usize::from(!providers.is_empty() || is_pasted)
            + 3 * usize::from(is_pasted)
            + 5 * usize::from(is_bare && in_title.contains(&address.kind.as_str()))
            + 4 * usize::from(report.affected.contains(&address.kind))
    };
    let faked = clouds.resources().map(|it| of_type(&it.name));
    let is_new = |it: &Address| {
        !told
            .iter()
            .any(|old| fit(old, &own) > 0 && words(&it.kind).last() == words(&old.kind).last())
    };
    let spelt = spelt_types(lead, &providers, report, clouds)
        .into_iter()
        .map(|it| of_type(&it))
        .filter(is_new);
    let pasted_names = pasted
        .iter()
        .flat_map(|it| config.dependencies_of(it))
        .filter(|it| is_bare && !it.data);
    let others = pasted_names.chain(faked).chain(spelt).filter(may_be);
    let candidates: Vec<_> = told.iter().cloned().chain(others).collect();
    let is_explained = failure.cause != Cause::Unexplained || !providers.is_empty();
    let best = candidates.iter().rev().max_by_key(|it| score(it));
    let is_likely = |it: &&Address| {
        let is_told = is_explained || told.contains(it) && fit(it, &own) > 0;
        score(it) > if is_told { 0 } else { 12 }
    };
    if let Some(best) = best.filter(is_likely) {
        if is_bare && failure.is_absence() {
            let user = pasted.iter().find(|it| config.refers_to(it, &best.kind));
            let is_one_type = told.iter().all(|it| it.kind == best.kind);
            if user.is_some() || !is_one_type {
                return Some((user.unwrap_or(best).clone(), Certainty::Likeliest));
            }
        }
        let is_only = !told.is_empty() && told.iter().all(|it| it.kind == best.kind);
        let is_described = fit(best, &own) > 1 || is_only;
        if is_described || told.contains(best) {
            let certainty = if is_described {
                Certainty::Described
            } else {
                Certainty::Likeliest
            };
            return Some((best.clone(), certainty));
        }
    }
    // An error in signing in is about no resource, so any will do.
    let signing_in =
        re!(r"AADSTS|GetCallerIdentity|AssumeRole|(?i)\btoken\b").is_match(&failure.text);
    let any = providers
        .first()
        .and_then(|it| served::provider(it)?.any_resource);
    let any = any.filter(|_| signing_in).map(of_type);
    let is_in_use =
        |it: &Address| !providers.is_empty() || report.versions.contains_key(it.provider());
    let likeliest = best
        .filter(|it| is_explained && score(it) > 0 && is_in_use(it))
        .cloned();
    any.or(likeliest).map(|it| (it, Certainty::Likeliest))
}

/// The providers that could have printed an error. It is empty if nothing tells.
fn providers_of(failure: &Failure, operation: Option<&str>) -> Vec<&'static str> {
    let by_client = failure
        .client
        .and_then(|it| served::provider(it.provider()));
    let cloud = by_client
        .map(|it| it.cloud)
        .or(operation.and_then(|it| it.split('.').next()));
    let of_cloud: Vec<_> = served::providers()
        .filter(|it| cloud.is_none_or(|cloud| it.cloud == cloud))
        .collect();
    let has_words = |it: &&&Provider| served::has_error_words(it, &failure.text);
    let by_words: Vec<_> = of_cloud
        .iter()
        .filter(has_words)
        .map(|it| it.name())
        .collect();
    match cloud {
        Some(_) if by_words.is_empty() => of_cloud.iter().map(|it| it.name()).collect(),
        _ => by_words,
    }
}

/// The types that a provider's words spell: "reading S3 Bucket (logs) Policy" is about an `aws_s3_bucket_policy`.
fn spelt_types(lead: &str, providers: &[&str], report: &Report, clouds: &Clouds) -> Vec<String> {
    let nouns = re!(
        r"(?i)^(?:error )?(?:waiting for|\w+ing(?:/\w+ing)?) (?:tags for )?((?:[a-z]\w* ?|\([^()]*\) ?)+)"
    );
    let Some(found) = nouns.captures(lead) else {
        return Vec::new();
    };
    let phrase = re!(r"\([^()]*\)|\b(?:create|creation|delete|deletion|update|to|for|of|in)\b.*")
        .replace_all(&found[1], "");
    let name = Vec::from_iter(phrase.split_whitespace())
        .join("_")
        .to_lowercase();
    let is_possible = |it: &&str| {
        providers.contains(it) || providers.is_empty() && report.versions.contains_key(*it)
    };
    let mut types = Vec::new();
    for provider in ["aws", "azurerm"].into_iter().filter(is_possible) {
        // Most of EC2's types do not have its name.
        let short = name
            .strip_prefix("ec2_")
            .map(|rest| format!("{provider}_{rest}"));
        let short = short.filter(|it| clouds.engine_service_of_type(it) == Some("aws.ec2"));
        types.extend((!name.is_empty()).then(|| short.unwrap_or(format!("{provider}_{name}"))));
    }
    types
}
