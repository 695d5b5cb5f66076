//! Managed policies. A policy's versions are part of it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::entity::{Found, IDENTITIES};
use super::grammar::Purpose;
use super::{
    POLICY, already_exists, attachment, delete_conflict, document, invalid_input, key,
    limit_exceeded, managed, no_such_entity, numbered, page, require_within, tags, unique_id,
};
use crate::aws::caller::Caller;
use crate::aws::{Arn, date, done, input, items, only, reply, text};
use crate::{Answer, Call, Error, View};

const MOST_VERSIONS: usize = 5;

/// A policy with one version.
pub(super) fn draft(arn: &str, id: &str, created: &str, document: &str) -> Value {
    let place = arn.split_once(":policy").map_or("", |(_, place)| place);
    let (path, name) = place.split_at(place.rfind('/').map_or(0, |slash| slash + 1));
    json!({
        "Arn": arn, "PolicyName": name, "Path": path, "PolicyId": id, "IsAttachable": true,
        "CreateDate": created, "UpdateDate": created, "DefaultVersionId": "v1", "VersionsMade": 1,
        "Versions": [{"VersionId": "v1", "CreateDate": created, "Document": document}],
    })
}

/// The error for a policy, or a version of one, that is not there.
pub(super) fn not_attachable(subject: &str) -> Error {
    no_such_entity(format!("{subject} does not exist or is not attachable."))
}

/// The default version's document, unless it is one of AWS's that squall does not have.
pub(super) fn known_document(policy: &Value) -> Option<Value> {
    let is_default = |version: &&Value| version["VersionId"] == policy["DefaultVersionId"];
    let version = items(policy, "Versions").iter().find(is_default)?;
    serde_json::from_str(text(version, "Document"))
        .ok()
        .filter(|_| version["IsPlaceholder"] != true)
}

/// The policy with this ARN.
pub(super) fn read(
    call: &mut Call<'_>,
    view: Option<View>,
    arn: &str,
) -> Result<Option<Found>, Error> {
    let invalid = format!("ARN {arn} is not valid.");
    let parts = match Arn::iam(arn, "policy") {
        Some(parts) => parts,
        None if Arn::parse(arn).is_some() => return Err(invalid_input(invalid)),
        None => return Err(Error::new(400, "ValidationError", invalid)),
    };
    let key = key(parts.account, parts.name());
    let found = match parts.account {
        "aws" => managed::read(arn),
        _ => call
            .read(view, POLICY, &key)
            .filter(|policy| text(policy, "Arn").eq_ignore_ascii_case(arn)),
    };
    Ok(found.map(|policy| (key, policy)))
}

/// The policy that `PolicyArn` names.
pub(super) fn find(call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
    let arn: String = call.param("PolicyArn")?;
    read(call, view, &arn)?.ok_or_else(|| no_such_entity(format!("Policy {arn} was not found.")))
}

/// The policy that the request is about to change.
pub(super) fn own(call: &mut Call<'_>) -> Result<Found, Error> {
    require_own(call, "update policies")?;
    find(call, None)
}

/// Refuses to `act` on a policy of AWS or of another account.
fn require_own(call: &Call<'_>, act: &str) -> Result<(), Error> {
    let arn: String = call.param("PolicyArn")?;
    if Arn::iam(&arn, "policy").is_some_and(|arn| arn.account != Caller::of(call).account) {
        return Err(Error::new(
            403,
            "AccessDenied",
            format!("Cannot {act} outside your own account."),
        ));
    }
    Ok(())
}

/// The request's document.
fn given_document(call: &Call<'_>) -> Result<String, Error> {
    let text = document::read(call, "PolicyDocument", Purpose::Managed)?;
    require_within(document::size(&text), "PolicySize", 6144)?;
    Ok(text)
}

fn attachments(call: &mut Call<'_>, policy: &Value) -> usize {
    IDENTITIES
        .iter()
        .map(|identity| attachment::of_policy(call, None, identity, policy).len())
        .sum()
}

fn shown(call: &mut Call<'_>, mut policy: Value) -> Value {
    policy["AttachmentCount"] = attachments(call, &policy).into();
    policy["PermissionsBoundaryUsageCount"] = attachment::bounded_by(call, &policy).into();
    (policy["Versions"], policy["VersionsMade"]) = (Value::Null, Value::Null);
    policy
}

pub(super) fn create(call: &mut Call<'_>) -> Answer {
    let name: String = call.param("PolicyName")?;
    let document = given_document(call)?;
    let (caller, path) = (Caller::of(call), input::filled(call, "Path")?);
    let key = key(&caller.account, &name);
    if call.newest(POLICY, &key).is_some() {
        return Err(already_exists(format!(
            "A policy called {name} already exists. Duplicate names are not allowed."
        )));
    }
    let arn = caller.iam_arn(&format!("policy{}{name}", path.as_deref().unwrap_or("/")));
    let mut policy = draft(
        &arn,
        &unique_id(call, "ANPA", 21),
        &date(call.now),
        &document,
    );
    (policy["Description"], policy["Tags"]) = (
        input::filled(call, "Description")?.into(),
        tags::given(call, POLICY)?,
    );
    call.put(POLICY, &key, &policy);
    policy["Description"].take();
    reply(json!({"Policy": tags::unless_empty(shown(call, policy))}))
}

pub(super) fn get(call: &mut Call<'_>) -> Answer {
    let (_, policy) = find(call, Some(View::Get))?;
    reply(json!({"Policy": shown(call, policy)}))
}

/// The account's own policies under a path, and AWS's, in order of key. There are too many of AWS's to make each whole
/// before a page is cut, so these have only their ARN.
pub(super) fn all_under(call: &mut Call<'_>, prefix: &str, own: bool, of_aws: bool) -> Vec<Found> {
    let caller = Caller::of(call);
    let mut found = Vec::new();
    if own {
        let under = |policy: &Value| text(policy, "Path").starts_with(prefix);
        found.extend(call.scan(Some(View::List), POLICY, &key(&caller.account, ""), under));
    }
    if of_aws {
        let arn = |place: &str| json!({"Arn": format!("arn:{}:iam::aws:policy{place}", caller.partition())});
        let places = managed::places().filter(|place| place.starts_with(prefix));
        found.extend(places.map(|place| (format!("aws{place}"), arn(place))));
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    found
}

/// The whole of a policy that `all_under` has found.
fn whole(found: &Value) -> Value {
    match found.get("PolicyId") {
        Some(_) => found.clone(),
        None => managed::read(text(found, "Arn")).unwrap_or_default(),
    }
}

/// A policy as lists show it.
fn summary(call: &mut Call<'_>, policy: Value) -> Value {
    let mut summary = shown(call, policy);
    (summary["Tags"], summary["Description"]) = (Value::Null, Value::Null);
    summary
}

/// A policy that `all_under` has found, with its versions.
pub(super) fn detail(call: &mut Call<'_>, found: &Value) -> Value {
    let policy = whole(found);
    let versions = items(&policy, "Versions").iter();
    let versions = versions
        .map(|version| version_with_document(&policy, version))
        .collect();
    let mut detail = summary(call, policy);
    detail["PolicyVersionList"] = versions;
    detail
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct List {
    scope: String,
    path_prefix: String,
    only_attached: bool,
    policy_usage_filter: String,
}

pub(super) fn list(call: &mut Call<'_>) -> Answer {
    let request: List = call.input()?;
    let mut found = all_under(
        call,
        &request.path_prefix,
        request.scope != "AWS",
        request.scope != "Local",
    );
    found.retain(|(_, policy)| match request.policy_usage_filter.as_str() {
        "PermissionsBoundary" => attachment::bounded_by(call, policy) > 0,
        "PermissionsPolicy" => attachments(call, policy) > 0,
        _ => !request.only_attached || attachments(call, policy) > 0,
    });
    let mut fields = page(call, "Policies", found)?;
    for policy in fields["Policies"].as_array_mut().into_iter().flatten() {
        *policy = summary(call, whole(policy));
    }
    reply(fields)
}

pub(super) fn delete(call: &mut Call<'_>) -> Answer {
    require_own(call, "delete policies")?;
    let (key, policy) = find(call, None)?;
    if attachments(call, &policy) + attachment::bounded_by(call, &policy) > 0 {
        return Err(delete_conflict(
            "Cannot delete a policy attached to entities.",
        ));
    }
    if items(&policy, "Versions").len() > 1 {
        return Err(delete_conflict(
            "This policy has more than one version. Before you delete a policy, you must delete the policy's versions. \
             The default version is deleted with the policy.",
        ));
    }
    call.delete(POLICY, &key);
    done()
}

fn version_summary(policy: &Value, version: &Value) -> Value {
    let mut summary = only(version, &["VersionId", "CreateDate"]);
    summary["IsDefaultVersion"] = (version["VersionId"] == policy["DefaultVersionId"]).into();
    summary
}

fn version_with_document(policy: &Value, version: &Value) -> Value {
    let mut shown = version_summary(policy, version);
    shown["Document"] = version["Document"].clone();
    shown
}

/// The policy that `PolicyArn` names, and its version that `VersionId` names.
fn find_version(call: &mut Call<'_>, view: Option<View>) -> Result<(Found, Value), Error> {
    let arn: String = call.param("PolicyArn")?;
    let id: String = call.param("VersionId")?;
    let with_version = |found: Found| {
        let version = items(&found.1, "Versions")
            .iter()
            .find(|it| it["VersionId"] == id)?
            .clone();
        Some((found, version))
    };
    let found = read(call, view, &arn)?.and_then(with_version);
    found.ok_or_else(|| not_attachable(&format!("Policy {arn} version {id}")))
}

pub(super) fn create_version(call: &mut Call<'_>) -> Answer {
    let document = given_document(call)?;
    require_own(call, "create versions for policies")?;
    let (key, mut policy) = find(call, None)?;
    if items(&policy, "Versions").len() >= MOST_VERSIONS {
        return Err(limit_exceeded(
            "A managed policy can have up to 5 versions. Before you create a new version, you must delete an existing \
             version.",
        ));
    }
    let number = policy["VersionsMade"].as_u64().unwrap_or_default() + 1;
    let version = json!({"VersionId": format!("v{number}"), "CreateDate": date(call.now), "Document": document});
    if call.maybe("SetAsDefault")?.unwrap_or(false) {
        (policy["DefaultVersionId"], policy["UpdateDate"]) =
            (version["VersionId"].clone(), date(call.now).into());
    }
    policy["Versions"] = [&version]
        .into_iter()
        .chain(items(&policy, "Versions"))
        .cloned()
        .collect();
    policy["VersionsMade"] = number.into();
    call.put(POLICY, &key, &policy);
    reply(json!({"PolicyVersion": version_summary(&policy, &version)}))
}

pub(super) fn get_version(call: &mut Call<'_>) -> Answer {
    let ((_, policy), version) = find_version(call, Some(View::Get))?;
    reply(json!({"PolicyVersion": version_with_document(&policy, &version)}))
}

pub(super) fn list_versions(call: &mut Call<'_>) -> Answer {
    let (_, policy) = find(call, Some(View::List))?;
    let versions = items(&policy, "Versions")
        .iter()
        .map(|version| version_summary(&policy, version));
    reply(page(call, "Versions", numbered(versions))?)
}

pub(super) fn set_default_version(call: &mut Call<'_>) -> Answer {
    require_own(call, "update policies")?;
    let ((key, mut policy), mut version) = find_version(call, None)?;
    policy["DefaultVersionId"] = version["VersionId"].take();
    call.put(POLICY, &key, &policy);
    done()
}

pub(super) fn delete_version(call: &mut Call<'_>) -> Answer {
    require_own(call, "delete policy versions for policies")?;
    let ((key, mut policy), version) = find_version(call, None)?;
    if version["VersionId"] == policy["DefaultVersionId"] {
        return Err(delete_conflict(
            "Cannot delete the default version of a policy.",
        ));
    }
    policy["Versions"] = items(&policy, "Versions")
        .iter()
        .filter(|other| **other != version)
        .cloned()
        .collect();
    call.put(POLICY, &key, &policy);
    done()
}
