//! The minimal blocks that are written out, in `examples.tf` in each cloud's folder. They refer to each other, which
//! says what needs what. A type that has none is built from its schema.
//!
//! Every example is named `example`, and that word in its strings becomes the name that it is given. Two things are not
//! terraform's: `when` picks a variant by a word of the reported error or by `older-azuread`, and `given` makes an
//! object exist beforehand.

use std::sync::LazyLock;

use squall::clouds::Provider;

use super::block::Block;
use super::uses::Uses;
use super::values::VALUES;
use crate::report::Address;

static EXAMPLES: LazyLock<Vec<Block>> = LazyLock::new(|| {
    let lookups = VALUES.iter().filter(|it| it.address().is_some()).cloned();
    let of_clouds = Provider::builtin().flat_map(|it| parse(it.examples));
    lookups.chain(of_clouds).collect()
});

pub(super) fn parse(text: &str) -> Vec<Block> {
    let whole = Block::parse(text, None).filter(|(_, is_cut)| !is_cut);
    whole.expect("the examples parse").0
}

/// Every example of a type: the plain one, then its variants.
pub(super) fn of(address: &Address) -> impl Iterator<Item = &'static Block> {
    EXAMPLES.iter().filter(|block| {
        block
            .address()
            .is_some_and(|it| (it.data, &it.kind) == (address.data, &address.kind))
    })
}

/// A minimal block at this address that can give this error.
pub(super) fn minimal(address: &Address, error: &str) -> Option<Block> {
    let fits = |block: &&Block| {
        block
            .get("when")
            .is_none_or(|word| error.to_lowercase().contains(word.trim_matches('"')))
    };
    let mut block = of(address).filter(fits).last()?.clone();
    block.remove("when");
    block.labels[1].clone_from(&address.name);
    let name = address.name.to_lowercase().replace('_', "-");
    for argument in block.all_arguments_mut() {
        argument.value = re!(r#"(["/])example\b([^.])"#)
            .replace_all(&argument.value, format!("${{1}}{name}$2"))
            .into();
    }
    Some(block)
}

/// An argument that names another object.
pub(super) struct Link {
    pub argument: String,
    /// A resource that makes such an object.
    pub target: Address,
    /// The attribute of that resource that the argument takes.
    pub attribute: String,
    /// The argument takes a list.
    is_many: bool,
}

impl Link {
    /// It is one if the value is a reference and nothing else.
    pub fn of(argument: &str, value: &str, is_many: bool) -> Option<Self> {
        let uses = Uses::of(value);
        let reference = uses.references.first().filter(|_| uses.whole)?;
        Some(Self {
            argument: argument.to_owned(),
            target: reference.address()?,
            attribute: reference.parts.last()?.clone(),
            is_many,
        })
    }

    /// The argument's value when it names this one object.
    pub fn holding(&self, item: String) -> String {
        if self.is_many {
            format!("[{item}]")
        } else {
            item
        }
    }
}

#[cfg(test)]
mod tests {
    use squall::clouds::Clouds;

    use super::*;

    #[test]
    fn examples_are_served_and_refer_only_to_examples() {
        let clouds = Clouds::builtin();
        for block in EXAMPLES.iter() {
            assert!(
                super::super::vet::is_served(&clouds, &block.address().unwrap())
                    || block.label(0) == "tls_private_key",
                "{}",
                block.title()
            );
            for reference in block
                .all_arguments()
                .iter()
                .flat_map(|argument| Uses::of(&argument.value).references)
            {
                assert!(
                    reference.address().is_some_and(|it| of(&it).count() > 0),
                    "{reference:?}"
                );
            }
        }
    }
}
