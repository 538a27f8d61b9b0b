//! [`TagService`]: reading, subscribing, writing and acknowledging, each on behalf of a caller.
//!
//! Invariants:
//! - The store's lock is private to this crate, and is never held across an await.
//! - Every method that shows or changes a tag for a caller checks that caller's right to it.
//! - A callback that is documented as running under the lock must be quick, and must not call the
//!   service.

mod alarm_board;
mod arenas;
mod cyclic;
mod health;
mod history;
mod holds;
mod load;
mod play_rules;
mod players;
mod project_errors;
mod read;
mod schedules;
mod state;
mod stream;
mod subscribe;
mod view;
mod write;
mod zones;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tagfrag_access::{Access, Caller, Role};
use tagfrag_historian::{Historian, HistorianError};
use tagfrag_tags::TagPath;
use tokio::sync::{Notify, watch};

use self::alarm_board::AlarmBoard;
pub use self::alarm_board::{AlarmSelection, AlarmSnapshot, AlarmView};
pub use self::cyclic::Invalidation;
pub use self::health::LinkHealth;
pub use self::history::HistoryResult;
use self::holds::Holds;
pub use self::holds::{WriteSource, Writer};
pub use self::play_rules::PlayState;
pub use self::players::{JoinRequest, PlayerSummary};
pub use self::read::{FolderListing, TagReader, TagReading};
pub(crate) use self::state::{BATCH, TagState};
pub use self::stream::{TagChange, TagSnapshot, TagStream};
pub use self::subscribe::TagSubscription;
pub use self::view::{GuardedTag, TagView};
pub use self::write::{Outcomes, PendingResponses, PendingWrites};
use crate::devices::LinkState;
use crate::system::{self, ProtocolServer, Values};

/// The only way to tags and alarms from outside this crate.
pub struct TagService {
    access: Arc<Access>,
    historian: Arc<Historian>,
    state: Mutex<TagState>,
    alarm_board: AlarmBoard,
    holds: Arc<Holds>,
    /// The tags that the project in force declares, and the `[System]` tags.
    declared: Mutex<Arc<HashSet<TagPath>>>,
    reloads: watch::Sender<()>,
    started: Instant,
    /// Notified when the store's next deadline has come nearer.
    deadline_moved: Arc<Notify>,
}

impl TagService {
    /// Restores the retained values, alarms and holds of the last run. There are no tags until
    /// [`load`](Self::load), after which [`finish_start`](Self::finish_start) is to be called.
    pub fn restore(access: Arc<Access>, historian: Arc<Historian>) -> Result<Self, HistorianError> {
        let (alarm_board, deadline_moved) = (AlarmBoard::default(), Arc::new(Notify::new()));
        let state = TagState::restore(
            &historian,
            deadline_moved.clone(),
            alarm_board.changed.clone(),
        )?;
        Ok(Self {
            holds: Arc::new(Holds::restore(&historian)?),
            state: Mutex::new(state),
            declared: Mutex::default(),
            reloads: watch::Sender::new(()),
            started: Instant::now(),
            access,
            historian,
            alarm_board,
            deadline_moved,
        })
    }

    /// Releases the retained tags that a crash left held, and shows each protocol server as off.
    pub fn finish_start(&self) {
        self.start_due_releases();
        for service in ProtocolServer::ALL {
            let name = service.name();
            self.set_system_tags(
                [LinkState::Off.values(name), system::link_error(name, "")].concat(),
            );
        }
    }

    /// Runs the alarms' timers, publishes the alarm list and writes the releases of held tags. It runs
    /// until it is dropped.
    pub async fn run(self: &Arc<Self>) {
        tokio::join!(
            self.run_timers(),
            self.run_alarm_publisher(),
            self.run_releases()
        );
    }

    /// The caller for a protocol that has no users, with the role that the project gives it.
    pub fn protocol_caller(&self, protocol: &'static str, role: Role) -> Caller {
        self.access.protocol_caller(protocol, role)
    }

    pub(crate) fn set_system_tags(&self, set: Values) {
        let (mut state, now) = self.lock();
        state.set_values(set, now);
    }
}
