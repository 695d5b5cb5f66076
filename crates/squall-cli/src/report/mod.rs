//! Outcomes, for people and for other programs.

pub mod html;
pub mod json;
pub mod style;
pub mod terminal;
