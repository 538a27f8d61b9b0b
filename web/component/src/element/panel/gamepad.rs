//! Gamepads. They have no events, so they are polled while one is connected, and looked for otherwise.

use std::cell::RefCell;
use std::rc::Weak;

use tagfrag_client::UserAction;
use tagfrag_dom::{Listener, Shadow, Timer, property, window};
use tagfrag_engine::Control::{self, *};
use tagfrag_engine::{Input, InputDevice};
use wasm_bindgen::prelude::*;
use web_sys::{Event, Gamepad, GamepadButton};

use super::buttons::{Buttons, button};
use crate::element::ElementState;
use crate::element::handle::Handle;

/// About twice a tic.
const POLL_MS: f64 = 14.0;
/// While a page looks for gamepads, Chromium polls the system 250 times a second, which costs more than
/// the game's engine. So a short look alternates with a long rest.
const LOOK_MS: f64 = 100.0;
const REST_MS: f64 = 900.0;
/// How far the left stick must lean to walk.
const WALK_THRESHOLD: f64 = 0.4;
/// How far the right stick must lean to turn.
const DEAD_ZONE: f64 = 0.15;
/// As fast as the keyboard turns while running.
const FULL_TURN_PER_TIC: f64 = 160.0;

/// In the order of the standard mapping: A, B, X, Y, bumpers, triggers, Select, Start, the sticks'
/// clicks and the D-pad.
#[rustfmt::skip]
const BUTTONS: [Control; 16] = [
    Use, Jump, UseItem, InventoryRight, PreviousWeapon, NextWeapon, Run, Fire, Automap, Menu,
    Run, InventoryLeft, Forward, Backward, TurnLeft, TurnRight,
];

/// A gamepad without the standard mapping has only this many buttons that are likely to be plain ones.
const PLAIN_BUTTONS: usize = 10;

thread_local! {
    /// For each gamepad without the standard mapping, by its place in the browser's list: whether its
    /// first two axes were centred when it was first seen. If not, they are pedals or levers.
    static HAS_STICK: RefCell<Vec<Option<bool>>> = const { RefCell::new(Vec::new()) };
    /// A page's gamepads play the first of these games that takes them. A new game goes to the
    /// back, and one that gets the focus goes to the front.
    static GAMES: RefCell<Vec<Weak<RefCell<ElementState>>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Off,
    Looking,
    Resting,
    Polling,
}

pub(super) struct GamepadPoller {
    activity: Activity,
    /// Chromium polls from the first reading of the gamepads until the page's last such listener is removed.
    connect_listener: Option<Listener>,
    search_timer: Timer,
    poll_timer: Timer,
    /// What the last poll found.
    last: (Buttons, i16),
}

impl GamepadPoller {
    pub(super) fn new(handle: &Handle<ElementState>) -> Self {
        let (searcher, poller) = (handle.clone(), handle.clone());
        Self {
            activity: Activity::Off,
            connect_listener: None,
            search_timer: Timer::new(move || continue_search(&searcher)),
            poll_timer: Timer::new(move || poll(&poller)),
            last: (0, 0),
        }
    }

    fn begin(&mut self, activity: Activity) {
        self.search_timer.cancel();
        self.poll_timer.cancel();
        let listener = self.connect_listener.take();
        self.connect_listener =
            matches!(activity, Activity::Looking | Activity::Polling).then(|| {
                listener
                    .unwrap_or_else(|| Listener::new(&window(), "gamepadconnected", |_: Event| {}))
            });
        match activity {
            Activity::Off => {}
            Activity::Looking if read().is_some() => return self.begin(Activity::Polling),
            Activity::Looking => self.search_timer.after(LOOK_MS),
            Activity::Resting => self.search_timer.after(REST_MS),
            Activity::Polling => self.poll_timer.every(POLL_MS),
        }
        (self.activity, self.last) = (activity, (0, 0));
    }
}

pub(super) fn listen(handle: &Handle<ElementState>, shadow: &Shadow) -> Listener {
    let game = handle.0.clone();
    GAMES.with_borrow_mut(|games| {
        games.retain(|other| other.strong_count() > 0);
        if !games.iter().any(|other| other.ptr_eq(&game)) {
            games.push(game.clone());
        }
    });
    Listener::new(&shadow.find(".stage"), "focusin", move |_: Event| {
        GAMES.with_borrow_mut(|games| {
            if let Some(place) = games.iter().position(|other| other.ptr_eq(&game)) {
                games[..=place].rotate_right(1);
            }
        })
    })
}

/// What all the gamepads hold and how far they turn, or `None` if there is no gamepad.
fn read() -> Option<(Buttons, i16)> {
    let pads = window().navigator().get_gamepads().ok()?;
    let mut all = None;
    HAS_STICK.with_borrow_mut(|has_stick| {
        has_stick.resize(pads.length() as usize, None);
        for (pad, has_stick) in pads.iter().zip(has_stick) {
            if !pad.is_object() {
                *has_stick = None;
                continue;
            }
            let (held, turn) = all.get_or_insert((0, 0));
            let (own_buttons, own_turn) = read_pad(pad.unchecked_ref(), has_stick);
            *held |= own_buttons;
            if own_turn != 0 {
                *turn = own_turn;
            }
        }
    });
    all
}

/// Without the standard mapping, an axis may be a trigger, a pedal or a throttle, which rests at one
/// end. So such a gamepad has one stick at most, which walks and turns.
fn read_pad(pad: &Gamepad, has_stick: &mut Option<bool>) -> (Buttons, i16) {
    let axis = |index| pad.axes().get(index).as_f64().unwrap_or(0.0);
    let is_centred = || axis(0).abs().max(axis(1).abs()) < WALK_THRESHOLD;
    let (buttons, [strafe, walk, turn]) = if property(pad, "mapping") == "standard" {
        (&BUTTONS[..], [axis(0), axis(1), axis(2)])
    } else if *has_stick.get_or_insert_with(is_centred) {
        // The dead zone is as wide as the test for a centred stick, so a worn one turns nobody.
        let turn = Some(axis(0)).filter(|lean| lean.abs() >= WALK_THRESHOLD);
        (
            &BUTTONS[..PLAIN_BUTTONS],
            [0.0, axis(1), turn.unwrap_or(0.0)],
        )
    } else {
        (&BUTTONS[..PLAIN_BUTTONS], [0.0; 3])
    };
    let mut held = 0;
    for (state, &control) in pad.buttons().iter().zip(buttons) {
        held |= u32::from(state.unchecked_into::<GamepadButton>().pressed()) * button(control);
    }
    for (lean, control) in [
        (-strafe, StrafeLeft),
        (strafe, StrafeRight),
        (-walk, Forward),
        (walk, Backward),
    ] {
        held |= u32::from(lean > WALK_THRESHOLD) * button(control);
    }
    // Squared, for fine aim near the middle.
    let turn = if turn.abs() > DEAD_ZONE {
        turn * turn.abs()
    } else {
        0.0
    };
    (held, (turn * FULL_TURN_PER_TIC) as i16)
}

/// This changes nothing on the page, so it is no update of the element.
fn continue_search(handle: &Handle<ElementState>) {
    if let Some(state) = handle.0.upgrade()
        && let Some(panel) = state.borrow_mut().panel()
    {
        panel.gamepad.begin(match panel.gamepad.activity {
            Activity::Resting => Activity::Looking,
            _ if read().is_some() => Activity::Polling,
            _ => Activity::Resting,
        });
    }
}

/// Most polls find nothing new, and those must cost the page next to nothing.
fn poll(handle: &Handle<ElementState>) {
    let is_usable = |state: &RefCell<ElementState>| {
        (state.try_borrow())
            .is_ok_and(|state| state.mount.is_some() && state.accepts(InputDevice::Gamepad))
    };
    let is_ours = GAMES.with_borrow(|games| {
        (games.iter())
            .find(|game| game.upgrade().is_some_and(|state| is_usable(&state)))
            .is_some_and(|owner| owner.ptr_eq(&handle.0))
    });
    let found = read().map(|found| if is_ours { found } else { (0, 0) });
    let last = |state: std::rc::Rc<RefCell<ElementState>>| {
        Some(state.try_borrow().ok()?.mount.as_ref()?.panel.gamepad.last)
    };
    if found != handle.0.upgrade().and_then(last) {
        handle.update(|state| state.on_gamepad_changed(found));
    }
}

impl ElementState {
    /// A gamepad cannot lift a pause that `is_held`, so no new gamepad is looked for until
    /// that pause ends.
    pub(super) fn sync_gamepad_polling(&mut self, is_held: bool) {
        let is_accepted = self.accepts(InputDevice::Gamepad);
        let Some(poll) = self.panel().map(|panel| &mut panel.gamepad) else {
            return;
        };
        match poll.activity {
            Activity::Off if is_accepted && !is_held => poll.begin(Activity::Looking),
            Activity::Looking | Activity::Resting if !is_accepted || is_held => {
                poll.begin(Activity::Off)
            }
            Activity::Polling if !is_accepted => {
                poll.begin(Activity::Off);
                self.input(Input::Steer(0));
            }
            _ => {}
        }
    }

    fn on_gamepad_changed(&mut self, found: Option<(Buttons, i16)>) {
        let Some(poll) = self.panel().map(|panel| &mut panel.gamepad) else {
            return;
        };
        if found.is_none() {
            poll.begin(Activity::Resting);
        }
        let (held, turn) = found.unwrap_or_default();
        let (before, _) = std::mem::replace(&mut poll.last, (held, turn));
        self.hold(InputDevice::Gamepad, held);
        self.input(Input::Steer(turn));
        if held & !before & (button(Use) | button(Menu)) != 0 && !self.is_playing() {
            self.act(UserAction::Play);
        }
    }
}
