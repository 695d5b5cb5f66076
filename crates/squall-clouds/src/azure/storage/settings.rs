//! Settings that a storage service keeps as they were sent, and that Resource Manager does not show.

use std::collections::BTreeMap;

use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

use super::containers::Sort;
use super::{account, route};
use crate::azure::service::XML_DECLARATION;
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply};

/// By the key of the account or the container that it belongs to, `/` and the service.
pub const SETTING: Kind<Setting> = Kind::new("azure.storage.setting");

#[derive(Serialize, Deserialize)]
pub struct Setting {
    body: String,
    headers: BTreeMap<String, String>,
}

struct Row {
    service: &'static str,
    noun: &'static str,
    /// The routes that read it and that set it.
    routes: [&'static str; 2],
    status: u16,
    default_body: &'static str,
    default_headers: &'static [(&'static str, &'static str)],
}

/// The properties of a service before any is set, with those that only this service has.
macro_rules! service_properties {
    ($own:literal) => {
        concat!(
            "<StorageServiceProperties>\
            <Logging><Version>1.0</Version><Read>false</Read><Write>false</Write><Delete>false</Delete>\
            <RetentionPolicy><Enabled>false</Enabled></RetentionPolicy></Logging>\
            <HourMetrics><Version>1.0</Version><Enabled>false</Enabled>\
            <RetentionPolicy><Enabled>false</Enabled></RetentionPolicy></HourMetrics>\
            <MinuteMetrics><Version>1.0</Version><Enabled>false</Enabled>\
            <RetentionPolicy><Enabled>false</Enabled></RetentionPolicy></MinuteMetrics><Cors/>",
            $own,
            "</StorageServiceProperties>"
        )
    };
}

const SERVICE_PROPERTIES: Row = Row {
    service: "queue",
    noun: "ServiceProperties",
    routes: [
        "GET /?restype=service&comp=properties",
        "PUT /?restype=service&comp=properties",
    ],
    status: 202,
    default_body: service_properties!(""),
    default_headers: &[],
};
const TABLE_ACL: Row = Row {
    service: "table",
    noun: "TableAcl",
    routes: ["GET /{name}?comp=acl", "PUT /{name}?comp=acl"],
    status: 204,
    default_body: "<SignedIdentifiers/>",
    default_headers: &[],
};

static ROWS: [Row; 6] = [
    SERVICE_PROPERTIES,
    Row {
        service: "blob",
        default_body: service_properties!(
            "<DeleteRetentionPolicy><Enabled>false</Enabled></DeleteRetentionPolicy>\
            <StaticWebsite><Enabled>false</Enabled></StaticWebsite>"
        ),
        ..SERVICE_PROPERTIES
    },
    Row {
        service: "table",
        ..SERVICE_PROPERTIES
    },
    TABLE_ACL,
    Row {
        service: "file",
        noun: "ShareAcl",
        routes: [
            "GET /{name}?restype=share&comp=acl",
            "PUT /{name}?restype=share&comp=acl",
        ],
        status: 200,
        ..TABLE_ACL
    },
    Row {
        service: "dfs",
        noun: "AccessControl",
        routes: [
            "HEAD /{name}?action=getAccessControl",
            "PATCH /{name}?action=setAccessControl",
        ],
        status: 200,
        default_body: "",
        default_headers: &[
            ("x-ms-owner", "$superuser"),
            ("x-ms-group", "$superuser"),
            ("x-ms-acl", "user::rwx,group::r-x,other::---"),
        ],
    },
];

pub fn catalog() -> Catalog {
    let operations = ROWS.iter().flat_map(|row| {
        [
            route(
                row.service,
                &format!("Get{}", row.noun),
                row.routes[0],
                |call| row.get(call),
            ),
            route(
                row.service,
                &format!("Set{}", row.noun),
                row.routes[1],
                |call| row.set(call),
            ),
        ]
    });
    Catalog::default()
        .objects([Object::new(SETTING).bookkeeping()])
        .operations(operations)
}

impl Row {
    fn key(&self, call: &mut Call<'_>) -> Result<String, Error> {
        let owner = match Sort::of(self.service).filter(|_| self.noun != SERVICE_PROPERTIES.noun) {
            Some(sort) => sort.load(call)?.0,
            None => account::required(call)?,
        };
        Ok(format!("{}/{}", owner.key(), self.service))
    }

    fn default(&self) -> Setting {
        let headers = self
            .default_headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()));
        let body = match self.default_body {
            "" => String::new(),
            xml => format!("{XML_DECLARATION}{xml}"),
        };
        Setting {
            body,
            headers: headers.collect(),
        }
    }

    fn get(&self, call: &mut Call<'_>) -> Answer {
        let key = self.key(call)?;
        let setting = call.get(SETTING, &key).unwrap_or_else(|| self.default());
        let mut reply =
            Reply::raw(200, setting.body).with_header("content-type", "application/xml");
        reply.headers.extend(setting.headers);
        Ok(reply)
    }

    fn set(&self, call: &mut Call<'_>) -> Answer {
        let key = self.key(call)?;
        let mut setting = call.newest(SETTING, &key).unwrap_or_else(|| self.default());
        let sent = String::from_utf8_lossy(&call.request.body).into_owned();
        setting.body = if self.noun == SERVICE_PROPERTIES.noun {
            let message = "XML specified is not syntactically valid.";
            overlay(&setting.body, &sent)
                .ok_or_else(|| Error::new(400, "InvalidXmlDocument", message))?
        } else if sent.is_empty() {
            self.default().body
        } else {
            sent
        };
        for (name, value) in &mut setting.headers {
            if let Some(sent) = call.request.header(name).filter(|it| !it.is_empty()) {
                sent.clone_into(value);
            }
        }
        call.put(SETTING, &key, &setting);
        Ok(Reply::empty(self.status))
    }
}

/// A service keeps each of its properties that a request leaves out.
fn overlay(old: &str, sent: &str) -> Option<String> {
    let mut all = sections(old)?;
    all.extend(sections(sent)?);
    let all = String::from_iter(all.into_values());
    Some(format!(
        "{XML_DECLARATION}<StorageServiceProperties>{all}</StorageServiceProperties>"
    ))
}

/// The text of each child of a document's root, by its name.
fn sections(xml: &str) -> Option<BTreeMap<String, &str>> {
    let xml = xml.trim_start_matches('\u{feff}');
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut sections = BTreeMap::new();
    let mut is_in_root = false;
    loop {
        let start = reader.buffer_position() as usize;
        let child = match reader.read_event().ok()? {
            Event::Start(_) if !is_in_root => {
                is_in_root = true;
                continue;
            }
            Event::Start(child) => reader.read_to_end(child.name()).ok().map(|_| child)?,
            Event::Empty(child) if is_in_root => child,
            Event::Empty(_) | Event::End(_) => return Some(sections),
            Event::Eof => return None,
            _ => continue,
        };
        let name: String = child.local_name().as_ref().to_owned();
        sections.insert(name, xml.get(start..reader.buffer_position() as usize)?);
    }
}
