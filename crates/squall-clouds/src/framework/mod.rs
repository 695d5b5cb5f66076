//! What every fake is built on: its tables, the call that a handler gets, and the world that calls run in.
//!
//! Nothing here names a cloud, and no two of these modules import each other.

pub(crate) mod advice;
pub(crate) mod call;
pub(crate) mod catalog;
pub(crate) mod claim;
pub(crate) mod cloud;
pub(crate) mod clouds;
pub(crate) mod credential;
pub(crate) mod engine;
pub(crate) mod family;
pub(crate) mod input;
pub(crate) mod inventory;
pub(crate) mod message;
pub(crate) mod provider;
pub(crate) mod reference;
mod rewrite;
pub(crate) mod rewrite_xml;
pub(crate) mod route;
pub(crate) mod setup;
pub(crate) mod world;
