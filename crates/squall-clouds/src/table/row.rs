//! The facts of one declared type, as its TOML table gives them. `docs/declared-types.md` describes each.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::fields;

/// What a call does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    /// Makes one.
    Create,
    /// Reads one.
    Get,
    /// Reads all that pass the filters.
    List,
    /// Changes the fields that the request has.
    Update,
    /// Replaces all the fields that are not the service's own.
    Replace,
    /// Deletes one.
    Delete,
}

/// One declared type.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Row {
    /// Where objects are posted and listed. One object is at this path, `/` and its id.
    pub path: Option<String>,
    /// The verbs that `path` serves. Default: all but `replace`.
    pub verbs: Option<Vec<Verb>>,
    /// Routes in place of those that `path` gives.
    pub routes: BTreeMap<Verb, Texts>,
    /// The names of operations, where they are not a verb and the noun.
    pub names: BTreeMap<Verb, String>,
    /// The field that names an object. Default: `id`.
    pub id: Option<String>,
    /// The parameter that holds the id. Default: the field's name.
    pub id_param: Option<String>,
    /// The id of a new object. Default: `{uuid}`.
    pub new_id: Option<String>,
    /// There is always exactly one, and requests do not name it.
    pub single: bool,
    /// The objects that it belongs to, outermost first.
    pub parents: Vec<Parent>,
    /// Parameters that name an object together with its id, such as a namespace, outermost first.
    pub scoped_by: Vec<String>,
    /// Each other name under which some calls send a parameter, and the name that the row uses.
    pub aliases: BTreeMap<String, String>,
    /// An update or a replace makes the object if it is not there.
    pub upsert: bool,
    /// The field of a request's body that holds the object, where that is not the whole body.
    pub request: BTreeMap<Verb, String>,
    /// The body of a reply, where the dialect's usual one is not right.
    pub replies: BTreeMap<Verb, Value>,
    /// The status of a reply, where the dialect's usual one is not right.
    pub status: BTreeMap<Verb, u16>,
    /// The field of a list's reply that holds the objects.
    pub list: Option<String>,
    /// Each parameter that narrows a list, and the field that must equal it.
    pub filters: BTreeMap<String, String>,
    /// The other parameters of a query that are honoured, by a hook or because they can change nothing here.
    pub accepts: Vec<String>,
    /// Fields that the service fills in where a request leaves them out.
    pub defaults: Map<String, Value>,
    /// Fields that the service sets once, whatever a request says.
    pub sets: Map<String, Value>,
    /// Fields that the service sets at every write.
    pub stamps: Map<String, Value>,
    /// Fields that a new object shows in place of its own, for `ready_after` seconds.
    pub starts: Map<String, Value>,
    /// How long a new object shows `starts`.
    pub ready_after: i64,
    /// Fields that a deleted object shows. With any, a get still finds it.
    pub ends: Map<String, Value>,
    /// Fields that must be there and not be empty.
    pub required: Vec<String>,
    /// Fields, or sets of fields, that no two siblings share.
    pub unique: Vec<Texts>,
    /// The words that a field may hold.
    pub one_of: BTreeMap<String, Vec<String>>,
    /// Fields that cannot be changed.
    pub fixed: Vec<String>,
    /// Fields that are written and never read back.
    pub hides: Vec<String>,
    /// Fields that only the reply to a create has.
    pub shown_once: Vec<String>,
    /// Fields that name other objects.
    pub references: Vec<Link>,
    /// The objects that are there from the start.
    pub exists: Vec<Value>,
    /// The error for an object that is not there.
    pub missing: Option<Wording>,
    /// The error for an id or a unique field that is taken.
    pub taken: Option<Wording>,
    /// The error for deleting an object that another holds.
    pub in_use: Option<Wording>,
    /// Each terraform resource type, and the id of its object as a template over its attributes.
    pub resources: BTreeMap<String, String>,
    /// The terraform data sources that read it.
    pub data_sources: Vec<String>,
    /// Whatever else the cloud's dialect wants to know.
    pub extra: Value,
}

/// One text, or several.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Texts {
    /// One.
    One(String),
    /// Any number.
    Many(Vec<String>),
}

impl Texts {
    /// All of them.
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

/// An object that another belongs to, and is deleted with.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parent {
    /// Its kind.
    pub kind: String,
    /// The parameter that holds its id.
    pub param: String,
    /// It cannot be deleted while it has such a child.
    #[serde(default)]
    pub held: bool,
}

/// A field that names another object, in any cloud. It is read through the `reference` view, so it can lag.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// A dotted path, where `*` stands for each item of a list.
    pub field: String,
    /// The kind of object that it names.
    pub kind: String,
    /// The error for one that is not visible.
    pub error: Option<Wording>,
    /// A name that this run never made came from outside the configuration, and is taken to exist.
    #[serde(default)]
    pub outside: bool,
    /// Fields of the named object that are copied beside the field.
    #[serde(default)]
    pub copies: Vec<String>,
    /// What deleting the named object does.
    #[serde(default)]
    pub on_delete: OnDelete,
}

/// What happens when an object that another names is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnDelete {
    /// The field is left to dangle.
    #[default]
    Nothing,
    /// The deletion is refused.
    Refuse,
    /// The object that names it is deleted too.
    Cascade,
}

/// An error as a status, a code and a message, in which `{name}` is the id or value that it is about.
#[derive(Debug, Deserialize)]
pub struct Wording(pub u16, pub String, pub String);

impl Row {
    /// The row of this name among the tables of a service, laid over the shared one that it is `like`.
    pub(super) fn among(tables: &Map<String, Value>, name: &str) -> Result<Self, String> {
        let mut row = tables[name].clone();
        if let Some(like) = fields::take(&mut row, "like") {
            let like = fields::as_text(&like);
            let shared = tables.get(&like).filter(|_| like.starts_with('_'));
            let mut shared = shared
                .ok_or(format!("no shared table is named `{like}`"))?
                .clone();
            fields::merge(&mut shared, &row);
            row = shared;
        }
        serde_json::from_value(row).map_err(|error| error.to_string())
    }

    /// The field that names an object.
    pub fn id_field(&self) -> &str {
        self.id.as_deref().unwrap_or("id")
    }

    /// The parameter that holds an object's id.
    pub fn id_param(&self) -> &str {
        self.id_param.as_deref().unwrap_or(self.id_field())
    }

    /// The routes of a verb, each as `METHOD /path`.
    pub(super) fn routes_of(&self, verb: Verb) -> Vec<String> {
        if let Some(routes) = self.routes.get(&verb) {
            return routes.all().to_vec();
        }
        let is_served = match &self.verbs {
            Some(verbs) => verbs.contains(&verb),
            None if self.single => matches!(verb, Verb::Get | Verb::Update),
            None => verb != Verb::Replace,
        };
        let Some(all) = self.path.as_ref().filter(|_| is_served) else {
            return Vec::new();
        };
        let one = match self.single {
            true => all.clone(),
            false => format!("{all}/{{{}}}", self.id_param()),
        };
        vec![match verb {
            Verb::Create => format!("POST {all}"),
            Verb::List => format!("GET {all}"),
            Verb::Get => format!("GET {one}"),
            Verb::Update => format!("PATCH {one}"),
            Verb::Replace => format!("PUT {one}"),
            Verb::Delete => format!("DELETE {one}"),
        }]
    }
}
