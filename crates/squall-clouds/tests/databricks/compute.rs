use serde_json::{Value, json};

use crate::{Fake, column};

const JOBS: &str = "/api/2.2/jobs";

fn cluster(fake: &mut Fake, name: &str, policy: &str) -> Value {
    let spec = json!({"cluster_name": name, "spark_version": "v", "node_type_id": "n", "policy_id": policy});
    fake.ok("POST /clusters/create", spec)
}

#[test]
fn the_list_of_clusters_is_filtered_sorted_and_paged() {
    let mut fake = Fake::new();
    let stopped = cluster(&mut fake, "a", "");
    cluster(&mut fake, "b", "p");
    let pinned = cluster(&mut fake, "c", "");
    fake.ok("POST /clusters/delete", stopped);
    fake.ok("POST /clusters/pin", pinned);
    fake.wait(120);
    for (query, names) in [
        ("", json!(["c", "b", "a"])),
        ("filter_by.cluster_states=RUNNING", json!(["c", "b"])),
        (
            "filter_by.cluster_states=PENDING&filter_by.cluster_states=TERMINATED",
            json!(["a"]),
        ),
        ("filter_by.cluster_sources=JOB", json!([])),
        (
            "filter_by.cluster_sources=UI&filter_by.cluster_sources=API",
            json!(["c", "b", "a"]),
        ),
        ("filter_by.is_pinned=true", json!(["c"])),
        ("filter_by.policy_id=p", json!(["b"])),
        (
            "sort_by.field=CLUSTER_NAME&sort_by.direction=ASC",
            json!(["a", "b", "c"]),
        ),
        ("page_size=1&page_token=1", json!(["b"])),
    ] {
        let listed = fake.get(&format!("/api/2.1/clusters/list?{query}"));
        assert_eq!(
            column(&listed["clusters"], "cluster_name"),
            names,
            "{query}"
        );
    }
}

#[test]
fn a_cluster_has_the_fields_that_the_service_fills_in() {
    let mut fake = Fake::new();
    let disks = json!({"ebs_volume_type": "GENERAL_PURPOSE_SSD", "ebs_volume_count": 1, "ebs_volume_size": 100});
    let spec = json!({"spark_version": "v", "node_type_id": "n", "aws_attributes": disks, "autotermination_minutes": 20});
    let id = fake.ok("POST /clusters/create", spec);
    fake.wait(3600);
    let read = fake.ok("GET /clusters/get", id);
    let disk_type = json!({"ebs_volume_type": "GENERAL_PURPOSE_SSD"});
    assert_eq!(
        read["disk_spec"],
        json!({"disk_type": disk_type, "disk_count": 1, "disk_size": 100})
    );
    assert_eq!(read["aws_attributes"]["availability"], "SPOT_WITH_FALLBACK");
    assert_eq!(read["driver_instance_source"], json!({"node_type_id": "n"}));
    assert_eq!(read["termination_reason"]["code"], "INACTIVITY");
    let [start, end] = ["start_time", "terminated_time"].map(|it| read[it].as_i64().unwrap());
    assert_eq!((end - start) / 1000, 2 * 60 + 20 * 60 + 10);

    fake.host = "adb-1.1.azuredatabricks.net".to_owned();
    let id = fake.ok(
        "POST /clusters/create",
        json!({"spark_version": "v", "instance_pool_id": "p"}),
    );
    fake.ok("POST /clusters/delete", id.clone());
    let read = fake.ok("GET /clusters/get", id);
    assert_eq!(
        (&read["disk_spec"], &read["aws_attributes"]),
        (&json!({}), &Value::Null)
    );
    assert_eq!(read["azure_attributes"]["availability"], "ON_DEMAND_AZURE");
    assert_eq!(
        read["driver_instance_source"],
        json!({"instance_pool_id": "p"})
    );
    assert_eq!(read["termination_reason"]["code"], "USER_REQUEST");
}

#[test]
fn a_runtime_with_scala_2_13_is_on_offer() {
    let keys = column(
        &Fake::new().get("/clusters/spark-versions")["versions"],
        "key",
    );
    assert!(
        keys.as_array()
            .unwrap()
            .contains(&json!("17.3.x-scala2.13"))
    );
}

#[test]
fn a_library_installs_once_its_cluster_runs() {
    let mut fake = Fake::new();
    let id = cluster(&mut fake, "a", "")["cluster_id"].take();
    let request = json!({"cluster_id": id, "libraries": [{"pypi": {"package": "numpy"}}]});
    fake.ok("POST /libraries/install", request.clone());
    let status = |fake: &mut Fake| {
        let reply = fake.ok("GET /libraries/cluster-status", json!({"cluster_id": id}));
        column(&reply["library_statuses"], "status")
    };
    assert_eq!(status(&mut fake), json!(["PENDING"]));
    fake.wait(120);
    assert_eq!(status(&mut fake), json!(["INSTALLED"]));
    fake.ok("POST /libraries/uninstall", request.clone());
    assert_eq!(status(&mut fake), json!([]));
    fake.ok("POST /clusters/delete", request.clone());
    assert!(
        fake.refused("POST /libraries/install", request)
            .contains("is terminated")
    );
}

#[test]
fn a_policy_of_a_family_has_its_definition_and_fills_in_a_cluster() {
    let mut fake = Fake::new();
    let overrides = json!({"spark_version": {"type": "fixed", "value": "v9"}}).to_string();
    let policy = json!({"name": "a", "policy_family_id": "job-cluster", "policy_family_definition_overrides": overrides});
    let id = fake.ok("POST /policies/clusters/create", policy);
    let definition = fake.ok("GET /policies/clusters/get", id.clone())["definition"].to_string();
    assert!(
        definition.contains("cluster_type") && definition.contains("v9"),
        "{definition}"
    );
    let spec = json!({"policy_id": id["policy_id"], "apply_policy_default_values": true});
    let cluster = fake.ok("POST /clusters/create", spec);
    assert_eq!(fake.ok("GET /clusters/get", cluster)["spark_version"], "v9");
}

#[test]
fn a_job_checks_its_tasks_and_whom_it_runs_as() {
    let mut fake = Fake::new();
    let create = format!("POST {JOBS}/create");
    for (job, error) in [
        (
            json!({"tasks": [{"task_key": "a"}, {"task_key": "a"}]}),
            "Duplicate task key",
        ),
        (
            json!({"tasks": [{"task_key": "a", "depends_on": [{"task_key": "b"}]}]}),
            "Task b is not defined",
        ),
        (
            json!({"tasks": [{"task_key": "a", "job_cluster_key": "c"}]}),
            "Job cluster 'c'",
        ),
        (
            json!({"run_as": {"user_name": "ada@x"}}),
            "ada@x in run_as does not exist",
        ),
    ] {
        assert!(fake.refused(&create, job).contains(error), "{error}");
    }
    fake.make("/preview/scim/v2/Users", json!({"userName": "ada@x"}));
    let id = fake.ok(
        &create,
        json!({"name": "a", "run_as": {"user_name": "ada@x"}}),
    );
    let reset = json!({"job_id": id["job_id"], "new_settings": {"name": "b"}});
    fake.ok(&format!("POST {JOBS}/reset"), reset);
    let job = fake.ok(&format!("GET {JOBS}/get"), id);
    assert_eq!(
        (&job["settings"]["name"], &job["run_as_user_name"]),
        (&json!("b"), &json!("ada@x"))
    );
}

#[test]
fn a_continuous_job_runs_until_it_is_cancelled() {
    let mut fake = Fake::new();
    fake.ok(
        &format!("POST {JOBS}/create"),
        json!({"continuous": {"pause_status": "UNPAUSED"}}),
    );
    fake.wait(3600);
    let active = format!("{JOBS}/runs/list?active_only=true");
    let run = fake.get(&active)["runs"][0].take();
    fake.ok(
        &format!("POST {JOBS}/runs/cancel"),
        json!({"run_id": run["run_id"]}),
    );
    assert_eq!(fake.get(&active)["runs"], json!([]));
}

#[test]
fn a_jobs_creator_owns_it_until_another_does() {
    let mut fake = Fake::new();
    fake.make("/preview/scim/v2/Users", json!({"userName": "ada@x"}));
    let id = fake.ok(&format!("POST {JOBS}/create"), json!({}))["job_id"].take();
    let path = format!("/permissions/jobs/{id}");
    assert_eq!(
        fake.get(&path)["access_control_list"][0]["user_name"],
        "admin@example.com"
    );
    let owner = |name: &str| json!({"user_name": name, "permission_level": "IS_OWNER"});
    let put = format!("PUT {path}");
    let both = json!({"access_control_list": [owner("ada@x"), owner("admin@example.com")]});
    assert!(fake.refused(&put, both).contains("exactly one owner"));
    let reply = fake.ok(&put, json!({"access_control_list": [owner("ada@x")]}));
    assert_eq!(
        column(&reply["access_control_list"], "user_name"),
        json!(["ada@x", null])
    );
}

#[test]
fn a_pipelines_name_is_its_own_unless_it_says_otherwise() {
    let mut fake = Fake::new();
    fake.ok("POST /pipelines", json!({"name": "daily"}));
    assert!(
        fake.refused("POST /pipelines", json!({"name": "daily"}))
            .starts_with("409")
    );
    fake.ok(
        "POST /pipelines",
        json!({"name": "daily", "allow_duplicate_names": true}),
    );
    fake.ok("POST /pipelines", json!({"name": "weekly"}));
    let listed = fake.get("/pipelines?filter=name+LIKE+'d%25'");
    assert_eq!(
        column(&listed["statuses"], "name"),
        json!(["daily", "daily"])
    );
}

#[test]
fn a_warehouse_takes_two_minutes_to_start_and_has_a_data_source() {
    let mut fake = Fake::new();
    let id = fake.make(
        "/sql/warehouses",
        json!({"name": "a", "cluster_size": "Small"}),
    );
    let path = format!("/sql/warehouses/{id}");
    fake.wait(119);
    assert_eq!(fake.get(&path)["state"], "STARTING");
    fake.wait(1);
    assert_eq!(fake.get(&path)["state"], "RUNNING");
    assert_eq!(
        column(&fake.get("/preview/sql/data_sources"), "warehouse_id"),
        json!([id])
    );
}
