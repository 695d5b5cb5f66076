//! A workspace's tree of directories, notebooks and files.

use serde_json::{Value, json};

use super::{
    already_exists, caller_of, claim, decode, done, fixed_number, invalid, key, not_found, number,
    one_of, op, permissions, pick, repos, required, text,
};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View};

pub(super) const DIRECTORY: Kind = Kind::new("databricks.workspace.directory");
pub(super) const NOTEBOOK: Kind = Kind::new("databricks.workspace.notebook");
pub(super) const FILE: Kind = Kind::new("databricks.workspace.file");

/// The first line of a notebook's source has this in a comment.
const NOTEBOOK_MARK: &str = "Databricks notebook source";

const FORMATS: [&str; 7] = [
    "AUTO",
    "DBC",
    "HTML",
    "JUPYTER",
    "RAW",
    "R_MARKDOWN",
    "SOURCE",
];

/// What every workspace starts with, besides the caller's home. Paths are kept without their first slash.
const ROOTS: [&str; 4] = ["", "Repos", "Shared", "Users"];

pub(super) fn catalog() -> Catalog {
    let missing = "Path (*) doesn't exist";
    Catalog::default()
        .operations([
            op(
                "workspace.MakeDirectories",
                &["POST /api/2.0/workspace/mkdirs"],
                make_directories,
            ),
            op(
                "workspace.ImportObject",
                &["POST /api/2.0/workspace/import"],
                import,
            ),
            op(
                "workspace.ExportObject",
                &["GET /api/2.0/workspace/export"],
                export,
            ),
            op(
                "workspace.GetStatus",
                &["GET /api/2.0/workspace/get-status"],
                get_status,
            ),
            op(
                "workspace.ListObjects",
                &["GET /api/2.0/workspace/list"],
                list,
            ),
            op(
                "workspace.DeleteObject",
                &["POST /api/2.0/workspace/delete"],
                delete,
            ),
            op(
                "workspace.CreateHomeFolder",
                &["PUT /api/2.0/workspace/user/{id}/homefolder"],
                make_home,
            )
            .behind_stubs(),
        ])
        .objects([
            Object::new(FILE).symptom(
                "databricks.workspace.GetStatus",
                &format!("workspace file: {missing}"),
            ),
            Object::new(DIRECTORY)
                .given(
                    &[("path", "path"), ("workspace_id", "workspace_id")],
                    make_directories,
                )
                .symptom(
                    "databricks.workspace.GetStatus",
                    &format!("directory: {missing}"),
                )
                .symptom(
                    "databricks.workspace.GetStatus",
                    &format!("cannot load path *: {missing}"),
                )
                .symptom(
                    "databricks.workspace.ImportObject",
                    "The parent folder (*) does not exist",
                ),
            Object::new(NOTEBOOK)
                .given(
                    &[
                        ("path", "path"),
                        ("language", "language"),
                        ("workspace_id", "workspace_id"),
                    ],
                    give_notebook,
                )
                .symptom(
                    "databricks.workspace.GetStatus",
                    &format!("notebook: {missing}"),
                ),
        ])
        .resources([
            Resource::new("databricks_directory", DIRECTORY, |it| {
                claims(DIRECTORY, it)
            }),
            Resource::new("databricks_notebook", NOTEBOOK, |it| claims(NOTEBOOK, it)),
            Resource::new("databricks_workspace_file", FILE, |it| claims(FILE, it)),
        ])
        .data_sources([
            "databricks_directory",
            "databricks_notebook",
            "databricks_notebook_paths",
        ])
}

fn claims(kind: Kind<'_>, attributes: &Value) -> Vec<Claim> {
    let path = plain(&text(&attributes["id"]));
    // Homes and the roots are there without being stored.
    let built_in = ROOTS.contains(&path.as_str()) || parent(&path) == "Users";
    vec![if built_in {
        claim(kind, path).if_it_exists()
    } else {
        claim(kind, path)
    }]
}

/// `/Workspace/Shared/a/` and `/Shared/a` are both `Shared/a`.
pub(super) fn plain(path: &str) -> String {
    let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
    parts
        .strip_prefix(&["Workspace"])
        .unwrap_or(&parts)
        .join("/")
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn path_of(call: &Call<'_>) -> Result<String, Error> {
    match required(call, "path")? {
        path if path.len() > 4096 => Err(invalid("Path is longer than 4096 characters.")),
        path if path.starts_with('/') => Ok(plain(&path)),
        path => Err(invalid(format!("Path ({path}) doesn't start with '/'"))),
    }
}

fn no_such(path: &str) -> Error {
    not_found(format!("Path (/{path}) doesn't exist."))
}

fn directory(path: &str, id: u64) -> Value {
    json!({"object_type": "DIRECTORY", "object_id": id, "path": format!("/{path}")})
}

/// The directories that are there from the start.
pub(super) fn built_in(call: &Call<'_>) -> Vec<Value> {
    let home = format!("Users/{}", caller_of(call));
    ROOTS
        .iter()
        .chain([&home.as_str()])
        .map(|path| {
            directory(
                path,
                if path.is_empty() {
                    0
                } else {
                    fixed_number(path)
                },
            )
        })
        .collect()
}

fn find_built_in(call: &Call<'_>, path: &str) -> Option<Value> {
    built_in(call)
        .into_iter()
        .find(|it| it["path"] == format!("/{path}"))
}

pub(super) fn find(call: &mut Call<'_>, view: Option<View>, path: &str) -> Option<Value> {
    let id = key(call, path);
    let kinds = [FILE, NOTEBOOK, DIRECTORY];
    let living = kinds
        .into_iter()
        .find(|kind| call.ever_existed(*kind, &id) && call.newest(*kind, &id).is_some());
    let kind = living.or_else(|| kinds.into_iter().find(|kind| call.ever_existed(*kind, &id)));
    find_built_in(call, path)
        .or_else(|| call.read(view, kind.unwrap_or(DIRECTORY), &id))
        .or_else(|| Some(repos::in_tree(call, view, |it| it == path).pop()?.1))
}

fn is_folder(object: &Value) -> bool {
    object["object_type"] == "DIRECTORY" || object["object_type"] == "REPO"
}

fn kind_of(object: &Value) -> Kind<'static> {
    match object["object_type"].as_str() {
        Some("DIRECTORY") => DIRECTORY,
        Some("FILE") => FILE,
        Some("REPO") => Kind::new(repos::REPO),
        _ => NOTEBOOK,
    }
}

/// Refuses a new object whose folder is not visible.
pub(super) fn check_parent(call: &mut Call<'_>, path: &str) -> Result<(), Error> {
    let parent = parent(path);
    match find(call, Some(View::Reference), parent) {
        Some(found) if is_folder(&found) => Ok(()),
        _ => Err(not_found(format!(
            "The parent folder (/{parent}) does not exist."
        ))),
    }
}

/// Makes a directory and those above it. Only the last can be an orphan, and only if it is `wanted` for itself.
pub(super) fn make(call: &mut Call<'_>, path: &str, wanted: bool) -> Result<(), Error> {
    for (end, _) in path.match_indices('/').chain([(path.len(), "")]) {
        let part = &path[..end];
        match find(call, None, part) {
            Some(found) if is_folder(&found) => {}
            Some(_) => {
                return Err(already_exists(format!(
                    "Path (/{part}) already exists and is not a directory."
                )));
            }
            None => {
                let made = directory(part, number(call));
                let put = if wanted && part == path {
                    Call::put
                } else {
                    Call::put_implicit
                };
                put(call, DIRECTORY, &key(call, part), &made);
            }
        }
    }
    Ok(())
}

fn make_directories(call: &mut Call<'_>) -> Answer {
    // The provider also makes the parents of these with this call, and never means to own or delete them.
    let agent = call.request.header("user-agent").unwrap_or_default();
    let children = [
        "resource/notebook",
        "resource/repo",
        "resource/workspace_file",
    ];
    let is_parent = children.iter().any(|child| agent.contains(child));
    make(call, &path_of(call)?, !is_parent)?;
    done()
}

fn make_home(call: &mut Call<'_>) -> Answer {
    let name = required(call, "user.username")?.to_lowercase();
    make(call, &plain(&format!("Users/{name}")), false)?;
    done()
}

fn give_notebook(call: &mut Call<'_>) -> Answer {
    make(call, parent(&path_of(call)?), false)?;
    call.default_param("language", "PYTHON");
    import(call)
}

/// The language of an import that is a notebook. Any other is a file.
fn language_of(call: &Call<'_>, format: &str, content: &[u8]) -> Result<Option<String>, Error> {
    let first_line = content
        .split(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    let language = match format {
        "RAW" => return Ok(None),
        "AUTO" if !String::from_utf8_lossy(first_line).contains(NOTEBOOK_MARK) => return Ok(None),
        "SOURCE" => required(call, "language")?,
        _ => call.maybe("language")?.unwrap_or("PYTHON".to_owned()),
    };
    one_of("language", language, &["PYTHON", "R", "SCALA", "SQL"]).map(Some)
}

fn import(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let content = call.maybe::<String>("content")?.unwrap_or_default();
    let format = call.maybe("format")?.unwrap_or("SOURCE".to_owned());
    let format = one_of("format", format, &FORMATS)?;
    let bytes = decode(&content)?;
    let mut object = match language_of(call, &format, &bytes)? {
        Some(language) => {
            json!({"object_type": "NOTEBOOK", "language": language, "format": format})
        }
        None => json!({"object_type": "FILE", "size": bytes.len()}),
    };
    check_parent(call, &path)?;
    let overwrite = call.maybe("overwrite")? == Some(true);
    object["object_id"] = match find(call, None, &path) {
        None => number(call).into(),
        Some(old) if overwrite && old["object_type"] == object["object_type"] => {
            old["object_id"].clone()
        }
        Some(_) => return Err(already_exists(format!("Path (/{path}) already exists."))),
    };
    object["path"] = format!("/{path}").into();
    object["content"] = content.into();
    call.put(kind_of(&object), &key(call, &path), &object);
    Ok(Reply::ok(json!({"object_id": object["object_id"]})))
}

/// An object comes back as it was imported. A notebook is not converted to another format.
fn export(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let object = find(call, Some(View::Get), &path).ok_or_else(|| no_such(&path))?;
    if is_folder(&object) {
        return Err(call.unserved("it cannot export a folder"));
    }
    let asked = call.maybe("format")?.unwrap_or("AUTO".to_owned());
    let asked = one_of("format", asked, &FORMATS)?;
    let stored = text(&object["format"]).replace("AUTO", "SOURCE");
    if asked != "AUTO" && !stored.is_empty() && asked != stored {
        return Err(call.unserved(format!(
            "it cannot convert a notebook from {stored} to {asked}"
        )));
    }
    Ok(match call.maybe("direct_download")? {
        Some(true) => Reply::raw(200, decode(&text(&object["content"]))?),
        _ => Reply::ok(json!({"content": object["content"]})),
    })
}

fn status(object: &Value) -> Value {
    pick(
        object,
        &["object_type", "object_id", "path", "language", "size"],
    )
    .into()
}

fn get_status(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let mut status = status(&find(call, Some(View::Get), &path).ok_or_else(|| no_such(&path))?);
    // A client that asks under `/Workspace` is answered under it.
    status["path"] = required(call, "path")?.into();
    Ok(Reply::ok(status))
}

fn list(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let found = find(call, Some(View::Get), &path).ok_or_else(|| no_such(&path))?;
    let is_child = |it: &Value| it["path"] != "/" && parent(&plain(&text(&it["path"]))) == path;
    let mut objects: Vec<_> = built_in(call).into_iter().filter(is_child).collect();
    for kind in [DIRECTORY, NOTEBOOK, FILE] {
        objects.extend(
            call.scan(Some(View::List), kind, &key(call, &path), is_child)
                .iter()
                .map(|(_, it)| status(it)),
        );
    }
    let repos = repos::in_tree(call, Some(View::List), |it| parent(it) == path);
    objects.extend(repos.into_iter().map(|(_, repo)| repo));
    objects.extend((!is_folder(&found)).then(|| status(&found)));
    Ok(Reply::ok(json!({"objects": objects})))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    if find_built_in(call, &path).is_some() {
        return Err(Error::new(
            400,
            "DIRECTORY_PROTECTED",
            format!("Folder (/{path}) is protected"),
        ));
    }
    let found = find(call, None, &path).ok_or_else(|| no_such(&path))?;
    let mut doomed = Vec::new();
    if found["object_type"] != "REPO" {
        doomed.push((kind_of(&found), (key(call, &path), found)));
    }
    let repos = repos::in_tree(call, None, |it| {
        format!("{it}/").starts_with(&format!("{path}/"))
    });
    doomed.extend(repos.into_iter().map(|repo| (kind_of(&repo.1), repo)));
    for kind in [DIRECTORY, NOTEBOOK, FILE] {
        let below = call.scan(None, kind, &key(call, &format!("{path}/")), |_| true);
        doomed.extend(below.into_iter().map(|found| (kind, found)));
    }
    if doomed.len() > 1 && call.maybe("recursive")? != Some(true) {
        return Err(Error::new(
            400,
            "DIRECTORY_NOT_EMPTY",
            format!("Folder (/{path}) is not empty"),
        ));
    }
    for (kind, (id, object)) in doomed {
        call.delete(kind, &id);
        permissions::forget(call, kind, &text(&object["object_id"]));
    }
    done()
}
