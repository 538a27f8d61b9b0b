//! What operators do: write tags, and acknowledge and shelve alarms.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tagfrag_protocol::Value;

use super::Gateway;
use crate::access::{Action, Caller};
use crate::historian::Mark;
use crate::plant::Pending;
use crate::refusal::{Code, Refusal, check_count, quote};
use crate::tags::Response;

/// The most writes or alarm ids in one request.
const MAX_BATCH: usize = 1000;
const MAX_SHELVE_SECONDS: u32 = 7 * 24 * 3600;

/// What became of each item of a request, in the request's order.
pub type Outcomes = Vec<Result<(), Refusal>>;

/// Writes that have been made or sent, and not answered.
pub struct Writing {
    mark: Mark,
    started: Vec<Result<(bool, Option<Pending>), Refusal>>,
}

/// Acknowledgements or shelvings that have taken effect, and are not answered.
pub struct Responding {
    mark: Mark,
    results: Vec<Result<bool, Refusal>>,
}

impl Writing {
    /// Whether any has gone to a device.
    pub fn waits_for_a_device(&self) -> bool {
        (self.started.iter()).any(|each| matches!(each, Ok((_, Some(_)))))
    }
}

impl Gateway {
    /// Makes each write in turn. Returns once any history, retained value or alarm that they
    /// touched is on the disk, and any device has answered.
    pub async fn write(
        &self,
        caller: &Caller,
        writes: Vec<(&str, Value)>,
    ) -> Result<Outcomes, Refusal> {
        let writing = self.start_writes(caller, writes)?;
        Ok(self.finish_writes(writing).await)
    }

    /// Makes or sends each write now, so that none waits behind a device and goes out later.
    pub fn start_writes(
        &self,
        caller: &Caller,
        writes: Vec<(&str, Value)>,
    ) -> Result<Writing, Refusal> {
        check_count(writes.len(), MAX_BATCH, "writes")?;
        let mark = self.historian.mark();
        let start = |(path, value)| self.start_write(caller, path, value);
        let started = writes.into_iter().map(start).collect();
        Ok(Writing { mark, started })
    }

    /// Waits for the devices and the disk.
    pub async fn finish_writes(&self, writing: Writing) -> Outcomes {
        let mut results = Vec::with_capacity(writing.started.len());
        for started in writing.started {
            results.push(match started {
                Ok((must_store, None)) => Ok(must_store),
                Ok((_, Some(sent))) => sent.outcome().await.map(|()| false),
                Err(refusal) => Err(refusal),
            });
        }
        self.confirm(writing.mark, results).await
    }

    /// Says whether the answer must wait for the disk, or for a device.
    fn start_write(
        &self,
        caller: &Caller,
        path: &str,
        value: Value,
    ) -> Result<(bool, Option<Pending>), Refusal> {
        let path = path.parse()?;
        let (mut plant, now) = self.plant();
        self.access.check(caller, Action::Write(&path))?;
        let value = plant.store.admit(&path, value)?;
        let sent = plant.devices.write(&path, &value).transpose()?;
        let must_store = plant.store.write(&path, value, &caller.signature(), now)?;
        Ok((must_store, sent))
    }

    /// Acknowledges the activations with these ids as one change.
    pub async fn acknowledge(
        self: &Arc<Self>,
        caller: &Caller,
        ids: &[String],
    ) -> Result<Responding, Refusal> {
        self.respond(caller, ids, Response::Acknowledge).await
    }

    /// Shelves the alarms of these activations, or with 0 `seconds` brings them back, as one change.
    pub async fn shelve(
        self: &Arc<Self>,
        caller: &Caller,
        ids: &[String],
        seconds: u32,
    ) -> Result<Responding, Refusal> {
        if seconds > MAX_SHELVE_SECONDS {
            return Err(Code::BadValue.because(format!(
                "An alarm may be shelved for {MAX_SHELVE_SECONDS} seconds (7 days); shorten \
                 `seconds`, or set `enabled = false` on it in the project."
            )));
        }
        let response = Response::Shelve(i64::from(seconds) * 1000);
        self.respond(caller, ids, response).await
    }

    /// Waits until the acknowledgements or shelvings are on the disk.
    pub async fn finish_responses(&self, responding: Responding) -> Outcomes {
        self.confirm(responding.mark, responding.results).await
    }

    async fn respond(
        self: &Arc<Self>,
        caller: &Caller,
        ids: &[String],
        response: Response,
    ) -> Result<Responding, Refusal> {
        self.access.check(caller, Action::Browse)?;
        check_count(ids.len(), MAX_BATCH, "alarm ids")?;
        let snapshot = self.alarms().await;
        let wanted: HashSet<_> = ids.iter().collect();
        let listed = snapshot.list.iter();
        let found = listed.filter(|each| wanted.contains(&each.alarm.id));
        let sources = found.map(|each| (each.alarm.id.as_str(), &each.source));
        let sources: HashMap<_, _> = sources.collect();

        let mark = self.historian.mark();
        let (mut plant, now) = self.plant();
        let permit = |id| {
            let (&id, &source) = sources.get_key_value(id).ok_or_else(|| no_alarm(id))?;
            let action = match response {
                Response::Acknowledge => Action::Acknowledge(source),
                Response::Shelve(_) => Action::Shelve(source),
            };
            self.access.check(caller, action)?;
            Ok((source, id))
        };
        let permits: Vec<Result<_, Refusal>> = ids.iter().map(String::as_str).map(permit).collect();
        let permitted: Vec<_> = permits.iter().flatten().copied().collect();
        let user = caller.signature();
        plant.store.respond(&permitted, response, &user, now);
        let outcome = |permit: Result<_, _>| permit.map(|_| true);
        let results = permits.into_iter().map(outcome).collect();
        Ok(Responding { mark, results })
    }

    /// Waits for the disk if any of `results` says that it must.
    async fn confirm(&self, mark: Mark, results: Vec<Result<bool, Refusal>>) -> Outcomes {
        let mut stored = Ok(());
        if results.contains(&Ok(true)) {
            stored = self.historian.stored(mark).await.map_err(|error| {
                Code::NotStored.because(format!("It took effect, but is not stored: {error}."))
            });
        }
        let outcome = |result: Result<_, _>| if result? { stored.clone() } else { Ok(()) };
        results.into_iter().map(outcome).collect()
    }
}

fn no_alarm(id: &str) -> Refusal {
    Code::AlarmNotFound.because(format!(
        "No listed alarm has the id {}; it may have finished, so read the list again.",
        quote(id)
    ))
}
