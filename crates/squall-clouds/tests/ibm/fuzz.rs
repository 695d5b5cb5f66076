//! Whatever is sent to an operation, the answer is a success or that service's own error.

use std::collections::BTreeSet;

use squall_sim::draw;

use crate::*;

const ROUNDS: u64 = 30;

/// One object of most kinds, and parameters that between them satisfy most operations.
fn stocked() -> (Client, Value, Vec<String>) {
    let mut client = Client::new();
    let made = [
        ("ibm.iks.cluster", json!({"name": "demo"})),
        ("ibm.iam.service_id", json!({"name": "robot"})),
        ("ibm.resource.group", json!({"name": "team", "id": "it"})),
        (
            "ibm.resource.instance",
            json!({"name": "vault", "service": "it", "plan": "plan", "guid": "it"}),
        ),
        (
            "ibm.kms.key",
            json!({"name": "root", "instance": "vault", "id": "it"}),
        ),
        ("ibm.vpc.vpc", json!({"name": "net", "id": "it"})),
        (
            "ibm.vpc.subnet",
            json!({"name": "one", "vpc": "net", "zone": "us-south-1", "id": "it"}),
        ),
    ]
    .map(|(kind, fields)| client.give(kind, fields));
    let in_vpc = json!({
        "id": "it", "name": "it", "vpc": {"id": "it"}, "zone": {"name": "us-south-1"}, "cidr": "10.1.0.0/24",
        "vpc_id": "it", "subnet_id": "it", "routing_table_id": "it", "security_group_id": "it", "network_acl_id": "it",
        "direction": "inbound", "protocol": "tcp", "action": "allow", "source": "0.0.0.0/0", "destination": "0.0.0.0/0",
    });
    for noun in [
        "address_prefix",
        "floating_ip",
        "public_gateway",
        "reserved_ip",
        "security_group",
        "security_group_rule",
        "network_acl",
        "network_acl_rule",
        "routing_table",
    ] {
        client.give(&format!("ibm.vpc.{noun}"), in_vpc.clone());
    }
    let route = json!({"id": "it", "vpc_id": "it", "routing_table_id": "it", "destination": "0.0.0.0/0", "zone": in_vpc["zone"]});
    client.give("ibm.vpc.route", route);
    let in_balancer = json!({
        "id": "it", "load_balancer_id": "it", "pool_id": "it", "security_group_id": "it", "is_public": true, "subnets": [{"id": "it"}],
        "port": 80, "protocol": "tcp", "algorithm": "round_robin",
        "health_monitor": {"type": "tcp", "delay": 5, "max_retries": 2, "timeout": 2},
    });
    for noun in [
        "load_balancer",
        "load_balancer_listener",
        "load_balancer_pool",
        "security_group_target",
    ] {
        client.give(&format!("ibm.vpc.{noun}"), in_balancer.clone());
    }
    let member = json!({"id": "it", "load_balancer_id": "it", "pool_id": "it", "port": 80, "target": {"address": "10.0.0.1"}});
    client.give("ibm.vpc.load_balancer_pool_member", member);
    let in_iam = json!({
        "id": "it", "name": "it", "iam_id": "it", "identifier": "it", "email": "it", "access_group_id": "it", "profile_id": "it",
        "expiration": 1, "realm_name": "it", "conditions": [1], "cr_type": "VSI", "link": {"crn": "it"},
        "display_name": "it", "service_name": "it", "actions": ["it"],
    });
    let nouns = [
        "access_group",
        "access_group_member",
        "access_group_rule",
        "service_id_group",
        "trusted_profile",
        "claim_rule",
        "profile_link",
        "profile_identity",
        "custom_role",
        "user",
    ];
    for noun in nouns {
        let mut fields = in_iam.clone();
        fields["type"] = if noun == "claim_rule" {
            "Profile-CR"
        } else {
            "user"
        }
        .into();
        client.give(&format!("ibm.iam.{noun}"), fields);
    }
    let plain = json!({
        "id": "it", "name": "it", "gateway_id": "it", "connection_id": "it", "location": "us-south", "network_type": "vpc",
        "action": "permit", "prefix": "it", "target_type": "it", "destination_crn": "it", "rules": [1], "resources": [1],
        "resource_group_id": "it", "instance": "it", "db_name": "it",
        "instance_id": "it", "zone_id": "it", "resolver_id": "it", "project_id": "it", "service_instance_id": "it",
        "origins": [{}], "fallback_pool": "it", "default_pools": ["it"], "definition": {"name": "it"}, "resource_group": "it",
    });
    let kinds = [
        "atracker.target",
        "atracker.route",
        "logs_router.target",
        "logs_router.route",
        "metrics_router.target",
        "metrics_router.route",
        "cbr.zone",
        "cbr.rule",
        "toolchain.toolchain",
        "transit.gateway",
        "transit.connection",
        "transit.prefix_filter",
        "cloudant.database",
        "cos.bucket",
        "dns.zone",
        "dns.monitor",
        "dns.pool",
        "dns.load_balancer",
        "dns.resolver",
        "project.project",
        "project.environment",
        "project.config",
    ];
    for kind in kinds {
        client.give(&format!("ibm.{kind}"), plain.clone());
    }
    let parts = json!({
        "instance_id": "it", "zone_id": "it", "resolver_id": "it", "gateway_id": "it", "template_id": "it", "hostPoolID": "it",
        "id": "it", "name": "it", "type": "A", "rdata": {}, "match": "it", "zone": "it", "transfer_from": [], "metro": "it",
        "flavorClass": "it", "flavor": "it", "permitted_network": {"vpc_crn": "other"}, "targets": [], "version": "it",
        "hostname": "it", "domain": "it", "datacenter": {"name": "dal10"}, "startCpus": 1, "maxMemory": 1,
    });
    let kinds = [
        "dns.record",
        "dns.permitted_network",
        "dns.forwarding_rule",
        "dns.secondary_zone",
        "iam.profile_template",
        "iam.settings_template",
        "iks.host_pool",
        "iks.host",
        "logs_routing.tenant",
        "softlayer.guest",
    ];
    for kind in kinds {
        client.give(&format!("ibm.{kind}"), parts.clone());
    }
    let policy = client
        .send(
            "POST",
            &format!("{IAM}/v1/policies"),
            policy_request("robot", "Viewer"),
        )
        .1;
    let worker = client.get(&format!("{IKS}/v2/vpc/getWorkers?cluster=demo"))[0]["id"].clone();
    let mut params = json!({
        "cluster": "demo", "workerpool": "default", "workerPoolID": "default", "worker": worker, "workerID": worker,
        "id": "us-south-2", "subnetID": "s", "state": "resizing", "sizePerZone": 3, "taints": {"a": "b:NoSchedule"},
        "action": "update", "instance_id": "it", "crk_id": "it", "instance": "it", "query": "crn:\"it\"",
        "addons": [{"name": "istio"}], "enable": true, "tag_names": ["a"],
        "grant_type": "refresh_token", "refresh_token": "any",
    });
    for part in [
        cluster_request("new", "us-south-1"),
        pool_request("us-south-1"),
        policy_request("other", "Editor"),
    ] {
        params
            .as_object_mut()
            .unwrap()
            .extend(part.as_object().unwrap().clone());
    }
    for (name, value) in in_vpc
        .as_object()
        .into_iter()
        .chain(in_iam.as_object())
        .chain(in_balancer.as_object())
        .flatten()
    {
        if params[name].is_null() {
            params[name] = value.clone();
        }
    }
    params["resources"][0]["resource_id"] = "it".into();
    (
        client,
        params,
        vec!["it".into(), text(&made[1]["id"]), text(&policy["id"])],
    )
}

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    all.push(at.to_owned());
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, it)| pointers(it, &format!("{at}/{name}"), all)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(i, it)| pointers(it, &format!("{at}/{i}"), all)),
        _ => {}
    }
}

fn is_own_error(op: &str, path: &str, body: &str) -> bool {
    if path.starts_with("s3.") {
        return body.starts_with("<Error><Code>");
    }
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let pointer = match op.split('.').nth(1).unwrap() {
        _ if op == "ibm.iam.CreateToken" || path.contains(".com/serviceids") => "/errorCode",
        "iks" => "/incidentID",
        "uaa" => "/error_description",
        "resource" => "/error_code",
        "cloudant" | "kube" => "/reason",
        "softlayer" => "/error",
        "kms" => "/resources/0/errorMsg",
        _ => "/errors/0/code",
    };
    body.pointer(pointer).is_some_and(Value::is_string)
}

#[test]
fn no_request_panics_a_handler() {
    let (stock, params, ids) = stocked();
    let odd = json!([null, true, -1, 0, 1e99, u64::MAX, "", "-", "é\"\n/", "a-b-999", [], [null], [[]], {}, {"a": 1}]);
    let mut places = Vec::new();
    pointers(&params, "", &mut places);
    let clouds = Clouds::builtin();
    let mut passed = BTreeSet::new();
    for operation in clouds
        .operations()
        .filter(|operation| operation.name.starts_with("ibm."))
    {
        let op = &operation.name;
        for round in 0..ROUNDS {
            let pick = |what: &str, of: usize| {
                draw(round, &[op.as_bytes(), what.as_bytes()]) as usize % of
            };
            let (method, place) = operation.routes[pick("route", operation.routes.len())]
                .split_once(' ')
                .unwrap();
            let fill = |segment: &str| match segment.trim_matches(['{', '}']) {
                _ if !segment.starts_with('{') => {
                    segment.replace("*.", "us-south.").replace('*', "")
                }
                _ if pick(segment, 8) == 0 => "%ff%2F".into(),
                "id" | "*id" => ids[pick("id", ids.len())].clone(),
                "zone" => "us-south-1".into(),
                "region_name" => "us-south".into(),
                name => params[name].as_str().unwrap_or("it").into(),
            };
            let (place, query) = place.split_once('?').unwrap_or((place, ""));
            let url = place.split('/').map(fill).collect::<Vec<_>>().join("/") + "?" + query;
            let mut body = params.clone();
            for change in 0..pick("changes", 12) {
                let value =
                    odd[pick(&format!("value {change}"), odd.as_array().unwrap().len())].clone();
                if let Some(old) =
                    body.pointer_mut(&places[pick(&format!("place {change}"), places.len())])
                {
                    *old = value;
                }
            }
            let mut bytes = body.to_string().into_bytes();
            if pick("cut", 10) == 0 {
                bytes.truncate(pick("length", bytes.len()));
            }
            let mut client = stock.clone();
            if pick("token", 10) == 0 {
                client.token = "e30.e30".into();
            }
            let response = client
                .world
                .exchange(client.request(method, &url).with_body(bytes));
            let (status, reply) = (response.status, response.text());
            let entry = client.world.journal().iter().next_back().unwrap();
            assert!(entry.op == *op, "{op}, round {round}: {entry:?}");
            if status < 300 {
                passed.insert(op);
            } else {
                assert!(
                    status < 500 && is_own_error(op, &url, &reply),
                    "{op}, round {round}: {status} {reply}"
                );
            }
        }
    }
    // Every handler is reached, but one request cannot get past the checks of them all.
    let all = clouds
        .operations()
        .filter(|it| it.name.starts_with("ibm."))
        .count();
    assert!(
        passed.len() * 3 > all * 2,
        "only {} of {all} ever succeeded",
        passed.len()
    );
}

#[test]
fn an_operation_that_is_not_served_is_refused_in_its_services_envelope() {
    let mut client = Client::new();
    let (status, error) = client.send(
        "POST",
        &format!("{IKS}/v2/satellite/createCluster"),
        json!({}),
    );
    assert_eq!(
        (status, &error["code"], error["incidentID"].is_string()),
        (400, &json!("NotServed"), true)
    );
}
