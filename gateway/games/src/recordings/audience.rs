//! Who watches a game, and who waits for its controls.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tagfrag_protocol::Turn;
use tokio::sync::watch;

use super::Participant;

/// The watchers of a single player's game, or of all the levels of a hosted match.
#[derive(Default)]
pub struct Audience {
    state: Mutex<AudienceState>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct AudienceState {
    watchers: u32,
    last_id: u64,
    /// The watchers who ask for the controls, by id.
    waiting: BTreeMap<u64, Candidate>,
}

/// A watcher who asks for a seat's controls.
#[derive(Clone)]
pub struct Candidate {
    /// The seat.
    pub seat: u8,
    /// When the watcher first asked.
    pub since: Instant,
    /// The name under which the watcher would play.
    pub name: String,
    /// The watcher's component.
    pub participant: Participant,
    /// For a hosted match: the key that the watcher's own claim to a seat will have.
    pub seat_key: String,
    /// Tells the watcher that the controls are theirs.
    pub notify: Arc<dyn Fn(Turn) + Send + Sync>,
}

/// One watcher's place in an audience, which ends when this is dropped.
pub struct WatcherEntry {
    audience: Arc<Audience>,
    id: u64,
}

impl Audience {
    /// Adds a watcher.
    pub fn enter(self: &Arc<Self>) -> WatcherEntry {
        let id = self.change(|state| {
            state.watchers += 1;
            state.last_id += 1;
            state.last_id
        });
        let audience = self.clone();
        WatcherEntry { audience, id }
    }

    fn change<T>(&self, change: impl FnOnce(&mut AudienceState) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changes.send_replace(());
        result
    }

    /// Is told after each change.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// How many are watching.
    pub fn watchers(&self) -> u32 {
        self.state.lock().watchers
    }

    /// The audience as the player in `seat` is told of it.
    pub fn view(&self, seat: Option<u8>) -> tagfrag_protocol::Audience {
        let state = self.state.lock();
        let next = seat.and_then(|seat| state.next(seat));
        tagfrag_protocol::Audience {
            watchers: state.watchers,
            next: next.map_or_else(String::new, |id| state.waiting[&id].name.clone()),
        }
    }

    /// Takes the watcher who has waited longest for this seat out of the queue.
    pub fn take_next(&self, seat: u8) -> Option<Candidate> {
        self.change(|state| state.waiting.remove(&state.next(seat)?))
    }
}

impl AudienceState {
    fn next(&self, seat: u8) -> Option<u64> {
        let waiting = self.waiting.iter().filter(|(_, it)| it.seat == seat);
        waiting.min_by_key(|(_, it)| it.since).map(|(&id, _)| id)
    }
}

impl WatcherEntry {
    /// Whether this is a place in `audience`.
    pub fn is_in(&self, audience: &Arc<Audience>) -> bool {
        Arc::ptr_eq(&self.audience, audience)
    }

    /// Joins the queue for a seat's controls, or leaves it.
    pub fn set_candidate(&self, candidate: Option<Candidate>) {
        let waiting = &mut self.audience.state.lock().waiting;
        let has_changed = match candidate {
            Some(new) => {
                let (seat, name) = (new.seat, new.name.clone());
                (waiting.insert(self.id, new))
                    .is_none_or(|old| (old.seat, old.name) != (seat, name))
            }
            None => waiting.remove(&self.id).is_some(),
        };
        if has_changed {
            self.audience.changes.send_replace(());
        }
    }
}

impl Drop for WatcherEntry {
    fn drop(&mut self) {
        self.audience.change(|state| {
            state.watchers -= 1;
            state.waiting.remove(&self.id);
        });
    }
}
