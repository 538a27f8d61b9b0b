//! Draws the session's screen: the picture, the cover over it, the notices and the status strip.

mod netgame;
mod saves;
mod sharing;

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Date;
use tagfrag_client::{Screen, UserAction};
use tagfrag_dom::{Listener, Shadow, property, set_attribute, set_flag, set_text, window};
use tagfrag_engine::props::{Config, Output};
use tagfrag_engine::{SCREEN_HEIGHT, SCREEN_WIDTH};
use tagfrag_protocol::display_name;
use wasm_bindgen::prelude::*;
use web_sys::{Event, FocusOptions, HtmlCanvasElement, HtmlElement};

use super::ElementState;
use super::handle::Handle;
use super::panel::ToolbarState;
use super::speaker::Speaker;

/// Everything on show, so that the DOM is touched only when some of it changes.
#[derive(Default, PartialEq)]
struct ViewState {
    screen: Screen,
    toolbar: ToolbarState,
    player: String,
    connection: String,
    is_pixelated: bool,
    takes_keyboard: bool,
    has_strip: bool,
}

pub struct View {
    shadow: Shadow,
    stage: HtmlElement,
    shown: ViewState,
}

impl View {
    pub fn new(host: &HtmlElement) -> Result<Self, JsValue> {
        let styles = [include_str!("view.css"), include_str!("../panel/panel.css")];
        let shadow = Shadow::fill(host, include_str!("view.html"), &styles)?;
        Ok(Self {
            stage: shadow.find(".stage"),
            shadow,
            shown: ViewState::default(),
        })
    }

    pub fn shadow(&self) -> &Shadow {
        &self.shadow
    }

    /// The part that takes the keyboard's focus.
    pub fn stage(&self) -> &HtmlElement {
        &self.stage
    }

    pub(super) fn listen(&self, handle: &Handle<ElementState>, speaker: &Speaker) -> Vec<Listener> {
        let (stage, locked_speaker) = (self.stage.clone(), speaker.clone());
        let focus_game = move || {
            let options = FocusOptions::new();
            options.set_prevent_scroll(true);
            let _ = stage.focus_with_options(&options);
            locked_speaker.unlock();
        };
        let mut listeners = saves::listen(&self.shadow, handle, focus_game.clone());

        listeners.push(sharing::listen(&self.shadow, handle, focus_game.clone()));

        // A click beside the buttons takes the choice that loses nothing.
        let (handle, speaker) = (handle.clone(), speaker.clone());
        let on_cover = move |_: Event| {
            handle.update(|state| state.act(UserAction::Play));
            focus_game();
        };
        listeners.extend(self.ignore_clicks_that_began_in_the_game());
        listeners.extend([
            Listener::new(&self.shadow.find(".cover"), "click", on_cover),
            Listener::new(&self.stage, "pointerup", move |_: Event| speaker.unlock()),
        ]);
        listeners
    }

    /// A finger that quits the game is lifted over the cover, and that click must not start a new one.
    fn ignore_clicks_that_began_in_the_game(&self) -> [Listener; 2] {
        let (cover, began_in_game) = (self.shadow.find(".cover"), Rc::new(Cell::new(false)));
        let (pressed_cover, began) = (cover.clone(), began_in_game.clone());
        let on_press = move |_: Event| began.set(pressed_cover.offset_width() == 0);
        let on_click = move |event: Event| {
            if began_in_game.take() && property(&event, "detail") != 0 {
                event.stop_immediate_propagation();
            }
        };
        [
            Listener::capturing(&self.stage, "pointerdown", on_press),
            Listener::capturing(&cover, "click", on_click),
        ]
    }

    /// A canvas can be handed to a worker only once, so each run gets its own.
    pub fn add_canvas(&self) -> Result<HtmlCanvasElement, JsValue> {
        let page = window().document().ok_or(JsValue::NULL)?;
        let canvas: HtmlCanvasElement = page.create_element("canvas")?.unchecked_into();
        canvas.set_width(SCREEN_WIDTH);
        canvas.set_height(SCREEN_HEIGHT);
        self.shadow
            .find(".picture")
            .replace_children_with_node_1(&canvas);
        Ok(canvas)
    }

    pub fn remove_canvas(&self) {
        self.shadow.find(".picture").replace_children_with_node_0();
    }

    fn show(&mut self, state: ViewState) {
        if state == self.shown {
            return;
        }
        let (screen, part) = (&state.screen, |selector| self.shadow.find(selector));
        let frame = part(".frame");
        set_attribute(&frame, "data-state", screen.state);
        set_attribute(&frame, "data-connection", &state.connection);
        set_flag(&frame, "data-pixelated", state.is_pixelated);
        set_flag(&frame, "data-keyboard", state.takes_keyboard);
        set_attribute(&self.stage, "aria-label", screen.title);

        set_text(&part(".title"), screen.title);
        set_text(&part(".message"), &screen.message);
        set_flag(&part(".play"), "hidden", screen.button.is_none());
        set_text(&part(".play"), screen.button.as_deref().unwrap_or(""));
        set_flag(&part("progress"), "hidden", screen.progress.is_none());
        set_attribute(
            &part("progress"),
            "value",
            &screen.progress.unwrap_or(0).to_string(),
        );
        set_text(&part(".paused-by"), &screen.banner);
        set_text(&part(".notices"), &screen.notices.join("\n"));

        set_flag(&part(".strip"), "hidden", !state.has_strip);
        set_text(&part(".status"), &screen.status);
        // Screen readers get this text even when the strip is hidden.
        let outage = if state.connection == "reconnecting" {
            ", reconnecting"
        } else {
            ""
        };
        set_text(
            &part(".spoken"),
            &format!("{}: {}{outage}", screen.title, screen.status),
        );
        set_text(&part(".player"), &state.player);
        set_text(
            &part(".connection"),
            &format!("Gateway {}", state.connection),
        );
        saves::show(&self.shadow, &screen.saves);
        netgame::show(&self.shadow, &screen.netgame, &self.shown.screen.netgame);
        sharing::show(&self.shadow, &screen.sharing);
        state.toolbar.show(&self.shadow);
        self.shown = state;
    }
}

impl ElementState {
    pub(super) fn render(&mut self) {
        let toolbar = self.toolbar_state();
        let Some(mount) = &mut self.mount else { return };
        let props = self.session.props();
        mount.view.show(ViewState {
            screen: self.session.screen(Date::now()),
            toolbar,
            player: display_name(props.get(Output::Player).text()),
            connection: props.get(Output::Connection).text().into(),
            is_pixelated: props.get(Config::Pixelated).is_true(),
            takes_keyboard: props.get(Config::Keyboard).is_true() && !self.session.is_watching(),
            has_strip: props.get(Config::ShowHud).is_true(),
        });
    }
}
