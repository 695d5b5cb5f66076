//! Finds the objects of a declared type, and shows them.

use serde_json::Value;

use super::{Refusal, Type};
use crate::{Call, Error, Kind, View, fields};

/// The field in which an object keeps the second from which it no longer shows `starts`.
pub(super) const READY_AT: &str = "squall_ready_at";

/// Where the objects that a call is about are kept.
pub struct Place {
    /// What their keys start with: the dialect's scope, then each parent's id and each of `scoped_by`, with a `/`.
    pub prefix: String,
    /// The innermost parent, or null.
    pub parent: Value,
}

impl Type {
    /// The place that the call names. It is refused if a parent is not visible.
    pub fn place(&self, call: &mut Call<'_>) -> Result<Place, Error> {
        let outermost = self.row.parents.first().map_or(&self.kind, |it| &it.kind);
        let mut place = Place {
            prefix: self.dialect().scope(call, outermost)?,
            parent: Value::Null,
        };
        for parent in &self.row.parents {
            let id: String = call.param(&parent.param)?;
            let key = self.dialect().key(call, &parent.kind, &place.prefix, &id);
            let found = self.dialect().parent(call, self, &parent.kind, &key);
            place.parent = found.ok_or_else(|| self.missing(&parent.kind, &id))?;
            place.prefix = key + "/";
        }
        for param in &self.row.scoped_by {
            match call.maybe::<String>(param)? {
                Some(name) => place.prefix += &format!("{name}/"),
                None => break,
            }
        }
        Ok(place)
    }

    /// The key of the object that the call names, and the object as a view shows it, or with `None` as it really is.
    pub fn find(&self, call: &mut Call<'_>, view: Option<View>) -> Result<(String, Value), Error> {
        let (key, id) = self.named(call)?;
        let object = self.read(call, view, &key);
        Ok((key, object.ok_or_else(|| self.missing(&self.kind, &id))?))
    }

    /// The object that a get finds: the one that the call names, or what is left of it if the row has `ends`.
    pub(super) fn find_or_remains(&self, call: &mut Call<'_>) -> Result<Value, Error> {
        let (key, id) = self.named(call)?;
        let mut object = self.read(call, Some(View::Get), &key);
        if object.is_none() && !self.row.ends.is_empty() {
            object = call.newest(Kind::new(&self.remains()), &key);
        }
        object.ok_or_else(|| self.missing(&self.kind, &id))
    }

    /// The key and the id of the object that the call names.
    fn named(&self, call: &mut Call<'_>) -> Result<(String, String), Error> {
        let place = self.place(call)?;
        let id = match self.row.single {
            true => self.noun().to_owned(),
            false => call.param(self.row.id_param())?,
        };
        Ok((self.dialect().key(call, &self.kind, &place.prefix, &id), id))
    }

    /// As [`find`](Self::find), for a change: the object as it really is, once the `get` view shows it.
    pub fn find_to_change(&self, call: &mut Call<'_>) -> Result<(String, Value), Error> {
        self.find(call, Some(View::Get))?;
        self.find(call, None)
    }

    /// Reads the object with this key, which may be one that is there from the start.
    pub fn read(&self, call: &mut Call<'_>, view: Option<View>, key: &str) -> Option<Value> {
        if let Some(object) = call.read(view, self.stored(), key) {
            return Some(object);
        }
        if self.row.single {
            let defaults = self.row.defaults.clone().into();
            return Some(self.expand(call, &defaults, &Value::Null, &Value::Null));
        }
        let id = key.rsplit('/').next()?;
        let original = self.original(id)?;
        (!self.is_deleted(call, key)).then(|| original.clone())
    }

    /// Reads an object of any kind. Where that kind is declared, it may be one that is there from the start.
    pub fn read_other(
        &self,
        call: &mut Call<'_>,
        view: Option<View>,
        kind: &str,
        key: &str,
    ) -> Option<Value> {
        match self.table.find(kind) {
            Some(declared) => declared.read(call, view, key),
            None => call.read(view, Kind::new(kind), key),
        }
    }

    /// Reads the object of any kind that has this id in the call's scope, through the `reference` view.
    pub fn referent(&self, call: &mut Call<'_>, kind: &str, id: &str) -> Option<Value> {
        let key = self.key_in_scope(call, kind, id)?;
        self.read_other(call, Some(View::Reference), kind, &key)
    }

    /// The objects under `prefix` that `wanted` accepts, those that are there from the start too, in order of key.
    pub fn scan(
        &self,
        call: &mut Call<'_>,
        view: Option<View>,
        prefix: &str,
        wanted: impl Fn(&Value) -> bool,
    ) -> Vec<(String, Value)> {
        let mut found = call.scan(view, self.stored(), prefix, &wanted);
        for original in self.row.exists.iter().filter(|it| wanted(it)) {
            let key = format!("{prefix}{}", self.id_of(original));
            if call.read(view, self.stored(), &key).is_none() && !self.is_deleted(call, &key) {
                found.push((key, original.clone()));
            }
        }
        found.sort_by(|(one, _), (other, _)| one.cmp(other));
        found
    }

    /// A stored object as the reply to a read has it.
    pub fn show(&self, call: &mut Call<'_>, object: Value) -> Result<Value, Error> {
        let mut object = self.show_new(call, object)?;
        for path in &self.row.shown_once {
            fields::take(&mut object, path);
        }
        Ok(object)
    }

    /// A stored object as the reply to its create has it.
    pub fn show_new(&self, call: &mut Call<'_>, mut object: Value) -> Result<Value, Error> {
        let ready_at = fields::take(&mut object, READY_AT).and_then(|it| it.as_i64());
        if ready_at.is_some_and(|second| call.now.as_second() < second) {
            fields::merge(&mut object, &self.row.starts.clone().into());
        }
        self.dialect().show(call, self, &mut object)?;
        for path in &self.row.hides {
            fields::take(&mut object, path);
        }
        Ok(object)
    }

    /// Fills in the placeholders of a template.
    pub fn expand(
        &self,
        call: &mut Call<'_>,
        template: &Value,
        object: &Value,
        parent: &Value,
    ) -> Value {
        fields::expand(template, &mut |name| {
            if let Some(path) = name.strip_prefix("..") {
                return fields::at(parent, path).clone();
            }
            if let Some(path) = name.strip_prefix('.') {
                return fields::at(object, path).clone();
            }
            match name.split_once(':').unwrap_or((name, "")) {
                ("self", _) => object.clone(),
                ("param", path) => fields::at(&call.params, path).clone(),
                ("uuid", _) => call.uuid().into(),
                ("hex", length) => call.hex(length.parse().unwrap_or(16)).into(),
                // It has 16 digits, which a double holds exactly.
                ("number", _) => (10u64.pow(15) + call.draw() % (8 * 10u64.pow(15))).into(),
                ("now", _) => format!("{:.0}", call.now).into(),
                ("millis", _) => call.now.as_millisecond().into(),
                _ => self
                    .dialect()
                    .placeholder(call, name, object)
                    .unwrap_or_else(|| panic!("`{{{name}}}` in {} is no placeholder", self.kind)),
            }
        })
    }

    /// The error for an object of this type, or of a parent's kind, that is not there.
    pub fn missing(&self, kind: &str, id: &str) -> Error {
        let wording = self.table.find(kind).and_then(|it| it.row.missing.as_ref());
        self.refuse(wording, id, Refusal::Missing { kind, id })
    }

    pub(super) fn key_in_scope(&self, call: &mut Call<'_>, kind: &str, id: &str) -> Option<String> {
        let scope = self.dialect().scope(call, kind).ok()?;
        Some(self.dialect().key(call, kind, &scope, id))
    }

    fn is_deleted(&self, call: &mut Call<'_>, key: &str) -> bool {
        let mark = call.newest::<bool>(Kind::new(&self.deleted_originals()), key);
        mark.is_some()
    }

    /// The object with this id that is there from the start. It is stored only once it is changed.
    pub(super) fn original(&self, id: &str) -> Option<&Value> {
        self.row.exists.iter().find(|it| self.id_of(it) == id)
    }

    /// The kind of the marks that are left by deleting such objects.
    pub(super) fn deleted_originals(&self) -> String {
        format!("{}.deleted", self.kind)
    }

    /// The kind of what is left of deleted objects, where the row has `ends`.
    pub(super) fn remains(&self) -> String {
        format!("{}.remains", self.kind)
    }
}
