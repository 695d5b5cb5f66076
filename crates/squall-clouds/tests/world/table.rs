//! Declared types, through a small cloud that has nothing else.

use serde_json::{Value, json};
use squall_clouds::table::{Dialect, Refusal, Table, Type};
use squall_clouds::{Catalog, Cloud, Clouds, Error, World};
use squall_sim::Lag;

use super::{get, secs, send, table, world_of};

const ROWS: &str = r#"
[net.network]
path = "/networks"
verbs = ["create", "get", "list", "update", "replace", "delete"]
list = "networks"
required = ["name"]
unique = ["name"]
one_of = { tier = ["gold", "iron"] }
fixed = ["zone"]
defaults = { tier = "iron", status = "ready" }
sets = { href = "/networks/{.id}" }
starts = { status = "pending" }
ready_after = 10
hides = ["password"]
shown_once = ["key"]
filters = { tier = "tier" }
exists = [{ id = "default", name = "default", tier = "gold" }]
in_use = [409, "busy", "{name} is busy"]

[net.route]
path = "/networks/{network}/routes"
parents = [{ kind = "cirrus.net.network", param = "network" }]
sets = { network_name = "{..name}" }

[net.gateway]
routes = { create = "POST /gateways/create", get = "GET /gateways/get", delete = "POST /gateways/delete" }
id = "gateway_id"
new_id = "{number}"
request = { create = "gateway" }
replies = { create = { gateway_id = "{.gateway_id}" } }
references = [
    { field = "networks.*.id", kind = "cirrus.net.network", copies = ["name"], on_delete = "refuse" },
    { field = "peer", kind = "cirrus.net.network", outside = true, on_delete = "cascade" },
]

[net.settings]
path = "/settings"
single = true
defaults = { mtu = 1500 }

[net._labelled]
defaults = { colour = "grey", size = 1 }

[net.label]
like = "_labelled"
routes = { replace = "PUT /networks/{network}/labels/{group}/{id}", list = "GET /networks/{network}/labels", get = "GET /labels/get", delete = "POST /labels/delete" }
parents = [{ kind = "cirrus.net.network", param = "network", held = true }]
scoped_by = ["group"]
aliases = { label = "id" }
upsert = true
new_id = "{param:id}"
defaults = { size = 2 }
ends = { colour = "none" }
"#;

static TYPES: Table = Table::new("cirrus", &[ROWS], &Cirrus);

struct Cirrus;

impl Cloud for Cirrus {
    fn name(&self) -> &str {
        "cirrus"
    }

    fn catalog(&self) -> Catalog {
        TYPES.catalog()
    }
}

impl Dialect for Cirrus {
    fn routes(&self, _: &Type, route: &str) -> Vec<String> {
        vec![route.replacen(' ', " cirrus.test", 1)]
    }

    fn refuse(&self, _: &Type, refusal: Refusal<'_>) -> Error {
        match refusal {
            Refusal::Missing { id, .. } => Error::new(404, "missing", id),
            Refusal::Taken { field, .. } => Error::new(409, "taken", field),
            Refusal::Invalid { field, .. } => Error::new(400, "invalid", field),
            Refusal::InUse { by, .. } => Error::new(409, "in_use", by),
        }
    }
}

fn world() -> World {
    world_of(Clouds::builtin().with(Cirrus))
}

fn call(world: &mut World, method: &str, path: &str, body: Value) -> (u16, Value) {
    send(world, method, &format!("https://cirrus.test{path}"), body)
}

fn read(world: &mut World, path: &str) -> (u16, Value) {
    get(world, &format!("https://cirrus.test{path}"))
}

fn refusal(status: u16, code: &str, message: &str) -> (u16, Value) {
    (status, json!({"code": code, "message": message}))
}

/// Makes a network, and returns its id.
fn network(world: &mut World, name: &str) -> String {
    let (status, made) = call(
        world,
        "POST",
        "/networks",
        json!({"name": name, "zone": "z"}),
    );
    assert_eq!(status, 201, "{made}");
    made["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_new_object_gets_the_services_fields_and_becomes_ready() {
    let world = &mut world();
    let sent = json!({"name": "a", "id": "mine", "href": "x", "password": "p", "key": "k"});
    let (_, made) = call(world, "POST", "/networks", sent);
    let (id, path) = (&made["id"], made["href"].as_str().unwrap());
    assert_eq!(path, format!("/networks/{}", id.as_str().unwrap()));
    assert_eq!(
        (&made["key"], &made["status"]),
        (&json!("k"), &json!("pending"))
    );
    world.clock().advance(secs(10));
    let expected = json!({"id": id, "name": "a", "tier": "iron", "status": "ready", "href": path});
    assert_eq!(read(world, path), (200, expected));
}

#[test]
fn each_rule_of_a_row_refuses_what_breaks_it() {
    let world = &mut world();
    let path = format!("/networks/{}", network(world, "a"));
    for (method, path, body, expected) in [
        (
            "POST",
            "/networks",
            json!({}),
            refusal(400, "BadRequest", "`name` is required"),
        ),
        (
            "POST",
            "/networks",
            json!({"name": "a"}),
            refusal(409, "taken", "name"),
        ),
        (
            "PATCH",
            &path,
            json!({"name": "default"}),
            refusal(409, "taken", "name"),
        ),
        (
            "PATCH",
            &path,
            json!({"tier": "tin"}),
            refusal(400, "invalid", "tier"),
        ),
        (
            "PATCH",
            &path,
            json!({"zone": "y"}),
            refusal(400, "invalid", "zone"),
        ),
        (
            "PATCH",
            "/networks/none",
            json!({}),
            refusal(404, "missing", "none"),
        ),
    ] {
        assert_eq!(call(world, method, path, body), expected);
    }
}

#[test]
fn an_update_merges_and_a_replace_keeps_only_the_services_fields() {
    let world = &mut world();
    let path = format!("/networks/{}", network(world, "a"));
    let (_, updated) = call(world, "PATCH", &path, json!({"tier": "gold", "href": "x"}));
    assert_eq!(
        [&updated["name"], &updated["tier"], &updated["href"]],
        ["a", "gold", &path]
    );
    let (_, replaced) = call(world, "PUT", &path, json!({"name": "b"}));
    assert_eq!(
        [&replaced["tier"], &replaced["zone"], &replaced["href"]],
        ["iron", "z", &path]
    );
}

#[test]
fn a_list_honours_its_filters_and_refuses_any_other_parameter() {
    let world = &mut world();
    network(world, "a");
    for (query, names) in [
        ("", 2),
        ("?tier=gold", 1),
        ("?tier=iron", 1),
        ("?tier=tin", 0),
    ] {
        let (_, list) = read(world, &format!("/networks{query}"));
        assert_eq!(list["networks"].as_array().unwrap().len(), names, "{query}");
    }
    let (status, error) = read(world, "/networks?zone=z");
    assert_eq!(status, 400);
    assert!(
        error["message"].as_str().unwrap().contains("`zone`"),
        "{error}"
    );
}

#[test]
fn an_object_that_is_there_from_the_start_can_be_changed_and_deleted() {
    let world = &mut world();
    call(world, "PATCH", "/networks/default", json!({"tier": "iron"}));
    assert_eq!(
        read(world, "/networks?tier=gold").1,
        json!({"networks": []})
    );
    let world = &mut self::world();
    assert_eq!(
        call(world, "DELETE", "/networks/default", Value::Null).0,
        204
    );
    assert_eq!(read(world, "/networks/default").0, 404);
    assert_eq!(read(world, "/networks").1, json!({"networks": []}));
}

#[test]
fn a_single_object_has_its_defaults_until_it_is_changed() {
    let world = &mut world();
    assert_eq!(read(world, "/settings").1, json!({"mtu": 1500}));
    call(world, "PATCH", "/settings", json!({"mtu": 9000}));
    assert_eq!(read(world, "/settings").1, json!({"mtu": 9000}));
}

#[test]
fn a_child_needs_its_parent_and_goes_with_it() {
    let world = &mut world();
    let orphan = call(world, "POST", "/networks/none/routes", json!({}));
    assert_eq!(orphan, refusal(404, "missing", "none"));
    let given = table(json!({"id": "n", "name": "a"}));
    world.give("cirrus.net.network", &given).unwrap();
    assert_eq!(
        call(world, "POST", "/networks/n/routes", json!({})).1["network_name"],
        "a"
    );
    call(world, "DELETE", "/networks/n", Value::Null);
    world.give("cirrus.net.network", &given).unwrap();
    assert_eq!(read(world, "/networks/n/routes"), (200, json!([])));
}

#[test]
fn a_reference_lags_is_copied_from_and_holds_what_it_names() {
    let world = &mut world();
    let lag = Lag::of("cirrus.net.network").seen_by("cirrus.net.CreateGateway");
    world.add_rule(lag.delay(secs(30))).unwrap();
    let id = network(world, "a");
    let sent = json!({"gateway": {"networks": [{"id": id}]}});
    let early = call(world, "POST", "/gateways/create", sent.clone());
    assert_eq!(early, refusal(400, "invalid", "networks.*.id"));
    world.clock().advance(secs(30));
    let (_, made) = call(world, "POST", "/gateways/create", sent);
    let (_, gateway) = read(
        world,
        &format!("/gateways/get?gateway_id={}", made["gateway_id"]),
    );
    assert_eq!(gateway["networks"], json!([{"id": id, "name": "a"}]));
    let path = format!("/networks/{id}");
    let busy = refusal(409, "busy", &format!("{id} is busy"));
    assert_eq!(call(world, "DELETE", &path, Value::Null), busy);
    call(world, "POST", "/gateways/delete", made);
    assert_eq!(call(world, "DELETE", &path, Value::Null).0, 204);
}

#[test]
fn a_reference_may_name_an_outsider_but_not_what_was_deleted() {
    let world = &mut world();
    let peer_with = |world: &mut World, peer: &str| {
        call(
            world,
            "POST",
            "/gateways/create",
            json!({"gateway": {"peer": peer}}),
        )
    };
    assert_eq!(peer_with(world, "elsewhere").0, 200);
    let id = network(world, "a");
    let (_, made) = peer_with(world, &id);
    call(world, "DELETE", &format!("/networks/{id}"), Value::Null);
    assert_eq!(
        read(
            world,
            &format!("/gateways/get?gateway_id={}", made["gateway_id"])
        )
        .0,
        404
    );
    assert_eq!(peer_with(world, &id), refusal(400, "invalid", "peer"));
}

#[test]
fn a_scoped_object_is_made_by_its_first_write_holds_its_parent_and_leaves_remains() {
    let world = &mut world();
    let id = network(world, "a");
    let parent = format!("/networks/{id}");
    for path in ["x/one", "x/one", "y/one"] {
        let expected = json!({"id": "one", "colour": "grey", "size": 2});
        assert_eq!(
            call(world, "PUT", &format!("{parent}/labels/{path}"), json!({})),
            (200, expected)
        );
    }
    assert_eq!(call(world, "DELETE", &parent, json!({})).0, 409);
    call(
        world,
        "POST",
        "/labels/delete",
        json!({"network": id, "group": "x", "label": "one"}),
    );
    let colours = ["x", "y"].map(|it| {
        read(
            world,
            &format!("/labels/get?network={id}&group={it}&label=one"),
        )
        .1["colour"]
            .clone()
    });
    assert_eq!(colours, ["none", "grey"]);
    assert_eq!(
        read(world, &format!("{parent}/labels"))
            .1
            .as_array()
            .unwrap()
            .len(),
        1
    );
}
