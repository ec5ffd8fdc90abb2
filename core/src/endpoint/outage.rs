//! Watches for the return of an endpoint that is down, on a thread that holds nobody up.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use http::Uri;
use oneshot::RecvTimeoutError;

use super::answer::{Failure, Fault};
use super::client::{Client, bare_host, is_loopback, port};
use super::retry::Backoff;
use crate::error::Error;
use crate::process;

const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A server's delay is honoured up to this, so that one wrong header cannot end all delivery.
const LONGEST_DELAY: Duration = Duration::from_secs(600);

pub(super) struct Outage {
    pub cause: Error,
    /// Ends when the endpoint has answered. `None` if no thread could be started.
    watcher: Option<JoinHandle<()>>,
    /// Dropping it ends the watcher.
    _watching: oneshot::Sender<()>,
    /// A closed port on this machine, which costs nothing to try again.
    closed_port: Option<Uri>,
}

impl Outage {
    /// Leaves the endpoint alone for at least `rest`.
    pub fn begin(client: &Arc<Client>, failure: &Failure, rest: Duration, cause: Error) -> Self {
        let (watching, abandoned) = oneshot::channel();
        let is_closed_port = failure.fault == Fault::NobodyThere && is_loopback(&client.url);
        let closed_port = is_closed_port.then(|| client.url.clone());
        let (client, delay) = (client.clone(), failure.delay.max(rest));
        let watcher = process::spawn("spansink-probe", move || watch(&client, delay, &abandoned));
        Self {
            cause,
            watcher: watcher.ok(),
            _watching: watching,
            closed_port,
        }
    }

    pub fn may_be_over(&self) -> bool {
        self.watcher.as_ref().is_none_or(JoinHandle::is_finished)
            || self.closed_port.as_ref().is_some_and(is_open)
    }
}

fn watch(client: &Client, mut delay: Duration, abandoned: &oneshot::Receiver<()>) {
    let mut backoff = Backoff::up_to(LONGEST_PAUSE);
    loop {
        let pause = backoff.next_pause().max(delay.min(LONGEST_DELAY));
        if abandoned.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        match client.probe(client.timeout) {
            Ok(()) => return,
            Err(failure) => delay = failure.delay,
        }
    }
}

fn is_open(url: &Uri) -> bool {
    let mut addresses = (bare_host(url), port(url))
        .to_socket_addrs()
        .into_iter()
        .flatten();
    addresses.any(|address| TcpStream::connect_timeout(&address, Duration::from_millis(10)).is_ok())
}
