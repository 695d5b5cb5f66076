//! The fake Databricks, against stand-ins on the oldest and the newest Go SDK, and against recordings.

use std::time::Duration;

use serde_json::json;
use squall_clouds::databricks::{ACCOUNT_HOST, ACCOUNT_ID};
use squall_clouds::{Request, World};
use squall_sim::{Lag, Limit, Token};
use squall_wire::Server;

use crate::recording;
use crate::stand_in::{Ran, StandIn, serve};

static OLD: StandIn = StandIn::new("databricks-v0.3.3");
static NEW: StandIn = StandIn::new("databricks-v0.175.0");

const OAUTH: [(&str, &str); 2] = [
    ("DATABRICKS_CLIENT_ID", "deployer"),
    ("DATABRICKS_CLIENT_SECRET", "secret"),
];

fn life_cycle(stand_in: &StandIn) {
    let server = serve();
    server
        .world()
        .add_rule(Token::of("databricks.oauth").lifetime(Duration::from_secs(60)))
        .unwrap();
    let output = stand_in.run(&server, &["life-cycle"], &OAUTH).succeeded();
    let expected = "I am deployer\n/Teams/data is a DIRECTORY\nengineers CAN_READ\nadmins CAN_MANAGE\ncluster RUNNING\n";
    assert_eq!(output, expected);
    let world = server.world();
    assert!(
        world.clock().now() >= Duration::from_secs(120),
        "the cluster started at once"
    );
    assert!(
        world.journal().count("databricks.oauth.CreateToken") > 1,
        "the token was never renewed"
    );
    assert_eq!(world.audit(&[]).orphans, []);
}

fn connection_limit(stand_in: &StandIn, error: &str) {
    let server = serve();
    server
        .world()
        .add_rule(Limit::on("databricks.scim").connections(3).eof())
        .unwrap();
    stand_in.run(&server, &["me", "shared"], &[]).succeeded();
    stand_in
        .run(&server, &["me", "throwaway"], &[])
        .failed_with(error);
    let statuses = server.world().journal().statuses("databricks.scim.GetMe");
    assert_eq!(
        statuses.iter().flatten().count(),
        5 + 3,
        "only three of the throwaway clients are answered"
    );
}

fn permission_assignment(stand_in: &StandIn) {
    let assign = |server: &Server| -> Ran {
        let host = format!("https://{ACCOUNT_HOST}");
        stand_in.run(
            server,
            &["assign"],
            &[
                ("DATABRICKS_HOST", &host),
                ("DATABRICKS_ACCOUNT_ID", ACCOUNT_ID),
            ],
        )
    };
    let (server, refusal) = (
        serve(),
        "Permission assignments not supported for current workspace.",
    );
    assign(&server).failed_with(refusal);
    let lag = Lag::of("databricks.catalog.metastore_assignment").seen_by("databricks.account");
    server
        .world()
        .add_rule(lag.delay(Duration::from_secs(600)))
        .unwrap();
    let assignment = json!({"workspace_id": 1001, "metastore_id": "m-1"});
    server
        .world()
        .call("databricks.catalog.CreateAssignment", assignment)
        .unwrap()
        .unwrap();
    assign(&server).failed_with(refusal);
    server.world().clock().advance(Duration::from_secs(600));
    assert_eq!(assign(&server).succeeded(), "101 [USER]\n");
}

#[test]
fn the_old_stand_in_goes_through_a_life_cycle() {
    life_cycle(&OLD);
}

#[test]
fn the_new_stand_in_goes_through_a_life_cycle() {
    life_cycle(&NEW);
}

#[test]
fn the_old_stand_in_gets_eof_with_throwaway_clients() {
    connection_limit(&OLD, "/api/2.0/preview/scim/v2/Me\": EOF");
}

#[test]
fn the_new_stand_in_gets_eof_with_throwaway_clients() {
    connection_limit(&NEW, "/api/2.0/preview/scim/v2/Me?\": EOF");
}

#[test]
fn the_old_stand_in_assigns_once_the_metastore_has_spread() {
    permission_assignment(&OLD);
}

#[test]
fn the_new_stand_in_assigns_once_the_metastore_has_spread() {
    permission_assignment(&NEW);
}

fn dress(request: Request, _: &mut World) -> Request {
    let request = request.with_header("authorization", "Bearer dapi-recorded");
    // An upload is a form, whose first line has its boundary.
    let body = String::from_utf8_lossy(&request.body).into_owned();
    match body.lines().next().and_then(|line| line.strip_prefix("--")) {
        Some(boundary) => request.with_header(
            "content-type",
            &format!("multipart/form-data; boundary={boundary}"),
        ),
        None => request,
    }
}

fn recorded_life_cycle(case: &str) {
    let world = recording::check("databricks/life-cycle", case, dress);
    let deletes = world
        .journal()
        .statuses("databricks.clusters.DeleteCluster");
    assert_eq!(
        deletes,
        [Some(400), Some(200)],
        "the recording ends with the cluster unpinned and deleted"
    );
}

#[test]
fn the_recorded_life_cycle_of_1_27_0_gets_the_same_replies() {
    recorded_life_cycle("1.27.0");
}

#[test]
fn the_recorded_life_cycle_of_1_128_0_gets_the_same_replies() {
    recorded_life_cycle("1.128.0");
}

#[test]
fn the_recorded_life_cycle_of_the_services_gets_the_same_replies() {
    let world = recording::check("databricks/life-cycle-services", "1.128.0", dress);
    let deletes = world.journal().count("databricks.account.DeleteWorkspace");
    assert_eq!(deletes, 1, "the recording ends with everything destroyed");
}
