//! Serves the watchers of all games, and takes in the single players' uploads.
//!
//! Invariants:
//! - All of that runs on one thread of its own, at a low priority. So neither a pause nor a seat's frames
//!   ever queue behind a watcher.
//! - A game wakes one task on that thread, however many watch it. That task wakes the watchers.
//! - A ticket works only while its page's `Watch` may see the game.

mod fan_out;
mod tickets;

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tagfrag_access::{Access, Caller, ConnectionSlot, ConnectionSlots, SlotOwner};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_games::recordings::Recordings;
use tokio::runtime::{Builder, Handle};
use tokio::sync::watch;
use tokio::task::JoinHandle;

pub(crate) use self::fan_out::FanOuts;
pub(crate) use self::tickets::{WatchTicket, WatchTickets};
use crate::background_threads::{Priority, start_runtime};

const MAX_WATCHERS: usize = 8192;
const MAX_WATCHERS_OF_A_CALLER: usize = 2048;
/// After a change of the games, the watchers are left alone for this long.
const GATHERING_TIME: Duration = Duration::from_millis(50);
const RIGHTS_POLL_INTERVAL: Duration = Duration::from_millis(250);

/// What the watchers share.
pub(crate) struct Watching {
    recordings: Arc<Recordings>,
    access: Arc<Access>,
    /// It is started with its first task.
    runtime: OnceLock<Handle>,
    changes: watch::Sender<()>,
    slots: Arc<ConnectionSlots>,
    pub tickets: Arc<WatchTickets>,
    pub fan_outs: FanOuts,
}

fn start_thread() -> std::io::Result<Handle> {
    let mut builder = Builder::new_current_thread();
    start_runtime(
        "watchers",
        Priority::Watchers,
        builder.max_blocking_threads(8),
    )
}

impl Watching {
    pub fn new(recordings: Arc<Recordings>, access: Arc<Access>) -> Self {
        Self {
            recordings,
            access,
            runtime: OnceLock::new(),
            changes: watch::Sender::default(),
            slots: ConnectionSlots::new(MAX_WATCHERS),
            tickets: Arc::default(),
            fan_outs: FanOuts::default(),
        }
    }

    /// Runs `task` on the watchers' thread, or on the present runtime if that thread cannot be started.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
        let runtime = self.runtime.get_or_init(|| {
            let runtime = start_thread().unwrap_or_else(|_| Handle::current());
            let (games, access) = (self.recordings.changes(), self.access.clone());
            runtime.spawn(pass_on_changes(games, access, self.changes.clone()));
            runtime
        });
        runtime.spawn(task)
    }

    /// Is told whenever a watcher may have another game to show, or other rights.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Counts a watcher against the limits, until the slot is dropped.
    pub fn admit(&self, caller: &Caller, address: IpAddr) -> Result<ConnectionSlot, ApiError> {
        let owner = SlotOwner::of(caller, address);
        self.slots.take(owner, MAX_WATCHERS_OF_A_CALLER).map_err(|_| {
            ErrorCode::Full.because(format!(
                "One caller may have {MAX_WATCHERS_OF_A_CALLER} watchers, and the gateway {MAX_WATCHERS}; close some."
            ))
        })
    }

    /// How many components are watching, or waiting for a game to watch.
    pub fn count(&self) -> usize {
        self.changes.receiver_count()
    }
}

async fn pass_on_changes(
    mut games: watch::Receiver<u64>,
    access: Arc<Access>,
    watchers: watch::Sender<()>,
) {
    let mut rights = None;
    loop {
        let change = tokio::time::timeout(RIGHTS_POLL_INTERVAL, games.changed()).await;
        let present = Some(access.rights_version());
        if (std::mem::replace(&mut rights, present) != present) | change.is_ok() {
            watchers.send_replace(());
            tokio::time::sleep(GATHERING_TIME).await;
        }
    }
}
