//! Resource Manager, and the data planes of the resources in it.

use serde_json::{Value, json};
use squall_clouds::{Clouds, Collection, Managed, Request, Response};
use squall_sim::{Fault, Stub};

use crate::{Azure, PRINCIPAL, bearing, column, parsed};

const GROUP: &str = "/subscriptions/s/resourceGroups/app";
const NETWORK: &str = "Microsoft.Network/virtualNetworks/net";
const SUBNET: &str = "Microsoft.Network/virtualNetworks/net/subnets/a";
const VAULT: &str = "Microsoft.KeyVault/vaults/safe";
const ACCOUNT: &str = "Microsoft.Storage/storageAccounts/files";
const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
const SECRETS_OFFICER: &str = "b86a8fe4-44ce-4948-aee5-eccb2c155cd7";

/// A path that does not start with a slash is that of a resource in the group.
fn id(path: &str) -> String {
    match path.starts_with('/') {
        true => path.to_owned(),
        false => format!("{GROUP}/providers/{path}"),
    }
}

fn request(line: &str, body: &Value) -> Request {
    let (method, path) = line.split_once(' ').unwrap();
    let url = match path.starts_with("https://") {
        true => path.to_owned(),
        false => format!("https://management.azure.com{}", id(path)),
    };
    let body = match body {
        Value::Null => String::new(),
        body => body.to_string(),
    };
    Request::new(method, &url)
        .with_header("user-agent", "Terraform/1 terraform-provider-azurerm/4")
        .with_header("content-type", "application/json")
        .with_body(body)
}

fn header(response: &Response, name: &str) -> String {
    response.headers[name].to_str().unwrap().to_owned()
}

fn assignment(role: &str, principal: &Value) -> Value {
    let role = format!("/providers/Microsoft.Authorization/roleDefinitions/{role}");
    json!({"properties": {"roleDefinitionId": role, "principalId": principal}})
}

impl Azure {
    fn with_group() -> Self {
        let mut azure = Self::peopled();
        azure.put(GROUP, json!({"location": "West Europe"}));
        azure
    }

    fn arm(&mut self, line: &str, body: Value) -> Response {
        self.send(request(line, &body))
    }

    #[track_caller]
    fn done(&mut self, line: &str, body: Value) -> Value {
        let (status, reply) = parsed(self.arm(line, body));
        assert!(status < 300, "{line}: {status} {reply}");
        reply
    }

    #[track_caller]
    fn put(&mut self, path: &str, body: Value) -> Value {
        self.done(&format!("PUT {path}"), body)
    }

    #[track_caller]
    fn read(&mut self, path: &str) -> Value {
        self.done(&format!("GET {path}"), Value::Null)
    }

    #[track_caller]
    fn delete(&mut self, path: &str) {
        self.done(&format!("DELETE {path}"), Value::Null);
    }

    /// The code of the error that a call gets, or nothing.
    fn code(&mut self, line: &str, body: Value) -> String {
        let (_, reply) = parsed(self.arm(line, body));
        reply["error"]["code"].as_str().unwrap_or("").to_owned()
    }

    fn orphans(&self, ids: &[&str]) -> Vec<String> {
        let managed = |path: &&str| Managed {
            address: "azurerm_thing.this".to_owned(),
            resource_type: "azurerm_thing".to_owned(),
            attributes: json!({"id": id(path)}),
        };
        let audit = self.0.audit(&Vec::from_iter(ids.iter().map(managed)));
        let orphans = audit.orphans.into_iter().map(|it| it.object.kind);
        let ghosts = audit
            .ghosts
            .iter()
            .map(|it| format!("ghost {}", it.object.kind));
        orphans.chain(ghosts).collect()
    }
}

#[test]
fn a_type_that_no_table_has_is_put_patched_listed_and_deleted() {
    let mut azure = Azure::with_group();
    let path = "Acme.Toys/kites/Red";
    azure.put(
        path,
        json!({"tags": {"a": "1"}, "properties": {"tail": 2, "span": 3}}),
    );
    let changes = json!({"tags": {"b": "2"}, "properties": {"tail": 4}});
    azure.done("PATCH acme.toys/KITES/red", changes);

    let kite = azure.read("ACME.TOYS/kites/RED");
    assert_eq!(kite["id"], id(path));
    assert_eq!(kite["tags"], json!({"b": "2"}));
    let properties = json!({"tail": 4, "span": 3, "provisioningState": "Succeeded"});
    assert_eq!(kite["properties"], properties);
    let everywhere = azure.read("/subscriptions/s/providers/Acme.Toys/kites");
    assert_eq!(column(&everywhere, "name"), ["Red"]);

    azure.delete(path);
    assert_eq!(
        azure.code(&format!("GET {path}"), Value::Null),
        "ResourceNotFound"
    );
}

#[test]
fn a_list_comes_in_pages() {
    let mut azure = Azure::with_group();
    for name in ["a", "b", "c"] {
        azure.put(
            &format!("Acme.Toys/kites/{name}"),
            json!({"location": "uksouth"}),
        );
    }
    let first = azure.read(&format!("{GROUP}/resources?$top=2"));
    let second = azure.read(first["nextLink"].as_str().unwrap());
    assert_eq!(column(&first, "name"), ["a", "b"]);
    assert_eq!(column(&second, "name"), ["c"]);
    assert!(second["nextLink"].is_null());
}

#[test]
fn parents_must_exist_and_a_delete_takes_all_below() {
    let mut azure = Azure::with_group();
    assert_eq!(
        azure.code(&format!("PUT {SUBNET}"), json!({})),
        "ParentResourceNotFound"
    );
    azure.put(NETWORK, json!({}));
    azure.put(SUBNET, json!({}));
    azure.delete(GROUP);
    assert_eq!(
        azure.code(&format!("PUT {NETWORK}"), json!({})),
        "ResourceGroupNotFound"
    );
    azure.put(GROUP, json!({}));
    assert_eq!(
        azure.code(&format!("GET {SUBNET}"), Value::Null),
        "ResourceNotFound"
    );
}

#[test]
fn a_subnet_is_a_child_and_a_field_of_its_network() {
    let mut azure = Azure::with_group();
    let with = |name: &str| json!({"properties": {"subnets": [{"name": name, "properties": {}}]}});
    let subnets = |azure: &mut Azure| {
        let listed = azure.read(NETWORK)["properties"]["subnets"].take();
        column(&json!({"value": listed}), "name")
    };
    azure.put(NETWORK, with("b"));
    azure.put(SUBNET, json!({}));
    assert_eq!(subnets(&mut azure), ["a", "b"]);
    azure.put(NETWORK, with("b"));
    assert_eq!(subnets(&mut azure), ["b"]);
    assert_eq!(
        azure.code(&format!("GET {SUBNET}"), Value::Null),
        "ResourceNotFound"
    );
}

#[test]
fn locks_and_etags_refuse_writes() {
    let mut azure = Azure::with_group();
    azure.put(NETWORK, json!({}));
    let etag = header(&azure.arm(&format!("GET {NETWORK}"), Value::Null), "etag");
    let retag = request(&format!("PUT {NETWORK}"), &json!({"tags": {"a": "1"}}));
    let retag = retag.with_header("if-match", &etag);
    assert_eq!(azure.send(retag.clone()).status, 200);
    assert_eq!(azure.send(retag).status, 412);

    let lock = "Microsoft.Authorization/locks/keep";
    azure.put(lock, json!({"properties": {"level": "CanNotDelete"}}));
    azure.put(NETWORK, json!({}));
    assert_eq!(
        azure.code(&format!("DELETE {NETWORK}"), Value::Null),
        "ScopeLocked"
    );
    azure.put(lock, json!({"properties": {"level": "ReadOnly"}}));
    assert_eq!(
        azure.code(&format!("PUT {NETWORK}"), json!({})),
        "ScopeLocked"
    );
    azure.delete(lock);
    azure.delete(NETWORK);
}

#[test]
fn an_operation_runs_for_as_long_as_its_record_lags() {
    let mut azure = Azure::with_group();
    azure.put(NETWORK, json!({}));
    azure.put(SUBNET, json!({}));
    azure.lag("azure.operation", "azure.arm");
    let started = azure.arm(&format!("DELETE {SUBNET}"), Value::Null);
    assert_eq!(
        (started.status, header(&started, "retry-after").as_str()),
        (202, "10")
    );
    let progress = |azure: &mut Azure| {
        let status = azure.read(&header(&started, "azure-asyncoperation"))["status"].take();
        let result = azure.arm(
            &format!("GET {}", header(&started, "location")),
            Value::Null,
        );
        let subnet = parsed(azure.arm(&format!("GET {SUBNET}"), Value::Null)).1;
        let sibling = azure.code(&format!("PUT {SUBNET}2"), json!({}));
        json!([
            status,
            result.status,
            subnet["properties"]["provisioningState"],
            sibling
        ])
    };
    let running = json!(["InProgress", 202, "Deleting", "AnotherOperationInProgress"]);
    assert_eq!(progress(&mut azure), running);
    azure.wait(10);
    assert_eq!(progress(&mut azure), json!(["Succeeded", 200, null, ""]));
}

#[test]
fn throttling_has_resource_managers_headers() {
    let mut azure = Azure::with_group();
    let throttle = Fault::on("azure.arm.network").throttle();
    azure.0.add_rule(throttle).unwrap();
    azure.put(ACCOUNT, json!({}));
    let refused = azure.arm(&format!("PUT {NETWORK}"), json!({}));
    assert_eq!(refused.status, 429);
    assert_eq!(
        header(&refused, "x-ms-ratelimit-remaining-subscription-writes"),
        "0"
    );
    assert_eq!(header(&refused, "retry-after"), "10");
}

#[test]
fn an_assignment_needs_its_principal_to_have_replicated() {
    let mut azure = Azure::with_group();
    azure.lag("azure.graph.service_principal", "azure.arm");
    let machine = json!({"identity": {"type": "SystemAssigned"}});
    let machine = azure.put("Microsoft.Compute/virtualMachines/web", machine);
    let principal = &machine["identity"]["principalId"];
    let put = |name: &str| format!("PUT Microsoft.Authorization/roleAssignments/{name}");

    assert_eq!(
        azure.code(&put("a"), assignment(READER, principal)),
        "PrincipalNotFound"
    );
    let mut typed = assignment(SECRETS_OFFICER, principal);
    typed["properties"]["principalType"] = "ServicePrincipal".into();
    assert_eq!(azure.code(&put("b"), typed), "");
    azure.wait(10);
    assert_eq!(azure.code(&put("a"), assignment(READER, principal)), "");
    assert_eq!(
        azure.code(&put("c"), assignment(READER, principal)),
        "RoleAssignmentExists"
    );
    let unknown_role = assignment(PRINCIPAL, principal);
    assert_eq!(
        azure.code(&put("d"), unknown_role),
        "RoleDefinitionDoesNotExist"
    );

    let in_graph = format!("/servicePrincipals/{}", principal.as_str().unwrap());
    assert_eq!(
        azure.get(&in_graph)["servicePrincipalType"],
        "ManagedIdentity"
    );
    azure.delete("Microsoft.Compute/virtualMachines/web");
    assert_eq!(azure.graph(&format!("GET {in_graph}"), Value::Null).0, 404);
}

#[test]
fn a_clusters_nodes_have_a_principal() {
    let mut azure = Azure::with_group();
    let cluster = azure.put("Microsoft.ContainerService/managedClusters/k", json!({}));
    let nodes = &cluster["properties"]["identityProfile"]["kubeletidentity"]["objectId"];
    azure.put(
        "Microsoft.Authorization/roleAssignments/a",
        assignment(READER, nodes),
    );
}

#[test]
fn a_vault_opens_late_and_keeps_what_is_deleted() {
    let mut azure = Azure::with_group();
    azure.lag("azure.arm.authorization", "azure.vault");
    azure.put(
        VAULT,
        json!({"location": "uksouth", "properties": {"enableRbacAuthorization": true}}),
    );
    let token = azure.token("access_token");
    let caller = &squall_clouds::jwt_claims(&token).unwrap()["oid"];
    let role = format!("{VAULT}/providers/Microsoft.Authorization/roleAssignments/a");
    azure.put(&role, assignment(SECRETS_OFFICER, caller));
    let vault = |azure: &mut Azure, line: &str| {
        let line = line.replace(' ', " https://safe.vault.azure.net");
        let request = request(&line, &json!({"value": "v"}));
        azure.0.exchange(bearing(request, &token)).status
    };

    assert_eq!(vault(&mut azure, "PUT /secrets/a"), 403);
    azure.wait(10);
    let calls = [
        ("PUT /secrets/a", 200),
        ("GET /keys/a", 403),
        ("DELETE /secrets/a", 200),
        ("GET /secrets/a", 404),
        ("PUT /secrets/a", 409),
        ("POST /deletedsecrets/a/recover", 200),
        ("GET /secrets/a", 200),
    ];
    for (line, status) in calls {
        assert_eq!(vault(&mut azure, line), status, "{line}");
    }

    azure.delete(VAULT);
    let again = json!({"location": "uksouth"});
    assert_eq!(
        azure.code(&format!("PUT {VAULT}"), again.clone()),
        "ConflictError"
    );
    let deleted =
        "/subscriptions/s/providers/Microsoft.KeyVault/locations/uksouth/deletedVaults/safe";
    azure.done(&format!("POST {deleted}/purge"), Value::Null);
    azure.put(VAULT, again);
}

#[test]
fn an_account_is_the_same_to_the_provider_and_the_backend() {
    let mut azure = Azure::with_group();
    assert_eq!(
        azure.code(&format!("GET {ACCOUNT}"), Value::Null),
        "ResourceNotFound"
    );
    azure.put(ACCOUNT, json!({}));
    let list_keys = format!("https://management.azure.com{}/listKeys", id(ACCOUNT));
    let (_, backends_keys) = parsed(azure.send(Request::new("POST", &list_keys)));
    assert_eq!(
        azure.done(&format!("POST {list_keys}"), Value::Null),
        backends_keys
    );

    let state = "https://files.blob.core.windows.net/states/app.tfstate";
    let container = format!("{ACCOUNT}/blobServices/default/containers/states");
    assert_eq!(azure.send(Request::new("PUT", state)).status, 404);
    azure.put(&container, json!({}));
    assert_eq!(azure.send(Request::new("PUT", state)).status, 201);
    azure.delete(&container);
    azure.put(&container, json!({}));
    assert_eq!(azure.send(Request::new("GET", state)).status, 404);
}

#[test]
fn state_claims_a_resource_by_its_path() {
    let mut azure = Azure::with_group();
    azure.put(NETWORK, json!({}));
    azure.put(SUBNET, json!({}));
    azure.put(ACCOUNT, json!({}));
    azure.put(&format!("{ACCOUNT}/blobServices/default"), json!({}));
    let with_semicolon = "Acme.Toys/kites/red;rev=2";
    azure.put(with_semicolon, json!({}));
    let in_state = [GROUP, &NETWORK.to_uppercase(), ACCOUNT, with_semicolon];
    assert_eq!(
        azure.orphans(&in_state),
        ["azure.arm.network.virtualnetworks.subnets"]
    );
    azure.delete(NETWORK);
    assert_eq!(
        azure.orphans(&in_state),
        ["ghost azure.arm.network.virtualnetworks"]
    );
}

#[test]
fn what_is_not_known_fails_by_name_until_a_row_gives_it() {
    let mut azure = Azure::with_group();
    let kite = "Acme.Toys/kites/red";
    azure.put(kite, json!({}));
    for line in [format!("POST {kite}/fly"), format!("GET {kite}/strings")] {
        assert_eq!(azure.code(&line, Value::Null), "NotServed");
    }
    assert_eq!(azure.0.journal().unserved_since(0).count(), 2);

    let row = json!({
        "name": "Acme.Toys/kites", "put": 201, "actions": {"fly": {"over": "{group}"}},
        "defaults": {"properties": {"host": "{name}.example.com"}},
    });
    azure.give("type", row);
    let (status, reply) = parsed(azure.arm(&format!("PUT {kite}"), json!({})));
    assert_eq!(
        (status, &reply["properties"]["host"]),
        (201, &json!("red.example.com"))
    );
    assert_eq!(
        azure.done(&format!("POST {kite}/fly"), Value::Null),
        json!({"over": "app"})
    );

    let misspelt = json!({"name": "Acme.Toys/kites", "defaults": {"a": "{nmae}"}});
    let refusal = azure.0.give("azure.type", misspelt.as_object().unwrap());
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("`{nmae}` in `defaults.a`")
    );
}

#[test]
fn a_body_of_any_shape_gets_no_panic() {
    let shapes = [
        json!(1),
        json!("a"),
        json!([1, {"name": 1}, {"name": "a", "properties": 1}]),
        json!({"a": null}),
    ];
    let fields = [
        "subnets",
        "agentPoolProfiles",
        "siteConfig",
        "accessPolicies",
        "principalId",
        "parameters",
    ];
    let paths = [
        NETWORK,
        VAULT,
        "Microsoft.KeyVault/vaults/safe/accessPolicies/add",
        "Microsoft.Web/sites/a",
        "Microsoft.ContainerService/managedClusters/a",
        "Microsoft.Databricks/workspaces/a",
        "Microsoft.Authorization/roleAssignments/a",
    ];
    let mut azure = Azure::with_group();
    for shape in &shapes {
        let nested = fields.map(|field| json!({"properties": {field: shape}}));
        let outer =
            ["properties", "identity", "location", "tags"].map(|field| json!({field: shape}));
        for body in nested.iter().chain(&outer).chain([shape]) {
            for line in paths
                .iter()
                .flat_map(|path| ["PUT", "PATCH", "GET"].map(|verb| format!("{verb} {path}")))
            {
                assert_ne!(
                    azure.code(&line, body.clone()),
                    "NotServed",
                    "{line} {body}"
                );
            }
        }
    }
}

#[test]
fn a_stub_or_a_collection_at_an_address_comes_before_the_protocol() {
    let url = "management.azure.com/subscriptions/s/providers/Acme.Toys/kites";
    let clouds = Clouds::builtin().with(Collection::new("acme.kite", url));
    let list = Request::new("GET", url);
    assert_eq!(clouds.identify(&list).op, "acme.kite.List");

    let mut azure = Azure::new();
    let stub = Stub::on("GET management.azure.com/subscriptions/*").body(json!({"mine": true}));
    azure.0.add_rule(stub).unwrap();
    assert_eq!(azure.read(GROUP), json!({"mine": true}));
}

#[test]
fn a_put_tells_a_new_resource_from_a_change() {
    let mut azure = Azure::with_group();
    let mut twice =
        |path: &str| [(); 2].map(|()| azure.arm(&format!("PUT {path}"), json!({})).status);
    assert_eq!(twice("/subscriptions/s/resourceGroups/other"), [201, 200]);
    assert_eq!(twice(NETWORK), [201, 200]);
    assert_eq!(twice("Microsoft.Compute/availabilitySets/set"), [200, 200]);

    azure.give(
        "type",
        json!({"name": "Microsoft.Network/routeTables", "put": 202}),
    );
    assert_eq!(
        azure
            .arm("PUT Microsoft.Network/routeTables/routes", json!({}))
            .status,
        202
    );
}

#[test]
fn replies_have_the_fields_that_azure_sends() {
    let mut azure = Azure::with_group();
    assert_eq!(azure.read(GROUP).get("etag"), None);
    assert!(azure.put(NETWORK, json!({}))["properties"]["resourceGuid"].is_string());
    assert_eq!(
        azure.put(SUBNET, json!({}))["properties"].get("resourceGuid"),
        None
    );
    let rules = &azure.put("Microsoft.Network/networkSecurityGroups/web", json!({}))["properties"]
        ["defaultSecurityRules"];
    assert_eq!(rules[2]["name"], "DenyAllInBound");
    let address = azure.put("Microsoft.Network/publicIPAddresses/web", json!({}));
    assert_eq!(address["properties"]["idleTimeoutInMinutes"], 4);
    let interface = azure.put("Microsoft.Network/networkInterfaces/web", json!({}));
    assert_eq!(
        interface["properties"]["dnsSettings"]["dnsServers"],
        json!([])
    );
    let deployment = azure.put("Microsoft.Resources/deployments/web", json!({}));
    assert!(deployment["properties"]["correlationId"].is_string());
    assert_eq!(
        azure.read("/subscriptions/s")["authorizationSource"],
        "RoleBased"
    );

    let deleted = azure.arm(&format!("DELETE {GROUP}"), Value::Null);
    assert_eq!(
        azure.read(&header(&deleted, "azure-asyncoperation")),
        json!({"status": "Succeeded"})
    );
    let result = azure.arm(
        &format!("GET {}", header(&deleted, "location")),
        Value::Null,
    );
    assert_eq!((result.status, result.text()), (200, String::new()));
}

#[test]
fn the_list_of_all_resources_filters_by_tag_and_has_no_properties() {
    let mut azure = Azure::with_group();
    azure.put(
        NETWORK,
        json!({"location": "westeurope", "tags": {"Stage": "test"}}),
    );
    azure.put(
        ACCOUNT,
        json!({"location": "westeurope", "tags": {"stage": "live"}}),
    );
    let mut list = |filter: &str| azure.read(&format!("{GROUP}/resources?$filter={filter}"));
    assert_eq!(
        column(&list("tagName eq 'stage'"), "name"),
        ["net", "files"]
    );
    assert_eq!(column(&list("tagName eq 'owner'"), "name"), [""; 0]);
    let live = list("tagName eq 'stage' and tagValue eq 'live'");
    assert_eq!(column(&live, "name"), ["files"]);
    assert_eq!(live["value"][0].get("properties"), None);
}

#[test]
fn a_storage_service_keeps_the_properties_that_a_request_leaves_out() {
    let mut azure = Azure::with_group();
    azure.put(ACCOUNT, json!({}));
    let url = |service: &str| {
        format!("https://files.{service}.core.windows.net/?restype=service&comp=properties")
    };
    let website = "<StaticWebsite><Enabled>true</Enabled></StaticWebsite>";
    let mut set = |body: String| {
        azure
            .send(Request::new("PUT", &url("blob")).with_body(body))
            .status
    };
    assert_eq!(
        set(format!(
            "<StorageServiceProperties>{website}</StorageServiceProperties>"
        )),
        202
    );
    assert_eq!(
        set("<StorageServiceProperties><Cors/></StorageServiceProperties>".to_owned()),
        202
    );
    assert_eq!(set("<StorageServiceProperties><Cors>".to_owned()), 400);
    let [blob, queue] =
        ["blob", "queue"].map(|service| azure.send(Request::new("GET", &url(service))).text());
    assert!(
        [website, "<Logging>", "<DeleteRetentionPolicy>"]
            .iter()
            .all(|it| blob.contains(it)),
        "{blob}"
    );
    assert!(
        queue.contains("<Logging>") && !queue.contains("StaticWebsite"),
        "{queue}"
    );
}

#[test]
fn a_queue_may_be_made_twice_and_a_name_must_be_plain() {
    let mut azure = Azure::with_group();
    azure.put(ACCOUNT, json!({}));
    let mut create = |name: &str, owner: &str| {
        let request = Request::new(
            "PUT",
            &format!("https://files.queue.core.windows.net/{name}"),
        );
        azure
            .send(request.with_header("x-ms-meta-owner", owner))
            .status
    };
    let calls = [
        ("jobs", "ann"),
        ("jobs", "ann"),
        ("jobs", "bob"),
        ("Jobs_2", "ann"),
    ];
    assert_eq!(
        calls.map(|(name, owner)| create(name, owner)),
        [201, 204, 409, 400]
    );
}

#[test]
fn a_throttled_call_is_told_when_to_come_back() {
    let mut azure = Azure::with_group();
    azure.0.add_rule(Fault::on("azure").throttle()).unwrap();
    let lines = [
        format!("GET {GROUP}"),
        "GET https://graph.microsoft.com/v1.0/users".to_owned(),
        "POST https://login.microsoftonline.com/example.com/oauth2/v2.0/token".to_owned(),
    ];
    for line in lines {
        let reply = azure.arm(&line, Value::Null);
        assert_eq!(
            (reply.status, header(&reply, "retry-after")),
            (429, "10".to_owned()),
            "{line}"
        );
    }
}
