//! Replays recordings inside the gateway: to verify times, to trace ghosts and to export demos.
//!
//! Invariants:
//! - Every engine here runs on one thread, at a low priority, which takes no lock that a tag, an alarm
//!   or a pause waits for.
//! - Jobs take turns on that thread in short slices, so a long recording delays no other for long.
//! - An engine gets only the gateway's own files, and each kind of job has a limit on its engines.

mod export;
mod ghosts;
mod live_ghosts;
mod thread;
mod trace;
mod verification;
mod verifier;

use std::sync::Arc;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_bots::{AssetCache, FileFetcher};
use tagfrag_engine::Game;
use tagfrag_games::feed::{BestTime, BoardId, Feed};
use tagfrag_games::recordings::Recordings;
use tagfrag_games::saves::SaveSet;
use tagfrag_games::wads::Wads;
use tagfrag_headless::EngineLimits;
use tagfrag_protocol::{FileHash, GameFiles, Level, LoadPlan, RecordedGame};
use tagfrag_replay::recorded::{EngineSource, RecordingError, game_of};
use tokio::sync::{Notify, Semaphore, watch};

use self::ghosts::GhostCache;
pub(crate) use self::ghosts::StoredGhost;
pub(crate) use self::live_ghosts::LiveGhost;
use self::live_ghosts::LiveGhosts;
use self::thread::ReplayThread;
use crate::matches::read_game_file;

/// A step that never ends holds up the other jobs, so it gets less time than a bot's.
const ENGINE_LIMITS: EngineLimits = EngineLimits {
    memory_mib: 128,
    step_seconds: 10,
};

/// The gateway's replays.
pub(crate) struct Replays {
    recordings: Arc<Recordings>,
    feed: Arc<Feed>,
    wads: Arc<Wads>,
    assets: Arc<AssetCache>,
    thread: ReplayThread,
    /// Wakes the verifier for a hosted match's time.
    new_claims: Notify,
    /// Is told when the leaderboard's times have changed.
    rankings: watch::Sender<()>,
    ghosts: GhostCache,
    live_ghosts: LiveGhosts,
    exports: Semaphore,
}

fn unplayable(error: impl std::fmt::Display) -> ApiError {
    ErrorCode::BadLog.because(error)
}

/// The board of a level with these files. Boards are told apart by the files' contents alone.
fn board_of(game: Game, files: &[FileHash], level: Level, is_coop: bool) -> BoardId {
    let save_set = SaveSet::of(game, files.iter().map(|file| &*file.sha256));
    BoardId {
        game: game.info().id.into(),
        files: GameFiles {
            id: Some(save_set.id().into()),
            ..GameFiles::default()
        },
        level,
        is_coop,
    }
}

impl Replays {
    pub fn new(
        recordings: Arc<Recordings>,
        feed: Arc<Feed>,
        wads: Arc<Wads>,
        assets: Arc<AssetCache>,
    ) -> Arc<Self> {
        let replays = Arc::new(Self {
            recordings,
            feed,
            wads,
            assets,
            thread: ReplayThread::default(),
            new_claims: Notify::new(),
            rankings: watch::Sender::default(),
            ghosts: GhostCache::default(),
            live_ghosts: LiveGhosts::default(),
            exports: Semaphore::new(export::MAX_EXPORTS),
        });
        let listener = Arc::downgrade(&replays);
        replays.recordings.on_deleted(move |id| {
            if let Some(replays) = listener.upgrade() {
                replays.remove_times_of(id);
            }
        });
        replays
    }

    /// Removes the times for which `is_unwanted` is true, and lets their recordings expire. Returns
    /// whether there was one.
    pub fn remove_times(&self, is_unwanted: impl Fn(&BestTime) -> bool) -> bool {
        let has_removed = self.feed.remove_times(is_unwanted);
        if has_removed {
            self.on_rankings_changed();
        }
        has_removed
    }

    fn remove_times_of(&self, recording: &str) {
        self.remove_times(|time| time.recording.as_deref() == Some(recording));
    }

    fn on_rankings_changed(&self) {
        // The channel's lock keeps two sets of recordings from overtaking each other.
        self.rankings.send_modify(|()| {
            self.recordings
                .keep_while_ranked(self.feed.ranked_recordings())
        });
    }

    /// Finds a recording's files among the gateway's own, and compiles its engine.
    async fn load(&self, recorded: &RecordedGame) -> Result<(EngineSource, LoadPlan), ApiError> {
        let (game, wanted) = (game_of(recorded).map_err(unplayable)?, recorded.clone());
        let plan = (self.wads.run(move |wads| wads.plan_recorded(&wanted, None))).await?;
        let no_iwad = || unplayable(RecordingError::Damaged("it has no IWAD"));
        let iwad = plan.iwad.as_ref().ok_or_else(no_iwad)?;
        // Any other companion has only sounds.
        let patch = (plan.companion.as_ref()).filter(|file| file.mount.ends_with(".deh"));
        let wads = self.wads.clone();
        let fetch: FileFetcher = Arc::new(move |file| read_game_file(&wads, file));
        let loading = tokio::try_join!(
            self.assets.engine(game),
            self.assets.data(&fetch, iwad, patch, &plan.add_ons)
        );
        let (engine, data) = loading.map_err(|error| ErrorCode::WadUnavailable.because(error))?;
        let source = EngineSource {
            engine,
            data,
            limits: ENGINE_LIMITS,
        };
        Ok((source, plan))
    }
}
