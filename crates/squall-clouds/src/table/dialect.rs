//! What all the declared types of one API have in common, and the hooks for those with logic of their own.

use std::panic::RefUnwindSafe;

use serde_json::{Value, json};

use super::{Type, Verb};
use crate::{Answer, Call, Claim, Error, Kind, Reply, View};

/// A test of the stored objects that a list is to have.
pub type Filter = Box<dyn Fn(&Value) -> bool>;

/// Why a call on a declared type is refused, where its row does not word the error.
#[derive(Clone, Copy, Debug)]
pub enum Refusal<'a> {
    /// No object of this kind has the id. It is the one that the call is about, or a parent.
    Missing {
        /// The kind.
        kind: &'a str,
        /// The id.
        id: &'a str,
    },
    /// Another object has this value in a field that is unique.
    Taken {
        /// The field.
        field: &'a str,
        /// The value.
        value: &'a str,
    },
    /// A field has a value that it cannot have: one that is not in `one_of`, a change to one that is `fixed`, or a
    /// reference to an object that is not visible.
    Invalid {
        /// The field.
        field: &'a str,
        /// The value.
        value: &'a str,
    },
    /// The object cannot be deleted, since an object of another kind names it.
    InUse {
        /// Its id.
        id: &'a str,
        /// The other kind.
        by: &'a str,
    },
}

/// The conventions of one API. Every method but the first two has a default that suits a plain REST service.
pub trait Dialect: Send + Sync + RefUnwindSafe + 'static {
    /// The [routes](crate::Operation::route) for `METHOD /path` of a row: the same with each host.
    fn routes(&self, of: &Type, route: &str) -> Vec<String>;

    /// The API's usual error.
    fn refuse(&self, of: &Type, refusal: Refusal<'_>) -> Error;

    /// What the keys of this kind start with for this call, such as an account or a region and a `/`.
    fn scope(&self, _call: &Call<'_>, _kind: &str) -> Result<String, Error> {
        Ok(String::new())
    }

    /// The parameters of a query that this dialect honours for every type, such as those for paging.
    fn parameters(&self, _verb: Verb) -> &[&str] {
        &[]
    }

    /// What a placeholder of the dialect's own stands for. `object` is the one that is being written or shown.
    fn placeholder(&self, _call: &mut Call<'_>, _name: &str, _object: &Value) -> Option<Value> {
        None
    }

    /// The key of the object that a call names by this id or name, after its parents' keys. Override it to fold case,
    /// or to find an object by another of its fields.
    fn key(&self, _call: &mut Call<'_>, _kind: &str, prefix: &str, id: &str) -> String {
        format!("{prefix}{id}")
    }

    /// Reads a parent, by its key. Override it where a parent is not in the store.
    fn parent(&self, call: &mut Call<'_>, of: &Type, kind: &str, key: &str) -> Option<Value> {
        of.read_other(call, Some(View::Get), kind, key)
    }

    /// Reads the object that a field names, through the `reference` view. Override it for a name that is no id, such
    /// as an ARN, and fall back on [`Type::referent`].
    fn referent(&self, call: &mut Call<'_>, of: &Type, kind: &str, name: &str) -> Option<Value> {
        of.referent(call, kind, name)
    }

    /// Checks or completes an object just before it is stored. `old` is `None` for a new one.
    fn before_save(
        &self,
        _call: &mut Call<'_>,
        _of: &Type,
        _old: Option<&Value>,
        _new: &mut Value,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Writes what comes with an object that has just been stored.
    fn after_save(
        &self,
        _call: &mut Call<'_>,
        _of: &Type,
        _old: Option<&Value>,
        _new: &Value,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Refuses a deletion, or deletes what goes with the object.
    fn on_delete(&self, _call: &mut Call<'_>, _of: &Type, _object: &Value) -> Result<(), Error> {
        Ok(())
    }

    /// Adds to an object what a reply has and the store has not.
    fn show(&self, _call: &mut Call<'_>, _of: &Type, _object: &mut Value) -> Result<(), Error> {
        Ok(())
    }

    /// A test for a list beyond the row's `filters`, such as one that the request spells out.
    fn filter(&self, _call: &mut Call<'_>, _of: &Type) -> Result<Filter, Error> {
        Ok(Box::new(|_| true))
    }

    /// The reply to a list. The objects are in order of key.
    fn list(&self, _call: &mut Call<'_>, of: &Type, objects: Vec<Value>) -> Answer {
        Ok(Reply::ok(match &of.row.list {
            Some(field) => json!({field: objects}),
            None => objects.into(),
        }))
    }

    /// The reply to any other verb.
    fn reply(&self, _call: &mut Call<'_>, _of: &Type, verb: Verb, object: Value) -> Reply {
        match verb {
            Verb::Create => Reply::new(201, object),
            Verb::Delete => Reply::empty(204),
            _ => Reply::ok(object),
        }
    }

    /// The claims of a terraform resource, given what its template in `resources` came to.
    fn claims(&self, of: &Type, _resource: &str, id: String, _attributes: &Value) -> Vec<Claim> {
        vec![Claim::owns(Kind::<Value>::new(&of.kind), id)]
    }
}
