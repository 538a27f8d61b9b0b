//! The tic and the picture of a game that has a seat in a hosted match.
//!
//! At each tic of its own clock, the seat runs the frames that have arrived, makes a command, and draws
//! what it predicts. A paused seat keeps its last picture and goes on running the frames, so that it can
//! return at once.

use super::{RunningGame, TicOutput};
use crate::{EngineStop, Module};

impl<M: Module> RunningGame<M> {
    /// Whether the game has a seat in a hosted match.
    pub fn is_hosted(&self) -> bool {
        self.follower.is_some()
    }

    /// Whether the game has a seat in a hosted match, and that seat or the whole match is paused.
    pub fn is_seat_paused(&self) -> bool {
        self.follower
            .as_ref()
            .is_some_and(|follower| follower.is_paused())
    }

    /// Handles a message from the gateway of a hosted match, which has come on the socket or as a datagram.
    pub fn receive_from_gateway(&mut self, message: &[u8], is_datagram: bool) {
        if let Some(follower) = &mut self.follower {
            follower.receive(message, is_datagram);
        }
    }

    /// What to send to the gateway of a hosted match after a tic, on the socket or as a datagram. Ask for
    /// both, and drop the datagram if there is no channel.
    pub fn message_for_gateway(&mut self, is_datagram: bool) -> Option<Vec<u8>> {
        self.follower.as_mut()?.message(is_datagram)
    }

    /// Does what must not wait for the next tic: catching up with a level, and showing a pause. Returns
    /// the address of a new picture if there is one. Any other game does nothing here.
    ///
    /// # Errors
    /// When the engine has ended.
    pub fn run_urgent_frames(&mut self) -> Result<Option<u32>, EngineStop> {
        match &self.follower {
            Some(it) if !it.is_in_level || it.is_paused() && !it.shows_banner => self.follow(false),
            _ => Ok(None),
        }
    }

    /// Runs the frames that have arrived, plays if this is the seat's own tic, and draws.
    fn follow(&mut self, is_own_tic: bool) -> Result<Option<u32>, EngineStop> {
        let Some(follower) = &mut self.follower else {
            return Ok(None);
        };
        follower.advance(&mut self.machine)?;
        let (is_paused, is_in_level) = (follower.is_paused(), follower.is_in_level);
        let is_due = is_in_level
            && if is_paused {
                !follower.shows_banner
            } else {
                is_own_tic
            };
        self.keys(|keys| keys.suspend(is_paused));
        if !is_due {
            return Ok(None);
        } else if !is_paused {
            self.sync_input()?;
        }
        if let Some(follower) = &mut self.follower {
            follower.shows_banner = is_paused;
            if !is_paused {
                follower.add_command(self.machine.build_command()?);
            }
            follower.predict(&mut self.machine)?;
        }
        if self.has_output {
            self.ghost.show(&mut self.machine)?;
            self.machine.step()?;
        }
        self.picture(true, is_paused)
    }

    /// How much later than planned the next tic is to run, to keep the gateway's queue short.
    pub fn take_clock_delay_ms(&mut self) -> f64 {
        self.follower
            .as_mut()
            .map_or(0.0, |follower| follower.take_clock_delay_ms())
    }

    pub(super) fn hosted_tic(&mut self) -> Result<TicOutput, EngineStop> {
        let picture = self.follow(true)?;
        let plays = (self.follower.as_ref()).is_some_and(|it| it.is_in_level && !it.is_paused());
        Ok(TicOutput {
            picture,
            sound: if plays { self.mix()? } else { None },
        })
    }
}
