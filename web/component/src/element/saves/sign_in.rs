//! Follows the browser's sign-in, so that a game only ever has the saves of who is signed in now.

use js_sys::Date;
use tagfrag_dom::{Listener, Timer, property, window};
use tagfrag_protocol::{Reply, Request};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, Response};

use super::{Choice, courier};
use crate::element::{Game, GameEvent, Handle};
use crate::link::Channel;
use crate::messages::Occasion;

/// The gateway tells of a sign-in before the browser has its cookie, so the page asks several times.
const CHECKS: u8 = 5;
const CHECK_INTERVAL_MS: f64 = 1000.0;

pub struct SignIn {
    /// Closing it tells the gateway that a sign-out need not wait for this element.
    pub watch: Option<Channel>,
    /// Whether the user may have gone. Until a new link says who is there, the game stands still and
    /// nothing of theirs is offered.
    pub is_locked: bool,
    /// When the page went into the back/forward cache, until it is back and knows its user.
    pub left_at: Option<f64>,
    checks_left: u8,
    next_check: Timer,
    _listeners: [Listener; 2],
}

impl SignIn {
    pub(in crate::element) fn new(handle: &Handle) -> Self {
        let listen = |name, is_shown| {
            let handle = handle.clone();
            Listener::new(&window(), name, move |event: Event| {
                let is_cached = property(&event, "persisted").is_truthy();
                handle.update(|game| game.on_page_transition(is_shown, is_cached));
            })
        };
        let handle = handle.clone();
        Self {
            _listeners: [listen("pagehide", false), listen("pageshow", true)],
            watch: None,
            is_locked: false,
            left_at: None,
            checks_left: 0,
            next_check: Timer::new(move || handle.update(Game::check_cookie)),
        }
    }
}

/// The name of the user whose cookie the browser has, which is empty for none.
async fn ask_who(base: &str) -> Option<String> {
    let answer = JsFuture::from(window().fetch_with_str(&format!("{base}api/v1/me")));
    let answer: Response = answer.await.ok()?.unchecked_into();
    let me = JsFuture::from(answer.json().ok()?).await.ok()?;
    let user = property(&me, "user").as_string().unwrap_or_default();
    answer.ok().then_some(user)
}

impl Game {
    pub(super) fn lock_saves(&mut self) {
        if let Some(saves) = self.saves().filter(|saves| saves.owner.is_some()) {
            saves.sign_in.is_locked = true;
            saves.is_naming = false;
            saves.confirmation.question = None;
        }
        self.show_saves();
    }

    /// Leaves behind all that was the last user's, if `account` is somebody else's.
    pub(super) fn change_user(&mut self, account: &str) {
        let has_run = self.run().is_some();
        let has_slots = self.run().is_some_and(|run| run.place.is_some());
        let Some(mount) = &mut self.mount else { return };
        let saves = &mut mount.saves;
        if saves.account() == account {
            return;
        }
        let is_between_users = saves.owner.is_some() && !account.is_empty();
        saves.choice = Choice::Unasked;
        saves.confirmation.question = None;
        saves.problems.clear();
        mount.telemetry.outbox.hand_off();
        // The engine holds its user's slots. Its last save is still stored for that user.
        if has_slots || has_run && is_between_users {
            self.restart();
            let words = "The sign-in has changed, so the game starts again.";
            self.announce(GameEvent::UserChanged, words);
        }
    }

    /// A new link has said who is signed in.
    pub(super) fn confirm_user(&mut self) {
        let handle = self.handle.clone();
        let Some(mount) = &mut self.mount else { return };
        let on_reply = move |reply| handle.update(|game| game.on_sign_in_reply(&reply));
        let sign_in = &mut mount.saves.sign_in;
        sign_in.watch = Some(Channel::open(
            &mount.gateway,
            Request::SignIns { id: 0 },
            on_reply,
        ));
        (sign_in.is_locked, sign_in.left_at) = (false, None);
        self.show_saves();
    }

    fn on_sign_in_reply(&mut self, reply: &Reply) {
        let Some(saves) = self.saves() else { return };
        match reply {
            Reply::SignedIn { .. } => {
                saves.sign_in.checks_left = CHECKS;
                self.check_cookie();
            }
            Reply::SigningOut { .. } => {
                self.lock_saves();
                // The pause goes first, so that nothing is played after the save.
                self.update_run();
                if self.is_playing() {
                    self.ask_to_save(Occasion::SignOut);
                } else {
                    self.release_sign_out();
                }
            }
            _ => {}
        }
    }

    /// Lets the sign-in end, once everything that is queued now has been stored and sent.
    pub(super) fn release_sign_out(&mut self) {
        let watch = self.saves().and_then(|saves| saves.sign_in.watch.take());
        courier::queue_last(Box::pin(async move { drop(watch) }));
    }

    /// A socket keeps the cookie that it was opened with, so another user needs a new socket.
    fn check_cookie(&mut self) {
        let handle = self.handle.clone();
        let Some(mount) = &mut self.mount else { return };
        let (base, sign_in) = (mount.gateway.base.clone(), &mut mount.saves.sign_in);
        let is_own_site = base.starts_with(&format!("{}/", window().origin()));
        if !is_own_site || mount.gateway.token.is_some() || sign_in.checks_left == 0 {
            return;
        }
        sign_in.checks_left -= 1;
        sign_in.next_check.after(CHECK_INTERVAL_MS);
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(user) = ask_who(&base).await {
                handle.update(|game| game.compare_user(&user));
            }
        });
    }

    fn compare_user(&mut self, user: &str) {
        let Some(saves) = self.saves() else { return };
        let known = saves.owner.as_ref().map_or("", |owner| &owner.name);
        if saves.is_current && known != user {
            saves.sign_in.checks_left = 0;
            saves.watch.iter().for_each(Channel::reconnect);
        }
    }

    /// A page in the back/forward cache hears nothing, and anybody may be the one who brings it back.
    fn on_page_transition(&mut self, is_shown: bool, is_cached: bool) {
        self.mark_reports_ended(!is_shown);
        let Some(saves) = self.saves().filter(|_| is_cached) else {
            return;
        };
        if is_shown {
            saves.watch.iter().for_each(Channel::reconnect);
        } else {
            saves.sign_in.left_at = Some(Date::now());
        }
        self.lock_saves();
    }
}
