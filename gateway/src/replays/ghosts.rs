//! Finds the way of a ghost that comes from a recording.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::Game;
use tagfrag_engine::recording::Pose;
use tagfrag_games::feed::BestTime;
use tagfrag_games::recordings::Viewer;
use tagfrag_protocol::{GhostClaim, Level, RecordedGame};
use tagfrag_recording::Header;
use tagfrag_replay::recorded::Attempt;
use tagfrag_tags::fold_case;
use tokio::sync::{OnceCell, Semaphore};

use super::trace::sole_player;
use super::{Replays, board_of};

const MAX_CACHED: usize = 32;
const MAX_ENGINES: usize = 4;

/// One attempt's way through a level.
pub(crate) struct StoredGhost {
    pub player: String,
    pub poses: Vec<Pose>,
}

type CacheEntry = Arc<OnceCell<Option<Arc<StoredGhost>>>>;

pub(super) struct GhostCache {
    /// The one that was used longest ago comes first.
    entries: Mutex<VecDeque<(String, CacheEntry)>>,
    engines: Semaphore,
}

impl Default for GhostCache {
    fn default() -> Self {
        Self {
            entries: Mutex::default(),
            engines: Semaphore::new(MAX_ENGINES),
        }
    }
}

impl GhostCache {
    fn entry(&self, key: String) -> CacheEntry {
        let mut entries = self.entries.lock();
        let index = entries.iter().position(|(other, _)| *other == key);
        let entry = index.and_then(|index| entries.remove(index));
        let entry = entry.unwrap_or((key, CacheEntry::default()));
        if entries.len() == MAX_CACHED {
            entries.pop_front();
        }
        entries.push_back(entry.clone());
        entry.1
    }
}

/// Whether a recording's maps are the racer's.
pub(super) fn has_data_of(recorded: &RecordedGame, claim: &GhostClaim) -> bool {
    let (ours, theirs) = (recorded.files.iter(), claim.files.iter());
    recorded.game == claim.game && ours.map(|it| &it.sha256).eq(theirs.map(|it| &it.sha256))
}

/// A completed attempt is better than any other, and then a faster or a longer one.
fn merit(attempt: &Attempt) -> (bool, i64) {
    match attempt.completion {
        Some(completion) => (true, -i64::from(completion.stats.tics)),
        None => (false, (attempt.last_tic - attempt.first_tic).into()),
    }
}

impl Replays {
    /// Is told when a level may have got a new best time.
    pub fn watch_rankings(&self) -> tokio::sync::watch::Receiver<()> {
        self.rankings.subscribe()
    }

    /// The ghost of a level's record, or of `player`'s best time. Co-op stands in where nobody has
    /// played the level alone.
    pub async fn ranked_ghost(
        &self,
        game: Game,
        claim: &GhostClaim,
        player: Option<&str>,
        viewer: &Viewer,
    ) -> Result<Option<Arc<StoredGhost>>, ApiError> {
        let best = |is_coop| {
            let (map, skill) = (claim.map.clone(), claim.skill.into());
            let board = board_of(game, &claim.files, Level { map, skill }, is_coop);
            match player {
                Some(player) => self.feed.personal_best(&board, player),
                None => self.feed.record_time(&board),
            }
        };
        loop {
            let time = best(false).or_else(|| best(true));
            let Some(time) = time.filter(|time| viewer.check_player(&time.player).is_ok()) else {
                return Ok(None);
            };
            let id = time.recording.clone().unwrap_or_default();
            match self.recordings.run(move |it| it.timeline(&id, None)).await {
                Ok((_, header)) => return self.cached_ghost(&header, claim, Some(&time)).await,
                // A personal best that does not rank is forgotten with its recording.
                Err(error) if error.code == ErrorCode::NotFound => {
                    if !self.feed.forget_unranked_time(&time.id) {
                        return Ok(None);
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The ghost of a recording's best attempt at the level, among the players that `viewer` may see.
    /// Unless `player` is empty, only that player's attempts count.
    pub async fn recorded_ghost(
        &self,
        id: &str,
        player: &str,
        claim: &GhostClaim,
        viewer: &Viewer,
    ) -> Result<Option<Arc<StoredGhost>>, ApiError> {
        let (id, viewer) = (id.to_owned(), viewer.clone());
        let finding = self
            .recordings
            .run(move |it| it.timeline(&id, Some(&viewer)));
        let (_, mut header) = finding.await?;
        for entry in &mut header.roster {
            if !player.is_empty() && fold_case(&entry.player) != fold_case(player) {
                entry.player.clear();
            }
        }
        let has_map = header.map == claim.map
            || (header.marks.iter()).any(|mark| mark.map.as_ref() == Some(&claim.map));
        if !has_map || !has_data_of(&header.game, claim) {
            return Ok(None);
        }
        self.cached_ghost(&header, claim, None).await
    }

    async fn cached_ghost(
        &self,
        header: &Header,
        claim: &GhostClaim,
        time: Option<&BestTime>,
    ) -> Result<Option<Arc<StoredGhost>>, ApiError> {
        let key = match time {
            Some(time) => time.id.clone(),
            // Readers with other rights have other rosters.
            None => {
                serde_json::json!([header.id, header.tics, claim.map, header.roster]).to_string()
            }
        };
        let entry = self.ghosts.entry(key);
        let ghost = entry.get_or_try_init(|| self.trace_ghost(header, claim, time));
        ghost.await.cloned()
    }

    async fn trace_ghost(
        &self,
        header: &Header,
        claim: &GhostClaim,
        time: Option<&BestTime>,
    ) -> Result<Option<Arc<StoredGhost>>, ApiError> {
        let _permit = self.ghosts.engines.acquire().await;
        let id = header.id.clone();
        let recording = self.recordings.run(move |it| it.load(&id, None)).await?;
        let mut trace = self.start_trace(recording, Some(claim.map.clone())).await?;
        let player_of = |attempt: &Attempt| match time {
            Some(time) => sole_player(header, attempt).filter(|&player| {
                let tics = attempt.completion.map(|it| i64::from(it.stats.tics));
                (player, tics, attempt.level.skill)
                    == (&time.player, Some(time.tics), claim.skill.into())
            }),
            None => header.player_at(attempt.seat, attempt.last_tic - 1),
        };
        let mut best: Option<(&str, Attempt)> = None;
        while trace.has_more && (time.is_none() || best.is_none()) {
            trace = self.advance(trace, header.tics).await?;
            let mut attempts = std::mem::take(&mut trace.ended);
            if !trace.has_more {
                attempts.extend(trace.tracer.present().cloned());
            }
            for attempt in attempts.into_iter().filter(|it| !it.poses.is_empty()) {
                if let Some(player) = player_of(&attempt)
                    && (best.as_ref()).is_none_or(|(_, best)| merit(&attempt) > merit(best))
                {
                    best = Some((player, attempt));
                }
            }
        }
        Ok(best.map(|(player, attempt)| {
            Arc::new(StoredGhost {
                player: player.into(),
                poses: attempt.poses,
            })
        }))
    }
}
