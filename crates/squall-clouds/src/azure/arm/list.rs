//! Lists, with `$filter` and paging.

use serde_json::{Value, json};

use super::facts::Facts;
use super::id::{KIND_PREFIX, ResourceId};
use super::{HOST, SINGLE_NAME, authorization, checks, resources, stored, subscription, target};
use crate::fields::text;
use crate::{Answer, Call, Error, Kind, Reply, View};

const PAGE_SIZE: usize = 1000;
const SKIP_TOKEN: &str = "$skiptoken";
/// The collection that holds the resources of every type.
const EVERYTHING: &str = "Microsoft.Resources/resources";

/// The target is a member of the collection, with an empty name.
pub fn list(call: &mut Call<'_>) -> Answer {
    let any = target(call)?;
    let facts = Facts::of(call, &any.type_name);
    if let Some(parent) = any.parent() {
        if facts.single {
            return resources::show(call, &parent.child(any.collection(), SINGLE_NAME));
        }
        // A read such as `instanceView` has the form of a list.
        let parent_facts = Facts::of(call, &parent.type_name);
        if let Some(template) = parent_facts.action(any.collection()) {
            return resources::reply_from(call, &parent, template);
        }
        let is_in_group = !parent.name_of("resourceGroups").is_empty();
        if is_in_group && stored::find(call, Some(View::List), &parent).is_none() {
            return Err(resources::not_found(call, &parent));
        }
    }
    let filter = Filter::of(call)?;
    let mut found = members(call, &any, &facts, &filter)?;
    let mut page = page(call, &facts, &mut found)?;
    for resource in &mut found {
        if let Some(id) = ResourceId::parse(text(resource, "id")) {
            stored::add_inline_children(call, Some(View::List), &id, &facts, resource);
        }
    }
    page["value"] = found.into();
    Ok(Reply::ok(page))
}

fn members(
    call: &mut Call<'_>,
    any: &ResourceId,
    facts: &Facts,
    filter: &Filter,
) -> Result<Vec<Value>, Error> {
    let view = Some(View::List);
    let scope = any
        .parent()
        .map(|parent| format!("{}/", parent.key()))
        .unwrap_or_default();
    let scan = |call: &mut Call<'_>, kind: &str, prefix: &str, wanted: &dyn Fn(&Value) -> bool| {
        let found = call.scan(view, Kind::new(kind), prefix, |it| {
            filter.accepts(it) && wanted(it)
        });
        Vec::<Value>::from_iter(found.into_iter().map(|(_, resource)| resource))
    };
    if any.is(EVERYTHING) {
        let is_tracked = |resource: &Value| {
            let id = ResourceId::parse(text(resource, "id"));
            resource["location"].is_string()
                && id.is_some_and(|id| id.is_top_level() && !id.is(checks::GROUP))
        };
        let kinds = call.kinds(KIND_PREFIX).into_iter();
        let mut found =
            Vec::from_iter(kinds.flat_map(|kind| scan(call, &kind, &scope, &is_tracked)));
        // This list shows only what every type has.
        for fields in found.iter_mut().filter_map(Value::as_object_mut) {
            fields.retain(|name, _| name != "properties" && name != "etag");
        }
        return Ok(found);
    }
    if any.is(authorization::ASSIGNMENT) {
        let applies = |assignment: &Value| {
            let own = format!(
                "{}/",
                text(assignment, "properties.scope")
                    .trim_matches('/')
                    .to_lowercase()
            );
            scope.starts_with(&own) || !filter.at_scope && own.starts_with(&scope)
        };
        return Ok(scan(call, &any.kind(), "", &applies));
    }

    let prefix = if any.is(authorization::DEFINITION) {
        ""
    } else {
        &scope
    };
    let mut found = scan(call, &any.kind(), prefix, &|_| true);
    let mut unwritten = subscription::builtins(any);
    unwritten.extend(authorization::builtins(any, filter.value_of("roleName")));
    if let Some(parent) = any.parent().filter(|_| !any.is_top_level()) {
        unwritten.extend(stored::listed_in_parent(call, view, any));
        for name in facts.listed_from_start() {
            let id = parent.child(any.collection(), name);
            if !stored::ever_existed(call, &id) {
                unwritten.extend(stored::find(call, view, &id));
            }
        }
    }
    if !facts.known && unwritten.is_empty() && call.kinds(&any.kind()).is_empty() {
        return Err(call.unserved(format!(
            "what {} lists is not known; give it in an `azure.type`",
            any.type_name
        )));
    }
    found.extend(unwritten.into_iter().filter(|it| filter.accepts(it)));
    Ok(found)
}

/// Cuts a list down to the page that is asked for, and returns a table with the link to the next.
fn page(call: &Call<'_>, facts: &Facts, found: &mut Vec<Value>) -> Result<Value, Error> {
    let size = call
        .maybe("$top")?
        .or(facts.page_size)
        .unwrap_or(PAGE_SIZE)
        .max(1);
    let skipped = call
        .maybe::<usize>(SKIP_TOKEN)?
        .unwrap_or(0)
        .min(found.len());
    found.drain(..skipped);
    if found.len() <= size {
        return Ok(json!({}));
    }
    found.truncate(size);
    let kept = form_urlencoded::parse(call.request.query.as_bytes())
        .filter(|(name, _)| name != SKIP_TOKEN);
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(kept)
        .append_pair(SKIP_TOKEN, &(skipped + size).to_string())
        .finish();
    Ok(json!({"nextLink": format!("https://{HOST}{}?{query}", call.request.path)}))
}

/// The part of OData that clients use here: `atScope()` and `FIELD eq 'TEXT'`, joined by `and`.
#[derive(Default)]
struct Filter {
    at_scope: bool,
    equal: Vec<(String, String)>,
}

impl Filter {
    fn of(call: &mut Call<'_>) -> Result<Self, Error> {
        let source = call.maybe::<String>("$filter")?.unwrap_or_default();
        let mut filter = Self::default();
        let mut rest = source.trim();
        while !rest.is_empty() {
            let Some(after) = filter.read_clause(rest) else {
                return Err(call.unserved(format!("the filter `{source}` is not understood")));
            };
            rest = after.trim_start();
            rest = rest.strip_prefix("and ").unwrap_or(rest);
        }
        Ok(filter)
    }

    /// Takes in the clause that starts a text, and returns what follows it.
    fn read_clause<'a>(&mut self, source: &'a str) -> Option<&'a str> {
        if let Some(after) = source.strip_prefix("atScope()") {
            self.at_scope = true;
            return Some(after);
        }
        let (field, rest) = source.split_once(" eq '")?;
        let (value, after) = rest.split_once('\'')?;
        let field = match field {
            "resourceType" => "type",
            "tagName" | "tagValue" => field,
            _ if field.contains([' ', '(']) || field.starts_with("tag") => return None,
            _ => field,
        };
        self.equal.push((field.replace('/', "."), value.to_owned()));
        Some(after)
    }

    fn value_of(&self, field: &str) -> Option<&str> {
        let clause = self.equal.iter().find(|(name, _)| name == field);
        clause.map(|(_, value)| value.as_str())
    }

    fn accepts(&self, resource: &Value) -> bool {
        let has_tag = |name: &str| {
            let mut tags = resource["tags"].as_object().into_iter().flatten();
            let wanted = self.value_of("tagValue");
            tags.any(|(own, value)| {
                own.eq_ignore_ascii_case(name) && wanted.is_none_or(|it| value == it)
            })
        };
        let mut others = self
            .equal
            .iter()
            .filter(|(field, _)| !field.starts_with("tag"));
        self.value_of("tagName").is_none_or(has_tag)
            && others.all(|(field, wanted)| {
                let places = [resource, &resource["properties"]];
                places
                    .iter()
                    .any(|place| text(place, field).eq_ignore_ascii_case(wanted))
            })
    }
}
