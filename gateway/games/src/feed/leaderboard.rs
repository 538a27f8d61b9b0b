//! The leaderboard: best times and frag counts. It is stored apart from the events, so it survives
//! their retention.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tagfrag_protocol::{GameFiles, Level};
use tagfrag_tags::fold_case;

use super::event_log::EventLog;
use super::level_times::{BestTime, Board, LevelTimes};

/// When the table is full, the level that was completed longest ago is removed.
const MAX_LEVELS: usize = 256;
/// When the table is full, the player whose last frag or death was longest ago is removed.
const MAX_SCORES: usize = 1000;

#[derive(Default)]
pub(super) struct Leaderboard {
    levels: HashMap<String, LruEntry<LevelTimes>>,
    /// Keyed by case-folded player name.
    scores: HashMap<String, LruEntry<Score>>,
}

/// A table entry that records its last use. This type is stored, so its field names are fixed.
#[derive(Serialize, Deserialize)]
pub(super) struct LruEntry<T> {
    /// The feed's event number when the entry was last updated.
    used: i64,
    entry: T,
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub(super) struct Score {
    player: String,
    frags: u64,
    deaths: u64,
}

/// The best times of each level, and the players by their frags.
#[derive(Serialize, schemars::JsonSchema)]
pub struct Standings<'a> {
    levels: Vec<&'a Board>,
    frags: Vec<&'a Score>,
}

/// Identifies a board. Only times with all of this in common are compared.
#[derive(Clone, Debug)]
pub struct BoardId {
    /// The game's id.
    pub game: String,
    /// The game data.
    pub files: GameFiles,
    /// The map and the skill.
    pub level: Level,
    /// Whether the level was played in hosted co-op.
    pub is_coop: bool,
}

impl BoardId {
    /// Boards are stored under this key, so its derivation must never change.
    fn key(&self) -> String {
        let (data, level) = (&self.files, &self.level);
        let files = (data.id.as_ref()).map_or(json!([data.iwad, data.pwads]), |id| json!(id));
        let key = json!([self.game, files, level.map, level.skill]);
        format!("{}{key}", if self.is_coop { "coop" } else { "" })
    }
}

impl Leaderboard {
    pub(super) fn restore_level(&mut self, key: String, mut level: LruEntry<LevelTimes>) {
        let times = level.entry.board.times.iter_mut();
        (times.filter(|time| time.id.is_empty())).for_each(|time| time.assign_id(&key));
        self.levels.insert(key, level);
    }

    pub(super) fn restore_score(&mut self, key: String, score: LruEntry<Score>) {
        self.scores.insert(key, score);
    }

    pub(super) fn level(&self, id: &BoardId) -> Option<&LevelTimes> {
        self.levels.get(&id.key()).map(|ranked| &ranked.entry)
    }

    /// Enters a verified time. If it ranks, returns its board and its index there.
    pub(super) fn add_time(
        &mut self,
        id: &BoardId,
        mut time: BestTime,
        log: &mut EventLog,
    ) -> Option<(&Board, usize)> {
        let key = id.key();
        let level = || LevelTimes {
            board: Board {
                game: id.game.clone(),
                iwad: id.files.iwad.clone(),
                pwads: id.files.pwads.clone(),
                map: id.level.map.clone(),
                skill: id.level.skill.into(),
                coop: id.is_coop,
                times: Vec::new(),
            },
            unranked: Vec::new(),
        };
        let ranked = entry(&mut self.levels, ("level", &key), MAX_LEVELS, log, level);
        time.assign_id(&key);
        let place = ranked.entry.add(time);
        log.put_state(format!("level/{key}"), ranked);
        Some((&ranked.entry.board, place?))
    }

    /// Removes the unwanted times, and calls `on_removed` with each that was on a board, and its
    /// index there. Returns whether any was unwanted.
    pub(super) fn remove_times(
        &mut self,
        is_unwanted: impl Fn(&BestTime) -> bool,
        log: &mut EventLog,
        on_removed: impl Fn(&Board, &BestTime, usize, &mut EventLog),
    ) -> bool {
        let mut has_removed = false;
        self.levels.retain(|key, ranked| {
            let LevelTimes { board, unranked } = &mut ranked.entry;
            if !board.times.iter().chain(&*unranked).any(&is_unwanted) {
                return true;
            }
            has_removed = true;
            unranked.retain(|time| !is_unwanted(time));
            while let Some(place) = board.times.iter().position(&is_unwanted) {
                let time = board.times.remove(place);
                on_removed(board, &time, place, log);
            }
            let is_empty = board.times.is_empty() && unranked.is_empty();
            if is_empty {
                log.remove_state(format!("level/{key}"));
            } else {
                log.put_state(format!("level/{key}"), ranked);
            }
            !is_empty
        });
        has_removed
    }

    /// The times of all the boards.
    pub(super) fn times(&self) -> impl Iterator<Item = &BestTime> {
        self.levels.values().flat_map(|it| &it.entry.board.times)
    }

    pub(super) fn frag(&mut self, killer: &str, victim: &str, log: &mut EventLog) {
        for (player, frags, deaths) in [(killer, 1, 0), (victim, 0, 1)] {
            let key = fold_case(player);
            let score = || Score {
                player: player.to_owned(),
                frags: 0,
                deaths: 0,
            };
            let ranked = entry(&mut self.scores, ("score", &key), MAX_SCORES, log, score);
            ranked.entry.frags += frags;
            ranked.entry.deaths += deaths;
            log.put_state(format!("score/{key}"), ranked);
        }
    }

    pub(super) fn describe(&self) -> Value {
        let mut levels: Vec<_> = self.levels.values().map(|it| &it.entry.board).collect();
        levels.sort_by_key(|it| (&it.game, &it.iwad, &it.pwads, &it.map, it.skill, it.coop));
        let mut frags: Vec<_> = self.scores.values().map(|ranked| &ranked.entry).collect();
        frags.sort_by_key(|it| (Reverse(it.frags), it.deaths, &it.player));
        json!(Standings { levels, frags })
    }
}

/// Returns the entry for `key`, creating it if needed. If the table is full, the least recently
/// used entry is removed first.
fn entry<'a, T>(
    table: &'a mut HashMap<String, LruEntry<T>>,
    (kind, key): (&str, &str),
    max: usize,
    log: &mut EventLog,
    new: impl FnOnce() -> T,
) -> &'a mut LruEntry<T> {
    if table.len() >= max && !table.contains_key(key) {
        let oldest = table.iter().min_by_key(|(_, ranked)| ranked.used);
        if let Some(oldest) = oldest.map(|(key, _)| key.clone()) {
            table.remove(&oldest);
            log.remove_state(format!("{kind}/{oldest}"));
        }
    }
    let ranked = table.entry(key.to_owned()).or_insert_with(|| LruEntry {
        used: 0,
        entry: new(),
    });
    ranked.used = log.last;
    ranked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_bounded_and_keep_the_active_players() {
        let (mut board, mut log) = (Leaderboard::default(), EventLog::default());
        for victim in 0..MAX_SCORES + 5 {
            log.last += 1;
            board.frag("Ann", &victim.to_string(), &mut log);
        }
        assert_eq!(board.describe()["frags"][0]["frags"], MAX_SCORES + 5);
        assert!(!board.scores.contains_key("0"));
        assert_eq!(log.take().change.state.len(), MAX_SCORES);
    }
}
