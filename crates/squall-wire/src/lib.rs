//! squall's one port: an HTTP proxy that ends TLS itself, breaks sockets on schedule, and forwards nothing off the
//! machine. The same port takes direct calls, and the control API under `/_squall/`.

mod access;
mod authority;
mod connection;
mod control;
mod exchange;
mod limits;
mod observations;
mod pool;
mod prompt;
mod server;
mod standalone;
mod timer;
mod upstream;

pub use crate::authority::Authority;
pub use crate::limits::{BODY_BYTES, CONNECTIONS, HEADER_BYTES};
#[doc(hidden)]
pub use crate::observations::Observations;
pub use crate::server::{Options, Server};
