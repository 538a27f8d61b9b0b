//! The tickets that open a watcher's socket.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::secret::{self, Digest, Secret};
use tagfrag_games::recordings::{GameLog, Participant};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct WatchTickets {
    /// Makes this run's tickets differ from every other's. After a crash a log may be shorter than what a
    /// watcher has, and go on differently.
    salt: OnceLock<Secret>,
    /// By the ticket's hash. A page that reconnects has two grants until its old socket is closed.
    grants: Mutex<HashMap<Digest, Vec<Arc<Grant>>>>,
}

struct Grant {
    log: Arc<GameLog>,
    /// Cancelling this closes the grant's socket.
    socket: Mutex<CancellationToken>,
}

/// One component's right to one log. Dropping it closes the socket that it has opened.
pub(crate) struct WatchTicket {
    tickets: Arc<WatchTickets>,
    text: String,
    grant: Arc<Grant>,
}

impl WatchTickets {
    pub fn issue(
        self: &Arc<Self>,
        watcher: &Participant,
        log: Arc<GameLog>,
    ) -> Result<WatchTicket, ApiError> {
        let fresh = Secret::generate()?;
        let salt = self.salt.get_or_init(|| fresh).reveal();
        // A watcher who has been told of a log's end needs another ticket to fetch the rest of it.
        let (key, id, opening) = (watcher.key(), log.id(), log.opening());
        let text = secret::hex_digest(&format!("{salt} {key} {id} {opening}"));
        let grant = Arc::new(Grant {
            log,
            socket: Mutex::default(),
        });
        let mut grants = self.grants.lock();
        (grants.entry(secret::digest(&text)).or_default()).push(grant.clone());
        Ok(WatchTicket {
            tickets: self.clone(),
            text,
            grant,
        })
    }

    /// Opens a socket, in place of the ticket's earlier one. The token is cancelled when it has to close.
    pub fn connect(
        &self,
        recording: &str,
        ticket: &str,
    ) -> Result<(Arc<GameLog>, CancellationToken), ApiError> {
        let grants = self.grants.lock();
        let grant = grants.get(&secret::digest(ticket)).and_then(|it| it.last());
        let grant = grant.filter(|it| it.log.id() == recording).ok_or_else(|| {
            ErrorCode::BadTicket.because(
                "No page watches this recording with this ticket; send `watch` on the page socket first.",
            )
        })?;
        let closed = CancellationToken::new();
        std::mem::replace(&mut *grant.socket.lock(), closed.clone()).cancel();
        Ok((grant.log.clone(), closed))
    }
}

impl WatchTicket {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn log(&self) -> &Arc<GameLog> {
        &self.grant.log
    }
}

impl Drop for WatchTicket {
    fn drop(&mut self) {
        let (mut grants, key) = (self.tickets.grants.lock(), secret::digest(&self.text));
        let own = grants.entry(key).or_default();
        own.retain(|grant| !Arc::ptr_eq(grant, &self.grant));
        if own.is_empty() {
            grants.remove(&key);
        }
        self.grant.socket.lock().cancel();
    }
}
