//! DBFS. Only files are stored, and a folder exists while it holds one.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::databricks::{
    already_exists, claim, decode, done, invalid, key, not_found, number, op, required, text,
};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, Resource, View};

const FILE: Kind<File> = Kind::new("databricks.dbfs.file");

#[derive(Serialize, Deserialize)]
struct File {
    /// It is in base64.
    content: String,
    /// The stream that is writing it, until that is closed.
    handle: Option<u64>,
    modified_ms: i64,
}

impl File {
    fn bytes(&self) -> Vec<u8> {
        decode(&self.content).unwrap_or_default()
    }
}

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            op("dbfs.CreateFile", &["POST /api/2.0/dbfs/create"], create),
            op(
                "dbfs.AddBlock",
                &["POST /api/2.0/dbfs/add-block"],
                add_block,
            ),
            op("dbfs.CloseFile", &["POST /api/2.0/dbfs/close"], close),
            op("dbfs.PutFile", &["POST /api/2.0/dbfs/put"], put),
            op(
                "dbfs.GetStatus",
                &["GET /api/2.0/dbfs/get-status"],
                get_status,
            ),
            op("dbfs.ListFiles", &["GET /api/2.0/dbfs/list"], list),
            op("dbfs.ReadFile", &["GET /api/2.0/dbfs/read"], read),
            op("dbfs.DeleteFile", &["POST /api/2.0/dbfs/delete"], delete),
        ])
        .objects([Object::new(FILE)
            .given(
                &["path", "contents", "workspace_id"].map(|field| (field, field)),
                put,
            )
            .symptom("databricks.dbfs", "No file or directory exists on path")])
        .resources([Resource::new("databricks_dbfs_file", FILE, |it| {
            vec![claim(FILE, plain(&text(&it["id"])))]
        })])
        .data_sources(["databricks_dbfs_file", "databricks_dbfs_file_paths"])
}

/// `dbfs:/a/b/` and `/a/b` are both `a/b`.
fn plain(path: &str) -> String {
    let parts = path.trim_start_matches("dbfs:").split('/');
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("/")
}

fn path_of(call: &Call<'_>) -> Result<String, Error> {
    match required(call, "path")? {
        path if path.trim_start_matches("dbfs:").starts_with('/') => Ok(plain(&path)),
        path => Err(invalid(format!("Path must be absolute: {path}"))),
    }
}

fn no_such(path: &str) -> Error {
    not_found(format!("No file or directory exists on path /{path}."))
}

fn write(call: &mut Call<'_>, content: String, handle: Option<u64>) -> Result<(), Error> {
    let path = path_of(call)?;
    let is_taken = call.newest(FILE, &key(call, &path)).is_some();
    if is_taken && call.maybe("overwrite")? != Some(true) {
        return Err(already_exists(format!(
            "A file or directory already exists at the input path /{path}."
        )));
    }
    let file = File {
        content,
        handle,
        modified_ms: call.now.as_millisecond(),
    };
    call.put(FILE, &key(call, &path), &file);
    Ok(())
}

fn create(call: &mut Call<'_>) -> Answer {
    let handle = Some(number(call));
    write(call, String::new(), handle)?;
    Ok(Reply::ok(json!({"handle": handle})))
}

fn put(call: &mut Call<'_>) -> Answer {
    let content = call.maybe::<String>("contents")?.unwrap_or_default();
    decode(&content)?;
    write(call, content, None)?;
    done()
}

fn open_file(call: &mut Call<'_>) -> Result<(String, File), Error> {
    let handle = call.param::<u64>("handle")?;
    let found = call
        .scan(None, FILE, &key(call, ""), |it| it["handle"] == handle)
        .pop();
    found.ok_or_else(|| not_found(format!("The handle {handle} does not exist.")))
}

fn add_block(call: &mut Call<'_>) -> Answer {
    let (key, mut file) = open_file(call)?;
    let block = decode(&call.param::<String>("data")?)?;
    file.content = BASE64_STANDARD.encode([file.bytes(), block].concat());
    call.put(FILE, &key, &file);
    done()
}

fn close(call: &mut Call<'_>) -> Answer {
    let (key, file) = open_file(call)?;
    call.put(
        FILE,
        &key,
        &File {
            handle: None,
            ..file
        },
    );
    done()
}

fn status(path: &str, file: Option<&File>) -> Value {
    let size = file.map_or(0, |it| it.bytes().len());
    let modified = file.map_or(0, |it| it.modified_ms);
    json!({"path": format!("/{path}"), "is_dir": file.is_none(), "file_size": size, "modification_time": modified})
}

/// What the paths of the files in a folder start with.
fn inside(path: &str) -> String {
    if path.is_empty() {
        String::new()
    } else {
        format!("{path}/")
    }
}

/// The files and folders directly in a folder.
fn children(call: &mut Call<'_>, path: &str) -> Result<Vec<Value>, Error> {
    let prefix = key(call, &inside(path));
    let mut children = BTreeMap::new();
    for (id, file) in call.scan(Some(View::List), FILE, &prefix, |_| true) {
        let rest = &id[prefix.len()..];
        let (name, file) = rest
            .split_once('/')
            .map_or((rest, Some(&file)), |it| (it.0, None));
        children.insert(name.to_owned(), status(&(inside(path) + name), file));
    }
    match children.is_empty() && !path.is_empty() {
        true => Err(no_such(path)),
        false => Ok(children.into_values().collect()),
    }
}

fn get_status(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let file = call.get(FILE, &key(call, &path));
    if file.is_none() {
        children(call, &path)?;
    }
    Ok(Reply::ok(status(&path, file.as_ref())))
}

fn list(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let files = match call.get(FILE, &key(call, &path)) {
        Some(file) => vec![status(&path, Some(&file))],
        None => children(call, &path)?,
    };
    Ok(Reply::ok(json!({"files": files})))
}

fn read(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let file = call
        .get(FILE, &key(call, &path))
        .ok_or_else(|| no_such(&path))?;
    let offset = call.maybe("offset")?.unwrap_or(0);
    let length = call.maybe("length")?.unwrap_or(512 * 1024);
    let part = Vec::from_iter(file.bytes().into_iter().skip(offset).take(length));
    Ok(Reply::ok(
        json!({"bytes_read": part.len(), "data": BASE64_STANDARD.encode(part)}),
    ))
}

/// Deleting what is not there succeeds.
fn delete(call: &mut Call<'_>) -> Answer {
    let path = path_of(call)?;
    let below = key(call, &inside(&path));
    let is_full = !call.scan(None, FILE, &below, |_| true).is_empty();
    if is_full && call.maybe("recursive")? != Some(true) {
        return Err(Error::new(
            400,
            "IO_ERROR",
            format!("Directory /{path} is not empty."),
        ));
    }
    if call.newest(FILE, &key(call, &path)).is_some() {
        call.delete(FILE, &key(call, &path));
    }
    call.delete_all(FILE, &below, |_| true);
    done()
}
