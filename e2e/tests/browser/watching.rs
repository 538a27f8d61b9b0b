//! The game element as a watcher, as the next player and against a ghost.

use rustix::process::Signal;
use serde_json::json;
use tagfrag_e2e::{Gateway, Tab, game, start_with_html};

/// A game or a watcher whose id is also its player's name.
fn panel(name: &str, attributes: &str) -> String {
    game(
        &format!("id={name} player={name} sound=false {attributes}"),
        "",
    )
}

/// The condition that two games show the same 3D view, which is above the status bar.
fn same_view(one: &str, other: &str) -> String {
    let view = |name| format!("probe.pixels({name}).slice(1280 * 20, 1280 * 160).join()");
    format!("{} === {}", view(one), view(other))
}

/// Fires until the game has so much ammunition or less.
async fn fire_down_to(tab: &Tab, name: &str, ammo: u32) {
    tab.run(&format!("{name}.set('data.controls.fire', true)"))
        .await;
    tab.until(&format!(
        "{name}.output.inLevel && {name}.output.ammo <= {ammo}"
    ))
    .await;
    tab.run(&format!("{name}.set('data.controls.fire', false)"))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_colleague_watches_through_a_restart_takes_a_turn_and_the_recording_has_both() {
    let (mut gateway, tab) = start_with_html(&panel("Bob", "watch=player:ann")).await;
    tab.until_shown("Waiting for ann to play.").await;
    tab.add(&panel("Ann", "")).await;
    fire_down_to(&tab, "Ann", 48).await;
    tab.until("Bob.output.player === 'Ann' && Bob.output.ammo === Ann.output.ammo")
        .await;
    tab.until("probe.text(Ann).includes('1 watching')").await;
    assert_eq!(gateway.read("[Doom]Players/Bob/Online"), json!(null));

    // Ann plays on through the outage, and loses none of it.
    tab.expect_refused_connections();
    tab.expect_http_errors();
    gateway.stop(Signal::KILL);
    fire_down_to(&tab, "Ann", 45).await;
    gateway.start_again();
    tab.until("Bob.output.ammo <= 45 && Ann.output.watchers === 1")
        .await;

    tab.run("Ann.set('config.watchable', false)").await;
    tab.until("probe.text(Bob).includes('Waiting for') && Ann.output.watchers === 0")
        .await;
    tab.run("Ann.set('config.watchable', true)").await;
    tab.until("Bob.output.live && Ann.output.watchers === 1")
        .await;

    tab.click("#Bob .turn").await;
    tab.until("probe.text(Ann).includes('Pass to Bob')").await;
    let recording = tab.run("Ann.output.recording").await;
    tab.click("#Ann .turn").await;
    gateway.until("[Doom]Players/Bob/Online", true).await;
    assert!(gateway.read("[Doom]Players/Bob/Ammo").as_i64() <= Some(45));
    fire_down_to(&tab, "Bob", 40).await;
    tab.until("Ann.output.player === 'Bob' && Ann.output.ammo <= 40")
        .await;
    tab.run("Bob.set('state.paused', true)").await;
    tab.until("probe.text(Ann).includes('Waiting for the game to go on.')")
        .await;
    tab.run("Bob.set('state.running', false)").await;
    tab.until("Ann.output.state === 'exited' && Ann.config.watch === ''")
        .await;
    tab.check("Bob.config.watch", "player:ann").await;

    let listed = gateway.get("recordings", &[])["recordings"].take();
    assert_eq!((&listed[0]["id"], &listed[1]), (&recording, &json!(null)));
    assert_eq!(listed[0]["players"], json!(["Ann", "Bob"]));
    let source = format!("watch=recording:{}", recording.as_str().unwrap());
    tab.add(&panel("Cy", &source)).await;
    tab.run("Cy.state = { paused: true, seek: 1000000 }").await;
    tab.until("Cy.output.player === 'Bob' && Cy.output.ammo === Bob.output.ammo")
        .await;
    tab.run("Cy.state = { seek: 10 }").await;
    tab.until("Cy.output.player === 'Ann' && Cy.output.ammo === 50 && Cy.output.tic === 10")
        .await;
    tab.run("Cy.state = { paused: false, speed: 1600 }").await;
    tab.until("probe.text(Cy).includes('The recording ends here.')")
        .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wall_screen_follows_an_arena_to_its_next_level_and_a_seat_can_be_passed() {
    // A watcher is a few tics behind, so its picture equals the player's only where nothing moves, as at
    // the start of this map.
    let arena = "[[arenas]]\nname = 'Hall'\nrules = 'coop'\ntime_limit = '1h'\nmaps = ['E1M8']\n";
    let gateway = Gateway::extended(arena, &[], &[]);
    let tab = Tab::open(&gateway, "/empty").await;
    let seat = "multiplayer=play arena=Hall";
    for html in [
        panel("Bob", "watch=arena:hall"),
        panel("Ann", seat),
        panel("Cy", seat),
    ] {
        tab.add(&html).await;
    }
    tab.until("Bob.output?.players?.length === 2 && Ann.output.watchers === 1")
        .await;
    assert_eq!(gateway.get("matches", &[])["matches"][0]["watchers"], 1);
    fire_down_to(&tab, "Ann", 47).await;
    for name in ["Cy", "Ann"] {
        tab.run(&format!("Bob.set('state.view', '{name}')")).await;
        tab.until(&format!(
            "Bob.output.player === '{name}' && Bob.output.ammo === {name}.output.ammo"
        ))
        .await;
    }
    // A game is drawn only while it is in sight.
    tab.run("for (const game of [Bob, Ann]) game.style.width = '240px'")
        .await;
    tab.until(&same_view("Bob", "Ann")).await;

    tab.run("Bob.set('state.wantsControls', true)").await;
    tab.until("Ann.output.nextPlayer === 'Bob'").await;
    tab.check(
        "[Cy.passControls(), Ann.passControls()]",
        json!([false, true]),
    )
    .await;
    tab.until("Bob.output.netStatus === 'healthy' && Bob.output.ammo <= 47")
        .await;
    fire_down_to(&tab, "Bob", 44).await;
    tab.until("Ann.output.player === 'Bob' && Ann.output.ammo <= 44")
        .await;

    let level = tab.run("Ann.output.recording").await;
    let project = gateway.path("project.toml");
    let edited = std::fs::read_to_string(&project)
        .unwrap()
        .replace("'1h'", "'3s'");
    std::fs::write(project, edited).unwrap();
    tab.until(&format!(
        "Ann.output.state === 'running' && Ann.output.recording !== {level}"
    ))
    .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_player_races_another_who_is_in_the_same_level_now() {
    let html = [panel("Bob", "ghost=player:Ann"), panel("Ann", "")].concat();
    let (_gateway, tab) = start_with_html(&html).await;
    tab.until("Bob.output.ghost === 'Ann' && Ann.output.levelSeconds > 0")
        .await;
    tab.run("Ann.set('data.controls.forward', true)").await;
    tab.until("Bob.output.ghostGapMs > 1000").await;
    tab.until_shown("s behind Ann").await;
    tab.run("Bob.set('config.ghost', 'best')").await;
    tab.until_shown("No ghost for this level").await;
    tab.close().await;
}
