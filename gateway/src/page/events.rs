//! Passes a page's game events and positions on to the feed.

use tagfrag_access::Action;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::rate_limiter::Rate;
use tagfrag_games::feed::CheckedEvent;
use tagfrag_protocol::{EventReport, Id, Reply};

use super::PageSession;
use super::player::from_the_referee;

/// The rate limit for a whole page. Its burst is large enough for all the events that a player can
/// have queued during an outage.
pub(super) const RATE: Rate = Rate {
    frames: 200,
    bytes: 256 << 10,
};

impl PageSession {
    pub(super) fn on_game_event(&mut self, report: EventReport) -> Result<(), ApiError> {
        let (id, number) = (report.id, report.number);
        let reporter = match self.arena_seats.get(&id) {
            Some(seat) => {
                self.check(Action::Seat)?;
                seat.reporter()
            }
            None if self.backlogs.contains_key(&id) => {
                self.check(Action::Play)?;
                self.backlogs.get(&id)
            }
            None => {
                self.publish_stats(id, Vec::new())?;
                self.reporters.get(&id).map(|reporter| &**reporter)
            }
        };
        // The seat has ended, and the page has already been told why.
        let Some(reporter) = reporter else {
            return Ok(());
        };
        let now = std::time::Instant::now();
        let outcome = if self.event_limiter.allow(report.size(), now) {
            let report = CheckedEvent::new(report, |tags, expressions| {
                self.gateway.tags.explain_pause(tags, expressions)
            });
            let is_allowed = |event: &CheckedEvent| {
                event.is_about_a_pause() || !self.hosted_seats.contains_key(&id)
            };
            let report = report.and_then(|event| {
                is_allowed(&event)
                    .then_some(event)
                    .ok_or_else(from_the_referee)
            });
            let mailbox = self.mailbox();
            let acknowledge = move || mailbox.push(Reply::EventAck { id, number });
            reporter.report(number, report, acknowledge)
        } else {
            let Rate { frames, bytes } = RATE;
            let detail = format!("Send at most {frames} reports and {bytes} bytes a second.");
            Err(ErrorCode::RateExceeded.because(detail))
        };
        if let Err(ApiError { code, detail }) = outcome {
            // Close the backlog. Otherwise the acknowledgement of a later event would also confirm
            // this one, which was not stored.
            if matches!(code, ErrorCode::RateExceeded | ErrorCode::Full)
                && self.backlogs.remove(&id).is_some()
            {
                return Err(code.because(detail));
            }
            self.discard(code, &format!("Report {number} of id {id}"), &detail);
        }
        Ok(())
    }

    pub(super) fn on_position(&self, id: Id, values: Vec<i32>) -> Result<(), ApiError> {
        self.check(Action::Play)?;
        if self.hosted_seats.contains_key(&id) {
            return Err(from_the_referee());
        } else if let Some(plant) = self.plants.get(&id) {
            plant.set_position(&values);
            return Ok(());
        }
        let reporter = self.reporters.get(&id);
        let reporter = reporter.ok_or_else(|| super::player::not_joined(id))?;
        match values.try_into() {
            Ok(words) => reporter.position(words),
            Err(_) => {
                let what = format!("The position of id {id}");
                self.discard(
                    ErrorCode::BadValue,
                    &what,
                    "A position must have seven numbers.",
                );
            }
        }
        Ok(())
    }

    /// Reports a discarded message under id 0, because an error under the message's own id would
    /// end the player's telemetry or seat.
    fn discard(&self, code: ErrorCode, what: &str, why: &str) {
        self.send_error(0, &code.because(format!("{what} was discarded. {why}")));
    }
}
