//! What a user can change in a configuration when a provider fails. The runner makes remedies of these rows.

use serde_json::Value;
use wildmatch::WildMatch;

/// One fact about a cloud's providers. In a resource type, `*` stands for any text.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Advice {
    /// An argument that spares a resource an error.
    Argument {
        resource_type: &'static str,
        /// A part of the error.
        error: &'static str,
        name: &'static str,
        /// As HCL.
        value: &'static str,
    },
    /// An argument of a `provider` block that limits its retries, and a generous value for it.
    RetrySetting {
        /// The provider's source.
        provider: &'static str,
        name: &'static str,
        value: u64,
    },
    /// The `id` of an `import` block. In the template, `{key}` is the last part of the object's key, and any other
    /// `{name}` a field of the stored object. The first row that fits a type counts.
    ImportId {
        resource_type: &'static str,
        template: &'static str,
    },
}

impl Advice {
    /// The `id` that imports the object at `key` as a resource of this type. There is none if no row fits the type, or
    /// if the object lacks a field that the row names.
    pub fn import_id<'a>(
        rows: impl IntoIterator<Item = &'a Self>,
        type_name: &str,
        key: &str,
        stored: Option<&Value>,
    ) -> Option<String> {
        let mut rest = rows.into_iter().find_map(|row| match *row {
            Self::ImportId {
                resource_type,
                template,
            } => WildMatch::new(resource_type)
                .matches(type_name)
                .then_some(template),
            _ => None,
        })?;
        let mut id = String::new();
        while let Some((before, placeholder)) = rest.split_once('{') {
            let (field, after) = placeholder.split_once('}')?;
            id += before;
            id += match field {
                "key" => key.rsplit('/').next()?,
                field => stored?[field].as_str()?,
            };
            rest = after;
        }
        Some(id + rest)
    }
}
