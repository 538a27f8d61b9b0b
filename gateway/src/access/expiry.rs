//! Clears away tickets and minted tokens that have expired.
//!
//! The wall clock alone decides whether one is accepted. It is deleted only once the gateway has
//! seen its whole lifetime pass, so that it works again after a clock that ran ahead is set right.

use super::Access;
use super::minting::MAX_SECONDS;
use crate::clock::Timeline;
use crate::refusal::Refusal;
use crate::tickets::LIFETIME_MS;

impl Access {
    /// Deletes what has certainly expired. It waits for the disk.
    pub fn sweep_expired(&self, timeline: &Timeline) -> Result<(), Refusal> {
        let tickets = timeline.expired(LIFETIME_MS);
        self.tickets.lock().sweep(tickets.to);
        let tokens = timeline.expired(i64::from(MAX_SECONDS) * 1000);
        Ok(self.writer.lock().sweep_guest_tokens(tokens.to)?)
    }
}
