//! What reaches the canvas, and what is left out.

use tagfrag_e2e::{Gateway, Tab, game};

/// A worker that reports the number of rows in each of its drawings, and can lose its canvas.
const SPY: &str = "import '../res/tagfrag/worker.js';
    const page = new BroadcastChannel('spy'), context = OffscreenCanvasRenderingContext2D.prototype, put = context.putImageData;
    context.putImageData = function (image, x, y) {
      put.call(this, image, x, y);
      page.postMessage(image.height);
      page.onmessage = () => (this.clearRect(0, 0, 320, 200), this.canvas.dispatchEvent(new Event('contextrestored')));
    };";

const PICTURE: &str = "probe.region(0, 0, 320, 200)";

async fn spied_game() -> (Gateway, Tab) {
    let gateway = Gateway::extended("", &[("views/spy.js", SPY.as_bytes())], &[]);
    let tab = Tab::open(&gateway, "/empty").await;
    tab.run(
        "window.Worker = class extends Worker { constructor(_, options) { super('/views/spy.js', options); } };
         window.drawn = [];
         window.spy = new BroadcastChannel('spy');
         spy.onmessage = ({ data }) => drawn.push(data); 0",
    )
    .await;
    tab.add(&game("", "")).await;
    tab.until_weapon_ready().await;
    (gateway, tab)
}

async fn play_seconds(tab: &Tab, seconds: u32) {
    let now = tab.run("probe.game.output.levelSeconds").await;
    tab.until(&format!(
        "probe.game.output.levelSeconds >= {now} + {seconds}"
    ))
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn only_changed_rows_are_drawn() {
    let (_gateway, tab) = spied_game().await;
    play_seconds(&tab, 1).await;
    tab.check("drawn.splice(0)[0]", 200).await;
    // In the 70 tics or more of this wait, only the face, some lights and a bonus change.
    play_seconds(&tab, 3).await;
    tab.check(
        "drawn.length > 0 && drawn.length < 60 && Math.max(...drawn) < 200",
        true,
    )
    .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_game_out_of_sight_plays_on_and_is_drawn_when_it_returns() {
    let (_gateway, tab) = spied_game().await;
    tab.run(
        "probe.game.style.marginTop = '200vh'; probe.game.data = { controls: { turnLeft: true } }",
    )
    .await;
    play_seconds(&tab, 2).await;
    let before = tab.run(&format!("drawn.length = 0, {PICTURE}")).await;
    play_seconds(&tab, 2).await;
    tab.run("probe.game.state = { paused: true }").await;
    tab.until_prop("output.state", "paused").await;
    tab.check("drawn.length", 0).await;

    tab.run("probe.game.scrollIntoView()").await;
    tab.until(&format!("drawn.length === 1 && {PICTURE} !== {before}"))
        .await;
    tab.until("probe.shows('M_PAUSE', 126, 4).then((share) => share === 1)")
        .await;

    let paused = tab.run(PICTURE).await;
    tab.run("spy.postMessage('lose the canvas')").await;
    tab.until(&format!("drawn[1] === 200 && {PICTURE} === {paused}"))
        .await;
    tab.close().await;
}
