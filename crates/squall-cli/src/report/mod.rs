//! Outcomes, for people and for other programs.

pub mod comparison;
pub mod exploration;
pub mod github;
pub mod html;
pub mod json;
pub mod junit;
pub mod mending;
pub mod output;
pub mod pulse;
pub mod shell;
pub mod style;
pub mod summary;
pub mod terminal;
pub mod text;
