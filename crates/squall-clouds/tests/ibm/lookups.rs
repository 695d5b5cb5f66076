use crate::*;

#[test]
fn the_default_group_is_always_there_and_names_are_unique() {
    let mut client = Client::new();
    let groups = format!("{CONTROLLER}/v2/resource_groups");
    assert_eq!(
        ["a", "a", "Default"].map(|name| client.send("POST", &groups, json!({"name": name})).0),
        [201, 409, 409]
    );
    let mut names = |query: &str| {
        each(
            &client.get(&format!("{groups}?{query}"))["resources"],
            "/name",
        )
    };
    assert_eq!(
        ["", "default=true", "name=a"].map(&mut names),
        [json!(["Default", "a"]), json!(["Default"]), json!(["a"])]
    );
}

#[test]
fn vpcs_and_subnets_keep_to_their_region() {
    let mut client = Client::new();
    let vpc = client.give("ibm.vpc.vpc", json!({"name": "net", "region": "eu-de"}));
    client.give(
        "ibm.vpc.subnet",
        json!({"name": "one", "vpc": "net", "zone": "eu-de-2", "cidr": "10.0.0.0/26"}),
    );
    let subnets = client.get(&format!(
        "https://eu-de.iaas.cloud.ibm.com/v1/subnets?vpc.id={}",
        text(&vpc["id"])
    ));
    assert_eq!(
        each(&subnets["subnets"], "/total_ipv4_address_count"),
        json!([64])
    );
    assert_eq!(
        client.get("https://us-south.iaas.cloud.ibm.com/v1/vpcs")["vpcs"],
        json!([])
    );
    let astray = json!({"name": "two", "vpc": "net", "zone": "us-south-1"});
    let refused = client
        .world
        .give("ibm.vpc.subnet", astray.as_object().unwrap())
        .unwrap_err();
    assert!(
        refused.message.contains("in its region is named net"),
        "{refused}"
    );
}

#[test]
fn a_key_is_found_through_its_instance() {
    let mut client = Client::new();
    client.give(
        "ibm.resource.instance",
        json!({"name": "vault", "service": "kms", "plan": "tiered-pricing"}),
    );
    client.give("ibm.kms.key", json!({"name": "root", "instance": "vault"}));
    let instance = client.get(&format!(
        "{CONTROLLER}/v1/resource_instances?resource_id=kms&resource_plan_id="
    ))["resources"][0]
        .clone();
    assert_eq!(
        client.get(&format!(
            "{CONTROLLER}/v2/resource_instances/{}",
            text(&instance["crn"])
        )),
        instance
    );
    let plan = client.get(&format!(
        "https://globalcatalog.cloud.ibm.com/api/v1/{}",
        text(&instance["resource_plan_id"])
    ));
    assert_eq!(plan["name"], "tiered-pricing");
    client
        .headers
        .push(("bluemix-instance", text(&instance["guid"])));
    let keys = client.get(&format!(
        "{}/api/v2/keys",
        text(&instance["extensions"]["endpoints"]["private"])
    ));
    assert_eq!(each(&keys["resources"], "/name"), json!(["root"]));
}

#[test]
fn tags_read_alike_from_tagging_and_from_search() {
    let mut client = Client::new();
    let tags = "https://tags.global-search-tagging.cloud.ibm.com/v3/tags";
    let resources = json!([{"resource_id": "crn:a/b"}]);
    client.send(
        "POST",
        &format!("{tags}/attach"),
        json!({"resources": resources, "tag_names": ["Env:Test", "old"]}),
    );
    client.send(
        "POST",
        &format!("{tags}/detach"),
        json!({"resources": resources, "tag_name": "old"}),
    );
    assert_eq!(
        each(
            &client.get(&format!("{tags}?attached_to=crn:a/b"))["items"],
            "/name"
        ),
        json!(["env:test"])
    );
    assert_eq!(
        client.get(&format!("{tags}?attached_to=crn:a/b&offset=1")),
        json!({"total_count": 1, "offset": 1, "limit": 100, "items": []})
    );
    let search = "https://api.global-search-tagging.cloud.ibm.com/v3/resources/search";
    assert_eq!(
        client
            .send("POST", search, json!({"query": "crn:\"crn:a/b\""}))
            .1["items"][0]["tags"],
        json!(["env:test"])
    );
}

#[test]
fn an_endpoint_override_needs_no_host() {
    let mut client = Client::new();
    for path in [
        "/v2/vpc/getClusters",
        "/global/v2/vpc/getClusters",
        "/v2/resource_groups",
        "/v1/vpcs",
        "/v3/tags",
    ] {
        let mut request = client.request("GET", &format!("http://127.0.0.1{path}"));
        request.direct = true;
        assert_eq!(client.exchange(request).0, 200, "{path}");
    }
}

#[test]
fn a_deleted_group_is_listed_only_when_asked_for() {
    let mut client = Client::new();
    let groups = format!("{CONTROLLER}/v2/resource_groups");
    let id = text(&client.make(&groups, json!({"name": "old"}))["id"]);
    client.status("DELETE", &format!("{groups}/{id}"));
    let states = ["false", "true"].map(|it| {
        each(
            &client.get(&format!("{groups}?include_deleted={it}"))["resources"],
            "/state",
        )
    });
    assert_eq!(states, [json!(["ACTIVE"]), json!(["ACTIVE", "DELETED"])]);
}
