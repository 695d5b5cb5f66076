use squall_clouds::Managed;
use squall_sim::Lag;

use crate::*;

impl Client {
    fn create_cluster(&mut self, name: &str, zone: &str) -> (u16, Value) {
        self.send(
            "POST",
            &format!("{IKS}/v2/vpc/createCluster"),
            cluster_request(name, zone),
        )
    }

    /// The states of a pool's workers in the cluster `demo`.
    fn workers(&mut self, query: &str) -> Value {
        each(
            &self.get(&format!("{IKS}/v2/vpc/getWorkers?cluster=demo&{query}")),
            "/lifecycle/actualState",
        )
    }

    fn add_pool(&mut self, name: &str, zone: &str) -> (u16, Value) {
        let mut request = pool_request(zone);
        (request["cluster"], request["name"]) = ("demo".into(), name.into());
        self.send("POST", &format!("{IKS}/v2/vpc/createWorkerPool"), request)
    }
}

fn with_cluster() -> Client {
    let mut client = Client::new();
    client.give(
        "ibm.iks.cluster",
        json!({"name": "demo", "kube_version": "4.5.18_openshift"}),
    );
    client
}

#[test]
fn a_cluster_takes_thirty_minutes_to_come_and_three_to_go() {
    let mut client = Client::new();
    let id = text(&client.create_cluster("demo", "us-south-1").1["clusterID"]);
    let url = format!("{IKS}/v2/getCluster?cluster={id}&v1-compatible");
    let stages = [
        (
            0,
            "deploying",
            "Deploy requested",
            "provision_pending",
            false,
        ),
        (
            14,
            "deploying",
            "Deploy in progress",
            "provision_pending",
            false,
        ),
        (1, "deploying", "Ready", "provisioning", false),
        (1, "pending", "Ready", "provisioning", false),
        (13, "normal", "Ready", "deployed", false),
        (1, "normal", "Ready", "deployed", true),
    ];
    for (minutes, state, master, worker, ingress) in stages {
        client.wait(minutes);
        let cluster = client.get(&url);
        assert_eq!(
            (
                text(&cluster["state"]),
                text(&cluster["lifecycle"]["masterStatus"])
            ),
            (state.into(), master.into())
        );
        assert_eq!(
            (client.workers(""), cluster["ingress"]["hostname"] != ""),
            (json!([worker, worker]), ingress)
        );
    }
    assert_eq!(
        client
            .send("DELETE", &format!("{IKS}/v1/clusters/demo"), json!({}))
            .0,
        204
    );
    assert_eq!(client.get(&url)["state"], "deleting");
    assert_eq!(
        client.create_cluster("demo", "us-south-1").1["code"],
        "E0007"
    );
    assert_eq!(client.add_pool("late", "us-south-1").0, 409);
    assert_eq!(client.world.audit(&[]), Default::default());
    client.wait(3);
    assert_eq!(client.get(&url)["code"], "G0004");
    assert_eq!(client.create_cluster("demo", "us-south-1").0, 201);
}

#[test]
fn a_service_id_needs_a_users_key_for_each_region_and_group() {
    let mut client = Client::new();
    let group = text(&client.give("ibm.resource.group", json!({"name": "team"}))["id"]);
    client.give(
        "ibm.iam.api_key",
        json!({"key": "robot", "service_id": "deployer"}),
    );
    client.login("robot");
    client.headers.push(("x-auth-resource-group", group));
    let before = client.world.store().count();
    let request = client.request("POST", &format!("{IKS}/v2/vpc/createCluster"));
    let refused = client
        .world
        .exchange(request.with_body(cluster_request("a", "us-south-1").to_string()));
    let reported = r#"","code":"A0002","description":"Could not connect to a backend service. Try again later.","type":"Authentication"}"#;
    assert!(
        refused.status == 500 && refused.text().ends_with(reported),
        "{}",
        refused.text()
    );
    assert_eq!(
        client.send("POST", &format!("{IKS}/v1/keys"), json!({})).1["code"],
        "A0002"
    );
    assert_eq!(client.world.store().count(), before);

    client
        .world
        .call(
            "ibm.iks.ResetApiKey",
            json!({"region": "us-south", "resource_group": "team"}),
        )
        .unwrap()
        .unwrap();
    assert_eq!(
        [("a", "us-south-1"), ("b", "eu-de-1")]
            .map(|(name, zone)| client.create_cluster(name, zone).0),
        [201, 500]
    );
    client.headers.clear();
    assert_eq!(client.create_cluster("c", "us-south-2").0, 500);

    client.login("user");
    assert_eq!(client.create_cluster("c", "us-south-2").0, 201);
    client.login("robot");
    assert_eq!(client.create_cluster("d", "us-south-3").0, 201);
    assert_eq!(
        client.get(&format!("{IKS}/v1/logging/d/clusterkeyowner"))["email"],
        "user@example.com"
    );
}

#[test]
fn workers_follow_their_pool() {
    let mut client = with_cluster();
    assert_eq!(client.add_pool("edge", "eu-de-1").0, 400);
    let id = text(&client.add_pool("edge", "us-south-1").1["workerPoolID"]);
    assert_eq!(client.add_pool("edge", "us-south-1").1["code"], "E0d39");
    client.wait(10);
    let pool = format!("{IKS}/v1/clusters/demo/workerpools/{id}");
    client.send(
        "PATCH",
        &pool,
        json!({"state": "resizing", "sizePerZone": 1, "labels": null}),
    );
    let zone =
        json!({"cluster": "demo", "workerPoolID": "edge", "id": "us-south-2", "subnetID": "t"});
    client.send("POST", &format!("{IKS}/v2/vpc/createWorkerPoolZone"), zone);
    assert_eq!(
        client.workers("pool=edge"),
        json!(["deployed", "deleting", "provisioning"])
    );
    client.send("DELETE", &format!("{pool}/zones/us-south-1"), json!({}));
    client.wait(10);
    assert_eq!(
        client.workers(&format!("pool={id}&showDeleted=true")),
        json!(["deleted", "deleted", "deployed"])
    );
    assert_eq!(
        client
            .send(
                "PATCH",
                &pool,
                json!({"state": "resizing", "sizePerZone": u64::MAX})
            )
            .0,
        400
    );
    client.send("DELETE", &pool, json!({}));
    client.wait(3);
    assert_eq!(client.workers("showDeleted=false"), json!(["deployed"]));
    assert_eq!(
        each(
            &client.get(&format!("{IKS}/v2/vpc/getWorkerPools?cluster=demo")),
            "/poolName"
        ),
        json!(["default"])
    );
}

#[test]
fn an_update_reaches_the_master_and_then_replaced_workers() {
    let mut client = with_cluster();
    let version = |client: &mut Client| {
        text(&client.get(&format!("{IKS}/v2/getCluster?cluster=demo"))["masterKubeVersion"])
    };
    client.send(
        "PUT",
        &format!("{IKS}/v1/clusters/demo"),
        json!({"action": "update", "version": "4.6.1_openshift"}),
    );
    assert_eq!(
        version(&mut client),
        "4.5.18_1535_openshift --> 4.6.1_1535_openshift (pending)"
    );
    client.wait(20);
    assert_eq!(version(&mut client), "4.6.1_1535_openshift");
    let workers = format!("{IKS}/v2/vpc/getWorkers?cluster=demo");
    let old = client.get(&workers)[0]["id"].clone();
    client.send(
        "POST",
        &format!("{IKS}/v2/vpc/replaceWorker"),
        json!({"cluster": "demo", "workerID": old, "update": true}),
    );
    assert_eq!(
        each(&client.get(&workers), "/kubeVersion/actual"),
        json!(["4.5.18_1535_openshift", "4.6.1_1535_openshift"])
    );
}

#[test]
fn an_addon_is_pending_for_two_minutes() {
    let mut client = with_cluster();
    let url = format!("{IKS}/v1/clusters/demo/addons");
    client.send(
        "PATCH",
        &url,
        json!({"addons": [{"name": "istio", "version": "1.8"}], "enable": true}),
    );
    assert_eq!(each(&client.get(&url), "/healthState"), json!(["pending"]));
    client.wait(2);
    assert_eq!(each(&client.get(&url), "/healthState"), json!(["normal"]));
    client.send(
        "PATCH",
        &url,
        json!({"addons": [{"name": "istio"}], "enable": false}),
    );
    assert_eq!(client.get(&url), json!([]));
}

#[test]
fn state_claims_a_cluster_its_pools_and_its_addons() {
    let mut client = Client::new();
    let id = text(&client.create_cluster("demo", "us-south-1").1["clusterID"]);
    let pool = text(&client.add_pool("edge", "us-south-1").1["workerPoolID"]);
    client.send(
        "PATCH",
        &format!("{IKS}/v1/clusters/{id}/addons"),
        json!({"addons": [{"name": "a"}], "enable": true}),
    );
    let orphans = client
        .world
        .audit(&[])
        .orphans
        .into_iter()
        .map(|orphan| orphan.object.kind);
    assert_eq!(
        Vec::from_iter(orphans),
        ["ibm.iks.addon", "ibm.iks.cluster", "ibm.iks.worker_pool"]
    );
    let state = [
        ("vpc_cluster", id),
        ("vpc_worker_pool", format!("demo/{pool}")),
        ("addons", "demo".into()),
    ]
    .map(|(name, id)| Managed {
        address: name.into(),
        resource_type: format!("ibm_container_{name}"),
        attributes: json!({"id": id}),
    });
    assert_eq!(client.world.audit(&state), Default::default());
    client.send("DELETE", &format!("{IKS}/v1/clusters/demo"), json!({}));
    let ghosts = client
        .world
        .audit(&state)
        .ghosts
        .into_iter()
        .map(|ghost| ghost.address);
    assert_eq!(Vec::from_iter(ghosts), ["vpc_cluster", "vpc_worker_pool"]);
}

#[test]
fn a_lag_shows_the_symptom_that_its_object_lists() {
    for (kind, path) in [
        ("ibm.iks.cluster", "getCluster?cluster=demo"),
        (
            "ibm.iks.worker_pool",
            "getWorkerPool?cluster=demo&workerpool=default",
        ),
    ] {
        let mut client = Client::new();
        let symptom = client.world.clouds().object(kind).unwrap().symptoms[0].clone();
        client
            .world
            .add_rule(Lag::of(kind).seen_by(&*symptom.seen_by).reads(1))
            .unwrap();
        client.create_cluster("demo", "us-south-1");
        let shown =
            [0; 2].map(|_| symptom.is_in(&client.get(&format!("{IKS}/v2/vpc/{path}")).to_string()));
        assert_eq!(shown, [true, false], "{kind}");
    }
}
