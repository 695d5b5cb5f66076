//! The policies that limit privileged access to a group. Each group has one for its members and one for its owners.
//! A policy is named `<group>/<role>`, and is only stored once it has been changed.

use serde_json::{Value, json};

use super::directory::read;
use super::filter::Filter;
use super::groups::GROUP;
use super::page::Page;
use super::{items, not_found, operation, operation_with, query, text};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Reply, View, fields};

pub(super) const ROLE_POLICY: Kind = Kind::new("azure.graph.role_management_policy");

/// Each role, and what the id of its policy ends with.
const ROLES: [(&str, &str); 2] = [
    ("member", "00000000-0000-4000-8000-0000000000e1"),
    ("owner", "00000000-0000-4000-8000-0000000000e2"),
];
/// Who asks for what, the longest that it may last, and what the request must come with.
const LEVELS: [(&str, &str, &str, &[&str]); 3] = [
    ("Admin", "Eligibility", "P365D", &[]),
    ("Admin", "Assignment", "P180D", &["Justification"]),
    ("EndUser", "Assignment", "PT8H", &["Justification"]),
];

pub(super) fn catalog() -> Catalog {
    let policy = "/policies/roleManagementPolicies/{id}";
    Catalog::default()
        .objects([Object::new(ROLE_POLICY)])
        .operations([
            operation(
                "ListRoleManagementPolicyAssignments",
                "GET /policies/roleManagementPolicyAssignments",
                list_assignments,
            ),
            operation_with(
                &["$select", "$expand"],
                "GetRoleManagementPolicy",
                &format!("GET {policy}"),
                get,
            ),
            operation(
                "UpdateRoleManagementPolicy",
                &format!("PATCH {policy}"),
                update,
            ),
        ])
}

/// A group has no policies until the `reference` view shows it.
fn list_assignments(call: &mut Call<'_>) -> Answer {
    let filter = Filter::of(call)?;
    let (Some(group), Some(scope_type)) = (filter.demands("scopeId"), filter.demands("scopeType"))
    else {
        let message = "The filter must have a scopeId and a scopeType.";
        return Err(Error::new(400, "MissingProvider", message));
    };
    if scope_type != "group" {
        return Err(call.unserved("it does not honour a `scopeType` other than `Group`"));
    }
    let is_known = call.reference(GROUP, group).is_some();
    let assignments = ROLES.iter().filter(|_| is_known).map(|(role, end)| {
        let policy = format!("Group_{group}_{end}");
        json!({
            "id": format!("{policy}_{role}"), "policyId": policy, "roleDefinitionId": role,
            "scopeId": group, "scopeType": "Group",
        })
    });
    Page::filtered(call, assignments).map(Reply::from)
}

fn get(call: &mut Call<'_>) -> Answer {
    let (group, role) = named(call)?;
    let rules = rules(call, Some(View::Get), &group, role);
    let mut policy = shown(call, &group);
    for property in query::expansions(call, &["rules", "effectiveRules"])? {
        policy[property] = rules.clone().into();
    }
    Ok(Reply::ok(policy))
}

/// Each rule that the call sends is laid over the one with its id.
fn update(call: &mut Call<'_>) -> Answer {
    let (group, role) = named(call)?;
    let mut rules = rules(call, None, &group, role);
    let invalid = || Error::new(400, "InvalidPolicy", "The policy is invalid.");
    for sent in call.maybe::<Vec<Value>>("rules")?.unwrap_or_default() {
        let rule = rules.iter_mut().find(|it| it["id"] == sent["id"]);
        let rule = rule.ok_or_else(invalid)?;
        fields::merge(rule, &sent);
        let longest = text(rule, "maximumDuration").parse::<jiff::Span>();
        if rule["isExpirationRequired"] == true && longest.is_err() {
            return Err(invalid());
        }
    }
    call.put_implicit(
        ROLE_POLICY,
        &format!("{group}/{role}"),
        &json!({"rules": rules}),
    );
    Ok(Reply::ok(shown(call, &group)))
}

/// The group and the role of the policy that the path names.
fn named(call: &mut Call<'_>) -> Result<(String, &'static str), Error> {
    let id: String = call.param("id")?;
    let parts = id
        .strip_prefix("Group_")
        .and_then(|rest| rest.split_once('_'));
    let (group, end) = parts.ok_or_else(|| not_found(&id))?;
    let role = ROLES.iter().find(|(_, own)| *own == end);
    let (role, _) = role.ok_or_else(|| not_found(&id))?;
    let group = group.to_lowercase();
    read(call, Some(View::Reference), GROUP, &group)?;
    Ok((group, role))
}

fn shown(call: &Call<'_>, group: &str) -> Value {
    json!({
        "id": call.params["id"], "displayName": "Group", "description": "Group", "isOrganizationDefault": false,
        "scopeId": group, "scopeType": "Group",
    })
}

/// The rules for one role in a group, through a view or as they really are.
pub(super) fn rules(
    call: &mut Call<'_>,
    view: Option<View>,
    group: &str,
    role: &str,
) -> Vec<Value> {
    match call.read(view, ROLE_POLICY, &format!("{group}/{role}")) {
        Some(policy) => items(&policy["rules"]).to_vec(),
        None => LEVELS.into_iter().flat_map(first_rules).collect(),
    }
}

fn first_rules((caller, level, longest, needs): (&str, &str, &str, &[&str])) -> Vec<Value> {
    let rule = |name: &str, mut rule: Value| {
        let sort = name.split('_').next().unwrap_or_default();
        rule["@odata.type"] =
            format!("#microsoft.graph.unifiedRoleManagementPolicy{sort}Rule").into();
        rule["id"] = format!("{name}_{caller}_{level}").into();
        rule["target"] = json!({"caller": caller, "level": level, "operations": ["all"]});
        rule
    };
    let mut rules = vec![
        rule(
            "Expiration",
            json!({"isExpirationRequired": true, "maximumDuration": longest}),
        ),
        rule("Enablement", json!({"enabledRules": needs})),
    ];
    for recipient in ["Admin", "Approver", "Requestor"] {
        let notification = json!({
            "notificationType": "Email", "recipientType": recipient, "notificationLevel": "All",
            "isDefaultRecipientsEnabled": true, "notificationRecipients": [],
        });
        rules.push(rule(&format!("Notification_{recipient}"), notification));
    }
    if caller == "EndUser" {
        let stage = json!({"approvalStageTimeOutInDays": 1, "primaryApprovers": [], "escalationApprovers": []});
        let setting = json!({"isApprovalRequired": false, "approvalMode": "SingleStage", "approvalStages": [stage]});
        rules.push(rule("Approval", json!({"setting": setting})));
        rules.push(rule("AuthenticationContext", json!({"isEnabled": false})));
    }
    rules
}
