//! Reads the facts that each fake's folder gives about its provider.

use std::sync::LazyLock;

use semver::Version;
use squall::clouds::Provider;

use crate::text::compile;

/// Resource Manager serves azurerm's types as a family, and its catalog has the default release. It signs in as
/// azuread does.
static AZURERM: LazyLock<Provider> = LazyLock::new(|| {
    let source = "hashicorp/azurerm";
    let clouds = squall::Clouds::builtin();
    let family = clouds.type_families().find(|it| it.source == source);
    let default = family.and_then(|it| it.default_version);
    let mut provider = Provider::new("azure", source, default.expect("it has one"), "2.0.0", "");
    provider.kept_settings = &["alias", "use_oidc", "use_msi", "storage_use_azuread"];
    provider.renewal = Provider::named("azuread").and_then(|it| it.renewal);
    provider.any_resource = Some("azurerm_resource_group");
    provider.error_words = &[
        r"management\.azure\.com|vault\.azure\.net|(?i:resource ?group)|Subscription: |Microsoft\.\w+/",
        r"\b(?:[a-fh-z]|g[^r])\w+\.\w+Client#|[Ff]ailure sending request|Long running operation|building account",
    ];
    provider.lacks_terraforms_versions = true;
    provider
});

/// The providers whose reports can be replayed.
pub(crate) fn providers() -> impl Iterator<Item = &'static Provider> + Clone {
    Provider::builtin().chain([&*AZURERM])
}

pub(crate) fn provider(name: &str) -> Option<&'static Provider> {
    providers().find(|provider| provider.name() == name)
}

/// The oldest release of the provider of this name that works against its fake.
pub(crate) fn oldest_version(name: &str) -> Option<Version> {
    provider(name)?.oldest_version.parse().ok()
}

/// One regular expression that matches what any of the providers' own in a column does.
pub(crate) fn any_of(column: fn(&Provider) -> &'static [&'static str]) -> String {
    let patterns: Vec<_> = Provider::builtin().flat_map(column).copied().collect();
    format!("(?:{})", patterns.join("|"))
}

/// Whether a text has the words of this provider's errors.
pub(crate) fn has_error_words(provider: &Provider, text: &str) -> bool {
    provider
        .error_words
        .iter()
        .any(|words| compile(words).is_match(text))
}

/// The providers that a text names, or whose clouds it does.
pub(crate) fn spoken_of(text: &str) -> impl Iterator<Item = &'static str> {
    let names = re!(r"(?i)(?:\b|_)(?:aws|amazon|azure ?ad\b|azuread|azure|entra\b|databricks|ibm)");
    names.find_iter(text).filter_map(|found| {
        let name = found.as_str().to_lowercase().replace([' ', '_'], "");
        let name = match name.as_str() {
            "amazon" => "aws",
            "azure" => "azurerm",
            "entra" => "azuread",
            other => other,
        };
        provider(name).map(Provider::name)
    })
}

/// A URL from a report, with a host of the right cloud where the report has blanked it out.
pub(crate) fn with_host(url: &str) -> String {
    let fixes = Provider::builtin().filter_map(|provider| provider.blank_host);
    fixes.fold(url.to_owned(), |url, (start, full)| {
        compile(start).replace(&url, full).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use squall::Clouds;
    use squall::toolchain::Tool;

    use super::*;

    #[test]
    fn every_providers_facts_fit_its_cloud() {
        let clouds = Clouds::builtin();
        for provider in Provider::builtin() {
            let source = provider.source;
            let default = source.parse::<Tool>().unwrap().default_version();
            let oldest = oldest_version(provider.name());
            assert!(oldest.is_some() && default >= oldest, "{source}");
            assert!(
                clouds.catalogs().any(|(name, _)| name == provider.cloud),
                "{source}"
            );
            for name in provider.any_resource.iter().chain(&provider.first_call) {
                assert!(clouds.resource(name).is_some(), "{name}");
            }
            if let Some(renewal) = provider.renewal {
                assert!(clouds.token(renewal.access_token).is_some(), "{renewal:?}");
            }
        }
    }
}
