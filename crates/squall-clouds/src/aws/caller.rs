//! Who calls, and whether their credentials and their clock are still good.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::iam::ACCESS_KEY;
use super::protocol::{Scope, signed};
use super::{Arn, text};
use crate::{Call, Environment, Error, Setup};

/// The account of every credential that squall did not issue.
pub(super) const ACCOUNT: &str = "123456789012";
/// The user behind every such credential.
pub(super) const USER: &str = "terraform";
pub(super) const USER_ID: &str = "AIDASQUALLTERRAFORM00";
const REGION: &str = "us-east-1";

/// The kind of token that STS issues.
pub(super) const SESSION: &str = "aws.sts.session";
/// The kind of token that a request's signature is.
pub(super) const SIGNATURE: &str = "aws.signature";
/// How far the date of a signature may be from the service's own.
pub(super) const SIGNATURE_WINDOW: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Caller {
    pub account: String,
    pub region: String,
    pub arn: String,
    pub user_id: String,
    /// The keys, in lower case, of the tags that a session passes on to the next in a chain of roles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transitive_tags: Vec<String>,
}

impl Caller {
    fn user(account: &str, region: &str) -> Self {
        let (account, region, user_id) =
            (account.to_owned(), region.to_owned(), USER_ID.to_owned());
        let caller = Self {
            account,
            region,
            arn: String::new(),
            user_id,
            transitive_tags: Vec::new(),
        };
        Self {
            arn: caller.iam_arn(&format!("user/{USER}")),
            ..caller
        }
    }

    pub(super) fn of(call: &Call<'_>) -> Self {
        Self::deserialize(&call.caller).unwrap_or_else(|_| Self::user(ACCOUNT, REGION))
    }

    /// The caller of a `given` object or a `call` step, which may name an account and a region.
    pub(super) fn out_of_band(params: &Value) -> Self {
        let number = params["Account"]
            .as_u64()
            .map(|account| format!("{account:012}"));
        let account = params["Account"]
            .as_str()
            .or(number.as_deref())
            .unwrap_or(ACCOUNT);
        Self::user(account, params["Region"].as_str().unwrap_or(REGION))
    }

    pub(super) fn partition(&self) -> &'static str {
        match &self.region {
            region if region.starts_with("cn-") => "aws-cn",
            region if region.starts_with("us-gov-") => "aws-us-gov",
            _ => "aws",
        }
    }

    pub(super) fn iam_arn(&self, resource: &str) -> String {
        format!("arn:{}:iam::{}:{resource}", self.partition(), self.account)
    }

    /// The key of an object that belongs to one region.
    pub(super) fn regional(&self, id: &str) -> String {
        format!("{}/{}/{id}", self.account, self.region)
    }

    fn acting_as(self, arn: &str, user_id: &str) -> Self {
        let Some(account) = Arn::parse(arn).map(|arn| arn.account.to_owned()) else {
            return self;
        };
        Self {
            account,
            arn: arn.to_owned(),
            user_id: user_id.to_owned(),
            ..self
        }
    }
}

/// Any key is accepted, and so is none. What the fake itself issued must still be good.
pub(super) fn authenticate(call: &mut Call<'_>) -> Result<Caller, Error> {
    let Some(scope) = Scope::of(call.request) else {
        if call.request.headers.contains_key("authorization") {
            return Err(Error::new(
                400,
                "IncompleteSignature",
                "Authorization header requires 'Credential' parameter.",
            ));
        }
        return Ok(Caller::user(ACCOUNT, REGION));
    };
    let is_ec2 = call.op.starts_with("aws.ec2.");
    check_date(call, is_ec2)?;
    let caller = Caller::user(ACCOUNT, &scope.region);
    let session = signed(call.request, "X-Amz-Security-Token").and_then(|token| call.check(&token));
    match session {
        Some(session) if session.valid => Ok(Caller {
            transitive_tags: Vec::deserialize(&session.claims["transitive_tags"])
                .unwrap_or_default(),
            ..caller.acting_as(
                text(&session.claims, "arn"),
                text(&session.claims, "user_id"),
            )
        }),
        Some(_) if is_ec2 => Err(Error::new(400, "RequestExpired", "Request has expired.")),
        Some(_) if call.op.starts_with("aws.s3.") => Err(Error::new(
            400,
            "ExpiredToken",
            "The provided token has expired.",
        )),
        Some(_) => Err(Error::new(
            403,
            "ExpiredToken",
            "The security token included in the request is expired",
        )),
        None if !call.ever_existed(ACCESS_KEY, &scope.key) => Ok(caller),
        None => key_owner(call, caller, &scope.key, is_ec2),
    }
}

/// The user of an access key that the fake IAM made. The key must be active, and visible to the service.
fn key_owner(
    call: &mut Call<'_>,
    caller: Caller,
    key: &str,
    is_ec2: bool,
) -> Result<Caller, Error> {
    let key = call.reference(ACCESS_KEY, key);
    if let Some(key) = key.filter(|key| key["Status"] == "Active") {
        return Ok(caller.acting_as(text(&key, "UserArn"), text(&key, "UserId")));
    }
    call.reject_credential();
    Err(if is_ec2 {
        let message = "AWS was not able to validate the provided access credentials";
        Error::new(401, "AuthFailure", message)
    } else {
        let message = "The security token included in the request is invalid.";
        Error::new(403, "InvalidClientTokenId", message)
    })
}

/// Checks the date of the signature, and gives the reply the service's own, by which SDKs correct their clock. Only a
/// rule turns this on, because a client of `squall serve` keeps real time however far the clock is moved.
fn check_date(call: &mut Call<'_>, is_ec2: bool) -> Result<(), Error> {
    const COMPACT: &str = "%Y%m%dT%H%M%SZ";
    let Some(rule) = call.token_rule(SIGNATURE) else {
        return Ok(());
    };
    let shifted = |time: Timestamp, by: SignedDuration| time.checked_add(by).unwrap_or(time);
    let now = shifted(
        call.now,
        rule.skew.map_or(SignedDuration::ZERO, |skew| skew.0),
    );
    let header = now.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    call.add_reply_header("date", header);
    let written = signed(call.request, "X-Amz-Date").unwrap_or_default();
    let Ok(at) =
        DateTime::strptime(COMPACT, &written).and_then(|time| Offset::UTC.to_timestamp(time))
    else {
        return Err(Error::new(
            400,
            "IncompleteSignature",
            "Date must be in ISO-8601 'basic format'.",
        ));
    };
    let window = rule
        .rejected_after
        .or(rule.lifetime)
        .and_then(|span| SignedDuration::try_from(span.0).ok());
    let window = window.unwrap_or(SIGNATURE_WINDOW);
    let (verdict, sign, edge) = match (shifted(now, -window), shifted(now, window)) {
        (earliest, _) if at < earliest => {
            (format!("expired: {written} is now earlier"), '-', earliest)
        }
        (_, latest) if at > latest => (
            format!("not yet current: {written} is still later"),
            '+',
            latest,
        ),
        _ => return Ok(()),
    };
    call.count_refusal(SIGNATURE);
    let (edge, now, minutes) = (
        edge.strftime(COMPACT),
        now.strftime(COMPACT),
        window.as_mins(),
    );
    let error = if is_ec2 {
        Error::new(400, "RequestExpired", "Request has expired.")
    } else {
        Error::new(
            403,
            "SignatureDoesNotMatch",
            format!("Signature {verdict} than {edge} ({now} {sign} {minutes} min.)"),
        )
    };
    Err(error)
}

/// Gives the provider a key and a region, and each profile that it names a key.
pub(super) fn add_credentials(setup: &Setup, environment: &mut Environment) {
    const KEY: &str = "AKIASQUALLFAKEKEY000";
    const SECRET: &str = "squall-fake-secret";
    environment.set("AWS_EC2_METADATA_DISABLED", "true");
    if !setup.has_variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]) {
        environment.set("AWS_REGION", REGION);
        environment.set("AWS_DEFAULT_REGION", REGION);
    }
    if setup.has_variable(&["AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"]) {
        return;
    }
    let plain =
        |name: &&str| *name != "default" && !name.contains(|letter: char| letter.is_control());
    let named: std::collections::BTreeSet<_> = ["aws", "backend.s3"]
        .into_iter()
        .flat_map(|block| setup.values(block, "profile"))
        .filter(plain)
        .collect();
    if named.is_empty() {
        environment.set("AWS_ACCESS_KEY_ID", KEY);
        environment.set("AWS_SECRET_ACCESS_KEY", SECRET);
    }
    if !named.is_empty() || setup.has_argument("aws", &["profile"]) {
        let section = |name| {
            format!("[{name}]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n")
        };
        let sections = ["default"].into_iter().chain(named).map(section);
        environment
            .files
            .insert(".aws/credentials".to_owned(), sections.collect());
    }
}
