//! Containers, file systems, queues, shares and tables. Each is the same object that Resource Manager serves.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::{account, route};
use crate::azure::arm::facts::Facts;
use crate::azure::arm::id::{ResourceId, short_type};
use crate::azure::arm::{resources, stored};
use crate::fields::merge;
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Reply, View};

/// What a storage service keeps its data in.
pub struct Sort {
    /// The second part of its host.
    pub service: &'static str,
    noun: &'static str,
    /// Its parent and its collection in Resource Manager.
    place: [&'static str; 2],
    /// The routes that create, read and delete one.
    routes: [&'static str; 3],
    /// The statuses of a create and of a delete.
    statuses: [u16; 2],
    /// The operations that change one, each with its route and its status.
    updates: &'static [(&'static str, &'static str, u16)],
}

pub static SORTS: [Sort; 5] = [
    Sort {
        service: "blob",
        noun: "Container",
        place: ["blobServices", "containers"],
        routes: [
            "PUT /{name}?restype=container",
            "GET /{name}?restype=container",
            "DELETE /{name}?restype=container",
        ],
        statuses: [201, 202],
        updates: &[
            (
                "SetContainerMetadata",
                "PUT /{name}?restype=container&comp=metadata",
                200,
            ),
            (
                "SetContainerAcl",
                "PUT /{name}?restype=container&comp=acl",
                200,
            ),
        ],
    },
    Sort {
        service: "dfs",
        noun: "Filesystem",
        place: ["blobServices", "containers"],
        routes: [
            "PUT /{name}?resource=filesystem",
            "HEAD /{name}?resource=filesystem",
            "DELETE /{name}?resource=filesystem",
        ],
        statuses: [201, 202],
        updates: &[(
            "SetFilesystemMetadata",
            "PATCH /{name}?resource=filesystem",
            200,
        )],
    },
    Sort {
        service: "queue",
        noun: "Queue",
        place: ["queueServices", "queues"],
        routes: ["PUT /{name}", "GET /{name}?comp=metadata", "DELETE /{name}"],
        statuses: [201, 204],
        updates: &[("SetQueueMetadata", "PUT /{name}?comp=metadata", 204)],
    },
    Sort {
        service: "file",
        noun: "Share",
        place: ["fileServices", "shares"],
        routes: [
            "PUT /{name}?restype=share",
            "GET /{name}?restype=share",
            "DELETE /{name}?restype=share",
        ],
        statuses: [201, 202],
        updates: &[
            (
                "SetShareMetadata",
                "PUT /{name}?restype=share&comp=metadata",
                200,
            ),
            (
                "SetShareProperties",
                "PUT /{name}?restype=share&comp=properties",
                200,
            ),
        ],
    },
    Sort {
        service: "table",
        noun: "Table",
        place: ["tableServices", "tables"],
        routes: [
            "POST /Tables",
            "GET /Tables/{name}",
            "DELETE /Tables/{name}",
        ],
        statuses: [204, 204],
        updates: &[],
    },
];

/// The headers that stand for one of Resource Manager's properties.
const PROPERTIES: [(&str, &str); 5] = [
    ("x-ms-access-tier", "accessTier"),
    ("x-ms-default-encryption-scope", "defaultEncryptionScope"),
    (
        "x-ms-deny-encryption-scope-override",
        "denyEncryptionScopeOverride",
    ),
    ("x-ms-enabled-protocols", "enabledProtocols"),
    ("x-ms-share-quota", "shareQuota"),
];
const PUBLIC_ACCESS: &str = "x-ms-blob-public-access";
const METADATA: &str = "x-ms-meta-";
/// A file system has all its metadata in this one header, as `name=BASE64,…`.
const PACKED_METADATA: &str = "x-ms-properties";

pub fn catalog() -> Catalog {
    let mut operations = Vec::new();
    for sort in &SORTS {
        let Sort {
            service,
            noun,
            routes: [create, read, delete],
            ..
        } = sort;
        operations.extend([
            route(service, &format!("Create{noun}"), create, |call| {
                sort.create(call)
            }),
            route(service, &format!("Get{noun}Properties"), read, |call| {
                sort.get(call)
            }),
            route(service, &format!("Delete{noun}"), delete, |call| {
                sort.delete(call)
            }),
        ]);
        for (name, update, status) in sort.updates {
            operations.push(route(service, name, update, |call| {
                sort.update(call, *status)
            }));
        }
    }
    Catalog::default().operations(operations)
}

impl Sort {
    pub fn of(service: &str) -> Option<&'static Self> {
        SORTS.iter().find(|sort| sort.service == service)
    }

    fn id(&self, account: &ResourceId, name: &str) -> ResourceId {
        account
            .child(self.place[0], "default")
            .child(self.place[1], name)
    }

    pub fn claim(&self, account: &str, name: &str) -> Claim {
        let [parent, collection] = self.place;
        let kind = format!(
            "azure.arm.{}",
            short_type(&format!("{}/{parent}/{collection}", account::ACCOUNT))
        );
        let end = format!("{account}/{parent}/default/{collection}/{name}");
        Claim::owns_anywhere(Kind::<Value>::new(&kind), end.to_lowercase())
    }

    /// The one of this name, as a view shows it.
    pub fn read(
        &self,
        call: &mut Call<'_>,
        view: Option<View>,
        account: &ResourceId,
        name: &str,
    ) -> Result<Value, Error> {
        let noun = self.noun;
        let message = format!("The specified {} does not exist.", noun.to_lowercase());
        stored::read(call, view, &self.id(account, name))
            .ok_or_else(|| Error::new(404, format!("{noun}NotFound"), message))
    }

    /// The one that the call names, as it really is. A replica that lacks it still answers 404.
    pub fn load(&self, call: &mut Call<'_>) -> Result<(ResourceId, Value), Error> {
        let account = account::required(call)?;
        let name: String = call.param("name")?;
        self.read(call, Some(View::Get), &account, &name)?;
        Ok((
            self.id(&account, &name),
            self.read(call, None, &account, &name)?,
        ))
    }

    /// A name stays taken until the `reference` view shows that its last holder is deleted.
    fn create(&self, call: &mut Call<'_>) -> Answer {
        let account = account::required(call)?;
        let name: String = call.param("name")?;
        let is_allowed = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
        // Azure's own containers, such as `$web`, start with a dollar sign.
        if self.service != "table" && !name.trim_start_matches('$').chars().all(is_allowed) {
            let message = "The specified resource name contains invalid characters.";
            return Err(Error::new(400, "InvalidResourceName", message));
        }
        let id = self.id(&account, &name);
        let noun = self.noun;
        let conflict = |code: &str, what: &str| {
            Error::new(
                409,
                format!("{noun}{code}"),
                format!("The specified {} {what}.", noun.to_lowercase()),
            )
        };
        if let Some(old) = stored::read(call, None, &id) {
            // A queue may be made again, with the same metadata.
            if self.service == "queue" && old["properties"]["metadata"] == metadata(call) {
                return Ok(Reply::empty(204));
            }
            return Err(conflict("AlreadyExists", "already exists"));
        }
        if stored::read(call, Some(View::Reference), &id).is_some() {
            return Err(conflict(
                "BeingDeleted",
                "is being deleted. Try operation later",
            ));
        }
        write(
            call,
            &id,
            json!({"properties": {"metadata": metadata(call)}}),
        )?;
        Ok(Reply::empty(self.statuses[0]))
    }

    fn update(&self, call: &mut Call<'_>, status: u16) -> Answer {
        let (id, mut resource) = self.load(call)?;
        if call.op.ends_with("Metadata") {
            resource["properties"]["metadata"] = metadata(call);
        } else if call.op.ends_with("Acl") {
            resource["properties"]["publicAccess"] = "None".into();
        }
        write(call, &id, resource)?;
        Ok(Reply::empty(status))
    }

    fn get(&self, call: &mut Call<'_>) -> Answer {
        let account = account::required(call)?;
        let name: String = call.param("name")?;
        let resource = self.read(call, Some(View::Get), &account, &name)?;
        if self.service == "table" {
            return Ok(Reply::ok(json!({"TableName": name})));
        }
        let properties = &resource["properties"];
        let as_text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let mut reply = Reply::empty(200);
        for (header, property) in PROPERTIES
            .iter()
            .filter(|(_, property)| !properties[property].is_null())
        {
            reply = reply.with_header(header, as_text(&properties[property]));
        }
        if let Some(access) = properties["publicAccess"]
            .as_str()
            .filter(|it| *it != "None")
        {
            reply = reply.with_header(PUBLIC_ACCESS, access.to_lowercase());
        }
        let metadata = properties["metadata"].as_object().into_iter().flatten();
        if self.service == "dfs" {
            let packed = metadata
                .map(|(name, value)| format!("{name}={}", BASE64_STANDARD.encode(as_text(value))));
            return Ok(reply.with_header(PACKED_METADATA, Vec::from_iter(packed).join(",")));
        }
        reply
            .headers
            .extend(metadata.map(|(name, value)| (format!("{METADATA}{name}"), as_text(value))));
        Ok(reply)
    }

    fn delete(&self, call: &mut Call<'_>) -> Answer {
        let (id, _) = self.load(call)?;
        stored::remove(call, &id);
        Ok(Reply::empty(self.statuses[1]))
    }
}

/// Stores a resource with the properties that the call's headers set.
fn write(call: &mut Call<'_>, id: &ResourceId, mut resource: Value) -> Result<Value, Error> {
    let header = |name: &str| call.request.header(name).filter(|it| !it.is_empty());
    let mut properties = Map::new();
    for (name, property) in PROPERTIES {
        let value =
            header(name).map(|text| serde_json::from_str(text).unwrap_or_else(|_| json!(text)));
        properties.extend(value.map(|value| (property.to_owned(), value)));
    }
    let access = header(PUBLIC_ACCESS).map(|access| {
        if access == "blob" {
            "Blob"
        } else {
            "Container"
        }
    });
    properties.extend(access.map(|access| ("publicAccess".to_owned(), json!(access))));
    merge(&mut resource["properties"], &properties.into());
    let facts = Facts::of(call, &id.type_name);
    resources::store(call, id, &facts, resource)
}

fn metadata(call: &Call<'_>) -> Value {
    let request = call.request;
    let named = request.headers.keys().filter_map(|header| {
        let name = header.as_str().strip_prefix(METADATA)?;
        Some((name, request.header(header.as_str())?.to_owned()))
    });
    let packed = request
        .header(PACKED_METADATA)
        .unwrap_or_default()
        .split(',')
        .filter_map(|pair| {
            let (name, value) = pair.split_once('=')?;
            Some((
                name,
                String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?,
            ))
        });
    named.chain(packed).collect()
}
