//! The gateway's own recurring work.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Gateway, Plant};
use crate::players::Roster;
use crate::refusal::Refusal;
use crate::system::{self, Health, Values};
use crate::tags::Change;

const TIDY_INTERVAL: Duration = Duration::from_secs(1);
const HEALTH_INTERVAL: Duration = Duration::from_millis(500);

impl Gateway {
    /// Runs the timers, feeds the `[System]` tags, stores events and clears away what has expired,
    /// for as long as it is polled.
    pub async fn keep_up(self: Arc<Self>) {
        tokio::join!(
            self.keep_time(),
            self.keep_alarms_published(),
            self.keep_reporting(),
            self.keep_tidy(),
            self.keep_releasing(),
            self.feed.keep_up(&self.historian)
        );
    }

    async fn keep_reporting(&self) {
        loop {
            tokio::time::sleep(HEALTH_INTERVAL).await;
            self.publish(system::health(self.health()));
        }
    }

    /// What the `[System]` tags and the metrics measure.
    pub fn health(&self) -> Health {
        let players = self.plant().0.players.online();
        Health {
            historian: self.historian.status(),
            pages: self.open_pages.load(Ordering::Relaxed),
            players,
            arenas: self.relay.arena_count(),
        }
    }

    pub(crate) fn publish(&self, set: Values) {
        let change = Change {
            set,
            ..Change::default()
        };
        let (mut plant, now) = self.plant();
        plant.store.apply(change, now);
    }

    async fn keep_tidy(self: &Arc<Self>) {
        loop {
            tokio::time::sleep(TIDY_INTERVAL).await;
            let gateway = self.clone();
            let round = tokio::task::spawn_blocking(move || gateway.tidy()).await;
            let fault = round.ok().and_then(Result::err);
            let last = std::mem::replace(&mut *self.upkeep_fault.lock(), fault.clone());
            if let Some(fault) = fault.filter(|fault| last.as_ref() != Some(fault)) {
                tracing::error!(code = fault.code.name(), "{fault}");
            }
        }
    }

    /// Clears away expired tickets, tokens and guests, players' folders and saves whose owner is gone.
    fn tidy(&self) -> Result<(), Refusal> {
        let roster = Roster::new(self.access.users()?);
        let timeline = self.historian.timeline();
        {
            let (mut plant, now) = self.plant();
            if plant.is_absence_review_due() {
                plant.review_absent_alarms(now);
            }
            plant.review_absent_values(&roster, now);
            let Plant { store, players, .. } = &mut *plant;
            players.expire(store, &roster, &timeline, now);
        }
        let expired = self.access.sweep_expired(&timeline);
        let savers = self.saves.owners();
        let expired = expired.and(savers.and_then(|it| self.access.expire_guests(&timeline, &it)));
        let tickets = self.access.save_tickets().and(self.access.sweep_guests());
        expired.and(tickets).and(self.saves.sweep(&self.access))
    }
}
