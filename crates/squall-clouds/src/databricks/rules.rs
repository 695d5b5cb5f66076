//! Rule sets: who has which role on the account, a group or a service principal. They are stored and not enforced.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{op, required, text};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View, non_empty};

const RULE_SET: Kind = Kind::new("databricks.rules.rule_set");

#[derive(Deserialize)]
struct RuleSet {
    #[serde(deserialize_with = "non_empty")]
    name: String,
    etag: String,
    #[serde(default)]
    grant_rules: Vec<Value>,
}

pub(super) fn catalog() -> Catalog {
    let row = |name: &str, method: &str, handler: fn(&mut Call<'_>) -> Answer| {
        let route =
            |place: &str| format!("{method} /api/2.0/preview/{place}/access-control/rule-sets");
        op(
            name,
            &[&route("accounts"), &route("accounts/{account_id}")],
            handler,
        )
    };
    Catalog::default()
        .operations([
            row("rules.GetRuleSet", "GET", get),
            row("rules.UpdateRuleSet", "PUT", update),
        ])
        .objects([Object::new(RULE_SET).gone_when(|it| it["grant_rules"] == json!([]))])
        .resources([Resource::new(
            "databricks_access_control_rule_set",
            RULE_SET,
            |it| vec![Claim::owns(RULE_SET, text(&it["id"])).if_it_exists()],
        )])
}

fn load(call: &mut Call<'_>, view: Option<View>, name: &str) -> Value {
    let stored = call.read(view, RULE_SET, name);
    stored.unwrap_or_else(|| json!({"name": name, "etag": "0", "grant_rules": []}))
}

/// A read with an etag is at least as fresh as that etag.
fn get(call: &mut Call<'_>) -> Answer {
    let name = required(call, "name")?;
    let may_lag = call.maybe::<String>("etag")?.unwrap_or_default().is_empty();
    Ok(Reply::ok(load(call, may_lag.then_some(View::Get), &name)))
}

fn update(call: &mut Call<'_>) -> Answer {
    let RuleSet {
        name,
        etag,
        grant_rules,
    } = call.param("rule_set")?;
    if load(call, None, &name)["etag"] != etag {
        let message = format!("Conflict with another RuleSet operation on {name}.");
        return Err(Error::new(409, "RESOURCE_CONFLICT", message));
    }
    let rule_set = json!({"name": name, "etag": call.hex(24), "grant_rules": grant_rules});
    call.put(RULE_SET, &name, &rule_set);
    Ok(Reply::ok(rule_set))
}
