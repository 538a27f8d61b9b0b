//! One game's session with the gateway.
//!
//! An input changes the state. Before the last output is polled, the session *reconciles*: it
//! compares that state with the props, and starts, stops, opens and closes whatever differs. Each
//! child module holds one part of the state, and the methods of [`GameSession`] for that part.

mod binding_spec;
mod bindings;
mod events;
mod game_data;
mod gateway;
mod ghost;
mod host;
mod hosted;
mod io;
mod lifecycle;
mod match_screen;
mod netgame;
mod pause;
mod phase;
mod plant;
mod player;
mod props;
mod recording;
mod run;
mod saves;
mod screen;
mod seat;
mod sharing_screen;
#[cfg(test)]
mod tests;
mod turns;
mod watchdog;
mod watching;

use std::collections::VecDeque;

use tagfrag_engine::Props;
use tagfrag_engine::props::Prop;
use tagfrag_protocol::{GameDataRequest, Reply};

pub use self::binding_spec::BindingSpec;
pub use self::io::{
    GameEventCode, RequestKey, SessionInput, SessionOutput, SessionTimer, UserAction,
};
pub use self::match_screen::MatchScreen;
pub use self::phase::GamePhase;
pub use self::saves::SavesScreen;
pub use self::screen::Screen;
pub use self::seat::TRANSIENT_SEAT_REFUSALS;
pub use self::sharing_screen::SharingScreen;
use crate::runner::RunnerCommand;
use crate::saves::{SaveBytes, SaveReason};

/// All the decisions about one game. `B` holds a save's bytes.
///
/// The shell calls [`handle`](Self::handle) for each thing that happens, polls the
/// [outputs](Self::poll_output) until there are none, and then shows the [screen](Self::screen).
pub struct GameSession<B> {
    props: Props,
    has_chosen_game: bool,
    is_bot: bool,
    /// The last refusal of each prop, until the prop gets a good value. `None` is an unknown prop.
    prop_errors: Vec<(Option<Prop>, String)>,
    outputs: VecDeque<SessionOutput<B>>,
    needs_reconcile: bool,
    /// The time of the input that is being handled, in epoch milliseconds.
    now_ms: f64,
    /// The last number given to a binding, a run, a backlog or a new secret.
    last_serial: u32,

    is_attached: bool,
    is_ready: bool,
    base_url: String,
    /// For the screen: why the connection is down.
    connection_notice: String,
    /// Whether `config.autoStart` has yet to be acted on.
    is_auto_start_due: bool,
    phase: GamePhase,
    /// For the screen: why the game has ended.
    end_reason: String,
    run: Option<run::Run<B>>,
    bindings: Vec<bindings::Binding>,
    play_rules: pause::PlayRules,
    host: host::Host,
    /// The game data that the splash screen has asked about.
    preview: Option<GameDataRequest>,
    ticket: game_data::DownloadTicket,
    player: player::PlayerClaim,
    player_events: events::EventOutbox,
    /// The match's frags, which only a host reports.
    seat_events: events::EventOutbox,
    seat: Option<seat::ArenaSeat>,
    /// How many more times a refused seat is asked for.
    seat_retries: u32,
    saves: saves::SaveState<B>,
    uploads: Vec<recording::Upload>,
    watch: Option<watching::Watch>,
    turns: turns::Turns,
    ghost: ghost::GhostRace,
    plant: plant::PlantLink,
}

impl<B> Default for GameSession<B> {
    fn default() -> Self {
        Self {
            props: Props::default(),
            has_chosen_game: false,
            is_bot: false,
            prop_errors: Vec::new(),
            outputs: VecDeque::new(),
            needs_reconcile: false,
            now_ms: 0.0,
            last_serial: 0,
            is_attached: false,
            is_ready: false,
            base_url: String::new(),
            connection_notice: String::new(),
            is_auto_start_due: false,
            phase: GamePhase::Idle,
            end_reason: String::new(),
            run: None,
            bindings: Vec::new(),
            play_rules: Default::default(),
            host: Default::default(),
            preview: None,
            ticket: Default::default(),
            player: Default::default(),
            player_events: Default::default(),
            seat_events: Default::default(),
            seat: None,
            seat_retries: 0,
            saves: Default::default(),
            uploads: Vec::new(),
            watch: None,
            turns: Default::default(),
            ghost: Default::default(),
            plant: Default::default(),
        }
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// The value of every prop.
    pub fn props(&self) -> &Props {
        &self.props
    }

    /// What the game is doing.
    pub fn phase(&self) -> GamePhase {
        self.phase
    }

    /// Takes one input. `now_ms` is the time in epoch milliseconds.
    pub fn handle(&mut self, now_ms: f64, input: SessionInput<B>) {
        self.now_ms = now_ms;
        self.needs_reconcile = true;
        match input {
            SessionInput::SetProp(prop, value) => {
                self.turns
                    .page_values
                    .retain(|(changed, _)| *changed != prop);
                self.set_prop(prop, value);
            }
            SessionInput::RefuseProp(prop, error) => self.refuse_prop(prop, &error),
            SessionInput::ForgetUnknownProp => self.prop_errors.retain(|(prop, _)| prop.is_some()),
            SessionInput::GameChosen(is_chosen) => self.has_chosen_game = is_chosen,
            SessionInput::InFrame => self.host.is_framed = true,
            SessionInput::Attach { base_url, secret } => self.attach(base_url, secret),
            SessionInput::User(UserAction::HandOver(request, user)) if !self.is_attached => {
                self.hand_over(request, &user);
            }
            // A job that was started before the game left its page may still report back.
            _ if !self.is_attached => {}
            SessionInput::Ready => self.is_ready = true,
            SessionInput::Heartbeat => self.on_heartbeat(),
            SessionInput::Blocked(problem) => self.on_blocked(problem),
            SessionInput::Detach => self.detach(),
            SessionInput::GatewayChanged {
                base_url,
                is_token_renewal,
            } => {
                self.change_gateway(base_url, is_token_renewal);
            }
            SessionInput::Bindings(specs) => self.set_bindings(specs, false),
            SessionInput::User(action) => self.on_user_action(action),
            SessionInput::Reply(key, reply) => self.on_reply(key, reply),
            SessionInput::WriteReply(binding, reply) => self.on_write_reply(binding, reply),
            SessionInput::SignedOut => self.lock_saves(),
            SessionInput::Runner(event) => self.on_runner_event(event),
            SessionInput::Timer(timer) => self.on_timer(timer),
            SessionInput::OutOfSight => self.request_save(SaveReason::PageHidden),
            SessionInput::PageTransition {
                is_shown,
                is_cached,
            } => {
                self.on_page_transition(is_shown, is_cached);
            }
            SessionInput::CookieUser(user) => self.on_cookie_user(&user),
            SessionInput::LocalSavesListed(entries) => self.on_local_saves_listed(entries),
            SessionInput::StoredLocally(save, result) => self.on_stored_locally(save, result),
            SessionInput::Uploaded(entry, result) => self.on_uploaded(&entry, result),
            SessionInput::SavesFetched(run, results) => self.on_saves_fetched(run, results),
            SessionInput::HandOverSent(sent, result) => self.on_hand_over_sent(&sent, result),
        }
    }

    /// The next thing for the shell to do.
    pub fn poll_output(&mut self) -> Option<SessionOutput<B>> {
        if self.outputs.is_empty() && std::mem::take(&mut self.needs_reconcile) && self.is_attached
        {
            self.reconcile();
        }
        self.outputs.pop_front()
    }

    fn reconcile(&mut self) {
        self.sync_pause_outputs();
        self.sync_running();
        self.choose_saves_to_load();
        self.sync_autosave_and_dialog_pause();
        self.sync_save_shutdown();
        self.sync_preview();
        self.sync_player();
        self.restate_events();
        self.report_pause();
        self.sync_seat();
        self.sync_watch();
        self.sync_uploads();
        self.sync_passing();
        self.sync_ghost();
        self.sync_plant();
    }

    fn on_reply(&mut self, key: RequestKey, reply: Reply) {
        match key {
            RequestKey::Connection => self.on_connection_reply(reply),
            RequestKey::Binding(id) => self.on_binding_reply(id, reply),
            RequestKey::PlayRules => self.on_play_rules_reply(reply),
            RequestKey::Preview => self.on_preview_reply(reply),
            RequestKey::LoadPlan => self.on_plan_reply(reply),
            RequestKey::Ticket => self.on_ticket_reply(reply),
            RequestKey::Player => self.on_player_reply(reply),
            RequestKey::Seat => self.on_seat_reply(reply),
            RequestKey::Saves => self.on_saves_reply(reply),
            RequestKey::SignIns => self.on_sign_in_reply(&reply),
            RequestKey::Record(serial) => self.on_record_reply(serial, reply),
            RequestKey::Watch => self.on_watch_reply(reply),
            RequestKey::Ghost => self.on_ghost_reply(reply),
            RequestKey::Plant => self.on_plant_reply(reply),
            _ if !matches!(reply, Reply::Stopping { .. }) => {}
            RequestKey::SeatShutdown => self.on_shutdown_during_match(),
            RequestKey::SaveShutdown => self.request_save(SaveReason::Shutdown),
        }
    }

    fn on_timer(&mut self, timer: SessionTimer) {
        match timer {
            SessionTimer::SeatRetry => self.send_seat_claim(),
            SessionTimer::ArenaRetry if self.phase == GamePhase::Failed => self.restart(),
            SessionTimer::ArenaRetry => {}
            SessionTimer::RecordRetry => self.retry_uploads(),
            SessionTimer::WatchRetry => self.retry_watch(),
            SessionTimer::UploadRetry => self.upload_saves(),
            SessionTimer::ArmDeleteButton => self.arm_delete_button(),
            SessionTimer::CookieCheck => self.check_cookie(),
            SessionTimer::BacklogSweep => self.deliver_backlogs(true),
            SessionTimer::Heartbeat => self.on_heartbeat_overdue(),
            SessionTimer::Watchdog => self.check_runner(),
        }
    }

    fn on_user_action(&mut self, action: UserAction) {
        match action {
            UserAction::Input(input) => self.command_runner(RunnerCommand::Input(input)),
            UserAction::OpenMenu => self.lift_own_pause(),
            UserAction::Play => self.play_latest(),
            UserAction::NewGame => self.start_new_game(),
            UserAction::Continue(slot) => self.continue_game(slot),
            UserAction::Discard(slot) => self.ask_to_discard(&slot),
            UserAction::ConfirmDeletion(is_yes) => self.answer_delete_prompt(is_yes),
            UserAction::AcceptOffer => self.accept_offer(),
            UserAction::DismissOffer => self.dismiss_offer(),
            UserAction::ShowHandOverForm(is_open) => self.show_hand_over_form(is_open),
            UserAction::HandOver(request, user) => self.hand_over(request, &user),
            UserAction::PassControls => self.pass_controls(),
        }
    }

    // Not inlined, because it has a hundred callers and the download's size matters.
    #[inline(never)]
    fn emit(&mut self, output: SessionOutput<B>) {
        self.outputs.push_back(output);
    }

    fn close(&mut self, key: RequestKey) {
        self.emit(SessionOutput::Close(key));
    }

    fn command_runner(&mut self, command: RunnerCommand) {
        if self.run.is_some() {
            self.emit(SessionOutput::Runner(command));
        }
    }

    /// Dispatches a `gameevent`. A problem is also logged, because the screen has only its summary.
    fn notify(&mut self, code: GameEventCode, message: &str) {
        use GameEventCode::{BindingProblem, Fatal, PropRefused, SaveProblem};
        if matches!(code, Fatal | PropRefused | BindingProblem | SaveProblem) {
            self.emit(SessionOutput::Log(message.into()));
        }
        self.emit(SessionOutput::GameEvent(code, message.into()));
    }

    fn next_serial(&mut self) -> u32 {
        self.last_serial += 1;
        self.last_serial
    }
}
