//! The gateway's side of one page's session: it handles the page's requests and queues the replies.
//! The WebSocket that carries them is in `http::socket`.

mod alarms;
mod audience;
mod backlog;
mod events;
mod ghost;
mod load_plan;
mod mailbox;
mod match_updates;
mod ordered_replies;
mod plant;
mod play;
mod player;
mod record;
mod saves;
mod seat;
mod shutdown;
mod sign_ins;
mod subscribe;
mod upload;
mod watch;
mod watcher;
mod write;

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use tagfrag_access::tickets::TicketScope;
use tagfrag_access::{Action, Caller, CredentialSource, SignIn, TicketLease};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::rate_limiter::RateLimiter;
use tagfrag_core::{TagSubscription, Writer};
use tagfrag_games::feed::Reporter;
use tagfrag_games::players::FolderLease;
use tagfrag_protocol::{Id, Reply, Request};
use tokio_util::task::AbortOnDropHandle;

pub use self::alarms::AlarmFrame;
pub(crate) use self::alarms::AlarmFrames;
pub use self::mailbox::{Mailbox, MailboxOverflow};
use crate::gateway::Gateway;

const MAX_TICKETS: usize = 16;

type HelloCheck = Box<dyn Fn(&Caller) -> Result<(), ApiError> + Send + Sync>;

/// Everything that one page has open. Dropping the session releases the controls that it holds,
/// ends its subscriptions, takes its players offline, and starts the grace period of its tickets
/// and arena seats.
pub struct PageSession {
    gateway: Arc<Gateway>,
    caller: Caller,
    /// Tells anonymous callers apart, for their shares of what is limited.
    pub(crate) address: IpAddr,
    hello_check: Option<HelloCheck>,
    writer: Writer,
    has_said_hello: bool,
    evicted: bool,
    mailbox: Arc<Mailbox>,
    plans: load_plan::PendingPlans,
    subscriptions: HashMap<Id, TagSubscription>,
    alarms: alarms::AlarmSubscriptions,
    ordered_replies: ordered_replies::OrderedReplies,
    players: HashMap<Id, FolderLease>,
    /// The secret and the folder's name of each of those players.
    folder_names: HashMap<Id, (String, String)>,
    logs: HashMap<Id, record::OpenLog>,
    ghosts: ghost::OpenGhosts,
    watches: HashMap<Id, watch::OpenWatch>,
    plants: HashMap<Id, plant::OpenPlant>,
    /// The feed reporter of each player that the page has joined.
    reporters: HashMap<Id, Arc<Reporter>>,
    event_limiter: RateLimiter,
    arena_seats: HashMap<Id, seat::ArenaSeat>,
    hosted_seats: HashMap<Id, play::HostedSeat>,
    tickets: HashMap<Id, TicketLease>,
    save_lists: HashMap<Id, AbortOnDropHandle<()>>,
    shutdown_delays: HashMap<Id, AbortOnDropHandle<()>>,
    sign_in: Arc<SignIn>,
    sign_in_watches: HashMap<Id, AbortOnDropHandle<()>>,
    backlogs: HashMap<Id, Reporter>,
}

impl PageSession {
    /// Starts a session for `caller`. A token in `Hello` may still replace that caller.
    pub fn new(gateway: Arc<Gateway>, caller: Caller) -> Self {
        gateway.open_pages.fetch_add(1, Ordering::Relaxed);
        Self {
            sign_in: gateway
                .access
                .sign_in_of(&caller, CredentialSource::UpgradeRequest),
            sign_in_watches: HashMap::new(),
            backlogs: HashMap::new(),
            writer: gateway.tags.writer(),
            gateway,
            caller,
            address: Ipv4Addr::LOCALHOST.into(),
            hello_check: None,
            has_said_hello: false,
            evicted: false,
            mailbox: Arc::default(),
            plans: load_plan::PendingPlans::default(),
            subscriptions: HashMap::new(),
            alarms: alarms::AlarmSubscriptions::default(),
            ordered_replies: ordered_replies::OrderedReplies::default(),
            players: HashMap::new(),
            folder_names: HashMap::new(),
            logs: HashMap::new(),
            ghosts: ghost::OpenGhosts::default(),
            watches: HashMap::new(),
            plants: HashMap::new(),
            reporters: HashMap::new(),
            event_limiter: RateLimiter::new(events::RATE, Instant::now()),
            arena_seats: HashMap::new(),
            hosted_seats: HashMap::new(),
            tickets: HashMap::new(),
            save_lists: HashMap::new(),
            shutdown_delays: HashMap::new(),
        }
    }

    /// Sets a check that can reject the page once `Hello` has identified its caller.
    pub(crate) fn set_hello_check(
        &mut self,
        check: impl Fn(&Caller) -> Result<(), ApiError> + Send + Sync + 'static,
    ) {
        self.hello_check = Some(Box::new(check));
    }

    /// Returns the queue in which this session's replies appear.
    pub fn mailbox(&self) -> Arc<Mailbox> {
        self.mailbox.clone()
    }

    /// Handles one frame. Returns `Break` if the session did not start with an accepted `Hello`.
    pub async fn receive(&mut self, frame: &[u8]) -> ControlFlow<()> {
        let (id, result) = match serde_json::from_slice(frame) {
            Ok(mut request) => {
                let id = Request::id_mut(&mut request).map_or(0, |id| *id);
                (id, self.handle(request).await)
            }
            Err(error) => {
                let detail =
                    format!("The frame is not a request ({error}). Send one request as JSON.");
                (0, Err(ErrorCode::BadRequest.because(detail)))
            }
        };
        if let Err(api_error) = result {
            self.reply_in_order(id, async { vec![Err(api_error)] })
                .await;
        }
        if self.has_said_hello {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }

    fn send_error(&self, id: Id, error: &ApiError) {
        self.mailbox.push(error_reply(id, error));
    }

    /// Returns an error, and sends it to the page, if the page's login or token has ended or an
    /// administrator has evicted one of its players.
    pub fn revalidate(&mut self) -> Result<(), ApiError> {
        let result = self.gateway.access.revalidate(&self.caller);
        result.inspect_err(|error| self.send_error(0, error))?;
        self.check_not_evicted()
    }

    /// Whether `Hello` has been accepted.
    pub(crate) fn has_said_hello(&self) -> bool {
        self.has_said_hello
    }

    /// Whether an administrator has evicted one of the page's players.
    pub(crate) fn is_evicted(&self) -> bool {
        self.evicted
    }

    /// Handles a ping or pong, which keeps the page's players online even if their games have
    /// nothing to report.
    pub(crate) fn on_keepalive(&mut self) {
        self.drop_players_if_forbidden();
        self.drop_seats_on_hidden_maps();
        for &id in self.players.keys() {
            // Ignore the error for a player that a newer socket has taken over, because that socket
            // keeps it online.
            let _ = self.publish_stats(id, Vec::new());
        }
    }

    async fn handle(&mut self, request: Request) -> Result<(), ApiError> {
        if self.has_said_hello == matches!(request, Request::Hello { .. }) {
            return Err(ErrorCode::BadRequest.because("Send `hello` first, and only once."));
        }
        match request {
            Request::Hello { token } => self.on_hello(token.as_deref()),
            Request::Subscribe { id, source } => self.subscribe(id, source, false),
            Request::Follow { id, source } => self.subscribe(id, source, true),
            Request::PlayRules { id } => self.watch_play_rules(id),
            Request::Write { id, path, value } => self.write(id, &path, value).await,
            Request::Press { id, path, value } => self.press(id, &path, value).await,
            Request::Renew { id, path } => self.renew(id, &path).await,
            Request::Release { id, path } => self.release(id, &path).await,
            Request::Acknowledge { id, alarms } => {
                let started = self.gateway.tags.acknowledge(&self.caller, &alarms).await;
                self.reply_to_alarm_action(id, started?).await;
                Ok(())
            }
            Request::Shelve {
                id,
                alarms,
                seconds,
            } => {
                let started = self
                    .gateway
                    .tags
                    .shelve(&self.caller, &alarms, seconds)
                    .await;
                self.reply_to_alarm_action(id, started?).await;
                Ok(())
            }
            Request::LoadPlan { id, data_request } => self.plan_load(id, data_request),
            Request::Join {
                id,
                player,
                game,
                session,
            } => self.join(id, &player, &game, &session),
            Request::Stats { id, values } => self.publish_stats(id, values),
            Request::Event(report) => self.on_game_event(report),
            Request::Backlog { id, game } => self.open_backlog(id, &game),
            Request::Position { id, values } => self.on_position(id, values),
            Request::Ticket { id } => self.lease_ticket(id).await,
            Request::Saves { id } => self.watch_saves(id),
            Request::DelayShutdown { id } => self.delay_shutdown(id),
            Request::SignIns { id } => self.watch_sign_ins(id),
            Request::Seat { id, claim } => self.claim_seat(id, &claim).await,
            Request::Play { id, claim } => self.play(id, &claim),
            Request::Record { id, claim } => self.record(id, *claim),
            Request::Append {
                id,
                offset,
                bytes,
                last,
            } => self.append(id, offset, bytes, last),
            Request::PassControls { id } => self.pass_controls(id),
            Request::Watch { id, claim } => self.watch(id, &claim),
            Request::Ghost { id, claim } => self.follow_ghost(id, *claim),
            Request::Plant { id, map } => self.follow_plant(id, map),
            Request::Close { id } => {
                self.end_game(id);
                self.close(id);
                self.give_up_seat(id).await?;
                match self.tickets.remove(&id) {
                    Some(lease) => lease.revoke().await,
                    None => Ok(()),
                }
            }
        }
    }

    fn check(&self, action: Action) -> Result<(), ApiError> {
        self.gateway.access.check(&self.caller, action)
    }

    fn on_hello(&mut self, token: Option<&str>) -> Result<(), ApiError> {
        let access = &self.gateway.access;
        if let Some(token) = token {
            self.caller = access.identify(token)?;
            self.sign_in = access.sign_in_of(&self.caller, CredentialSource::HelloMessage);
        }
        if let Some(check) = &self.hello_check {
            check(&self.caller)?;
        }
        self.has_said_hello = true;
        let notice = access.role_notice(&self.caller);
        self.mailbox.push(Reply::Welcome {
            role: self.caller.role().to_string(),
            notice,
        });
        Ok(())
    }

    /// Returns an error if `id` is already in use, or if the page has `open` items of the kind
    /// `what` and may have only `max`.
    fn check_can_open(&self, id: Id, open: usize, max: usize, what: &str) -> Result<(), ApiError> {
        if self.subscriptions.contains_key(&id)
            || self.alarms.contains(id)
            || self.players.contains_key(&id)
            || self.arena_seats.contains_key(&id)
            || self.hosted_seats.contains_key(&id)
            || self.logs.contains_key(&id)
            || self.ghosts.tasks.contains_key(&id)
            || self.watches.contains_key(&id)
            || self.plants.contains_key(&id)
            || self.tickets.contains_key(&id)
            || self.save_lists.contains_key(&id)
            || self.shutdown_delays.contains_key(&id)
            || self.sign_in_watches.contains_key(&id)
            || self.backlogs.contains_key(&id)
        {
            let detail = format!("The id {id} is in use; close it first, or choose another.");
            Err(ErrorCode::BadRequest.because(detail))
        } else if open >= max {
            Err(ErrorCode::Full.because(format!(
                "A page may have at most {max} {what}. Close one first."
            )))
        } else {
            Ok(())
        }
    }

    async fn lease_ticket(&mut self, id: Id) -> Result<(), ApiError> {
        self.check_can_open(id, self.tickets.len(), MAX_TICKETS, "tickets")?;
        let access = &self.gateway.access;
        let (secret, lease) = access.lease_ticket(&self.caller, TicketScope::Wads).await?;
        self.tickets.insert(id, lease);
        let ticket = secret.reveal().to_owned();
        self.mailbox.push(Reply::Ticket { id, ticket });
        Ok(())
    }

    fn close(&mut self, id: Id) {
        self.alarms.close(id);
        self.save_lists.remove(&id);
        self.shutdown_delays.remove(&id);
        self.sign_in_watches.remove(&id);
        self.subscriptions.remove(&id);
        self.watches.remove(&id);
        self.plants.remove(&id);
        self.ghosts.tasks.remove(&id);
        self.folder_names.remove(&id);
        if let Some(seat) = self.players.remove(&id) {
            self.gateway.tags.leave_player(seat);
        }
    }
}

fn error_reply(id: Id, error: &ApiError) -> Reply {
    Reply::Refused {
        id,
        code: error.code.name().into(),
        message: error.detail.clone(),
    }
}

impl Drop for PageSession {
    fn drop(&mut self) {
        self.gateway.open_pages.fetch_sub(1, Ordering::Relaxed);
        let ids = self.subscriptions.keys().chain(self.players.keys());
        for id in ids.copied().collect::<Vec<_>>() {
            self.close(id);
        }
    }
}
