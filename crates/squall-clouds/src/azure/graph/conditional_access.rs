//! The rules of conditional access that its rows cannot say.

use serde_json::{Value, json};

use super::declared::TYPES;
use super::{bad_request, operation, text};
use crate::{Answer, Call, Catalog, Error, Kind, Reply, fields};

pub(super) const NAMED_LOCATION: Kind = Kind::new("azure.graph.named_location");
const STRENGTH: Kind = Kind::new("azure.graph.authentication_strength_policy");

/// What a policy can name in place of a location. The last is the addresses that multifactor authentication trusts.
pub(super) const SPECIAL_LOCATIONS: [&str; 3] =
    ["All", "AllTrusted", "00000000-0000-0000-0000-000000000000"];

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([operation(
        "UpdateAllowedCombinations",
        "POST /policies/authenticationStrengthPolicies/{id}/updateAllowedCombinations",
        update_allowed_combinations,
    )])
}

fn update_allowed_combinations(call: &mut Call<'_>) -> Answer {
    let (key, mut policy) = TYPES.get(STRENGTH.name()).find_to_change(call)?;
    if policy["policyType"] == "builtIn" {
        return Err(bad_request("A built-in object cannot be changed."));
    }
    let current: Vec<String> = call.param("allowedCombinations")?;
    let previous = std::mem::replace(&mut policy["allowedCombinations"], json!(current));
    call.put(STRENGTH, &key, &policy);
    Ok(Reply::ok(
        json!({"previousCombinations": previous, "currentCombinations": current}),
    ))
}

pub(super) fn check_controls(policy: &Value) -> Result<(), Error> {
    if policy["grantControls"].is_null() && policy["sessionControls"].is_null() {
        let message = "A policy must have grant controls or session controls.";
        return Err(Error::new(400, "BadRequest", message));
    }
    Ok(())
}

pub(super) fn check_untrusted(location: &Value) -> Result<(), Error> {
    if location["isTrusted"] == true {
        let message =
            "The named location cannot be deleted because it is marked as a trusted location.";
        return Err(Error::new(400, "BadRequest", message));
    }
    Ok(())
}

/// Gives each range of addresses its true type. azuread sends them all as IPv4.
pub(super) fn type_ranges(location: &mut Value) {
    for range in fields::each_mut(location, "ipRanges.*") {
        let version = if text(range, "cidrAddress").contains(':') {
            6
        } else {
            4
        };
        let name = format!("#microsoft.graph.iPv{version}CidrRange");
        fields::set(range, "@odata:type", name.into());
    }
}

/// A scenario gives a location's ranges as plain text, and does not name its type.
pub(super) fn complete_given_location(location: &mut Value) {
    let sort = if location["ipRanges"].is_null() {
        "country"
    } else {
        "ip"
    };
    location["@odata.type"] = format!("#microsoft.graph.{sort}NamedLocation").into();
    for range in fields::each_mut(location, "ipRanges.*") {
        *range = json!({"cidrAddress": range});
    }
}
