//! The tables in `values/`: what a schema does not say of the blocks that are built from it.
//!
//! A row is a block of HCL whose first label is a glob for types. A later row wins over an earlier one, and what a
//! release does not have is left out.
//!
//! | Row | Gives |
//! |---|---|
//! | `where_required` | a value to an argument of that name, at any depth, when one is needed |
//! | `always` | what a type needs, though its schema may call it optional |
//! | `without` | what a type needs in a release that lacks the argument in its second label |
//! | `if_said` | more to the block that failed, if the error has a word of its second label |
//! | `before_update` | the value that an argument had before an update that the report does not spell out |
//! | `named` | more to the block whose name is its second label |
//!
//! In a value, `INDEX` is a number of the block's own, `ZONE` a letter of its own, and `NETWORK` the first two numbers
//! of the report's first network. `"example"` becomes a name of the block's own.

use std::sync::LazyLock;

use squall::Pattern;

use super::Configuration;
use super::block::{Block, quoted};
use super::examples::parse;
use crate::report::Address;
use crate::text::head;

pub(super) static VALUES: LazyLock<Vec<Block>> = LazyLock::new(|| {
    let tables = [
        include_str!("values/aws.tf"),
        include_str!("values/azurerm.tf"),
    ];
    tables.into_iter().flat_map(parse).collect()
});

/// The rows with this keyword that are about a type, in the order of the tables.
pub(super) fn rows(keyword: &str, kind: &str) -> impl DoubleEndedIterator<Item = &'static Block> {
    let fits =
        move |row: &&Block| row.keyword == keyword && Pattern::from(row.label(0)).matches(kind);
    VALUES.iter().filter(fits)
}

/// What the last of those rows that has this argument, at any depth, gives it.
pub(super) fn listed(keyword: &str, kind: &str, name: &str) -> Option<&'static str> {
    let mut arguments = rows(keyword, kind).rev().flat_map(Block::all_arguments);
    arguments
        .find(|it| it.name == name)
        .map(|it| it.value.as_str())
}

impl Configuration {
    /// A value of the table, for one block.
    pub(super) fn filled_in(&self, value: &str, owner: &Address) -> String {
        let arguments = self.blocks.iter().flat_map(Block::all_arguments);
        let mut values = arguments.map(|it| &it.value).chain(self.variables.values());
        let network = values.find_map(|it| re!(r#""([1-9]\d*\.\d+)\.\d+\.\d+/\d\d""#).captures(it));
        let alike = self.addresses().filter(|it| it.kind == owner.kind);
        let index = alike.take_while(|it| it != owner).count() % 16;
        value
            .replace("NETWORK", network.as_ref().map_or("10.0", |it| &it[1]))
            .replace("15 - INDEX", &(15 - index).to_string())
            .replace("INDEX", &(200 + index).to_string())
            .replace(
                "us-east-1ZONE",
                &format!("us-east-1{}", ["a", "b", "c"][index % 3]),
            )
            .replace("\"example\"", &own_name(owner))
    }
}

/// A name that the strictest services take: a few lower-case letters and digits.
pub(super) fn own_name(address: &Address) -> String {
    let name = address.name.to_lowercase();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    quoted(&format!(
        "example{}",
        head(name.trim_start_matches("example"), 14)
    ))
}
