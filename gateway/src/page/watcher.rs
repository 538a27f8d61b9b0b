//! The task that keeps one watcher's view up to date: which game to show, and who is in it. It runs on
//! the watchers' thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use tagfrag_access::{ConnectionSlot, Identity};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::secret;
use tagfrag_games::recordings::{
    Candidate, GameLog, Participant, Payer, Viewer, WatcherEntry, not_found,
};
use tagfrag_protocol::{Id, Reply, RosterEntry, WatchView};
use tagfrag_tags::fold_case;
use tokio::sync::watch;

use super::play::seat_ticket;
use super::watch::{WatchRequest, WatchSource};
use super::{Mailbox, error_reply};
use crate::gateway::Gateway;
use crate::watching::WatchTicket;

pub(super) struct Watcher {
    pub gateway: Arc<Gateway>,
    pub mailbox: Arc<Mailbox>,
    pub id: Id,
    pub viewer: Viewer,
    pub participant: Participant,
    pub payer: Payer,
    pub identity: Identity,
    pub session: String,
    pub _slot: ConnectionSlot,
}

/// What the page is showing.
#[derive(Default)]
struct Showing {
    /// The view that was sent last, once one has been.
    view: Option<Option<WatchView>>,
    ticket: Option<WatchTicket>,
    /// The ticket of the game before, whose end may still be on its way to the watcher.
    _previous_ticket: Option<WatchTicket>,
    /// The versions of the log and of the rights from which the view was made, and whether it was live.
    made_from: Option<(u64, u64, bool)>,
    entry: Option<WatcherEntry>,
    /// The seat whose controls the watcher wants, and since when.
    waiting: Option<(u8, Instant)>,
    /// Whether the present request for the controls has been granted.
    has_had_turn: Arc<AtomicBool>,
}

/// The name of the player who has `seat` now, if the roster shows one.
fn present_player(roster: &[RosterEntry], seat: u8) -> Option<&str> {
    let entry = roster.iter().rfind(|entry| entry.seat == seat)?;
    Some(&*entry.player).filter(|name| !name.is_empty())
}

impl Showing {
    fn log(&self) -> Option<&Arc<GameLog>> {
        self.ticket.as_ref().map(WatchTicket::log)
    }

    fn view(&self) -> Option<&WatchView> {
        self.view.as_ref()?.as_ref()
    }

    fn set_ticket(&mut self, ticket: Option<WatchTicket>) {
        if let Some(old) = std::mem::replace(&mut self.ticket, ticket) {
            self._previous_ticket = Some(old).filter(|it| it.log().progress().has_ended);
        }
    }
}

impl Watcher {
    /// Runs until it is dropped, or until the page may watch no longer.
    pub async fn run(self, mut requests: watch::Receiver<WatchRequest>) {
        let (mut changes, mut showing) = (self.gateway.watching.changes(), Showing::default());
        let mut request = requests.borrow_and_update().clone();
        let error = loop {
            if let Err(error) = self.update_view(&mut showing, &request.source).await {
                break error;
            }
            self.update_audience(&mut showing, &request);
            tokio::select! {
                _ = changes.changed() => {}
                Ok(()) = requests.changed() => {
                    let old = std::mem::replace(&mut request, requests.borrow_and_update().clone());
                    if old.source != request.source {
                        showing = Showing::default();
                    }
                }
            }
        };
        // The id must be free before the page hears of the refusal.
        drop((requests, showing));
        self.mailbox.push(error_reply(self.id, &error));
    }

    /// The game that `source` stands for now.
    async fn find(
        &self,
        showing: &Showing,
        source: &WatchSource,
    ) -> Result<Option<Arc<GameLog>>, ApiError> {
        let (recordings, shown) = (&self.gateway.recordings, showing.log().cloned());
        match source {
            WatchSource::Arena(arena) => Ok(recordings.live_in_arena(arena)),
            WatchSource::Player(name) => {
                self.viewer.check_player(name)?;
                // A watcher who has been given the controls still needs the rest of that log.
                let taken_over = shown.filter(|log| self.plays(log) && !log.progress().has_ended);
                Ok(taken_over.or_else(|| recordings.live_of_player(name)))
            }
            WatchSource::Recording(id) => match recordings.live(id).or(shown) {
                Some(log) if log.is_deleted() && log.progress().has_ended => Err(not_found(id)),
                Some(log) => Ok(Some(log)),
                None => {
                    let (id, viewer, payer) = (id.clone(), self.viewer.clone(), self.payer.clone());
                    let opened = recordings.run(move |it| it.open_stored(&id, &viewer, &payer));
                    opened.await.map(Some)
                }
            },
        }
    }

    fn plays(&self, log: &GameLog) -> bool {
        log.is_played_by(self.participant.key())
    }

    async fn update_view(
        &self,
        showing: &mut Showing,
        source: &WatchSource,
    ) -> Result<(), ApiError> {
        let rights = self.gateway.access.rights_version();
        self.viewer.check_role()?;
        let Some(log) = self.find(showing, source).await? else {
            self.show_nothing(showing);
            return Ok(());
        };
        let is_same_log = showing.log().is_some_and(|it| Arc::ptr_eq(it, &log));
        let is_live = !log.progress().has_ended;
        let made_from = Some((log.version(), rights, is_live));
        if is_same_log && showing.made_from == made_from {
            return Ok(());
        }
        let roster = log.roster_for(&self.viewer);
        let focus = roster.as_ref().and_then(|roster| match source {
            WatchSource::Player(_) if is_same_log && self.plays(&log) => {
                showing.view().map(|view| view.focus.clone())
            }
            WatchSource::Player(name) => (roster.iter())
                .filter(|entry| fold_case(&entry.player) == fold_case(name))
                .find(|entry| present_player(roster, entry.seat) == Some(&entry.player))
                .map(|entry| entry.player.clone()),
            _ => Some(String::new()),
        });
        let Some((roster, focus)) = roster.zip(focus) else {
            if let WatchSource::Recording(_) = source {
                return Err(ErrorCode::Forbidden.because(
                    "This game cannot be watched: its player has turned watching off, or you may not read the tags of that player or of the map.",
                ));
            }
            self.show_nothing(showing);
            return Ok(());
        };
        let game = log.game();
        let plan = match showing.view().filter(|view| view.game == game) {
            Some(view) => view.plan.clone(),
            None => {
                let (game, denial) = (game.clone(), self.viewer.wads_denial());
                let wads = &self.gateway.wads;
                wads.run(move |it| it.plan_recorded(&game, denial)).await?
            }
        };
        if !is_same_log {
            let tickets = &self.gateway.watching.tickets;
            showing.set_ticket(Some(tickets.issue(&self.participant, log.clone())?));
        }
        showing.made_from = made_from;
        let view = WatchView {
            recording: log.id().into(),
            ticket: showing.ticket.iter().map(WatchTicket::text).collect(),
            game,
            plan,
            roster,
            bot_seats: log.bot_seats(),
            focus,
            is_live,
        };
        self.send(showing, Some(view));
        Ok(())
    }

    fn show_nothing(&self, showing: &mut Showing) {
        showing.set_ticket(None);
        self.send(showing, None);
    }

    fn send(&self, showing: &mut Showing, view: Option<WatchView>) {
        if showing.view.as_ref() != Some(&view) {
            showing.view = Some(view.clone());
            let (id, view) = (self.id, view.map(Box::new));
            self.mailbox.push(Reply::Watching { id, view });
        }
    }

    /// Counts the watcher in a live game's audience, and in its queue for the controls.
    fn update_audience(&self, showing: &mut Showing, request: &WatchRequest) {
        let wanted_seat = request.wants.as_ref().map(|(seat, _)| *seat);
        if showing.waiting.map(|(seat, _)| seat) != wanted_seat {
            showing.waiting = wanted_seat.map(|seat| (seat, Instant::now()));
            showing.has_had_turn = Arc::default();
        }
        let is_live = showing.view().is_some_and(|view| view.is_live);
        let Some(log) = showing.log().filter(|_| is_live).cloned() else {
            showing.entry = None;
            return;
        };
        let kept = showing.entry.take().filter(|it| it.is_in(log.audience()));
        let entry = kept.unwrap_or_else(|| log.audience().enter());
        entry.set_candidate(self.candidate(showing, request, &log));
        showing.entry = Some(entry);
    }

    fn candidate(
        &self,
        showing: &Showing,
        request: &WatchRequest,
        log: &GameLog,
    ) -> Option<Candidate> {
        let ((_, name), (seat, since)) = request.wants.clone().zip(showing.waiting)?;
        present_player(&showing.view()?.roster, seat)?;
        if showing.has_had_turn.load(Ordering::Relaxed) || self.plays(log) {
            return None;
        }
        let ticket = (log.arena()).map(|arena| seat_ticket(self.identity, &self.session, &arena));
        let (id, mailbox, has_had_turn) =
            (self.id, self.mailbox.clone(), showing.has_had_turn.clone());
        Some(Candidate {
            seat,
            since,
            name,
            participant: self.participant.clone(),
            seat_key: ticket.map_or_else(String::new, |it| secret::hex_digest(&it)),
            notify: Arc::new(move |turn| {
                has_had_turn.store(true, Ordering::Relaxed);
                mailbox.push(Reply::Turn { id, turn });
            }),
        })
    }
}
