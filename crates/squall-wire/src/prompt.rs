//! A socket that holds nothing back. Bytes that wait for an acknowledgement look like idleness, and the clock would jump.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// It sends at once, and acknowledges what it has read before it waits for more. A client with Nagle's algorithm on, as
/// Python's is behind a proxy, sends the rest of a request only then.
pub(crate) struct Prompt {
    pub stream: TcpStream,
    owes_acknowledgement: bool,
}

impl Prompt {
    pub fn new(stream: TcpStream) -> Self {
        _ = stream.set_nodelay(true);
        Self {
            stream,
            owes_acknowledgement: false,
        }
    }
}

impl AsyncRead for Prompt {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let polled = Pin::new(&mut self.stream).poll_read(context, buffer);
        let owed = std::mem::replace(&mut self.owes_acknowledgement, polled.is_ready());
        // Time is skipped only on Linux.
        if owed && polled.is_pending() {
            #[cfg(target_os = "linux")]
            let _ = self.stream.set_quickack(true);
        }
        polled
    }
}

impl AsyncWrite for Prompt {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
