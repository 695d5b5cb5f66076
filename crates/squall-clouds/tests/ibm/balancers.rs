//! The VPC's load balancers.

use crate::vpc::{VPC, href, network, subnet};
use crate::*;

const KIND: &str = "ibm.vpc.load_balancer";

/// A client, a VPC, and a balancer that has just been made in a subnet of that.
fn balanced() -> (Client, Value, Value) {
    let (mut client, vpc) = network();
    let subnet = subnet(&mut client, &vpc);
    let sent = json!({"is_public": true, "subnets": [{"id": subnet["id"]}]});
    let balancer = client.make(&format!("{VPC}/load_balancers"), sent);
    (client, vpc, balancer)
}

fn pool() -> Value {
    let monitor = json!({"type": "tcp", "delay": 5, "max_retries": 2, "timeout": 2});
    json!({"algorithm": "round_robin", "protocol": "tcp", "health_monitor": monitor})
}

fn lag(client: &mut Client, seen_by: &str) {
    let lag = Lag::of(KIND)
        .seen_by(seen_by)
        .delay(Duration::from_secs(60));
    client.world.add_rule(lag).unwrap();
}

/// The code and the message of a 409, which the catalog must list for the operation that got it.
#[track_caller]
fn conflict(client: &mut Client, method: &str, url: &str, body: Value) -> String {
    let (status, reply) = client.send(method, url, body);
    assert_eq!(status, 409, "{method} {url}: {reply}");
    let error = &reply["errors"][0];
    let error = format!("{}: {}", text(&error["code"]), text(&error["message"]));
    let op = &client.world.journal().iter().next_back().unwrap().op;
    let clouds = Clouds::builtin();
    let mut symptoms = clouds.object(KIND).unwrap().symptoms.iter();
    assert!(
        symptoms.any(|it| it.seen_by == format!("{op}.reference") && it.is_in(&error)),
        "{op}: {error}"
    );
    error
}

#[test]
fn a_balancer_takes_parts_once_it_is_active_and_they_go_with_it() {
    let (mut client, vpc, balancer) = balanced();
    let (url, group) = (href(&balancer), href(&vpc["default_security_group"]));
    assert_eq!(balancer["provisioning_status"], "create_pending");
    assert!(
        conflict(&mut client, "POST", &format!("{url}/pools"), pool()).contains("'CREATE_PENDING'")
    );
    client.wait(1);
    let pool = client.make(&format!("{url}/pools"), pool());
    let member = json!({"port": 80, "target": {"address": "10.0.0.1"}});
    let member = client.make(&format!("{}/members", href(&pool)), member);
    let listener = json!({"port": 80, "protocol": "tcp", "default_pool": {"id": pool["id"]}});
    let listener = client.make(&format!("{url}/listeners"), listener);
    let moved = client
        .send("PATCH", &href(&listener), json!({"port": 81}))
        .1;
    assert_eq!([&moved["port_min"], &moved["port_max"]], [81, 81]);
    let read = client.get(&url);
    assert_eq!(each(&read["listeners"], "/id"), json!([listener["id"]]));
    assert_eq!(
        each(&read["private_ips"], "/address"),
        json!(["10.240.64.4"])
    );
    assert_eq!(
        each(&client.get(&group)["targets"], "/crn"),
        json!([balancer["crn"]])
    );
    assert_eq!(client.status("DELETE", &href(&pool)), 409);
    assert_eq!(client.status("DELETE", &url), 202);
    for gone in [&member, &read["private_ips"][0]] {
        assert_eq!(client.status("GET", &href(gone)), 404);
    }
    assert_eq!(client.get(&group)["targets"], json!([]));
}

#[test]
fn every_write_conflicts_until_its_view_has_seen_the_last_one() {
    let (mut client, vpc, balancer) = balanced();
    let (url, id) = (href(&balancer), text(&balancer["id"]));
    client.wait(1);
    let group = client.make(
        &format!("{VPC}/security_groups"),
        json!({"vpc": {"id": vpc["id"]}}),
    );
    let first = href(&client.make(&format!("{url}/pools"), pool()));
    lag(&mut client, "ibm.vpc.*.reference");
    client.make(&format!("{url}/pools"), pool());
    let target = format!("{}/targets/{id}", href(&group));
    let writes = [
        (
            "POST",
            format!("{url}/listeners"),
            json!({"port": 80, "protocol": "tcp"}),
        ),
        (
            "POST",
            format!("{first}/members"),
            json!({"port": 80, "target": {"address": "10.0.0.1"}}),
        ),
        ("PATCH", first.clone(), json!({"name": "renamed"})),
        ("DELETE", first, json!({})),
        ("PUT", target.clone(), json!({})),
        ("DELETE", target, json!({})),
        ("PATCH", url.clone(), json!({"name": "renamed"})),
        ("DELETE", url.clone(), json!({})),
    ];
    let expected = format!(
        "load_balancer_update_conflict: The load balancer with ID '{id}' cannot be updated because its status is 'UPDATE_PENDING'."
    );
    for (method, place, body) in writes {
        assert_eq!(client.get(&url)["provisioning_status"], "active");
        assert_eq!(
            conflict(&mut client, method, &place, body.clone()),
            expected
        );
        client.wait(1);
        assert!(
            client.send(method, &place, body).0 < 300,
            "{method} {place}"
        );
    }
}

#[test]
fn a_poll_that_lags_shows_the_change_as_pending() {
    let (mut client, _, balancer) = balanced();
    let url = href(&balancer);
    client.wait(1);
    client.lag(KIND);
    client.make(&format!("{url}/pools"), pool());
    assert_eq!(client.get(&url)["provisioning_status"], "update_pending");
    client.wait(1);
    assert_eq!(client.get(&url)["provisioning_status"], "active");
}

#[test]
fn a_subnet_is_held_until_its_delete_sees_that_of_the_balancer() {
    let (mut client, _, balancer) = balanced();
    let subnet = href(&balancer["subnets"][0]);
    client.wait(1);
    let error = conflict(&mut client, "DELETE", &subnet, json!({}));
    assert!(error.starts_with("subnet_in_use_network_interface_exists"));
    lag(&mut client, "ibm.vpc.DeleteSubnet");
    assert_eq!(client.status("DELETE", &href(&balancer)), 202);
    assert_eq!(client.status("GET", &href(&balancer)), 404);
    assert_eq!(conflict(&mut client, "DELETE", &subnet, json!({})), error);
    client.wait(1);
    assert_eq!(client.status("DELETE", &subnet), 204);
}
