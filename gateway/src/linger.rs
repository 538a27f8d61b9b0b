//! Gives pages a moment to save before the gateway stops.

use std::time::Duration;

use tokio::sync::watch;

const MOST: Duration = Duration::from_secs(3);

/// Those who want to be told of a stop.
#[derive(Default)]
pub struct Linger(watch::Sender<bool>);

/// Delays a stop, for a bounded time, until it is dropped.
pub struct Delay(watch::Receiver<bool>);

impl Linger {
    /// One more of them.
    pub fn delay(&self) -> Delay {
        Delay(self.0.subscribe())
    }

    /// Whether a stop has been announced.
    pub fn is_stopping(&self) -> bool {
        *self.0.borrow()
    }

    /// Tells each of them, and waits until none is left or the time is up.
    pub async fn announce_stop(&self) {
        self.0.send_replace(true);
        if tokio::time::timeout(MOST, self.0.closed()).await.is_err() {
            tracing::warn!(
                games = self.0.receiver_count(),
                "Some games did not save in time."
            );
        }
    }
}

impl Delay {
    /// Waits until a stop has been announced, which may have been before this was made.
    pub async fn stopping(&mut self) {
        let _ = self.0.wait_for(|&stopping| stopping).await;
    }
}
