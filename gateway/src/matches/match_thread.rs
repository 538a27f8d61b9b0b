//! The thread that runs one match in real time.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_engine::hosted::{SeatMessage, SeatTransport};
use tagfrag_games::matches::{
    ArenaSettings, Hold, LinkId, Match, MatchError, MatchSetup, MatchStatus, MemberUpdate,
    SeatRequest, StoredMatch,
};
use tagfrag_games::recordings::MatchRecorder;
use tagfrag_headless::HeadlessModule;
use tagfrag_protocol::Sharing;
use tokio::sync::{mpsc as channel, watch};

use super::clock::MatchClock;
use super::recorder::Record;
use crate::background_threads::{Priority, processor_time};
use crate::plant_maps::Positions;

/// The log is handed to the disk this often, which is the most that a crash can lose.
const STORE_INTERVAL_TICS: u64 = 14;
/// A match that has been held up for longer goes on from the present, and does not race to catch up.
const MAX_TICS_BEHIND: u64 = 8;
/// A match that nobody has joined by then is given up.
const MAX_EMPTY_TICS: u32 = TICS_PER_SECOND;
/// A match is stopped if it uses more than this much processor time in [`BUDGET_TICS`]. An ordinary
/// match uses a hundredth of that.
const PROCESSOR_BUDGET: Duration = Duration::from_secs(5);
const BUDGET_TICS: u64 = 10 * TICS_PER_SECOND as u64;

type HostedMatch = Match<HeadlessModule>;

/// What a match is told.
pub(super) enum MatchInput {
    Attach(LinkId, SeatRequest, channel::UnboundedSender<MemberUpdate>),
    Detach(LinkId),
    Leave(LinkId),
    Hold(LinkId, Option<Hold>),
    Sharing(LinkId, Sharing),
    /// Passes a seat to a watcher, and calls back with that watcher's name.
    PassControls(LinkId, Box<dyn FnOnce(Option<String>) + Send>),
    StatsInterval(LinkId, u32),
    PositionInterval(LinkId, u32),
    /// A seat has a new socket.
    Connect(LinkId, SeatOutlets),
    /// With whether the message has come as a datagram.
    Message(LinkId, SeatMessage, bool),
    ChannelFault(LinkId, SeatTransport),
    RoundTrip(LinkId, u16),
    /// Whether the project's `[play]` rules hold every game.
    PlayRules(bool),
    ArenaPause(Option<Hold>),
    Settings(ArenaSettings),
    /// A batch of inputs for the objects of a plant map.
    Plant(Vec<u8>),
    /// Asks for the players' positions on a plant map, whenever they change.
    ReportPositions(watch::Sender<Positions>),
    /// Ends the match, and gives its players this reason.
    End(ApiError),
    /// Stores the match and stops the thread, because the gateway is stopping.
    Suspend,
}

/// Why a match's thread ends.
enum Ending {
    Empty,
    Suspended,
    Ended(ApiError),
}

impl From<MatchError> for Ending {
    fn from(error: MatchError) -> Self {
        Self::Ended(ErrorCode::MatchFailed.because(error))
    }
}

/// The two ways to a seat.
pub(super) struct SeatOutlets {
    pub socket: channel::Sender<Vec<u8>>,
    pub datagrams: channel::Sender<Vec<u8>>,
}

struct Link {
    updates: channel::UnboundedSender<MemberUpdate>,
    outlets: Option<SeatOutlets>,
}

pub(super) struct MatchThread {
    inbox: mpsc::Receiver<MatchInput>,
    status: watch::Sender<Arc<MatchStatus>>,
    tics: Arc<AtomicU64>,
    records: mpsc::Sender<Record>,
    clock: Arc<MatchClock>,
    recorder: MatchRecorder,
    is_standing: bool,
    links: HashMap<LinkId, Link>,
    is_held_by_rules: bool,
    arena_pause: Option<Hold>,
    positions: Option<watch::Sender<Positions>>,
}

impl MatchThread {
    pub fn new(
        inbox: mpsc::Receiver<MatchInput>,
        status: watch::Sender<Arc<MatchStatus>>,
        tics: Arc<AtomicU64>,
        records: mpsc::Sender<Record>,
        clock: Arc<MatchClock>,
        recorder: MatchRecorder,
        is_standing: bool,
    ) -> Self {
        Self {
            inbox,
            status,
            tics,
            records,
            clock,
            recorder,
            is_standing,
            links: HashMap::new(),
            is_held_by_rules: false,
            arena_pause: None,
            positions: None,
        }
    }

    /// Loads the match and runs it to its end. `on_end` gets the error, if it ended with one.
    /// The links' channels close only after that.
    pub fn run(
        mut self,
        load: impl FnOnce() -> Result<MatchSetup<HeadlessModule>, ApiError>,
        stored: Option<StoredMatch>,
        on_end: impl FnOnce(Option<ApiError>),
    ) {
        let ending = load().map_err(Ending::Ended).and_then(|setup| {
            // Only now, because a thread that the loading starts would inherit the priority.
            Priority::Players.apply();
            let stored = stored.filter(|stored| stored.files == setup.data.files);
            let verb = if stored.is_some() {
                "goes on"
            } else {
                "starts"
            };
            tracing::info!(arena = setup.arena.as_str(), "A hosted match {verb}.");
            let mut running = match stored {
                Some(stored) => {
                    let restored = Match::restore(setup, stored)?;
                    self.recorder.resume(&restored.level_view());
                    restored
                }
                None => Match::new(setup)?,
            };
            let ending = self.play(&mut running);
            self.store(&mut running);
            ending
        });
        let Err(ending) = ending;
        let status = self.status.borrow().clone();
        let error = match ending {
            Ending::Suspended => return,
            Ending::Empty => None,
            Ending::Ended(error) if self.is_standing && error.code == ErrorCode::MatchFailed => {
                Some(ErrorCode::ArenaClosed.because(error.detail))
            }
            Ending::Ended(error) => Some(error),
        };
        self.recorder.end();
        let _ = self.records.send(Record::Ended(status.id.clone()));
        on_end(error);
    }

    fn play(&mut self, running: &mut HostedMatch) -> Result<std::convert::Infallible, Ending> {
        let clock = self.clock.clone();
        let (mut tic, mut empty_tics) = (clock.present_tic(), 0);
        let mut budget = (tic, processor_time());
        loop {
            tic = (tic + 1).max(clock.present_tic().saturating_sub(MAX_TICS_BEHIND));
            clock.wait_for(tic);
            while let Ok(input) = self.inbox.try_recv() {
                self.handle(running, input)?;
            }
            running.tic()?;
            self.publish(running);
            self.recorder.record(&running.level_view());
            if tic.is_multiple_of(STORE_INTERVAL_TICS) || running.has_urgent_change() {
                self.store(running);
            }
            empty_tics = if running.has_pages() {
                0
            } else {
                empty_tics + 1
            };
            if !self.is_standing && empty_tics > MAX_EMPTY_TICS {
                return Err(Ending::Empty);
            } else if self.is_standing && running.is_idle() {
                self.store(running);
                let input = self.inbox.recv().map_err(|_| Ending::Suspended)?;
                self.handle(running, input)?;
                tic = clock.present_tic();
            }
            if tic >= budget.0 + BUDGET_TICS {
                let (_, before) = std::mem::replace(&mut budget, (tic, processor_time()));
                if budget.1 - before > PROCESSOR_BUDGET {
                    return Err(Ending::Ended(ErrorCode::MatchFailed.because(
                        "The match stopped, because its level needs more than half of a processor core; play another map.",
                    )));
                }
            }
        }
    }

    fn handle(&mut self, running: &mut HostedMatch, input: MatchInput) -> Result<(), Ending> {
        match input {
            MatchInput::Attach(link, who, updates) => {
                self.links.insert(
                    link,
                    Link {
                        updates,
                        outlets: None,
                    },
                );
                running.attach(link, who);
            }
            MatchInput::Detach(link) => {
                self.links.remove(&link);
                running.detach(link);
            }
            MatchInput::Leave(link) => running.leave(link),
            MatchInput::Hold(link, hold) => running.set_hold(link, hold),
            MatchInput::Sharing(link, sharing) => running.set_sharing(link, sharing),
            MatchInput::PassControls(link, on_done) => {
                on_done(running.pass_controls(link, self.recorder.audience()));
            }
            MatchInput::StatsInterval(link, ms) => running.set_stats_interval(link, ms),
            MatchInput::PositionInterval(link, ms) => running.set_position_interval(link, ms),
            MatchInput::Connect(link, outlets) => {
                self.links
                    .entry(link)
                    .and_modify(|link| link.outlets = Some(outlets));
                running.reconnect(link);
            }
            MatchInput::Message(link, message, is_datagram) => {
                running.receive(link, message, is_datagram)
            }
            MatchInput::ChannelFault(link, fault) => running.set_channel_fault(link, fault),
            MatchInput::RoundTrip(link, ms) => running.set_round_trip(link, ms),
            MatchInput::PlayRules(holds) => {
                self.is_held_by_rules = holds;
                self.update_pause(running);
            }
            MatchInput::ArenaPause(hold) => {
                self.arena_pause = hold;
                self.update_pause(running);
            }
            MatchInput::Settings(settings) => running.set_settings(settings),
            MatchInput::Plant(batch) => running.apply_plant_inputs(&batch),
            MatchInput::ReportPositions(positions) => self.positions = Some(positions),
            MatchInput::End(why) => return Err(Ending::Ended(why)),
            MatchInput::Suspend => return Err(Ending::Suspended),
        }
        Ok(())
    }

    /// The rules give no reason here, because each page has its own, in words that its user may see.
    fn update_pause(&self, running: &mut HostedMatch) {
        running.set_pause(
            self.arena_pause
                .clone()
                .or(self.is_held_by_rules.then(Hold::default)),
        );
    }

    fn publish(&mut self, running: &mut HostedMatch) {
        for (&id, link) in &self.links {
            let Some(outlets) = &link.outlets else {
                continue;
            };
            if let Some(datagram) = running.next_datagram(id) {
                let _ = outlets.datagrams.try_send(datagram);
            }
            while let Ok(room) = outlets.socket.try_reserve()
                && let Some(message) = running.next_message(id)
            {
                room.send(message);
            }
        }
        // A referee that has stopped reports that at its next tic.
        if let Some(sender) = &self.positions
            && let Ok(positions) = running.plant_positions()
            && *sender.borrow() != positions
        {
            sender.send_replace(positions);
        }
        self.tics.store(running.tics(), Ordering::Relaxed);
        if let Some(status) = running.take_status() {
            self.status.send_replace(Arc::new(status));
        }
        for (id, update) in running.take_updates() {
            let is_last = matches!(update, MemberUpdate::Dismissed(_));
            if self
                .links
                .get(&id)
                .is_some_and(|link| link.updates.send(update).is_ok())
                && is_last
            {
                self.links.remove(&id);
            }
        }
    }

    fn store(&self, running: &mut HostedMatch) {
        if let Some(change) = running.take_change() {
            let _ = self
                .records
                .send(Record::Change(change, self.status.borrow().clone()));
        }
    }
}
