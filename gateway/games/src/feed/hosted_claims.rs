//! Keeps the times from hosted co-op that have yet to be verified, so that a restart loses none.

use super::Feed;

/// A claim past this limit is dropped.
const MAX_CLAIMS: usize = 1024;
pub(super) const STATE_KIND: &str = "claim";

/// A recording's id, and the name of a player who was in its level at the end.
pub(super) type HostedClaim = (String, String);

fn state_key(recording: &str, player: &str) -> String {
    format!("{STATE_KIND}/{recording}/{player}")
}

impl Feed {
    /// Adds a claim, unless it is already waiting.
    pub fn add_hosted_claim(&self, recording: &str, player: &str) {
        let (state, claim) = (&mut *self.state.lock(), (recording.into(), player.into()));
        if state.hosted_claims.len() < MAX_CLAIMS && !state.hosted_claims.contains(&claim) {
            state.log.put_state(state_key(recording, player), &claim);
            state.hosted_claims.push(claim);
        }
    }

    /// Each waiting claim's recording and player.
    pub fn hosted_claims(&self) -> Vec<(String, String)> {
        self.state.lock().hosted_claims.clone()
    }

    /// Removes claims that have been dealt with.
    pub fn remove_hosted_claims(&self, recording: &str, players: &[String]) {
        let state = &mut *self.state.lock();
        (state.hosted_claims).retain(|(id, player)| id != recording || !players.contains(player));
        for player in players {
            state.log.remove_state(state_key(recording, player));
        }
    }
}
