//! Handles a page's request to watch.

use tagfrag_access::Action;
use tagfrag_access::tickets::ArenaName;
use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_games::recordings::Payer;
use tagfrag_protocol::{Id, WatchClaim};
use tagfrag_tags::players::name;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::PageSession;
use super::watcher::Watcher;

const MAX_WATCHES: usize = 32;

#[derive(Clone, PartialEq)]
pub(super) enum WatchSource {
    /// By the name of the player's tag folder.
    Player(String),
    Arena(ArenaName),
    Recording(String),
}

/// A checked [`WatchClaim`].
#[derive(Clone)]
pub(super) struct WatchRequest {
    pub source: WatchSource,
    /// The seat whose controls the watcher asks for, and the name under which they would play.
    pub wants: Option<(u8, String)>,
}

/// The task that follows one source for the page.
pub(super) struct OpenWatch {
    requests: watch::Sender<WatchRequest>,
    _task: AbortOnDropHandle<()>,
}

fn parse_source(text: &str) -> Result<WatchSource, ApiError> {
    let (kind, rest) = text.split_once(':').unwrap_or_default();
    match (&*kind.trim().to_ascii_lowercase(), rest.trim()) {
        (_, "") => {}
        ("player", player) => return Ok(WatchSource::Player(name::reported(player))),
        ("arena", arena) => return arena.parse().map(WatchSource::Arena),
        ("recording", id) => return Ok(WatchSource::Recording(id.to_ascii_lowercase())),
        _ => {}
    }
    Err(ErrorCode::BadValue.because(format!(
        "{} is not something to watch; write player:NAME, arena:NAME or recording:ID.",
        quote(text)
    )))
}

impl PageSession {
    pub(super) fn watch(&mut self, id: Id, claim: &WatchClaim) -> Result<(), ApiError> {
        // A watch that has been refused has told the page so, and its id is free again.
        self.watches.retain(|_, it| !it.requests.is_closed());
        let open = self.watches.remove(&id);
        let gateway = &self.gateway;
        let viewer = gateway.viewer(self.caller.clone())?;
        let wants_controls = claim.wants_controls && self.check(Action::Play).is_ok();
        let name = wants_controls.then(|| self.permitted_name(&claim.player));
        let request = WatchRequest {
            source: parse_source(&claim.source)?,
            wants: name.transpose()?.map(|name| (claim.view, name)),
        };
        if let Some(open) = open {
            open.requests.send_replace(request);
            self.watches.insert(id, open);
            return Ok(());
        }
        self.check_can_open(id, self.watches.len(), MAX_WATCHES, "watchers")?;
        let participant = self.participant(&claim.session)?;
        let watcher = Watcher {
            gateway: gateway.clone(),
            mailbox: self.mailbox(),
            id,
            viewer: viewer.through(&participant),
            participant,
            payer: Payer::of(&self.caller, self.address),
            identity: self.caller.identity(),
            session: claim.session.clone(),
            _slot: gateway.watching.admit(&self.caller, self.address)?,
        };
        let (requests, inbox) = watch::channel(request);
        let _task = AbortOnDropHandle::new(gateway.watching.spawn(watcher.run(inbox)));
        self.watches.insert(id, OpenWatch { requests, _task });
        Ok(())
    }
}
