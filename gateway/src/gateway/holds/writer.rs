//! The connections that write tags, as the holders of what they set.

use std::sync::Arc;
use std::time::Duration;

use super::Holds;
use crate::gateway::Gateway;

/// How long a momentary tag stays set when its writer has no connection that could be watched.
const UNWATCHED_LEASE: Duration = Duration::from_secs(10);
/// How long a hold button stays down without a renewal. A browser answers pings even for a page
/// that has hung, so an open socket proves too little.
pub(super) const BUTTON_LEASE: Duration = Duration::from_secs(5);

/// A connection that writes tags. Dropping it releases what it holds.
pub struct Writer {
    pub(super) id: u64,
    holds: Arc<Holds>,
}

/// Who holds the tags that a write sets, and for how long.
#[derive(Clone, Copy)]
pub struct WriteSource {
    pub(super) writer: u64,
    pub(super) lease: Option<Duration>,
    pub(super) is_button: bool,
}

impl WriteSource {
    /// An HTTP request. All of them count as one writer, whose id no [`Writer`] has.
    pub const REQUEST: Self = Self {
        writer: 0,
        lease: Some(UNWATCHED_LEASE),
        is_button: false,
    };
}

impl Gateway {
    /// A writer for a new connection.
    pub fn writer(&self) -> Writer {
        Writer {
            id: self.holds.next_serial(),
            holds: self.holds.clone(),
        }
    }
}

impl Writer {
    /// For a write that holds a momentary tag as long as this connection lasts.
    pub fn source(&self) -> WriteSource {
        WriteSource {
            writer: self.id,
            lease: None,
            is_button: false,
        }
    }

    /// For a write that this connection only passes on, from somebody who cannot be watched.
    pub fn forwarded(&self) -> WriteSource {
        WriteSource {
            lease: Some(UNWATCHED_LEASE),
            ..self.source()
        }
    }

    /// For the press of a hold button, which holds any tag.
    pub fn button(&self) -> WriteSource {
        WriteSource {
            writer: self.id,
            lease: Some(BUTTON_LEASE),
            is_button: true,
        }
    }

    /// Lets go of everything that it holds.
    pub fn release(&self) {
        self.holds.remove_writer(self.id);
    }

    /// Lets go of everything that it holds after `grace`, even if it is dropped sooner.
    pub fn release_after(&self, grace: Duration) {
        self.holds.detach_writer(self.id, grace);
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.release();
    }
}
