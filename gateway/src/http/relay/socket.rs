//! Carries a seat's frames over a WebSocket.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use tagfrag_protocol::RELAY_REFUSED;
use tokio::time::{sleep, timeout};

use crate::http::App;
use crate::http::socket::{
    FAREWELL_TIMEOUT, MAX_REASON_BYTES, SILENCE_LIMIT, closing, is_too_large, pings,
};
use crate::refusal::{Code, Refusal};
use crate::relay::{Link, Meter, Outbox, Rate};

pub(super) const MAX_FRAME_BYTES: usize = 64 << 10;
/// A host of eight players sends about 350 small frames a second.
const RATE: Rate = Rate {
    frames: 5000,
    bytes: 4 << 20,
};

type Sender = SplitSink<WebSocket, Message>;

/// Why a socket's work is over.
enum End {
    Lost,
    /// The player closed it, with a status that means leaving or with another.
    Closed {
        on_purpose: bool,
    },
    Refused(Refusal),
    Stopping,
}

pub(super) async fn converse(socket: WebSocket, link: Result<Link, Refusal>, app: &App) {
    let (mut sender, mut receiver) = socket.split();
    let end = match link {
        Ok(link) => {
            let end = carry(&mut sender, &mut receiver, &link, app).await;
            match &end {
                End::Closed { on_purpose: true } => link.hang_up(),
                End::Refused(cause) => link.expel(cause.clone()),
                _ => {}
            }
            drop(link);
            // Before the closing handshake, so that a crash after it brings no seat back.
            let _ = app.gateway.access.store_tickets().await;
            end
        }
        Err(refusal) => End::Refused(refusal),
    };
    let farewell = match &end {
        End::Lost => return,
        End::Closed { .. } => None,
        End::Refused(refusal) => closing(RELAY_REFUSED, reason(refusal)),
        End::Stopping => closing(close_code::RESTART, "The gateway is stopping; reconnect."),
    };
    let part = async {
        if farewell.is_some() {
            sender.send(Message::Close(farewell)).await?;
        }
        // Closing with input unread would reset the connection, and could lose the farewell.
        while let Some(Ok(_)) = receiver.next().await {}
        if matches!(&end, End::Refused(cause) if cause.code == Code::FrameTooLarge) {
            // The rest of that frame cannot be read, so only time helps.
            std::future::pending::<()>().await;
        }
        Ok::<_, axum::Error>(())
    };
    let _ = timeout(FAREWELL_TIMEOUT, part).await;
}

async fn carry(
    sender: &mut Sender,
    receiver: &mut SplitStream<WebSocket>,
    link: &Link,
    app: &App,
) -> End {
    // Polling the gateway's own token would take its lock for every frame.
    let stopping = app.stopping.child_token();
    let silent_seconds = AtomicU32::new(0);
    let silence = async {
        while u64::from(silent_seconds.fetch_add(1, Ordering::Relaxed)) < SILENCE_LIMIT.as_secs() {
            sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        end = listen(receiver, link, &silent_seconds) => end,
        _ = speak(sender, link.outbox()) => End::Lost,
        cause = link.outbox().closed() => End::Refused(cause.clone()),
        () = silence => End::Lost,
        () = stopping.cancelled() => End::Stopping,
    }
}

async fn listen(
    receiver: &mut SplitStream<WebSocket>,
    link: &Link,
    silent_seconds: &AtomicU32,
) -> End {
    let mut meter = Meter::new(RATE, Instant::now());
    loop {
        let (is_binary, data) = match receiver.next().await {
            Some(Ok(Message::Close(frame))) => return closed(frame),
            Some(Ok(message)) => (matches!(message, Message::Binary(_)), message.into_data()),
            Some(Err(error)) if is_too_large(&error) => {
                let detail = format!("Keep each frame within {MAX_FRAME_BYTES} bytes.");
                return End::Refused(Code::FrameTooLarge.because(detail));
            }
            _ => return End::Lost,
        };
        silent_seconds.store(0, Ordering::Relaxed);
        if !meter.admits(data.len(), Instant::now()) {
            let (frames, mib) = (RATE.frames, RATE.bytes >> 20);
            let detail = format!("Send at most {frames} frames and {mib} MiB a second.");
            return End::Refused(Code::RateExceeded.because(detail));
        }
        // One read may hold hundreds of frames, and their receiver may be waiting for this thread.
        if is_binary && link.forward(&data) {
            tokio::task::yield_now().await;
        } else {
            tokio::task::coop::consume_budget().await;
        }
    }
}

fn closed(frame: Option<CloseFrame>) -> End {
    let means_leaving = |code| [close_code::NORMAL, close_code::AWAY].contains(&code);
    let on_purpose = frame.is_none_or(|frame| means_leaving(frame.code));
    End::Closed { on_purpose }
}

/// Sends what is waiting in one write, with pings in between, until that fails.
async fn speak(sender: &mut Sender, outbox: &Outbox) -> Result<(), axum::Error> {
    let mut pings = pings();
    loop {
        tokio::select! {
            frames = outbox.next() => for frame in frames {
                sender.feed(Message::Binary(frame)).await?;
            },
            _ = pings.tick() => sender.feed(Message::Ping(Default::default())).await?,
        }
        sender.flush().await?;
    }
}

/// Only sentences that quote a page's own words can be too long, and that page has them in full.
fn reason(Refusal { code, detail }: &Refusal) -> String {
    let whole = format!("{}: {detail}", code.name());
    let short = match code {
        _ if whole.len() <= MAX_REASON_BYTES => return whole,
        Code::DataMismatch => "The host has other game data; start both with the same files.",
        _ => "The seat's claim was refused; the page socket says why.",
    };
    format!("{}: {short}", code.name())
}
