//! The requests of privileged identity management, which make, change and end schedules.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};
use serde_json::{Map, Value, json};

use super::declared::TYPES;
use super::links::{MEMBERS, OWNERS};
use super::properties::invalid;
use super::{items, operation, role_policies, text};
use crate::table::Verb;
use crate::{Answer, Call, Catalog, Error, Kind, View, fields};

/// One sort of schedule. The kind of its requests is its own and `_request`.
#[derive(Clone, Copy)]
struct Sort {
    operation: &'static str,
    kind: Kind<'static>,
    /// What the rules of a group's policy call it. A directory role has no policy here.
    level: Option<&'static str>,
}

const SORTS: [Sort; 3] = [
    Sort {
        operation: "CreateRoleEligibilityRequest",
        kind: Kind::new("azure.graph.role_eligibility"),
        level: None,
    },
    Sort {
        operation: "CreateGroupEligibilityRequest",
        kind: Kind::new("azure.graph.group_eligibility"),
        level: Some("Eligibility"),
    },
    Sort {
        operation: "CreateGroupAssignmentRequest",
        kind: Kind::new("azure.graph.group_assignment"),
        level: Some("Assignment"),
    },
];

/// The properties that say who holds what. No two schedules share them all.
const SUBJECT: [&str; 6] = [
    "principalId",
    "groupId",
    "accessId",
    "roleDefinitionId",
    "directoryScopeId",
    "appScopeId",
];
/// How long a schedule in a group must have lasted before it can be ended.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn catalog() -> Catalog {
    Catalog::default().operations(SORTS.map(|sort| {
        let path = sort.requests().row.path.as_deref().unwrap_or_default();
        operation(sort.operation, &format!("POST {path}"), move |call| {
            sort.request(call)
        })
    }))
}

/// Deletes the schedules of a principal, in a group, or for a role.
pub(super) fn remove_all(call: &mut Call<'_>, id: &str) {
    for sort in SORTS {
        call.delete_all(sort.kind, "", |it| {
            SUBJECT.iter().any(|name| it[name] == id)
        });
    }
}

impl Sort {
    fn requests(self) -> &'static crate::table::Type {
        TYPES.get(&format!("{}_request", self.kind.name()))
    }

    fn request(self, call: &mut Call<'_>) -> Answer {
        let sent: Map<String, Value> = call.input()?;
        let mut request = self.requests().create(call, sent.into())?;
        if request["isValidationOnly"] == true {
            return Err(call.unserved("it does not honour `isValidationOnly`"));
        }
        request["createdDateTime"] = format!("{:.3}", call.now).into();
        let is_same = |it: &Value| SUBJECT.iter().all(|name| it[name] == request[name]);
        let existing = call.scan(None, self.kind, "", is_same).pop();
        let refusal = |code: &str, message: &str| Err(Error::new(400, code, message));
        match (text(&request, "action").to_lowercase().as_str(), existing) {
            ("adminassign", None) => self.grant(call, &mut request, None)?,
            ("adminassign", Some(_)) => {
                return refusal(
                    "RoleAssignmentExists",
                    "The Role assignment already exists.",
                );
            }
            ("adminupdate" | "adminextend", Some((id, _))) => {
                self.grant(call, &mut request, Some(id))?
            }
            ("adminremove", Some((_, schedule))) => {
                self.end(call, &schedule)?;
                request["status"] = "Revoked".into();
            }
            ("adminupdate" | "adminextend" | "adminremove", None) => {
                return refusal(
                    "RoleAssignmentDoesNotExist",
                    "The Role assignment does not exist.",
                );
            }
            (action, _) => {
                return Err(call.unserved(format!("it does not honour the action `{action}`")));
            }
        }
        call.put_implicit(self.requests().stored(), text(&request, "id"), &request);
        self.requests().reply(call, Verb::Create, request)
    }

    /// Stores the schedule that a request asks for, under a new id or the one that it has.
    fn grant(
        self,
        call: &mut Call<'_>,
        request: &mut Value,
        id: Option<String>,
    ) -> Result<(), Error> {
        let asked_start = date(request, "scheduleInfo.startDateTime")?;
        let start = asked_start.map_or(call.now, |start| start.max(call.now));
        fields::set(
            request,
            "scheduleInfo.startDateTime",
            format!("{start:.0}").into(),
        );
        self.check_policy(call, request, start)?;
        let id = id.unwrap_or_else(|| match self.level {
            Some(_) => ["groupId", "accessId", "id"]
                .map(|it| text(request, it))
                .join("_"),
            None => text(request, "id").to_owned(),
        });
        request["targetScheduleId"] = json!(id);
        request["status"] = "Provisioned".into();
        let mut schedule = json!({"id": id, "createdUsing": request["id"]});
        for name in SUBJECT
            .into_iter()
            .chain(["scheduleInfo", "status", "createdDateTime"])
        {
            schedule[name] = request[name].clone();
        }
        call.put(self.kind, &id, &schedule);
        self.set_link(call, &schedule, start <= call.now);
        Ok(())
    }

    fn end(self, call: &mut Call<'_>, schedule: &Value) -> Result<(), Error> {
        let made = date(schedule, "createdDateTime")?.unwrap_or_default();
        if self.level.is_some() && call.now.duration_since(made) < SHORTEST_LIFE {
            let message = "The Active duration is too short. Minimum required is 5 minutes.";
            return Err(Error::new(400, "ActiveDurationTooShort", message));
        }
        call.delete(self.kind, text(schedule, "id"));
        self.set_link(call, schedule, false);
        Ok(())
    }

    /// An assignment that has begun makes its principal a member or an owner of the group.
    fn set_link(self, call: &mut Call<'_>, schedule: &Value, is_active: bool) {
        if self.level == Some("Assignment") {
            let relation = if schedule["accessId"] == "owner" {
                OWNERS
            } else {
                MEMBERS
            };
            relation.set(
                call,
                text(schedule, "groupId"),
                text(schedule, "principalId"),
                is_active,
            );
        }
    }

    /// Holds a request to the group's policy, as the `reference` view shows it.
    fn check_policy(
        self,
        call: &mut Call<'_>,
        request: &Value,
        start: Timestamp,
    ) -> Result<(), Error> {
        let Some(level) = self.level else {
            return Ok(());
        };
        let (group, role) = (text(request, "groupId"), text(request, "accessId"));
        let rules = role_policies::rules(call, Some(View::Reference), group, role);
        let rule = |name: &str| {
            let id = format!("{name}_Admin_{level}");
            rules
                .iter()
                .find(|it| it["id"] == id)
                .unwrap_or(&Value::Null)
        };
        let end = date(request, "scheduleInfo.expiration.endDateTime")?.or_else(|| {
            after(
                start,
                fields::text(request, "scheduleInfo.expiration.duration"),
            )
        });
        let latest = after(start, text(rule("Expiration"), "maximumDuration"));
        let is_too_long = end.is_none_or(|end| latest.is_some_and(|latest| end > latest));
        let mut failed = Vec::new();
        if rule("Expiration")["isExpirationRequired"] == true && is_too_long {
            failed.push("ExpirationRule");
        }
        let needs = items(&rule("Enablement")["enabledRules"]);
        if needs.contains(&json!("Justification")) && text(request, "justification").is_empty() {
            failed.push("JustificationRule");
        }
        if failed.is_empty() {
            return Ok(());
        }
        let message = format!("The following policy rules failed: {}", json!(failed));
        Err(Error::new(
            400,
            "RoleAssignmentRequestPolicyValidationFailed",
            message,
        ))
    }
}

fn date(object: &Value, path: &str) -> Result<Option<Timestamp>, Error> {
    let written = Some(fields::text(object, path)).filter(|it| !it.is_empty());
    written
        .map(str::parse)
        .transpose()
        .map_err(|_| invalid(path))
}

/// The end of a duration such as `P30D`.
fn after(start: Timestamp, duration: &str) -> Option<Timestamp> {
    let span: Span = duration.parse().ok()?;
    let end = start
        .to_zoned_datetime(TimeZone::UTC)
        .checked_add(span)
        .ok()?;
    Some(end.timestamp())
}
