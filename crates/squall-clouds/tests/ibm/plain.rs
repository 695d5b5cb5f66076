//! The services that are plain collections throughout.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::*;

const CBR: &str = "https://cbr.cloud.ibm.com/v1";
const TRANSIT: &str = "https://transit.cloud.ibm.com/v1/transit_gateways";

/// A new instance of Cloudant.
fn cloudant(client: &mut Client, plan: &str, parameters: Value) -> Value {
    let request = json!({
        "name": "docs", "target": "us-south", "resource_group": "", "parameters": parameters,
        "resource_plan_id": format!("cloudantnosqldb-{plan}"),
    });
    client.make(&format!("{CONTROLLER}/v2/resource_instances"), request)
}

fn server(instance: &Value) -> String {
    format!(
        "https://{}",
        text(&instance["extensions"]["endpoints"]["public"])
    )
}

#[test]
fn each_instance_of_cloudant_has_its_own_databases_and_they_go_with_it() {
    let mut client = Client::new();
    let [one, other] = [0; 2].map(|_| cloudant(&mut client, "standard", json!({})));
    let database = format!("{}/orders", server(&one));
    assert_eq!(
        client.status("PUT", &format!("{database}?q=4&partitioned=true")),
        201
    );
    assert_eq!(client.status("PUT", &database), 412);
    let read = client.get(&database);
    assert_eq!(
        (&read["cluster"]["q"], &read["props"]),
        (&json!(4), &json!({"partitioned": true}))
    );
    assert_eq!(
        client.get(&format!("{}/orders", server(&other)))["reason"],
        "Database does not exist."
    );
    client.status("DELETE", &format!("{CONTROLLER}{}", text(&one["url"])));
    assert_eq!(client.status("GET", &database), 404);
}

#[test]
fn a_key_of_cloudant_names_the_host_of_its_instance() {
    let mut client = Client::new();
    let instance = cloudant(&mut client, "lite", json!({}));
    let key = client.make(
        &format!("{CONTROLLER}/v2/resource_keys"),
        json!({"name": "k", "source": instance["crn"]}),
    );
    assert_eq!(key["credentials"]["url"], server(&instance));
    assert!(text(&key["credentials"]["host"]).starts_with(&text(&key["credentials"]["username"])));
}

#[test]
fn an_instance_of_the_second_generation_shows_its_settings_in_its_extensions() {
    let settings = json!({"dataservices": {"cloudant": {"capacity_units": 2}}});
    let instance = cloudant(&mut Client::new(), "standard-gen2", settings);
    assert_eq!(
        instance["extensions"]["dataservices"]["cloudant"]["capacity_units"],
        2
    );
}

#[test]
fn a_body_may_be_compressed_as_cloudants_client_sends_it() {
    let mut client = Client::new();
    let instance = cloudant(&mut client, "standard", json!({}));
    let url = format!("{}/_api/v2/user/capacity/throughput", server(&instance));
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(br#"{"blocks": 3}"#).unwrap();
    let request = client
        .request("PUT", &url)
        .with_header("content-encoding", "gzip");
    let (status, error) = client.exchange(request.clone().with_body("{}"));
    assert_eq!(status, 400);
    assert!(
        text(&error["reason"]).contains("the body is not gzip"),
        "{error}"
    );
    assert_eq!(
        client
            .exchange(request.with_body(encoder.finish().unwrap()))
            .0,
        200
    );
    assert_eq!(client.get(&url)["current"]["throughput"]["read"], 300);
}

#[test]
fn a_rule_waits_for_its_zones_and_then_holds_them() {
    let mut client = Client::new();
    client.lag("ibm.cbr.zone");
    let zone = client.make(
        &format!("{CBR}/zones"),
        json!({"name": "office", "addresses": [{"type": "subnet"}]}),
    );
    assert_eq!(zone["address_count"], 1);
    let zones = json!({"name": "networkZoneId", "value": format!("outside,{}", text(&zone["id"]))});
    let rule = json!({"contexts": [{"attributes": [zones]}], "resources": [{}]});
    assert_eq!(
        client.send("POST", &format!("{CBR}/rules"), rule.clone()).0,
        400
    );
    client.wait(2);
    let rule = client.make(&format!("{CBR}/rules"), rule);
    let deleted = [&zone, &rule, &zone].map(|it| client.status("DELETE", &text(&it["href"])));
    assert_eq!(deleted, [409, 204, 204]);
}

#[test]
fn a_connection_waits_for_its_vpc_and_then_holds_its_gateway() {
    let mut client = Client::new();
    client.lag("ibm.vpc.vpc");
    let vpc = client.make("https://eu-de.iaas.cloud.ibm.com/v1/vpcs", json!({}));
    let gateway = client.make(TRANSIT, json!({"name": "hub", "location": "eu-de"}));
    let gateway = format!("{TRANSIT}/{}", text(&gateway["id"]));
    let (url, connection) = (
        format!("{gateway}/connections"),
        json!({"network_type": "vpc", "network_id": vpc["crn"]}),
    );
    assert_eq!(client.send("POST", &url, connection.clone()).0, 400);
    client.wait(2);
    assert_eq!(client.make(&url, connection)["status"], "pending");
    assert_eq!(client.status("DELETE", &gateway), 409);
}

#[test]
fn a_route_names_its_target_in_full_and_holds_it() {
    for api in [
        "https://api.eu-de.logs-router.cloud.ibm.com/v3",
        "https://eu-de.metrics-router.cloud.ibm.com/api/v3",
    ] {
        let mut client = Client::new();
        let target = client.make(
            &format!("{api}/targets"),
            json!({"name": "sink", "destination_crn": "crn"}),
        );
        assert_eq!(target["region"], "eu-de");
        let route = json!({"name": "all", "rules": [{"targets": [{"id": target["id"]}]}]});
        let route = client.make(&format!("{api}/routes"), route);
        assert_eq!(route["rules"][0]["targets"][0]["name"], "sink");
        assert_eq!(
            client.status("DELETE", &format!("{api}/targets/{}", text(&target["id"]))),
            409
        );
    }
}

#[test]
fn a_target_of_activity_tracker_never_shows_its_key() {
    let request = json!({"name": "audit", "target_type": "cloud_object_storage", "cos_endpoint": {"api_key": "secret"}});
    let target = Client::new().make(
        "https://us-south.atracker.cloud.ibm.com/api/v2/targets",
        request,
    );
    assert_eq!(
        target["cos_endpoint"],
        json!({"service_to_service_enabled": false})
    );
}
