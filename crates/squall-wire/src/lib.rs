//! squall's one port: an HTTP proxy that ends TLS itself, breaks sockets on schedule, and forwards nothing off the
//! machine. The same port takes direct calls, and the control API under `/_squall/`.

mod authority;
mod connection;
mod control;
mod exchange;
mod server;
mod timer;
mod upstream;

pub use crate::authority::Authority;
pub use crate::server::{Options, Server};

/// The largest body of a request, or of an upstream's reply. A larger request gets a 413.
pub const BODY_BYTES: usize = 32 << 20;

/// The largest request line and headers. More gets a 431.
pub const HEADER_BYTES: usize = 64 << 10;

/// The most connections open at once, which stays under the usual limit of 1,024 files. One more gets a 503.
pub const CONNECTIONS: usize = 900;
