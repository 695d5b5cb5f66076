//! The VPC's networks, gateways and security groups.

use crate::*;

pub const VPC: &str = "https://us-south.iaas.cloud.ibm.com/v1";

/// A client, and a VPC of its own.
pub fn network() -> (Client, Value) {
    let mut client = Client::new();
    let vpc = client.make(&format!("{VPC}/vpcs"), json!({"name": "net"}));
    (client, vpc)
}

fn in_zone(vpc: &Value, mut fields: Value) -> Value {
    fields["vpc"] = json!({"id": vpc["id"]});
    fields["zone"] = json!({"name": "us-south-2"});
    fields
}

pub fn href(object: &Value) -> String {
    text(&object["href"])
}

pub fn subnet(client: &mut Client, vpc: &Value) -> Value {
    client.make(
        &format!("{VPC}/subnets"),
        in_zone(vpc, json!({"total_ipv4_address_count": 256})),
    )
}

#[test]
fn a_vpc_is_pending_at_first_and_comes_with_its_defaults() {
    let (mut client, vpc) = network();
    assert_eq!(vpc["status"], "pending");
    client.wait(1);
    let group = href(&vpc["default_security_group"]);
    client.send("PATCH", &group, json!({"name": "renamed"}));
    let read = client.get(&href(&vpc));
    assert_eq!(
        (&read["status"], &read["default_security_group"]["name"]),
        (&json!("available"), &json!("renamed"))
    );
    let prefixes = client.get(&format!("{}/address_prefixes?sort=cidr", href(&vpc)));
    assert_eq!(
        each(&prefixes["address_prefixes"], "/cidr"),
        json!(["10.240.0.0/18", "10.240.128.0/18", "10.240.64.0/18"])
    );
    assert_eq!(client.status("DELETE", &group), 409);
    assert_eq!(client.status("DELETE", &href(&vpc)), 204);
    assert_eq!(client.status("GET", &group), 404);
}

#[test]
fn a_rule_for_several_protocols_is_named_as_the_clients_version_names_it() {
    let (mut client, vpc) = network();
    let acl = href(&vpc["default_network_acl"]);
    let protocols = ["2020-01-01", "2026-06-23"]
        .map(|it| client.get(&format!("{acl}?version={it}"))["rules"][0]["protocol"].clone());
    assert_eq!(protocols, ["all", "icmp_tcp_udp"]);
}

#[test]
fn a_subnet_takes_a_free_range_of_its_zones_prefix() {
    let (mut client, vpc) = network();
    let ranges = [0; 2].map(|_| subnet(&mut client, &vpc)["ipv4_cidr_block"].clone());
    assert_eq!(ranges, ["10.240.64.0/24", "10.240.65.0/24"]);
    let mut ask = |range| {
        client
            .send(
                "POST",
                &format!("{VPC}/subnets"),
                in_zone(&vpc, json!({"ipv4_cidr_block": range})),
            )
            .0
    };
    assert_eq!(
        [
            "10.240.64.128/25",
            "10.240.0.0/24",
            "nonsense",
            "10.240.70.0/24"
        ]
        .map(&mut ask),
        [409, 400, 400, 201]
    );
    assert_eq!(client.status("DELETE", &href(&vpc)), 409);
}

#[test]
fn a_reserved_address_is_taken_from_its_subnet() {
    let (mut client, vpc) = network();
    let subnet = href(&subnet(&mut client, &vpc));
    let all = format!("{subnet}/reserved_ips");
    assert_eq!(client.make(&all, json!({}))["address"], "10.240.64.4");
    assert_eq!(
        client
            .send("POST", &all, json!({"address": "10.240.64.4"}))
            .0,
        400
    );
    assert_eq!(client.get(&subnet)["available_ipv4_address_count"], 250);
}

#[test]
fn a_gateway_is_held_by_its_subnet_and_takes_its_address_with_it() {
    let (mut client, vpc) = network();
    let gateways = format!("{VPC}/public_gateways");
    let gateway = client.make(&gateways, in_zone(&vpc, json!({})));
    assert_eq!(
        client.send("POST", &gateways, in_zone(&vpc, json!({}))).0,
        400
    );
    let attachment = format!("{}/public_gateway", href(&subnet(&mut client, &vpc)));
    assert_eq!(
        client
            .send("PUT", &attachment, json!({"id": gateway["id"]}))
            .0,
        201
    );
    let (status, refusal) = client.send("DELETE", &href(&gateway), json!({}));
    assert_eq!(
        (status, &refusal["errors"][0]["code"]),
        (409, &json!("public_gateway_in_use"))
    );
    assert_eq!(
        [attachment, href(&gateway)].map(|it| client.status("DELETE", &it)),
        [204, 204]
    );
    assert_eq!(client.status("GET", &href(&gateway["floating_ip"])), 404);
}

#[test]
fn a_routing_table_can_be_attached_by_its_crn() {
    let (mut client, vpc) = network();
    let table = client.make(&format!("{}/routing_tables", href(&vpc)), json!({}));
    let subnet = subnet(&mut client, &vpc);
    assert_eq!(
        subnet["routing_table"]["id"],
        vpc["default_routing_table"]["id"]
    );
    client.send(
        "PUT",
        &format!("{}/routing_table", href(&subnet)),
        json!({"crn": table["crn"]}),
    );
    assert_eq!(
        each(&client.get(&href(&table))["subnets"], "/id"),
        json!([subnet["id"]])
    );
}

#[test]
fn the_rules_of_an_acl_keep_the_order_that_before_gives_them() {
    let (mut client, vpc) = network();
    let acl = href(&client.make(
        &format!("{VPC}/network_acls"),
        json!({"vpc": {"id": vpc["id"]}}),
    ));
    let mut add = |name: &str, before: Value| {
        let rule = json!({
            "name": name, "before": before, "action": "allow", "direction": "inbound", "protocol": "tcp",
            "source": "0.0.0.0/0", "destination": "0.0.0.0/0",
        });
        client.make(&format!("{acl}/rules"), rule)
    };
    let (first, last) = (add("a", Value::Null), add("c", Value::Null));
    let middle = add("b", json!({"id": last["id"]}));
    assert_eq!(
        (&middle["before"]["name"], &middle["source_port_max"]),
        (&json!("c"), &json!(65535))
    );
    client.send("PATCH", &href(&first), json!({"before": null}));
    assert_eq!(
        each(&client.get(&acl)["rules"], "/name"),
        json!(["b", "c", "a"])
    );
}

#[test]
fn a_change_replaces_a_rules_remote_whole() {
    let (mut client, vpc) = network();
    let rules = format!("{}/rules", href(&vpc["default_security_group"]));
    let rule = client.make(&rules, json!({"direction": "inbound", "protocol": "udp"}));
    let (_, changed) = client.send(
        "PATCH",
        &href(&rule),
        json!({"remote": {"address": "192.0.2.1"}}),
    );
    assert_eq!(
        [&rule["remote"], &changed["remote"]],
        [
            &json!({"cidr_block": "0.0.0.0/0"}),
            &json!({"address": "192.0.2.1"})
        ]
    );
}

#[test]
fn a_new_vpc_can_be_unseen_by_what_names_it() {
    let mut client = Client::new();
    client.lag("ibm.vpc.vpc");
    let vpc = client.make(&format!("{VPC}/vpcs"), json!({}));
    let (groups, group) = (
        format!("{VPC}/security_groups"),
        json!({"vpc": {"id": vpc["id"]}}),
    );
    assert_eq!(client.send("POST", &groups, group.clone()).0, 404);
    client.wait(1);
    client.make(&groups, group);
}

#[test]
fn a_list_has_pages_and_honours_its_filters_or_says_so() {
    let (mut client, _) = network();
    client.make(&format!("{VPC}/vpcs"), json!({"name": "other"}));
    let first = client.get(&format!("{VPC}/vpcs?limit=1"));
    let second = client.get(&href(&first["next"]));
    assert!(first["vpcs"][0]["id"] != second["vpcs"][0]["id"] && second["next"].is_null());
    let groups = client.get(&format!("{VPC}/security_groups?vpc.name=other"));
    assert_eq!(
        each(&groups["security_groups"], "/vpc/name"),
        json!(["other"])
    );
    assert_eq!(
        client.get(&format!("{VPC}/floating_ips?target.id=a"))["errors"][0]["code"],
        "NotServed"
    );
}

#[test]
fn a_security_group_that_exists_has_no_targets() {
    let (mut client, vpc) = network();
    let targets = format!("{}/targets", href(&vpc["default_security_group"]));
    assert_eq!(client.get(&targets)["total_count"], 0);
    client.status("DELETE", &href(&vpc));
    assert_eq!(client.status("GET", &targets), 404);
}

#[test]
fn a_vpc_delegates_its_resolver_only_to_the_hub_that_it_is_bound_to() {
    let mut client = Client::new();
    let vpcs = "https://us-south.iaas.cloud.ibm.com/v1/vpcs";
    let [hub, spoke] =
        [true, false].map(|it| client.make(vpcs, json!({"dns": {"enable_hub": it}})));
    let [hub_url, url] = [&hub, &spoke].map(|it| text(&it["href"]));
    let delegation = json!({"dns": {"resolver": {"type": "delegated", "vpc": {"id": hub["id"]}}}});
    assert_eq!(client.send("PATCH", &url, delegation.clone()).0, 400);
    let bindings = format!("{url}/dns_resolution_bindings");
    let statuses = [&spoke, &hub, &hub].map(|it| {
        client
            .send("POST", &bindings, json!({"vpc": {"crn": it["crn"]}}))
            .0
    });
    assert_eq!(statuses, [400, 201, 400]);
    assert_eq!(
        client.send("PATCH", &url, delegation).1["dns"]["resolver"]["vpc"]["crn"],
        hub["crn"]
    );
    assert_eq!(client.get(&hub_url)["dns"]["resolution_binding_count"], 1);
    assert_eq!(client.status("DELETE", &hub_url), 409);
}

#[test]
fn a_public_key_is_measured_and_is_kept_once() {
    let (mut client, url) = (Client::new(), format!("{VPC}/keys"));
    let public = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKkIAjiaeM3ClJKodfdKxvOqIC9K2Ykv7XVZgAW6xIpq";
    let key = client.make(&url, json!({"type": "ed25519", "public_key": public}));
    assert_eq!(key["length"], 256);
    assert_eq!(
        key["fingerprint"],
        "SHA256:w2WVKlrUKJlzE52/mkiE2pOgoKu1u0e/PUtF4fNxDkY"
    );
    let refused = [
        (
            "ed25519",
            format!("{public} again\n"),
            "validation_unique_failed",
        ),
        ("rsa", public.to_owned(), "bad_field"),
        ("ed25519", public[..40].to_owned(), "bad_field"),
    ];
    for (kind, public, code) in refused {
        let (_, reply) = client.send("POST", &url, json!({"type": kind, "public_key": public}));
        assert_eq!(reply["errors"][0]["code"], code);
    }
}

#[test]
fn a_volume_is_pending_at_first_and_stays_in_its_zone() {
    let mut client = Client::new();
    let sent = json!({"capacity": 10, "profile": {"name": "general-purpose"}, "zone": {"name": "us-south-1"}});
    let volume = client.make(&format!("{VPC}/volumes"), sent);
    assert_eq!(
        [&volume["status"], &volume["encryption"]],
        ["pending", "provider_managed"]
    );
    client.wait(1);
    assert_eq!(client.get(&href(&volume))["status"], "available");
    let moved = json!({"zone": {"name": "us-south-2"}});
    assert_eq!(client.send("PATCH", &href(&volume), moved).0, 400);
}
