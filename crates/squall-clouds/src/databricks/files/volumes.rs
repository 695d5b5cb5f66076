//! The Files API, for files in volumes. A folder exists wherever a file needs one.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::{Value, json};

use crate::databricks::{claim, invalid, op, required, text, unity};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, Resource, View};

pub(in crate::databricks) const VOLUME_FILE: Kind = Kind::new("databricks.files.file");

const MISSING: &str = "The file being accessed is not found.";

pub(super) fn catalog() -> Catalog {
    let route = |method: &str| format!("{method} /api/2.0/fs/files/{{*path}}");
    Catalog::default()
        .operations([
            op("files.UploadFile", &[&route("PUT")], upload).raw(),
            op("files.DownloadFile", &[&route("GET")], download),
            op("files.GetMetadata", &[&route("HEAD")], download),
            op("files.DeleteFile", &[&route("DELETE")], delete),
        ])
        .objects([Object::new(VOLUME_FILE).symptom("databricks.files", MISSING)])
        .resources([Resource::new("databricks_file", VOLUME_FILE, |it| {
            let id = text(&it["id"]);
            let place = split(&id).map(|(volume, rest)| format!("{volume}/{rest}"));
            vec![claim(VOLUME_FILE, place.unwrap_or(id))]
        })])
}

/// The full name of the volume in a path such as `/Volumes/a/b/c/d`, and the rest of the path.
fn split(path: &str) -> Option<(String, String)> {
    let parts = Vec::from_iter(path.split('/').filter(|part| !part.is_empty()));
    match parts.strip_prefix(&["Volumes"])?.split_at_checked(3)? {
        (_, []) => None,
        (volume, rest) => Some((volume.join(".").to_lowercase(), rest.join("/"))),
    }
}

/// The key of the file that a call names.
fn locate(call: &mut Call<'_>) -> Result<String, Error> {
    let path = required(call, "path")?;
    let (volume, rest) = split(&path)
        .ok_or_else(|| invalid(format!("Invalid path: /{path} is no file in a volume.")))?;
    unity::enter_metastore(call)?;
    unity::check_securable(call, "volume", &volume)?;
    Ok(format!("{}/{rest}", unity::key(call, &volume)))
}

fn load(call: &mut Call<'_>, view: Option<View>) -> Result<(String, Value), Error> {
    let key = locate(call)?;
    let file = call.read(view, VOLUME_FILE, &key);
    Ok((
        key,
        file.ok_or_else(|| Error::new(404, "NOT_FOUND", MISSING))?,
    ))
}

/// A file is overwritten unless the request says otherwise.
fn upload(call: &mut Call<'_>) -> Answer {
    let key = locate(call)?;
    let old = call.newest(VOLUME_FILE, &key);
    if old.is_some() && call.maybe("overwrite")? == Some(false) {
        return Err(Error::new(
            409,
            "ALREADY_EXISTS",
            "The file being created already exists.",
        ));
    }
    // Clients see a change by its date, which has whole seconds. A real upload is too slow for two to share one.
    let earliest = old
        .and_then(|it| it["modified"].as_i64())
        .map_or(0, |second| second + 1);
    let modified = call.now.as_second().max(earliest);
    let content = BASE64_STANDARD.encode(&call.request.body);
    call.put(
        VOLUME_FILE,
        &key,
        &json!({"content": content, "modified": modified}),
    );
    Ok(Reply::empty(204))
}

fn download(call: &mut Call<'_>) -> Answer {
    let (_, file) = load(call, Some(View::Get))?;
    let content = BASE64_STANDARD
        .decode(text(&file["content"]))
        .unwrap_or_default();
    let modified =
        Timestamp::from_second(file["modified"].as_i64().unwrap_or(0)).unwrap_or_default();
    let modified = DateTimePrinter::new().timestamp_to_rfc9110_string(&modified);
    let length = content.len().to_string();
    Ok(Reply::raw(200, content)
        .with_header("content-type", "application/octet-stream")
        .with_header("content-length", length)
        .with_header("last-modified", modified.unwrap_or_default()))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (key, _) = load(call, None)?;
    call.delete(VOLUME_FILE, &key);
    Ok(Reply::empty(204))
}
