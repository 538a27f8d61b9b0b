//! Collects the statistics of each level that a demo visits, from the engine's events.

use serde_json::{Value as Json, json};
use tagfrag_engine::{EngineEvent, LEVEL_STATS, Stat, Stats};

/// Levels past this limit are counted but not listed. Each restart after a death counts as a new
/// level.
const MAX_LEVELS: usize = 10_000;

#[derive(Default)]
struct Level {
    map: String,
    skill: i32,
    first_tic: u32,
    tics: i32,
    deaths: u32,
    is_completed: bool,
    stats: Stats,
}

#[derive(Default)]
pub(super) struct Levels {
    levels: Vec<Level>,
    left_out: u32,
}

impl Levels {
    /// Records one tic's events and the stats after that tic.
    pub fn add_tic(&mut self, tic: u32, happenings: &[EngineEvent], stats: &Stats) {
        for event in happenings {
            if let EngineEvent::LevelStarted { map, skill } = event {
                self.start(tic, map, *skill);
            }
        }

        let is_listed = self.left_out == 0;
        let level = self.levels.last_mut();
        let Some(level) = level.filter(|level| is_listed && !level.is_completed) else {
            return;
        };
        if stats.get(Stat::InLevel) != 0 {
            level.stats = *stats;
            level.tics += i32::from(stats.get(Stat::Paused) == 0);
        }
        for event in happenings {
            match event {
                EngineEvent::Death { .. } => level.deaths += 1,
                EngineEvent::LevelCompleted { tics, .. } if !level.is_completed => {
                    level.is_completed = true;
                    level.tics = *tics;
                }
                _ => {}
            }
        }
    }

    /// Counts a death that has no event.
    pub fn add_death(&mut self) {
        if let Some(level) = self.levels.last_mut().filter(|_| self.left_out == 0) {
            level.deaths += 1;
        }
    }

    fn start(&mut self, first_tic: u32, map: &str, skill: i32) {
        if self.levels.len() == MAX_LEVELS {
            self.left_out += 1;
            return;
        }
        self.levels.push(Level {
            map: map.to_owned(),
            skill,
            first_tic,
            ..Level::default()
        });
    }

    pub fn listed(&self) -> Vec<Json> {
        let describe = |level: &Level| {
            let mut json = json!({
                "map": level.map,
                "skill": level.skill,
                "firstTic": level.first_tic,
                "completed": level.is_completed,
                "tics": level.tics,
                "seconds": super::tics_to_seconds(level.tics.into()),
                "deaths": level.deaths,
            });
            for stat in LEVEL_STATS {
                json[stat.name()] = level.stats.get(stat).into();
            }
            json
        };
        self.levels.iter().map(describe).collect()
    }

    pub fn left_out(&self) -> u32 {
        self.left_out
    }
}
