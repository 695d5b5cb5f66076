//! Service-linked roles. AWS chooses their names and their policies, and lets no one change those.

use serde::Deserialize;
use serde_json::{Value, json};

use super::entity::ROLES;
use super::{ROLE, attachment, document, invalid_input, key, no_such_entity, role};
use crate::aws::caller::Caller;
use crate::aws::{reply, text};
use crate::{Answer, Call, Error};

const PATH: &str = "/aws-service-role/";
const TABLE: &str = include_str!("../data/service-linked-roles.tsv");

#[derive(Deserialize)]
struct Create {
    #[serde(rename = "AWSServiceName")]
    service: String,
    #[serde(rename = "CustomSuffix")]
    suffix: Option<String>,
}

/// What AWS makes for one service.
struct Template {
    /// What follows `AWSServiceRoleFor` in the role's name.
    name: String,
    policy: Option<&'static str>,
    takes_suffix: bool,
}

impl Template {
    /// A service that the table lacks gets a role that is named after its first label, with no policy.
    fn of(service: &str) -> Self {
        let short = service
            .trim_end_matches(".cn")
            .trim_end_matches(".amazonaws.com");
        let mut rows = TABLE
            .lines()
            .skip(1)
            .map(|line| line.split('\t').collect::<Vec<_>>());
        if let Some([_, name, policy, suffix, _]) = rows.find(|row| row[0] == short).as_deref() {
            return Self {
                name: (*name).to_owned(),
                policy: Some(*policy),
                takes_suffix: *suffix == "suffix",
            };
        }
        let label = short.split('.').next().unwrap_or_default();
        let (first, rest) = label.split_at_checked(1).unwrap_or_default();
        Self {
            name: first.to_uppercase() + rest,
            policy: None,
            takes_suffix: true,
        }
    }
}

fn is_linked(role: &Value) -> bool {
    role.get("RoleId").is_some() && text(role, "Path").starts_with(PATH)
}

/// Refuses to change the policies of a service-linked role, or to delete it as any other.
pub(super) fn require_unlinked(entity: &Value) -> Result<(), Error> {
    if !is_linked(entity) {
        return Ok(());
    }
    let name = text(entity, "RoleName");
    let message = format!(
        "Cannot perform the operation on the protected role '{name}' - this role is only modifiable by AWS"
    );
    Err(Error::new(400, "UnmodifiableEntity", message))
}

pub(super) fn create(call: &mut Call<'_>) -> Answer {
    let Create { service, suffix } = call.input()?;
    let template = Template::of(&service);
    if suffix.is_some() && !template.takes_suffix {
        return Err(invalid_input(format!(
            "Custom suffix is not allowed for {service}"
        )));
    }
    let suffix = suffix.map(|it| format!("_{it}")).unwrap_or_default();
    let name = format!("AWSServiceRoleFor{}{suffix}", template.name);
    if ROLES.entity.read(call, None, &name).is_some() {
        let advice = "please try a different suffix.";
        return Err(invalid_input(format!(
            "Service role name {name} has been taken in this account, {advice}"
        )));
    }
    call.default_param("RoleName", name);
    call.default_param("Path", format!("{PATH}{service}/"));
    call.default_param(
        "AssumeRolePolicyDocument",
        document::trusting("Service", &service),
    );
    let created = role::create(call)?;
    if let Some(policy) = template.policy {
        let arn = format!(
            "arn:{}:iam::aws:policy{PATH}{policy}",
            Caller::of(call).partition()
        );
        let owner = ROLES.entity.newest(call)?;
        let policy = json!({"Arn": arn, "PolicyName": policy, "Path": PATH});
        let (id, attachment) = attachment::between(&ROLES, &owner, &policy);
        call.put_implicit(ROLES.attachment, &id, &attachment);
    }
    Ok(created)
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    let (id, role) = ROLES.entity.newest(call)?;
    let (path, name) = (text(&role, "Path"), text(&role, "RoleName"));
    if !is_linked(&role) {
        return Err(no_such_entity(format!(
            "Cannot find the service role {name} to delete."
        )));
    }
    role::require_no_profile(call, &role)?;
    call.delete(ROLE, &id);
    call.delete_all(ROLES.attachment, &key(&id, ""), |_| true);
    reply(json!({"DeletionTaskId": format!("task{path}{name}/{}", call.uuid())}))
}

/// A deletion is done as soon as it is asked for.
pub(super) fn get_deletion_status(call: &mut Call<'_>) -> Answer {
    let task: String = call.param("DeletionTaskId")?;
    let name = task.rsplit('/').nth(1).unwrap_or_default();
    if !call.ever_existed(ROLE, &key(&Caller::of(call).account, name)) {
        return Err(no_such_entity(format!(
            "Cannot find the deletion task {task}."
        )));
    }
    reply(json!({"Status": "SUCCEEDED"}))
}
