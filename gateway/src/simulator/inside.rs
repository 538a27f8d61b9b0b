//! A page's sockets without the network, for players that the gateway runs itself.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use tagfrag_protocol::PlannedFile;
use tungstenite::Message;

use super::wire::{Door, Ear};
use crate::access::Caller;
use crate::assets;
use crate::gateway::Gateway;
use crate::page::Session;
use crate::refusal::Refusal;
use crate::tickets::Scope;

/// How soon a player notices that its caller's login or token has ended.
const CONFIRM_INTERVAL: Duration = Duration::from_millis(500);

/// Serves one connection to its end.
pub(super) async fn carry(
    gateway: &Arc<Gateway>,
    caller: &Caller,
    door: &Door,
    ear: &Ear,
) -> Result<(), String> {
    match door {
        Door::Page => converse(Session::new(gateway.clone(), caller.clone()), ear).await,
        Door::Relay { arena, ticket } => {
            let end = relay(gateway, arena, ticket, ear).await;
            end.map_err(|refusal| refusal.detail)
        }
    }
}

async fn converse(mut session: Session, ear: &Ear) -> Result<(), String> {
    let (mailbox, mut outgoing) = (session.mailbox(), ear.up().await);
    let mut confirmations = tokio::time::interval(CONFIRM_INTERVAL);
    loop {
        tokio::select! {
            request = outgoing.recv() => match request {
                Some(request) => _ = session.receive(&request.into_data()).await,
                None => return Ok(()),
            },
            replies = mailbox.next() => {
                let text = serde_json::to_string(&replies.map_err(|error| error.to_string())?);
                ear.frame(Message::text(text.map_err(|error| error.to_string())?)).await;
            }
            // A failure is a refusal in the mailbox, at which the player leaves.
            _ = confirmations.tick() => if session.confirm().is_ok() {
                session.heard();
            },
        }
    }
}

async fn relay(gateway: &Gateway, arena: &str, ticket: &str, ear: &Ear) -> Result<(), Refusal> {
    let link = gateway.relay.link(&arena.parse()?, ticket)?;
    let mut outgoing = ear.up().await;
    loop {
        tokio::select! {
            frame = outgoing.recv() => match frame {
                Some(frame) => _ = link.forward(&frame.into_data()),
                None => return Ok(()),
            },
            frames = link.outbox().next() => for frame in frames.iter() {
                ear.frame(Message::binary(frame.to_vec())).await;
            },
            cause = link.outbox().closed() => return Err(cause.clone()),
        }
    }
}

pub(super) fn fetch(
    gateway: &Gateway,
    file: &PlannedFile,
    ticket: Option<&str>,
) -> Result<Vec<u8>, String> {
    if let Some(asset) = assets::ALL.iter().find(|it| it.sha256 == file.sha256) {
        return Ok(asset.bytes.into());
    }
    let admitted = gateway.access.check_ticket(ticket, Scope::Wads);
    let blob = admitted.and_then(|()| gateway.wads.file(&file.name));
    let (blob, mut bytes) = (blob.map_err(|refusal| refusal.detail)?, Vec::new());
    let read = (blob.open()).and_then(|it| it.take(file.size.into()).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| error.to_string())
}
