//! OData's `$filter`: `eq`, `ne`, `in`, `startswith`, `endswith` and `any`, joined by `and`, `or` and `not`.

use std::iter::Peekable;
use std::vec::IntoIter;

use serde_json::{Value, json};

use super::items;
use crate::{Call, Error};

/// Graph limits a filter too. This bounds how deep the parser goes.
const MOST_TOKENS: usize = 200;

/// A condition on an object. Names and text are compared without regard to case.
#[derive(Debug)]
pub(super) enum Filter {
    All(Vec<Filter>),
    Either(Vec<Filter>),
    Not(Box<Filter>),
    In(String, Vec<Value>),
    StartsWith(String, String),
    EndsWith(String, String),
    /// A list, the name of its item, and the condition that some item meets.
    Any(String, String, Box<Filter>),
}

impl Filter {
    /// The call's filter. Without one, everything is accepted.
    pub fn of(call: &Call<'_>) -> Result<Self, Error> {
        let Some(text) = call
            .maybe::<String>("$filter")?
            .filter(|text| !text.trim().is_empty())
        else {
            return Ok(Self::All(Vec::new()));
        };
        let parse = || {
            let mut parser = Parser(tokens(&text)?.into_iter().peekable());
            parser.either().filter(|_| parser.0.peek().is_none())
        };
        parse().ok_or_else(|| {
            Error::new(
                400,
                "BadRequest",
                format!("Invalid filter clause: '{text}'."),
            )
        })
    }

    pub fn accepts(&self, object: &Value) -> bool {
        let at = |path: &str| path.split('/').fold(object, property);
        let folded = |path: &str| at(path).as_str().map(str::to_lowercase);
        match self {
            Self::All(parts) => parts.iter().all(|part| part.accepts(object)),
            Self::Either(parts) => parts.iter().any(|part| part.accepts(object)),
            Self::Not(part) => !part.accepts(object),
            Self::In(path, values) => {
                values.contains(&folded(path).map_or_else(|| at(path).clone(), Value::from))
            }
            Self::StartsWith(path, start) => {
                folded(path).is_some_and(|text| text.starts_with(start))
            }
            Self::EndsWith(path, end) => folded(path).is_some_and(|text| text.ends_with(end)),
            Self::Any(path, name, part) => items(at(path))
                .iter()
                .any(|item| part.accepts(&json!({name: item}))),
        }
    }

    /// The text, in lower case, that this property has in every object that the filter accepts.
    pub fn demands(&self, name: &str) -> Option<&str> {
        match self {
            Self::All(parts) => parts.iter().find_map(|part| part.demands(name)),
            Self::Either(parts) if parts.len() == 1 => parts[0].demands(name),
            Self::In(path, values) if values.len() == 1 && path.eq_ignore_ascii_case(name) => {
                values[0].as_str()
            }
            _ => None,
        }
    }

    /// Whether it only picks objects by their id.
    pub fn is_by_id(&self) -> bool {
        match self {
            Self::All(parts) | Self::Either(parts) => parts.iter().all(Self::is_by_id),
            other => matches!(other, Self::In(path, _) if path.eq_ignore_ascii_case("id")),
        }
    }
}

pub(super) fn property<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut properties = object.as_object().into_iter().flatten();
    properties
        .find(|(own, _)| own.eq_ignore_ascii_case(name))
        .map_or(&Value::Null, |(_, value)| value)
}

enum Token {
    /// A name, a keyword or a mark.
    Word(String),
    /// What stood in quotes, in lower case.
    Text(String),
}

fn tokens(filter: &str) -> Option<Vec<Token>> {
    let in_word = |c: &char| c.is_alphanumeric() || "_/.-".contains(*c);
    let (mut chars, mut tokens) = (filter.chars().peekable(), Vec::new());
    while let Some(first) = chars.by_ref().find(|c| !c.is_whitespace()) {
        let mut text = String::new();
        if first == '\'' {
            // Two quotes stand for one.
            while let Some(c) =
                Some(chars.next()?).filter(|c| *c != '\'' || chars.next_if_eq(&'\'').is_some())
            {
                text.push(c);
            }
            tokens.push(Token::Text(text.to_lowercase()));
        } else {
            text.push(first);
            text.extend(std::iter::from_fn(|| {
                chars.next_if(|c| in_word(&first) && in_word(c))
            }));
            tokens.push(Token::Word(text));
        }
        if tokens.len() > MOST_TOKENS {
            return None;
        }
    }
    Some(tokens)
}

struct Parser(Peekable<IntoIter<Token>>);

impl Parser {
    fn take(&mut self, word: &str) -> Option<()> {
        self.0
            .next_if(|token| matches!(token, Token::Word(next) if next.eq_ignore_ascii_case(word)))
            .map(drop)
    }

    fn separated<T>(&mut self, by: &str, part: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut parts = vec![part(self)?];
        while self.take(by).is_some() {
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn bracketed<T>(&mut self, inner: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.take("(")?;
        inner(self).filter(|_| self.take(")").is_some())
    }

    fn either(&mut self) -> Option<Filter> {
        self.separated("or", |parser| {
            parser.separated("and", Self::condition).map(Filter::All)
        })
        .map(Filter::Either)
    }

    fn condition(&mut self) -> Option<Filter> {
        if matches!(self.0.peek()?, Token::Word(mark) if mark == "(") {
            return self.bracketed(Self::either);
        }
        let name = self.name()?;
        if let Some(list) = name.strip_suffix("/any") {
            let (item, part) = self.bracketed(|parser| parser.named(":", Self::either))?;
            return Some(Filter::Any(list.to_owned(), item, part.into()));
        }
        let affix = |parser: &mut Self| {
            parser.named(",", |parser| parser.value()?.as_str().map(str::to_owned))
        };
        match name.to_lowercase().as_str() {
            "not" => Some(Filter::Not(self.condition()?.into())),
            "startswith" => self
                .bracketed(affix)
                .map(|(path, start)| Filter::StartsWith(path, start)),
            "endswith" => self
                .bracketed(affix)
                .map(|(path, end)| Filter::EndsWith(path, end)),
            _ => match self.name()?.to_lowercase().as_str() {
                "eq" => Some(Filter::In(name, vec![self.value()?])),
                "ne" => Some(Filter::Not(Filter::In(name, vec![self.value()?]).into())),
                "in" => Some(Filter::In(
                    name,
                    self.bracketed(|parser| parser.separated(",", Self::value))?,
                )),
                _ => None,
            },
        }
    }

    /// A name, a mark, and what follows it.
    fn named<T>(&mut self, mark: &str, rest: fn(&mut Self) -> Option<T>) -> Option<(String, T)> {
        let name = self.name()?;
        self.take(mark)?;
        Some((name, rest(self)?))
    }

    fn name(&mut self) -> Option<String> {
        match self.0.next()? {
            Token::Word(name) if name.starts_with(char::is_alphabetic) => Some(name),
            _ => None,
        }
    }

    fn value(&mut self) -> Option<Value> {
        match self.0.next()? {
            Token::Text(text) => Some(text.into()),
            Token::Word(word) if super::is_guid(&word) => Some(word.to_lowercase().into()),
            Token::Word(word) => serde_json::from_str(&word).ok(),
        }
    }
}
