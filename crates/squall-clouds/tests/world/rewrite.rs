use serde_json::{Value, json};
use squall_clouds::{Request, Response};
use squall_sim::{Fault, Upstream};

use crate::*;

fn rewritten(item: Value, change: Value) -> Value {
    let world = &mut world();
    let mut rule = table(change);
    rule.extend(table(
        json!({"on": "acme.widget.Get", "do": "rewrite", "times": 1}),
    ));
    world
        .add_rule(serde_json::from_value::<Fault>(rule.into()).unwrap())
        .unwrap();
    let stored = world
        .give("acme.widget", &table(json!({"id": "a", "it": item})))
        .unwrap();
    let seen = get(world, &widget("a")).1;
    assert_eq!(
        get(world, &widget("a")).1,
        stored,
        "a rewrite changes only its reply"
    );
    seen["it"].clone()
}

#[test]
fn set_follows_a_path() {
    let cases = [
        (
            json!({"a": 1, "b": 2}),
            json!({"it.a": 3}),
            json!({"a": 3, "b": 2}),
        ),
        (
            json!({"a": 1, "b": 2}),
            json!({"it": {"a": 3}}),
            json!({"a": 3, "b": 2}),
        ),
        (json!({"a": 1}), json!({"it": {}}), json!({})),
        (json!({}), json!({"it.a.b": 1}), json!({"a": {"b": 1}})),
        (
            json!({"a": null}),
            json!({"it.a.b": 1}),
            json!({"a": {"b": 1}}),
        ),
        (
            json!([{"a": 1}, {"a": 2}]),
            json!({"it.a": 0}),
            json!([{"a": 0}, {"a": 0}]),
        ),
        (
            json!([{"a": 1}, {"a": 2}]),
            json!({"it.1.a": 0, "it.9.a": 0}),
            json!([{"a": 1}, {"a": 0}]),
        ),
        (
            json!({"@odata.type": "x"}),
            json!({"it.@odata.type": "y"}),
            json!({"@odata.type": "y"}),
        ),
        (
            json!({"a": 1, "b": 2}),
            json!({"it.a": "${it.b}", "it.b": "${it.a}"}),
            json!({"a": 2, "b": 1}),
        ),
    ];
    for (item, set, wanted) in cases {
        assert_eq!(rewritten(item, json!({"set": set})), wanted, "{set}");
    }
}

#[test]
fn unset_follows_a_path() {
    let cases = [
        (json!({"a": 1, "b": 2}), "it.a", json!({"b": 2})),
        (json!({"a": null}), "it.a.b", json!({"a": null})),
        (json!([{"a": 1}, {"a": 2}]), "it.a", json!([{}, {}])),
        (json!([1, 2]), "it.0", json!([2])),
        (json!([1, 2]), "it.2", json!([1, 2])),
    ];
    for (item, unset, wanted) in cases {
        assert_eq!(rewritten(item, json!({"unset": unset})), wanted, "{unset}");
    }
}

#[test]
fn an_upstreams_reply_is_rewritten_if_it_is_json() {
    let world = &mut world();
    world
        .add_rule(Upstream::on("GET other.test/*", "http://127.0.0.1:1"))
        .unwrap();
    world
        .add_rule(Fault::on("GET other.test/*").rewrite("a", 2))
        .unwrap();
    let admitted = world.admit(Request::new("GET", "other.test/x"), 1, true);
    assert_eq!(
        admitted.relay(Response::json(200, &json!({"a": 1}))).text(),
        r#"{"a":2}"#
    );
    assert_eq!(
        admitted.relay(Response::new(200, "<a>1</a>")).text(),
        "<a>1</a>"
    );
}

#[test]
fn an_upstreams_xml_is_rewritten_below_its_envelope() {
    let world = &mut world();
    world
        .add_rule(Upstream::on("GET other.test/*", "http://127.0.0.1:1"))
        .unwrap();
    let fault = json!({
        "on": "GET other.test/*", "do": "rewrite", "unset": "Rows.Tags",
        "set": {"Rows.State": "a < b", "Rows": {"Note": "${Rows.Id}"}},
    });
    world
        .add_rule(serde_json::from_value::<Fault>(fault).unwrap())
        .unwrap();
    let reply = |row: &str| {
        let rows = format!("<Rows><member>{row}</member><member>{row}</member></Rows>");
        format!("<ListResponse><ListResult>{rows}<State>up</State></ListResult></ListResponse>")
    };
    let sent = reply("<Id>7</Id><State>up</State><Note/><Tags><item>x</item></Tags>");
    let admitted = world.admit(Request::new("GET", "other.test/x"), 1, true);
    let length = sent.len().to_string();
    let relayed = admitted.relay(Response::new(200, sent).with_header("content-length", &length));
    assert!(!relayed.headers.contains_key("content-length"));
    assert_eq!(
        relayed.text(),
        reply("<Id>7</Id><State>a &lt; b</State><Note>7</Note>")
    );
}
