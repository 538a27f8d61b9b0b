//! What the feed says of a scripted match, and what the pages that follow it show.

use serde_json::json;
use tagfrag_e2e::{LINE, bind_pause_to_alarm};
use tagfrag_engine::Game;
use tagfrag_engine::wad::{Directory, Lump, assemble};
use tagfrag_placeholder::iwad;

use super::*;

/// Keeps each event as a line of its type and its telling members.
const LISTENER: &str = "new Promise((resolve) => {
    const members = ['player', 'killer', 'victim', 'players', 'map', 'cause', 'weapon', 'by', 'alarms'];
    const words = (value) => [value ?? []].flat().map((each) => each.name ?? each);
    Object.assign(window, { heard: [], numbers: [] });
    new WebSocket(`ws://${location.host}/api/v1/feed`).onmessage = ({ data }) => {
        const event = JSON.parse(data);
        if (event.type === 'state') return resolve();
        numbers.push(event.number);
        // A player's map is not yet known when they join, and no longer matters when they go.
        if (/^(player|game)_/.test(event.type)) delete event.map;
        heard.push([event.type, ...members.flatMap((name) => words(event[name]))].join(' ').trim());
    };
})";

/// The first corridor, with the joiner at its exit and the host right behind.
fn ambush(iwad: &Vec<u8>) -> Vec<u8> {
    let directory = Directory::read(iwad).unwrap();
    let map = directory.lumps().iter().skip_while(|l| l.name != "E1M1");
    let read = |lump: &Lump| (lump.name.clone(), lump.read(iwad, lump.size).unwrap());
    let mut lumps: Vec<_> = map.take(11).map(read).collect();
    let things: [i16; 10] = [600, 192, 0, 1, 7, 660, 192, 0, 2, 7];
    lumps[1].1 = things.into_iter().flat_map(i16::to_le_bytes).collect();
    assemble(b"PWAD", &lumps)
}

/// Asserts that the next events are these. Two seats' reports can arrive in either order.
async fn hears(tab: &Tab, expected: &[&str]) {
    let count = expected.len();
    tab.until(&format!("heard.length >= {count}")).await;
    let mut expected = expected.to_vec();
    expected.sort_unstable();
    tab.check("heard.splice(0).sort()", expected).await;
}

async fn until_text(tab: &Tab, selector: &str, text: &str) {
    let found = format!("document.querySelector('{selector}')?.innerText");
    let words = format!("{found}?.split(/\\s+/).join(' ')");
    tab.until(&format!("{words}?.includes({})", json!(text)))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scripted_match_yields_exactly_its_events() {
    let (gateway, heretic) = (Gateway::with_empty_page(), iwad(Game::Heretic));
    gateway.supply("ambush.wad", ambush(&heretic));
    gateway.supply("heretic.wad", heretic);
    let board = Tab::open(&gateway, "/leaderboard").await;
    board.run(LISTENER).await;
    let terms = "game=heretic pwads=ambush deathmatch=coop";
    let tab = seated(&gateway, "host", "Ann", terms).await;
    hears(&board, &["player_joined Ann"]).await;
    tab.add(&seat("join", "Bob", "game=heretic")).await;
    let start = [
        "player_joined Bob",
        "match_started Ann Bob",
        "game_started Ann",
        "game_started Bob",
        "level_started Ann E1M1",
        "level_started Bob E1M1",
    ];
    hears(&board, &start).await;

    // The death is heard of without any poll of Bob's stats.
    tab.run("Bob.config = { statsIntervalMs: 5000 }").await;
    let bind = format!("Bob.innerHTML = {}", json!(bind_pause_to_alarm()));
    tab.run(&bind).await;
    tab.run("Ann.set('data.controls.fire', true)").await;
    let frag = [
        "frag Ann Bob E1M1 elven wand",
        "death Bob E1M1 player elven wand",
    ];
    hears(&board, &frag).await;
    tab.run("Ann.set('data.controls.fire', false)").await;
    tab.run("Bob.config = { statsIntervalMs: 29 }").await;
    until_text(&board, "#frags tbody", "Ann 1 0 Bob 0 1").await;

    gateway.write(LINE, false);
    let pause = ["Ann E1M1 Bob Line stopped", "Bob E1M1 Line stopped"];
    let [paused, resumed] =
        ["paused", "resumed"].map(|kind| pause.map(|it| format!("{kind} {it}")));
    hears(&board, &paused.each_ref().map(String::as_str)).await;
    gateway.write(LINE, true);
    hears(&board, &resumed.each_ref().map(String::as_str)).await;

    let pulse = "[true, false].forEach((down) => Bob.set('data.controls.use', down))";
    tab.run(pulse).await;
    tab.until("!Bob.output.dead").await;
    tab.until(&format!("({pulse}, !Bob.output.inLevel)")).await;
    let exit = ["level_completed Ann E1M1", "level_completed Bob E1M1"];
    hears(&board, &exit).await;

    tab.run("Bob.remove()").await;
    hears(&board, &["game_ended Bob", "player_left Bob"]).await;
    tab.run("Ann.remove()").await;
    let end = ["game_ended Ann", "player_left Ann", "match_ended Ann Bob"];
    hears(&board, &end).await;
    board.check("numbers", (1..=20).collect::<Vec<_>>()).await;

    // Only a game alone sets a best time.
    assert_eq!(gateway.get("leaderboard", &[])["levels"], json!([]));
    tab.add(&game("player=Cy game=heretic pwads=ambush sound=false", ""))
        .await;
    tab.until_armed().await;
    let pulse = pulse.replace("Bob", "probe.game");
    tab.run("probe.game.set('data.controls.forward', true)")
        .await;
    tab.until(&format!("({pulse}, !probe.game.output.inLevel)"))
        .await;
    until_text(&board, "#times", "E1M1 heretic.wad + ambush.wad 3 1 Cy 0:").await;
    tab.close().await;
    board.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_game_that_is_under_way_is_told_again_under_a_new_name() {
    let gateway = Gateway::with_empty_page();
    let tab = Tab::open(&gateway, "/empty").await;
    tab.run(LISTENER).await;
    tab.add(&game("player=Ann sound=false", "")).await;
    tab.until_armed().await;
    tab.run("probe.game.set('state.paused', true)").await;
    tab.until("heard.splice(0).at(-1) === 'paused Ann E1M1'")
        .await;
    tab.run("probe.game.set('config.player', 'Bob')").await;
    let renamed = [
        "game_ended Ann",
        "player_left Ann",
        "player_joined Bob",
        "game_started Bob",
        "paused Bob E1M1",
    ];
    hears(&tab, &renamed).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_map_follows_a_player_also_after_a_restart() {
    let mut gateway = Gateway::with_empty_page();
    let map = Tab::open(&gateway, "/map").await;
    until_text(&map, "#nobody", "Nobody is in a level").await;
    let tab = Tab::open(&gateway, "/empty").await;
    tab.add(&game("player=Ann sound=false", "")).await;
    until_text(&map, ".level h2", "E1M1 doom1.wad").await;
    let place = "document.querySelector('.marker')?.style.transform";
    map.until(&format!("{place}?.startsWith('translate(1056px, 3616px)')"))
        .await;
    map.until("document.querySelector('.walls').getBBox().width === 4576")
        .await;

    map.expect_refused_connections();
    tab.expect_refused_connections();
    gateway.stop(rustix::process::Signal::KILL);
    until_text(&map, "#outage", "does not answer").await;
    gateway.start_again();
    tab.run("probe.game.set('data.controls.forward', true)")
        .await;
    map.until(&format!("parseFloat({place}?.split(',')[1]) < 3500"))
        .await;
    map.check("outage.textContent", "").await;

    tab.run("probe.game.remove()").await;
    until_text(&map, "#nobody", "Nobody is in a level").await;
    map.until("!document.querySelector('.level')").await;
    tab.close().await;
    map.close().await;
}
