//! What the element shows: the picture, the cover over it, notices and the status strip.

use tagfrag_dom::{Listener, Shadow, set_attribute, set_flag, set_text, window};
use tagfrag_engine::props::{Config, Output, State};
use tagfrag_engine::{SCREEN_HEIGHT, SCREEN_WIDTH};
use wasm_bindgen::prelude::*;
use web_sys::{Event, FocusOptions, HtmlCanvasElement, HtmlElement};

use super::arena::Board;
use super::lifecycle::Phase;
use super::mount::Mount;
use super::panel::ToolsScene;
use super::saves::{Choice, Offers, SavesScene};
use super::speaker::Speaker;
use super::{Game, Handle};

/// Everything on show, so that the page is touched only when some of it changes.
#[derive(Default, PartialEq)]
struct Scene {
    state: &'static str,
    status: &'static str,
    title: &'static str,
    message: String,
    button: Option<String>,
    progress: Option<u8>,
    notices: String,
    player: String,
    connection: String,
    pixelated: bool,
    keyboard: bool,
    strip: bool,
    saves: SavesScene,
    board: Board,
    tools: ToolsScene,
}

pub struct View {
    shadow: Shadow,
    stage: HtmlElement,
    shown: Scene,
}

impl View {
    pub fn new(host: &HtmlElement) -> Result<Self, JsValue> {
        let styles = [include_str!("view.css"), include_str!("panel/panel.css")];
        let shadow = Shadow::fill(host, include_str!("view.html"), &styles)?;
        Ok(Self {
            stage: shadow.find(".stage"),
            shadow,
            shown: Scene::default(),
        })
    }

    pub fn shadow(&self) -> &Shadow {
        &self.shadow
    }

    /// The part that takes the keyboard's focus.
    pub fn stage(&self) -> &HtmlElement {
        &self.stage
    }

    pub(super) fn listen(&self, handle: &Handle, speaker: &Speaker) -> Vec<Listener> {
        let (stage, unlocked) = (self.stage.clone(), speaker.clone());
        let engage = move || {
            let options = FocusOptions::new();
            options.set_prevent_scroll(true);
            let _ = stage.focus_with_options(&options);
            unlocked.unlock();
        };
        let mut listeners = Offers::listen(&self.shadow, handle, engage.clone());

        // A click beside the buttons takes the choice that loses nothing.
        let (handle, speaker) = (handle.clone(), speaker.clone());
        let on_cover = move |_: Event| {
            handle.update(|game| game.play(Choice::Latest));
            engage();
        };
        let on_picture = move |_: Event| speaker.unlock();
        listeners.extend([
            Listener::new(&self.shadow.find(".cover"), "click", on_cover),
            Listener::new(&self.stage, "pointerup", on_picture),
        ]);
        listeners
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

    fn show(&mut self, scene: Scene) {
        if scene == self.shown {
            return;
        }
        let part = |selector| self.shadow.find(selector);
        let frame = part(".frame");
        set_attribute(&frame, "data-state", scene.state);
        set_attribute(&frame, "data-connection", &scene.connection);
        set_flag(&frame, "data-pixelated", scene.pixelated);
        set_flag(&frame, "data-keyboard", scene.keyboard);
        set_attribute(&self.stage, "aria-label", scene.title);

        set_text(&part(".title"), scene.title);
        set_text(&part(".message"), &scene.message);
        set_flag(&part(".play"), "hidden", scene.button.is_none());
        set_text(&part(".play"), scene.button.as_deref().unwrap_or(""));
        set_flag(&part("progress"), "hidden", scene.progress.is_none());
        set_attribute(
            &part("progress"),
            "value",
            &scene.progress.unwrap_or(0).to_string(),
        );
        set_text(&part(".notices"), &scene.notices);

        set_flag(&part(".strip"), "hidden", !scene.strip);
        set_text(&part(".status"), scene.status);
        // Unlike the strip, this cannot be hidden.
        let spoken = match &*scene.connection {
            "reconnecting" => format!("{}: {}, gateway away", scene.title, scene.status),
            _ => format!("{}: {}", scene.title, scene.status),
        };
        set_text(&part(".spoken"), &spoken);
        set_text(&part(".player"), &scene.player);
        set_text(
            &part(".connection"),
            &format!("Gateway {}", scene.connection),
        );
        Offers::show(&self.shadow, &scene.saves);
        scene.board.show(&self.shadow, &self.shown.board);
        scene.tools.show(&self.shadow);
        self.shown = scene;
    }
}

impl Game {
    pub(super) fn render(&mut self) {
        let scene = self.mount.as_ref().map(|mount| self.scene(mount));
        if let Some((mount, scene)) = self.mount.as_mut().zip(scene) {
            mount.view.show(scene);
        }
    }

    fn scene(&self, mount: &Mount) -> Scene {
        let text = |output: Output| self.props.get(output).text();
        let on = |prop: Config| self.props.get(prop).is_true();
        let held = self.props.is_held(State::Paused.into());
        let stopped = self.is_stopped_by_a_binding();
        let play = self.props.get(Config::PlayLabel).text();
        let board = self.board(mount);
        let (status, message, button) = match &mount.phase {
            Phase::Idle if stopped => ("Stopped by the plant", "", None),
            Phase::Idle | Phase::Offering => ("Ready", "", Some(play)),
            Phase::Waiting => ("Loading", "Waiting for the gateway…", None),
            Phase::Loading(_) => ("Loading", "Loading the game…", None),
            Phase::Lobby => ("Lobby", &*board.message, None),
            Phase::Running => ("Running", "", None),
            Phase::Paused if held => ("Paused by the plant", "", None),
            Phase::Paused => ("Paused", "", None),
            Phase::Exited(why) => ("Ended", &**why, Some("Play again")),
            Phase::Failed(why) | Phase::Unreachable(why) => ("Error", &**why, Some("Restart")),
        };

        let saves = self.saves_scene(mount);
        let button = saves.has_latest.then_some("New game").or(button);

        let problems = mount.bindings.iter().map(|binding| &binding.problem);
        let problems = problems.chain([&mount.link_notice, &mount.telemetry.problem]);
        let notices = (problems
            .flatten()
            .chain(&saves.problems)
            .map(String::as_str))
        .chain(self.refusals.iter().map(|(_, refusal)| &**refusal))
        .chain([text(Output::WadError), text(Output::NetError)])
        .filter(|notice| !notice.is_empty() && *notice != message);

        Scene {
            state: match mount.phase {
                Phase::Lobby => "lobby",
                _ => mount.phase.name(),
            },
            status,
            title: self.props.game().info().title,
            message: message.into(),
            button: button.filter(|_| !stopped).map(String::from),
            progress: match mount.phase {
                Phase::Loading(percent) => Some(percent),
                _ => board.progress,
            },
            notices: notices.collect::<Vec<_>>().join("\n"),
            player: text(Output::Player).into(),
            connection: text(Output::Connection).into(),
            pixelated: on(Config::Pixelated),
            keyboard: on(Config::Keyboard),
            strip: on(Config::ShowHud),
            saves,
            board,
            tools: self.tools_scene(mount),
        }
    }
}
