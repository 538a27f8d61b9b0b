//! Feeds a page with tags, expressions and alarms.

use tagfrag_protocol::{Id, Reply, Source};

use super::{Session, refused};
use crate::access::Action;
use crate::refusal::Refusal;
use crate::tags::{Expression, ListedAlarm, Reading, Reference, Store, Subscription, TagPath};

const MAX_SUBSCRIPTIONS: usize = 2000;

impl Session {
    pub(super) fn subscribe(&mut self, id: Id, source: Source) -> Result<(), Refusal> {
        self.check(Action::Browse)?;
        let expression: Option<Expression> = match source {
            Source::Tag(path) => Some(path.parse::<Reference>()?.into()),
            Source::Expr(text) => Some(text.parse()?),
            Source::Alarms => None,
        };
        let inputs = expression.iter().flat_map(Expression::inputs);
        let permit = self.permit(inputs.map(|input| input.path.clone()).collect());

        // Locked before the rights are asked, so that no reload falls between that and the guard.
        let gateway = self.gateway.clone();
        let (mut plant, now) = gateway.plant();
        let store = &mut plant.store;
        if self.subscriptions.contains_key(&id) || self.subscriptions.len() >= MAX_SUBSCRIPTIONS {
            self.subscriptions
                .retain(|_, each| store.is_permitted(each));
        }
        let open = self.subscriptions.len();
        self.check_room(id, open, MAX_SUBSCRIPTIONS, "subscriptions")?;
        permit()?;
        let subscription = match expression {
            Some(expression) => self.watch(store, id, expression, now),
            None => self.watch_alarms(store, id),
        };
        let mailbox = self.mailbox();
        store.guard(&subscription, move || {
            let tell = |refusal| mailbox.push(refused(id, &refusal));
            permit().map_err(tell).is_ok()
        });
        self.subscriptions.insert(id, subscription);
        Ok(())
    }

    /// What says, whenever it is asked, whether this page may read `paths`.
    fn permit(&self, paths: Vec<TagPath>) -> impl Fn() -> Result<(), Refusal> + Send + use<> {
        let (access, caller) = (self.gateway.access.clone(), self.caller.clone());
        move || {
            access.check(&caller, Action::Browse)?;
            let mut reads = paths.iter().map(Action::Read);
            reads.try_for_each(|read| access.check(&caller, read))
        }
    }

    fn watch(&self, store: &mut Store, id: Id, expression: Expression, now: i64) -> Subscription {
        let mailbox = self.mailbox();
        let listener = move |reading: &Reading| {
            let Reading { sample, problem } = reading.clone();
            mailbox.push(Reply::Sample {
                id,
                sample,
                problem,
            });
        };
        store.subscribe(expression, listener, now)
    }

    fn watch_alarms(&self, store: &mut Store, id: Id) -> Subscription {
        let mailbox = self.mailbox();
        let (access, caller) = (self.gateway.access.clone(), self.caller.clone());
        store.subscribe_to_alarms(move |all: &[ListedAlarm]| {
            let alarms = access.visible(&caller, all);
            mailbox.push(Reply::Alarms { id, alarms });
        })
    }
}
