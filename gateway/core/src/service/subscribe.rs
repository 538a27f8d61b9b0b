//! Subscriptions to a tag or an expression, and observers of every change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tagfrag_access::Action;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_protocol::SampleDetails;
use tagfrag_tags::{Expression, ObservedTag, Reading, Subscription, TagPath};

use super::{GuardedTag, TagReader, TagService};

/// The limit over all callers. Each is evaluated under the lock at every change of an input.
const MAX_DISTINCT_SUBSCRIPTIONS: usize = 100_000;
/// The limit on different counts of alarms, over all callers. A change of an alarm updates each count
/// that covers it.
const MAX_ALARM_COUNTS: usize = 5000;

/// Keeps a subscription or an observer going until it is dropped. Dropping it takes the lock, so it
/// must not be dropped in a callback.
#[must_use]
pub struct TagSubscription {
    service: Arc<TagService>,
    subscription: Option<Subscription>,
    is_revoked: Arc<AtomicBool>,
}

impl TagReader {
    /// Calls `on_reading` with the expression's present reading and then with each change. If an edit
    /// of the project takes away the right to read an input, the subscription ends with a call of
    /// `on_revoked`. Both run under the lock.
    pub fn subscribe(
        self,
        expression: Expression,
        on_reading: impl Fn(&Reading) + Send + 'static,
        on_revoked: impl Fn(&ApiError) + Send + 'static,
    ) -> Result<TagSubscription, ApiError> {
        self.start_subscription(expression, false, on_reading, on_revoked)
    }

    /// Like [`subscribe`](Self::subscribe), with the details that a screen needs. A change of those is
    /// a change too.
    pub fn follow(
        self,
        expression: Expression,
        on_reading: impl Fn(&Reading, SampleDetails) + Send + 'static,
        on_revoked: impl Fn(&ApiError) + Send + 'static,
    ) -> Result<TagSubscription, ApiError> {
        let (access, caller) = (self.service.access.clone(), self.caller.clone());
        let tag = expression.only_tag().cloned();
        let player = tag.as_ref().and_then(|tag| self.player_of(tag));
        let add_details = move |reading: &Reading| {
            let details = reading.details.as_deref().cloned().unwrap_or_default();
            let metadata = details.metadata.as_deref().cloned().unwrap_or_default();
            let may_write = |tag| access.check(&caller, Action::Write(tag)).is_ok();
            let details = SampleDetails {
                unit: metadata.unit,
                description: metadata.description,
                min: metadata.min,
                max: metadata.max,
                writable: details.is_writable && tag.as_ref().is_some_and(may_write),
                alarm: details.alarm.map(|(_, alarm)| alarm),
                upcoming: reading.upcoming.as_ref().map(|next| next.1.clone()),
                player: player.clone(),
            };
            on_reading(reading, details);
        };
        self.start_subscription(expression, true, add_details, on_revoked)
    }

    /// The player in whose folder the tag at `path` is, if it is in a player's folder.
    pub fn player_of(&self, path: &TagPath) -> Option<String> {
        let (state, _) = self.service.lock();
        state.players.settings().player_of(path).map(String::from)
    }

    fn start_subscription(
        self,
        expression: Expression,
        has_details: bool,
        on_reading: impl Fn(&Reading) + Send + 'static,
        on_revoked: impl Fn(&ApiError) + Send + 'static,
    ) -> Result<TagSubscription, ApiError> {
        let Self { service, caller } = self;
        let expression = expression.for_subscriber(service.access.visibility(&caller), has_details);
        let inputs = expression.inputs().iter();
        let inputs: Vec<TagPath> = inputs.map(|input| input.path.clone()).collect();
        let access = service.access.clone();
        let check_rights = move || {
            access.check_subscription(&caller, Action::Browse)?;
            let mut reads = inputs.iter().map(Action::Read);
            reads.try_for_each(|read| access.check_subscription(&caller, read))
        };

        // The rights are checked under the lock, so that no reload falls between that and the guard.
        let (mut state, now) = service.lock();
        let store = &mut state.store;
        check_rights()?;
        if store.watch_count() >= MAX_DISTINCT_SUBSCRIPTIONS && !store.is_watched(&expression) {
            return Err(ErrorCode::Full.because(format!(
                "Pages follow {MAX_DISTINCT_SUBSCRIPTIONS} different tags and expressions; close some."
            )));
        }
        let adds_counts = expression.counts_alarms() && !store.is_watched(&expression);
        if adds_counts && store.counter_count() >= MAX_ALARM_COUNTS {
            return Err(ErrorCode::Full.because(format!(
                "The gateway keeps {MAX_ALARM_COUNTS} different counts of alarms; close some pages."
            )));
        }
        let subscription = store.subscribe(expression, on_reading, now);
        let is_revoked = Arc::<AtomicBool>::default();
        let revoked = is_revoked.clone();
        store.guard(&subscription, move || {
            let Err(error) = check_rights() else {
                return true;
            };
            revoked.store(true, Ordering::SeqCst);
            on_revoked(&error);
            false
        });
        drop(state);
        Ok(TagSubscription {
            service,
            subscription: Some(subscription),
            is_revoked,
        })
    }
}

impl TagService {
    /// Calls `observer` under the lock with the tags that each change defined, removed or updated. It
    /// is for a server that has many callers, and opens each tag for those who watch it.
    pub fn observe(
        self: &Arc<Self>,
        observer: impl Fn(&mut dyn Iterator<Item = GuardedTag>) + Send + 'static,
    ) -> TagSubscription {
        let access = self.access.clone();
        let subscription = self.lock().0.store.observe(move |changed: &[ObservedTag]| {
            let access = &*access;
            observer(
                &mut changed
                    .iter()
                    .map(|&(path, tag)| GuardedTag { access, path, tag }),
            );
        });
        TagSubscription::of_observer(self, subscription)
    }

    /// How many different tags and expressions are subscribed to.
    pub fn subscription_count(&self) -> usize {
        self.lock().0.store.watch_count()
    }
}

impl TagSubscription {
    pub(super) fn of_observer(service: &Arc<TagService>, subscription: Subscription) -> Self {
        Self {
            service: service.clone(),
            subscription: Some(subscription),
            is_revoked: Arc::default(),
        }
    }

    /// Whether an edit of the project has ended it.
    pub fn is_revoked(&self) -> bool {
        self.is_revoked.load(Ordering::SeqCst)
    }
}

impl Drop for TagSubscription {
    fn drop(&mut self) {
        if let Some(subscription) = self.subscription.take() {
            self.service.lock().0.store.unsubscribe(subscription);
        }
    }
}
