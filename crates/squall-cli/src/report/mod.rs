//! Outcomes, for people and for other programs.

pub mod json;
pub mod style;
pub mod terminal;
