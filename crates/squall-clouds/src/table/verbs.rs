//! The operations of a declared type.

use serde_json::{Value, json};

use super::{Type, Verb};
use crate::{Answer, Call, Error, Problem, Reply, View, fields};

impl Type {
    /// Answers a call as the type's own operation for this verb does.
    pub fn answer(&self, call: &mut Call<'_>, verb: Verb) -> Answer {
        self.check_query(call, verb)?;
        for (alias, name) in &self.row.aliases {
            if let (Some(value), None) = (call.params.get(alias), call.params.get(name)) {
                call.params[name] = value.clone();
            }
        }
        let object = match verb {
            Verb::List => return self.list(call),
            Verb::Get => self.find_or_remains(call)?,
            Verb::Update | Verb::Replace if !self.row.upsert || self.find(call, None).is_ok() => {
                let (key, old) = self.find_to_change(call)?;
                let (place, sent) = (self.place(call)?, self.sent(call, verb)?);
                let new = self.changed(call, &place, &old, &sent, verb == Verb::Replace);
                self.save(call, &place, Some((&key, &old)), new)?
            }
            Verb::Create | Verb::Update | Verb::Replace => {
                let sent = self.sent(call, verb)?;
                self.create(call, sent)?
            }
            Verb::Delete => {
                let (key, object) = self.find_to_change(call)?;
                self.delete(call, &key, &object)?;
                object
            }
        };
        self.reply(call, verb, object)
    }

    /// The reply of a verb, for an object as it is stored.
    pub fn reply(&self, call: &mut Call<'_>, verb: Verb, object: Value) -> Answer {
        let shown = match verb {
            Verb::Create => self.show_new(call, object)?,
            _ => self.show(call, object)?,
        };
        let reply = match (self.row.status.get(&verb), self.row.replies.get(&verb)) {
            (Some(204), _) => Reply::empty(204),
            (status, Some(template)) => {
                let body = self.expand(call, template, &shown, &Value::Null);
                Reply::new(status.copied().unwrap_or(200), body)
            }
            (status, None) => {
                let mut reply = self.dialect().reply(call, self, verb, shown);
                reply.status = status.copied().unwrap_or(reply.status);
                reply
            }
        };
        Ok(reply)
    }

    /// Makes a `given` object from the fields of the scenario's table, which may choose its id.
    pub(super) fn give(&self, call: &mut Call<'_>) -> Answer {
        let sent = call.params.clone();
        let id = fields::at(&sent, self.row.id_field()).clone();
        let object = self.create_with_id(call, sent, id)?;
        self.show_new(call, object).map(Reply::ok)
    }

    fn list(&self, call: &mut Call<'_>) -> Answer {
        let place = self.place(call)?;
        let mut equal = Vec::new();
        for (param, field) in &self.row.filters {
            let wanted = call.maybe::<String>(param)?.filter(|it| !it.is_empty());
            equal.extend(wanted.map(|wanted| (field, wanted)));
        }
        let passes = self.dialect().filter(call, self)?;
        let found = self.scan(call, Some(View::List), &place.prefix, |object| {
            let has = |(field, wanted): &(&String, String)| fields::plain(object, field) == *wanted;
            equal.iter().all(has) && passes(object)
        });
        let shown = found.into_iter().map(|(_, object)| self.show(call, object));
        let objects = shown.collect::<Result<_, _>>()?;
        self.dialect().list(call, self, objects)
    }

    /// The fields of the object that a request has.
    fn sent(&self, call: &Call<'_>, verb: Verb) -> Result<Value, Error> {
        let sent = match self.row.request.get(&verb) {
            Some(path) => fields::at(&call.body, path),
            None => &call.body,
        };
        match sent {
            Value::Null => Ok(json!({})),
            Value::Object(_) => Ok(sent.clone()),
            _ => Err(call.error(Problem::Malformed("the body must be an object".into()))),
        }
    }

    /// Gives up on a call whose query has a parameter that nothing here honours.
    fn check_query(&self, call: &mut Call<'_>, verb: Verb) -> Result<(), Error> {
        let is_honoured = |name: &str| {
            name == self.row.id_param()
                || self.dialect().parameters(verb).contains(&name)
                || self.row.aliases.contains_key(name)
                || self.row.scoped_by.iter().any(|it| it == name)
                || self.row.accepts.iter().any(|it| it == name)
                || self.row.parents.iter().any(|it| it.param == name)
                || (verb == Verb::List && self.row.filters.contains_key(name))
        };
        let query = call.request.query_params();
        match query
            .iter()
            .find(|(name, it)| *it != "" && !is_honoured(name))
        {
            Some((name, _)) => Err(call.unserved(format!("it does not honour `{name}`"))),
            None => Ok(()),
        }
    }
}
