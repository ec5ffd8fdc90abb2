//! The loopback port: HTTP/1.1 and HTTP/2 connections, and draining them at the end.

use std::convert::Infallible;
use std::io;
use std::iter::from_fn;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::receiver::Receiver;

/// The command's own connections end with it. Others get this long.
const DRAIN_TIME: Duration = Duration::from_secs(1);
/// Lets descriptors come free after a failed `accept`.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);
/// Wide enough that a gRPC client sends a usual batch without waiting.
const WINDOW_BYTES: u32 = 16 << 20;
const FRAME_BYTES: u32 = 1 << 20;

pub struct Server(TcpListener);

impl Server {
    pub async fn bind() -> io::Result<Self> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map(Self)
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    /// Serves until `end`, and then until every request that was sent by then is settled.
    pub async fn serve<T>(self, receiver: &Arc<Receiver>, end: impl Future<Output = T>) -> T {
        let (busy, mut idle) = mpsc::channel(1);
        let connect = |stream| connection(stream, receiver.clone(), busy.clone());
        let mut connections = JoinSet::new();
        let mut end = std::pin::pin!(end);
        let ending = loop {
            tokio::select! {
                ending = &mut end => break ending,
                Some(_) = connections.join_next() => {}
                accepted = self.0.accept() => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(connect(stream))),
                    Err(_) => sleep(ACCEPT_PAUSE).await,
                },
            }
        };
        for stream in self.into_backlog() {
            connections.spawn(connect(stream));
        }
        let all_closed = async { while connections.join_next().await.is_some() {} };
        let _ = timeout(DRAIN_TIME, all_closed).await;
        drop((connections, busy));
        idle.recv().await;
        ending
    }

    /// The connections that still wait to be accepted.
    fn into_backlog(self) -> impl Iterator<Item = TcpStream> {
        let listener = self.0.into_std().ok();
        from_fn(move || {
            let (stream, _) = listener.as_ref()?.accept().ok()?;
            stream.set_nonblocking(true).ok()?;
            TcpStream::from_std(stream).ok()
        })
    }
}

/// Each request holds a clone of `busy` until it is settled.
async fn connection(stream: TcpStream, receiver: Arc<Receiver>, busy: mpsc::Sender<Infallible>) {
    let _ = stream.set_nodelay(true);
    let service = service_fn(move |request| {
        let (receiver, busy) = (receiver.clone(), busy.clone());
        // A task of its own, so that it goes on if the client leaves without its answer.
        tokio::spawn(async move {
            let _busy = busy;
            receiver.answer(request).await
        })
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().half_close(true);
    builder
        .http2()
        .initial_connection_window_size(WINDOW_BYTES)
        .initial_stream_window_size(WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES);
    let _ = builder
        .serve_connection(TokioIo::new(stream), service)
        .await;
}
