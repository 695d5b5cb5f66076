//! What the rest of squall knows of the terraform provider of a built-in cloud.

use std::collections::BTreeMap;

use super::setup::SuiteSetup;

/// The facts about a provider that the toolchain, `squall exec` and `squall replay` go by.
///
/// A cloud needs the five that [`Provider::new`] takes. The others help `replay` with reports that say little.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Provider {
    /// The [name](crate::Cloud::name) of the cloud that it calls.
    pub cloud: &'static str,
    /// Its source address, such as `acme/widgets`.
    pub source: &'static str,
    /// The release that is used where nothing asks for another.
    pub default_version: &'static str,
    /// The oldest release that works against the fake.
    pub oldest_version: &'static str,
    /// HCL with a minimal block named `example` for each of its served types.
    pub examples: &'static str,

    /// The arguments of a reported `provider` block that are kept, because they bear on retries and hold no secret.
    pub kept_settings: &'static [&'static str],
    /// The arguments that a `provider` block gets if it lacks them, with their text.
    pub default_settings: &'static [(&'static str, &'static str)],
    /// HCL that, inside a `provider` block, makes it sign in with a credential that expires. The word `SECRET` stands
    /// for a made-up secret.
    pub expiring_sign_in: &'static str,
    /// If it signs in only at its first call, a resource type that is cheap to create in order to make that call.
    pub first_call: Option<&'static str>,
    /// How it renews its access token, if it does so with another credential.
    pub renewal: Option<Renewal>,
    /// How to point it at an account's API, if that is apart from the usual one.
    pub account_api: Option<AccountApi>,

    /// The data sources that it computes with no call of their own.
    pub computed_data_sources: &'static [&'static str],
    /// Names, as regular expressions, that stand for an object which every account has.
    pub builtin_names: &'static [&'static str],
    /// The resource type that stands in when an error, such as one in signing in, is about none.
    pub any_resource: Option<&'static str>,

    /// Regular expressions for words that only this provider's errors have.
    pub error_words: &'static [&'static str],
    /// Regular expressions for hosts that tell operations apart by a form or a header, which no error shows.
    pub unrouted_hosts: &'static [&'static str],
    /// A regular expression for the start of a URL whose host reports leave out, and what to put in its place.
    pub blank_host: Option<(&'static str, &'static str)>,
    /// Whether a bare version such as 0.12 or 1.9 under its heading must be terraform's, as it has no such release.
    pub lacks_terraforms_versions: bool,

    /// Fills in what its own acceptance tests want, given the variables that the user has set.
    pub acceptance_tests: fn(&BTreeMap<String, String>, &mut SuiteSetup),
    /// How a Go test in its repository serves it.
    pub in_process: Option<InProcess>,
}

/// The Go source with which a test serves a provider from its own process.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InProcess {
    /// The field of a `resource.TestCase`, on one line.
    pub field: &'static str,
    /// The packages that the field uses.
    pub imports: &'static [&'static str],
    /// The module that has `helper/resource`, if it is not terraform-plugin-testing.
    pub library: Option<&'static str>,
}

/// A client shows the credential that it signs in with only when its access token is near its end.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Renewal {
    /// The kind of the access token.
    pub access_token: &'static str,
    /// A lifetime, in seconds, at which the client renews that token during a step of a few minutes.
    pub brief_lifetime_s: u64,
}

/// An API for the account, which a `provider` block reaches through its `host` and `account_id`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AccountApi {
    /// The host.
    pub host: &'static str,
    /// The id of the fake's account.
    pub account_id: &'static str,
    /// The start of the resource types that work only there.
    pub type_prefix: &'static str,
}

impl Provider {
    /// A provider with only the facts that every one needs.
    pub const fn new(
        cloud: &'static str,
        source: &'static str,
        default_version: &'static str,
        oldest_version: &'static str,
        examples: &'static str,
    ) -> Self {
        Self {
            cloud,
            source,
            default_version,
            oldest_version,
            examples,
            kept_settings: &["alias"],
            default_settings: &[],
            expiring_sign_in: "",
            first_call: None,
            renewal: None,
            account_api: None,
            computed_data_sources: &[],
            builtin_names: &[],
            any_resource: None,
            error_words: &[],
            unrouted_hosts: &[],
            blank_host: None,
            lacks_terraforms_versions: false,
            acceptance_tests: |_, _| {},
            in_process: None,
        }
    }

    /// Its name, which its resource types start with.
    pub fn name(&self) -> &'static str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}
