//! Carries a game's log to one watcher.
//!
//! Nothing is queued for a watcher: the socket reads the log at its own offset, when it has room. So a
//! slow watcher delays only itself.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use tagfrag_base::api_error::ErrorCode;
use tagfrag_base::rate_limiter::{Rate, RateLimiter};
use tagfrag_engine::recording::{LogState, WatchMessage};
use tagfrag_games::recordings::GameLog;
use tagfrag_games::relay::framing::IncomingMessage;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::framed_socket::FramedSocket;
use super::socket::{SocketEnd, close, unreadable};
use crate::http::AppState;
use crate::http::socket::IDLE_TIMEOUT;

/// The most of a log that one message carries.
const MAX_PART_BYTES: usize = 48 << 10;
/// A watcher sends its offset, and after that perhaps a ping.
const RATE: Rate = Rate {
    frames: 5,
    bytes: 1 << 10,
};

struct Carrier {
    socket: FramedSocket,
    meter: RateLimiter,
    /// Where the next message starts, once the watcher has said so.
    offset: Option<usize>,
}

pub(super) async fn serve(
    socket: FramedSocket,
    (log, closed): (Arc<GameLog>, CancellationToken),
    app: &AppState,
) {
    let mut carrier = Carrier {
        socket,
        meter: RateLimiter::new(RATE, Instant::now()),
        offset: None,
    };
    // The watcher takes both endings for an outage, and its page socket says whether to try again.
    let end = tokio::select! {
        biased;
        () = closed.cancelled() => SocketEnd::Stopping,
        Err(end) = carrier.carry(&log, app) => end,
        () = app.stopping.cancelled() => SocketEnd::Stopping,
    };
    close(carrier.socket, end).await;
}

fn misuse(advice: &str) -> SocketEnd {
    SocketEnd::Refused(ErrorCode::BadRequest.because(advice))
}

impl Carrier {
    async fn carry(&mut self, log: &Arc<GameLog>, app: &AppState) -> Result<(), SocketEnd> {
        let first_message = poll_fn(|context| match self.poll_receive(context) {
            Poll::Pending => self.offset.map_or(Poll::Pending, |it| Poll::Ready(Ok(it))),
            Poll::Ready(end) => Poll::Ready(Err(end)),
        });
        let mut offset = (timeout(IDLE_TIMEOUT, first_message).await)
            .map_err(|_| misuse("Send the offset as soon as the socket opens."))??;
        let mut turns = app.gateway.watching.fan_outs.subscribe(log);
        loop {
            let progress = log.progress();
            if progress.has_ended && offset > progress.bytes {
                return Err(misuse("The offset is past the log's end; start from 0."));
            }
            let part = log.read(offset, progress.bytes.min(offset + MAX_PART_BYTES));
            let state = match progress.has_ended {
                _ if offset + part.len() < progress.bytes => LogState::More,
                true => LogState::Ended,
                false => LogState::AtLiveEnd,
            };
            let message = WatchMessage {
                offset: offset as u32,
                state,
                log: &part,
            };
            self.socket.framing.send(&message.encode());
            offset += part.len();
            self.flush().await?;
            match state {
                // A long backlog takes turns with the other watchers.
                LogState::More => tokio::task::yield_now().await,
                LogState::AtLiveEnd => self.wait_for(turns.changed()).await?,
                LogState::Ended => {
                    self.wait_for(sleep(IDLE_TIMEOUT)).await?;
                    return Err(SocketEnd::Lost);
                }
            }
        }
    }

    /// A watcher that never reads again is closed together with its page socket.
    async fn flush(&mut self) -> Result<(), SocketEnd> {
        let flushed = poll_fn(|context| self.socket.poll_flush(context)).await;
        flushed.map_err(|_| SocketEnd::Lost)
    }

    async fn wait_for(&mut self, event: impl Future) -> Result<(), SocketEnd> {
        tokio::select! {
            biased;
            _ = event => Ok(()),
            end = poll_fn(|context| self.poll_receive(context)) => Err(end),
        }
    }

    fn poll_receive(&mut self, context: &mut Context) -> Poll<SocketEnd> {
        loop {
            let mut end = None;
            let read = self.socket.poll_read(context, |message| {
                let offset = match message {
                    _ if end.is_some() => return,
                    IncomingMessage::Close(_) => {
                        return end = Some(SocketEnd::Closed { on_purpose: true });
                    }
                    IncomingMessage::Other(length) if self.meter.allow(length, Instant::now()) => {
                        return;
                    }
                    IncomingMessage::Binary(bytes) => <[u8; 4]>::try_from(bytes).ok(),
                    _ => None,
                };
                match offset.filter(|_| self.offset.is_none()) {
                    Some(offset) => self.offset = Some(u32::from_le_bytes(offset) as usize),
                    None => end = Some(misuse("Send only the offset, once, as 4 bytes.")),
                }
            });
            if let Some(end) = end.or(ready!(read).err().map(unreadable)) {
                return Poll::Ready(end);
            }
        }
    }
}
