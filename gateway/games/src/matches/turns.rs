//! Passes a seat from its player to a watcher.

use tagfrag_engine::{Module, TICS_PER_SECOND};
use tagfrag_protocol::Turn;

use super::member::Member;
use super::{LinkId, Match, SeatRequest};
use crate::recordings::Audience;

/// The watcher has this long to claim the seat.
const RESERVED_TICS: u32 = 60 * TICS_PER_SECOND;

impl<M: Module> Match<M> {
    /// Reserves a page's seat, with its body and its score, for the watcher who has waited longest for
    /// it, and tells that watcher. Returns the watcher's name, or `None` if nobody wants the seat.
    pub fn pass_controls(&mut self, link: LinkId, audience: &Audience) -> Option<String> {
        let seat = self.seating.linked(link)?.seat?;
        let members = &self.seating.members;
        let next = std::iter::from_fn(|| audience.take_next(seat))
            .find(|next| members.iter().all(|it| it.who.key != next.seat_key))?;
        let member = self.seating.linked(link)?;
        *member = Member {
            who: SeatRequest {
                // Nobody else may take the seat for one that they had before a reload.
                owner: next.seat_key.clone(),
                key: next.seat_key,
                name: next.name.clone(),
                class: member.who.class,
                is_bot: false,
                participant: Some(next.participant),
            },
            seat: member.seat,
            has_entered: member.has_entered,
            has_inventory: member.has_inventory,
            earlier_frags: member.earlier_frags,
            reserved_tics: RESERVED_TICS,
            ..Member::default()
        };
        // The body is safe while it has no player.
        member.step_away();
        self.seating.has_changed = true;
        (next.notify)(Turn::Hosted(self.setup.arena.as_str().into()));
        Some(next.name)
    }
}
