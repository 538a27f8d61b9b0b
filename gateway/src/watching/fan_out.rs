//! Wakes all the sockets of one log together, about every second tic.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tagfrag_games::recordings::GameLog;
use tokio::sync::watch;

/// Sending every tic by itself would double the cost of a watcher.
const SEND_INTERVAL: Duration = Duration::from_millis(50);
/// A game that stands still wakes its sockets this long after that interval, for a heartbeat.
const HEARTBEAT_AFTER: Duration = Duration::from_millis(700);

/// The sender of each log that has sockets, by the log's address. Its task holds the log, so no other
/// can get that address.
#[derive(Clone, Default)]
pub(crate) struct FanOuts(Arc<Mutex<HashMap<usize, watch::Sender<()>>>>);

impl FanOuts {
    /// Is told when `log` has grown or ended, and at least once a second. Call it on the watchers' thread.
    pub fn subscribe(&self, log: &Arc<GameLog>) -> watch::Receiver<()> {
        let mut senders = self.0.lock();
        let sender = senders.entry(Arc::as_ptr(log).addr()).or_insert_with(|| {
            let sender = watch::Sender::default();
            tokio::spawn(self.clone().run(log.clone(), sender.clone()));
            sender
        });
        sender.subscribe()
    }

    async fn run(self, log: Arc<GameLog>, sockets: watch::Sender<()>) {
        let mut progress = log.follow();
        // The log may have grown between a socket's first look and this subscription.
        progress.mark_changed();
        loop {
            let _ = tokio::time::timeout(HEARTBEAT_AFTER, progress.changed()).await;
            if sockets.send(()).is_err() {
                let mut senders = self.0.lock();
                if sockets.is_closed() {
                    senders.remove(&Arc::as_ptr(&log).addr());
                    return;
                }
            }
            tokio::time::sleep(SEND_INTERVAL).await;
        }
    }
}
