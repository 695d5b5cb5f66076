//! Directory roles, conditional access, access packages and privileged access.

use serde_json::Value::Null;
use serde_json::{Value, json};

use crate::{APP, Azure, GROUP, PRINCIPAL, USER, column};

const PRINTERS: &str = "644ef478-e28f-4e28-b9dc-3fdde9aa0b1f";
const ROLES: &str = "/roleManagement/directory";
const ACCESS: &str = "/identity/conditionalAccess";
const ENTITLEMENTS: &str = "/identityGovernance/entitlementManagement";
const PRIVILEGED: &str = "/identityGovernance/privilegedAccess/group";

impl Azure {
    /// Posts an object, and returns its id.
    #[track_caller]
    fn make(&mut self, path: &str, body: Value) -> String {
        self.ok(&format!("POST {path}"), body)["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}

#[test]
fn a_role_is_activated_once_and_is_no_orphan() {
    let mut azure = Azure::new();
    assert_eq!(
        column(&azure.get("/directoryRoles"), "displayName"),
        ["Global Administrator"]
    );
    let template = azure.get(&format!("/directoryRoleTemplates/{PRINTERS}"));
    assert_eq!(template["displayName"], "Printer Administrator");
    let activation = json!({"roleTemplateId": PRINTERS});
    let role = azure.ok("POST /directoryRoles", activation.clone());
    assert_eq!(role["displayName"], template["displayName"]);
    azure.refused(
        "POST /directoryRoles",
        activation,
        400,
        "conflicting object",
    );
    azure.refused(
        "POST /directoryRoles",
        json!({"roleTemplateId": USER}),
        404,
        USER,
    );
    azure.refused(
        &format!("DELETE {ROLES}/roleDefinitions/{PRINTERS}"),
        Null,
        400,
        "built-in",
    );
    assert_eq!(azure.0.audit(&[]), Default::default());
}

#[test]
fn a_custom_role_has_the_id_of_its_template() {
    let (mut azure, path) = (Azure::new(), format!("{ROLES}/roleDefinitions"));
    let role = |name: &str, template: &str| json!({"displayName": name, "templateId": template, "rolePermissions": [{}]});
    assert_eq!(azure.make(&path, role("a", APP)), APP);
    let id = azure.make(&path, role("b", ""));
    assert_eq!(azure.get(&format!("{path}/{id}"))["templateId"], id);
    assert_eq!(
        column(
            &azure.get(&format!("{path}?$filter=isBuiltIn+eq+false")),
            "id"
        )
        .len(),
        2
    );
}

/// Each request names a user, who must be visible, and what it makes goes with that user.
#[test]
fn references_to_a_principal_lag() {
    let catalog_owner = "ae79f266-94d4-4dab-b730-feca7e132178";
    let requests = [
        (
            format!("{ROLES}/roleAssignments"),
            json!({"roleDefinitionId": PRINTERS, "directoryScopeId": "/"}),
            "Request_ResourceNotFound",
        ),
        (
            format!("{ROLES}/roleEligibilityScheduleRequests"),
            json!({"action": "adminAssign", "roleDefinitionId": PRINTERS}),
            "SubjectNotFound",
        ),
        (
            "/roleManagement/entitlementManagement/roleAssignments".to_owned(),
            json!({"roleDefinitionId": catalog_owner}),
            "Request_ResourceNotFound",
        ),
        (
            "/oauth2PermissionGrants".to_owned(),
            json!({"clientId": PRINCIPAL, "resourceId": PRINCIPAL, "consentType": "Principal"}),
            "Request_ResourceNotFound",
        ),
    ];
    for (path, mut body, code) in requests {
        let mut azure = Azure::peopled();
        azure.lag("azure.graph.user", "azure.graph.*.reference");
        let user = json!({"displayName": "b", "mailNickname": "b", "userPrincipalName": "b@example.com", "passwordProfile": {}});
        let user = azure.make("/users", user);
        body["principalId"] = json!(user);
        azure.refused(&format!("POST {path}"), body.clone(), 404, code);
        azure.wait(10);
        azure.make(&path, body.clone());
        assert!(
            azure.graph(&format!("POST {path}"), body).0 >= 400,
            "{path} twice"
        );
        assert_eq!(azure.0.audit(&[]).orphans.len(), 2, "{path}");
        azure.ok(&format!("DELETE /users/{user}"), Null);
        assert_eq!(azure.0.audit(&[]), Default::default(), "{path}");
    }
}

#[test]
fn a_location_cannot_be_deleted_while_it_is_trusted_or_in_a_policy() {
    let mut azure = Azure::new();
    let given = json!({"object_id": APP, "display_name": "office", "ip_ranges": ["64:ff9b::/96"], "is_trusted": true});
    let range = &azure.give("graph.named_location", given)["ipRanges"][0];
    assert_eq!(range["@odata.type"], "#microsoft.graph.iPv6CidrRange");
    let policy = |location: &str| {
        json!({
            "displayName": "a", "state": "disabled",
            "conditions": {"locations": {"includeLocations": ["All"], "excludeLocations": [location]}},
            "grantControls": {"authenticationStrength": {"id": "00000000-0000-0000-0000-000000000004"}},
        })
    };
    let (policies, location) = (
        format!("{ACCESS}/policies"),
        format!("{ACCESS}/namedLocations/{APP}"),
    );
    azure.refused(
        &format!("POST {policies}"),
        policy(&location),
        400,
        "1040: NamedLocation",
    );
    let id = azure.make(&policies, policy(APP));
    azure.refused(&format!("DELETE {location}"), Null, 400, "trusted");
    azure.ok(&format!("PATCH {location}"), json!({"isTrusted": false}));
    azure.refused(&format!("DELETE {location}"), Null, 400, "referenced");
    azure.ok(
        &format!("PATCH {policies}/{id}"),
        json!({"conditions": {"locations": null}}),
    );
    azure.ok(&format!("DELETE {location}"), Null);
}

#[test]
fn only_an_action_changes_the_combinations_of_a_strength() {
    let (mut azure, path) = (Azure::new(), "/policies/authenticationStrengthPolicies");
    let id = azure.make(
        path,
        json!({"displayName": "a", "allowedCombinations": ["sms"]}),
    );
    let change = json!({"allowedCombinations": ["fido2"]});
    azure.refused(
        &format!("PATCH {path}/{id}"),
        change.clone(),
        400,
        "allowedCombinations",
    );
    azure.ok(
        &format!("POST {path}/{id}/updateAllowedCombinations"),
        change,
    );
    assert_eq!(
        azure.get(&format!("{path}/{id}"))["allowedCombinations"],
        json!(["fido2"])
    );
}

#[test]
fn a_package_hands_out_only_what_its_catalog_has() {
    let mut azure = Azure::peopled();
    let catalog = azure.make(
        &format!("{ENTITLEMENTS}/accessPackageCatalogs"),
        json!({"displayName": "a"}),
    );
    // azuread 3 sends the whole catalog, and no `catalogId`.
    let package = json!({"displayName": "a", "accessPackageCatalog": {"id": catalog}});
    let package = azure.make(&format!("{ENTITLEMENTS}/accessPackages"), package);
    let package = format!("{ENTITLEMENTS}/accessPackages/{package}");
    let (requests, scopes) = (
        format!("POST {ENTITLEMENTS}/accessPackageResourceRequests"),
        format!("{package}/accessPackageResourceRoleScopes"),
    );
    let request = |sort: &str| json!({"catalogId": catalog, "requestType": sort, "accessPackageResource": {"originId": GROUP, "originSystem": "AadGroup"}});
    let scope = json!({"accessPackageResourceRole": {"originId": "Member"}, "accessPackageResourceScope": {"originId": GROUP}});
    azure.refused(
        &format!("POST {scopes}"),
        scope.clone(),
        404,
        "ResourceNotFound",
    );
    azure.ok(&requests, request("AdminAdd"));
    azure.refused(&requests, request("AdminAdd"), 400, "already onboarded");
    let scope = azure.make(&scopes, scope);
    let expanded = azure.get(&format!(
        "{package}?$expand=accessPackageResourceRoleScopes"
    ));
    assert_eq!(expanded["catalogId"], catalog);
    assert_eq!(expanded["accessPackageResourceRoleScopes"][0]["id"], scope);
    let nested = "$expand=accessPackageResourceRoleScopes($expand=accessPackageResourceRole,accessPackageResourceScope)";
    let selected = azure.get(&format!("{package}?$select=id&{nested}"));
    assert_eq!(selected["catalogId"], Null);
    assert_eq!(selected["accessPackageResourceRoleScopes"][0]["id"], scope);
    azure.refused(
        &format!("GET {package}?{nested},accessPackageCatalog"),
        Null,
        400,
        "`$expand=accessPackageCatalog`",
    );
    azure.refused(&requests, request("AdminRemove"), 400, "HasEntitlements");
    let delete_catalog = format!("DELETE {ENTITLEMENTS}/accessPackageCatalogs/{catalog}");
    azure.refused(&delete_catalog, Null, 400, "has access packages");
    azure.ok(&format!("DELETE {package}"), Null);
    azure.ok(&requests, request("AdminRemove"));
    azure.ok(&delete_catalog, Null);
    assert_eq!(azure.0.audit(&[]), Default::default());
}

fn schedule_request(action: &str, expiration: Value) -> Value {
    json!({
        "action": action, "groupId": GROUP, "principalId": USER, "accessId": "member", "justification": "on call",
        "scheduleInfo": {"expiration": expiration},
    })
}

#[test]
fn an_assignment_makes_a_member_and_lasts_at_least_five_minutes() {
    let (mut azure, post) = (
        Azure::peopled(),
        format!("POST {PRIVILEGED}/assignmentScheduleRequests"),
    );
    let assign = schedule_request("adminAssign", json!({"duration": "P30D"}));
    let request = azure.ok(&post, assign.clone());
    let id = format!("{GROUP}_member_{}", request["id"].as_str().unwrap());
    assert_eq!(request["targetScheduleId"], id);
    azure.refused(&post, assign, 400, "RoleAssignmentExists");
    let members = format!("/groups/{GROUP}/members");
    assert_eq!(column(&azure.get(&members), "id"), [USER]);
    azure.refused(
        &post,
        schedule_request("adminRemove", Null),
        400,
        "ActiveDurationTooShort",
    );
    azure.wait(300);
    azure.ok(&post, schedule_request("adminRemove", Null));
    azure.refused(
        &format!("GET {PRIVILEGED}/assignmentSchedules/{id}"),
        Null,
        404,
        &id,
    );
    assert_eq!(azure.get(&members)["value"], json!([]));
    let history = azure.get(&format!(
        "{PRIVILEGED}/assignmentScheduleRequests?$orderby=createdDateTime+desc"
    ));
    assert_eq!(column(&history, "status"), ["Revoked", "Provisioned"]);
    assert_eq!(azure.0.audit(&[]), Default::default());
}

#[test]
fn a_groups_policy_limits_its_schedules() {
    let (mut azure, post) = (
        Azure::peopled(),
        format!("POST {PRIVILEGED}/eligibilityScheduleRequests"),
    );
    let permanent = schedule_request("adminAssign", json!({"type": "noExpiration"}));
    for request in [
        permanent.clone(),
        schedule_request("adminAssign", json!({"duration": "P366D"})),
    ] {
        azure.refused(&post, request, 400, "ExpirationRule");
    }
    let filter =
        format!("scopeType+eq+'Group'+and+scopeId+eq+'{GROUP}'+and+roleDefinitionId+eq+'member'");
    let assignments = azure.get(&format!(
        "/policies/roleManagementPolicyAssignments?$filter={filter}"
    ));
    let [id] = &column(&assignments, "policyId")[..] else {
        panic!("{assignments}");
    };
    let policy = format!("/policies/roleManagementPolicies/{id}");
    let rule = json!({"id": "Expiration_Admin_Eligibility", "isExpirationRequired": false});
    azure.ok(&format!("PATCH {policy}"), json!({"rules": [rule]}));
    assert_eq!(
        azure.get(&format!("{policy}?$expand=*"))["rules"]
            .as_array()
            .unwrap()
            .len(),
        17
    );
    azure.ok(&post, permanent);
}
