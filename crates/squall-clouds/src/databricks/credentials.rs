//! The AWS roles that Databricks may use: the account's credential configurations, and a workspace's instance profiles.

use serde_json::{Value, json};

use super::types::{self, Change, Logic, TYPES};
use super::{ACCOUNT_ID, done, not_found, op, required, text};
use crate::{Answer, Call, Catalog, Claim, Error, Kind, Object, Reply, Resource, View};

pub(super) const CREDENTIAL: Kind = Kind::new("databricks.account.credential");
const ROLE: Kind = Kind::new("aws.iam.role");
const PROFILE: Kind = Kind::new("aws.iam.instance_profile");
const ROLE_POLICIES: [Kind; 2] = [
    Kind::new("aws.iam.role_policy"),
    Kind::new("aws.iam.role_policy_attachment"),
];

pub(super) fn catalog() -> Catalog {
    let all = |method: &str| format!("{method} /api/2.0/accounts/{{account_id}}/credentials");
    let one = |method: &str| all(method) + "/{credentials_id}";
    Catalog::default()
        .operations([
            op("account.CreateCredential", &[&all("POST")], create),
            op("account.ListCredentials", &[&all("GET")], list),
            op("account.GetCredential", &[&one("GET")], get),
            op("account.DeleteCredential", &[&one("DELETE")], delete),
        ])
        .objects([Object::new(CREDENTIAL)
            .given(
                &[
                    ("name", "credentials_name"),
                    ("role_arn", "aws_credentials.sts_role.role_arn"),
                ],
                create,
            )
            .symptom(
                "databricks.account.GetCredential",
                "Credential * does not exist",
            )])
        .resources([Resource::new(
            "databricks_mws_credentials",
            CREDENTIAL,
            |it| vec![Claim::owns(CREDENTIAL, text(&it["credentials_id"]))],
        )])
        .data_sources(["databricks_mws_credentials"])
}

/// Whether an object that `wanted` accepts exists, and Databricks does not see it yet.
pub(super) fn is_still_spreading(
    call: &mut Call<'_>,
    kind: Kind<'_>,
    prefix: &str,
    wanted: impl Fn(&Value) -> bool,
) -> bool {
    let [seen, real] =
        [Some(View::Reference), None].map(|view| call.scan(view, kind, prefix, &wanted));
    real.iter()
        .any(|(id, _)| seen.iter().all(|(other, _)| other != id))
}

pub(super) struct InstanceProfiles;

impl Logic for InstanceProfiles {
    /// Databricks asks EC2 for a dry run with the profile, which needs the profile to hold a role.
    fn before_save(
        &self,
        call: &mut Call<'_>,
        change: Change<'_>,
        profile: &mut Value,
    ) -> Result<(), Error> {
        let is_given = call.request.method.is_empty();
        if change.old.is_some() || is_given || profile["skip_validation"] == true {
            return Ok(());
        }
        let arn = text(&profile["instance_profile_arn"]);
        let seen = call.scan(Some(View::Reference), PROFILE, "", |it| it["Arn"] == arn);
        if seen
            .iter()
            .any(|(_, it)| !crate::fields::items(it, "Roles").is_empty())
        {
            return Ok(());
        }
        let message = format!(
            "Verification of the instance profile failed. AWS error: Value ({arn}) for parameter \
            iamInstanceProfile.arn is invalid. Invalid IAM Instance Profile ARN"
        );
        Err(Error::new(400, "DRY_RUN_FAILED", message))
    }
}

/// Whether the fake AWS, as Databricks sees it, has this role with all its policies. What they allow is not checked.
pub(super) fn can_assume(call: &mut Call<'_>, arn: &str) -> bool {
    let Some((id, _)) = call
        .scan(Some(View::Reference), ROLE, "", |role| role["Arn"] == arn)
        .pop()
    else {
        return false;
    };
    ROLE_POLICIES.into_iter().all(|kind| {
        let [seen, real] = [Some(View::Reference), None]
            .map(|view| call.scan(view, kind, &format!("{id}/"), |_| true));
        real.iter().all(|policy| seen.contains(policy))
    })
}

fn create(call: &mut Call<'_>) -> Answer {
    let (name, arn) = (
        required(call, "credentials_name")?,
        required(call, "aws_credentials.sts_role.role_arn")?,
    );
    if !can_assume(call, &arn) {
        let message = "Failed credential validation checks: please use a valid cross account IAM role with \
            permissions setup correctly";
        return Err(
            Error::new(400, "MALFORMED_REQUEST", message).with_detail(json!({"plain": true}))
        );
    }
    if !call
        .scan(None, CREDENTIAL, "", |other| {
            other["credentials_name"] == name
        })
        .is_empty()
    {
        return Err(Error::new(
            409,
            "RESOURCE_ALREADY_EXISTS",
            format!("Credential with name {name} already exists."),
        ));
    }
    let (id, account) = (
        call.uuid(),
        call.maybe("account_id")?.unwrap_or(ACCOUNT_ID.to_owned()),
    );
    let credential = json!({
        "credentials_id": id,
        "credentials_name": name,
        "account_id": account,
        "aws_credentials": {"sts_role": {"role_arn": arn, "external_id": account}},
        "creation_time": call.now.as_millisecond(),
    });
    call.put(CREDENTIAL, &id, &credential);
    Ok(Reply::new(201, credential))
}

fn load(call: &mut Call<'_>, view: Option<View>) -> Result<(String, Value), Error> {
    let id = required(call, "credentials_id")?;
    let found = call
        .read(view, CREDENTIAL, &id)
        .ok_or_else(|| not_found(format!("Credential {id} does not exist.")))?;
    Ok((id, found))
}

fn list(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(call.list(CREDENTIAL, "").into()))
}

fn get(call: &mut Call<'_>) -> Answer {
    Ok(Reply::ok(load(call, Some(View::Get))?.1))
}

fn delete(call: &mut Call<'_>) -> Answer {
    let (id, _) = load(call, None)?;
    call.delete(CREDENTIAL, &id);
    match TYPES.release(call, CREDENTIAL.name(), &id, &id)? {
        Some(holder) => Err(types::in_use(&id, holder)),
        None => done(),
    }
}
