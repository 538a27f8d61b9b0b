//! Publishes the event feed on one connection.
//!
//! Invariant: the bookmark passes an event only when the broker has answered a ping that followed
//! it. So an outage or a crash can repeat an event, and cannot lose one.

use std::sync::Arc;

use serde_json::Value;

use crate::access::Caller;
use crate::feed::{Page, Reader};
use crate::gateway::Gateway;
use crate::plant::mqtt::connection::Connection;

pub(super) struct Events {
    gateway: Arc<Gateway>,
    bookmark: &'static str,
    reader: Reader,
    /// The ping that followed the last page. The next waits for its answer.
    ping: Option<u64>,
}

impl Events {
    pub(super) fn resume(gateway: &Arc<Gateway>, bookmark: &'static str) -> Self {
        Self {
            reader: Reader::new(gateway.clone(), gateway.feed.bookmark(bookmark)),
            gateway: gateway.clone(),
            bookmark,
            ping: None,
        }
    }

    /// Waits until a page can be sent. It may be raced in a `select!`.
    pub(super) async fn wait(&mut self) {
        match self.ping {
            Some(_) => std::future::pending().await,
            None => self.reader.wait().await,
        }
    }

    /// The next messages, which are to be published and followed by [`Self::confirm`].
    pub(super) async fn read(&mut self, caller: &Caller) -> Result<Vec<Value>, String> {
        match self.reader.read(caller).await {
            Ok(Page::Events(events)) => Ok(events),
            Ok(Page::Gap(gap)) => Ok(vec![gap]),
            Err(error) => Err(format!("Events cannot be published, because {error}.")),
        }
    }

    pub(super) fn confirm(&mut self, connection: &mut Connection) -> Result<(), String> {
        self.ping = Some(connection.ping()?);
        Ok(())
    }

    pub(super) fn hear_pong(&mut self, number: u64) {
        if self.ping.take_if(|ping| *ping <= number).is_some() {
            let feed = &self.gateway.feed;
            feed.set_bookmark(self.bookmark, self.reader.after);
        }
    }
}
