//! What roles, users, groups, instance profiles and server certificates have in common: a name, a path and an ARN.

use serde_json::{Value, json};

use super::{
    GROUP, LONG_AGO, PROFILE, ROLE, SERVER_CERTIFICATE, USER, already_exists, delete_conflict, key,
    listing, no_such_entity,
};
use crate::aws::caller::{self, Caller};
use crate::aws::{Arn, date, input, text};
use crate::{Answer, Call, Error, Kind, View};

/// A kind of thing that is known by its name.
pub(super) struct Entity {
    pub kind: Kind<'static>,
    /// As in `RoleName` and `RoleId`.
    pub title: &'static str,
    /// As in its ARN.
    pub noun: &'static str,
    id_prefix: &'static str,
}

/// An entity that can have policies.
pub(super) struct Identity {
    pub entity: Entity,
    pub inline: Kind<'static>,
    pub attachment: Kind<'static>,
    /// How many characters its inline policies may have together, without white space.
    pub most_inline: usize,
}

pub(super) const ROLES: Identity = Identity {
    entity: Entity {
        kind: ROLE,
        title: "Role",
        noun: "role",
        id_prefix: "AROA",
    },
    inline: Kind::new("aws.iam.role_policy"),
    attachment: Kind::new("aws.iam.role_policy_attachment"),
    most_inline: 10_240,
};

pub(super) const USERS: Identity = Identity {
    entity: Entity {
        kind: USER,
        title: "User",
        noun: "user",
        id_prefix: "AIDA",
    },
    inline: Kind::new("aws.iam.user_policy"),
    attachment: Kind::new("aws.iam.user_policy_attachment"),
    most_inline: 2048,
};

pub(super) const GROUPS: Identity = Identity {
    entity: Entity {
        kind: GROUP,
        title: "Group",
        noun: "group",
        id_prefix: "AGPA",
    },
    inline: Kind::new("aws.iam.group_policy"),
    attachment: Kind::new("aws.iam.group_policy_attachment"),
    most_inline: 5120,
};

pub(super) const IDENTITIES: [&Identity; 3] = [&GROUPS, &ROLES, &USERS];

pub(super) const PROFILES: Entity = Entity {
    kind: PROFILE,
    title: "InstanceProfile",
    noun: "instance-profile",
    id_prefix: "AIPA",
};

pub(super) const SERVER_CERTIFICATES: Entity = Entity {
    kind: SERVER_CERTIFICATE,
    title: "ServerCertificate",
    noun: "server-certificate",
    id_prefix: "ASCA",
};

/// A stored object, with its key.
pub(super) type Found = (String, Value);

impl Entity {
    /// The parameter and the field that hold its name.
    pub(super) fn name_field(&self) -> String {
        format!("{}Name", self.title)
    }

    /// The one that the request is about, through the `get` view.
    pub(super) fn get(&self, call: &mut Call<'_>) -> Result<Found, Error> {
        self.find(call, Some(View::Get))
    }

    /// The one that the request is about to change.
    pub(super) fn newest(&self, call: &mut Call<'_>) -> Result<Found, Error> {
        self.find(call, None)
    }

    /// The one that a read names, through the `reference` view.
    pub(super) fn reference(&self, call: &mut Call<'_>) -> Result<Found, Error> {
        self.find(call, Some(View::Reference))
    }

    /// The one that a write adds something to. The `reference` view must show it, and it must still exist.
    pub(super) fn owner(&self, call: &mut Call<'_>) -> Result<Found, Error> {
        self.reference(call)?;
        self.newest(call)
    }

    pub(super) fn find(&self, call: &mut Call<'_>, view: Option<View>) -> Result<Found, Error> {
        let name: String = call.param(&self.name_field())?;
        self.named(call, view, &name)
    }

    /// The one of this name, or the error for its absence.
    pub(super) fn named(
        &self,
        call: &mut Call<'_>,
        view: Option<View>,
        name: &str,
    ) -> Result<Found, Error> {
        let missing = || {
            no_such_entity(format!(
                "{} cannot be found.",
                self.in_errors(name, format!("The {}", self.noun))
            ))
        };
        let found = self.read(call, view, name).ok_or_else(missing)?;
        Ok((key(&Caller::of(call).account, name), found))
    }

    /// How an error speaks of one. `usual` is how it starts for a role, a user or a group.
    fn in_errors(&self, name: &str, usual: String) -> String {
        match self.title {
            "InstanceProfile" => format!("Instance Profile {name}"),
            "ServerCertificate" => format!("The Server Certificate with name {name}"),
            _ => format!("{usual} with name {name}"),
        }
    }

    /// The one of this name in the caller's account.
    pub(super) fn read(
        &self,
        call: &mut Call<'_>,
        view: Option<View>,
        name: &str,
    ) -> Option<Value> {
        let caller = Caller::of(call);
        let key = key(&caller.account, name);
        let stored = call.read(view, self.kind, &key);
        stored.or_else(|| {
            self.standing(&caller, name)
                .filter(|_| !call.ever_existed(self.kind, &key))
        })
    }

    /// The default user, and the role that the caller has assumed, exist although no call made them.
    fn standing(&self, caller: &Caller, name: &str) -> Option<Value> {
        let assumed =
            Arn::parse(&caller.arn).and_then(|arn| arn.resource.strip_prefix("assumed-role/"));
        let id = match self.noun {
            "user" if name == caller::USER => caller::USER_ID,
            "role" if assumed?.split('/').next() == Some(name) => {
                caller.user_id.split(':').next()?
            }
            _ => return None,
        };
        let mut standing = json!({format!("{}Id", self.title): id, "CreateDate": LONG_AGO});
        self.place(caller, &mut standing, "/", name);
        if self.noun == "role" {
            standing["MaxSessionDuration"] = 3600.into();
            standing["AssumeRolePolicyDocument"] =
                super::document::trusting("AWS", &caller.iam_arn("root")).into();
        }
        Some(standing)
    }

    fn place(&self, caller: &Caller, entity: &mut Value, path: &str, name: &str) {
        entity["Arn"] = caller.iam_arn(&format!("{}{path}{name}", self.noun)).into();
        entity[self.name_field()] = name.into();
        entity["Path"] = path.into();
    }

    fn free_key(&self, call: &mut Call<'_>, name: &str) -> Result<String, Error> {
        let key = key(&Caller::of(call).account, name);
        if call.newest(self.kind, &key).is_some() {
            let subject = self.in_errors(name, self.title.to_owned());
            return Err(already_exists(format!("{subject} already exists.")));
        }
        Ok(key)
    }

    /// A new one, not yet stored, if its name is free.
    pub(super) fn draft(&self, call: &mut Call<'_>) -> Result<Found, Error> {
        let name: String = call.param(&self.name_field())?;
        let path = input::filled(call, "Path")?;
        let tags = super::tags::given(call, self.kind)?;
        let key = self.free_key(call, &name)?;
        let id = super::unique_id(call, self.id_prefix, 21);
        let mut entity =
            json!({format!("{}Id", self.title): id, "CreateDate": date(call.now), "Tags": tags});
        self.place(
            &Caller::of(call),
            &mut entity,
            path.as_deref().unwrap_or("/"),
            &name,
        );
        Ok((key, entity))
    }

    /// Gives one the `NewPath` and the new name that the request asks for. Returns it, and the key that it had.
    pub(super) fn rename(&self, call: &mut Call<'_>) -> Result<(String, Found), Error> {
        let (old_key, mut entity) = self.newest(call)?;
        let param = format!("New{}", self.name_field());
        let name = input::filled(call, &param)?
            .unwrap_or_else(|| text(&entity, &self.name_field()).to_owned());
        let path =
            input::filled(call, "NewPath")?.unwrap_or_else(|| text(&entity, "Path").to_owned());
        self.place(&Caller::of(call), &mut entity, &path, &name);
        call.delete(self.kind, &old_key);
        let key = self.free_key(call, &name)?;
        call.put(self.kind, &key, &entity);
        Ok((old_key, (key, entity)))
    }

    pub(super) fn list(&self, call: &mut Call<'_>) -> Answer {
        let found = self.under_path_prefix(call)?;
        listing(call, &format!("{}s", self.title), found, summary)
    }

    /// Those that the `list` view shows under the request's `PathPrefix`.
    pub(super) fn under_path_prefix(&self, call: &mut Call<'_>) -> Result<Vec<Found>, Error> {
        let prefix = call.maybe::<String>("PathPrefix")?.unwrap_or_default();
        let under = |entity: &Value| text(entity, "Path").starts_with(&prefix);
        let account = key(&Caller::of(call).account, "");
        Ok(call.scan(Some(View::List), self.kind, &account, under))
    }
}

impl Identity {
    /// Refuses to delete one that still has policies.
    pub(super) fn require_no_policies(
        &self,
        call: &mut Call<'_>,
        owner: &str,
    ) -> Result<(), Error> {
        require_none(
            call,
            self.attachment,
            &key(owner, ""),
            "detach all policies",
        )?;
        require_none(call, self.inline, &key(owner, ""), "delete policies")
    }

    /// Takes one's policies along when it is renamed.
    pub(super) fn move_policies(&self, call: &mut Call<'_>, from: &str, to: &Found) {
        let field = self.entity.name_field();
        for kind in [self.inline, self.attachment] {
            move_children(call, kind, from, to, &field);
        }
    }
}

/// Refuses a delete while anything of this kind is stored under `prefix`.
pub(super) fn require_none(
    call: &mut Call<'_>,
    kind: Kind<'_>,
    prefix: &str,
    remedy: &str,
) -> Result<(), Error> {
    if call.scan(None, kind, prefix, |_| true).is_empty() {
        Ok(())
    } else {
        Err(must_first(remedy))
    }
}

pub(super) fn must_first(remedy: &str) -> Error {
    delete_conflict(format!("Cannot delete entity, must {remedy} first."))
}

/// Moves what is stored under a renamed owner's old key, and gives it the owner's new name in `field`.
pub(super) fn move_children(
    call: &mut Call<'_>,
    kind: Kind<'_>,
    from: &str,
    (to, owner): &Found,
    field: &str,
) {
    for (old, mut child) in call.scan(None, kind, &key(from, ""), |_| true) {
        child[field] = owner[field].clone();
        call.delete(kind, &old);
        call.put(kind, &old.replacen(from, to, 1), &child);
    }
}

/// An entity as lists show it.
pub(super) fn summary(entity: &Value) -> Value {
    let mut summary = entity.clone();
    (summary["Tags"], summary["PermissionsBoundary"]) = (Value::Null, Value::Null);
    summary
}
