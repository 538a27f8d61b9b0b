//! A seeded player that runs about, fires and respawns, and notes what came of it.

use tagfrag_engine::{Control, Stat, Stats};

use super::Random;
use crate::headless::rig::Rig;

const TICS_PER_DECISION: u32 = 7;

#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// Nothing lies on a start, so these take walking.
    pub pick_ups: u32,
    pub rounds_fired: u32,
    pub frags: u32,
    pub respawns: u32,
}

pub struct Bot {
    pub activity: Activity,
    random: Random,
    tics: u32,
    before: Stats,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        Self {
            activity: Activity::default(),
            random: Random(seed),
            tics: 0,
            before: Stats::default(),
        }
    }

    pub fn tic(&mut self, rig: &mut Rig) {
        self.tics += 1;
        if !self.tics.is_multiple_of(TICS_PER_DECISION) {
            return;
        }
        let stats = rig.0.stats().unwrap();
        self.note(stats);
        // Using only when dead keeps it from ending the level.
        if stats.get(Stat::Dead) == 1 && self.random.chance(30) {
            rig.pulse(Control::Use);
        }
        for (control, percent) in [
            (Control::Forward, 75),
            (Control::StrafeLeft, 20),
            (Control::TurnLeft, 35),
            (Control::TurnRight, 15),
            (Control::Run, 30),
            (Control::Fire, 50),
        ] {
            rig.hold(control, self.random.chance(percent));
        }
    }

    fn note(&mut self, now: Stats) {
        let before = std::mem::replace(&mut self.before, now);
        let change = |stat| now.get(stat) - before.get(stat);
        self.activity.respawns += u32::from(change(Stat::Dead) < 0);
        self.activity.frags += u32::from(change(Stat::Frags) > 0);
        if before.get(Stat::Health) > 0 {
            let gains = [Stat::Health, Stat::Armor, Stat::Ammo].map(change);
            self.activity.pick_ups += u32::from(gains.iter().any(|&gain| gain > 0));
            let fired = change(Stat::Ammo) < 0 && change(Stat::Weapon) == 0;
            self.activity.rounds_fired += u32::from(fired);
        }
    }
}
