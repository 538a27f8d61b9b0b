//! Follows a live game's log, so that others can race its players.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::recording::Pose;
use tagfrag_games::recordings::GameLog;
use tagfrag_protocol::GhostClaim;
use tagfrag_recording::{Header, Recording};
use tagfrag_replay::recorded::Attempt;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::Replays;
use super::ghosts::has_data_of;

const MAX_FOLLOWED: usize = 16;
/// The log's growth is gathered for this long.
const INTERVAL: Duration = Duration::from_millis(50);

/// The followers by their recordings and maps. All the racers of one game in one map share an engine.
#[derive(Default)]
pub(super) struct LiveGhosts(Mutex<HashMap<(String, String), Weak<LiveGhost>>>);

/// Follows one game in one map, until it is dropped.
pub(crate) struct LiveGhost {
    pub ways: watch::Receiver<LiveWays>,
    _task: AbortOnDropHandle<()>,
}

/// Each seat's latest attempt at the map.
#[derive(Default)]
pub(crate) struct LiveWays(pub HashMap<u8, LiveWay>);

#[derive(Default)]
pub(crate) struct LiveWay {
    /// Tells the attempt from the seat's other attempts.
    pub first_tic: u32,
    pub poses: Vec<Pose>,
}

impl LiveWays {
    /// Returns whether the attempt has anything new.
    fn update(&mut self, attempt: &Attempt) -> bool {
        if attempt.poses.is_empty() {
            return false;
        }
        let way = self.0.entry(attempt.seat).or_default();
        if std::mem::replace(&mut way.first_tic, attempt.first_tic) != attempt.first_tic {
            way.poses.clear();
        }
        let new = &attempt.poses[way.poses.len()..];
        way.poses.extend(new);
        !new.is_empty()
    }
}

impl Replays {
    /// Follows `log` in the claim's map. Returns `None` if the game has other data than the claim.
    pub fn live_ghost(
        self: &Arc<Self>,
        log: &Arc<GameLog>,
        claim: &GhostClaim,
    ) -> Result<Option<Arc<LiveGhost>>, ApiError> {
        if !has_data_of(&log.game(), claim) {
            return Ok(None);
        }
        let (key, mut followed) = (
            (log.id().into(), claim.map.clone()),
            self.live_ghosts.0.lock(),
        );
        if let Some(ghost) = followed.get(&key).and_then(Weak::upgrade) {
            return Ok(Some(ghost));
        }
        followed.retain(|_, ghost| ghost.strong_count() > 0);
        if followed.len() >= MAX_FOLLOWED {
            return Err(ErrorCode::Full.because(format!(
                "The gateway follows {MAX_FOLLOWED} live games as ghosts, which is its limit; race a recording instead."
            )));
        }
        let (sender, ways) = watch::channel(LiveWays::default());
        let (replays, log, map) = (self.clone(), log.clone(), claim.map.clone());
        let task = tokio::spawn(async move {
            if let Err(error) = replays.follow(&log, map, &sender).await {
                tracing::info!(
                    "The game {} cannot be followed as a ghost. {error}",
                    log.id()
                );
            }
        });
        let ghost = Arc::new(LiveGhost {
            ways,
            _task: AbortOnDropHandle::new(task),
        });
        followed.insert(key, Arc::downgrade(&ghost));
        Ok(Some(ghost))
    }

    async fn follow(
        &self,
        log: &Arc<GameLog>,
        map: String,
        sender: &watch::Sender<LiveWays>,
    ) -> Result<(), ApiError> {
        let (mut progress, source) = (log.follow(), log.clone());
        // A long log is not copied on a thread that serves sockets.
        let recording = self.thread.run(move || Ok(source.snapshot())).await?;
        let Recording {
            header:
                Header {
                    game,
                    map: first_map,
                    ..
                },
            ..
        } = &recording;
        if game.hosted && *first_map != map {
            return Ok(());
        }
        let mut trace = self.start_trace(recording, Some(map)).await?;
        // Nothing is published while the engine catches up, because those attempts may be long over.
        let mut ended: HashMap<u8, Attempt> = HashMap::new();
        loop {
            let has_ended = progress.borrow_and_update().has_ended;
            let new = log.read(trace.log.len(), usize::MAX);
            trace.log.extend(new);
            trace.has_more = true;
            while trace.has_more {
                trace = self.advance(trace, u32::MAX).await?;
                let in_map = trace.ended.drain(..).filter(|it| !it.poses.is_empty());
                ended.extend(in_map.map(|attempt| (attempt.seat, attempt)));
            }
            sender.send_if_modified(|ways| {
                let attempts = ended.values().chain(trace.tracer.present());
                attempts.filter(|attempt| ways.update(attempt)).count() > 0
            });
            ended.clear();
            if has_ended || progress.changed().await.is_err() {
                return Ok(());
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }
}
