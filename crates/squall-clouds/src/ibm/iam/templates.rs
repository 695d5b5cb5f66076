//! Templates of trusted profiles and of an account's settings. Each version is an object, under `template/version`.

use serde_json::Value;

use super::{IAM, declared};
use crate::ibm::declared::refuse;
use crate::ibm::{behind_stubs, optional, required};
use crate::table::{Refusal, Type, Verb};
use crate::{Answer, Call, Catalog, Error, Reply, View, fields};

/// Each kind of template: its noun, its name in operations and ids, its path, and the noun of its assignments.
const KINDS: [[&str; 4]; 2] = [
    [
        "profile_template",
        "ProfileTemplate",
        "/v1/profile_templates",
        "profile_assignment",
    ],
    [
        "settings_template",
        "SettingsTemplate",
        "/v1/account_settings_templates",
        "settings_assignment",
    ],
];

pub(super) fn catalog() -> Catalog {
    let operations = KINDS.into_iter().flat_map(|[noun, name, path, _]| {
        let commits = format!("POST {path}/{{template_id}}/versions/{{version}}/commit");
        [
            IAM.op(
                &format!("Create{name}"),
                &[&format!("POST {path}")],
                move |call| create(call, declared(noun), name),
            ),
            IAM.op(&format!("Commit{name}"), &[&commits], move |call| {
                commit(call, declared(noun))
            }),
        ]
    });
    behind_stubs(Catalog::default().operations(operations))
}

/// Makes the first version of a new template.
fn create(call: &mut Call<'_>, of: &Type, prefix: &str) -> Answer {
    let value = &required(call, "name")?;
    if !of
        .scan(call, None, "", |it| it["name"] == *value)
        .is_empty()
    {
        return Err(refuse(
            of,
            Refusal::Taken {
                field: "name",
                value,
            },
        ));
    }
    call.params["template_id"] = format!("{prefix}-{}", call.uuid()).into();
    of.answer(call, Verb::Create)
}

fn commit(call: &mut Call<'_>, of: &Type) -> Answer {
    let (place, (key, old)) = (of.place(call)?, of.find_to_change(call)?);
    let mut new = old.clone();
    new["committed"] = true.into();
    of.save(call, &place, Some((&key, &old)), new)?;
    Ok(Reply::empty(204))
}

fn versions(call: &mut Call<'_>, of: &Type, view: Option<View>) -> Vec<u64> {
    let id = optional(call, "template_id")
        .ok()
        .flatten()
        .unwrap_or_default();
    let found = of.scan(call, view, &format!("{id}/"), |_| true).into_iter();
    found.filter_map(|(_, it)| it["version"].as_u64()).collect()
}

/// The number of the next version of the template that the call names.
pub(super) fn next_version(call: &mut Call<'_>) -> u64 {
    let all = KINDS.map(|[noun, ..]| versions(call, declared(noun), None));
    all.iter()
        .flatten()
        .max()
        .map_or(1, |it| it.saturating_add(1))
}

/// A later version needs its template, and one that is committed never changes.
pub(super) fn check_version(
    call: &mut Call<'_>,
    of: &Type,
    old: Option<&Value>,
) -> Result<(), Error> {
    if call.op.ends_with("Version") && versions(call, of, Some(View::Reference)).is_empty() {
        return Err(of.missing(&of.kind, &required(call, "template_id")?));
    }
    match old.is_some_and(|it| it["committed"] == true) {
        true => Err(Error::new(
            400,
            "template_committed",
            "A committed version cannot be changed.",
        )),
        false => Ok(()),
    }
}

/// Only a committed version can be assigned.
pub(super) fn check_assignment(
    call: &mut Call<'_>,
    of: &Type,
    assignment: &Value,
) -> Result<(), Error> {
    let (templates, key) = (
        declared(fields::text(&of.row.extra, "template")),
        assigned(assignment),
    );
    match templates.read(call, Some(View::Reference), &key) {
        None => Err(templates.missing(&templates.kind, &key)),
        Some(version) if version["committed"] == true => Ok(()),
        Some(_) => Err(Error::new(
            400,
            "template_not_committed",
            format!("{key} is not committed."),
        )),
    }
}

/// A version that is assigned cannot be deleted.
pub(super) fn check_unassigned(
    call: &mut Call<'_>,
    of: &Type,
    version: &Value,
) -> Result<(), Error> {
    let id = &format!("{}/{}", fields::text(version, "id"), version["version"]);
    for assignments in KINDS.map(|[.., noun]| declared(noun)) {
        if !assignments
            .scan(call, None, "", |it| assigned(it) == *id)
            .is_empty()
        {
            return Err(refuse(
                of,
                Refusal::InUse {
                    id,
                    by: &assignments.kind,
                },
            ));
        }
    }
    Ok(())
}

/// The key of the version that an assignment names.
fn assigned(assignment: &Value) -> String {
    ["template_id", "template_version"]
        .map(|it| fields::plain(assignment, it))
        .join("/")
}
