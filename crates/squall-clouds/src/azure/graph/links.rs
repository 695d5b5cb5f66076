//! Members, owners and the policies of a service principal. Each link is an object of its own, named `<holder>/<linked object>`.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::applications::APPLICATION;
use super::declared::ADMINISTRATIVE_UNIT;
use super::directory::{PRINCIPAL_TYPES, any, is_one_of, load, url, visible};
use super::filter::Filter;
use super::groups::GROUP;
use super::page::Page;
use super::principals::SERVICE_PRINCIPAL;
use super::roles::DIRECTORY_ROLE;
use super::{VANISHED, bad_request, checked_guid, guid, not_found, operation};
use crate::{Answer, Call, Catalog, Error, Kind, Object, Operation, Reply, View};

pub(super) const MEMBERS: Relation = Relation {
    kind: Kind::new("azure.graph.member"),
    property: "members",
    types: PRINCIPAL_TYPES,
};
pub(super) const OWNERS: Relation = Relation {
    kind: Kind::new("azure.graph.owner"),
    property: "owners",
    types: PRINCIPAL_TYPES,
};
pub(super) const UNIT_MEMBERS: Relation = Relation {
    kind: Kind::new("azure.graph.administrative_unit_member"),
    property: "members",
    types: &["user", "group"],
};
pub(super) const ROLE_MEMBERS: Relation = Relation {
    kind: Kind::new("azure.graph.directory_role_member"),
    property: "members",
    types: PRINCIPAL_TYPES,
};
pub(super) const CLAIMS_POLICIES: Relation = Relation {
    kind: Kind::new("azure.graph.claims_mapping_policy_assignment"),
    property: "claimsMappingPolicies",
    types: &["claimsMappingPolicy"],
};
/// Named by the user alone, who has at most one.
pub(super) const MANAGER: Kind<'_, Link> = Kind::new("azure.graph.manager");

/// The object `id` is a member, an owner or the manager `of` another.
#[derive(Serialize, Deserialize)]
pub(super) struct Link {
    pub id: String,
    pub of: String,
}

/// A property that lists other objects.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub kind: Kind<'static, Link>,
    property: &'static str,
    /// The types of object that it can list.
    types: &'static [&'static str],
}

pub(super) fn catalog() -> Catalog {
    let member = Object::new(MEMBERS.kind)
        .given(
            &[("group_object_id", "id"), ("member_object_id", "@odata.id")],
            |call| MEMBERS.add(call, GROUP),
        )
        .symptom("azure.graph.ListGroupMembers", VANISHED)
        .symptom(
            "azure.graph.ListGroupMembers",
            "resource with the ID */member/* already exists",
        )
        .symptom(
            "azure.graph.ListGroupMembers",
            "object references already exist * 'members'",
        );
    let owner = Object::new(OWNERS.kind)
        .symptom("azure.graph.Remove*Owner", "Could not remove initial owner");
    Catalog::default()
        .objects([member, owner, Object::new(MANAGER)])
        .objects([UNIT_MEMBERS, ROLE_MEMBERS, CLAIMS_POLICIES].map(|it| Object::new(it.kind)))
        .operations(UNIT_MEMBERS.operations(
            "AdministrativeUnitMember",
            "directory/administrativeUnits",
            ADMINISTRATIVE_UNIT,
        ))
        .operations(ROLE_MEMBERS.operations(
            "DirectoryRoleMember",
            "directoryRoles",
            DIRECTORY_ROLE,
        ))
        .operations(CLAIMS_POLICIES.operations(
            "ClaimsMappingPolicyAssignment",
            "servicePrincipals",
            SERVICE_PRINCIPAL,
        ))
        .operations(MEMBERS.operations("GroupMember", "groups", GROUP))
        .operations(OWNERS.operations("GroupOwner", "groups", GROUP))
        .operations(OWNERS.operations("ApplicationOwner", "applications", APPLICATION))
        .operations(OWNERS.operations(
            "ServicePrincipalOwner",
            "servicePrincipals",
            SERVICE_PRINCIPAL,
        ))
}

impl Relation {
    fn operations(self, noun: &str, collection: &str, holder: Kind<'static>) -> [Operation; 4] {
        let row = |name: String,
                   method: &str,
                   tail: &str,
                   handler: fn(Self, &mut Call<'_>, Kind) -> Answer| {
            let route = format!("{method} /{collection}/{{id}}/{}{tail}", self.property);
            operation(&name, &route, move |call| handler(self, call, holder))
        };
        [
            row(format!("Add{noun}"), "POST", "/$ref", Self::add),
            row(format!("List{noun}s"), "GET", "", Self::list),
            row(format!("Get{noun}"), "GET", "/{linked}/$ref", Self::get),
            row(
                format!("Remove{noun}"),
                "DELETE",
                "/{linked}/$ref",
                Self::remove,
            ),
        ]
    }

    fn add(self, call: &mut Call<'_>, holder: Kind) -> Answer {
        let ((id, _), reference) = (load(call, holder)?, call.param::<String>("@odata.id")?);
        self.link(call, &id, &reference, false)?;
        Ok(Reply::empty(204))
    }

    fn list(self, call: &mut Call<'_>, holder: Kind) -> Answer {
        let (prefix, filter) = (visible(call, holder)? + "/", Filter::of(call)?);
        let links = call.scan(Some(View::List), self.kind, &prefix, |link| {
            !filter.is_by_id() || filter.accepts(link)
        });
        page_of(call, links.into_iter().map(|(_, link)| link.id))
    }

    fn get(self, call: &mut Call<'_>, holder: Kind) -> Answer {
        let Link { id, .. } = self.find(call, holder)?;
        Ok(Reply::ok(json!({"id": id, "url": url(&id)})))
    }

    fn remove(self, call: &mut Call<'_>, holder: Kind) -> Answer {
        let Link { id, of } = self.find(call, holder)?;
        let links = call.scan(None, self.kind, &format!("{of}/"), |_| true);
        if links.iter().all(|(_, link)| link.id != id) {
            return Err(self.refusal("removed object references do not exist"));
        }
        if links.len() == 1 && self.property == OWNERS.property && holder.name() == GROUP.name() {
            return Err(bad_request(
                "The group must have at least one owner, hence this owner cannot be removed.",
            ));
        }
        call.delete(self.kind, &format!("{of}/{id}"));
        Ok(Reply::empty(204))
    }

    /// Links the objects of the body's `@odata.bind` list. Those that come with a `new` holder belong to it.
    pub fn bind(self, call: &mut Call<'_>, holder: &str, new: bool) -> Result<(), Error> {
        let references = call
            .maybe::<Vec<String>>(&format!("{}@odata.bind", self.property))?
            .unwrap_or_default();
        references
            .iter()
            .try_for_each(|reference| self.link(call, holder, reference, new))
    }

    /// Makes or deletes a link that comes with another object.
    pub fn set(self, call: &mut Call<'_>, holder: &str, linked: &str, is_linked: bool) {
        let key = format!("{holder}/{linked}");
        let link = Link {
            id: linked.to_owned(),
            of: holder.to_owned(),
        };
        match (call.newest(self.kind, &key), is_linked) {
            (None, true) => call.put_implicit(self.kind, &key, &link),
            (Some(_), false) => call.delete(self.kind, &key),
            _ => {}
        }
    }

    fn link(
        self,
        call: &mut Call<'_>,
        holder: &str,
        reference: &str,
        implicit: bool,
    ) -> Result<(), Error> {
        let link = resolve(call, holder, reference)?;
        if !is_one_of(&any(call, None, &link.id)?, self.types) {
            return Err(bad_request(format!(
                "The reference target '{}' is invalid for the '{}' reference.",
                link.id, self.property
            )));
        }
        let key = format!("{holder}/{}", link.id);
        match call.newest(self.kind, &key) {
            Some(_) => return Err(self.refusal("added object references already exist")),
            None if implicit => call.put_implicit(self.kind, &key, &link),
            None => call.put(self.kind, &key, &link),
        }
        Ok(())
    }

    fn find(self, call: &mut Call<'_>, holder: Kind) -> Result<Link, Error> {
        let (id, linked) = (visible(call, holder)?, guid(call, "linked")?);
        call.get(self.kind, &format!("{id}/{linked}"))
            .ok_or_else(|| not_found(&linked))
    }

    fn refusal(self, what: &str) -> Error {
        bad_request(format!(
            "One or more {what} for the following modified properties: '{}'.",
            self.property
        ))
    }
}

/// A link to the object that a URL ends with, as `…/<id>` or as `…('<id>')`, if the `reference` view shows it.
pub(super) fn resolve(call: &mut Call<'_>, holder: &str, reference: &str) -> Result<Link, Error> {
    let id = checked_guid(
        reference
            .trim_end_matches("')")
            .rsplit(['/', '\''])
            .next()
            .unwrap_or_default(),
    )?;
    any(call, Some(View::Reference), &id).and_then(|_| any(call, None, &id))?;
    Ok(Link {
        id,
        of: holder.to_owned(),
    })
}

/// A page of the linked objects that the call's filter accepts.
pub(super) fn page_of(call: &mut Call<'_>, ids: impl IntoIterator<Item = String>) -> Answer {
    let filter = Filter::of(call)?;
    // A stale link can outlive its object.
    let gone = |id: &str| json!({"@odata.type": "#microsoft.graph.directoryObject", "id": id});
    let objects = ids
        .into_iter()
        .map(|id| any(call, None, &id).unwrap_or_else(|_| gone(&id)));
    let objects = objects.filter(|object| filter.accepts(object)).collect();
    Page::of(call, objects).map(Reply::from)
}

/// Deletes the links to and from an object.
pub(super) fn remove_all(call: &mut Call<'_>, id: &str) {
    let relations = [MEMBERS, OWNERS, UNIT_MEMBERS, ROLE_MEMBERS, CLAIMS_POLICIES];
    for kind in relations.map(|it| it.kind) {
        call.delete_all(kind, "", |link| link["id"] == id || link["of"] == id);
    }
    // The link to a manager who has been deleted shows nobody, but can still be removed.
    call.delete_all(MANAGER, "", |link| link["of"] == id);
}
