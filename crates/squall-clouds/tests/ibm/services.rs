//! DNS Services, Object Storage's buckets, projects, Direct Link, and where an account's records are sent.

use crate::*;

const S3: &str = "https://s3.us-south.cloud-object-storage.appdomain.cloud";
const LINKS: &str = "https://directlink.cloud.ibm.com/v1";
const PROJECTS: &str = "https://projects.api.cloud.ibm.com/v1/projects";

fn instance(client: &mut Client, plan: &str) -> Value {
    let request =
        json!({"name": "it", "target": "global", "resource_group": "", "resource_plan_id": plan});
    client.make(&format!("{CONTROLLER}/v2/resource_instances"), request)
}

/// The URLs of a new instance of DNS Services, and of its zone `example.com`.
fn zone(client: &mut Client) -> [String; 2] {
    let guid = text(&instance(client, "dns-svcs-standard-dns")["guid"]);
    let api = format!("https://api.dns-svcs.cloud.ibm.com/v1/instances/{guid}");
    let zone = client.make(&format!("{api}/dnszones"), json!({"name": "example.com"}));
    let zone = format!("{api}/dnszones/{}", text(&zone["id"]));
    [api, zone]
}

/// The status and the text of the reply to a call to the S3 API.
fn s3(client: &mut Client, method: &str, path: &str, body: &str) -> (u16, String) {
    let request = client.request(method, &format!("{S3}{path}"));
    let response = client.world.exchange(request.with_body(body.to_owned()));
    (response.status, response.text())
}

/// A client whose calls name a new instance of Object Storage, and that instance.
fn with_storage(mut client: Client) -> (Client, Value) {
    let storage = instance(&mut client, "cloud-object-storage-standard");
    client
        .headers
        .push(("ibm-service-instance-id", text(&storage["crn"])));
    (client, storage)
}

#[test]
fn a_record_gets_its_whole_name_and_lists_have_pages() {
    let mut client = Client::new();
    let records = format!("{}/resource_records", zone(&mut client)[1]);
    let names = [("A", "Web"), ("TXT", "@"), ("SRV", "pbx")].map(|(kind, name)| {
        let record = json!({"type": kind, "name": name, "service": "_sip", "protocol": "udp", "rdata": {"a": 1}});
        client.make(&records, record)["name"].clone()
    });
    assert_eq!(
        names,
        [
            "web.example.com",
            "example.com",
            "_sip._udp.pbx.example.com"
        ]
    );
    let next = text(&client.get(&format!("{records}?limit=2"))["next"]["href"]);
    assert_eq!(
        each(&client.get(&next)["resource_records"], "/type"),
        json!(["TXT"])
    );
}

#[test]
fn a_permitted_network_waits_for_its_vpc_and_then_holds_its_zone() {
    let mut client = Client::new();
    client.lag("ibm.vpc.vpc");
    let [_, zone] = zone(&mut client);
    let vpc = client.make("https://eu-de.iaas.cloud.ibm.com/v1/vpcs", json!({}));
    let (url, network) = (
        format!("{zone}/permitted_networks"),
        json!({"permitted_network": {"vpc_crn": vpc["crn"]}}),
    );
    assert_eq!(client.send("POST", &url, network.clone()).0, 400);
    assert_eq!(client.get(&zone)["state"], "PENDING_NETWORK_ADD");
    client.wait(2);
    assert_eq!(client.make(&url, network)["id"], vpc["id"]);
    assert_eq!(client.get(&zone)["state"], "ACTIVE");
    assert_eq!(client.status("DELETE", &zone), 409);
}

#[test]
fn a_load_balancer_takes_only_pools_of_its_own_instance_and_holds_them() {
    let mut client = Client::new();
    let [[api, own], [_, other]] = [0; 2].map(|_| zone(&mut client));
    let pool = client.make(
        &format!("{api}/pools"),
        json!({"name": "p", "origins": [{"name": "o"}]}),
    );
    assert_eq!(pool["origins"][0]["health_failure_reason"], "");
    let balancer =
        json!({"name": "www", "fallback_pool": pool["id"], "default_pools": [pool["id"]]});
    let statuses = [other, own].map(|zone| {
        client
            .send("POST", &format!("{zone}/load_balancers"), balancer.clone())
            .0
    });
    assert_eq!(statuses, [400, 201]);
    assert_eq!(
        client.status("DELETE", &format!("{api}/pools/{}", text(&pool["id"]))),
        409
    );
}

#[test]
fn a_bucket_waits_for_its_instance_and_goes_with_it() {
    let mut client = Client::new();
    client.lag("ibm.resource.instance");
    let (mut client, storage) = with_storage(client);
    let place = "<CreateBucketConfiguration><LocationConstraint>eu-de-cold</LocationConstraint></CreateBucketConfiguration>";
    let (status, error) = s3(&mut client, "PUT", "/a%3Cb", place);
    assert!(
        status == 403 && error.contains("<Code>AccessDenied</Code>"),
        "{error}"
    );
    client.wait(2);
    assert_eq!(
        [0; 2].map(|_| s3(&mut client, "PUT", "/a%3Cb", place).0),
        [200, 409]
    );
    let list = s3(&mut client, "GET", "/?extended", "").1;
    assert!(
        list.contains("<Name>a&lt;b</Name>") && list.contains(">eu-de-cold<"),
        "{list}"
    );
    client.status("DELETE", &format!("{CONTROLLER}{}", text(&storage["url"])));
    assert_eq!(s3(&mut client, "HEAD", "/a%3Cb", "").0, 404);
}

#[test]
fn a_bucket_keeps_its_settings_and_refuses_those_that_are_not_served() {
    let (mut client, _) = with_storage(Client::new());
    s3(&mut client, "PUT", "/logs", "");
    let rules = "<LifecycleConfiguration><Rule/></LifecycleConfiguration>";
    assert!(
        s3(&mut client, "GET", "/logs?lifecycle", "")
            .1
            .contains("NoSuchLifecycleConfiguration")
    );
    assert_eq!(s3(&mut client, "PUT", "/logs?lifecycle", "<a></b>").0, 400);
    s3(&mut client, "PUT", "/logs?lifecycle", rules);
    let config = "https://config.cloud-object-storage.cloud.ibm.com/v1/b/logs";
    client.send("PATCH", config, json!({"hard_quota": 9}));
    assert!(
        s3(&mut client, "DELETE", "/logs?cors", "")
            .1
            .contains("NotServed")
    );
    assert_eq!(
        s3(&mut client, "GET", "/logs?lifecycle", ""),
        (200, rules.into())
    );
    assert_eq!(client.get(config)["hard_quota"], 9);
}

#[test]
fn the_export_of_bills_waits_for_its_bucket_and_there_is_only_one() {
    let (mut client, _) = with_storage(Client::new());
    client.lag("ibm.cos.bucket");
    s3(&mut client, "PUT", "/bills", "");
    let url = "https://billing.cloud.ibm.com/v1/billing-reports-snapshot-config";
    let export = json!({"interval": "daily", "cos_bucket": "bills", "cos_location": "us-south"});
    let statuses = [0, 2, 0].map(|minutes| {
        client.wait(minutes);
        client.send("POST", url, export.clone()).0
    });
    assert_eq!(statuses, [400, 201, 409]);
}

#[test]
fn a_destination_and_the_aggregator_wait_for_what_they_name() {
    let mut client = Client::new();
    let guid = text(&instance(&mut client, "dns-svcs-standard-dns")["guid"]);
    client.lag("ibm.resource.instance");
    client.lag("ibm.iam.trusted_profile");
    let topic = instance(&mut client, "dns-svcs-standard-dns");
    let profile = client.make(&format!("{IAM}/v1/profiles"), json!({"name": "reader"}));
    let destinations =
        "https://notifications.cloud.ibm.com/api/v1/distribution_lists/a/destinations";
    let settings = format!(
        "https://eu-de.apprapp.cloud.ibm.com/apprapp/config_aggregator/v1/instances/{guid}/settings"
    );
    let statuses = [0, 2].map(|minutes| {
        client.wait(minutes);
        let destination =
            json!({"destination_type": "event_notifications", "destination_id": topic["guid"]});
        let collector = json!({"trusted_profile_id": profile["id"]});
        [
            client.send("POST", destinations, destination).0,
            client.send("PUT", &settings, collector).0,
        ]
    });
    assert_eq!(statuses, [[400, 400], [201, 200]]);
    assert_eq!(client.get(&settings)["trusted_profile_id"], profile["id"]);
}

#[test]
fn a_project_sums_up_its_parts_and_makes_none_itself() {
    let mut client = Client::new();
    let mut request = json!({"definition": {"name": "site"}, "location": "eu-de", "resource_group": "Default", "configs": [{}]});
    assert_eq!(
        client.send("POST", PROJECTS, request.clone()).1["errors"][0]["code"],
        "NotServed"
    );
    request["configs"] = json!([]);
    let project = text(&client.make(PROJECTS, request)["href"]);
    let config = client.make(
        &format!("{project}/configs"),
        json!({"definition": {"name": "web"}}),
    );
    assert_eq!(config["project"]["definition"]["name"], "site");
    assert_eq!(
        each(&client.get(&project)["configs"], "/id"),
        json!([config["id"]])
    );
}

#[test]
fn a_direct_link_needs_a_known_port_and_is_held_by_its_connections() {
    let mut client = Client::new();
    let port = &client.get(&format!("{LINKS}/ports?location_name=fra02"))["ports"][0];
    let link = |port: &Value| {
        let filters = json!([{"action": "deny"}]);
        json!({"name": "l", "type": "connect", "speed_mbps": 1000, "bgp_asn": 64999, "port": {"id": port}, "import_route_filters": filters})
    };
    let gateways = format!("{LINKS}/gateways");
    assert_eq!(client.send("POST", &gateways, link(&json!("other"))).0, 400);
    let url = format!(
        "{gateways}/{}",
        text(&client.make(&gateways, link(&port["id"]))["id"])
    );
    let filters = client.get(&format!("{url}/import_route_filters"));
    assert_eq!(
        each(&filters["import_route_filters"], "/action"),
        json!(["deny"])
    );
    client.make(
        &format!("{url}/virtual_connections"),
        json!({"name": "c", "type": "classic"}),
    );
    assert_eq!(client.status("DELETE", &url), 409);
}

#[test]
fn each_region_has_one_tenant_whose_targets_hide_their_credentials() {
    let mut client = Client::new();
    let target = json!({"name": "t", "log_sink_crn": "crn:v1:bluemix:public:logdna:eu-de", "parameters": {"port": 1, "access_credential": "s"}});
    let tenants =
        |region| format!("https://management.{region}.logs-router.cloud.ibm.com/v1/tenants");
    let replies = ["eu-de", "eu-gb", "eu-de"].map(|it| {
        client.send(
            "POST",
            &tenants(it),
            json!({"name": "n", "targets": [target]}),
        )
    });
    assert_eq!(replies.each_ref().map(|it| it.0), [201, 201, 409]);
    let targets = client.get(&format!(
        "{}/{}/targets",
        tenants("eu-de"),
        text(&replies[0].1["id"])
    ));
    let target = &targets["targets"][0];
    assert_eq!(
        (&target["type"], &target["parameters"]),
        (&json!("logdna"), &json!({"port": 1}))
    );
}

#[test]
fn an_instance_of_db2_is_ready_at_once() {
    let request = json!({"name": "db", "target": "us-east", "resource_group": "", "resource_plan_id": "dashdb-for-transactions-performance"});
    assert_eq!(
        Client::new().make(&format!("{CONTROLLER}/v2/resource_instances"), request)["state"],
        "active"
    );
}
