//! The queue of replies that wait to be sent to one page.

use std::mem::discriminant;

use parking_lot::Mutex;
use tagfrag_protocol::{Id, Reply, Value};
use tokio::sync::Notify;

const MAX_BYTES: usize = 4 << 20;
/// The assumed size of a reply, or of one item in a list, apart from its text.
const ITEM_BYTES: usize = 128;

/// The page has fallen too far behind. Dropping one change of a value could leave a control stuck,
/// so the socket is closed instead. The page then fails safe, reconnects and starts from the
/// current values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("This page reads too slowly. Reconnect, and subscribe to fewer tags.")]
pub struct MailboxOverflow;

/// A bounded queue whose sender never waits.
#[derive(Debug, Default)]
pub struct Mailbox {
    state: Mutex<MailboxState>,
    filled: Notify,
}

#[derive(Debug, Default)]
struct MailboxState {
    replies: Vec<Reply>,
    bytes: usize,
    overflowed: bool,
}

impl Mailbox {
    /// Queues a reply. A reply that gives a whole state, such as `Saves` or `Lobby`, replaces an unsent
    /// reply of the same kind and id.
    pub(super) fn push(&self, reply: Reply) {
        let mut state = self.state.lock();
        if let Reply::Saves { .. }
        | Reply::Lobby { .. }
        | Reply::TrackPosition { .. }
        | Reply::Audience { .. } = &reply
        {
            let same =
                |old: &Reply| old.id() == reply.id() && discriminant(old) == discriminant(&reply);
            if let Some(position) = state.replies.iter().rposition(same) {
                state.bytes -= estimated_bytes(&state.replies.remove(position));
            }
        }
        // If replies are already waiting, the reader has been woken and will take this one too.
        let should_wake = state.replies.is_empty() || state.bytes >= MAX_BYTES;
        if state.overflowed || state.bytes >= MAX_BYTES {
            state.overflowed = true;
            state.replies = Vec::new();
        } else {
            state.bytes += estimated_bytes(&reply);
            state.replies.push(reply);
        }
        drop(state);
        if should_wake {
            self.filled.notify_one();
        }
    }

    /// Whether a part of this ghost's way is still waiting.
    pub(super) fn has_unsent_ghost(&self, ghost: Id) -> bool {
        let is_part = |reply: &Reply| matches!(reply, Reply::Ghost { id, .. } if *id == ghost);
        self.state.lock().replies.iter().any(is_part)
    }

    /// Takes all waiting replies, oldest first. The result may be empty.
    pub fn take(&self) -> Result<Vec<Reply>, MailboxOverflow> {
        let mut state = self.state.lock();
        if state.overflowed {
            return Err(MailboxOverflow);
        }
        Ok(std::mem::take(&mut *state).replies)
    }

    /// Waits for at least one reply. It is cancel-safe.
    pub async fn next(&self) -> Result<Vec<Reply>, MailboxOverflow> {
        loop {
            match self.take()? {
                replies if replies.is_empty() => self.filled.notified().await,
                replies => return Ok(replies),
            }
        }
    }
}

/// The approximate size of `reply` in bytes, which counts against [`MAX_BYTES`].
fn estimated_bytes(reply: &Reply) -> usize {
    let text = match reply {
        Reply::Sample {
            sample, problem, ..
        } => match &sample.value {
            Value::Text(text) => text.len(),
            _ => problem.as_ref().map_or(0, String::len),
        },
        Reply::Saves { saves, .. } => {
            let saves = saves.iter();
            saves.map(|save| 2 * ITEM_BYTES + save.label.len()).sum()
        }
        Reply::Lobby { lobby, .. } => serde_json::to_vec(lobby).map_or(0, |json| json.len()),
        Reply::PlayRules {
            reasons, warnings, ..
        } => reasons.iter().chain(warnings).map(String::len).sum(),
        Reply::Watching { view, .. } => view.as_ref().map_or(0, |view| {
            ITEM_BYTES * (view.roster.len() + 4 * view.game.files.len())
        }),
        Reply::Ghost { track, .. } => 10 * track.poses.len(),
        Reply::Plant {
            inputs,
            when_cut_off,
            ..
        } => 4 * (inputs.len() + when_cut_off.as_ref().map_or(0, Vec::len)),
        Reply::Refused { message, .. } => message.len(),
        _ => 0,
    };
    ITEM_BYTES + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mailbox_keeps_every_reply_up_to_its_limit_and_then_stays_overflowed() {
        let mailbox = Mailbox::default();
        let capacity = (MAX_BYTES / ITEM_BYTES) as u32;
        let replies = |count| (0..count).map(|id| Reply::Done { id });
        replies(capacity).for_each(|reply| mailbox.push(reply));
        assert!(mailbox.take().unwrap().into_iter().eq(replies(capacity)));
        replies(capacity + 1).for_each(|reply| mailbox.push(reply));
        assert_eq!(mailbox.take(), Err(MailboxOverflow));
        mailbox.push(Reply::Heartbeat);
        assert_eq!(mailbox.take(), Err(MailboxOverflow));
    }

    #[test]
    fn only_the_newest_list_of_saves_waits() {
        let mailbox = Mailbox::default();
        let list = |id| Reply::Saves {
            id,
            owner: None,
            saves: vec![],
        };
        [1, 2, 1].into_iter().for_each(|id| mailbox.push(list(id)));
        assert_eq!(mailbox.take().unwrap(), [list(2), list(1)]);
    }
}
