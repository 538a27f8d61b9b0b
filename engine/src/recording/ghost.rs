//! Shows another run's figure in a level, and works out how far ahead of it the player is.

use crate::{EngineStop, Machine, Module, TICS_PER_SECOND};

/// A figure's place and looks, as `platform/games/ghost.h` packs them. The first word has x and y.
pub type Pose = [i32; 3];

/// Two hours. A longer way is cut there.
const MAX_POSES: usize = 2 * 3600 * TICS_PER_SECOND as usize;
const GAP_INTERVAL_TICS: u32 = 7;
/// A way crosses itself, so the search for the player's place on it starts near the last place.
const SEARCH_BACK_TICS: usize = 2 * TICS_PER_SECOND as usize;
const SEARCH_AHEAD_TICS: usize = 10 * TICS_PER_SECOND as usize;
/// Distances are compared in steps of a player's radius, in map units.
const DISTANCE_STEP: i32 = 16;
/// A player who is more steps than this from the ghost's way has left that way.
const MAX_STEPS_FROM_THE_WAY: i32 = 16;

/// A ghost's way through the present level.
#[derive(Default)]
pub struct Ghost {
    /// One for each tic of the level.
    poses: Vec<Pose>,
    /// The tic at which the ghost was where the player has got to.
    progress: usize,
    level_tic: u32,
    is_shown: bool,
    /// How many tics the player is behind the ghost, while there is one.
    pub gap_tics: Option<i32>,
}

fn steps_between(one: Pose, other: Pose) -> i32 {
    let x = (one[0] >> 16) - (other[0] >> 16);
    let y = i32::from(one[0] as i16) - i32::from(other[0] as i16);
    (x.abs() + y.abs()) / DISTANCE_STEP
}

impl Ghost {
    /// Replaces the way from the tic `from` on. `words` has three numbers for each tic.
    pub fn set_poses(&mut self, from: u32, words: &[i32]) {
        self.poses.truncate(from as usize);
        if self.poses.len() == from as usize && self.poses.len() < MAX_POSES {
            self.poses.extend_from_slice(words.as_chunks().0);
        }
        self.progress = self.progress.min(from as usize);
    }

    /// Places the ghost for the next picture. One that has reached the end of its way stays there.
    pub(crate) fn show<M: Module>(&mut self, machine: &mut Machine<M>) -> Result<(), EngineStop> {
        let mut pose = None;
        if let Some(&last) = self.poses.last()
            && let Some((tic, own)) = machine.pose()?
        {
            pose = Some(self.poses.get(tic as usize + 1).copied().unwrap_or(last));
            self.follow(tic, own);
        } else {
            self.gap_tics = None;
        }
        if std::mem::replace(&mut self.is_shown, pose.is_some()) || pose.is_some() {
            machine.show_ghost(pose.unwrap_or_default())?;
        }
        Ok(())
    }

    fn follow(&mut self, tic: u32, own: Pose) {
        if std::mem::replace(&mut self.level_tic, tic) > tic + TICS_PER_SECOND {
            self.progress = 0;
        }
        if !tic.is_multiple_of(GAP_INTERVAL_TICS) {
            return;
        }
        let from = self.progress.saturating_sub(SEARCH_BACK_TICS);
        let mut found = self.nearest(own, from, SEARCH_BACK_TICS + SEARCH_AHEAD_TICS);
        // The player may have taken a short cut or a teleporter.
        if found.is_none() && tic.is_multiple_of(TICS_PER_SECOND) {
            found = self.nearest(own, 0, MAX_POSES);
        }
        self.progress = found.unwrap_or(self.progress);
        self.gap_tics = Some(tic as i32 - self.progress as i32);
    }

    /// Where the ghost stood still, the tic that is nearest to the player's own counts.
    fn nearest(&self, own: Pose, from: usize, count: usize) -> Option<usize> {
        let (mut found, mut least) = (None, (MAX_STEPS_FROM_THE_WAY, usize::MAX));
        for (tic, &pose) in self.poses.iter().enumerate().skip(from).take(count) {
            let cost = (
                steps_between(own, pose),
                tic.abs_diff(self.level_tic as usize),
            );
            if cost < least {
                (found, least) = (Some(tic), cost);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: i32) -> Pose {
        [x << 16 | 0xff00, 0, 0]
    }

    /// The gap after 140 tics, if the ghost and the player are at these places at each tic.
    fn gap(ghost_x: fn(i32) -> i32, own_x: fn(i32) -> i32) -> i32 {
        let mut ghost = Ghost::default();
        ghost.set_poses(
            0,
            Vec::from_iter((0..2000).map(ghost_x).map(at)).as_flattened(),
        );
        (0..=140).for_each(|tic| ghost.follow(tic, at(own_x(tic as i32))));
        ghost.gap_tics.unwrap()
    }

    #[test]
    fn the_gap_is_how_much_earlier_the_ghost_was_at_the_players_place() {
        assert_eq!(gap(|tic| 16 * tic, |tic| 8 * tic), 70);
        assert_eq!(gap(|tic| 16 * tic, |tic| 32 * tic), -140);
        assert_eq!(gap(|_| 0, |_| 0), 0);
        // The way comes back past the start, and the player has not moved.
        assert_eq!(gap(|tic| 16 * (500 - (tic - 500).abs()), |_| 0), 140);
        // A teleporter skips 1,000 tics of the way.
        assert_eq!(
            gap(|tic| 16 * tic, |tic| 16 * (tic + tic / 100 * 1000)),
            -1000
        );
    }
}
