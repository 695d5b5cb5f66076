//! The tables in which a cloud says what it serves.

use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use squall_sim::Store;
use wildmatch::WildMatch;

use super::advice::Advice;
use super::call::{Call, Kind};
use super::claim::Claim;
use super::family::TypeFamily;
use super::message::Answer;
use super::reference::Reference;

/// The function behind an operation.
pub type Handler = Arc<dyn Fn(&mut Call<'_>) -> Answer + Send + Sync>;

/// All that a cloud serves.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Catalog {
    /// What can be called.
    pub operations: Vec<Operation>,
    /// What can exist.
    pub objects: Vec<Object>,
    /// The credentials that can expire.
    pub tokens: Vec<TokenKind>,
    /// The terraform resource types that work against it.
    pub resources: Vec<Resource>,
    /// The terraform data sources that work against it.
    pub data_sources: Vec<String>,
    /// The terraform backends that work against it.
    pub backends: Vec<Backend>,
    /// The parameters that must name an object that exists.
    pub references: Vec<Reference>,
    /// What users of its providers can change when those fail.
    #[doc(hidden)]
    pub advice: Vec<Advice>,
    /// The providers whose types are all served by one protocol.
    #[doc(hidden)]
    pub type_families: Vec<TypeFamily>,
}

impl Catalog {
    /// Adds operations.
    pub fn operations(mut self, more: impl IntoIterator<Item = Operation>) -> Self {
        self.operations.extend(more);
        self
    }

    /// Adds kinds of object.
    pub fn objects(mut self, more: impl IntoIterator<Item = Object>) -> Self {
        self.objects.extend(more);
        self
    }

    /// Adds kinds of credential.
    pub fn tokens(mut self, more: impl IntoIterator<Item = TokenKind>) -> Self {
        self.tokens.extend(more);
        self
    }

    /// Adds resource types.
    pub fn resources(mut self, more: impl IntoIterator<Item = Resource>) -> Self {
        self.resources.extend(more);
        self
    }

    /// Adds data sources.
    pub fn data_sources<'a>(mut self, more: impl IntoIterator<Item = &'a str>) -> Self {
        self.data_sources
            .extend(more.into_iter().map(str::to_owned));
        self
    }

    /// Adds backends.
    pub fn backends(mut self, more: impl IntoIterator<Item = Backend>) -> Self {
        self.backends.extend(more);
        self
    }

    /// Adds references.
    pub fn references(mut self, more: impl IntoIterator<Item = Reference>) -> Self {
        self.references.extend(more);
        self
    }

    /// Adds advice.
    #[doc(hidden)]
    pub fn advice(mut self, more: &[Advice]) -> Self {
        self.advice.extend(more);
        self
    }

    /// Adds all of another catalog.
    pub fn and(mut self, other: Self) -> Self {
        self.data_sources.extend(other.data_sources);
        self.type_families.extend(other.type_families);
        self.operations(other.operations)
            .objects(other.objects)
            .tokens(other.tokens)
            .resources(other.resources)
            .backends(other.backends)
            .references(other.references)
            .advice(&other.advice)
    }
}

/// Something that a client can call.
#[derive(Clone)]
#[non_exhaustive]
pub struct Operation {
    /// Its name, as `<cloud>.<service>.<VerbNoun>`.
    pub name: String,
    /// The requests that reach it, on a REST service.
    pub routes: Vec<String>,
    pub(crate) handler: Handler,
    pub(crate) public: bool,
    pub(crate) raw: bool,
    pub(crate) behind_stubs: bool,
}

impl Operation {
    /// An operation and its function.
    pub fn new(
        name: impl Into<String>,
        handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            routes: Vec::new(),
            handler: Arc::new(handler),
            public: false,
            raw: false,
            behind_stubs: false,
        }
    }

    /// Adds a route, such as `GET api.example.com/v1/widgets/{id}`.
    ///
    /// The host is a glob. `{name}` captures a segment as a parameter, and `{*name}` the rest of the path. A query, as
    /// in `?comp=lease`, lists what the request's must hold. Case and empty segments do not matter. Of the routes that
    /// fit, the one with the most literal parts wins, and then the first.
    pub fn route(mut self, route: impl Into<String>) -> Self {
        self.routes.push(route.into());
        self
    }

    /// Lets calls in without [authentication](crate::Cloud::authenticate), as a token endpoint does.
    pub fn public(mut self) -> Self {
        self.public = true;
        self
    }

    /// Leaves the body undecoded, for the handler to read from [`Call::request`].
    pub fn raw(mut self) -> Self {
        self.raw = true;
        self
    }

    /// Lets a stub that names the call's address answer in its place. A scenario that was written before the operation
    /// was served then keeps its outcome.
    #[doc(hidden)]
    pub fn behind_stubs(mut self) -> Self {
        self.behind_stubs = true;
        self
    }
}

/// An error that a lag or an expired credential causes. `squall replay` goes from the error back to the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symptom {
    /// The views that give it, as a lag's `seen_by`. Empty for a credential.
    pub seen_by: String,
    /// A part of the error's code or message, where `*` stands for a name.
    pub text: String,
}

impl Symptom {
    /// Whether an error, as a client prints it, shows this symptom.
    pub fn is_in(&self, error: &str) -> bool {
        WildMatch::new_case_insensitive(&format!("*{}*", self.text)).matches(error)
    }
}

/// How a `given` table makes an object.
#[derive(Clone)]
pub(crate) struct Giving {
    pub fields: Vec<(String, String)>,
    pub handler: Handler,
}

/// A kind of thing that can exist.
#[derive(Clone)]
#[non_exhaustive]
pub struct Object {
    /// Its name, as `<cloud>.<service>.<noun>`.
    pub kind: String,
    /// The errors that a stale view of it gives.
    pub symptoms: Vec<Symptom>,
    /// It is the service's own record: never an orphan, and fair to write during a plan.
    pub bookkeeping: bool,
    pub(crate) giving: Option<Giving>,
    pub(crate) gone: Option<fn(&Value) -> bool>,
    pub(crate) locked: Option<fn(&Value) -> bool>,
}

impl Object {
    /// A kind of object.
    pub fn new<T>(kind: Kind<'_, T>) -> Self {
        let kind = kind.name().to_owned();
        Self {
            kind,
            symptoms: Vec::new(),
            bookkeeping: false,
            giving: None,
            gone: None,
            locked: None,
        }
    }

    /// Lets a scenario say that one is `given`. Each pair is a field of the scenario's table and the parameter that
    /// `handler`, often that of the create call, gets it as. With no pairs, every field is passed as it is.
    pub fn given(
        mut self,
        fields: &[(&str, &str)],
        handler: impl Fn(&mut Call<'_>) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let fields = fields
            .iter()
            .map(|(field, param)| (field.to_string(), param.to_string()))
            .collect();
        self.giving = Some(Giving {
            fields,
            handler: Arc::new(handler),
        });
        self
    }

    /// The fields of a `given` table for it. `None` if it cannot be given, and empty if any field will do.
    pub fn given_fields(&self) -> Option<Vec<&str>> {
        Some(
            self.giving
                .as_ref()?
                .fields
                .iter()
                .map(|(field, _)| field.as_str())
                .collect(),
        )
    }

    /// Records that these views, when stale, give an error with this text in it.
    pub fn symptom(mut self, seen_by: &str, text: &str) -> Self {
        self.symptoms.push(Symptom {
            seen_by: seen_by.to_owned(),
            text: text.to_owned(),
        });
        self
    }

    /// Marks it as the service's own record.
    pub fn bookkeeping(mut self) -> Self {
        self.bookkeeping = true;
        self
    }

    /// Says when one that is still stored counts as deleted, as a terminated instance does.
    pub fn gone_when(mut self, gone: fn(&Value) -> bool) -> Self {
        self.gone = Some(gone);
        self
    }

    /// Says when one is a state lock that is held.
    pub fn locked_when(mut self, locked: fn(&Value) -> bool) -> Self {
        self.locked = Some(locked);
        self
    }
}

/// A kind of credential that expires.
#[derive(Clone)]
#[non_exhaustive]
pub struct TokenKind {
    /// Its name, as `token` rules give it.
    pub kind: String,
    /// How long the real service lets it last.
    pub lifetime: Duration,
    /// The errors that an expired one gives.
    pub symptoms: Vec<Symptom>,
    pub(crate) fresh: Option<fn(&mut Call<'_>) -> String>,
}

impl TokenKind {
    /// A kind of credential, with its usual lifetime.
    pub fn new(kind: &str, lifetime: Duration) -> Self {
        Self {
            kind: kind.to_owned(),
            lifetime,
            symptoms: Vec::new(),
            fresh: None,
        }
    }

    /// Says how to make one for `${token:KIND}`.
    pub fn fresh(mut self, make: fn(&mut Call<'_>) -> String) -> Self {
        self.fresh = Some(make);
        self
    }

    /// Whether `${token:KIND}` can make one.
    pub fn can_be_made(&self) -> bool {
        self.fresh.is_some()
    }

    /// Records that an expired one gives an error with this text in it.
    pub fn symptom(mut self, text: &str) -> Self {
        self.symptoms.push(Symptom {
            seen_by: String::new(),
            text: text.to_owned(),
        });
        self
    }
}

/// A terraform resource type, and how its state names objects.
#[derive(Clone)]
#[non_exhaustive]
pub struct Resource {
    /// The type, such as `aws_iam_role`.
    pub name: String,
    /// The kind of object that it is mainly about.
    pub object: String,
    pub(crate) claims: Claims,
}

type Claims = Arc<dyn Fn(&Value) -> Vec<Claim> + Send + Sync + RefUnwindSafe>;

impl Resource {
    /// A resource type. `claims` gets the attributes of one instance in state.
    pub fn new<T>(name: &str, object: Kind<'_, T>, claims: fn(&Value) -> Vec<Claim>) -> Self {
        Self::claiming(name, object, claims)
    }

    /// As [`new`](Self::new), with a closure.
    #[doc(hidden)]
    pub fn claiming<T>(
        name: &str,
        object: Kind<'_, T>,
        claims: impl Fn(&Value) -> Vec<Claim> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            object: object.name().to_owned(),
            claims: Arc::new(claims),
        }
    }
}

/// A terraform backend that keeps its state in a fake.
#[derive(Clone)]
#[non_exhaustive]
pub struct Backend {
    /// The type, such as `azurerm`.
    pub name: String,
    pub(crate) read: fn(&Store, &Value, &str) -> Option<Vec<u8>>,
    pub(crate) read_all: Option<ReadAll>,
}

type ReadAll = fn(&Store) -> Vec<Vec<u8>>;

impl Backend {
    /// A backend. `read` gets the backend's settings and the workspace, and returns the state if there is one.
    pub fn new(name: &str, read: fn(&Store, &Value, &str) -> Option<Vec<u8>>) -> Self {
        Self {
            name: name.to_owned(),
            read,
            read_all: None,
        }
    }

    /// Says how to read every file that the run has stored in it. Without this, squall knows only of the workspaces
    /// that were selected when a step ended, and takes what a script made in any other for orphans.
    pub fn read_all(mut self, read_all: fn(&Store) -> Vec<Vec<u8>>) -> Self {
        self.read_all = Some(read_all);
        self
    }
}
