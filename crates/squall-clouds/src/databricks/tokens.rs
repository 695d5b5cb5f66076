//! Personal access tokens. One that is made here works as a credential until it expires or is revoked.

use std::time::Duration;

use serde_json::{Value, json};

use super::types::{Change, Logic};
use super::{USER_NAME, caller_of, claim, done, invalid, key, not_found, op, required, scim, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, Resource, TokenKind, View};

pub(super) const TOKEN: Kind = Kind::new("databricks.tokens.token");
const PAT: &str = "databricks.pat";
const LONGEST_LIFE: Duration = Duration::from_secs(730 * 24 * 3600);

/// What every personal token starts with.
pub(super) const PREFIX: &str = "dapi";

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            op(
                "tokens.CreateToken",
                &["POST /api/2.0/token/create"],
                |call| create(call, &caller_of(call)),
            ),
            op(
                "tokens.CreateOboToken",
                &["POST /api/2.0/token-management/on-behalf-of/tokens"],
                create_on_behalf,
            )
            .behind_stubs(),
            op(
                "tokens.GetToken",
                &["GET /api/2.0/token-management/tokens/{token_id}"],
                get,
            )
            .behind_stubs(),
            op(
                "tokens.DeleteToken",
                &["DELETE /api/2.0/token-management/tokens/{token_id}"],
                revoke,
            )
            .behind_stubs(),
            op("tokens.ListTokens", &["GET /api/2.0/token/list"], list),
            op(
                "tokens.RevokeToken",
                &["POST /api/2.0/token/delete"],
                revoke,
            ),
        ])
        .objects([Object::new(TOKEN)
            .symptom("databricks.tokens.ListTokens", "Unable to locate token")
            .symptom(
                "databricks.tokens.ListTokens",
                "inconsistent result after apply*databricks_token",
            )])
        .tokens([TokenKind::new(PAT, LONGEST_LIFE).fresh(|call| {
            PREFIX.to_owned() + &call.issue(PAT, None, json!({"sub": USER_NAME})).token
        })])
        .resources(
            ["databricks_token", "databricks_obo_token"]
                .map(|name| Resource::new(name, TOKEN, |it| vec![claim(TOKEN, text(&it["id"]))])),
        )
}

/// Whether the token with these claims was made here, and is not, or not yet, known.
pub(super) fn is_revoked(call: &mut Call<'_>, claims: &Value) -> bool {
    claims["pat"]
        .as_str()
        .is_some_and(|id| call.reference(TOKEN, id).is_none())
}

fn create_on_behalf(call: &mut Call<'_>) -> Answer {
    let owner = required(call, "application_id")?;
    if !scim::knows(call, Some(View::Reference), &owner, Some(false)) {
        return Err(not_found(format!(
            "Service principal {owner} does not exist."
        )));
    }
    create(call, &owner)
}

fn get(call: &mut Call<'_>) -> Answer {
    let id = required(call, "token_id")?;
    let token = call
        .get(TOKEN, &key(call, &id))
        .ok_or_else(|| no_such(&id))?;
    Ok(Reply::ok(json!({"token_info": token})))
}

fn no_such(id: &str) -> Error {
    not_found(format!("Token {id} does not exist."))
}

fn create(call: &mut Call<'_>, owner: &str) -> Answer {
    let seconds = call
        .maybe::<i64>("lifetime_seconds")?
        .and_then(|seconds| u64::try_from(seconds).ok());
    let lifetime = seconds
        .filter(|seconds| *seconds > 0)
        .map(Duration::from_secs);
    if lifetime.is_some_and(|lifetime| lifetime > LONGEST_LIFE) {
        return Err(invalid("Token lifetime exceeds the maximum of 730 days."));
    }
    let (comment, id) = (
        call.maybe::<String>("comment")?.unwrap_or_default(),
        call.hex(64),
    );
    let issued = call.issue(PAT, lifetime, json!({"sub": owner, "pat": key(call, &id)}));
    let info = json!({
        "token_id": id,
        "comment": comment,
        "creation_time": call.now.as_millisecond(),
        "expiry_time": issued.expires.as_millisecond(),
    });
    call.put(TOKEN, &key(call, &id), &info);
    Ok(Reply::ok(
        json!({"token_value": PREFIX.to_owned() + &issued.token, "token_info": info}),
    ))
}

fn list(call: &mut Call<'_>) -> Answer {
    let now = call.now.as_millisecond();
    let live = call.scan(Some(View::List), TOKEN, &key(call, ""), |token| {
        token["expiry_time"].as_i64() > Some(now)
    });
    Ok(Reply::ok(
        json!({"token_infos": Value::from_iter(live.into_iter().map(|(_, token)| token))}),
    ))
}

fn revoke(call: &mut Call<'_>) -> Answer {
    let id = required(call, "token_id")?;
    call.newest(TOKEN, &key(call, &id))
        .ok_or_else(|| no_such(&id))?;
    call.delete(TOKEN, &key(call, &id));
    done()
}

/// The secrets of service principals. Their row is in `types/workspace.toml`.
pub(super) struct OAuthSecrets;

impl Logic for OAuthSecrets {
    fn before_save(
        &self,
        call: &mut Call<'_>,
        _: Change<'_>,
        secret: &mut Value,
    ) -> Result<(), Error> {
        let asked = text(&secret["lifetime"]);
        let lifetime = match asked.as_str() {
            "" => Some(LONGEST_LIFE),
            _ => asked
                .strip_suffix('s')
                .and_then(|it| it.parse().ok())
                .map(Duration::from_secs),
        };
        let lifetime = lifetime.filter(|it| *it <= LONGEST_LIFE);
        let lifetime = lifetime.ok_or_else(|| invalid(format!("Invalid lifetime: {asked}.")))?;
        secret["expire_time"] = format!("{:.0}", call.now + lifetime).into();
        Ok(())
    }
}
