//! Hosts the matches: it gives each its engine, its thread, its players' sockets and its storage.
//!
//! Invariants:
//! - Each match runs on a thread of its own, at a low priority. That thread takes no lock that a tag, an
//!   alarm or a pause waits for, so a match that is slow or stuck delays only itself.
//! - The seats' sockets and channels share one more such thread, so a pause never queues behind their frames.
//! - Everything reaches a match through its channel of [`MatchInput`]s, and is handled at its next tic.
//! - The registry's lock is taken before the tag store's, never under it.

mod clock;
mod link;
mod loading;
mod match_thread;
mod plant;
mod recorder;
mod standing;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tagfrag_access::Access;
use tagfrag_access::tickets::ArenaName;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_bots::AssetCache;
use tagfrag_core::{TagService, TagSubscription};
use tagfrag_datagrams::DatagramListener;
use tagfrag_games::feed::Feed;
use tagfrag_games::matches::{
    ArenaSettings, LinkId, MAX_MATCHES, MatchPhase, MatchStatus, MatchStore, StoredMatch,
};
use tagfrag_games::recordings::{Audience, MatchRecorder, Recordings};
use tagfrag_games::wads::Wads;
use tagfrag_project::StandingArena;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use self::clock::MatchClock;
pub(crate) use self::link::{MemberUpdates, SeatInlet, SeatLink, SeatSocket};
pub(crate) use self::loading::read_game_file;
use self::match_thread::{MatchInput, MatchThread};
use self::recorder::{Record, Recorder};
use crate::plant_maps::LiveMaps;

/// After a match has failed, its arena gives the same error for this long instead of trying again.
const RETRY_AFTER: Duration = Duration::from_secs(3);
const STOP_TIMEOUT: Duration = Duration::from_secs(3);

/// The gateway's hosted matches.
pub struct Matches {
    tags: Arc<TagService>,
    access: Arc<Access>,
    wads: Arc<Wads>,
    feed: Arc<Feed>,
    recordings: Arc<Recordings>,
    live_maps: Arc<LiveMaps>,
    /// The compiled engines and the game data, which the relay's bots share.
    pub(crate) assets: Arc<AssetCache>,
    /// Empty if the gateway has no port for datagrams.
    pub(crate) datagrams: OnceLock<Arc<DatagramListener>>,
    registry: Mutex<Registry>,
    /// Set by [`start`](Self::start).
    started: OnceLock<(Handle, mpsc::Sender<Record>, Arc<MatchClock>)>,
    /// The runtime of the seats' sockets and datagrams, which is started with its first task.
    socket_runtime: OnceLock<Option<Handle>>,
    threads: TaskTracker,
    last_link: AtomicU64,
}

#[derive(Default)]
struct Registry {
    running: HashMap<ArenaName, RunningMatch>,
    standing: HashMap<ArenaName, StandingArena>,
    /// Why and when the last match of a standing arena failed.
    failures: HashMap<ArenaName, (ApiError, Instant)>,
    /// The link that each seat's ticket belongs to, by the ticket's hash.
    links: HashMap<String, (LinkId, MatchHandle)>,
    is_stopping: bool,
}

struct RunningMatch {
    handle: MatchHandle,
    settings: ArenaSettings,
    is_standing: bool,
    _play_rules: TagSubscription,
    arena_pause: Option<TagSubscription>,
}

/// The way to one match's thread.
#[derive(Clone)]
pub(crate) struct MatchHandle {
    inputs: mpsc::Sender<MatchInput>,
    status: watch::Receiver<Arc<MatchStatus>>,
    tics: Arc<AtomicU64>,
    audience: Arc<Audience>,
    /// Why the match has ended. It is kept here, because a page may ask for a place after the end.
    ending: Arc<OnceLock<ApiError>>,
}

impl MatchHandle {
    /// A match that has ended ignores this, and its links learn of the end by themselves.
    fn send(&self, input: MatchInput) {
        let _ = self.inputs.send(input);
    }

    pub fn status(&self) -> Arc<MatchStatus> {
        self.status.borrow().clone()
    }
}

/// One arena in the list of matches.
pub(crate) struct ArenaListing {
    pub status: Arc<MatchStatus>,
    pub tics: u64,
    pub watchers: u32,
    pub is_standing: bool,
    /// Why the last match of a standing arena failed.
    pub error: Option<String>,
}

impl Matches {
    /// Hosts nothing until [`start`](Self::start).
    pub(crate) fn new(
        tags: Arc<TagService>,
        access: Arc<Access>,
        wads: Arc<Wads>,
        feed: Arc<Feed>,
        recordings: Arc<Recordings>,
        live_maps: Arc<LiveMaps>,
    ) -> Self {
        Self {
            tags,
            access,
            wads,
            feed,
            recordings,
            live_maps,
            assets: Arc::default(),
            datagrams: OnceLock::new(),
            registry: Mutex::default(),
            started: OnceLock::new(),
            socket_runtime: OnceLock::new(),
            threads: TaskTracker::new(),
            last_link: AtomicU64::new(0),
        }
    }

    /// Goes on with the matches in `store`, and from now on hosts others. It needs a Tokio runtime.
    pub fn start(self: &Arc<Self>, mut store: MatchStore) -> std::io::Result<()> {
        let stored = store.load().unwrap_or_else(|error| {
            tracing::warn!("The stored matches cannot be read ({error}), so they do not go on.");
            Vec::new()
        });
        let records = Recorder::spawn(store, self.feed.clone())?;
        let clock = MatchClock::spawn()?;
        let (_, records, _) = self
            .started
            .get_or_init(|| (Handle::current(), records, clock));
        self.feed
            .end_hosted_matches(|id| stored.iter().all(|it| it.id != id));
        let registry = &mut *self.registry.lock();
        for mut stored in stored {
            stored.skip_frags_to(
                self.feed
                    .count_hosted_frags(&stored.id, stored.recent_frags()),
            );
            let (id, arena) = (stored.id.clone(), stored.arena.clone());
            let standing = registry.standing.get(&arena).map(|it| &it.settings);
            let settings = standing.unwrap_or(&stored.settings).clone();
            let goes_on = settings.plays_the_same_as(&stored.settings)
                && !registry.running.contains_key(&arena);
            if !goes_on
                || self
                    .spawn(registry, arena, settings, None, Some(stored))
                    .is_err()
            {
                let _ = records.send(Record::Ended(id));
            }
        }
        Ok(())
    }

    /// Stores every match as it stands, and stops it. The next start goes on from there.
    pub async fn stop(&self) {
        let running = {
            let registry = &mut *self.registry.lock();
            registry.is_stopping = true;
            std::mem::take(&mut registry.running)
        };
        running
            .values()
            .for_each(|it| it.handle.send(MatchInput::Suspend));
        self.threads.close();
        let _ = tokio::time::timeout(STOP_TIMEOUT, self.threads.wait()).await;
        let (done, written) = tokio::sync::oneshot::channel();
        if self
            .started
            .get()
            .is_some_and(|(_, records, _)| records.send(Record::Flush(done)).is_ok())
        {
            let _ = tokio::time::timeout(STOP_TIMEOUT, written).await;
        }
    }

    /// The match in `arena`. If there is none, it is opened: with the project's settings for that arena,
    /// or else with `settings`. `wads_denial` is why the caller may not use the operator's files.
    pub(crate) fn open(
        self: &Arc<Self>,
        arena: ArenaName,
        settings: ArenaSettings,
        wads_denial: Option<ApiError>,
    ) -> Result<MatchHandle, ApiError> {
        let registry = &mut *self.registry.lock();
        if let Some(running) = registry.running.get(&arena) {
            return Ok(running.handle.clone());
        } else if let Some((error, _)) = registry
            .failures
            .get(&arena)
            .filter(|(_, at)| at.elapsed() < RETRY_AFTER)
        {
            return Err(error.clone());
        }
        match registry.standing.get(&arena).cloned() {
            Some(standing) => self.spawn(registry, standing.name, standing.settings, None, None),
            None => self.spawn(registry, arena, settings, wads_denial, None),
        }
    }

    fn spawn(
        self: &Arc<Self>,
        registry: &mut Registry,
        arena: ArenaName,
        settings: ArenaSettings,
        wads_denial: Option<ApiError>,
        stored: Option<StoredMatch>,
    ) -> Result<MatchHandle, ApiError> {
        let Some((runtime, records, clock)) = self.started.get().filter(|_| !registry.is_stopping)
        else {
            return Err(
                ErrorCode::Stopping.because("The gateway is starting or stopping; try again.")
            );
        };
        // A standing arena has its place whether or not it is running.
        let is_standing = registry.standing.contains_key(&arena);
        let others = registry
            .running
            .values()
            .filter(|it| !it.is_standing)
            .count();
        if !is_standing && others + registry.standing.len() >= MAX_MATCHES {
            return Err(ErrorCode::TooManyMatches.because(format!(
                "The gateway hosts {MAX_MATCHES} matches, which is its limit; join one of them."
            )));
        }
        let id = stored
            .as_ref()
            .map_or_else(|| format!("{:016x}", fastrand::u64(..)), |it| it.id.clone());
        let status =
            MatchStatus::before_start(id, arena.clone(), settings.clone(), MatchPhase::Loading);
        let ((inputs, inbox), (publisher, status)) =
            (mpsc::channel(), watch::channel(Arc::new(status)));
        let handle = MatchHandle {
            inputs,
            status,
            tics: Arc::default(),
            audience: Arc::default(),
            ending: Arc::default(),
        };
        let thread = MatchThread::new(
            inbox,
            publisher,
            handle.tics.clone(),
            records.clone(),
            clock.clone(),
            MatchRecorder::new(self.recordings.clone(), handle.audience.clone()),
            is_standing,
        );

        // The pauses are in the channel before the match has run a tic.
        let rules_handle = handle.clone();
        let mut running = RunningMatch {
            _play_rules: self
                .tags
                .watch_play_rules(&self.access.anonymous(), move |state| {
                    rules_handle.send(MatchInput::PlayRules(!state.reasons.is_empty()));
                }),
            handle: handle.clone(),
            settings,
            is_standing,
            arena_pause: None,
        };
        self.watch_pause(&mut running, registry.standing.get(&arena));

        let (matches, runtime, token) = (self.clone(), runtime.clone(), self.threads.token());
        let (status, plant_handle) = (handle.status(), handle.clone());
        let ending = handle.ending.clone();
        let run = move || {
            let mut _plant = None;
            let setup = || {
                let setup = runtime.block_on(matches.load(&status, is_standing, wads_denial))?;
                _plant = runtime.block_on(matches.follow_plant(&setup.data.files, plant_handle));
                Ok(setup)
            };
            thread.run(setup, stored, |error| {
                let failure = error
                    .map(|error| ending.get_or_init(|| error))
                    .filter(|error| error.code != ErrorCode::MatchRestarted);
                if let Some(error) = failure {
                    tracing::warn!(arena = status.arena.as_str(), "{error}");
                }
                matches.remove(&status, failure);
            });
            drop(token);
        };
        std::thread::Builder::new()
            .name("match".into())
            .spawn(run)
            .map_err(|error| {
                ErrorCode::TooManyMatches.because(format!(
                    "The gateway cannot start another match ({error}); join one."
                ))
            })?;
        registry.failures.remove(&arena);
        registry.running.insert(arena, running);
        Ok(handle)
    }

    /// Forgets a match whose thread is ending, unless another has taken its arena.
    fn remove(&self, ended: &MatchStatus, failure: Option<&ApiError>) {
        let (arena, mut registry) = (&ended.arena, self.registry.lock());
        if registry
            .running
            .get(arena)
            .is_some_and(|it| it.handle.status().id == ended.id)
        {
            let removed = registry.running.remove(arena);
            if let Some(error) = failure.filter(|_| registry.standing.contains_key(arena)) {
                registry
                    .failures
                    .insert(arena.clone(), (error.clone(), Instant::now()));
            }
            drop(registry);
            drop(removed);
        }
    }

    /// Every running match and every standing arena, by name.
    pub(crate) fn list(&self) -> Vec<ArenaListing> {
        let registry = self.registry.lock();
        let running = registry.running.values().map(|it| ArenaListing {
            status: it.handle.status(),
            tics: it.handle.tics.load(Ordering::Relaxed),
            watchers: it.handle.audience.watchers(),
            is_standing: it.is_standing,
            error: None,
        });
        let closed = registry
            .standing
            .values()
            .filter(|it| !registry.running.contains_key(&it.name));
        let closed = closed.map(|StandingArena { name, settings, .. }| ArenaListing {
            status: Arc::new(MatchStatus::before_start(
                String::new(),
                name.clone(),
                settings.clone(),
                MatchPhase::Closed,
            )),
            tics: 0,
            watchers: 0,
            is_standing: true,
            error: registry
                .failures
                .get(name)
                .map(|(error, _)| error.detail.clone()),
        });
        let mut arenas: Vec<_> = running.chain(closed).collect();
        arenas.sort_by(|a, b| a.status.arena.key().cmp(b.status.arena.key()));
        arenas
    }

    /// How many matches have a page in them, or bots.
    pub(crate) fn count(&self) -> usize {
        let registry = self.registry.lock();
        registry
            .running
            .values()
            .filter(|it| !it.handle.status().players.is_empty())
            .count()
    }
}
