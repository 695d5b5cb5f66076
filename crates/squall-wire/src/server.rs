//! A world, served from a thread of its own.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fmt, io};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use squall_clouds::World;
use squall_process::{GO_READS_CERT_FILE, Seal, Signaller};
use squall_sim::Invalid;
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};

use crate::authority::Authority;
use crate::observations::Observations;
use crate::pool::Pool;
use crate::{connection, standalone};

/// Where a [`Server`] listens, and for whom.
#[derive(Clone, Debug)]
pub struct Options {
    /// The address. Default: a free port on `127.0.0.1`.
    pub listen: SocketAddr,
    /// What clients must present: the proxy's password, and the control API's bearer token. Needed off loopback.
    pub token: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            token: None,
        }
    }
}

/// Serves a [`World`] until it is dropped. It has its own runtime, so it works under any test executor.
pub struct Server {
    shared: Arc<Shared>,
    runtime: Handle,
    serving: squall_process::Server,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// What every connection uses.
pub(crate) struct Shared {
    world: Mutex<World>,
    /// What a reset goes back to.
    start: Mutex<World>,
    observations: Mutex<Observations>,
    pub address: SocketAddr,
    pub token: Option<String>,
    pub authority: Arc<Authority>,
    pub signaller: Signaller,
    pub pool: Pool,
    /// See [`Server::stand_alone`].
    pub stands_alone: AtomicBool,
    settling: watch::Sender<()>,
    tasks: (Mutex<usize>, Condvar),
}

/// Work that [`Server::settle`] ends, and waits for.
pub(crate) struct Task {
    pub shared: Arc<Shared>,
    settling: watch::Receiver<()>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }

    /// To hold the world's lock too, take that one first.
    pub(crate) fn observations(&self) -> MutexGuard<'_, Observations> {
        lock(&self.observations)
    }

    pub(crate) fn reset(&self) {
        self.observations().findings.clear();
        self.world().rewind(&lock(&self.start));
    }

    fn task(self: &Arc<Self>) -> Task {
        *lock(&self.tasks.0) += 1;
        Task {
            shared: Arc::clone(self),
            settling: self.settling.subscribe(),
        }
    }
}

impl Task {
    /// Runs `work`, unless the server settles first.
    pub(crate) async fn until_settled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut settling = self.settling.clone();
        tokio::select! {
            biased;
            _ = settling.changed() => None,
            done = work => Some(done),
        }
    }

    /// More work, which ends with this one.
    pub(crate) fn fork(&self) -> Self {
        let mut task = self.shared.task();
        task.settling = self.settling.clone();
        task
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let (count, changed) = &self.shared.tasks;
        *lock(count) -= 1;
        changed.notify_all();
    }
}

async fn accept(listener: TcpListener, task: impl Fn() -> Task) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        match listener.accept().await {
            Ok((socket, _)) => _ = tokio::spawn(connection::serve(socket, task())),
            // Out of files, most likely, which passes.
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

impl Server {
    /// Serves on a free loopback port.
    pub fn start(world: World) -> io::Result<Self> {
        Self::start_with(world, Options::default())
    }

    /// Serves where `options` say.
    pub fn start_with(world: World, options: Options) -> io::Result<Self> {
        Self::start_as(
            world,
            options,
            Arc::new(Authority::new().map_err(io::Error::other)?),
        )
    }

    /// Serves with another server's [certificates](Self::authority), so that a client that records them sees no change.
    pub fn start_as(
        world: World,
        Options { listen, token }: Options,
        authority: Arc<Authority>,
    ) -> io::Result<Self> {
        let token = token.filter(|token| !token.is_empty());
        if !listen.ip().is_loopback() && token.is_none() {
            let message = format!("{listen} is not a loopback address, so it needs a token");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let listener = TcpListener::bind(listen).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on {listen}: {error}"))
        })?;
        let shared = Arc::new(Shared {
            start: Mutex::new(world.clone()),
            world: Mutex::new(world),
            observations: Mutex::default(),
            address: listener.local_addr()?,
            token,
            authority,
            signaller: Signaller::default(),
            pool: Pool::default(),
            stands_alone: AtomicBool::new(false),
            settling: watch::Sender::new(()),
            tasks: Default::default(),
        });
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (handle, for_tasks) = (runtime.handle().clone(), Arc::clone(&shared));
        handle.spawn(accept(listener, move || for_tasks.task()));
        let ((stop, stopped), (tell, told)) = (oneshot::channel(), mpsc::channel());
        let thread = std::thread::Builder::new()
            .name("squall-wire".into())
            .spawn(move || {
                _ = tell.send(squall_process::Server::current());
                _ = runtime.block_on(stopped);
            })?;
        let serving = told.recv().map_err(io::Error::other)?;
        Ok(Self {
            shared,
            runtime: handle,
            serving,
            running: Some((stop, thread)),
        })
    }

    /// Locks the world. No call is answered until the guard is dropped.
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.shared.world()
    }

    /// Locks the findings and the names of tests, which the control API shares with its clients.
    #[doc(hidden)]
    pub fn observations(&self) -> MutexGuard<'_, Observations> {
        self.shared.observations()
    }

    /// Makes the world as it is now the one that [`reset`](Self::reset) goes back to.
    pub fn mark_start(&self) {
        let world = self.world().clone();
        *lock(&self.shared.start) = world;
    }

    /// Says that this server will run no program and stay in its current step, as under `squall serve`. A rule that
    /// could then never act is refused, whether it is in force already or comes over the control API.
    ///
    /// If the user has chosen the step, the rules that are there for other steps are taken to be left out on purpose.
    #[doc(hidden)]
    pub fn stand_alone(&self, step_is_chosen: bool) -> Result<(), Invalid> {
        self.shared.stands_alone.store(true, Ordering::Relaxed);
        let world = self.world();
        for (rule, tally) in world.schedule().rules() {
            if step_is_chosen && !standalone::applies_in(rule, world.step()) {
                continue;
            }
            standalone::check(rule, world.step()).map_err(|Invalid { key, message }| {
                let rule = format!("the {} `{}`", tally.table, tally.name);
                Invalid::new(key, format!("{rule} cannot act: {message}"))
            })?;
        }
        Ok(())
    }

    /// Goes back to the objects and rules that the server started with, and empties the journal.
    pub fn reset(&self) {
        self.shared.reset();
    }

    /// The address that a client on this machine connects to.
    pub fn address(&self) -> SocketAddr {
        let ip = match self.shared.address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        SocketAddr::new(ip, self.shared.address.port())
    }

    /// The URL for endpoint overrides and the control API.
    pub fn url(&self) -> String {
        format!("http://{}", self.address())
    }

    /// The URL of the proxy, with the token if there is one.
    pub fn proxy_url(&self) -> String {
        match &self.shared.token {
            Some(token) => format!(
                "http://squall:{}@{}",
                utf8_percent_encode(token, NON_ALPHANUMERIC),
                self.address()
            ),
            None => self.url(),
        }
    }

    /// The server's certificates.
    pub fn authority(&self) -> Arc<Authority> {
        Arc::clone(&self.shared.authority)
    }

    /// The certificate that clients must trust.
    pub fn ca_pem(&self) -> &str {
        self.shared.authority.pem()
    }

    /// The variables that send a client through the proxy. `ca_file` must hold [`ca_pem`](Self::ca_pem).
    pub fn environment(&self, ca_file: &Path) -> BTreeMap<String, String> {
        let mut variables = BTreeMap::new();
        let mut set = |names: &[&str], value: String| {
            variables.extend(names.iter().map(|name| ((*name).to_owned(), value.clone())));
        };
        set(
            &["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"],
            self.proxy_url(),
        );
        set(&["NO_PROXY", "no_proxy"], "localhost,127.0.0.1,::1".into());
        let ca = ca_file.display().to_string();
        // Without a folder of its own Go would read every certificate of the system, in each process.
        set(&["SSL_CERT_DIR"], format!("{ca}.d"));
        set(
            &[
                "SSL_CERT_FILE",
                "REQUESTS_CA_BUNDLE",
                "CURL_CA_BUNDLE",
                "NODE_EXTRA_CA_CERTS",
            ],
            ca,
        );
        set(&["SQUALL_URL"], self.url());
        self.shared
            .token
            .iter()
            .for_each(|token| set(&["SQUALL_TOKEN"], token.clone()));
        if !GO_READS_CERT_FILE {
            set(&["GODEBUG"], "x509sslcertoverrideplatform=1".into());
        }
        variables
    }

    /// The thread that answers, which time skipping must watch.
    pub fn thread(&self) -> squall_process::Server {
        self.serving
    }

    /// What `interrupt` and `kill` faults signal through.
    pub fn signaller(&self) -> Signaller {
        self.shared.signaller.clone()
    }

    /// Serves a sealed tree on the same port of its own network, until the next [`settle`](Self::settle).
    pub fn seal(&self) -> Seal {
        let (runtime, shared) = (self.runtime.clone(), Arc::clone(&self.shared));
        let serve = move |listener| {
            let task = shared.task();
            runtime
                .spawn(async move { task.until_settled(accept(listener, || task.fork())).await });
        };
        Seal {
            port: self.shared.address.port(),
            serve: Box::new(serve),
        }
    }

    /// Runs other work for a tree until the next [`settle`](Self::settle). It shares the thread that answers, so time
    /// is not skipped while it has anything in hand.
    #[doc(hidden)]
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        let task = self.shared.task();
        self.runtime
            .spawn(async move { task.until_settled(work).await });
    }

    /// Closes every connection and ends every call. A delayed call takes effect now. Call it when no client is left.
    pub fn settle(&self) {
        let (count, changed) = &self.shared.tasks;
        let mut open = lock(count);
        while *open > 0 {
            // Said again each time, for a connection that was still waiting to be accepted.
            self.shared.settling.send_replace(());
            open = changed
                .wait_timeout(open, Duration::from_millis(5))
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.shared.address).finish()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
