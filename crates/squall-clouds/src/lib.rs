//! squall's fake clouds, and the [`Cloud`] trait that adds another.
//!
//! A fake is a [`Catalog`] of [`Operation`]s, each a plain function from a [`Call`] to an [`Answer`]. Lag, faults,
//! tokens and the journal happen around it, in the [`World`]. Nothing here does I/O.
//!
//! The `framework` folder knows no cloud. Each cloud has a folder of its own and a row in `builtin.rs`, and uses only
//! what this crate exports, as a cloud in another crate would. `tests/world/layers.rs` checks both.

pub mod aws;
pub mod azure;
pub mod databricks;
pub mod ibm;

#[doc(hidden)]
pub mod fields;
#[doc(hidden)]
pub mod table;

mod builtin;
mod collection;
mod framework;

pub use squall_sim::View;

pub use crate::collection::Collection;
pub use crate::framework::call::{Call, Kind};
pub use crate::framework::catalog::{
    Backend, Catalog, Handler, Object, Operation, Resource, Symptom, TokenKind,
};
pub use crate::framework::claim::Claim;
pub use crate::framework::cloud::Cloud;
pub use crate::framework::clouds::Clouds;
pub use crate::framework::credential::{Checked, Issued, jwt_claims};
pub use crate::framework::engine::{
    Engine, EngineCall, EngineFailure, EngineInput, EngineServices, Intent, Verb,
};
pub use crate::framework::family::TypeFamily;
pub use crate::framework::input::non_empty;
pub use crate::framework::inventory::{Audit, Ghost, Managed, Orphan, Ownership};
pub use crate::framework::message::{Answer, Body, Error, Problem, Reply, Request, Response};
pub use crate::framework::reference::Reference;
pub use crate::framework::rewrite_xml::reply_fields;
pub use crate::framework::route::{Identified, Routes};
pub use crate::framework::setup::{Environment, Setup};
pub use crate::framework::world::{Admitted, Answering, Forward, World};
pub use crate::framework::{
    advice::Advice,
    provider::{AccountApi, InProcess, Provider, Renewal},
    setup::SuiteSetup,
};
