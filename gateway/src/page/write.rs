//! A page's write of a tag.

use tagfrag_protocol::{Id, Reply, Value};

use super::{Session, refused};
use crate::refusal::Refusal;

impl Session {
    /// A device's answer is awaited aside. Otherwise a frozen one would hold up the release of a
    /// key, and the clicks behind it would go out when it woke.
    pub(super) async fn write(&mut self, id: Id, path: &str, value: Value) -> Result<(), Refusal> {
        let gateway = self.gateway.clone();
        let writing = gateway.start_writes(&self.caller, vec![(path, value)])?;
        if !writing.waits_for_a_device() {
            let outcomes = async move { gateway.finish_writes(writing).await };
            self.answer_in_turn(id, outcomes).await;
            return Ok(());
        }
        let mailbox = self.mailbox();
        tokio::spawn(async move {
            mailbox.push(match gateway.finish_writes(writing).await.pop() {
                Some(Err(refusal)) => refused(id, &refusal),
                _ => Reply::Done { id },
            });
        });
        Ok(())
    }
}
