//! Tells a starved match from a healthy one, by the game tics that its steps run.

use crate::TICS_PER_SECOND;

const WINDOW: usize = TICS_PER_SECOND as usize;
/// A second with fewer tics than this is starved, and it stays so until one has `RECOVERED`.
const STARVED: i32 = 24;
const RECOVERED: i32 = 32;
/// How long the other seats get to hear of a pause's end, or to finish their own wipes.
const GRACE_STEPS: u32 = TICS_PER_SECOND;

pub(super) struct Pace {
    tics_by_step: [i32; WINDOW],
    grace: u32,
    starved: bool,
}

impl Pace {
    /// A match that is about to get under way, or to get under way again.
    pub fn rested() -> Self {
        Self {
            tics_by_step: [1; WINDOW],
            grace: GRACE_STEPS,
            starved: false,
        }
    }

    pub fn step(&mut self, tics: i32) {
        if self.grace > 0 {
            self.grace -= 1;
            return;
        }
        self.tics_by_step.copy_within(1.., 0);
        self.tics_by_step[WINDOW - 1] = tics;
        let enough = if self.starved { RECOVERED } else { STARVED };
        self.starved = self.tics_by_step.iter().sum::<i32>() < enough;
    }

    pub fn is_starved(&self) -> bool {
        self.starved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pace_between_the_two_limits_changes_nothing() {
        let mut pace = Pace::rested();
        for (pattern, starved) in [
            ([0, 0, 0, 0, 0], false),
            ([0, 0, 3, 0, 2], false),
            ([0, 0, 3, 0, 2], false),
            ([1, 1, 1, 1, 0], false),
            ([1, 0, 1, 1, 0], true),
            ([1, 1, 1, 1, 0], true),
            ([1, 1, 1, 1, 1], false),
        ] {
            (0..WINDOW).for_each(|step| pace.step(pattern[step % 5]));
            assert_eq!(pace.is_starved(), starved, "{pattern:?}");
        }
    }
}
