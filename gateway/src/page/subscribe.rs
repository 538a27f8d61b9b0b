//! Feeds a page with tags, expressions and alarms.

use tagfrag_protocol::{Id, Reply, Source};

use super::{Session, refused};
use crate::access::Action;
use crate::refusal::{Code, Refusal};
use crate::tags::{Expression, ListedAlarm, Reading, Reference, Store, Subscription, TagPath};

const MAX_SUBSCRIPTIONS: usize = 2000;
/// Each copies the whole list at every change, under the plant's lock.
const MAX_ALARM_LISTS: usize = 32;
/// Over all pages. Each is evaluated under that lock at every change of an input.
const MAX_DISTINCT: usize = 100_000;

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
            Some(new) if store.watch_count() >= MAX_DISTINCT && !store.is_watched(&new) => {
                return Err(Code::Full.because(format!(
                    "Pages follow {MAX_DISTINCT} different tags and expressions; close some."
                )));
            }
            Some(expression) => self.watch(store, id, expression, now),
            None => {
                let lists = self.subscriptions.values().filter(|it| it.is_to_alarms());
                self.check_room(id, lists.count(), MAX_ALARM_LISTS, "alarm lists")?;
                self.watch_alarms(store, id)
            }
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
