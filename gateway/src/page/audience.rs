//! Tells a player who is watching.

use std::sync::Arc;
use std::time::Duration;

use tagfrag_games::recordings::Audience;
use tagfrag_protocol::{Id, Reply};
use tokio::sync::watch;

use super::Mailbox;

/// A crowd that arrives at once is reported in steps of this length.
const GATHERING_TIME: Duration = Duration::from_millis(50);

/// Sends the audience now and after each change, for ever. `seat` is the player's, if they have one.
pub(super) async fn report_audience(
    audience: Arc<Audience>,
    mut seat: watch::Receiver<Option<u8>>,
    id: Id,
    mailbox: Arc<Mailbox>,
) {
    let (mut changes, mut sent) = (audience.changes(), None);
    loop {
        let view = audience.view(*seat.borrow_and_update());
        if sent.replace(view.clone()).as_ref() != Some(&view) {
            mailbox.push(Reply::Audience { id, audience: view });
            tokio::time::sleep(GATHERING_TIME).await;
        }
        tokio::select! {
            _ = changes.changed() => {}
            Ok(()) = seat.changed() => {}
        }
    }
}
