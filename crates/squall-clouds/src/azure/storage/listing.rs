//! The list of a container's blobs.

use std::collections::BTreeMap;

use super::blob::{self, BLOB, Blob};
use super::lease::{self, LEASE, Lease};
use crate::azure::service::{XML_DECLARATION, xml_text};
use crate::{Answer, Call, Reply, View};

const LARGEST_PAGE: usize = 5000;
/// The parameters that a page repeats, each with the name of its element.
const REPEATED: [(&str, &str); 3] = [
    ("prefix", "Prefix"),
    ("marker", "Marker"),
    ("maxresults", "MaxResults"),
];
/// The elements that show what a read has in the header of the same name.
const HEADERS: [&str; 5] = [
    "Content-Encoding",
    "Content-Language",
    "Content-MD5",
    "Cache-Control",
    "Content-Disposition",
];

fn element(name: &str, text: &str) -> String {
    format!("<{name}>{}</{name}>", xml_text(text))
}

pub(super) fn list(call: &mut Call<'_>) -> Answer {
    let container = blob::container(call)?;
    let [prefix, marker] =
        ["prefix", "marker"].map(|name| call.params[name].as_str().unwrap_or_default().to_owned());
    let size = call
        .maybe("maxresults")?
        .unwrap_or(LARGEST_PAGE)
        .clamp(1, LARGEST_PAGE);
    let start = format!("{container}{prefix}");
    let leases = BTreeMap::from_iter(call.scan(None, LEASE, &start, |_| true));
    let found = call.scan(Some(View::List), BLOB, &start, |_| true);
    let mut rest = found
        .iter()
        .filter(|(id, _)| id[container.len()..] >= *marker);

    let describe =
        |(id, blob): &(String, Blob)| item(call, &id[container.len()..], blob, leases.get(id));
    let blobs = String::from_iter(rest.by_ref().take(size).map(describe));
    let next = element(
        "NextMarker",
        rest.next().map_or("", |(id, _)| &id[container.len()..]),
    );
    let repeat = |(param, name): &(&str, &str)| Some(element(name, call.params[*param].as_str()?));
    let repeated = String::from_iter(REPEATED.iter().filter_map(repeat));
    let body = format!(
        "{XML_DECLARATION}<EnumerationResults>{repeated}<Blobs>{blobs}</Blobs>{next}</EnumerationResults>"
    );
    Ok(Reply::raw(200, body).with_header("content-type", "application/xml"))
}

fn item(call: &Call<'_>, name: &str, blob: &Blob, lease: Option<&Lease>) -> String {
    let property = |header: &str| blob.properties.get(header).map(String::as_str);
    let mut properties = vec![
        element("Creation-Time", &blob.created),
        element("Last-Modified", &blob.modified),
        element("Etag", blob.etag().trim_matches('"')),
        element("Content-Length", &blob.bytes().len().to_string()),
        element("Content-Type", &blob.content_type),
        element(
            "BlobType",
            property("x-ms-blob-type").unwrap_or("BlockBlob"),
        ),
        element("AccessTier", property("x-ms-access-tier").unwrap_or("Hot")),
        element("ServerEncrypted", "true"),
    ];
    if property("x-ms-access-tier").is_none() {
        properties.push(element("AccessTierInferred", "true"));
    }
    properties.extend(
        HEADERS.map(|name| element(name, property(&name.to_lowercase()).unwrap_or_default())),
    );
    properties.extend(
        lease::describe(call, lease)
            .iter()
            .map(|(name, text)| element(&format!("Lease{name}"), text)),
    );

    let mut item = format!(
        "{}<Properties>{}</Properties>",
        element("Name", name),
        properties.concat()
    );
    if call.params["include"]
        .as_str()
        .is_some_and(|it| it.contains("metadata"))
    {
        // A header's name may hold marks that an element's may not.
        let is_plain = |name: &&str| {
            name.chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        let pair = |(header, text): (&String, &String)| {
            Some(element(
                header.strip_prefix("x-ms-meta-").filter(is_plain)?,
                text,
            ))
        };
        item += &format!(
            "<Metadata>{}</Metadata>",
            String::from_iter(blob.metadata.iter().filter_map(pair))
        );
    }
    format!("<Blob>{item}</Blob>")
}
