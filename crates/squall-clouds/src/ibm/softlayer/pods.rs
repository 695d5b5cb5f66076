//! Placement groups, and the pods of the data centres, each with the router that a group is made on.

use serde_json::{Value, json};

use super::{SOFTLAYER, declared};
use crate::ibm::{optional, places};
use crate::{Answer, Call, Catalog, Error, Reply, View, fields};

const PODS: u8 = 4;

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([
        SOFTLAYER.op(
            "ListPods",
            &["GET /SoftLayer_Network_Pod/getAllObjects.json"],
            list,
        ),
        SOFTLAYER.op(
            "GetPlacementRule",
            &["GET /SoftLayer_Virtual_PlacementGroup_Rule/1.json"],
            |_| {
                Ok(Reply::ok(
                    json!({"id": 1, "name": "SPREAD", "keyName": "SPREAD"}),
                ))
            },
        ),
        SOFTLAYER.op(
            "ListPlacedGuests",
            &["GET /SoftLayer_Virtual_PlacementGroup/{id}/getGuests.json"],
            list_guests,
        ),
        SOFTLAYER.op(
            "ListPlacementGroups",
            &["GET /SoftLayer_Account/getPlacementGroups.json"],
            list_groups,
        ),
    ])
}

/// The router with this id, which is the name of its data centre and the number of its pod, read as a number in base 36.
pub(super) fn router(id: &Value) -> Option<Value> {
    let digits = (0..6)
        .rev()
        .map(|place| char::from_digit((id.as_u64()? / 36u64.pow(place) % 36) as u32, 36));
    let name = digits.collect::<Option<String>>()?;
    let (data_center, pod) = name.split_at(5);
    places::region_of_data_center(data_center)?;
    Some(
        json!({"id": id, "hostname": format!("bcr0{pod}a.{data_center}"), "datacenter": {"name": data_center}}),
    )
}

/// The value that the call's filter wants this field to have. No other filter is served.
fn wanted(call: &mut Call<'_>, field: &str) -> Result<String, Error> {
    let filter = optional(call, "objectFilter")?.unwrap_or_default();
    let filter: Value = serde_json::from_str(&filter).unwrap_or_default();
    let value = fields::at(&filter, field)["operation"]
        .as_str()
        .map(str::to_owned);
    value.ok_or_else(|| call.unserved(format!("it honours no filter but one on `{field}`")))
}

fn list_groups(call: &mut Call<'_>) -> Answer {
    let name = wanted(call, "placementGroup.name")?;
    let found =
        declared("placement_group").scan(call, Some(View::List), "", |it| it["name"] == name);
    Ok(Reply::ok(found.into_iter().map(|(_, it)| it).collect()))
}

fn list(call: &mut Call<'_>) -> Answer {
    let data_center = wanted(call, "datacenterName")?;
    let pods = (1..=PODS).filter_map(|pod| {
        let id = u64::from_str_radix(&format!("{data_center}{pod}"), 36)
            .ok()?
            .into();
        router(&id)
            .map(|_| json!({"name": format!("{data_center}.pod0{pod}"), "backendRouterId": id}))
    });
    Ok(Reply::ok(pods.collect()))
}

fn list_guests(call: &mut Call<'_>) -> Answer {
    let (_, group) = declared("placement_group").find(call, Some(View::Get))?;
    let guests = declared("guest");
    let found = guests.scan(call, Some(View::List), "", |it| {
        it["placementGroup"]["id"] == group["id"]
    });
    let shown = found.into_iter().map(|(_, it)| guests.show(call, it));
    shown.collect::<Result<_, _>>().map(Reply::ok)
}
