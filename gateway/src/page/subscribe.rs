//! Feeds a page with tags and expressions.

use tagfrag_protocol::{Id, Reply, Source};

use super::{Session, refused};
use crate::access::Action;
use crate::refusal::{Code, Refusal};
use crate::tags::{Expression, Reading, Reference, Store, Subscription, TagPath};

const MAX_SUBSCRIPTIONS: usize = 2000;
/// Over all pages. Each is evaluated under the tag store's lock at every change of an input.
const MAX_DISTINCT: usize = 100_000;

impl Session {
    pub(super) fn subscribe(&mut self, id: Id, source: Source) -> Result<(), Refusal> {
        self.check(Action::Browse)?;
        let expression: Expression = match source {
            Source::Tag(path) => path.parse::<Reference>()?.into(),
            Source::Expr(text) => text.parse()?,
            Source::Alarms => return self.follow_alarms(id, None),
            Source::AlarmTable { rows } => return self.follow_alarms(id, Some(rows)),
        };
        let inputs = expression.inputs().iter();
        let permit = self.permit(inputs.map(|input| input.path.clone()).collect());

        // Locked before the rights are asked, so that no reload falls between that and the guard.
        let gateway = self.gateway.clone();
        let (mut plant, now) = gateway.plant();
        let store = &mut plant.store;
        self.check_room_to_subscribe(store, id)?;
        permit()?;
        if store.watch_count() >= MAX_DISTINCT && !store.is_watched(&expression) {
            return Err(Code::Full.because(format!(
                "Pages follow {MAX_DISTINCT} different tags and expressions; close some."
            )));
        }
        let subscription = self.watch(store, id, expression, now);
        let mailbox = self.mailbox();
        store.guard(&subscription, move || {
            let tell = |refusal| mailbox.push(refused(id, &refusal));
            permit().map_err(tell).is_ok()
        });
        self.subscriptions.insert(id, subscription);
        Ok(())
    }

    fn follow_alarms(&mut self, id: Id, rows: Option<u32>) -> Result<(), Refusal> {
        let gateway = self.gateway.clone();
        self.check_room_to_subscribe(&gateway.plant().0.store, id)?;
        self.subscribe_to_alarms(id, rows)
    }

    /// Subscriptions that an edit of the project has ended give up their ids and their room.
    fn check_room_to_subscribe(&mut self, store: &Store, id: Id) -> Result<(), Refusal> {
        let alarm_lists = self.alarms.count();
        let is_full = self.subscriptions.len() + alarm_lists >= MAX_SUBSCRIPTIONS;
        if is_full || self.subscriptions.contains_key(&id) {
            self.subscriptions
                .retain(|_, each| store.is_permitted(each));
        }
        let open = self.subscriptions.len() + alarm_lists;
        self.check_room(id, open, MAX_SUBSCRIPTIONS, "subscriptions")
    }

    /// What says, whenever it is asked, whether this page may read `paths`.
    fn permit(&self, paths: Vec<TagPath>) -> impl Fn() -> Result<(), Refusal> + Send + use<> {
        let (access, caller) = (self.gateway.access.clone(), self.caller.clone());
        move || {
            access.check_subscription(&caller, Action::Browse)?;
            let mut reads = paths.iter().map(Action::Read);
            reads.try_for_each(|read| access.check_subscription(&caller, read))
        }
    }

    fn watch(&self, store: &mut Store, id: Id, expression: Expression, now: i64) -> Subscription {
        let mailbox = self.mailbox();
        let listener = move |reading: &Reading| {
            let Reading {
                sample, problem, ..
            } = reading.clone();
            mailbox.push(Reply::Sample {
                id,
                sample,
                problem,
            });
        };
        store.subscribe(expression, listener, now)
    }
}
