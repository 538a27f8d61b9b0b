//! Whether the gateway is to be restarted, and whether it is to be sent users.

use std::time::Duration;

use super::Gateway;
use crate::refusal::{Code, Refusal};

/// Far beyond any change to the tags, and within a probe's usual patience.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

impl Gateway {
    /// Fails if the tag store or the historian's writer is stuck, which only a restart may cure.
    pub fn check_alive(&self) -> Result<(), Refusal> {
        let stuck = if self.plant.try_lock_for(LOCK_PATIENCE).is_none() {
            "The tag store"
        } else if self.historian.is_stuck() {
            "The historian"
        } else {
            return Ok(());
        };
        Err(Code::Stalled.because(format!(
            "{stuck} has stopped making progress; check the data folder's disk, and restart the gateway."
        )))
    }

    /// Fails, too, while it is stopping or cannot keep what it is given. A remote database or a
    /// device that is away does not count: samples wait on this disk, and the pages must show the loss.
    pub fn check_ready(&self) -> Result<(), Refusal> {
        self.check_alive()?;
        if self.linger.is_stopping() {
            return Err(
                Code::Stopping.because("The gateway is stopping; try again once it is back.")
            );
        }
        if let Some(fault) = self.historian.fault() {
            let detail = format!("History is not being stored: {fault}.");
            return Err(Code::HistorianUnavailable.because(detail));
        }
        self.upkeep_fault.lock().clone().map_or(Ok(()), Err)
    }
}
