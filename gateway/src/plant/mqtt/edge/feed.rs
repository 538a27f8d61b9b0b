//! The published tags as they were at one moment, and every change since.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::Edge;
use super::mirror::{Item, Mirror, News, Touched};
use crate::access::{Action, Caller};
use crate::gateway::Gateway;
use crate::players::PROVIDER;
use crate::tags::{Observed, Property, Subscription, Tag, TagPath};

/// A feed that falls further behind ends, and a birth takes the place of what it missed.
const MAX_WAITING_CHANGES: usize = 1024;

pub(super) struct Feed {
    gateway: Arc<Gateway>,
    caller: Caller,
    subscription: Option<Subscription>,
    changes: mpsc::Receiver<Vec<Touched>>,
    mirror: Mirror,
}

impl Feed {
    pub(super) fn start(gateway: &Arc<Gateway>, edge: &Edge) -> Self {
        let prefixes = [&edge.publish[..], &edge.commands].concat();
        let is_wanted = move |path: &TagPath| {
            path.has_provider(PROVIDER) || prefixes.iter().any(|prefix| prefix.covers(path))
        };
        let (sender, changes) = mpsc::channel(MAX_WAITING_CHANGES);
        let sender = Mutex::new(Some(sender));

        let (mut plant, _) = gateway.plant();
        let tags = plant.store.browse("", None);
        let tags = tags.filter(|tag| is_wanted(&tag.definition().path));
        let mut items: Vec<_> = tags.map(item).collect();
        let subscription = plant.store.observe(move |tags: &[Observed]| {
            let wanted = tags.iter().filter(|(path, _)| is_wanted(path));
            let change: Vec<_> = wanted
                .map(|&(path, tag)| (path.clone(), tag.map(item)))
                .collect();
            if !change.is_empty() {
                sender.lock().take_if(|way| way.try_send(change).is_err());
            }
        });
        drop(plant);

        let caller = edge.caller(gateway);
        items.retain(|item| may_read(gateway, &caller, &item.path));
        Self {
            gateway: gateway.clone(),
            caller,
            subscription: Some(subscription),
            changes,
            mirror: Mirror::new(items),
        }
    }

    pub(super) fn births(&self) -> Vec<News> {
        self.mirror.births()
    }

    /// Nothing once only a new birth can tell the truth. It may be raced in a `select!`.
    pub(super) async fn next(&mut self) -> Option<Vec<News>> {
        let mut change = self.changes.recv().await?;
        change.retain(|(path, _)| may_read(&self.gateway, &self.caller, path));
        self.mirror.apply(change)
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Some(subscription) = self.subscription.take() {
            self.gateway.plant().0.store.unsubscribe(subscription);
        }
    }
}

fn may_read(gateway: &Gateway, caller: &Caller, path: &TagPath) -> bool {
    gateway.access.check(caller, Action::Read(path)).is_ok()
}

fn item(tag: &Tag) -> Item {
    Item {
        path: tag.definition().path.clone(),
        data_type: tag.definition().data_type,
        sample: tag.read(Property::Value).sample,
    }
}
