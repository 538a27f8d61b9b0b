//! Enters verified times on the leaderboard, and removes times from it.

use std::collections::HashSet;

use tagfrag_base::clock;
use tagfrag_engine::tics_to_seconds;
use tagfrag_protocol::LevelStats;

use super::event::{FeedEvent, TimeChange};
use super::leaderboard::BoardId;
use super::level_times::{BestTime, Board};
use super::{Feed, FeedState};

fn change<'a>(board: &'a Board, time: &'a BestTime, place: usize) -> TimeChange<'a> {
    TimeChange {
        game: &board.game,
        iwad: board.iwad.as_deref(),
        pwads: &board.pwads,
        map: &board.map,
        skill: board.skill,
        coop: board.coop,
        place: place + 1,
        row: time,
        leaderboard: &board.times,
    }
}

impl Feed {
    /// Whether a time would rank or be a personal best, and so is worth verifying.
    pub fn would_keep_time(&self, board: &BoardId, player: &str, tics: i64) -> bool {
        let state = self.state.lock();
        (state.leaderboard.level(board)).is_none_or(|level| level.would_keep(player, tics))
    }

    /// Enters a time that the gateway has replayed from `recording`.
    pub fn add_verified_time(
        &self,
        board: &BoardId,
        player: &str,
        stats: &LevelStats,
        recording: &str,
    ) {
        let time = BestTime {
            id: String::new(),
            player: player.to_owned(),
            tics: stats.tics.into(),
            seconds: tics_to_seconds(stats.tics.into()),
            kills: stats.kills.into(),
            items: stats.items.into(),
            secrets: stats.secrets.into(),
            time: clock::now(),
            verified: true,
            recording: Some(recording.to_owned()),
        };
        let FeedState {
            leaderboard, log, ..
        } = &mut *self.state.lock();
        if let Some((board, place)) = leaderboard.add_time(board, time, log) {
            let time = &board.times[place];
            log.append(&FeedEvent::TimeRanked(change(board, time, place)));
        }
    }

    /// Removes each time for which `is_unwanted` is true. Returns whether there was one.
    pub fn remove_times(&self, is_unwanted: impl Fn(&BestTime) -> bool) -> bool {
        let FeedState {
            leaderboard, log, ..
        } = &mut *self.state.lock();
        leaderboard.remove_times(is_unwanted, log, |board, time, place, log| {
            log.append(&FeedEvent::TimeRemoved(change(board, time, place)));
        })
    }

    /// Removes a personal best, unless it is on a board. Returns whether it has.
    pub fn forget_unranked_time(&self, id: &str) -> bool {
        let is_ranked = self.state.lock().leaderboard.times().any(|it| it.id == id);
        !is_ranked && self.remove_times(|time| time.id == id)
    }

    /// The fastest verified time of a level.
    pub fn record_time(&self, board: &BoardId) -> Option<BestTime> {
        let state = self.state.lock();
        state.leaderboard.level(board)?.record().cloned()
    }

    /// A player's fastest verified time of a level, even if it does not rank.
    pub fn personal_best(&self, board: &BoardId, player: &str) -> Option<BestTime> {
        let state = self.state.lock();
        let level = state.leaderboard.level(board)?;
        level.personal_best(player).cloned()
    }

    /// The ids of the recordings that the leaderboard links to.
    pub fn ranked_recordings(&self) -> HashSet<String> {
        let state = self.state.lock();
        let times = state.leaderboard.times();
        times.filter_map(|time| time.recording.clone()).collect()
    }

    /// Waits until every change so far is on the disk.
    pub async fn stored(&self) {
        let (id, (done, stored)) = (self.next_id(), tokio::sync::oneshot::channel());
        let ack = Box::new(move || _ = done.send(()));
        self.state.lock().log.acknowledge_when_stored(id, ack);
        let _ = stored.await;
    }
}
