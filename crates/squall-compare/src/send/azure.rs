//! What only Azure needs: the addresses that a client polls, and stand-ins for the resources that a recording builds on.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};
use squall_clouds::azure::{CALLER_ID, SUBSCRIPTION_ID, TENANT_ID};
use squall_clouds::{Request, World};
use squall_sim::Key;

use super::writes::own_name;
use crate::content::{items, leaves};
use crate::exchange::Reply;

const MANAGER: &str = "management.azure.com";
const POLL_HEADERS: [&str; 2] = ["azure-asyncoperation", "location"];
/// How many of the principals that a recording names are tried as the caller.
const MOST_PRINCIPALS: usize = 16;

#[derive(Default)]
pub struct Azure {
    /// By the path that the cloud said to poll, the URL that the fake said, if it started an operation.
    polls: HashMap<String, Option<String>>,
    /// The resources that were made as stand-ins, and that no recorded write has replaced since.
    pub stand_ins: BTreeSet<Key>,
    /// The object ids that were given access to something.
    pub principals: Vec<String>,
}

/// Whether a reply to a poll says that the operation has not ended.
pub fn is_running(reply: &Reply) -> bool {
    let content = reply.content();
    let status = content.fields().and_then(|it| it["status"].as_str());
    let has_ended = |status: &str| {
        ["succeeded", "failed", "canceled"].contains(&status.to_lowercase().as_str())
    };
    reply.status == 202 || status.is_some_and(|status| !has_ended(status))
}

/// Whether the cloud had the resource that the fake does not find. It may have had only the parent of another.
pub fn cloud_had_it(missing: &Key, request: &Request, cloud: &Reply, fake: &Reply) -> bool {
    let is_parent =
        |code: &String| ["ResourceGroupNotFound", "ContainerNotFound"].contains(&code.as_str());
    let is_other_code = |code: String| cloud.code().is_some_and(|it| it != code);
    let is_target = request
        .path
        .trim_end_matches('/')
        .to_lowercase()
        .ends_with(&format!("/{}", own_name(missing)));
    let had_parent = cloud.status == 404
        && !is_target
        && fake.code().filter(is_parent).is_some_and(is_other_code);
    fake.status == 404 && (!cloud.is_refusal() || had_parent)
}

/// Recorders put a word such as `tenant-id` in place of a tenant's id.
pub fn unmask_tenant(request: &mut Request) {
    let masked = re!(r"^/[A-Za-z_%<>-]+(/(?:oauth2|v2\.0)/)");
    let is_alias = re!(r"^/(common|organizations|consumers)/").is_match(&request.path);
    if request.host == "login.microsoftonline.com" && !is_alias {
        request.path = masked
            .replace(&request.path, format!("/{TENANT_ID}$1"))
            .into_owned();
    }
}

/// Two polls of one service may differ only in their query, by the API version or by a signature.
fn poll_key(request: &Request) -> String {
    let mut query = request.query_params();
    query.retain(|name, _| !["api-version", "t", "c", "s", "h"].contains(&name.as_str()));
    format!("{}?{}", request.path.to_lowercase(), Value::from(query))
}

impl Azure {
    /// `fake` is `None` if the call was not sent.
    pub fn note_polls(&mut self, request: &Request, cloud: &Reply, fake: Option<&Reply>) {
        if request.host != MANAGER {
            return;
        }
        for name in POLL_HEADERS {
            let Some(poll) = cloud.header(name).map(|url| Request::new("GET", url)) else {
                continue;
            };
            let url = fake.and_then(|fake| fake.header(name)).map(str::to_owned);
            if self.polls.contains_key(&poll_key(request)) {
                // A poll may be sent on to another address.
                let same = self.polls[&poll_key(request)].clone();
                self.polls.entry(poll_key(&poll)).or_insert(same);
            } else if !poll.path.eq_ignore_ascii_case(&request.path) {
                self.polls.insert(poll_key(&poll), url);
            }
        }
    }

    /// If a recorded request is a poll, the fake's address for it, if there is one.
    pub fn poll(&self, request: &Request) -> Option<Option<&str>> {
        let is_read = request.host == MANAGER && request.method == "GET";
        is_read.then(|| self.polls.get(&poll_key(request)).map(Option::as_deref))?
    }

    /// Whether a reply of the fake's holds a stand-in, whose fields are not those of the cloud's resource.
    pub fn shows_stand_in(&self, fake: &Reply) -> bool {
        let content = fake.content();
        let Some(fields) = content.fields() else {
            return false;
        };
        let is_stand_in = |resource: &Value| {
            let id = resource["id"]
                .as_str()
                .unwrap_or_default()
                .trim_start_matches('/');
            self.stand_ins
                .iter()
                .any(|it| it.id.eq_ignore_ascii_case(id))
        };
        is_stand_in(fields) || items(&fields["value"]).iter().any(is_stand_in)
    }

    pub fn note_principals(&mut self, body: &Value) {
        for (field, id) in leaves(body) {
            let is_new =
                ["objectId", "principalId"].contains(&field) && !self.principals.contains(&id);
            if is_new && self.principals.len() < MOST_PRINCIPALS {
                self.principals.push(id);
            }
        }
    }

    /// Makes a resource that the cloud had and the fake lacks, with those above it. Returns whether it could.
    pub fn stand_in_for(&mut self, world: &mut World, missing: &Key) -> bool {
        if !missing.kind.starts_with("azure.arm.") {
            return false;
        }
        let segments = Vec::from_iter(missing.id.split('/'));
        for length in (4..segments.len()).step_by(2) {
            let is_namespace = segments[length - 2] == "providers";
            let id = segments[..length].join("/");
            if !is_namespace && !world.store().objects().any(|(key, ..)| key.id == id) {
                self.give(world, &id, json!({}));
            }
        }
        self.give(world, &missing.id, json!({}))
    }

    /// Makes the vault or the storage account behind a data plane's host, unless the fake has had it.
    pub fn stand_in_for_host(&mut self, world: &mut World, host: &str) {
        let (name, domain) = host.split_once('.').unwrap_or_default();
        let (collection, properties) = if domain == "vault.azure.net" {
            let all = json!({"secrets": ["all", "purge"], "keys": ["all", "purge"], "certificates": ["all", "purge"]});
            let policy = json!({"tenantId": TENANT_ID, "objectId": CALLER_ID, "permissions": all});
            (
                "microsoft.keyvault/vaults",
                json!({"tenantId": TENANT_ID, "accessPolicies": [policy]}),
            )
        } else if domain.ends_with(".core.windows.net") {
            ("microsoft.storage/storageaccounts", json!({}))
        } else {
            return;
        };
        let end = format!("/providers/{collection}/{name}");
        if !world
            .store()
            .objects()
            .any(|(key, ..)| key.id.ends_with(&end))
        {
            let group = format!("subscriptions/{SUBSCRIPTION_ID}/resourcegroups/stand-ins");
            self.give(world, &group, json!({}));
            self.give(world, &(group + &end), properties);
        }
    }

    fn give(&mut self, world: &mut World, id: &str, properties: Value) -> bool {
        let fields = json!({"id": format!("/{id}"), "body": {"location": "westeurope", "properties": properties}});
        let given = world.give("azure.resource", fields.as_object().expect("it is a table"));
        let made = world.store().objects().find(|(key, ..)| key.id == id);
        self.stand_ins.extend(made.map(|(key, ..)| key));
        given.is_ok()
    }
}
