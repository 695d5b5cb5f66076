//! Ingress secrets, dedicated hosts, Satellite's storage, add-ons' options, and the objects that add-ons define.

use crate::*;

const ODF: &str = "openshift-data-foundation";

/// The URL of the master of a new OpenShift cluster with this name.
fn openshift(client: &mut Client, name: &str) -> String {
    client.give(
        "ibm.iks.cluster",
        json!({"name": name, "kube_version": "4.18.0_openshift"}),
    );
    text(&client.get(&format!("{IKS}/v2/getCluster?cluster={name}"))["masterURL"])
        .replace(":30443", "")
}

#[test]
fn a_secret_is_named_within_its_namespace_and_goes_with_its_cluster() {
    let mut client = Client::new();
    let id = text(&client.give("ibm.iks.cluster", json!({"name": "demo"}))["clusterID"]);
    let api = format!("{IKS}/ingress/v2/secret");
    let secret = |namespace| json!({"cluster": "demo", "name": "s", "namespace": namespace, "type": "Opaque", "add": [{"crn": "a:one"}]});
    let statuses = ["a", "b", "a"].map(|it| {
        client
            .send("POST", &format!("{api}/createSecret"), secret(it))
            .0
    });
    assert_eq!(statuses, [201, 201, 409]);
    let change = json!({"cluster": id, "name": "s", "namespace": "b", "add": [{"name": "two", "crn": "c"}], "remove": [{"name": "one"}]});
    client.make(&format!("{api}/addField"), change);
    let fields = ["a", "b"].map(|it| {
        each(
            &client.get(&format!(
                "{api}/getSecret?cluster=demo&name=s&namespace={it}"
            ))["fields"],
            "/name",
        )
    });
    assert_eq!(fields, [json!(["one"]), json!(["two"])]);
    assert_eq!(client.world.audit(&[]).orphans.len(), 2);
    client.status("DELETE", &format!("{IKS}/v1/clusters/demo"));
    assert!(client.world.audit(&[]).orphans.is_empty());
}

#[test]
fn a_host_holds_its_pool_and_can_be_read_once_it_is_deleted() {
    let mut client = Client::new();
    let pool = json!({"name": "own", "metro": "dal", "flavorClass": "bx2d"});
    let pool = text(&client.make(&format!("{IKS}/v2/createDedicatedHostPool"), pool)["id"]);
    let flavor = &client.get(&format!("{IKS}/v2/getDedicatedHostFlavors?zone=us-south-1"))[0]["id"];
    let host = json!({"hostPoolID": pool, "flavor": flavor, "zone": "us-south-1"});
    let host = text(&client.make(&format!("{IKS}/v2/createDedicatedHost"), host)["id"]);
    let url = format!("{IKS}/v2/getDedicatedHost?dedicatedhost={host}&dedicatedhostpool={pool}");
    client.make(
        &format!("{IKS}/v2/disableDedicatedHostPlacement"),
        json!({"hostPoolID": pool, "hostID": host}),
    );
    assert_eq!(client.get(&url)["placementEnabled"], false);
    let removal = json!({"hostPool": pool, "host": host});
    let statuses = ["HostPool", "Host"].map(|it| {
        client
            .send(
                "POST",
                &format!("{IKS}/v2/removeDedicated{it}"),
                removal.clone(),
            )
            .0
    });
    assert_eq!(statuses, [409, 204]);
    assert_eq!(client.get(&url)["lifecycle"]["actualState"], "deleted");
}

#[test]
fn an_assignment_waits_for_its_configuration_and_stays_at_its_version() {
    let mut client = Client::new();
    client.lag("ibm.iks.storage_configuration");
    let api = format!("{IKS}/v2/storage/satellite");
    let configuration = |parameter: &str| {
        json!({
            "config-name": "disks", "controller": "office", "storage-template-name": "odf-local",
            "storage-template-version": "4.18", "user-secret-parameters": {parameter: "secret"},
        })
    };
    let create = format!("{api}/createStorageConfigurationByController");
    assert_eq!(
        client.send("POST", &create, configuration("osd-size")).0,
        400
    );
    let uuid = text(&client.make(&create, configuration("iam-api-key"))["addChannel"]["uuid"]);
    let (assign, assignment) = (
        format!("{api}/createAssignmentByCluster"),
        json!({"name": "a", "config": "disks"}),
    );
    assert_eq!(client.send("POST", &assign, assignment.clone()).0, 400);
    client.wait(2);
    let id = text(&client.make(&assign, assignment)["addSubscription"]["uuid"]);
    let read = client.get(&format!("{api}/getStorageConfiguration?config-name=disks"));
    assert_eq!(read["user-secret-parameters"], json!({"iam-api-key": ""}));
    client.make(
        &format!("{api}/updateStorageConfigurationByController"),
        configuration("kms-api-key"),
    );
    let url = format!("{api}/getAssignment?uuid={id}");
    assert_eq!(client.get(&url)["isAssignmentUpgradeAvailable"], true);
    let remove = format!("{api}/removeStorageConfiguration?uuid={uuid}&removeAssignments=");
    assert_eq!(
        ["false", "true"].map(|it| client.status("DELETE", &format!("{remove}{it}"))),
        [409, 200]
    );
    assert_eq!(client.status("GET", &url), 404);
}

#[test]
fn the_options_of_an_add_on_are_a_config_map() {
    let addons = Client::new().get(&format!("{IKS}/v1/addons"));
    let addon = addons
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["version"] == "4.18.0")
        .unwrap();
    let map: Value =
        serde_json::from_str(&text(&addon["installOptionsTemplate"]["content"])).unwrap();
    assert_eq!(
        (&addon["name"], &map["data"]["odfDeploy"]),
        (&json!(ODF), &json!("true"))
    );
}

#[test]
fn an_openshift_cluster_serves_the_kind_that_its_add_on_defines() {
    let mut client = Client::new();
    let [with, without] = ["with", "without"].map(|it| openshift(&mut client, it));
    client.give("ibm.iks.addon", json!({"cluster": "with", "name": ODF}));
    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let kinds = [&with, &without].map(|it| {
        each(
            &client.get(&format!("{it}{definitions}"))["items"],
            "/spec/names/kind",
        )
    });
    assert_eq!(kinds, [json!(["OcsCluster"]), json!([])]);
    let path = "/apis/ocs.ibm.io/v1/ocsclusters/auto";
    let (url, object) = (
        format!("{with}{path}"),
        json!({"apiVersion": "ocs.ibm.io/v1", "kind": "OcsCluster", "spec": {"numOfOsd": 1}}),
    );
    assert_eq!(
        client.send("PATCH", &url, object.clone()).1["reason"],
        "NotServed"
    );
    client
        .headers
        .push(("content-type", "application/apply-patch+yaml".into()));
    client.send("PATCH", &format!("{url}?dryRun=All"), object.clone());
    assert_eq!(client.get(&url)["reason"], "NotFound");
    let [first, second] = [0; 2].map(|_| client.send("PATCH", &url, object.clone()).1);
    assert_eq!(
        (&first["metadata"]["name"], &first),
        (&json!("auto"), &second)
    );
    assert_eq!(
        client.send("PATCH", &format!("{without}{path}"), object).0,
        400
    );
}
