//! The gateway's own recurring work.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tagfrag_base::api_error::ApiError;
use tagfrag_core::system::Activity;

use super::Gateway;

const CLEANUP_INTERVAL: Duration = Duration::from_secs(1);
const HEALTH_INTERVAL: Duration = Duration::from_millis(500);

impl Gateway {
    /// Runs the tag service, feeds the `[System]` tags, stores game events and removes what has expired.
    /// It runs until it is dropped.
    pub async fn run_background_tasks(self: Arc<Self>) {
        tokio::join!(
            self.tags.run(),
            self.run_health_reports(),
            self.run_cleanup(),
            self.matches.run_maintenance(),
            self.replays.run_verifier(),
            self.feed.run(&self.historian)
        );
    }

    /// Counts the open pages and the arenas.
    pub(crate) fn activity(&self) -> Activity {
        Activity {
            pages: self.open_pages.load(Ordering::Relaxed),
            arenas: self.relay.arena_count() + self.matches.count(),
        }
    }

    async fn run_health_reports(&self) {
        loop {
            tokio::time::sleep(HEALTH_INTERVAL).await;
            self.tags.publish_health(self.activity());
        }
    }

    async fn run_cleanup(self: &Arc<Self>) {
        loop {
            tokio::time::sleep(CLEANUP_INTERVAL).await;
            let gateway = self.clone();
            let result = tokio::task::spawn_blocking(move || gateway.remove_expired()).await;
            let error = result.ok().and_then(Result::err);
            let previous = std::mem::replace(&mut *self.housekeeping_error.lock(), error.clone());
            if let Some(error) = error.filter(|error| previous.as_ref() != Some(error)) {
                tracing::error!(code = error.code.name(), "{error}");
            }
        }
    }

    /// Removes expired tickets, tokens, guests and players' folders, and saves whose owner is gone.
    fn remove_expired(&self) -> Result<(), ApiError> {
        let timeline = self.historian.timeline();
        self.tags.expire_players(&timeline)?;
        let expired = self.access.delete_expired(&timeline);
        let savers = self.saves.owners();
        let expired = expired.and(savers.and_then(|it| self.access.expire_guests(&timeline, &it)));
        let tickets = self.access.save_tickets().and(self.access.refresh_guests());
        expired.and(tickets).and(self.saves.sweep(&self.access))
    }
}
