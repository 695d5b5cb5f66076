//! How two replies differ, whatever their values are.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::comparison::Reason;
use crate::content::{Content, items};
use crate::exchange::Reply;

/// One way in which the fake's reply is not the cloud's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mismatch {
    /// The statuses differ.
    Status {
        /// The cloud's status, and its error code if it has one.
        cloud: String,
        /// The same of the fake.
        fake: String,
    },
    /// Both refuse with one status, and their error codes differ.
    Code {
        /// The cloud's code, or `none`.
        cloud: String,
        /// The fake's code, or `none`.
        fake: String,
    },
    /// A field, or the whole body, is of another type.
    Type {
        /// The path of the field. It is empty for the whole body.
        field: String,
        /// Its type in the cloud's reply.
        cloud: String,
        /// Its type in the fake's.
        fake: String,
    },
    /// Only the cloud sends a field.
    Missing {
        /// Its path.
        field: String,
    },
    /// Only the fake sends a field.
    Extra {
        /// Its path.
        field: String,
    },
}

impl Mismatch {
    /// Whether it is about the status or the code, and not the shape.
    pub fn is_in_outcome(&self) -> bool {
        matches!(self, Self::Status { .. } | Self::Code { .. })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status { cloud, fake } => {
                write!(f, "status: {cloud} from the cloud, {fake} from the fake")
            }
            Self::Code { cloud, fake } => {
                write!(f, "code: {cloud} from the cloud, {fake} from the fake")
            }
            Self::Type { field, cloud, fake } => {
                let field = if field.is_empty() { "the body" } else { field };
                write!(
                    f,
                    "type of {field}: {cloud} from the cloud, {fake} from the fake"
                )
            }
            Self::Missing { field } => write!(f, "only the cloud sends {field}"),
            Self::Extra { field } => write!(f, "only the fake sends {field}"),
        }
    }
}

/// What a comparison of two replies came to.
#[derive(Default)]
pub struct Mismatches {
    pub found: BTreeSet<Mismatch>,
    /// Why a part of the replies was not compared.
    pub left_out: Option<Reason>,
}

/// `show` turns the name of a field, or a code, into what may be shown of it.
pub fn mismatches(cloud: &Reply, fake: &Reply, show: &dyn Fn(&str) -> String) -> Mismatches {
    let mut walk = Walk {
        show,
        is_xml: false,
        result: Mismatches::default(),
    };
    let [cloud_code, fake_code] = [cloud, fake].map(Reply::code);
    let (cloud_content, fake_content) = (cloud.content(), fake.content());
    if cloud.status != fake.status {
        let describe = |status: u16, code: Option<String>| match code {
            Some(code) => format!("{status} {}", show(&code)),
            None => status.to_string(),
        };
        walk.add(Mismatch::Status {
            cloud: describe(cloud.status, cloud_code),
            fake: describe(fake.status, fake_code),
        });
        let are_alike = cloud.is_refusal() == fake.is_refusal();
        if !are_alike || cloud_content.fields().is_none() || fake_content.fields().is_none() {
            return walk.result;
        }
    } else if cloud_code != fake_code && !matches!(cloud_content, Content::Unreadable) {
        let describe = |code: Option<String>| code.map_or("none".to_owned(), |code| show(&code));
        walk.add(Mismatch::Code {
            cloud: describe(cloud_code),
            fake: describe(fake_code),
        });
    }
    walk.bodies(&cloud_content, &fake_content);
    walk.result
}

struct Walk<'a> {
    show: &'a dyn Fn(&str) -> String,
    is_xml: bool,
    result: Mismatches,
}

impl Walk<'_> {
    fn add(&mut self, mismatch: Mismatch) {
        self.result.found.insert(mismatch);
    }

    fn other_type(&mut self, path: &str, cloud: &str, fake: &str) {
        self.add(Mismatch::Type {
            field: path.to_owned(),
            cloud: cloud.to_owned(),
            fake: fake.to_owned(),
        });
    }

    fn bodies(&mut self, cloud: &Content, fake: &Content) {
        let name = |content: &Content| match content {
            Content::Empty => "nothing",
            Content::Json(_) => "JSON",
            Content::Xml(_) => "XML",
            Content::Plain | Content::Unreadable => "text",
        };
        match (cloud, fake) {
            (Content::Unreadable, _) => self.result.left_out = Some(Reason::ReplyCut),
            (Content::Json(ours), Content::Json(theirs))
            | (Content::Xml(ours), Content::Xml(theirs)) => {
                self.is_xml = matches!(cloud, Content::Xml(_));
                self.values("", &[ours], &[theirs]);
            }
            _ if name(cloud) == name(fake) => {}
            _ => self.other_type("", name(cloud), name(fake)),
        }
    }

    /// Compares all the values that each side has at one path. There are several below a list.
    fn values(&mut self, path: &str, cloud: &[&Value], fake: &[&Value]) {
        let (mut cloud, mut fake) = (cloud.to_vec(), fake.to_vec());
        if self.is_xml {
            // XML cannot tell a list of one from a single element, or an empty list from an empty text.
            cloud = cloud.into_iter().flat_map(items).collect();
            fake = fake.into_iter().flat_map(items).collect();
            let has_children = |side: &[&Value]| side.iter().any(|it| it.is_object());
            let is_blank = |side: &[&Value]| side.iter().all(|it| it.as_str() == Some(""));
            if is_blank(&cloud) && has_children(&fake) || is_blank(&fake) && has_children(&cloud) {
                self.result.left_out.get_or_insert(Reason::EmptyList);
                return;
            }
        }
        // Logs and recorders put such a text in place of a value of any type.
        let is_mask = |it: &&Value| it.as_str().is_some_and(|text| text.contains("REDACTED"));
        if cloud.iter().all(is_mask) && !fake.iter().all(|it| it.is_string()) {
            self.result.left_out = Some(Reason::ReplyCut);
            return;
        }
        let [cloud_types, fake_types] =
            [&cloud, &fake].map(|side| BTreeSet::from_iter(side.iter().map(|it| type_of(it))));
        if cloud_types.is_disjoint(&fake_types) {
            let [cloud, fake] =
                [cloud_types, fake_types].map(|types| Vec::from_iter(types).join(" or "));
            return self.other_type(path, &cloud, &fake);
        }
        self.tables(path, &cloud, &fake);
        let (cloud_items, fake_items) = (items_of(&cloud), items_of(&fake));
        match (cloud_items.is_empty(), fake_items.is_empty()) {
            (true, true) => {}
            (false, false) => self.values(&format!("{path}[]"), &cloud_items, &fake_items),
            _ => _ = self.result.left_out.get_or_insert(Reason::EmptyList),
        }
    }

    /// The items of two lists need not be the same objects. So a field counts as missing only if every table of one
    /// side has it, and none of the other.
    fn tables(&mut self, path: &str, cloud: &[&Value], fake: &[&Value]) {
        let [cloud, fake] =
            [cloud, fake].map(|side| Vec::from_iter(side.iter().filter_map(|it| it.as_object())));
        if cloud.is_empty() || fake.is_empty() {
            return;
        }
        let names = BTreeSet::from_iter(cloud.iter().chain(&fake).flat_map(|table| table.keys()));
        // Whether there is a next page depends on how many objects each side has.
        let is_next_page =
            re!(r"^(@odata\.nextLink|nextLink|next|[nN]ext_?(page_)?[tT]oken|Marker)$");
        for name in names
            .into_iter()
            .filter(|name| !is_next_page.is_match(name))
        {
            let [in_cloud, in_fake] = [&cloud, &fake].map(|tables| {
                let values = tables.iter().filter_map(|table| table.get(name));
                Vec::from_iter(values.filter(|value| !value.is_null()))
            });
            let dot = if path.is_empty() { "" } else { "." };
            let field = format!("{path}{dot}{}", (self.show)(name));
            match (in_cloud.len(), in_fake.len()) {
                (all, 0) if all == cloud.len() => self.add(Mismatch::Missing { field }),
                (0, all) if all == fake.len() => self.add(Mismatch::Extra { field }),
                (0, _) | (_, 0) => {}
                _ => self.values(&field, &in_cloud, &in_fake),
            }
        }
    }
}

fn items_of<'a>(values: &[&'a Value]) -> Vec<&'a Value> {
    let items = values.iter().filter_map(|it| it.as_array()).flatten();
    items.filter(|item| !item.is_null()).collect()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(_) => "list",
        Value::Object(_) => "table",
    }
}
