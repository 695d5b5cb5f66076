//! Classic clusters, ALBs, kubeconfigs, and what a pool was made with.

use squall_clouds::Managed;

use crate::*;

/// A client, and the address of a classic cluster that is ready.
fn ready(no_subnet: bool) -> (Client, String) {
    let mut client = Client::new();
    let request = json!({
        "name": "demo", "dataCenter": "par01", "machineType": "b3c.4x16", "diskEncryption": true, "masterVersion": "1.32.8",
        "privateVlan": "1", "publicVlan": "2", "noSubnet": no_subnet,
    });
    client.make(&format!("{IKS}/v1/clusters"), request);
    client.wait(30);
    (client, format!("{IKS}/v1/clusters/demo"))
}

fn albs(client: &mut Client, field: &str) -> Value {
    each(
        &client.get(&format!("{IKS}/v1/alb/clusters/demo"))["alb"],
        field,
    )
}

#[test]
fn a_pool_shows_what_it_was_made_with() {
    let mut client = Client::new();
    let mut cluster = cluster_request("demo", "us-south-1");
    cluster["workerPool"]["hostPoolID"] = "hosts".into();
    client.make(&format!("{IKS}/v2/vpc/createCluster"), cluster);
    let mut pool = pool_request("us-south-1");
    let more = json!({
        "cluster": "demo", "name": "edge", "hostPool": "other-hosts", "secondaryStorageOption": "900gb.5iops-tier",
        "workerVolumeEncryption": {"kmsInstanceID": "vault", "workerVolumeCRKID": "root"},
    });
    squall_clouds::fields::merge(&mut pool, &more);
    client.make(&format!("{IKS}/v2/vpc/createWorkerPool"), pool);
    let pools = client.get(&format!("{IKS}/v2/vpc/getWorkerPools?cluster=demo"));
    assert_eq!(
        each(&pools, "/dedicatedHostPoolId"),
        json!(["hosts", "other-hosts"])
    );
    assert_eq!(
        pools[1]["workerVolumeEncryption"],
        more["workerVolumeEncryption"]
    );
    assert_eq!(
        pools[1]["secondaryStorageOption"]["name"],
        more["secondaryStorageOption"]
    );
    assert_eq!(
        client.get(&format!("{IKS}/v2/vpc/getWorkers?cluster=demo"))[0]["dedicatedHostPoolId"],
        "hosts"
    );
}

#[test]
fn a_classic_worker_keeps_its_id_through_an_update() {
    let (mut client, cluster) = ready(false);
    assert_eq!(client.get(&cluster)["region"], "eu-de");
    client.send(
        "PUT",
        &cluster,
        json!({"action": "update", "version": "1.33.4"}),
    );
    client.wait(20);
    let old = client.get(&format!("{cluster}/workers"))[0].clone();
    assert_eq!(
        [&old["machineType"], &old["status"], &old["targetVersion"]],
        ["b3c.4x16.encrypted", "Ready", "1.33.4_1535"]
    );
    client.send(
        "PUT",
        &format!("{cluster}/workers/{}", text(&old["id"])),
        json!({"action": "update"}),
    );
    let new = client.get(&format!("{IKS}/v1/workers/{}", text(&old["id"])));
    assert_eq!(
        [&new["state"], &new["kubeVersion"]],
        ["provisioning", "1.33.4_1535"]
    );
}

#[test]
fn each_zone_gets_two_albs_which_can_be_switched() {
    let (mut client, cluster) = ready(false);
    client.make(
        &format!("{cluster}/workerpools/default/zones"),
        json!({"id": "ams03", "privateVlan": "3"}),
    );
    assert_eq!(
        albs(&mut client, "/zone"),
        json!(["par01", "ams03", "par01", "ams03"])
    );
    let first = albs(&mut client, "/albID")[0].clone();
    client.make(&format!("{IKS}/v1/alb/albs"), json!({"albID": first}));
    assert_eq!(
        albs(&mut client, "/enable"),
        json!([true, false, true, true])
    );
}

#[test]
fn a_cluster_with_no_subnet_has_no_ingress_until_it_gets_a_public_one() {
    let (mut client, cluster) = ready(true);
    assert_eq!(
        (
            albs(&mut client, "/zone"),
            client.get(&cluster)["ingressHostname"].clone()
        ),
        (json!([]), json!(""))
    );
    client.give(
        "ibm.iks.classic_subnet",
        json!({"id": "7", "type": "public"}),
    );
    client.status("PUT", &format!("{cluster}/subnets/7"));
    assert_ne!(client.get(&cluster)["ingressHostname"], "");
}

#[test]
fn a_kubeconfig_is_a_zip_that_has_a_client_certificate_only_for_an_admin() {
    let (mut client, _) = ready(false);
    let names = [false, true].map(|admin| {
        let body = json!({"cluster": "demo", "format": "zip", "admin": admin});
        let request = client.request("POST", &format!("{IKS}/v2/applyRBACAndGetKubeconfig"));
        let reply = client.world.exchange(request.with_body(body.to_string()));
        zip::ZipArchive::new(std::io::Cursor::new(reply.body))
            .unwrap()
            .len()
    });
    assert_eq!(names, [2, 4]);
}

#[test]
fn a_refresh_token_can_be_delegated_for_a_kubeconfig() {
    let mut client = Client::new();
    let refresh = text(&client.login("any-key")["refresh_token"]);
    let (_, reply) = client.grant(&format!(
        "grant_type=refresh_token&response_type=delegated_refresh_token&refresh_token={refresh}"
    ));
    let delegated = text(&reply["delegated_refresh_token"]);
    let form = format!(
        "grant_type=urn:ibm:params:oauth:grant-type:delegated-refresh-token&refresh_token={delegated}"
    );
    assert!(client.grant(&form).1["refresh_token"].is_string());
}

#[test]
fn state_may_name_a_bound_service_by_its_crn() {
    let (mut client, cluster) = ready(false);
    let instance = client.give(
        "ibm.resource.instance",
        json!({"name": "docs", "service": "kms"}),
    );
    let binding = json!({"serviceInstanceGUID": instance["crn"], "namespaceID": "default"});
    client.make(&format!("{cluster}/services"), binding);
    let crn = text(&instance["crn"]);
    let state = [Managed {
        address: "binding".into(),
        resource_type: "ibm_container_bind_service".into(),
        attributes: json!({"id": format!("demo/{crn}/default")}),
    }];
    assert_eq!(client.world.audit(&state).ghosts.len(), 0);
    assert_eq!(
        client.status("DELETE", &format!("{cluster}/services/default/{crn}")),
        204
    );
    assert_eq!(client.world.audit(&state).ghosts.len(), 1);
}

#[test]
fn a_cluster_that_asks_for_no_network_plugin_has_calico() {
    let (mut client, cluster) = ready(false);
    assert_eq!(client.get(&cluster)["networkPlugin"], "Calico");
}
