//! The calls that name several identities at once: members of an access group, invitations, and a profile's identities.

use serde::Deserialize;
use serde_json::{Value, json};
use squall_sim::draw;

use super::service_ids::SERVICE_ID;
use super::{IAM, declared, policies};
use crate::ibm::Service;
use crate::ibm::declared::{check_version, create_part, public};
use crate::table::Type;
use crate::{Answer, Call, Catalog, Error, Kind, Reply, non_empty};

const USERS: Service = Service("iam", &["*user-management.cloud.ibm.com"]);

/// A profile lists its identities in the order in which it got them.
pub(super) const POSITION: &str = "squall_position";

#[derive(Deserialize)]
struct Member {
    #[serde(deserialize_with = "non_empty")]
    iam_id: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Invitation {
    users: Vec<Invitee>,
    #[serde(default)]
    access_groups: Vec<String>,
    #[serde(default)]
    iam_policy: Vec<serde_json::Map<String, Value>>,
}

#[derive(Deserialize)]
struct Invitee {
    #[serde(deserialize_with = "non_empty")]
    email: String,
}

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations([
        IAM.op(
            "AddAccessGroupMembers",
            &["PUT /v2/groups/{access_group_id}/members"],
            add_members,
        ),
        IAM.op(
            "SetProfileIdentities",
            &["PUT /v1/profiles/{profile_id}/identities"],
            set_identities,
        ),
        USERS.op(
            "InviteUsers",
            &["POST /v2/accounts/{account_id}/users"],
            invite,
        ),
    ])
}

/// Refuses an identity or access group that this run made and that the `reference` view does not show. Any other
/// comes from outside the configuration, and is taken to exist.
pub(super) fn check_subject(call: &mut Call<'_>, subject: &str) -> Result<(), Error> {
    let id = subject.trim_start_matches("iam-");
    let kind: Kind<'_> = match id.split('-').next() {
        Some("ServiceId") => SERVICE_ID.untyped(),
        Some("Profile") => declared("trusted_profile").stored(),
        Some("AccessGroupId") => declared("access_group").stored(),
        _ => declared("user").stored(),
    };
    if call.ever_existed(kind, id) && call.reference(kind, id).is_none() {
        return Err(Error::new(
            400,
            "invalid_body",
            format!("The subject {subject} does not exist."),
        ));
    }
    Ok(())
}

/// Deletes what goes with an identity or an access group: its policies, memberships and API keys.
pub(super) fn forget(call: &mut Call<'_>, subject: &str) {
    policies::delete_for(call, subject);
    for noun in ["access_group_member", "api_key"] {
        call.delete_all(declared(noun).stored(), "", |it| it["iam_id"] == subject);
    }
}

type Create = fn(&mut Call<'_>, &Type, Value) -> Result<Value, Error>;

/// Adds a member to the group that the call names, unless it is there already.
fn add_member(call: &mut Call<'_>, member: &Member, create: Create) -> Result<Value, Error> {
    let members = declared("access_group_member");
    let key = members.place(call)?.prefix + &member.iam_id;
    if let Some(known) = members.read(call, None, &key) {
        return Ok(known);
    }
    check_subject(call, &member.iam_id)?;
    let user = declared("user")
        .read(call, None, &member.iam_id)
        .unwrap_or_default();
    create(
        call,
        members,
        json!({"iam_id": member.iam_id, "type": member.kind, "squall_email": user["email"]}),
    )
}

/// Each member has a status of its own, and the call succeeds even if they all fail.
fn add_members(call: &mut Call<'_>) -> Answer {
    declared("access_group_member").place(call)?;
    let mut results = Vec::new();
    for member in call.param::<Vec<Member>>("members")? {
        results.push(match add_member(call, &member, |call, of, sent| of.create(call, sent)) {
            Ok(added) => {
                let mut added = public(added);
                added["status_code"] = 200.into();
                added
            }
            Err(Error { status, code, message, .. }) => {
                json!({"iam_id": member.iam_id, "status_code": status, "errors": [{"code": code, "message": message}]})
            }
        });
    }
    Ok(Reply::new(207, json!({"members": results})))
}

/// An invited user stays `PENDING`, since no one accepts.
fn invite(call: &mut Call<'_>) -> Answer {
    let (request, users) = (call.input::<Invitation>()?, declared("user"));
    if let Some(field) = ["infrastructure_roles", "organization_roles"]
        .iter()
        .find(|it| !call.body[it].is_null())
    {
        return Err(call.unserved(format!("it does not honour `{field}`")));
    }
    let mut invited = Vec::new();
    for Invitee { email } in &request.users {
        let email = email.to_lowercase();
        let user = match users.scan(call, None, "", |it| it["email"] == email).pop() {
            Some((_, known)) => known,
            None => users.create(call, json!({"email": email, "state": "PENDING"}))?,
        };
        let member = Member {
            iam_id: users.id_of(&user),
            kind: "user".into(),
        };
        for group in &request.access_groups {
            call.params["access_group_id"] = group.as_str().into();
            add_member(call, &member, create_part)?;
        }
        for policy in &request.iam_policy {
            policies::grant_on_invitation(call, &member.iam_id, policy)?;
        }
        let state = users.show(call, user)?["state"].take();
        invited.push(json!({"email": email, "id": member.iam_id, "state": state}));
    }
    Ok(Reply::new(202, json!({"resources": invited})))
}

fn identities_etag(identities: &[Value]) -> String {
    format!(
        "{:016x}",
        draw(0, &[json!(identities).to_string().as_bytes()])
    )
}

pub(super) fn identities_reply(identities: Vec<Value>) -> Reply {
    let etag = identities_etag(&identities);
    Reply::ok(json!({"entity_tag": etag, "identities": identities})).with_header("etag", etag)
}

pub(super) fn position(identity: &Value) -> u64 {
    identity[POSITION].as_u64().unwrap_or_default()
}

/// The identities of the profile that the call names, as they really are.
fn identities(call: &mut Call<'_>) -> Result<Vec<Value>, Error> {
    let of = declared("profile_identity");
    let prefix = of.place(call)?.prefix;
    let mut found = Vec::from_iter(
        of.scan(call, None, &prefix, |_| true)
            .into_iter()
            .map(|(_, it)| it),
    );
    found.sort_by_key(position);
    Ok(found)
}

pub(super) fn next_position(call: &mut Call<'_>) -> Result<u64, Error> {
    Ok(identities(call)?.last().map_or(0, position) + 1)
}

fn set_identities(call: &mut Call<'_>) -> Answer {
    let of = declared("profile_identity");
    let shown = |stored: Vec<Value>| Vec::from_iter(stored.into_iter().map(public));
    let etag = identities_etag(&shown(identities(call)?));
    check_version(call, &etag, 409)?;
    let prefix = of.place(call)?.prefix;
    call.delete_all(of.stored(), &prefix, |_| true);
    let sent = call.maybe::<Vec<serde_json::Map<String, Value>>>("identities")?;
    for identity in sent.unwrap_or_default() {
        of.create(call, identity.into())?;
    }
    Ok(identities_reply(shown(identities(call)?)))
}
