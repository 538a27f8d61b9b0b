//! A link's account of itself, in `[System]Links` and in the log.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::gateway::Gateway;
use crate::system::{self, Service, Values};

/// Within this, a link logs no line twice, and only so many in all.
const LOG_PERIOD: Duration = Duration::from_secs(60);
const MAX_LINES_PER_PERIOD: usize = 20;

/// Where a link stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// A service with no flag.
    Off,
    /// On its first try.
    Connecting,
    /// Working.
    Connected,
    /// A server that takes clients.
    Listening,
    /// Up, and held back until its primary host is.
    Waiting,
    /// Down, and trying again.
    Reconnecting,
}

impl State {
    /// What its tags show for the link `name`.
    pub fn values(self, name: &str) -> Values {
        let word = format!("{self:?}").to_lowercase();
        let is_up = matches!(self, Self::Connected | Self::Listening);
        system::link_state(name, &word, is_up)
    }
}

/// Tells of one link.
pub struct Status {
    gateway: Arc<Gateway>,
    name: String,
    logged: Mutex<Vec<(Instant, String)>>,
}

impl Status {
    /// For a service.
    pub fn of(service: Service, gateway: Arc<Gateway>) -> Self {
        Self::new(service.name(), gateway)
    }

    pub(super) fn new(name: &str, gateway: Arc<Gateway>) -> Self {
        Self {
            gateway,
            name: name.to_owned(),
            logged: Mutex::default(),
        }
    }

    /// Shows a state. The last error stays.
    pub fn set(&self, state: State) {
        self.gateway.publish(self.note(state));
    }

    /// Shows that the link is down, and why.
    pub fn down(&self, error: &str) {
        self.gateway.publish(self.note_loss(error));
    }

    /// Shows an error that leaves the link up.
    pub fn complain(&self, error: &str) {
        self.gateway.publish(self.note_error(error));
    }

    fn is_news(&self, line: &str) -> bool {
        let mut logged = self.logged.lock();
        logged.retain(|(at, _)| at.elapsed() < LOG_PERIOD);
        let is_news =
            logged.len() < MAX_LINES_PER_PERIOD && logged.iter().all(|(_, old)| old != line);
        logged.extend(is_news.then(|| (Instant::now(), line.to_owned())));
        is_news
    }

    pub(super) fn note(&self, state: State) -> Values {
        if state == State::Connected && self.is_news("connected") {
            tracing::info!(link = self.name, "The link is connected.");
        }
        state.values(&self.name)
    }

    pub(super) fn note_loss(&self, error: &str) -> Values {
        [self.note(State::Reconnecting), self.note_error(error)].concat()
    }

    pub(super) fn note_error(&self, error: &str) -> Values {
        // A peer's own words must not start a line of the log.
        let error = error.replace(char::is_control, " ");
        if self.is_news(&error) {
            tracing::warn!(link = self.name, "{error}");
        }
        system::link_error(&self.name, &error)
    }
}
