//! One socket: an optional `CONNECT`, optional TLS, then HTTP/1.1 until someone closes or a fault cuts it.

use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::HeaderValue;
use http::uri::Authority;
use http_body_util::{BodyExt as _, Full, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use hyper_util::rt::TokioIo;
use jiff::fmt::rfc2822::DateTimePrinter;
use squall_clouds::{Request, Response};
use tokio::io::{
    AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader,
};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_rustls::LazyConfigAcceptor;

use crate::access::{self, refusal};
use crate::control;
use crate::exchange::{self, Cut};
use crate::limits::{BODY_BYTES, HEADER_BYTES, MOST_HEADERS, OwnLimit};
use crate::pool::Place;
use crate::prompt::Prompt;
use crate::server::{Shared, Task};

const TLS_HANDSHAKE: u8 = 0x16;

/// What the journal calls a request that was refused before its method and address were known.
const UNREAD: &str = "a request";

/// Closing with bytes unread would reset the connection, and the client would lose the reply.
const DRAIN: Duration = Duration::from_secs(1);

type Socket = BufReader<Prompt>;

struct Connection<'a> {
    task: &'a Task,
    place: &'a Place<'a>,
    /// Whether a request has been read and not yet answered.
    busy: &'a AtomicBool,
    /// Where a `CONNECT` asked to go.
    tunnel: Option<Authority>,
    /// Whether a call to a cloud has come on it.
    used: AtomicBool,
}

pub(crate) async fn serve(socket: TcpStream, task: Task) {
    let mut socket = BufReader::new(Prompt::new(socket));
    let shared = &task.shared;
    let Some(place) = shared.pool.admit() else {
        let full = over_limit(shared, UNREAD, 0, OwnLimit::BusyConnections);
        _ = socket.write_all(&framed(&full)).await;
        return close(&task, socket).await;
    };
    let busy = AtomicBool::new(false);
    let connection = Connection {
        task: &task,
        place: &place,
        busy: &busy,
        tunnel: None,
        used: false.into(),
    };
    let (ending, evicted) = tokio::select! {
        biased;
        ending = task.until_settled(connection.run(&mut socket)) => (ending, false),
        () = evicted_while_idle(&place, &busy) => (None, true),
    };
    shared.world().disconnected(place.id);
    if evicted {
        shared
            .world()
            .note_limit(&OwnLimit::IdleConnections.to_string());
    } else if let Some(Ok(Some(Cut::Reset))) = ending {
        _ = socket.get_ref().stream.set_zero_linger();
    } else {
        tokio::select! {
            () = close(&task, socket) => {}
            () = place.evicted() => {}
        }
    }
}

/// Returns when the connection must close to make room. If a request has come in the meantime it never returns: that
/// call is answered, and its reply closes the connection.
async fn evicted_while_idle(place: &Place<'_>, busy: &AtomicBool) {
    place.evicted().await;
    // The runtime polls the sockets before it comes back to a task that yields.
    tokio::task::yield_now().await;
    if busy.load(Ordering::Relaxed) {
        std::future::pending().await
    }
}

async fn close(task: &Task, mut socket: Socket) {
    _ = socket.shutdown().await;
    let mut sink = tokio::io::sink();
    let drain = tokio::io::copy_buf(&mut socket, &mut sink);
    task.until_settled(tokio::time::timeout(DRAIN, drain)).await;
}

/// Records a request that is past one of squall's own limits, and returns its reply.
fn over_limit(shared: &Shared, what: &str, connection: u64, limit: OwnLimit) -> Response {
    let response = limit.response();
    shared
        .world()
        .record_over_limit(what, connection, response.status, &limit.to_string());
    response
}

/// A response as bytes, for when hyper is not the one to send it.
fn framed(response: &Response) -> Vec<u8> {
    let status = http::StatusCode::from_u16(response.status).unwrap_or_default();
    let mut bytes = format!(
        "HTTP/1.1 {status}\r\ncontent-length: {}\r\n",
        response.body.len()
    )
    .into_bytes();
    for (name, value) in response
        .headers
        .iter()
        .filter(|(name, _)| *name != "content-length")
    {
        bytes.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    }
    [&bytes[..], b"\r\n", &response.body].concat()
}

fn host_of(place: &Authority) -> String {
    place.host().trim_matches(['[', ']']).to_lowercase()
}

/// The whole body of a request. `None` if it is too large.
async fn read_body(body: Incoming) -> Option<Result<Bytes, String>> {
    if body.size_hint().lower() > BODY_BYTES as u64 {
        return None;
    }
    match Limited::new(body, BODY_BYTES).collect().await {
        Ok(body) => Some(Ok(body.to_bytes())),
        Err(error) if error.is::<LengthLimitError>() => None,
        Err(error) => Some(Err(format!("the body could not be read: {error}"))),
    }
}

impl Connection<'_> {
    /// Serves the socket until it closes, or until a fault cuts it in the way that is returned.
    async fn run(mut self, socket: &mut Socket) -> io::Result<Option<Cut>> {
        if socket.fill_buf().await?.starts_with(b"CON") {
            match self.read_connect(socket).await? {
                Ok(place) => self.tunnel = Some(place),
                Err(refusal) => return socket.write_all(&framed(&refusal)).await.map(|()| None),
            }
            socket
                .write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")
                .await?;
        }
        if socket.fill_buf().await?.first() != Some(&TLS_HANDSHAKE) {
            return self.serve_http(socket).await;
        }
        let local = socket.get_ref().stream.local_addr()?.ip().to_string();
        let hello = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), socket).await?;
        let named = hello.client_hello().server_name().map(str::to_owned);
        let host = named.or(self.tunnel.as_ref().map(host_of)).unwrap_or(local);
        let config = self.task.shared.authority.tls_config(&host)?;
        self.serve_http(hello.into_stream(config).await?).await
    }

    /// Reads a `CONNECT` request. No socket is ever opened to the place that it names.
    async fn read_connect(&self, socket: &mut Socket) -> io::Result<Result<Authority, Response>> {
        let malformed = || refusal(400, "expected `CONNECT HOST:PORT HTTP/1.1`");
        let mut head = Vec::new();
        let mut socket = socket.take(HEADER_BYTES as u64);
        while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
            if socket.limit() == 0 {
                return Ok(Err(self.over_limit(UNREAD, OwnLimit::Headers)));
            }
            if socket.read_until(b'\n', &mut head).await? == 0 {
                return Ok(Err(malformed()));
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let place = match request.parse(&head) {
            Err(httparse::Error::TooManyHeaders) => {
                return Ok(Err(self.over_limit(UNREAD, OwnLimit::Headers)));
            }
            Ok(_) if request.method == Some("CONNECT") => {
                request.path.and_then(|it| it.parse().ok())
            }
            _ => None,
        };
        let passwords = request
            .headers
            .iter()
            .filter(|header| header.name.eq_ignore_ascii_case("proxy-authorization"))
            .map(|header| header.value);
        let admitted = access::has_token(self.task.shared.token.as_deref(), passwords);
        Ok(match place {
            None => Err(malformed()),
            Some(place) if admitted => Ok(place),
            Some(_) => Err(access::proxy_needs_token()),
        })
    }

    async fn serve_http(
        &self,
        mut stream: impl AsyncRead + AsyncWrite + Unpin,
    ) -> io::Result<Option<Cut>> {
        let (cutter, mut cuts) = mpsc::channel(1);
        let service = hyper::service::service_fn(|request| async {
            self.busy.store(true, Ordering::Relaxed);
            self.place.begin_call();
            match self.respond(request).await {
                Ok(response) => Ok::<_, Infallible>(self.finish(response)),
                Err(cut) => {
                    _ = cutter.try_send(cut);
                    std::future::pending().await
                }
            }
        });
        let mut http = hyper::server::conn::http1::Builder::new();
        http.max_buf_size(HEADER_BYTES)
            .max_headers(MOST_HEADERS)
            .auto_date_header(false);
        let cut = tokio::select! {
            served = http.serve_connection(TokioIo::new(&mut stream), service) => {
                // hyper has sent the 431 itself.
                if served.is_err_and(|error| error.is_parse_too_large()) {
                    self.over_limit(UNREAD, OwnLimit::Headers);
                }
                None
            }
            cut = cuts.recv() => cut,
        };
        if let Some(Cut::Halfway(response)) = &cut {
            let bytes = framed(response);
            // With no body to cut, the headers are.
            let withheld = match response.body.len() {
                0 => 4,
                length => length.div_ceil(2),
            };
            stream.write_all(&bytes[..bytes.len() - withheld]).await?;
        }
        if let Some(Cut::Close | Cut::Halfway(_)) = &cut {
            stream.shutdown().await?;
        }
        Ok(cut)
    }

    /// Ends a call, and returns its response as hyper sends it.
    fn finish(&self, response: Response) -> http::Response<Full<Bytes>> {
        let mut sent = http::Response::new(Full::new(response.body));
        *sent.status_mut() = http::StatusCode::from_u16(response.status).unwrap_or_default();
        *sent.headers_mut() = response.headers;
        if let Some(date) = self.date() {
            sent.headers_mut().entry("date").or_insert(date);
        }
        if self.place.end_call() {
            self.busy.store(false, Ordering::Relaxed);
        } else {
            // It counts as busy until it has closed, so that this reply is sent whole.
            let close = HeaderValue::from_static("close");
            sent.headers_mut().insert("connection", close);
        }
        sent
    }

    /// Clients correct their own clock by the `Date` header, so it must be the simulated one.
    fn date(&self) -> Option<HeaderValue> {
        let clock = self.task.shared.world().clock().clone();
        let now = clock.epoch().checked_add(clock.now()).ok()?;
        let text = DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&now)
            .ok()?;
        text.parse().ok()
    }

    fn over_limit(&self, what: &str, limit: OwnLimit) -> Response {
        over_limit(&self.task.shared, what, self.place.id, limit)
    }

    /// A request as the clouds take it, still without its body.
    fn request(&self, head: http::request::Parts) -> Request {
        let proxied = head.uri.authority().or(self.tunnel.as_ref());
        let host_header = head.headers.get("host");
        let named = host_header.and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = head.uri.authority().or(named.as_ref()).or(proxied);
        let own_port = Some(self.task.shared.address.port());
        let is_own = |place: &Authority| {
            access::is_loopback(&host_of(place)) && place.port_u16() == own_port
        };

        let mut request = Request::default();
        request.direct = proxied.is_none_or(is_own);
        request.host = host.map(host_of).unwrap_or_default();
        request.method = head.method.to_string();
        request.path = head.uri.path().to_owned();
        request.query = head.uri.query().unwrap_or_default().to_owned();
        request.headers = head.headers;
        request
    }

    async fn respond(&self, incoming: http::Request<Incoming>) -> Result<Response, Cut> {
        let shared = &self.task.shared;
        let (head, body) = incoming.into_parts();
        let mut request = self.request(head);
        let control_route = control::route(&request);
        let is_control = control_route.is_some();
        let tunnelled = self.tunnel.is_some();
        if let Some(denial) =
            access::deny(shared.token.as_deref(), &request, control_route, tunnelled)
        {
            return Ok(denial);
        }
        request.headers.remove("proxy-authorization");

        request.body = match read_body(body).await {
            Some(Ok(body)) => body,
            Some(Err(why)) => return Ok(refusal(400, why)),
            // The journal is for calls to the clouds.
            None if is_control => {
                shared.world().note_limit(&OwnLimit::Body.to_string());
                return Ok(OwnLimit::Body.response());
            }
            None => {
                let what = format!("{} {}{}", request.method, request.host, request.path);
                return Ok(self.over_limit(&what, OwnLimit::Body));
            }
        };
        if is_control {
            return Ok(control::answer(shared, request).await);
        }
        let fresh = !self.used.swap(true, Ordering::Relaxed);
        exchange::run(self.task, request, self.place.id, fresh).await
    }
}
