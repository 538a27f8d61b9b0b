//! The event feed, which publishes what happens in the games to plug-ins.
//!
//! Invariants:
//! - An event, its number and the state that it changes are stored in one commit. No client sees
//!   the event before that, so a number is never used twice.
//! - The feed's lock is taken after the tag store's and the relay's, and is never held during I/O.
//! - A client has a read position instead of a queue, so a slow client affects nobody else.
//! - Events are stored complete, and filtered by the reader's rights when they are sent.

mod checked_event;
mod client;
mod deduplicator;
mod event;
mod event_log;
mod hosted;
mod hosted_claims;
mod json;
mod leaderboard;
mod level_times;
mod matches;
mod pause;
mod players;
mod positions;
mod ranking;
mod reader;
mod reporter;
mod requests;
mod sources;
mod view;
mod writer;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tagfrag_access::Access;
use tagfrag_historian::{Historian, HistorianError};
use tokio::sync::{Notify, watch};

pub use self::checked_event::CheckedEvent;
pub use self::client::{Disconnect, FeedClient};
use self::deduplicator::Deduplicator;
use self::event_log::EventLog;
use self::hosted::HostedMatches;
use self::leaderboard::Leaderboard;
pub use self::leaderboard::{BoardId, Standings};
pub use self::level_times::BestTime;
use self::matches::Matches;
pub use self::pause::PauseDetails;
use self::players::PlayerRegistry;
use self::positions::PositionSubscriptions;
pub use self::reader::{FeedBatch, FeedReader};
pub use self::reporter::{Reporter, ReporterIdentity};
pub use self::sources::{FeedSources, TagValues};
pub use self::view::FeedView;

/// The JSON Schema of every message.
pub const SCHEMA: &str = include_str!("schema.json");

/// Every game's events, and the state that they have led to.
pub struct Feed {
    access: Arc<Access>,
    state: Mutex<FeedState>,
    /// Notified when there is something to store.
    wake_writer: Arc<Notify>,
    /// The number of the last event that is on the disk.
    stored: watch::Sender<i64>,
    /// The number of the last event before this start of the gateway.
    last_before_start: i64,
}

#[derive(Default)]
struct FeedState {
    log: EventLog,
    deduplicator: Deduplicator,
    players: PlayerRegistry,
    matches: Matches,
    hosted: HostedMatches,
    leaderboard: Leaderboard,
    hosted_claims: Vec<hosted_claims::HostedClaim>,
    position_subscriptions: PositionSubscriptions,
    /// The last event number that each publisher, such as an MQTT edge node, has delivered.
    bookmarks: HashMap<String, i64>,
    /// The newest stored events, so that a client that is up to date does not read the disk.
    recent: VecDeque<(i64, Arc<Value>)>,
    /// The last id given to a reporter or a client.
    ids: u64,
}

impl Feed {
    /// Restores the state that the gateway stored when it last ran.
    pub fn restore(access: Arc<Access>, historian: &Historian) -> Result<Self, HistorianError> {
        let mut state = FeedState::default();
        for (key, json) in historian.feed_state()? {
            state.log.mark_on_disk(&key);
            if state.restore(&key, &json).is_err() {
                tracing::warn!("The feed's stored state {key} cannot be read, so it is reset.");
                state.log.remove_state(key);
            }
        }
        let last_before_start = state.log.last;
        state.players.publish_left_after_restart(&mut state.log);
        Ok(Self {
            access,
            wake_writer: state.log.wake_writer.clone(),
            state: Mutex::new(state),
            stored: watch::Sender::new(last_before_start),
            last_before_start,
        })
    }

    /// The best times and frag counts of the players that `view` may see.
    pub fn leaderboard(&self, view: &FeedView) -> Value {
        let mut leaderboard = self.state.lock().leaderboard.describe();
        view.filter_leaderboard(&mut leaderboard);
        leaderboard
    }

    /// The `state` message and its number, which may not be on the disk yet.
    fn describe(&self, view: &FeedView) -> (i64, Value) {
        let state = self.state.lock();
        let number = state.log.last;
        let mut matches = state.matches.describe();
        matches.extend(state.hosted.describe());
        let mut message = json!({
            "type": "state", "version": event_log::VERSION, "number": number,
            "players": state.players.describe(&state.matches),
            "matches": matches,
            "leaderboard": state.leaderboard.describe(),
        });
        drop(state);
        view.filter_state(&mut message);
        (number, message)
    }

    /// The last event number that the publisher `name` has delivered. A new publisher starts with
    /// the first event since the gateway started.
    pub fn bookmark(&self, name: &str) -> i64 {
        let known = self.state.lock().bookmarks.get(name).copied();
        known.unwrap_or_else(|| {
            self.set_bookmark(name, self.last_before_start);
            self.last_before_start
        })
    }

    /// Moves a bookmark. It is stored within a second.
    pub fn set_bookmark(&self, name: &str, number: i64) {
        let mut state = self.state.lock();
        state.bookmarks.insert(name.to_owned(), number);
        state.log.put_state(format!("bookmark/{name}"), &number);
    }

    fn next_id(&self) -> u64 {
        let mut state = self.state.lock();
        state.ids += 1;
        state.ids
    }
}

impl FeedState {
    fn restore(&mut self, key: &str, json: &str) -> serde_json::Result<()> {
        use serde_json::from_str;

        let (kind, name) = key.split_once('/').unwrap_or((key, ""));
        let name = name.to_owned();
        match kind {
            event_log::NUMBER => self.log.last = from_str(json)?,
            "bookmark" => self.bookmarks.extend([(name, from_str(json)?)]),
            "mark" => self.deduplicator.restore(name, from_str(json)?),
            "player" => self.players.restore(from_str(json)?),
            "match" => self.matches.restore(from_str(json)?),
            "hosted" => self.hosted.restore(name, from_str(json)?),
            "level" => self.leaderboard.restore_level(name, from_str(json)?),
            "score" => self.leaderboard.restore_score(name, from_str(json)?),
            hosted_claims::STATE_KIND => self.hosted_claims.push(from_str(json)?),
            _ => {}
        }
        Ok(())
    }
}
