//! Makes, changes and deletes the objects of a declared type, under the rules of its row.

use serde_json::{Map, Value, json};

use super::read::READY_AT;
use super::{Link, OnDelete, Place, Refusal, Type};
use crate::fields::{self, as_text, at};
use crate::{Call, Error, Kind, Problem};

impl Type {
    /// Makes an object from the fields that a request has, and returns it as it is stored.
    pub fn create(&self, call: &mut Call<'_>, sent: Value) -> Result<Value, Error> {
        self.create_with_id(call, sent, Value::Null)
    }

    /// As [`create`](Self::create), with this id unless it is null.
    pub fn create_with_id(
        &self,
        call: &mut Call<'_>,
        sent: Value,
        mut id: Value,
    ) -> Result<Value, Error> {
        let place = self.place(call)?;
        let mut object = json!({});
        fields::merge(&mut object, &sent);
        if id.is_null() {
            let template = self.row.new_id.as_deref().unwrap_or("{uuid}");
            id = self.expand(call, &template.into(), &object, &place.parent);
        }
        let field = self.row.id_field();
        fields::set(&mut object, field, id);
        self.fill(call, &mut object, &self.row.defaults, false, &place.parent);
        self.fill(call, &mut object, &self.row.sets, true, &place.parent);
        if self.row.ready_after > 0 && !call.request.method.is_empty() {
            object[READY_AT] = (call.now.as_second() + self.row.ready_after).into();
        }
        self.save(call, &place, None, object)
    }

    /// Stores an object in place of `old`, once it has passed the row's rules, and returns it as it is stored.
    pub fn save(
        &self,
        call: &mut Call<'_>,
        place: &Place,
        old: Option<(&str, &Value)>,
        mut object: Value,
    ) -> Result<Value, Error> {
        let (old_key, old) = old.unzip();
        self.check_fields(call, old, &object)?;
        for link in &self.row.references {
            self.follow(call, link, old, &mut object)?;
        }
        self.fill(call, &mut object, &self.row.stamps, true, &place.parent);
        self.dialect().before_save(call, self, old, &mut object)?;
        let id = self.id_of(&object);
        if id.is_empty() {
            return Err(call.error(Problem::Missing(self.row.id_field().to_owned())));
        }
        let key = match old_key.zip(old) {
            Some((key, old)) if self.id_of(old) == id => key.to_owned(),
            _ => self.dialect().key(call, &self.kind, &place.prefix, &id),
        };
        let is_new_key = old_key != Some(&key);
        if is_new_key && self.read(call, None, &key).is_some() {
            return Err(self.taken(self.row.id_field(), &id));
        }
        self.check_unique(call, place, old, &object)?;
        match self.original(&id).is_some() {
            true => call.put_implicit(self.stored(), &key, &object),
            false => call.put(self.stored(), &key, &object),
        }
        if let Some(old_key) = old_key.filter(|_| is_new_key) {
            call.delete(self.stored(), old_key);
        }
        self.dialect().after_save(call, self, old, &object)?;
        Ok(object)
    }

    /// What an object becomes when a request changes some of its fields, or with `replace` all of them.
    pub fn changed(
        &self,
        call: &mut Call<'_>,
        place: &Place,
        old: &Value,
        sent: &Value,
        replace: bool,
    ) -> Value {
        let mut object = if replace { json!({}) } else { old.clone() };
        fields::merge(&mut object, sent);
        keep(&mut object, old, &self.row.sets);
        let kept = self.row.fixed.iter().map(String::as_str);
        for path in kept.chain([READY_AT]) {
            if at(&object, path).is_null() && !at(old, path).is_null() {
                fields::set(&mut object, path, at(old, path).clone());
            }
        }
        if !self.row.single {
            let field = self.row.id_field();
            fields::set(&mut object, field, at(old, field).clone());
        }
        self.fill(call, &mut object, &self.row.defaults, false, &place.parent);
        object
    }

    /// Deletes an object, its children, and whatever names it with `on_delete = "cascade"`.
    pub fn delete(&self, call: &mut Call<'_>, key: &str, object: &Value) -> Result<(), Error> {
        let id = self.id_of(object);
        call.delete(self.stored(), key);
        if self.original(&id).is_some() {
            call.put_implicit(Kind::new(&self.deleted_originals()), key, &true);
        }
        if !self.row.ends.is_empty() {
            let mut remains = object.clone();
            fields::take(&mut remains, READY_AT);
            fields::merge(&mut remains, &self.row.ends.clone().into());
            call.put_implicit(Kind::new(&self.remains()), key, &remains);
        }
        self.dialect().on_delete(call, self, object)?;
        let Some(holder) = self.table.release(call, &self.kind, key, &id)? else {
            return Ok(());
        };
        let refusal = Refusal::InUse {
            id: &id,
            by: holder,
        };
        Err(self.refuse(self.row.in_use.as_ref(), &id, refusal))
    }

    fn fill(
        &self,
        call: &mut Call<'_>,
        object: &mut Value,
        template: &Map<String, Value>,
        force: bool,
        parent: &Value,
    ) {
        if template.is_empty() {
            return;
        }
        let before = object.clone();
        fields::fill_fields(object, template, force, &mut |template| {
            self.expand(call, template, &before, parent)
        });
    }

    fn check_fields(
        &self,
        call: &Call<'_>,
        old: Option<&Value>,
        object: &Value,
    ) -> Result<(), Error> {
        let is_missing = |field: &&String| fields::plain(object, field).is_empty();
        if let Some(field) = self.row.required.iter().find(is_missing) {
            return Err(call.error(Problem::Missing(field.clone())));
        }
        let unknown_words = self.row.one_of.iter().filter_map(|(field, words)| {
            let word = fields::plain(object, field);
            (!word.is_empty() && !words.contains(&word)).then_some(field)
        });
        let has_changed =
            |field: &&String| old.is_some_and(|it| at(it, field) != at(object, field));
        let changes = self.row.fixed.iter().filter(has_changed);
        match unknown_words.chain(changes).next() {
            Some(field) => {
                let value = &fields::plain(object, field);
                Err(self.refuse(None, value, Refusal::Invalid { field, value }))
            }
            None => Ok(()),
        }
    }

    fn check_unique(
        &self,
        call: &mut Call<'_>,
        place: &Place,
        old: Option<&Value>,
        object: &Value,
    ) -> Result<(), Error> {
        let own_id = old.map(|it| self.id_of(it));
        for paths in self.row.unique.iter().map(|it| it.all()) {
            let Some(first) = paths.first().filter(|it| !at(object, it).is_null()) else {
                continue;
            };
            let is_twin = |other: &Value| {
                paths.iter().all(|it| at(other, it) == at(object, it))
                    && Some(self.id_of(other)) != own_id
            };
            if !self.scan(call, None, &place.prefix, is_twin).is_empty() {
                return Err(self.taken(first, &fields::plain(object, first)));
            }
        }
        Ok(())
    }

    fn taken(&self, field: &str, value: &str) -> Error {
        let refusal = Refusal::Taken { field, value };
        self.refuse(self.row.taken.as_ref(), value, refusal)
    }

    /// Checks each object that a field names, unless the field named it before, and copies fields from it.
    fn follow(
        &self,
        call: &mut Call<'_>,
        link: &Link,
        old: Option<&Value>,
        object: &mut Value,
    ) -> Result<(), Error> {
        let named_before = old.map(|it| link.names(it)).unwrap_or_default();
        for name in link.names(object) {
            let was_named = named_before.contains(&name);
            if was_named && link.copies.is_empty() {
                continue;
            }
            match self.dialect().referent(call, self, &link.kind, &name) {
                Some(referent) => link.copy(&referent, &name, object),
                None if was_named => {}
                None if link.outside && !self.was_made(call, &link.kind, &name) => {}
                None => {
                    let (field, value) = (&*link.field, &*name);
                    let refusal = Refusal::Invalid { field, value };
                    return Err(self.refuse(link.error.as_ref(), value, refusal));
                }
            }
        }
        Ok(())
    }

    fn was_made(&self, call: &mut Call<'_>, kind: &str, id: &str) -> bool {
        let key = self.key_in_scope(call, kind, id);
        key.is_some_and(|key| call.ever_existed(Kind::<Value>::new(kind), &key))
    }
}

impl super::Table {
    /// Deletes the declared objects that go with an object of any kind, and returns the kind of one that holds it.
    /// A handler that deletes an object which is not declared calls this too.
    pub fn release(
        &'static self,
        call: &mut Call<'_>,
        kind: &str,
        key: &str,
        id: &str,
    ) -> Result<Option<&'static str>, Error> {
        let children = format!("{key}/");
        for other in self.types().values() {
            let Some(parent) = other.row.parents.iter().find(|it| it.kind == kind) else {
                continue;
            };
            if parent.held
                && !call
                    .scan(None, other.stored(), &children, |_| true)
                    .is_empty()
            {
                return Ok(Some(&other.kind));
            }
            call.delete_all(other.stored(), &children, |_| true);
        }
        for other in self.types().values() {
            let links = other.row.references.iter();
            for link in links.filter(|it| it.kind == kind && it.on_delete != OnDelete::Nothing) {
                let outermost = other.row.parents.first().map_or(&other.kind, |it| &it.kind);
                let scope = self.dialect.scope(call, outermost)?;
                let names_it = |it: &Value| link.names(it).iter().any(|name| name == id);
                for (key, holder) in call.scan(None, other.stored(), &scope, names_it) {
                    if link.on_delete == OnDelete::Refuse {
                        return Ok(Some(&other.kind));
                    }
                    other.delete(call, &key, &holder)?;
                }
            }
        }
        Ok(None)
    }
}

impl Link {
    /// The names that the field holds.
    fn names(&self, object: &Value) -> Vec<String> {
        let mut object = object.clone();
        let values = fields::each_mut(&mut object, &self.field).into_iter();
        let names = values.map(|it| as_text(it));
        names.filter(|name| !name.is_empty()).collect()
    }

    /// Copies fields of the named object into each table that names it.
    fn copy(&self, referent: &Value, name: &str, object: &mut Value) {
        let (tables, field) = match self.field.rsplit_once('.') {
            Some((path, field)) => (fields::each_mut(object, path), field),
            None => (vec![object], &*self.field),
        };
        for table in tables {
            if fields::plain(table, field) != name {
                continue;
            }
            for copied in self.copies.iter().filter(|it| !at(referent, it).is_null()) {
                fields::set(table, copied, at(referent, copied).clone());
            }
        }
    }
}

/// Puts back the fields of `old` that a template has.
fn keep(object: &mut Value, old: &Value, template: &Map<String, Value>) {
    for (name, inner) in template {
        let name = name.trim_end_matches('?');
        match (inner, &old[name]) {
            (_, Value::Null) => {}
            (Value::Object(inner), _) if inner.contains_key("*") => {}
            (Value::Object(inner), old) if object[name].is_object() => {
                keep(&mut object[name], old, inner);
            }
            (_, old) => object[name] = old.clone(),
        }
    }
}
