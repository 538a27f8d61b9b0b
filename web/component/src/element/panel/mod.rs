//! Playing with no keyboard: touch, gamepad and mouse, and the strip's buttons.

mod buttons;
mod gamepad;
mod mouse;
mod toolbar;
mod touch;

use tagfrag_client::{GamePhase, UserAction};
use tagfrag_dom::{Listener, Shadow, window};
use tagfrag_engine::props::{Config, State};
use tagfrag_engine::{Control, Input, InputDevice, InputMode};
use web_sys::HtmlElement;

use self::buttons::{Buttons, button};
pub use self::toolbar::ToolbarState;
use super::ElementState;
use super::handle::Handle;

const DEVICES: [InputDevice; 3] = [InputDevice::Touch, InputDevice::Gamepad, InputDevice::Mouse];

pub struct Panel {
    /// What the running game's keys go to.
    pub mode: InputMode,
    /// Whether the page is used by touch, as far as can be told.
    pub is_touched: bool,
    /// What each device holds.
    held: [Buttons; DEVICES.len()],
    fingers: Vec<touch::Finger>,
    gamepad: gamepad::GamepadPoller,
    was_paused_by_the_plant: bool,
    _listeners: Vec<Listener>,
}

impl Panel {
    pub(super) fn new(handle: &Handle<ElementState>, host: &HtmlElement, shadow: &Shadow) -> Self {
        let mut listeners = touch::listen(handle, shadow);
        listeners.extend(mouse::listen(handle, host, shadow));
        listeners.extend(toolbar::listen(handle, host, shadow));
        listeners.push(gamepad::listen(handle, shadow));
        let coarse = window().match_media("(pointer: coarse)").ok().flatten();
        Self {
            mode: InputMode::Gameplay,
            is_touched: coarse.is_some_and(|query| query.matches()),
            held: Default::default(),
            fingers: Vec::new(),
            gamepad: gamepad::GamepadPoller::new(handle),
            was_paused_by_the_plant: false,
            _listeners: listeners,
        }
    }
}

impl ElementState {
    fn panel(&mut self) -> Option<&mut Panel> {
        self.mount.as_mut().map(|mount| &mut mount.panel)
    }

    fn accepts(&self, device: InputDevice) -> bool {
        let setting = self.props().get(match device {
            InputDevice::Touch => Config::Touch,
            InputDevice::Gamepad => Config::Gamepad,
            InputDevice::Mouse => Config::Mouse,
        });
        let is_touched = self.mount.as_ref().is_some_and(|m| m.panel.is_touched);
        (setting.is_true() || setting.text() == "auto" && is_touched) && !self.session.is_watching()
    }

    /// Makes `device` hold exactly these buttons.
    fn hold(&mut self, device: InputDevice, buttons: Buttons) {
        let is_accepted = self.is_playing() && self.accepts(device);
        let buttons = if is_accepted { buttons } else { 0 };
        let Some(panel) = self.panel() else { return };
        let changed = std::mem::replace(&mut panel.held[device as usize], buttons) ^ buttons;
        for &control in Control::ALL
            .iter()
            .filter(|&&each| changed & button(each) != 0)
        {
            let is_down = buttons & button(control) != 0;
            if is_down && control == Control::Menu {
                self.act(UserAction::OpenMenu);
            }
            self.input(Input::Button(device, control, is_down));
        }
    }

    pub(super) fn release_held_input(&mut self) {
        self.panel()
            .iter_mut()
            .for_each(|panel| panel.fingers.clear());
        self.hold(InputDevice::Touch, 0);
        self.input(Input::FocusLost);
    }

    /// Releases what the game no longer accepts. An operator whose game an alarm has stopped needs the
    /// pointer and the rest of the screen back.
    pub(super) fn sync_panel(&mut self) {
        for device in DEVICES {
            let held = self.panel().map_or(0, |panel| panel.held[device as usize]);
            self.hold(device, held);
        }
        let (is_held, accepts_mouse) = (
            self.props().is_held(State::Paused.into()),
            self.accepts(InputDevice::Mouse),
        );
        self.sync_gamepad_polling(is_held);
        let phase = self.session.phase();
        let Some(mount) = &mut self.mount else { return };
        if !accepts_mouse || phase != GamePhase::Running {
            mouse::unlock(&mount.host);
        }
        if !std::mem::replace(&mut mount.panel.was_paused_by_the_plant, is_held) && is_held {
            toolbar::leave_full_screen(&mount.host);
        }
        if !phase.is_playing() {
            mount.panel.mode = InputMode::Gameplay;
            mount.panel.fingers.clear();
        }
    }
}
