//! Classic infrastructure's virtual servers and placement groups.

use crate::*;

const API: &str = "https://api.softlayer.com/rest/v3/SoftLayer";

fn order(client: &mut Client, extra: Value) -> (u16, Value) {
    let mut guest = json!({
        "hostname": "web", "domain": "example.com", "datacenter": {"name": "dal10"},
        "supplementalCreateObjectOptions": {"flavorKeyName": "B1_2X8X25"},
    });
    squall_clouds::fields::merge(&mut guest, &extra);
    let order = json!({"parameters": [{"orderContainers": [{"virtualGuests": [guest]}]}, false]});
    client.send(
        "POST",
        &format!("{API}_Product_Order/placeOrder.json"),
        order,
    )
}

#[test]
fn a_server_waits_for_its_placement_group_and_then_holds_it() {
    let mut client = Client::new();
    client.lag("ibm.softlayer.placement_group");
    let pods = client.get(&format!(r#"{API}_Network_Pod/getAllObjects.json?objectFilter={{"datacenterName":{{"operation":"dal10"}}}}"#));
    let group =
        json!({"parameters": [{"name": "spread", "backendRouterId": pods[1]["backendRouterId"]}]});
    let group = client.make(&format!("{API}_Virtual_PlacementGroup.json"), group);
    assert_eq!(group["backendRouter"]["hostname"], "bcr02a.dal10");
    let placed = json!({"placementGroupId": group["id"]});
    assert_eq!(order(&mut client, placed.clone()).0, 400);
    client.wait(2);
    let id = order(&mut client, placed).1["orderDetails"]["orderContainers"][0]["virtualGuests"][0]
        ["id"]
        .clone();
    let url = format!("{API}_Virtual_Guest/{id}.json");
    let guest = client.get(&url);
    assert_eq!(
        (&guest["maxMemory"], guest["activeTransaction"].is_object()),
        (&json!(8192), true)
    );
    client.wait(3);
    assert_eq!(client.get(&url).get("activeTransaction"), None);
    let group = format!("{API}_Virtual_PlacementGroup/{}.json", group["id"]);
    assert_eq!(
        [&group, &url, &group].map(|it| client.status("DELETE", it)),
        [409, 200, 200]
    );
}

#[test]
fn an_order_is_refused_for_an_unknown_data_centre_or_for_what_is_not_served() {
    let mut client = Client::new();
    let extras = [
        json!({"datacenter": {"name": "moon"}}),
        json!({"sshKeys": [{"id": 1}]}),
    ];
    assert_eq!(
        extras.map(|it| order(&mut client, it).1["code"].clone()),
        ["bad_request", "NotServed"]
    );
}

#[test]
fn a_classic_key_works_for_classic_infrastructure_alone() {
    let mut client = Client::new();
    let urls = [
        format!("{API}_Account/getPublicSubnets.json"),
        format!("{IAM}/v2/groups"),
    ];
    let statuses = urls.map(|url| {
        client
            .exchange(Request::new("GET", &url).with_header("authorization", "Basic dTpr"))
            .0
    });
    assert_eq!(statuses, [200, 401]);
}
