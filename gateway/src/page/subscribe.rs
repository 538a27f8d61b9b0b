//! Feeds a page with tags, expressions and alarms.

use tagfrag_protocol::{Id, Reply, Source};

use super::Session;
use crate::access::Action;
use crate::refusal::Refusal;
use crate::tags::{Expression, ListedAlarm, Reading, Reference, Subscription};

const MAX_SUBSCRIPTIONS: usize = 2000;

impl Session {
    pub(super) fn subscribe(&mut self, id: Id, source: Source) -> Result<(), Refusal> {
        self.check(Action::Browse)?;
        let open = self.subscriptions.len();
        self.check_room(id, open, MAX_SUBSCRIPTIONS, "subscriptions")?;
        let subscription = match source {
            Source::Tag(path) => self.watch(id, path.parse::<Reference>()?.into())?,
            Source::Expr(text) => self.watch(id, text.parse()?)?,
            Source::Alarms => self.watch_alarms(id),
        };
        self.subscriptions.insert(id, subscription);
        Ok(())
    }

    fn watch(&self, id: Id, expression: Expression) -> Result<Subscription, Refusal> {
        for input in expression.inputs() {
            self.check(Action::Read(&input.path))?;
        }
        let mailbox = self.mailbox();
        let listener = move |reading: &Reading| {
            let Reading { sample, problem } = reading.clone();
            mailbox.push(Reply::Sample {
                id,
                sample,
                problem,
            });
        };
        let (mut plant, now) = self.gateway.plant();
        Ok(plant.store.subscribe(expression, listener, now))
    }

    fn watch_alarms(&self, id: Id) -> Subscription {
        let mailbox = self.mailbox();
        let (access, caller) = (self.gateway.access.clone(), self.caller.clone());
        let listener = move |all: &[ListedAlarm]| {
            let alarms = access.visible(&caller, all);
            mailbox.push(Reply::Alarms { id, alarms });
        };
        self.gateway.plant().0.store.subscribe_to_alarms(listener)
    }
}
