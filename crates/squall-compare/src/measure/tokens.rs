//! How long tokens were said to last, and how long they did.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use squall_clouds::{Clouds, Request, jwt_claims};
use toml_edit::{Table, value};

use super::{Named, Rule, seconds, written};
use crate::exchange::Reply;
use crate::send::token_kind;

/// The tokens of one kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MeasuredToken {
    /// The kind, as a `[[token]]` rule names it.
    pub kind: String,
    /// The shortest lifetime that was advertised.
    #[serde(rename = "lifetime_s", serialize_with = "seconds")]
    pub lifetime: Option<Duration>,
    /// The age at which one was refused as expired, if that was before its advertised end.
    #[serde(rename = "rejected_after_s", serialize_with = "seconds")]
    pub rejected_after: Option<Duration>,
}

/// Whether a request asks for a token in the way of OAuth.
pub fn is_sign_in(request: &Request) -> bool {
    let path = request.path.trim_end_matches('/');
    path.ends_with("/token")
        && ["oauth", "identity", "oidc"]
            .iter()
            .any(|it| path.contains(it))
}

/// When a token was issued, and for how long.
type Terms = (Option<Timestamp>, Duration);

fn issued_by(op: &str, request: &Request, reply: &Reply) -> Option<Terms> {
    let content = reply.content();
    let field = |name: &str| {
        content
            .leaves()
            .into_iter()
            .find(|(it, _)| *it == name)
            .map(|(_, text)| text)
    };
    if is_sign_in(request) {
        return Some((
            reply.at,
            Duration::from_secs(field("expires_in")?.parse().ok()?),
        ));
    }
    op.starts_with("aws.sts.").then_some(())?;
    let end: Timestamp = field("Expiration")?.parse().ok()?;
    // A session lasts whole minutes, and the two clocks may be some seconds apart.
    let minutes = (end.duration_since(reply.at?).as_secs_f64() / 60.0).round();
    Some((reply.at, Duration::try_from_secs_f64(minutes * 60.0).ok()?))
}

/// The terms in the request's own token, if the recording has kept that.
fn carried_by(request: &Request) -> Option<Terms> {
    let claims = jwt_claims(request.bearer()?)?;
    let (issued, end) = (claims["iat"].as_i64()?, claims["exp"].as_i64()?);
    let lifetime = Duration::from_secs(end.checked_sub(issued)?.try_into().ok()?);
    Some((Timestamp::from_second(issued).ok(), lifetime))
}

pub fn measure(clouds: &Clouds, calls: &[Named<'_>]) -> Vec<MeasuredToken> {
    let mut found = BTreeMap::<_, MeasuredToken>::new();
    let mut latest = BTreeMap::new();
    for (op, exchange) in calls {
        let (Some(kind), Some(reply)) = (token_kind(op), &exchange.reply) else {
            continue;
        };
        let issued =
            issued_by(op, &exchange.request, reply).filter(|(_, lifetime)| !lifetime.is_zero());
        latest.extend(issued.map(|terms| (kind, terms)));
        // Entra dates a token some minutes back, so its own claims count only where no sign-in was recorded.
        let Some((since, lifetime)) = latest
            .get(kind)
            .copied()
            .or_else(|| carried_by(&exchange.request))
        else {
            continue;
        };
        let token = found.entry(kind).or_default();
        kind.clone_into(&mut token.kind);
        token.lifetime = token.lifetime.into_iter().chain([lifetime]).min();

        let symptoms = clouds.token(kind).into_iter().flat_map(|it| &it.symptoms);
        let is_expired = reply.is_refusal() && symptoms.clone().any(|it| it.is_in(&reply.text()));
        let age = since
            .zip(exchange.sent)
            .and_then(|(since, now)| now.duration_since(since).try_into().ok());
        let early =
            age.filter(|age| is_expired && *age < lifetime && *age >= Duration::from_secs(1));
        token.rejected_after = token.rejected_after.into_iter().chain(early).min();
    }
    found.into_values().collect()
}

impl MeasuredToken {
    pub(super) fn rule(&self) -> Rule {
        let mut keys = Table::new();
        keys["kind"] = value(&self.kind);
        let mut comment = "This is the shortest lifetime that was advertised.".to_owned();
        if let Some(lifetime) = self.lifetime {
            keys["lifetime"] = value(written(lifetime));
        }
        if let Some(age) = self.rejected_after {
            keys["rejected_after"] = value(written(Duration::from_secs(age.as_secs())));
            comment += " A call was refused as expired before that end.";
        }
        Rule {
            name: "token",
            comment,
            keys,
        }
    }
}
