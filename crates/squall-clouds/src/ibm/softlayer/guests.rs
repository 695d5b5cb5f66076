//! Ordering a virtual server. The package has no extras to order, such as more addresses or backups.

use serde_json::{Value, json};

use super::{SOFTLAYER, declared, small_number};
use crate::ibm::places;
use crate::{Answer, Call, Catalog, Error, Problem, Reply, View, fields};

/// The package that virtual servers are ordered from.
const PACKAGE: u32 = 46;

/// The fields of an order that name what is not served.
const UNSERVED: [&str; 5] = [
    "sshKeys",
    "dedicatedHost",
    "reservedCapacityGroup",
    "primaryNetworkComponent.securityGroupBindings",
    "primaryBackendNetworkComponent.securityGroupBindings",
];

pub(super) fn catalog() -> Catalog {
    let none = |_: &mut Call<'_>| Ok(Reply::ok(json!([])));
    let guest = |method| format!("/SoftLayer_Virtual_Guest/{{id}}/{method}.json");
    Catalog::default().operations([
        SOFTLAYER.op(
            "GenerateOrder",
            &["POST /SoftLayer_Virtual_Guest/generateOrderTemplate.json"],
            generate_order,
        ),
        SOFTLAYER.op(
            "ListExtras",
            &[&format!(
                "GET /SoftLayer_Product_Package/{PACKAGE}/getItems.json"
            )],
            none,
        ),
        SOFTLAYER.op(
            "ListPublicSubnets",
            &["GET /SoftLayer_Account/getPublicSubnets.json"],
            none,
        ),
        SOFTLAYER.op(
            "PlaceOrder",
            &["POST /SoftLayer_Product_Order/placeOrder.json"],
            place_order,
        ),
        SOFTLAYER.op(
            "ListTransactions",
            &[&format!("GET {}", guest("getActiveTransactions"))],
            list_transactions,
        ),
        SOFTLAYER.op(
            "SetGuestTags",
            &[&format!("POST {}", guest("setTags"))],
            set_tags,
        ),
    ])
}

fn generate_order(call: &mut Call<'_>) -> Answer {
    let guest = fields::at(&call.body, "parameters.0");
    Ok(Reply::ok(
        json!({"packageId": PACKAGE, "quantity": 1, "prices": [], "virtualGuests": [guest]}),
    ))
}

fn place_order(call: &mut Call<'_>) -> Answer {
    let mut order = fields::at(&call.body, "parameters.0").clone();
    let guests = fields::each_mut(&mut order, "orderContainers.*.virtualGuests.*");
    if guests.is_empty() {
        return Err(call.unserved("it takes orders only for virtual servers"));
    }
    for guest in guests {
        let whole = complete(call, guest.take())?;
        *guest = json!({"id": declared("guest").create(call, whole)?["id"]});
    }
    Ok(Reply::ok(
        json!({"orderId": small_number(call), "orderDetails": order}),
    ))
}

/// A server as it is read, from the server as it is ordered.
fn complete(call: &mut Call<'_>, mut guest: Value) -> Result<Value, Error> {
    if let Some(field) = UNSERVED.iter().find(|it| !fields::at(&guest, it).is_null()) {
        return Err(call.unserved(format!("it has no object that `{field}` could name")));
    }
    let data_center = fields::text(&guest, "datacenter.name");
    if places::region_of_data_center(data_center).is_none() {
        return Err(call.error(Problem::Malformed(format!(
            "there is no data centre `{data_center}`"
        ))));
    }
    if let Some(flavor) = fields::take(&mut guest, "supplementalCreateObjectOptions.flavorKeyName")
    {
        let unknown = || call.error(Problem::Malformed(format!("there is no flavor {flavor}")));
        let (cpus, gigabytes) = size(&fields::as_text(&flavor)).ok_or_else(unknown)?;
        let billing = json!({"orderItem": {"preset": {"keyName": flavor}}});
        fields::merge(
            &mut guest,
            &json!({"startCpus": cpus, "maxMemory": u32::from(gigabytes) * 1024, "billingItem": billing}),
        );
    }
    if let Some(id) = fields::take(&mut guest, "placementGroupId") {
        guest["placementGroup"] = json!({"id": id});
    }
    if guest["privateNetworkOnlyFlag"] != true {
        // RFC 2544 sets this range aside for tests.
        guest["primaryIpAddress"] =
            format!("198.19.{}.{}", call.draw() % 256, 1 + call.draw() % 254).into();
    }
    let speed = fields::at(&guest, "networkComponents.0.maxSpeed").clone();
    for name in ["primaryNetworkComponent", "primaryBackendNetworkComponent"] {
        let component = json!({"id": small_number(call), "maxSpeed": speed, "networkVlan": {"id": small_number(call)}});
        fields::fill(&mut guest[name], &component, false, &mut Value::clone);
    }
    Ok(guest)
}

/// The processors and the gigabytes of memory of a flavor such as `B1_2X8X25`.
fn size(flavor: &str) -> Option<(u16, u16)> {
    let mut numbers = flavor.split_once('_')?.1.split('X').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

fn list_transactions(call: &mut Call<'_>) -> Answer {
    let (_, guest) = declared("guest").find(call, Some(View::Get))?;
    let guest = declared("guest").show(call, guest)?;
    Ok(Reply::ok(
        guest
            .get("activeTransaction")
            .cloned()
            .into_iter()
            .collect(),
    ))
}

fn set_tags(call: &mut Call<'_>) -> Answer {
    let (key, mut guest) = declared("guest").find_to_change(call)?;
    let names = fields::text(&call.body, "parameters.0")
        .split(',')
        .filter(|it| !it.is_empty());
    guest["tagReferences"] = names.map(|name| json!({"tag": {"name": name}})).collect();
    call.put(declared("guest").stored(), &key, &guest);
    Ok(Reply::ok(true.into()))
}
