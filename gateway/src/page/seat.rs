//! Handles a page's seats in arenas, and sends the page their lobbies.

use std::sync::Arc;

use tagfrag_access::{Access, Action};
use tagfrag_base::api_error::ApiError;
use tagfrag_games::feed::Reporter;
use tagfrag_games::relay::{SeatHandle, SeatUpdate};
use tagfrag_protocol::{Id, Lobby, Reply, SeatClaim};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{Mailbox, PageSession, error_reply};

const MAX_SEATS: usize = 16;

/// A seat in an arena, and the task that sends its lobby updates to the page.
pub(super) struct ArenaSeat {
    claim: SeatHandle,
    lobby_task: AbortOnDropHandle<()>,
    reporter: Reporter,
}

impl ArenaSeat {
    /// The seat's feed reporter, or `None` once the seat has ended or another page has taken it
    /// over.
    pub(super) fn reporter(&self) -> Option<&Reporter> {
        (!self.claim.is_over()).then_some(&self.reporter)
    }
}

impl PageSession {
    pub(super) async fn claim_seat(&mut self, id: Id, request: &SeatClaim) -> Result<(), ApiError> {
        self.check(Action::Seat)?;
        let over = self.arena_seats.extract_if(|_, seat| seat.claim.is_over());
        for (_, seat) in over.collect::<Vec<_>>() {
            // The ended seat's error must be queued before its id can be reused for another seat.
            let _ = seat.lobby_task.await;
        }
        if let Some(seat) = self.arena_seats.get(&id) {
            seat.claim.update(request);
            return Ok(());
        }
        self.check_can_open(id, self.arena_seats.len(), MAX_SEATS, "seats")?;
        let access = self.gateway.access.clone();
        let (claim, ticket) = self.gateway.relay.claim(&self.caller, request)?;
        if request.ticket.is_none()
            && let Err(error) = access.store_tickets().await
        {
            claim.give_up();
            return Err(error);
        }
        let peer = claim.peer();
        let reporter = self.gateway.feed.seat(&ticket, claim.hosted());
        self.mailbox.push(Reply::Seated { id, ticket, peer });
        let lobby_task = tokio::spawn(forward_lobby_updates(
            claim.updates(),
            access,
            id,
            self.mailbox(),
        ));
        let lobby_task = AbortOnDropHandle::new(lobby_task);
        self.arena_seats.insert(
            id,
            ArenaSeat {
                claim,
                lobby_task,
                reporter,
            },
        );
        Ok(())
    }

    pub(super) async fn give_up_seat(&mut self, id: Id) -> Result<(), ApiError> {
        let Some(ArenaSeat {
            claim, lobby_task, ..
        }) = self.arena_seats.remove(&id)
        else {
            return Ok(());
        };
        // Stop the task first, so that the page gets no error for an end that it asked for.
        drop(lobby_task);
        claim.give_up();
        self.gateway.access.store_tickets().await
    }

    /// Gives up every game and seat, because the page was closed or reloaded and cannot resume. It
    /// does not wait for the disk, because the socket's end could cancel that wait. A seat in a hosted
    /// match stays reserved, since a reload gets it back.
    pub fn give_up_all(&mut self) {
        for (_, seat) in self.hosted_seats.drain().filter(|_| self.evicted) {
            seat.link.leave();
        }
        for id in Vec::from_iter(self.logs.keys().copied()) {
            self.end_log(id);
        }
        self.reporters.drain().for_each(|(_, each)| each.close());
        for (_, seat) in self.arena_seats.drain() {
            seat.claim.give_up();
        }
        let access = self.gateway.access.clone();
        tokio::spawn(async move { access.store_tickets().await });
    }
}

async fn forward_lobby_updates(
    mut news: watch::Receiver<SeatUpdate>,
    access: Arc<Access>,
    id: Id,
    mailbox: Arc<Mailbox>,
) {
    loop {
        let latest = news.borrow_and_update().clone();
        // Store first, so that a crash cannot undo what the page has been told. An error is
        // ignored, because a failed disk must not stop a match.
        let _ = access.store_tickets().await;
        let lobby = match latest {
            Ok(lobby) => Box::new(Lobby::clone(&lobby)),
            Err(cause) => return mailbox.push(error_reply(id, &cause)),
        };
        mailbox.push(Reply::Lobby { id, lobby });
        if news.changed().await.is_err() {
            return;
        }
    }
}
