//! A page's place in a match, and the socket of that page's seat.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use tagfrag_access::tickets::ArenaName;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::secret;
use tagfrag_datagrams::DatagramListener;
use tagfrag_engine::hosted::{SeatMessage, SeatTransport};
use tagfrag_games::matches::{Hold, LinkId, MatchStatus, MemberUpdate, SeatRequest};
use tagfrag_games::recordings::Audience;
use tagfrag_protocol::Sharing;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{mpsc, watch};

use super::match_thread::{MatchInput, SeatOutlets};
use super::{MatchHandle, Matches};
use crate::background_threads::{Priority, start_runtime};

/// The messages that may wait for a seat's socket. Further frames wait in the match's log.
const MAX_QUEUED_MESSAGES: usize = 8;

/// The sockets' thread rests this long before it can be woken again. Otherwise each message of a busy
/// gateway would cost two switches between threads.
const GATHERING_TIME: std::time::Duration = std::time::Duration::from_millis(2);

/// A page's place in a match. Dropping it leaves the place reserved for a while.
pub(crate) struct SeatLink {
    matches: Arc<Matches>,
    handle: MatchHandle,
    id: LinkId,
    key: String,
    /// The feed may set this before the link is attached.
    position_interval_ms: Arc<AtomicU32>,
}

/// What a match says about one page's player.
pub(crate) struct MemberUpdates {
    receiver: mpsc::UnboundedReceiver<MemberUpdate>,
    ending: Arc<OnceLock<ApiError>>,
}

/// The gateway's end of a seat's socket.
pub(crate) struct SeatSocket {
    pub inlet: SeatInlet,
    /// The messages to send. It closes when the page's link ends, or the seat has a newer socket.
    pub outgoing: mpsc::Receiver<Vec<u8>>,
    /// The datagrams to send, which never wait for the socket.
    pub datagrams: mpsc::Receiver<Vec<u8>>,
}

/// Passes what comes from a seat on to its match.
pub(crate) struct SeatInlet {
    handle: MatchHandle,
    link: LinkId,
}

fn start_socket_thread() -> std::io::Result<Handle> {
    let mut builder = Builder::new_current_thread();
    builder.on_thread_park(|| std::thread::sleep(GATHERING_TIME));
    start_runtime("match-sockets", Priority::Players, &mut builder)
}

impl Matches {
    /// Lets the seats open channels for datagrams at this listener. It needs a Tokio runtime.
    pub(crate) fn serve_datagrams(
        self: &Arc<Self>,
        listener: DatagramListener,
    ) -> std::io::Result<()> {
        let read = self
            .datagrams
            .get_or_init(|| listener.into())
            .clone()
            .run()?;
        let matches = self.clone();
        tokio::spawn(async move { matches.carry(read).await });
        Ok(())
    }

    /// Runs the task of a seat's socket to its end, on the thread for those sockets.
    pub(crate) async fn carry(&self, socket: impl Future<Output = ()> + Send + 'static) {
        match self
            .socket_runtime
            .get_or_init(|| start_socket_thread().ok())
        {
            Some(runtime) => _ = runtime.spawn(socket).await,
            None => socket.await,
        }
    }

    /// A new link to a match, for the component that has `ticket`. It has no place until it is
    /// [attached](SeatLink::attach).
    pub(crate) fn link(self: &Arc<Self>, handle: MatchHandle, ticket: &str) -> SeatLink {
        let id = self.last_link.fetch_add(1, Ordering::Relaxed);
        SeatLink {
            matches: self.clone(),
            handle,
            id,
            key: secret::hex_digest(ticket),
            position_interval_ms: Arc::default(),
        }
    }

    /// Opens a seat's socket. A ticket works only while its page's link lasts, so whatever ends a page's
    /// right to play ends its commands too.
    pub(crate) fn connect(&self, arena: &ArenaName, ticket: &str) -> Result<SeatSocket, ApiError> {
        let found = self
            .registry
            .lock()
            .links
            .get(&secret::hex_digest(ticket))
            .cloned();
        let (link, handle) = found
            .filter(|(_, handle)| handle.status().arena == *arena)
            .ok_or_else(|| {
                ErrorCode::BadTicket.because(
                    "No page has a seat with this ticket; send `play` on the page socket first.",
                )
            })?;
        let (sender, outgoing) = mpsc::channel(MAX_QUEUED_MESSAGES);
        let (datagram_sender, datagrams) = mpsc::channel(MAX_QUEUED_MESSAGES);
        let outlets = SeatOutlets {
            socket: sender,
            datagrams: datagram_sender,
        };
        handle.send(MatchInput::Connect(link, outlets));
        Ok(SeatSocket {
            inlet: SeatInlet { handle, link },
            outgoing,
            datagrams,
        })
    }
}

impl SeatLink {
    /// Asks for a place, and returns the updates about its player. `who` gets the link's key.
    pub fn attach(&self, who: SeatRequest, stats_interval_ms: u32) -> MemberUpdates {
        let (sender, receiver) = mpsc::unbounded_channel();
        let who = SeatRequest {
            key: self.key.clone(),
            ..who
        };
        self.handle.send(MatchInput::Attach(self.id, who, sender));
        if stats_interval_ms > 0 {
            self.handle
                .send(MatchInput::StatsInterval(self.id, stats_interval_ms));
        }
        self.position_interval_setter()(self.position_interval_ms.load(Ordering::Relaxed));
        (self.matches.registry.lock().links)
            .insert(self.key.clone(), (self.id, self.handle.clone()));
        MemberUpdates {
            receiver,
            ending: self.handle.ending.clone(),
        }
    }

    pub fn id(&self) -> LinkId {
        self.id
    }

    /// The match's status, now and later.
    pub fn status(&self) -> watch::Receiver<Arc<MatchStatus>> {
        self.handle.status.clone()
    }

    pub fn set_hold(&self, hold: Option<Hold>) {
        self.handle.send(MatchInput::Hold(self.id, hold));
    }

    pub fn set_sharing(&self, sharing: Sharing) {
        self.handle.send(MatchInput::Sharing(self.id, sharing));
    }

    /// Who watches the match.
    pub fn audience(&self) -> Arc<Audience> {
        self.handle.audience.clone()
    }

    /// Passes the seat to the watcher who has waited longest for it. `on_done` gets that watcher's name.
    pub fn pass_controls(&self, on_done: impl FnOnce(Option<String>) + Send + 'static) {
        (self.handle).send(MatchInput::PassControls(self.id, Box::new(on_done)));
    }

    /// A function that sets how often the player's position is reported.
    pub fn position_interval_setter(&self) -> impl Fn(u32) + Send + use<> {
        let (handle, id, latest) = (
            self.handle.clone(),
            self.id,
            self.position_interval_ms.clone(),
        );
        move |interval_ms| {
            latest.store(interval_ms, Ordering::Relaxed);
            handle.send(MatchInput::PositionInterval(id, interval_ms));
        }
    }

    /// Gives the place up at once.
    pub fn leave(self) {
        self.handle.send(MatchInput::Leave(self.id));
    }
}

impl Drop for SeatLink {
    fn drop(&mut self) {
        self.handle.send(MatchInput::Detach(self.id));
        let links = &mut self.matches.registry.lock().links;
        if links.get(&self.key).is_some_and(|(id, _)| *id == self.id) {
            links.remove(&self.key);
        }
    }
}

impl MemberUpdates {
    /// The next update. Once the match has ended, that is a dismissal with the cause.
    pub async fn next(&mut self) -> MemberUpdate {
        self.receiver.recv().await.unwrap_or_else(|| {
            // Without a cause, the match ended for lack of players just as this one came.
            let was_empty = || ErrorCode::MatchRestarted.because("The match has ended.");
            MemberUpdate::Dismissed(self.ending.get().cloned().unwrap_or_else(was_empty))
        })
    }
}

impl SeatInlet {
    /// Passes on a message from the seat.
    pub fn receive(&self, bytes: &[u8], is_datagram: bool) -> Result<(), ApiError> {
        let message = SeatMessage::decode(bytes).ok_or_else(|| {
            ErrorCode::BadRequest.because("That is not a seat's message; reload the page.")
        })?;
        self.handle
            .send(MatchInput::Message(self.link, message, is_datagram));
        Ok(())
    }

    /// Says what is to blame whenever the seat's datagrams do not come.
    pub fn set_channel_fault(&self, fault: SeatTransport) {
        self.handle.send(MatchInput::ChannelFault(self.link, fault));
    }

    /// Passes on the round trip that the pings have measured.
    pub fn set_round_trip(&self, round_trip: std::time::Duration) {
        let milliseconds = round_trip.as_millis().try_into().unwrap_or(u16::MAX);
        self.handle
            .send(MatchInput::RoundTrip(self.link, milliseconds));
    }
}
