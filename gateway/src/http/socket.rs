//! Carries a page's session over a WebSocket.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{FutureExt, SinkExt, StreamExt};
use tagfrag_access::{Action, Caller};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_protocol::{HEARTBEAT_INTERVAL_MS, Reply};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep_until, timeout};

use super::AppState;
use super::page_slots::PageSlot;
use super::problem::HttpError;
use super::source::RequestSource;
use crate::page::{AlarmFrames, Mailbox, PageSession};

const MAX_FRAME_BYTES: usize = 64 << 10;
/// The longest reason that fits in a WebSocket close frame.
pub(super) const MAX_REASON_BYTES: usize = 123;
/// At this rate, reading pauses until the second is over. No frame is dropped.
const MAX_FRAMES_PER_SECOND: u32 = 5000;
/// A heartbeat is sent a little early, so that scheduling cannot push it past the promised
/// interval.
const HEARTBEAT_AFTER: Duration = Duration::from_millis(HEARTBEAT_INTERVAL_MS as u64 * 9 / 10);
/// Browsers answer pings even for a page whose scripts are throttled.
const PING_INTERVAL: Duration = Duration::from_secs(2);
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// How often a socket checks whether its login, its token or one of its players has been ended.
const REVALIDATE_INTERVAL: Duration = Duration::from_millis(500);
pub(super) const CLOSE_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(1);

type SocketSender = SplitSink<WebSocket, Message>;

pub(super) async fn upgrade(
    State(app): State<AppState>,
    Extension(source): Extension<RequestSource>,
    caller: Caller,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, HttpError> {
    app.gateway.access.check(&caller, Action::Load)?;
    let upgrade = upgrade.map_err(not_an_upgrade)?;
    let slot = app.socket_slots.take(&caller, source.address)?;
    let task = app.tasks.token();
    let upgrade = upgrade
        .read_buffer_size(4096)
        .max_frame_size(MAX_FRAME_BYTES)
        .max_message_size(MAX_FRAME_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        run_session(socket, &app, caller, source.address, slot.clone()).await;
        drop((slot, task));
    }))
}

pub(super) fn not_an_upgrade(error: WebSocketUpgradeRejection) -> ApiError {
    ErrorCode::BadRequest.because(format!(
        "This route needs a WebSocket connection ({error}). If there is a proxy, set it to \
         forward WebSocket upgrades."
    ))
}

async fn run_session(
    socket: WebSocket,
    app: &AppState,
    caller: Caller,
    address: IpAddr,
    slot: PageSlot,
) {
    let mut session = PageSession::new(app.gateway.clone(), caller);
    session.address = address;
    session.set_hello_check(move |caller| slot.assign(caller));
    let (mailbox, alarms) = (session.mailbox(), session.alarm_frames());
    let (mut sender, mut receiver) = socket.split();
    // The two directions run side by side, so that a write that waits for the disk delays no sample.
    let final_frame = tokio::select! {
        final_frame = read_loop(&mut receiver, &mut session) => final_frame,
        final_frame = write_loop(&mut sender, &mailbox, alarms) => final_frame,
        () = app.stopping.cancelled() => close_frame(close_code::AWAY, "The gateway is stopping."),
    };
    // An evicted page loses its arena seats too, but only after the close frame, so that it gets
    // the reason before the relay rejects it. Any other session is dropped here.
    let evicted = session.is_evicted().then_some(session);
    let close = async {
        if let Some(final_frame) = final_frame {
            let last = mailbox.take().ok().filter(|replies| !replies.is_empty());
            if let Some(frame) = last.as_deref().and_then(encode) {
                sender.send(frame).await?;
            }
            sender.send(Message::Close(Some(final_frame))).await?;
        }
        // Closing with unread input would reset the connection, which could lose the close frame.
        while let Some(Ok(_)) = receiver.next().await {}
        Ok::<_, axum::Error>(())
    };
    let _ = timeout(CLOSE_HANDSHAKE_TIMEOUT, close).await;
    if let Some(mut session) = evicted {
        session.give_up_all();
    }
}

/// Handles incoming frames until the socket must close. Returns the close frame to send, or `None`
/// if the page has already disconnected.
async fn read_loop(
    receiver: &mut SplitStream<WebSocket>,
    session: &mut PageSession,
) -> Option<CloseFrame> {
    let opened = Instant::now();
    let (mut window, mut frames) = (opened, 0);
    let mut revalidations = interval_at(opened + REVALIDATE_INTERVAL, REVALIDATE_INTERVAL);
    revalidations.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut idle_at = opened + IDLE_TIMEOUT;
    loop {
        let message = tokio::select! {
            biased;
            () = session.signed_out() => return close_frame(close_code::POLICY, session.explain_sign_out()),
            _ = revalidations.tick() => match session.revalidate() {
                Ok(()) => continue,
                Err(ended) => return close_frame(close_code::POLICY, ended),
            },
            message = receiver.next() => message?,
            () = sleep_until(idle_at) => {
                return close_frame(close_code::POLICY, "The page stopped answering pings.");
            }
        };
        match message {
            Ok(Message::Close(frame)) => {
                if frame.is_some_and(|frame| frame.code == close_code::AWAY) {
                    session.give_up_all();
                }
                return None;
            }
            Ok(Message::Ping(_) | Message::Pong(_)) => session.on_keepalive(),
            Ok(request) => {
                if session.receive(&request.into_data()).await.is_break() {
                    return close_frame(
                        close_code::POLICY,
                        "The first message must be a valid `hello`.",
                    );
                }
            }
            Err(error) => return close_frame_for_error(&error),
        }
        if !session.has_said_hello() && opened.elapsed() > IDLE_TIMEOUT {
            return close_frame(
                close_code::POLICY,
                "Send `hello` as soon as the socket opens.",
            );
        }
        frames += 1;
        if frames == MAX_FRAMES_PER_SECOND {
            sleep_until(window + Duration::from_secs(1)).await;
            (window, frames) = (Instant::now(), 0);
        }
        idle_at = Instant::now() + IDLE_TIMEOUT;
    }
}

fn close_frame_for_error(error: &axum::Error) -> Option<CloseFrame> {
    if is_too_large(error) {
        let reason = format!("A frame may have at most {MAX_FRAME_BYTES} bytes.");
        close_frame(close_code::SIZE, reason)
    } else {
        close_frame(close_code::PROTOCOL, "The frame is not valid WebSocket.")
    }
}

pub(super) fn is_too_large(error: &axum::Error) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(tungstenite::Error::Capacity(_)))
}

/// Ticks whenever a ping is due.
pub(super) fn ping_interval() -> Interval {
    let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    pings
}

/// Sends replies as they come, with heartbeats and pings in between, until sending fails.
async fn write_loop(
    sender: &mut SocketSender,
    mailbox: &Mailbox,
    mut alarms: AlarmFrames,
) -> Option<CloseFrame> {
    let mut pings = ping_interval();
    let mut heartbeat_at = Instant::now() + HEARTBEAT_AFTER;
    let mut has_sent_replies = false;
    loop {
        // Replies go before an alarm frame, but a steady stream of replies must not starve the
        // alarms.
        let ready = has_sent_replies.then(|| alarms.next().now_or_never());
        let mut list = ready.flatten();
        has_sent_replies = false;
        let message = match &mut list {
            Some(list) => list.take_text().into(),
            None => tokio::select! {
                biased;
                _ = pings.tick() => Message::Ping(Default::default()),
                replies = mailbox.next() => {
                    has_sent_replies = true;
                    match replies {
                        Ok(replies) => encode(&replies)?,
                        Err(overflow) => return close_frame(close_code::AGAIN, overflow),
                    }
                }
                next = alarms.next() => list.insert(next).take_text().into(),
                () = sleep_until(heartbeat_at) => encode(&[Reply::Heartbeat])?,
            },
        };
        if matches!(message, Message::Text(_)) {
            heartbeat_at = Instant::now() + HEARTBEAT_AFTER;
        }
        let sent = timeout(IDLE_TIMEOUT, sender.send(message)).await;
        sent.ok()?.ok()?;
    }
}

fn encode(replies: &[Reply]) -> Option<Message> {
    serde_json::to_string(replies).ok().map(Message::text)
}

pub(super) fn close_frame(code: u16, reason: impl ToString) -> Option<CloseFrame> {
    let reason = reason.to_string();
    let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
    Some(CloseFrame { code, reason })
}
