//! What differs from one resource type to the next.
//!
//! A type's facts are laid over each other in this order: its line in `data/protocol.tsv`, the rows of
//! `data/types.toml` whose glob fits it, its own row there, and the row that a scenario gives.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use super::id::ResourceId;
use crate::fields::merge;
use crate::{Answer, Call, Error, Kind, Problem, Reply};

/// The rows that a scenario gives, by their type in lower case.
pub const GIVEN_TYPE: Kind = Kind::new("azure.type");

/// The fields of a `given` row. `docs/fakes/azure-resource-manager.md` describes each.
pub const FIELDS: [&str; 26] = [
    "name",
    "defaults",
    "sets",
    "hides",
    "hides_empty",
    "adds_dates",
    "named",
    "principals",
    "leaves",
    "changes",
    "single",
    "flat",
    "silent_actions",
    "exists",
    "inline",
    "actions",
    "create",
    "put",
    "patch",
    "delete",
    "long_running",
    "exclusive",
    "part",
    "plain",
    "name_taken",
    "page_size",
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Facts {
    /// Fields that the service fills in where a request leaves them out.
    pub defaults: Map<String, Value>,
    /// Fields that are the service's own, whatever a request says.
    pub sets: Map<String, Value>,
    /// Dotted paths that are written and never read back, such as passwords.
    pub hides: Vec<String>,
    /// Dotted paths that are not read back if they are sent as null or as an empty table.
    pub hides_empty: Vec<String>,
    /// A bare time of day in a request is read back with a date before it.
    pub adds_dates: bool,
    /// Dotted paths that hold the object id of a service principal which comes with the resource.
    pub principals: Vec<String>,
    /// The template, with an `id`, of the record that a delete leaves until it is purged.
    pub leaves: Option<Value>,
    /// Its parent has one of it from the start, whose path ends with no name.
    pub single: bool,
    /// In its parent's list, its properties stand beside its name.
    pub flat: bool,
    /// More defaults, by a glob in lower case for the name of the resource.
    pub named: BTreeMap<String, Value>,
    /// Globs for the names that exist as soon as the parent does.
    pub exists: Vec<String>,
    /// The children that are also a list in `properties`, by their collection and the name of that list.
    pub inline: BTreeMap<String, String>,
    /// The reply to each action, by its name in lower case.
    pub actions: BTreeMap<String, Value>,
    /// The fields of the resource that each action sets.
    pub changes: BTreeMap<String, Value>,
    /// The status of each action that has no reply.
    pub silent_actions: BTreeMap<String, u16>,
    /// The status of a `PUT` that makes the resource, if it is not that of `put`.
    pub create: Option<u16>,
    pub put: Option<u16>,
    pub patch: Option<u16>,
    pub delete: Option<u16>,
    /// The methods and actions, in lower case, that start an operation for the client to poll.
    pub long_running: Vec<String>,
    /// Only one operation at a time may run on the resource and its children.
    pub exclusive: bool,
    /// It is a setting of its parent, and so never an orphan.
    pub part: bool,
    /// Its `properties` are the user's own names and values, to which no `provisioningState` may be added.
    pub plain: bool,
    /// Its name is unique in all of Azure, and this is the error code for one that is taken.
    pub name_taken: Option<String>,
    pub page_size: Option<usize>,
    /// Some table has a row for this very type.
    pub known: bool,
}

#[derive(Default)]
struct Row {
    protocol: Option<&'static str>,
    written: Option<Value>,
    facts: OnceLock<Arc<Facts>>,
}

struct Table {
    /// By the type in lower case.
    rows: BTreeMap<String, Row>,
    globs: Vec<(WildMatch, Value)>,
}

const PROTOCOL: &str = include_str!("data/protocol.tsv");

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut rows = BTreeMap::<_, Row>::new();
    let mut globs = Vec::new();
    for line in PROTOCOL.lines() {
        let (name, columns) = line.split_once('\t').expect("a line has columns");
        rows.entry(name.to_lowercase()).or_default().protocol = Some(columns);
    }
    let written: BTreeMap<String, Value> =
        toml::from_str(include_str!("data/types.toml")).expect("the table parses");
    for (names, row) in written {
        for name in names.split_whitespace().map(str::to_lowercase) {
            if name.contains('*') {
                globs.push((WildMatch::new(&name), row.clone()));
            } else {
                merge(
                    rows.entry(name)
                        .or_default()
                        .written
                        .get_or_insert(json!({})),
                    &row,
                );
            }
        }
    }
    Table { rows, globs }
});

impl Facts {
    pub fn of(call: &mut Call<'_>, type_name: &str) -> Arc<Self> {
        let name = type_name.to_lowercase();
        let build = |given: Option<&Value>| {
            Arc::new(Self::build(&name, given).expect("every row was checked"))
        };
        match (call.newest(GIVEN_TYPE, &name), TABLE.rows.get(&name)) {
            (None, Some(row)) => Arc::clone(row.facts.get_or_init(|| build(None))),
            (given, _) => build(given.as_ref()),
        }
    }

    fn build(name: &str, given: Option<&Value>) -> Result<Self, String> {
        let row = TABLE.rows.get(name);
        let mut facts = row
            .and_then(|row| row.protocol)
            .map_or(json!({}), from_protocol);
        facts["known"] = json!(row.is_some() || given.is_some());
        let globs = TABLE.globs.iter().filter(|(glob, _)| glob.matches(name));
        let written = row.and_then(|row| row.written.as_ref());
        for layer in globs.map(|(_, layer)| layer).chain(written).chain(given) {
            if !layer["put"].is_null() {
                facts["create"] = Value::Null;
            }
            merge(&mut facts, &with_names_in_lower_case(layer));
        }
        let facts: Self =
            serde_path_to_error::deserialize(facts).map_err(|error| error.to_string())?;
        let of_methods = [facts.create, facts.put, facts.patch, facts.delete]
            .into_iter()
            .flatten();
        let mut statuses = of_methods.chain(facts.silent_actions.values().copied());
        let stray = statuses.find(|status| !(200..=204).contains(status));
        drop(statuses);
        match stray {
            Some(status) => Err(format!("a status is from 200 to 204, not {status}")),
            None => Ok(facts),
        }
    }

    pub fn exists_from_start(&self, name: &str) -> bool {
        let mut globs = self.exists.iter();
        self.single || globs.any(|glob| WildMatch::new_case_insensitive(glob).matches(name))
    }

    /// Whether a resource is a setting of its parent. Outside networks, a child that is named `default` is one.
    pub fn is_setting(&self, id: &ResourceId) -> bool {
        let is_default =
            id.name().eq_ignore_ascii_case("default") && !id.is_top_level() && !id.is_of_network();
        self.part || is_default || self.exists_from_start(id.name())
    }

    /// The defaults that only a resource of this name has.
    pub fn defaults_named(&self, name: &str) -> impl Iterator<Item = &Value> {
        let name = name.to_lowercase();
        let rows = self.named.iter();
        rows.filter(move |(glob, _)| WildMatch::new(glob).matches(&name))
            .map(|(_, defaults)| defaults)
    }

    /// The names that a list shows from the start. A setting whose name is not known is `current` or `default`, and
    /// is in no list.
    pub fn listed_from_start(&self) -> impl Iterator<Item = &String> {
        let is_guess = self.exists == ["current", "default"];
        let names = self.exists.iter();
        names.filter(move |name| !is_guess && !name.contains('*'))
    }

    pub fn is_long_running(&self, verb: &str) -> bool {
        self.long_running
            .iter()
            .any(|it| it.eq_ignore_ascii_case(verb))
    }

    /// The template of an action's reply.
    pub fn action(&self, name: &str) -> Option<&Value> {
        self.actions.get(&name.to_lowercase())
    }
}

fn with_names_in_lower_case(row: &Value) -> Value {
    let mut row = row.clone();
    for table in ["actions", "changes", "silent_actions", "named"] {
        if let Some(entries) = row.get_mut(table).and_then(Value::as_object_mut) {
            let renamed = std::mem::take(entries).into_iter();
            entries.extend(renamed.map(|(name, value)| (name.to_lowercase(), value)));
        }
    }
    row
}

/// Reads the columns that `data/README.md` describes.
fn from_protocol(columns: &str) -> Value {
    let columns: Vec<_> = columns.split('\t').collect();
    let list = |column: usize| columns[column].split(',').filter(|item| *item != "-");
    let mut long_running = Vec::new();
    let mut status = |verb: &str, text: &str| {
        long_running.extend(text.ends_with('+').then(|| verb.to_owned()));
        text.trim_end_matches('+').parse::<u16>().ok()
    };
    let actions = list(4).filter_map(|action| action.split_once('='));
    let silent_actions: BTreeMap<_, _> = actions
        .map(|(name, text)| (name, status(name, text)))
        .collect();
    let replies = list(5).filter_map(|action| action.split_once('='));
    let actions = Value::from_iter(replies.map(|(name, fields)| (name, made_up_reply(fields))));
    let (create, put) = columns[0].split_once('/').unwrap_or(("-", columns[0]));
    let (create, put) = (create.parse::<u16>().ok(), status("put", put));
    let patch = status("patch", columns[1]);
    let delete = status("delete", columns[2]);
    json!({
        "create": create, "put": put, "patch": patch, "delete": delete, "long_running": long_running,
        "part": columns[6] == "part", "single": columns[6] == "single",
        "exists": Vec::from_iter(list(3)), "silent_actions": silent_actions, "actions": actions,
    })
}

/// The template of a reply with these fields, each a made-up key or, if its name ends with `[]`, an empty list.
fn made_up_reply(fields: &str) -> Value {
    let field = |name: &str| match name.strip_suffix("[]") {
        Some(list) => (list.to_owned(), json!([])),
        None => (name.to_owned(), json!(format!("{{key:{name}}}"))),
    };
    fields
        .split('|')
        .filter(|name| !name.is_empty())
        .map(field)
        .collect()
}

/// Every namespace that the provider registers or that has a known type.
pub fn namespaces() -> Vec<&'static str> {
    let of_types = PROTOCOL.lines().filter_map(|line| line.split('/').next());
    // The provider's own spelling comes first, since some releases compare it exactly.
    let registered = include_str!("data/namespaces.txt").lines();
    let mut namespaces: Vec<_> = registered.chain(of_types).collect();
    namespaces.sort_by_cached_key(|name| name.to_lowercase());
    namespaces.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
    namespaces
}

/// Takes a row from a scenario.
pub fn give(call: &mut Call<'_>) -> Answer {
    let name = call.param::<String>("name")?.to_lowercase();
    let malformed = |call: &Call<'_>, why: String| -> Error { call.error(Problem::Malformed(why)) };
    if !name.contains('/') || name.contains('*') {
        return Err(malformed(
            call,
            "`name` must be one type, such as `Microsoft.Network/virtualNetworks`".into(),
        ));
    }
    let mut row = call.newest(GIVEN_TYPE, &name).unwrap_or(json!({}));
    merge(&mut row, &call.params);
    row.as_object_mut().map(|fields| fields.remove("name"));
    Facts::build(&name, Some(&row)).map_err(|why| malformed(call, why))?;
    super::template::check(&row).map_err(|why| malformed(call, why))?;
    call.put(GIVEN_TYPE, &name, &row);
    Ok(Reply::ok(row))
}

#[test]
fn every_row_is_well_formed() {
    for (name, row) in &TABLE.rows {
        assert_eq!(Facts::build(name, None).err(), None, "{name}");
        let templates = row.written.as_ref().map(super::template::check);
        assert_eq!(templates.and_then(Result::err), None, "{name}");
    }
}
