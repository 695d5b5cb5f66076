//! What every subscription has from the start: itself, its locations, and every resource provider, registered.

use serde_json::{Value, json};

use super::facts::namespaces;
use super::id::ResourceId;
use crate::azure::{SUBSCRIPTION_ID, TENANT_ID};

const SUBSCRIPTION: &str = "Microsoft.Resources/subscriptions";
const PROVIDER: &str = "Microsoft.Resources/providers";
const LOCATION: &str = "Microsoft.Resources/locations";

const LOCATIONS: &str = "Australia East,Brazil South,Canada Central,Central India,Central US,East Asia,East US,\
    East US 2,France Central,Germany West Central,Japan East,Korea Central,North Central US,North Europe,Norway East,\
    South Africa North,South Central US,Southeast Asia,Sweden Central,Switzerland North,UAE North,UK South,UK West,\
    West Central US,West Europe,West US,West US 2,West US 3";

pub fn builtin(id: &ResourceId) -> Option<Value> {
    let name = id.name();
    if id.is(SUBSCRIPTION) {
        Some(json!({
            "id": id.to_string(), "subscriptionId": name, "tenantId": TENANT_ID, "displayName": "Example",
            "state": "Enabled", "tags": {}, "authorizationSource": "RoleBased",
            "subscriptionPolicies": {
                "locationPlacementId": "Public_2014-09-01", "quotaId": "PayAsYouGo_2014-09-01", "spendingLimit": "Off",
            },
        }))
    } else if id.is(PROVIDER) {
        Some(
            json!({"id": id.to_string(), "namespace": name, "registrationState": "Registered", "resourceTypes": []}),
        )
    } else if id.collection().eq_ignore_ascii_case("locations") && id.is_top_level() {
        Some(json!({"id": id.to_string(), "name": name}))
    } else {
        None
    }
}

/// The members of the collection that `any` is in.
pub fn builtins(any: &ResourceId) -> Vec<Value> {
    let member = |name: &str| builtin(&ResourceId::parse(&format!("{any}{name}"))?);
    if any.is(SUBSCRIPTION) {
        Vec::from_iter(member(SUBSCRIPTION_ID))
    } else if any.is(PROVIDER) {
        namespaces().into_iter().filter_map(member).collect()
    } else if any.is(LOCATION) {
        let location = |title: &str| {
            let mut location = member(&title.to_lowercase().replace(' ', ""))?;
            location["displayName"] = title.into();
            Some(location)
        };
        LOCATIONS.split(',').filter_map(location).collect()
    } else {
        Vec::new()
    }
}
