//! Recordings: the logs of the games that are being played, and of those that have been kept.
//!
//! A game has a [`GameLog`] in memory for as long as it is live. A page fills a single player's log
//! through a [`LogWriter`], and a hosted match fills its levels' logs through a [`MatchRecorder`].
//!
//! Invariants:
//! - A log only grows, and nobody is given a part of an entry.
//! - Whoever fills a log never waits for the disk or for a watcher. One thread stores every log.
//! - The name of a player who does not want to be recorded never reaches the disk.
//! - The registry's lock is taken before a log's, never under it.

mod audience;
mod budget;
mod clock;
mod deleting;
mod error;
mod game_log;
mod hosted;
mod log_writer;
mod reading;
mod roster;
mod settings;
mod solo;
mod store;
mod summary;
mod viewer;
mod writer;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak, mpsc};

use parking_lot::Mutex;
use tagfrag_access::tickets::ArenaName;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_historian::Historian;
use tagfrag_tags::fold_case;
use tokio::sync::{Semaphore, oneshot, watch};

pub use self::audience::{Audience, Candidate, WatcherEntry};
use self::budget::Budgets;
pub use self::budget::Payer;
pub use self::error::not_found;
pub use self::game_log::{GameLog, LogProgress};
pub use self::hosted::MatchRecorder;
pub use self::log_writer::LogWriter;
pub use self::reading::{Download, ListCursor, ListPage, ListQuery};
pub use self::roster::Participant;
pub use self::settings::RecordingSettings;
pub use self::solo::SoloClaim;
pub use self::store::{Completion, RecordingStore, SCHEMA};
pub use self::summary::Summary;
pub use self::viewer::Viewer;
use self::writer::{Writer, WriterInput};

/// How many requests may read recordings at once.
const MAX_CONCURRENT_JOBS: usize = 8;

type DeletionListener = Box<dyn Fn(&str) + Send + Sync>;

/// Every live game and every stored recording.
#[derive(Default)]
pub struct Recordings {
    registry: Mutex<Registry>,
    /// The live logs by who plays in them. It is rebuilt when it is needed after a change.
    index: Mutex<LiveIndex>,
    budgets: Arc<Budgets>,
    jobs: JobPermits,
    /// Counts the starts, the ends and the changes of players of all games.
    changes: watch::Sender<u64>,
    /// Is told whenever a completed level has been stored.
    completions: watch::Sender<()>,
    settings: Mutex<RecordingSettings>,
    health: Mutex<RecordingHealth>,
    deletion_listeners: Mutex<Vec<DeletionListener>>,
    /// Set by [`start`](Self::start).
    started: OnceLock<Started>,
}

struct JobPermits(Arc<Semaphore>);

impl Default for JobPermits {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_CONCURRENT_JOBS)))
    }
}

struct Started {
    /// The connection for everything but the writer's work.
    store: Mutex<RecordingStore>,
    writer: mpsc::Sender<WriterInput>,
}

#[derive(Default)]
struct Registry {
    /// The logs that are live, or whose end has yet to be stored.
    open: HashMap<String, Arc<GameLog>>,
    /// The stored recordings that somebody is reading, so that they share one copy.
    loaded: HashMap<String, Weak<GameLog>>,
}

#[derive(Default)]
struct LiveIndex {
    version: u64,
    players: HashMap<String, Arc<GameLog>>,
    arenas: HashMap<ArenaName, Arc<GameLog>>,
}

/// The state of the store, for metrics and the administrator's status.
#[derive(Clone, Debug, Default)]
pub struct RecordingHealth {
    /// How many games have a log in memory.
    pub open_logs: usize,
    /// The size of the database's used pages.
    pub stored_bytes: u64,
    /// Why recordings are not being stored, if they are not.
    pub fault: Option<String>,
}

impl Recordings {
    /// Starts the thread that stores the logs. `historian` knows the time that has passed, and the
    /// state of the disk.
    pub fn start(
        self: &Arc<Self>,
        [reader, writer]: [RecordingStore; 2],
        historian: Arc<Historian>,
    ) -> std::io::Result<()> {
        let writer = Writer::spawn(self.clone(), writer, historian)?;
        let store = Mutex::new(reader);
        self.started.get_or_init(|| Started { store, writer });
        Ok(())
    }

    /// Puts a project's `[recordings]` into force.
    pub fn set_settings(&self, settings: RecordingSettings) {
        *self.settings.lock() = settings;
    }

    /// The state of the store. It does no I/O.
    pub fn health(&self) -> RecordingHealth {
        let open_logs = self.registry.lock().open.len();
        RecordingHealth {
            open_logs,
            ..self.health.lock().clone()
        }
    }

    /// Waits until all that has been appended so far is on the disk.
    pub async fn flush(&self) -> Result<(), ApiError> {
        let (done, stored) = oneshot::channel();
        let _ = self.started()?.writer.send(WriterInput::Flush(done));
        stored.await.unwrap_or_else(|_| Err(error::interrupted()))
    }

    /// Is told when a game starts, ends, is deleted, or changes its players or what they allow. The
    /// teller wakes every receiver, so a crowd of watchers should share one.
    pub fn changes(&self) -> watch::Receiver<u64> {
        self.changes.subscribe()
    }

    /// The live game with this id.
    pub fn live(&self, id: &str) -> Option<Arc<GameLog>> {
        let log = self.registry.lock().open.get(id).cloned();
        log.filter(|log| !log.progress().has_ended)
    }

    /// The game that this player is playing now, whether or not it may be watched.
    pub fn live_of_player(&self, name: &str) -> Option<Arc<GameLog>> {
        self.with_index(|index| index.players.get(&fold_case(name)).cloned())
    }

    /// The level that is being played in this arena.
    pub fn live_in_arena(&self, arena: &ArenaName) -> Option<Arc<GameLog>> {
        self.with_index(|index| index.arenas.get(arena).cloned())
    }

    fn with_index<T>(&self, read: impl FnOnce(&LiveIndex) -> T) -> T {
        let version = *self.changes.borrow();
        let mut index = self.index.lock();
        if index.version < version {
            let mut logs = Vec::from_iter(self.open_logs().into_iter().filter_map(|log| {
                let state = log.state.lock();
                let (rank, names) = (state.rank(), state.summary.roster.present_names());
                let arena = state.summary.arena.clone();
                drop(state);
                (!log.progress().has_ended).then_some((rank, names, arena, log))
            }));
            // Of two games with one name, the later insertion wins.
            logs.sort_by_key(|(rank, ..)| *rank);
            *index = LiveIndex {
                version,
                ..LiveIndex::default()
            };
            for (_, names, arena, log) in logs {
                for (name, is_own_bot) in names {
                    let entry = index.players.entry(fold_case(&name));
                    if is_own_bot {
                        entry.or_insert_with(|| log.clone());
                    } else {
                        entry.insert_entry(log.clone());
                    }
                }
                index.arenas.extend(arena.map(|arena| (arena, log)));
            }
        }
        read(&index)
    }

    fn open_logs(&self) -> Vec<Arc<GameLog>> {
        self.registry.lock().open.values().cloned().collect()
    }

    fn notify_change(&self) {
        self.changes.send_modify(|version| *version += 1);
    }

    fn started(&self) -> Result<&Started, ApiError> {
        (self.started.get())
            .ok_or_else(|| ErrorCode::Stopping.because("The gateway is starting; try again."))
    }

    /// Runs `work` on a blocking thread, once fewer than [`MAX_CONCURRENT_JOBS`] others are running.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let recordings = self.clone();
        let permit = self.jobs.0.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(&recordings), permit).0).await;
        done.unwrap_or_else(|_| Err(error::interrupted()))
    }

    /// Uses the database. This blocks.
    fn with_store<T>(
        &self,
        work: impl FnOnce(&mut RecordingStore) -> rusqlite::Result<T>,
    ) -> Result<T, ApiError> {
        work(&mut self.started()?.store.lock()).map_err(|error| error::from_database(&error))
    }
}
