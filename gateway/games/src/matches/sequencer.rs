//! Closes each tic's frame, and has the referee run it.

use tagfrag_engine::hosted::{Frame, SeatChange};
use tagfrag_engine::{EngineStop, Module, Presence, TICS_PER_SECOND};

use super::Match;

impl<M: Module> Match<M> {
    /// While nobody plays, the world stands still and only changes of seats make a frame.
    pub(super) fn close_frame(&mut self) -> Result<(), EngineStop> {
        if self.intermission.is_some() {
            return Ok(());
        }
        let mut frame = Frame::default();
        let mut playing = Vec::new();
        for seat in 0..self.level.state.seats as u8 {
            if self.change_seat(seat, &mut frame.changes) == Presence::Playing {
                playing.push(seat);
            }
        }
        frame.runs = self.pause.is_none() && !playing.is_empty();
        if !frame.runs && frame.changes.is_empty() {
            return Ok(());
        }
        for seat in playing.into_iter().filter(|_| frame.runs) {
            let index = usize::from(seat);
            let is_in_level = self.level.state.presence[index] == Presence::Playing;
            let member = self
                .seating
                .members
                .iter_mut()
                .find(|it| it.seat == Some(seat));
            frame.commands[index] = match member {
                Some(member) if !member.is_own_bot => member.commands.next(),
                Some(_) if is_in_level => {
                    let setup = &mut self.setup;
                    let bot = self.bots[index]
                        .get_or_insert_with(|| (setup.make_bot)(setup.random.u64(..)));
                    bot(&mut setup.referee, seat)?
                }
                _ => Default::default(),
            };
        }
        let inputs = self.plant.unlogged.take_parts();
        self.level.run(&inputs, &frame, &mut self.setup.referee)?;
        self.has_new_status |=
            !frame.changes.is_empty() || self.level.tics.is_multiple_of(TICS_PER_SECOND);
        self.report_engine_events()
    }

    /// Adds the changes that bring one seat of the level into line with the seating. Returns the seat's
    /// presence after them.
    fn change_seat(&mut self, seat: u8, changes: &mut Vec<(u8, SeatChange)>) -> Presence {
        let mut presence = self.level.state.presence[usize::from(seat)];
        let index = self
            .seating
            .members
            .iter()
            .position(|it| it.seat == Some(seat));
        let has_entered = index.is_some_and(|index| self.seating.members[index].has_entered);
        if presence != Presence::Absent && !has_entered {
            changes.push((seat, SeatChange::Leave));
            (presence, self.bots[usize::from(seat)]) = (Presence::Absent, None);
        }
        let Some(index) = index else { return presence };
        let member = &mut self.seating.members[index];
        if presence == Presence::Absent {
            if !member.is_ready && !member.is_own_bot {
                return presence;
            }
            let join = SeatChange::Join {
                class: member.who.class,
                frags: member.earlier_frags.clamp(i16::MIN.into(), i16::MAX.into()) as i16,
                has_inventory: std::mem::take(&mut member.has_inventory),
            };
            changes.push((seat, join));
            (presence, member.has_entered, self.seating.has_changed) =
                (Presence::Playing, true, true);
            match member.hold {
                Some(_) => member.step_away(),
                None => member.idle_tics = 0,
            }
            self.report_level_started(index);
        }
        let (change, presence) = match (presence, self.seating.members[index].is_away()) {
            (Presence::Playing, true) => (Some(SeatChange::StepAway), Presence::Away),
            (Presence::Away, false) => (Some(SeatChange::Return), Presence::Playing),
            _ => (None, presence),
        };
        changes.extend(change.map(|change| (seat, change)));
        presence
    }
}
