//! Declared types: plain collections with a few rules, each written as a TOML table and not as handlers.
//!
//! A [`Table`] holds the rows of one API, and its [`Dialect`] what they have in common. `docs/declared-types.md`
//! describes both.

mod dialect;
mod read;
mod row;
mod verbs;
mod write;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use heck::ToUpperCamelCase;
use serde_json::{Map, Value};

pub use self::dialect::{Dialect, Filter, Refusal};
pub use self::read::Place;
pub use self::row::{Link, OnDelete, Parent, Row, Texts, Verb, Wording};
use crate::{Catalog, Claim, Error, Kind, Object, Operation, Resource, fields};

const VERBS: [Verb; 6] = [
    Verb::Create,
    Verb::Get,
    Verb::List,
    Verb::Update,
    Verb::Replace,
    Verb::Delete,
];

/// The declared types of one API. It is a `static`, and is parsed when it is first used.
pub struct Table {
    cloud: &'static str,
    files: &'static [&'static str],
    dialect: &'static dyn Dialect,
    types: OnceLock<BTreeMap<String, Type>>,
}

/// One declared type. A handler with logic of its own can use its methods for the rest.
pub struct Type {
    /// The kind of its objects, as `<cloud>.<service>.<noun>`.
    pub kind: String,
    /// Its facts.
    pub row: Row,
    table: &'static Table,
}

impl Table {
    /// The types in these TOML texts, where each is a table named `[service.noun]`.
    pub const fn new(
        cloud: &'static str,
        files: &'static [&'static str],
        dialect: &'static dyn Dialect,
    ) -> Self {
        Self {
            cloud,
            files,
            dialect,
            types: OnceLock::new(),
        }
    }

    /// The type of this kind, if it is declared here.
    pub fn find(&'static self, kind: &str) -> Option<&'static Type> {
        self.types().get(kind)
    }

    /// The type of this kind, which must be declared here.
    pub fn get(&'static self, kind: &str) -> &'static Type {
        self.find(kind)
            .unwrap_or_else(|| panic!("`{kind}` is not a declared type"))
    }

    /// The operations, objects, resources and data sources of every type.
    pub fn catalog(&'static self) -> Catalog {
        let catalogs = self.types().values().map(Type::catalog);
        catalogs.fold(Catalog::default(), Catalog::and)
    }

    fn types(&'static self) -> &'static BTreeMap<String, Type> {
        self.types.get_or_init(|| {
            let mut types = BTreeMap::new();
            for file in self.files {
                let services: BTreeMap<String, Map<String, Value>> = toml::from_str(file)
                    .unwrap_or_else(|error| panic!("a type of {} is wrong: {error}", self.cloud));
                for (service, tables) in services {
                    for noun in tables.keys().filter(|it| !it.starts_with('_')) {
                        let kind = format!("{}.{service}.{noun}", self.cloud);
                        let row = Row::among(&tables, noun)
                            .unwrap_or_else(|error| panic!("`{kind}` is wrong: {error}"));
                        let declared = Type {
                            kind: kind.clone(),
                            row,
                            table: self,
                        };
                        let twin = types.insert(kind.clone(), declared);
                        assert!(twin.is_none(), "`{kind}` is declared twice");
                    }
                }
            }
            types
        })
    }
}

impl Type {
    /// The middle of its kind's name.
    pub fn service(&self) -> &str {
        self.kind.split('.').nth(1).unwrap_or_default()
    }

    /// The end of its kind's name.
    pub fn noun(&self) -> &str {
        self.kind.rsplit('.').next().unwrap_or_default()
    }

    /// Its kind, for the store.
    pub fn stored(&self) -> Kind<'_> {
        Kind::new(&self.kind)
    }

    /// The id of one of its objects.
    pub fn id_of(&self, object: &Value) -> String {
        match self.row.single {
            true => self.noun().to_owned(),
            false => fields::plain(object, self.row.id_field()),
        }
    }

    fn dialect(&self) -> &'static dyn Dialect {
        self.table.dialect
    }

    fn catalog(&'static self) -> Catalog {
        let mut object = Object::new(self.stored());
        object = match self.row.single {
            true => object
                .bookkeeping()
                .given(&[], |call| self.answer(call, Verb::Update)),
            false => object.given(&[], |call| self.give(call)),
        };
        let resources = self.row.resources.iter().map(|(name, template)| {
            Resource::claiming(name, self.stored(), move |attributes| {
                if template.is_empty() {
                    return Vec::new();
                }
                let id = fields::expand_text(template, &mut |path| attribute(attributes, path));
                let id = fields::as_text(&id);
                let may_be_unstored = self.row.single || self.original(&id).is_some();
                let claims = self.dialect().claims(self, name, id, attributes);
                match may_be_unstored {
                    true => claims.into_iter().map(Claim::if_it_exists).collect(),
                    false => claims,
                }
            })
        });
        Catalog::default()
            .operations(VERBS.into_iter().filter_map(|verb| self.operation(verb)))
            .objects([object])
            .resources(resources)
            .data_sources(self.row.data_sources.iter().map(String::as_str))
    }

    fn operation(&'static self, verb: Verb) -> Option<Operation> {
        let routes = self.row.routes_of(verb);
        if routes.is_empty() {
            return None;
        }
        let noun = self.noun().to_upper_camel_case();
        let name = match self.row.names.get(&verb) {
            Some(name) => name.clone(),
            None if verb == Verb::List => format!("List{}", plural(&noun)),
            None => format!("{verb:?}{noun}"),
        };
        let name = format!("{}.{}.{name}", self.table.cloud, self.service());
        let operation = Operation::new(name, move |call| self.answer(call, verb)).behind_stubs();
        let routes = routes
            .iter()
            .flat_map(|route| self.dialect().routes(self, route));
        Some(routes.fold(operation, Operation::route))
    }

    /// The row's own error about `name` if it has one, and otherwise the dialect's.
    fn refuse(&self, wording: Option<&Wording>, name: &str, refusal: Refusal<'_>) -> Error {
        match wording {
            Some(Wording(status, code, message)) => {
                Error::new(*status, code, message.replace("{name}", name))
            }
            None => self.dialect().refuse(self, refusal),
        }
    }
}

/// What a placeholder in `resources` stands for. `{.id:last}` is the attribute after its last `/`.
fn attribute(attributes: &Value, placeholder: &str) -> Value {
    let path = placeholder.trim_start_matches('.');
    match path.strip_suffix(":last") {
        Some(path) => fields::text(attributes, path).rsplit('/').next().into(),
        None => fields::at(attributes, path).clone(),
    }
}

fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if noun.ends_with(['s', 'x']) => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}
