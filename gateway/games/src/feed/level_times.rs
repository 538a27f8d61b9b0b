//! The best times of one level.

use serde::{Deserialize, Serialize};
use tagfrag_base::secret;
use tagfrag_tags::fold_case;

/// How many verified times rank. Unverified times come after them, and take none of these places.
const MAX_RANKED: usize = 10;
const MAX_UNRANKED: usize = 50;
const ID_DIGITS: usize = 16;

/// One player's best time for a level.
// This type is stored too, so its field names are fixed.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Time")]
pub struct BestTime {
    /// Identifies the row, for removing it.
    #[serde(default)]
    pub id: String,
    /// The player's name.
    pub player: String,
    /// The time, at 35 tics a second.
    pub tics: i64,
    /// The same time in seconds.
    pub seconds: f64,
    /// How many monsters the player killed.
    pub kills: i64,
    /// How many items the player picked up.
    pub items: i64,
    /// How many secrets the player found.
    pub secrets: i64,
    /// When the time was entered, in epoch milliseconds.
    pub time: i64,
    /// Whether the gateway has replayed the run. Release 0.1.0 took a page's word.
    #[serde(default)]
    pub verified: bool,
    /// The id of a verified time's recording.
    pub recording: Option<String>,
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub(super) struct Board {
    pub game: String,
    pub iwad: Option<String>,
    pub pwads: Vec<String>,
    pub map: String,
    pub skill: i64,
    /// Whether the times are from hosted co-op, where one player takes the exit for all.
    #[serde(default)]
    pub coop: bool,
    /// The verified times, fastest first, and then the unverified ones.
    pub times: Vec<BestTime>,
}

/// This type is stored, so its field names are fixed.
#[derive(Serialize, Deserialize)]
pub(super) struct LevelTimes {
    #[serde(flatten)]
    pub board: Board,
    /// Personal bests that are too slow to rank, latest last. They are only raced as ghosts. Their
    /// recordings may expire, so they never move up to the board.
    #[serde(default)]
    pub unranked: Vec<BestTime>,
}

impl BestTime {
    /// Derives the id from the row and its board's key, so that a row which was stored without one
    /// gets the same id at every start.
    pub(super) fn assign_id(&mut self, key: &str) {
        let (player, tics, time) = (&self.player, self.tics, self.time);
        self.id = secret::hex_digest(&format!("{key}/{player}/{tics}/{time}"));
        self.id.truncate(ID_DIGITS);
    }

    fn is_verified_for(&self, player: &str) -> bool {
        self.verified && fold_case(&self.player) == fold_case(player)
    }
}

impl LevelTimes {
    /// The fastest verified time.
    pub fn record(&self) -> Option<&BestTime> {
        self.board.times.first().filter(|time| time.verified)
    }

    /// A player's fastest verified time, whether it ranks or not.
    pub fn personal_best(&self, player: &str) -> Option<&BestTime> {
        let all = self.board.times.iter().chain(&self.unranked);
        all.filter(|time| time.is_verified_for(player))
            .min_by_key(|time| time.tics)
    }

    /// The index that a new time would get on the board. Of two equal times, the earlier is ahead.
    fn place_for(&self, player: &str, tics: i64) -> Option<usize> {
        let times = &self.board.times;
        let place = times.partition_point(|time| time.verified && time.tics <= tics);
        let has_better = times[..place].iter().any(|it| it.is_verified_for(player));
        (place < MAX_RANKED && !has_better).then_some(place)
    }

    /// Whether [`add`](Self::add) would keep such a time.
    pub fn would_keep(&self, player: &str, tics: i64) -> bool {
        self.place_for(player, tics).is_some()
            || (self.personal_best(player)).is_none_or(|best| tics < best.tics)
    }

    /// Adds a verified time. Returns its index on the board, if it ranks.
    pub fn add(&mut self, time: BestTime) -> Option<usize> {
        if !self.would_keep(&time.player, time.tics) {
            return None;
        }
        let Some(place) = self.place_for(&time.player, time.tics) else {
            self.add_unranked(time);
            return None;
        };
        let times = &mut self.board.times;
        times.retain(|old| !old.is_verified_for(&time.player));
        times.insert(place, time);
        if times.get(MAX_RANKED).is_some_and(|time| time.verified) {
            let displaced = times.remove(MAX_RANKED);
            self.add_unranked(displaced);
        }
        Some(place)
    }

    fn add_unranked(&mut self, time: BestTime) {
        let unranked = &mut self.unranked;
        let is_own = |old: &BestTime| old.is_verified_for(&time.player);
        if !(unranked.iter()).any(|old| is_own(old) && old.tics <= time.tics) {
            unranked.retain(|old| !is_own(old));
            unranked.push(time);
            unranked.drain(..unranked.len().saturating_sub(MAX_UNRANKED));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn time(player: &str, tics: i64) -> serde_json::Value {
        json!({"player": player, "tics": tics, "seconds": 0.5, "kills": 0, "items": 0, "secrets": 0, "time": 0})
    }

    fn verified(player: &str, tics: i64) -> BestTime {
        BestTime {
            verified: true,
            ..serde_json::from_value(time(player, tics)).unwrap()
        }
    }

    /// A level as release 0.1.0 stored it, with ten times that nobody can beat.
    fn full_of_old_times() -> LevelTimes {
        let times = Vec::from_iter((0..10).map(|number| time(&format!("P{number}"), 1)));
        let level = json!({"game": "doom", "pwads": [], "map": "E1M1", "skill": 3, "times": times});
        serde_json::from_str(&level.to_string()).unwrap()
    }

    #[test]
    fn old_times_stay_and_keep_no_verified_time_off_the_board() {
        let mut level = full_of_old_times();
        assert!(level.record().is_none() && level.personal_best("P0").is_none());
        for number in 0..10 {
            let time = verified(&format!("P{number}"), 500 + number as i64);
            assert_eq!(level.add(time), Some(number));
        }
        assert_eq!(level.add(verified("Ann", 400)), Some(0));
        let flags = Vec::from_iter(level.board.times.iter().map(|time| time.verified));
        assert_eq!(flags, [[true; 10], [false; 10]].concat());
        assert_eq!(level.personal_best("p9").unwrap().tics, 509);
    }

    #[test]
    fn each_player_has_one_place_and_a_personal_best() {
        let mut level = full_of_old_times();
        for number in 0..10 {
            level.add(verified(&format!("P{number}"), 500));
        }
        assert_eq!(level.record().unwrap().player, "P0");
        assert!(!level.would_keep("p3", 500));
        assert_eq!(level.add(verified("p3", 499)), Some(0));
        assert_eq!((level.board.times.len(), level.unranked.len()), (20, 0));

        for tics in [900, 700, 800] {
            assert_eq!(level.add(verified("Ann", tics)), None);
        }
        assert_eq!(level.personal_best("Ann").unwrap().tics, 700);
        // A place that comes free goes to the next run, whose recording is sure to exist.
        level.board.times.remove(0);
        assert_eq!(level.add(verified("Ann", 800)), Some(9));

        for number in 0..2 * MAX_UNRANKED {
            level.add(verified(&number.to_string(), 1000));
        }
        assert_eq!(level.unranked.len(), MAX_UNRANKED);
    }
}
