//! Accepts connections until it is told to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::response::IntoResponse;
use futures_util::future::Either;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{App, BasePath, feed, relay, router, socket};
use crate::assets::Asset;
use crate::gateway::Gateway;

/// Further connections wait in the system's backlog. Page and relay sockets are counted apart.
const MAX_CONNECTIONS: usize = 1024;
const MAX_HEADER_BYTES: usize = 64 << 10;
/// Also ends a connection that is kept alive and idle.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long open requests and sockets get to finish.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);
/// Running out of file descriptors must not spin a core.
const ACCEPT_RETRY: Duration = Duration::from_millis(250);

/// Serves `gateway` and `assets` until `stop` completes, then drains for a bounded time.
pub async fn serve(
    listener: TcpListener,
    gateway: Arc<Gateway>,
    assets: &'static [Asset],
    base: BasePath,
    stop: impl Future<Output = ()>,
) {
    // A service usually starts with a soft limit of 1,024, which is far below the limits on sockets.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("The limit on open files could not be raised: {error}.");
    }
    let app = App {
        gateway,
        assets,
        base,
        stopping: CancellationToken::new(),
        tasks: TaskTracker::new(),
        socket_slots: Arc::new(Semaphore::new(socket::MAX_SOCKETS)),
        relay_slots: Arc::new(Semaphore::new(relay::MAX_SOCKETS)),
        feed_slots: Arc::new(Semaphore::new(feed::MAX_CLIENTS)),
        bots: Arc::default(),
    };
    tokio::select! {
        () = accept(listener, &app) => {}
        () = stop => {}
    }
    app.stopping.cancel();
    app.tasks.close();
    let drained = tokio::time::timeout(DRAIN_TIMEOUT, app.tasks.wait()).await;
    if drained.is_err() {
        tracing::warn!("{} connections did not finish in time.", app.tasks.len());
    }
}

async fn accept(listener: TcpListener, app: &App) {
    let router = router(app.clone());
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let connection = converse(stream, peer, router.clone(), app.clone());
                app.tasks.spawn(async move {
                    connection.await;
                    drop(slot);
                });
            }
            Err(error) => {
                tracing::warn!("A connection could not be accepted: {error}.");
                tokio::time::sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// An error here is the client's, and ends only its own connection.
async fn converse(
    stream: TcpStream,
    peer: SocketAddr,
    router: axum::Router,
    App { stopping, base, .. }: App,
) {
    // Otherwise the second edge of a pulse would wait for the first to be acknowledged.
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(peer);
        match base.strip(request.uri_mut()) {
            Some(redirect) => Either::Left(std::future::ready(Ok(redirect.into_response()))),
            None => Either::Right(router.call(request)),
        }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut connection = std::pin::pin!(connection);
    if stopping
        .run_until_cancelled(&mut connection)
        .await
        .is_none()
    {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
