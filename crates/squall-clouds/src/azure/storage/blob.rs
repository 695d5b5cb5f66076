//! Block blobs, named `<account>/<container>/<name>`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::containers::Sort;
use super::lease::{self, LEASE};
use super::{HOST_SUFFIX, account, conditions, listing, operation};
use crate::azure::arm::id::segments;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Operation, Reply, Request, View};

pub(super) const BLOB: Kind<Blob> = Kind::new("azure.blob.blob");
/// Named `<blob>?snapshot=<time>`.
const SNAPSHOT: Kind<Blob> = Kind::new("azure.blob.snapshot");

/// The header that sets each property, and the one that a read shows it in.
const PROPERTIES: [(&str, &str); 8] = [
    ("x-ms-access-tier", "x-ms-access-tier"),
    ("x-ms-blob-cache-control", "cache-control"),
    ("x-ms-blob-content-disposition", "content-disposition"),
    ("x-ms-blob-content-encoding", "content-encoding"),
    ("x-ms-blob-content-language", "content-language"),
    ("x-ms-blob-content-md5", "content-md5"),
    ("x-ms-blob-type", "x-ms-blob-type"),
    ("x-ms-encryption-scope", "x-ms-encryption-scope"),
];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Blob {
    /// In base64.
    content: String,
    pub content_type: String,
    /// By the name of its header.
    pub metadata: BTreeMap<String, String>,
    /// By the header that a read shows it in.
    pub properties: BTreeMap<String, String>,
    #[serde(default)]
    pub created: String,
    pub modified: String,
    version: u64,
}

impl Blob {
    pub fn bytes(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.content).unwrap_or_default()
    }

    fn set_properties(&mut self, call: &Call<'_>) {
        for (sent_as, shown_as) in PROPERTIES {
            if let Some(value) = call.request.header(sent_as).filter(|it| !it.is_empty()) {
                self.properties
                    .insert(shown_as.to_owned(), value.to_owned());
            }
        }
    }

    pub fn etag(&self) -> String {
        format!("\"0x8D{:013X}\"", self.version)
    }

    fn tag(&self, reply: Reply) -> Reply {
        reply
            .with_header("etag", self.etag())
            .with_header("last-modified", &self.modified)
    }
}

pub(super) fn catalog() -> Catalog {
    let fields = [
        ("account", "account"),
        ("container", "container"),
        ("name", "blob"),
        ("content", "content"),
    ];
    let objects = [
        Object::new(BLOB).bookkeeping().given(&fields, put),
        Object::new(SNAPSHOT).bookkeeping(),
    ];
    Catalog::default().objects(objects).operations([
        Operation::new("azure.blob.ListBlobs", listing::list).route(format!(
            "GET *{HOST_SUFFIX}/{{container}}?restype=container&comp=list"
        )),
        operation("GetBlob", "GET", "", |call| read(call, true)),
        operation("GetBlobProperties", "HEAD", "", |call| read(call, false)),
        operation("GetBlobMetadata", "GET", "?comp=metadata", |call| {
            read(call, false)
        })
        .behind_stubs(),
        operation("PutBlob", "PUT", "", put),
        operation("SetBlobMetadata", "PUT", "?comp=metadata", set_metadata),
        operation(
            "SetBlobProperties",
            "PUT",
            "?comp=properties",
            set_properties,
        )
        .behind_stubs(),
        operation("SetBlobTier", "PUT", "?comp=tier", set_tier).behind_stubs(),
        operation("SnapshotBlob", "PUT", "?comp=snapshot", snapshot),
        operation("DeleteBlob", "DELETE", "", delete),
    ])
}

fn read(call: &mut Call<'_>, with_content: bool) -> Answer {
    let id = id(call)?;
    let blob = match call.maybe::<String>("snapshot")? {
        Some(time) => call.get(SNAPSHOT, &format!("{id}?snapshot={time}")),
        None => call.get(BLOB, &id),
    };
    let blob = blob.ok_or_else(not_found)?;
    lease::check(call, &id, false)?;
    conditions::check(call, Some(&blob))?;
    let mut reply = blob.tag(if with_content {
        content(call, blob.bytes())?
    } else {
        Reply::empty(200)
    });
    reply.headers.extend(blob.metadata);
    let mut reply = reply
        .with_header("content-type", blob.content_type)
        .with_header("x-ms-blob-type", "BlockBlob")
        .with_header("x-ms-access-tier", "Hot");
    reply.headers.extend(blob.properties);
    let lease = call.get(LEASE, &id);
    for (name, text) in lease::describe(call, lease.as_ref()) {
        reply = reply.with_header(&format!("x-ms-lease-{}", name.to_lowercase()), text);
    }
    Ok(reply)
}

/// All the bytes, or the range of them that the call asks for.
fn content(call: &Call<'_>, bytes: Vec<u8>) -> Answer {
    let header = call
        .request
        .header("x-ms-range")
        .or(call.request.header("range"));
    let range = header.and_then(|it| it.strip_prefix("bytes=")?.split_once('-'));
    let Some((Ok(first), last)) = range.map(|(first, last)| (first.parse::<usize>(), last)) else {
        return Ok(Reply::raw(200, bytes));
    };
    let length = bytes.len();
    let last = last
        .parse()
        .unwrap_or(usize::MAX)
        .min(length.saturating_sub(1));
    let Some(part) = bytes.get(first..=last).filter(|it| !it.is_empty()) else {
        let message = "The range specified is invalid for the current size of the resource.";
        return Err(Error::new(416, "InvalidRange", message));
    };
    Ok(Reply::raw(206, part.to_vec())
        .with_header("content-range", format!("bytes {first}-{last}/{length}")))
}

/// Replaces content and metadata. The lease stays.
fn put(call: &mut Call<'_>) -> Answer {
    let source = call.request.header("x-ms-copy-source");
    let source = source.map(|url| copy_source(call, url)).transpose()?;
    let id = id(call)?;
    let old = call.newest(BLOB, &id);
    lease::check(call, &id, true)?;
    conditions::check(call, old.as_ref())?;
    let old = old.unwrap_or_default();
    if let Some(source) = source {
        return Ok(copy(
            call,
            &id,
            Blob {
                created: old.created,
                version: old.version,
                ..source
            },
        ));
    }
    let content = match call.maybe::<String>("content")? {
        Some(given) if call.request.method.is_empty() => BASE64_STANDARD.encode(given),
        _ => BASE64_STANDARD.encode(&call.request.body),
    };
    let content_type = call
        .maybe("x-ms-blob-content-type")?
        .unwrap_or_else(|| "application/octet-stream".into());
    let mut blob = Blob {
        content,
        content_type,
        metadata: metadata(call),
        properties: BTreeMap::new(),
        ..old
    };
    blob.set_properties(call);
    Ok(save(call, &id, blob, 201))
}

/// The blob or the snapshot at a URL. Only those in the fake can be copied.
fn copy_source(call: &mut Call<'_>, url: &str) -> Result<Blob, Error> {
    let source = Request::new("GET", url);
    let Some(account) = source.host.strip_suffix(HOST_SUFFIX) else {
        return Err(call.unserved("only a blob can be the source of a copy"));
    };
    let id = format!("{account}/{}", segments(&source.path).join("/"));
    let found = match source
        .query_params()
        .get("snapshot")
        .and_then(|it| it.as_str())
    {
        Some(time) => call.reference(SNAPSHOT, &format!("{id}?snapshot={time}")),
        None => call.reference(BLOB, &id),
    };
    found.ok_or_else(|| {
        Error::new(
            404,
            "CannotVerifyCopySource",
            "The specified blob does not exist.",
        )
    })
}

/// A copy ends at once. It has its source's metadata, unless the call has some.
fn copy(call: &mut Call<'_>, id: &str, mut blob: Blob) -> Reply {
    let given = metadata(call);
    if !given.is_empty() {
        blob.metadata = given;
    }
    let progress = [
        ("x-ms-copy-id", call.uuid()),
        ("x-ms-copy-status", "success".to_owned()),
    ];
    let progress = progress.map(|(name, value)| (name.to_owned(), value));
    blob.properties.extend(progress.clone());
    blob.set_properties(call);
    let mut reply = save(call, id, blob, 202);
    reply.headers.extend(progress);
    reply
}

fn set_properties(call: &mut Call<'_>) -> Answer {
    let (id, mut blob) = load(call)?;
    lease::check(call, &id, true)?;
    conditions::check(call, Some(&blob))?;
    blob.content_type = call
        .maybe("x-ms-blob-content-type")?
        .unwrap_or(blob.content_type);
    blob.set_properties(call);
    Ok(save(call, &id, blob, 200))
}

/// Azure only accepts a move out of the archive, and takes hours over it. Here it is over at once.
fn set_tier(call: &mut Call<'_>) -> Answer {
    let (id, mut blob) = load(call)?;
    lease::check(call, &id, true)?;
    let is_archived = |blob: &Blob| {
        blob.properties
            .get("x-ms-access-tier")
            .is_some_and(|it| it == "Archive")
    };
    let was_archived = is_archived(&blob);
    blob.set_properties(call);
    call.put(BLOB, &id, &blob);
    Ok(Reply::empty(if was_archived && !is_archived(&blob) {
        202
    } else {
        200
    }))
}

fn set_metadata(call: &mut Call<'_>) -> Answer {
    let (id, blob) = load(call)?;
    lease::check(call, &id, true)?;
    conditions::check(call, Some(&blob))?;
    let blob = Blob {
        metadata: metadata(call),
        ..blob
    };
    Ok(save(call, &id, blob, 200))
}

fn snapshot(call: &mut Call<'_>) -> Answer {
    let ((id, blob), time) = (load(call)?, format!("{:.7}", call.now));
    lease::check(call, &id, false)?;
    conditions::check(call, Some(&blob))?;
    call.put(SNAPSHOT, &format!("{id}?snapshot={time}"), &blob);
    Ok(blob
        .tag(Reply::empty(201))
        .with_header("x-ms-snapshot", time))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (id, blob) = load(call)?;
    let snapshots = format!("{id}?snapshot=");
    if let Some(time) = call.maybe::<String>("snapshot")? {
        call.newest(SNAPSHOT, &format!("{snapshots}{time}"))
            .ok_or_else(not_found)?;
        call.delete(SNAPSHOT, &format!("{snapshots}{time}"));
        return Ok(Reply::empty(202));
    }
    lease::check(call, &id, true)?;
    conditions::check(call, Some(&blob))?;
    let which = call.maybe::<String>("x-ms-delete-snapshots")?;
    if which.is_none() && !call.scan(None, SNAPSHOT, &snapshots, |_| true).is_empty() {
        return Err(Error::new(
            409,
            "SnapshotsPresent",
            "This operation is not permitted because the blob has snapshots.",
        ));
    }
    if which.is_none_or(|which| which != "only") {
        call.delete(BLOB, &id);
        call.delete(LEASE, &id);
    }
    call.delete_all(SNAPSHOT, &snapshots, |_| true);
    Ok(Reply::empty(202))
}

/// Deletes the blobs whose ids start with `prefix`.
pub(super) fn remove_all(call: &mut Call<'_>, prefix: &str) {
    for kind in [BLOB.untyped(), SNAPSHOT.untyped(), LEASE.untyped()] {
        call.delete_all(kind, prefix, |_| true);
    }
}

/// The start of the ids of a container's blobs. Every container exists in an account that Resource Manager never had.
pub(super) fn container(call: &mut Call<'_>) -> Result<String, Error> {
    let name: String = call.param("container")?;
    if let Some((account, sort)) = account::managed(call)?.zip(Sort::of("blob")) {
        sort.read(call, Some(View::Reference), &account, &name)?;
    }
    Ok(format!("{}/{name}/", call.param::<String>("account")?))
}

fn id(call: &mut Call<'_>) -> Result<String, Error> {
    Ok(container(call)? + &call.param::<String>("blob")?)
}

/// The blob that the call names, as it really is.
pub(super) fn load(call: &mut Call<'_>) -> Result<(String, Blob), Error> {
    let id = id(call)?;
    call.get(BLOB, &id)
        .and(call.newest(BLOB, &id))
        .map(|blob| (id, blob))
        .ok_or_else(not_found)
}

fn metadata(call: &Call<'_>) -> BTreeMap<String, String> {
    let params = call.params.as_object().into_iter().flatten();
    let metadata = params.filter(|(name, _)| name.starts_with("x-ms-meta-"));
    metadata
        .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())))
        .collect()
}

/// Stores a blob as its next version.
fn save(call: &mut Call<'_>, id: &str, mut blob: Blob, status: u16) -> Reply {
    blob.version += 1;
    blob.modified = call.now.strftime("%a, %d %b %Y %T GMT").to_string();
    if blob.created.is_empty() {
        blob.created.clone_from(&blob.modified);
    }
    call.put(BLOB, id, &blob);
    lease::forget_ended(call, id);
    blob.tag(Reply::empty(status))
}

fn not_found() -> Error {
    Error::new(404, "BlobNotFound", "The specified blob does not exist.")
}
