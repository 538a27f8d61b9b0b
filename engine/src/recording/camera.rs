//! Chooses which player of a hosted match a watcher sees.

use serde::{Deserialize, Serialize};

use crate::hosted::MAX_SEATS;
use crate::{EngineStop, Machine, MatchState, Module, Presence, TICS_PER_SECOND};

/// The camera stays with a player for at least this long, or nobody could follow it.
const MIN_STAY_TICS: u32 = 3 * TICS_PER_SECOND;
const LOOK_INTERVAL_TICS: u32 = 12;

/// What a watcher makes of a seat's player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SeatInterest {
    /// The watcher may not see through this player's eyes.
    #[default]
    Hidden,
    /// The camera may come here if the action is here.
    Allowed,
    /// The watcher has chosen this player.
    Chosen,
}

#[derive(Default)]
pub(super) struct Camera {
    /// From each tic on, a seat has that interest. In the order of the tics.
    pub roster: Vec<(u32, u8, SeatInterest)>,
    /// `None` while there is nobody to show.
    pub seat: Option<u8>,
    moved_at: u32,
    looked_at: u32,
}

impl Camera {
    /// Moves the camera if that is due.
    pub fn update<M: Module>(
        &mut self,
        machine: &mut Machine<M>,
        state: &MatchState,
        tic: u32,
    ) -> Result<(), EngineStop> {
        let mut interests = [SeatInterest::Hidden; MAX_SEATS];
        for &(_, seat, interest) in self.roster.iter().take_while(|entry| entry.0 <= tic) {
            interests[usize::from(seat) % MAX_SEATS] = interest;
        }
        let ranks = std::array::from_fn::<_, MAX_SEATS, _>(|seat| {
            match (interests[seat], state.presence[seat]) {
                (SeatInterest::Hidden, _) | (_, Presence::Absent) => 0,
                (SeatInterest::Allowed, Presence::Away) => 1,
                (SeatInterest::Allowed, Presence::Playing) => 2,
                (SeatInterest::Chosen, _) => 3,
            }
        });
        let best_rank = ranks.into_iter().max().unwrap_or(0);
        let present = (self.seat).filter(|&seat| ranks[usize::from(seat)] == best_rank.max(1));
        if present.is_some()
            && (tic.abs_diff(self.moved_at) < MIN_STAY_TICS
                || tic.abs_diff(self.looked_at) < LOOK_INTERVAL_TICS)
        {
            return Ok(());
        }

        // A player who has an enemy in sight comes first, then the present one, and then a living one.
        let (mut choice, mut best_score) = (None, 0);
        for seat in
            (0..MAX_SEATS as u8).filter(|&seat| ranks[usize::from(seat)] == best_rank.max(1))
        {
            let is_alive = machine.observe_seat(seat)?.get(crate::Stat::Dead) == 0;
            let is_fighting = is_alive && machine.nearest_enemy()?.is_some_and(|it| it.is_visible);
            let score = 1
                + 4 * u8::from(is_fighting)
                + 2 * u8::from(present == Some(seat))
                + u8::from(is_alive);
            if score > best_score {
                (choice, best_score) = (Some(seat), score);
            }
        }
        self.looked_at = tic;
        let has_moved = std::mem::replace(&mut self.seat, choice) != choice;
        match choice {
            Some(seat) if has_moved => {
                self.moved_at = tic;
                machine.view_seat(seat)
            }
            Some(seat) => machine.observe_seat(seat).map(drop),
            None => Ok(()),
        }
    }
}
