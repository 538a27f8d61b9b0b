//! Playing with a touch screen, a gamepad and a mouse.

use serde_json::{Value, json};
use tagfrag_e2e::{LINE, Tab, bind_pause_to_alarm, game, start_with_html};

const PREPARE: &str = "window.part = (selector) => probe.game.shadowRoot.querySelector(selector);
    probe.game.style.width = '640px'";
/// A checksum of the walls above the weapon, which changes only when the player moves.
const VIEW: &str = "probe.region(0, 20, 320, 40)";

/// A touch point at the centre of the game's visible element that matches `selector`.
async fn touch_point(tab: &Tab, id: u32, selector: &str) -> Value {
    let all = format!("[...probe.game.shadowRoot.querySelectorAll(`{selector}`)]");
    let shown = format!("{all}.find((each) => each.checkVisibility())");
    tab.until(&shown).await;
    let middle = format!(
        "({{ x, y, width, height }}) => ({{ id: {id}, x: x + width / 2, y: y + height / 2 }})"
    );
    tab.run(&format!("({middle})({shown}.getBoundingClientRect())"))
        .await
}

/// An emulated touch screen. A sequence of touches must use one DevTools session.
struct TouchScreen<'a>(&'a Tab, playwright_rs::protocol::CDPSession);

impl TouchScreen<'_> {
    async fn send(&self, kind: &str, touch_points: &[&Value]) {
        let event = json!({ "type": kind, "touchPoints": touch_points });
        self.1
            .send("Input.dispatchTouchEvent", Some(event))
            .await
            .unwrap();
    }

    async fn tap(&self, selector: &str) {
        self.send("touchStart", &[&touch_point(self.0, 0, selector).await])
            .await;
        self.send("touchEnd", &[]).await;
    }

    async fn press(&self, controls: &[&str]) {
        for control in controls {
            self.tap(&format!("[data-controls='{control}']")).await;
        }
    }
}

async fn until_view_changes(tab: &Tab, action: impl Future<Output = ()>) {
    // Wait for the view to stop first, or the change could be the end of the previous move.
    tab.run(&format!("window.seen = []; window.still = () => seen.push([{VIEW}, probe.game.output.levelSeconds]) && seen.some(([view, time]) => view === seen.at(-1)[0] && time < seen.at(-1)[1]); 0")).await;
    tab.until("still()").await;
    action.await;
    tab.until(&format!("!seen.some(([view]) => view === {VIEW})"))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn touch_starts_walks_fires_and_names_a_save() {
    let (_gateway, tab) = start_with_html("<tagfrag-game></tagfrag-game>").await;
    let session = tab.page.context().unwrap().new_cdp_session(&tab.page).await;
    let screen = TouchScreen(&tab, session.unwrap());
    tab.run(PREPARE).await;
    screen.tap(".play").await;
    tab.until_weapon_ready().await;
    screen.press(&["fire"]).await;
    tab.until_prop("output.ammo", 49).await;

    let mut drag = touch_point(&tab, 0, ".pad").await;
    until_view_changes(&tab, async {
        screen.send("touchStart", &[&drag]).await;
        drag["x"] = json!(drag["x"].as_f64().unwrap() + 60.0);
        screen.send("touchMove", &[&drag]).await;
        screen.send("touchEnd", &[]).await;
    })
    .await;
    let turn = touch_point(&tab, 0, "[data-controls=turnLeft]").await;
    let fire = touch_point(&tab, 1, "[data-controls=fire]").await;
    screen.send("touchStart", &[&turn, &fire]).await;
    tab.until("probe.game.output.ammo < 47").await;
    let pressed =
        "[...part('.pad').querySelectorAll('[data-pressed]')].map((key) => key.dataset.controls)";
    tab.check(pressed, json!(["turnLeft", "fire"])).await;
    let menu = "new MouseEvent('contextmenu', { bubbles: true, cancelable: true })";
    tab.check(&format!("part('.main').dispatchEvent({menu})"), false)
        .await;
    screen.send("touchCancel", &[]).await;
    tab.until(&format!("{pressed}.length === 0")).await;

    screen.press(&["menu"]).await;
    tab.until("part('.pad').dataset.mode === 'menu'").await;
    screen
        .press(&["backward", "backward", "backward", "confirm", "confirm"])
        .await;
    for letter in ["O", "K", "X"] {
        screen.tap(&format!("[data-letter={letter}]")).await;
    }
    screen.press(&["back", "confirm"]).await;
    tab.until_prop("output.lastSaveDescription", "OK").await;

    tab.run("probe.game.config = { touch: false }").await;
    tab.check("part('.pad').checkVisibility()", false).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gamepad_plays_one_game_and_saves_with_no_letters() {
    let (_gateway, tab) =
        start_with_html("<tagfrag-game></tagfrag-game><tagfrag-game id=other></tagfrag-game>")
            .await;
    tab.run(
        "window.pad = { mapping: 'standard', axes: [0, 0, 0, 0], buttons: Array.from({ length: 16 }, () => ({ pressed: false })) };
         window.polls = 0;
         navigator.getGamepads = () => (polls++, [null, window.pad]);
         const polled = async () => { for (const from = polls; polls < from + 6; ) await new Promise(requestAnimationFrame); };
         window.push = async (...numbers) => {
           for (const number of numbers) for (const pressed of [true, false]) { pad.buttons[number].pressed = pressed; await polled(); }
         };
         dispatchEvent(new Event('gamepadconnected'))",
    )
    .await;
    tab.run(PREPARE).await;
    // A new gamepad is found while a button is held, by either game first.
    tab.run("probe.game.config = { touch: true }; pad.buttons[0].pressed = true")
        .await;
    tab.until("probe.game.output.state !== 'idle'").await;
    tab.run("pad.buttons[0].pressed = false").await;
    tab.until_weapon_ready().await;
    tab.run("push(7)").await;
    tab.until_prop("output.ammo", 49).await;
    until_view_changes(&tab, async { _ = tab.run("pad.axes[2] = 0.8").await }).await;
    tab.run("pad.axes[2] = 0; push(5)").await;
    tab.until_prop("output.ammo", -1).await;

    let mode = |name: &str| format!("part('.pad').dataset.mode === '{name}'");
    for (to_the_name, letters, name) in [
        ("13, 13, 13, 0, 0", "", "E1M1"),
        ("0, 13, 0", "12, 12, 15, 13, 15, 14,", "B9"),
    ] {
        tab.run("push(9)").await;
        tab.until(&mode("menu")).await;
        tab.run(&format!("push({to_the_name})")).await;
        tab.until(&mode("naming")).await;
        tab.run(&format!("push({letters} 0)")).await;
        tab.until_prop("output.lastSaveDescription", name).await;
    }
    tab.check("other.output.state", "idle").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn axes_that_rest_at_one_end_move_nobody_without_the_standard_mapping() {
    let (_gateway, tab) = start_with_html(&game("", "")).await;
    tab.until_weapon_ready().await;
    tab.run(
        "const pad = (axes) => ({ mapping: '', axes, buttons: Array.from({ length: 16 }, (_, at) => ({ pressed: at === 15 })) });
         window.pads = [pad([0, 0, -1, -1]), pad([-1, 1, 1])];
         window.polls = 0;
         navigator.getGamepads = () => (polls++, pads);
         dispatchEvent(new Event('gamepadconnected'))",
    )
    .await;
    tab.until("polls > 0").await;
    // The view has to come to rest before this turns it.
    until_view_changes(&tab, async { _ = tab.run("pads[0].axes[0] = 0.8").await }).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gamepad_that_comes_during_an_alarm_is_found_after_it() {
    let (gateway, tab) = start_with_html(&game("", &bind_pause_to_alarm())).await;
    tab.until_weapon_ready().await;
    gateway.write(LINE, false);
    tab.until_prop("output.state", "paused").await;
    tab.run(
        "window.polls = 0;
         navigator.getGamepads = () => (polls++, [{ axes: [], buttons: Array.from({ length: 8 }, (_, at) => ({ pressed: at === 7 })) }]);
         dispatchEvent(new Event('gamepadconnected'));
         (async () => { for (let frame = 0; frame < 6; frame++) await new Promise(requestAnimationFrame); })()",
    )
    .await;
    tab.check("polls", 0).await;
    gateway.write(LINE, true);
    tab.until("probe.game.output.ammo < 50").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_alarm_gives_back_the_pointer_and_the_screen_and_is_announced() {
    let html = game("mouse", &bind_pause_to_alarm());
    let (gateway, tab) = start_with_html(&html).await;
    tab.run(PREPARE).await;
    tab.until_weapon_ready().await;
    tab.click(".screen").await;
    tab.until("document.fullscreenElement === probe.game").await;
    tab.click(".picture").await;
    tab.until("document.pointerLockElement === probe.game")
        .await;
    tab.check("probe.game.output.ammo", 50).await;
    let send = |name: &str, keys: &str| {
        format!("part('.picture').dispatchEvent(new MouseEvent('{name}', {{ {keys} }}))")
    };
    until_view_changes(&tab, async {
        _ = tab.run(&send("mousemove", "movementX: 200")).await
    })
    .await;
    tab.page.mouse().down(None).await.unwrap();
    tab.until("probe.game.output.ammo < 50").await;

    tab.run("probe.game.config = { showHud: false }").await;
    gateway.write(LINE, false);
    tab.until("!document.fullscreenElement && !document.pointerLockElement")
        .await;
    let spoken = "[part('.spoken').textContent, part('.spoken').checkVisibility()]";
    tab.check(spoken, json!(["Doom: Paused: Line stopped", true]))
        .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_strip_sets_the_volume_the_picture_keeps_its_shape_and_tab_passes_through() {
    let html = format!("<input id=before>{}", game("music", ""));
    let (_gateway, tab) = start_with_html(&html).await;
    tab.run(PREPARE).await;
    tab.run("probe.recordSounds()").await;
    tab.until_weapon_ready().await;
    // Any gesture on the page unlocks the audio.
    tab.click("#before").await;
    tab.until("probe.sounds.some((sound) => sound.peak > 0.01)")
        .await;
    for focused in ["stage", "pause", "mute"] {
        tab.press("Tab").await;
        tab.check("probe.game.shadowRoot.activeElement.className", focused)
            .await;
    }
    tab.press("Enter").await;
    tab.check(
        "[probe.game.config.muted, part('.mute').ariaPressed]",
        json!([true, "true"]),
    )
    .await;
    tab.run("window.from = probe.game.output.levelSeconds")
        .await;
    tab.until("probe.game.output.levelSeconds > from + 1").await;
    let received = tab.run("probe.sounds.length").await;
    tab.until("probe.game.output.levelSeconds > from + 2").await;
    tab.check("probe.sounds.length", received).await;
    tab.run("probe.sounds.length = 0; part('.volume').value = 10; part('.volume').dispatchEvent(new Event('input'))").await;
    tab.until("probe.sounds.length > 10").await;
    tab.check("probe.sounds.every((sound) => sound.peak <= 0.01)", true)
        .await;
    tab.click(".pause").await;
    tab.until_prop("output.state", "paused").await;

    let ratio = json!({ "width": 1024, "height": 600, "deviceScaleFactor": 1.5, "mobile": false });
    tab.devtools("Emulation.setDeviceMetricsOverride", ratio)
        .await;
    for size in [
        "width: 333px",
        "width: 900px; height: 300px",
        "width: 200px; height: 500px",
    ] {
        tab.run(&format!("probe.game.style.cssText = '{size}'"))
            .await;
        let fit = "(() => { const [picture, stage] = ['canvas', '.stage'].map((each) => part(each).getBoundingClientRect());
            const slack = Math.min(stage.width - picture.width, stage.height - picture.height);
            return [(picture.width / picture.height).toFixed(2), Math.abs(slack) < 1, getComputedStyle(part('canvas')).imageRendering]; })()";
        tab.check(fit, json!(["1.33", true, "pixelated"])).await;
    }
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_search_for_a_gamepad_rests_and_goes_on() {
    let (_gateway, tab) = start_with_html(&game("", "")).await;
    tab.until_weapon_ready().await;
    tab.run(
        "window.rests = 0;
         const remove = removeEventListener;
         removeEventListener = (name, ...rest) => (rests += name === 'gamepadconnected', remove(name, ...rest)); 0",
    )
    .await;
    tab.until("rests >= 2").await;
    tab.run("navigator.getGamepads = () => [{ axes: [], buttons: Array.from({ length: 8 }, (_, at) => ({ pressed: at === 7 })) }]; 0")
        .await;
    tab.until("probe.game.output.ammo < 50").await;
    tab.close().await;
}
