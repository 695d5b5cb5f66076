//! Service instances, their keys and tags, and Key Protect.

use crate::*;

const CATALOG: &str = "https://globalcatalog.cloud.ibm.com/api/v1";
const KMS: &str = "https://us-south.kms.cloud.ibm.com/api/v2";
const TAGS: &str = "https://tags.global-search-tagging.cloud.ibm.com/v3/tags";

/// Orders an instance as the provider does, from its plan's last deployment. Returns it with its address.
fn order(client: &mut Client, plan: &str) -> (Value, String) {
    let deployments = client.get(&format!("{CATALOG}/{plan}/deployment"));
    let target = &deployments["resources"].as_array().unwrap().last().unwrap()["catalog_crn"];
    let all = format!("{CONTROLLER}/v2/resource_instances");
    let instance = client.make(
        &all,
        json!({"name": "it", "target": target, "resource_group": "", "resource_plan_id": plan}),
    );
    let url = format!("{all}/{}", text(&instance["guid"]));
    (instance, url)
}

/// A client that is aimed at an instance of Key Protect, and the instance's address.
fn key_protect() -> (Client, String) {
    let mut client = Client::new();
    let (instance, url) = order(&mut client, "kms-tiered-pricing");
    client
        .headers
        .push(("bluemix-instance", text(&instance["guid"])));
    (client, url)
}

/// Makes a key, and returns its address.
fn key(client: &mut Client, is_standard: bool) -> String {
    let made = client.make(
        &format!("{KMS}/keys"),
        json!({"resources": [{"name": "k", "extractable": is_standard}]}),
    );
    format!("{KMS}/keys/{}", text(&made["resources"][0]["id"]))
}

fn reason((_, reply): (u16, Value)) -> Value {
    reply["resources"][0]["reasons"][0]["code"].clone()
}

#[test]
fn a_deleted_instance_and_its_keys_are_read_as_removed() {
    let mut client = Client::new();
    let (instance, url) = order(&mut client, "cloud-object-storage-standard");
    let keys = format!("{CONTROLLER}/v2/resource_keys");
    let key = client.make(&keys, json!({"name": "k", "source": instance["crn"]}));
    assert_eq!(
        (
            &instance["region_id"],
            key["credentials"].as_object().unwrap().len()
        ),
        (&json!("global"), 8)
    );
    assert_eq!(
        ["false", "true", "true"]
            .map(|it| client.status("DELETE", &format!("{url}?recursive={it}"))),
        [400, 204, 410]
    );
    assert_eq!(
        [url, format!("{keys}/{}", text(&key["id"]))].map(|it| client.get(&it)["state"].clone()),
        ["removed", "removed"]
    );
    assert_eq!(client.get(&keys)["resources"], json!([]));
}

#[test]
fn a_database_takes_time_to_provision() {
    let mut client = Client::new();
    let (instance, url) = order(&mut client, "databases-for-postgresql-standard");
    client.wait(10);
    assert_eq!(
        [&instance, &client.get(&url)].map(|it| it["last_operation"]["state"].clone()),
        ["in progress", "succeeded"]
    );
}

#[test]
fn a_service_that_the_catalog_lacks_is_not_served_until_it_is_given() {
    let mut client = Client::new();
    let search = format!("{CATALOG}/?q=rare&include=*");
    assert_eq!(client.get(&search)["errors"][0]["code"], "NotServed");
    client.give(
        "ibm.resource.instance",
        json!({"name": "it", "service": "rare"}),
    );
    assert_eq!(client.get(&search)["count"], 1);
}

#[test]
fn an_access_tag_is_kept_apart_and_cannot_be_deleted_while_it_is_attached() {
    let mut client = Client::new();
    let tagging = json!({"resources": [{"resource_id": "crn:a"}], "tag_names": ["env:dev"]});
    client.make(&format!("{TAGS}?tag_type=access"), tagging.clone());
    client.make(&format!("{TAGS}/attach?tag_type=access"), tagging.clone());
    assert_eq!(
        client.get(&format!("{TAGS}?attached_to=crn:a"))["items"],
        json!([])
    );
    let tag = format!("{TAGS}/env:dev?tag_type=access");
    assert_eq!(client.status("DELETE", &tag), 400);
    client.make(&format!("{TAGS}/detach?tag_type=access"), tagging);
    assert_eq!(client.status("DELETE", &tag), 200);
}

#[test]
fn a_key_holds_its_ring_and_its_instance_until_it_is_destroyed() {
    let (mut client, instance) = key_protect();
    client.headers.push(("x-kms-key-ring", "ring".into()));
    let refused = client.send(
        "POST",
        &format!("{KMS}/keys"),
        json!({"resources": [{"name": "k"}]}),
    );
    assert_eq!(reason(refused), "KEY_RING_NOT_FOUND_ERR");
    client.make(&format!("{KMS}/key_rings/ring"), json!({}));
    let (key, ring) = (
        key(&mut client, false),
        format!("{KMS}/key_rings/ring?force=true"),
    );
    let statuses = [&instance, &ring, &key, &ring].map(|it| client.status("DELETE", it));
    assert_eq!(statuses, [409, 409, 204, 204]);
    assert_eq!(client.get(&key)["resources"][0]["state"], 5);
    assert_eq!(client.status("DELETE", &instance), 204);
}

#[test]
fn a_key_has_at_most_five_aliases_and_each_finds_it() {
    let (mut client, _) = key_protect();
    let key = key(&mut client, false);
    let mut add = |alias| reason(client.send("POST", &format!("{key}/aliases/{alias}"), json!({})));
    let refusals = ["a", "a", "b", "c", "d", "e", "f"]
        .map(&mut add)
        .into_iter()
        .filter(Value::is_string);
    assert_eq!(
        Vec::from_iter(refusals),
        ["KEY_ALIAS_NOT_UNIQUE_ERR", "KEY_ALIAS_QUOTA_ERR"]
    );
    assert_eq!(client.get(&format!("{KMS}/keys/e")), client.get(&key));
}

#[test]
fn only_a_root_key_rotates_and_a_new_one_inherits_its_instances_policy() {
    let (mut client, _) = key_protect();
    let rotation = json!({"policy_type": "rotation", "policy_data": {"enabled": true, "attributes": {"interval_month": 3}}});
    client.send(
        "PUT",
        &format!("{KMS}/instance/policies"),
        json!({"resources": [rotation]}),
    );
    let [root, standard] = [false, true].map(|it| format!("{}/policies", key(&mut client, it)));
    let disable = json!({"resources": [{"rotation": {"enabled": false}}]});
    assert_eq!(
        [&root, &standard].map(|it| client.send("PUT", it, disable.clone()).0),
        [200, 400]
    );
    assert_eq!(
        client.get(&root)["resources"][0]["rotation"],
        json!({"enabled": false, "interval_month": 3})
    );
}

/// The provider crashes on a key that lacks any of them.
#[test]
fn a_new_resource_key_has_the_fields_of_changes_that_are_yet_to_come() {
    let mut client = Client::new();
    let (instance, _) = order(&mut client, "cloud-object-storage-standard");
    let key = client.make(
        &format!("{CONTROLLER}/v2/resource_keys"),
        json!({"name": "k", "source": instance["crn"]}),
    );
    assert_eq!([&key["updated_by"], &key["deleted_by"]], ["", ""]);
}
