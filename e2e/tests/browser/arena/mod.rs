//! Netgames between browsers, through the real relay.

mod bots;
mod feed;
mod links;
mod lobby;
mod matches;
mod native_games;
mod pause;

use tagfrag_e2e::{Gateway, Tab, game};

const IN_MATCH: &str = "probe.game?.output?.inLevel && probe.game.output.levelSeconds > 0";

fn tag(player: &str, stat: &str) -> String {
    format!("[Doom]Players/{player}/{stat}")
}

/// A silent seat whose player's name is also its element's id.
fn seat(role: &str, player: &str, attributes: &str) -> String {
    let own = format!("id={player} player={player} multiplayer={role} sound=false {attributes}");
    game(&own, "")
}

/// A new browser on the empty page, with one seat.
async fn seated(gateway: &Gateway, role: &str, player: &str, attributes: &str) -> Tab {
    let tab = Tab::open(gateway, "/empty").await;
    tab.add(&seat(role, player, attributes)).await;
    tab
}

/// Waits until the first game has played for over a second more.
async fn plays_on(tab: &Tab) {
    tab.until(IN_MATCH).await;
    let now = tab.run("probe.game.output.levelSeconds").await;
    tab.until(&format!("probe.game.output.levelSeconds > {now} + 1"))
        .await;
}

async fn until_event(tab: &Tab, code: u8) {
    tab.until(&format!(
        "probe.events.some(({{ code }}) => code === {code})"
    ))
    .await;
}

/// Asserts that the tab has played one match, and been put out of none.
async fn assert_never_out(tab: &Tab) {
    let codes = "probe.events.map(({ code }) => code).filter((c) => [-1, 9, 10, 13].includes(c))";
    tab.check(codes, serde_json::json!([10])).await;
}
