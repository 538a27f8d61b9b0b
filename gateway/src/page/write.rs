//! A page's write of a tag.

use tagfrag_protocol::{Id, Reply, Value};

use super::{Session, refused};
use crate::refusal::Refusal;

impl Session {
    /// A device's answer is awaited aside. Otherwise a frozen one would hold up the release of a
    /// key, and the clicks behind it would go out when it woke.
    pub(super) async fn write(&self, id: Id, path: &str, value: Value) -> Result<(), Refusal> {
        let writing = self
            .gateway
            .start_writes(&self.caller, vec![(path, value)])?;
        if !writing.waits_for_a_device() {
            return self.done(id, self.gateway.finish_writes(writing).await);
        }
        let (gateway, mailbox) = (self.gateway.clone(), self.mailbox.clone());
        tokio::spawn(async move {
            mailbox.push(match gateway.finish_writes(writing).await.pop() {
                Some(Err(refusal)) => refused(id, &refusal),
                _ => Reply::Done { id },
            });
        });
        Ok(())
    }
}
