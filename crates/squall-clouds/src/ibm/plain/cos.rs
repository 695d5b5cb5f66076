//! The S3 API of Object Storage, for buckets and their settings. A bucket holds no objects here.

use quick_xml::escape::escape;
use quick_xml::events::Event;
use serde_json::{Value, json};

use super::TYPES;
use crate::ibm::{Service, behind_stubs, instances, required};
use crate::table::Type;
use crate::{Answer, Call, Catalog, Error, Operation, Problem, Reply, View, fields};

pub(super) const CONFIGURATION: Service =
    Service("cos", &["config.*cloud-object-storage.cloud.ibm.com/v1"]);
const S3: Service = Service("cos", &["s3.*.cloud-object-storage.appdomain.cloud"]);

/// A document that a bucket keeps as it was sent.
struct Setting {
    name: &'static str,
    /// The word in the query that asks for it.
    word: &'static str,
    /// What a bucket without one answers: an empty document with this root, or a 404 with this code and message.
    unset: Result<&'static str, (&'static str, &'static str)>,
}

const SETTINGS: [Setting; 6] = [
    Setting {
        name: "Lifecycle",
        word: "lifecycle",
        unset: Err((
            "NoSuchLifecycleConfiguration",
            "The lifecycle configuration does not exist",
        )),
    },
    Setting {
        name: "ObjectLock",
        word: "object-lock",
        unset: Err((
            "ObjectLockConfigurationNotFoundError",
            "Object Lock configuration does not exist for this bucket",
        )),
    },
    Setting {
        name: "Protection",
        word: "protection",
        unset: Ok("ProtectionConfiguration"),
    },
    Setting {
        name: "Replication",
        word: "replication",
        unset: Err((
            "ReplicationConfigurationNotFoundError",
            "The replication configuration was not found",
        )),
    },
    Setting {
        name: "Versioning",
        word: "versioning",
        unset: Ok("VersioningConfiguration"),
    },
    Setting {
        name: "Website",
        word: "website",
        unset: Err((
            "NoSuchWebsiteConfiguration",
            "The specified bucket does not have a website configuration",
        )),
    },
];

pub(super) fn catalog() -> Catalog {
    let operations = [
        S3.op("CreateBucket", &["PUT /{bucket}"], create),
        S3.op("HeadBucket", &["HEAD /{bucket}"], head),
        S3.op(
            "GetBucketLocation",
            &["GET /{bucket}?location"],
            get_location,
        ),
        S3.op("ListBuckets", &["GET /"], list),
        S3.op("DeleteBucket", &["DELETE /{bucket}"], delete),
    ];
    let operations = operations
        .into_iter()
        .chain(SETTINGS.iter().flat_map(Setting::operations));
    behind_stubs(Catalog::default().operations(operations.map(Operation::raw)))
}

/// Whether this operation, or this address of one that is not served, is the S3 API's.
pub(in crate::ibm) fn is_s3(op: &str) -> bool {
    (op.starts_with("ibm.cos.") && !op.ends_with("Config"))
        || op.contains("cloud-object-storage.appdomain.cloud/")
}

/// An element with this text, in which XML cannot have control characters.
pub(in crate::ibm) fn element(name: &str, text: &str) -> String {
    format!(
        "<{name}>{}</{name}>",
        escape(text.replace(char::is_control, "\u{fffd}"))
    )
}

fn buckets() -> &'static Type {
    TYPES.get("ibm.cos.bucket")
}

fn xml(document: String) -> Answer {
    Ok(Reply::raw(200, document).with_header("content-type", "application/xml"))
}

/// Checks that the body is XML, and returns the text of the first element with this name.
fn text_of(call: &Call<'_>, name: &str) -> Result<Option<String>, Error> {
    let malformed = |why: quick_xml::Error| call.error(Problem::Malformed(why.to_string()));
    let body = String::from_utf8_lossy(&call.request.body);
    let mut reader = quick_xml::Reader::from_str(&body);
    let (mut found, mut is_inside) = (None, false);
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(start) => is_inside = start.name().as_ref() == name,
            Event::Text(text) if is_inside => _ = found.get_or_insert(text.to_string()),
            Event::Eof => return Ok(found),
            _ => is_inside = false,
        }
    }
}

/// A word in the query asks for a part of the bucket, and such a call must not be taken for one about the whole.
fn check_whole(call: &mut Call<'_>) -> Result<(), Error> {
    match call.request.query_params().keys().next() {
        Some(word) => Err(call.unserved(format!("it does not honour `{word}`"))),
        None => Ok(()),
    }
}

fn create(call: &mut Call<'_>) -> Answer {
    check_whole(call)?;
    let mut bucket = json!({
        "name": required(call, "bucket")?, "service_instance_id": instances::guid(&required(call, "instance")?),
        "location": text_of(call, "LocationConstraint")?,
        "root_key": call.request.header("ibm-sse-kp-customer-root-key-crn"),
    });
    if call.request.header("x-amz-bucket-object-lock-enabled") == Some("true") {
        let lock = "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled></ObjectLockConfiguration>";
        bucket["squall_settings"] = json!({"object-lock": lock});
    }
    buckets().create(call, bucket)?;
    Ok(Reply::empty(200))
}

fn head(call: &mut Call<'_>) -> Answer {
    let (_, bucket) = buckets().find(call, Some(View::Get))?;
    let reply = Reply::empty(200).with_header(
        "ibm-sse-kp-enabled",
        bucket["root_key"].is_string().to_string(),
    );
    Ok(match bucket["root_key"].as_str() {
        Some(key) => reply.with_header("ibm-sse-kp-customer-root-key-crn", key),
        None => reply,
    })
}

fn get_location(call: &mut Call<'_>) -> Answer {
    let (_, bucket) = buckets().find(call, Some(View::Get))?;
    xml(element(
        "LocationConstraint",
        fields::text(&bucket, "location"),
    ))
}

fn list(call: &mut Call<'_>) -> Answer {
    if let Some(word) = call
        .request
        .query_params()
        .keys()
        .find(|it| *it != "extended")
    {
        return Err(call.unserved(format!("it does not honour `{word}`")));
    }
    let instance = instances::guid(&required(call, "instance")?).to_owned();
    let found = buckets().scan(call, Some(View::List), "", |it| {
        it["service_instance_id"] == instance
    });
    let shown = found.iter().map(|(_, bucket)| {
        let parts = [
            ("Name", "name"),
            ("CreationDate", "time_created"),
            ("LocationConstraint", "location"),
        ];
        let parts = parts.map(|(name, field)| element(name, fields::text(bucket, field)));
        format!("<Bucket>{}</Bucket>", parts.concat())
    });
    let shown = String::from_iter(shown);
    xml(format!(
        "<ListAllMyBucketsResult><IsTruncated>false</IsTruncated><Buckets>{shown}</Buckets></ListAllMyBucketsResult>"
    ))
}

fn delete(call: &mut Call<'_>) -> Answer {
    check_whole(call)?;
    let (key, bucket) = buckets().find_to_change(call)?;
    buckets().delete(call, &key, &bucket)?;
    Ok(Reply::empty(204))
}

impl Setting {
    fn operations(&'static self) -> [Operation; 3] {
        let operation = |verb: &str, handler: fn(&Self, &mut Call<'_>) -> Answer| {
            let route = format!("{} /{{bucket}}?{}", verb.to_uppercase(), self.word);
            S3.op(
                &format!("{verb}Bucket{}", self.name),
                &[&route],
                move |call| handler(self, call),
            )
        };
        [
            operation("Get", Self::get),
            operation("Put", Self::put),
            operation("Delete", Self::delete),
        ]
    }

    fn get(&self, call: &mut Call<'_>) -> Answer {
        let (_, bucket) = buckets().find(call, Some(View::Get))?;
        match (bucket["squall_settings"][self.word].as_str(), self.unset) {
            (Some(document), _) => xml(document.to_owned()),
            (None, Ok(root)) => xml(format!("<{root}/>")),
            (None, Err((code, message))) => Err(Error::new(404, code, message)),
        }
    }

    fn put(&self, call: &mut Call<'_>) -> Answer {
        text_of(call, "")?;
        self.store(call, String::from_utf8_lossy(&call.request.body).into())?;
        Ok(Reply::empty(200))
    }

    fn delete(&self, call: &mut Call<'_>) -> Answer {
        self.store(call, Value::Null)?;
        Ok(Reply::empty(204))
    }

    fn store(&self, call: &mut Call<'_>, document: Value) -> Result<(), Error> {
        let (key, mut bucket) = buckets().find_to_change(call)?;
        fields::set(
            &mut bucket,
            &format!("squall_settings.{}", self.word),
            document,
        );
        call.put(buckets().stored(), &key, &bucket);
        Ok(())
    }
}
