//! The time from a turn on a player's screen to the same turn on a watcher's, in two browsers.

use std::time::Duration;

use tagfrag_e2e::{Gateway, Tab};

use crate::figure::{Figure, Target, percentile};
use crate::load::each;
use crate::netcode::session::{SPY, add_game};
use crate::options::RunOptions;

const TURNS: usize = 12;

/// The milliseconds from the key to the player's picture, and from that to the watcher's.
async fn time_turn(player: &Tab, watcher: &Tab, key: &str) -> [f64; 2] {
    for tab in [player, watcher] {
        tab.run("bench.untilStill().then(() => void (window.turned = bench.when('turning')))")
            .await;
    }
    // A random delay spreads the presses over the time between two uploads.
    tokio::time::sleep(Duration::from_micros(fastrand::u64(..2 * 28_572))).await;
    player.page.keyboard().down(key).await.unwrap();
    let time = async |tab: &Tab, script| tab.run(script).await.as_f64().unwrap();
    let (played, watched) = (time(player, "turned").await, time(watcher, "turned").await);
    player.page.keyboard().up(key).await.unwrap();
    [played - time(player, "pressedAt").await, watched - played]
}

pub async fn measure(run: RunOptions) {
    for (name, attributes) in [
        ("a single player", ""),
        (
            "a player of a hosted match",
            "multiplayer=play deathmatch=coop",
        ),
    ] {
        let gateway = Gateway::extended("", &[SPY], &[]);
        let player = Tab::open(&gateway, "/empty").await;
        add_game(&player, &format!("player=Ann sound=false {attributes}")).await;
        player.until_weapon_ready().await;
        player.click(".stage").await;
        let watcher = Tab::open(&gateway, "/empty").await;
        add_game(&watcher, "watch=player:Ann sound=false").await;
        watcher.until_weapon_ready().await;
        // By then the watcher has caught up, and both browsers have compiled the engine.
        let seconds = player.run("probe.game.output.levelSeconds").await;
        watcher
            .until(&format!("probe.game.output.levelSeconds > {seconds} + 4"))
            .await;

        let mut repeats = Vec::new();
        for _ in 0..run.repeats() {
            let mut turns = Vec::new();
            for key in ["ArrowLeft", "ArrowRight"].iter().cycle().take(TURNS) {
                turns.push(time_turn(&player, &watcher, key).await);
            }
            repeats.push(turns);
        }
        let figure = |part: usize, share| {
            each(&repeats, |turns| {
                percentile(&each(turns, |turn| turn[part]), share)
            })
        };
        Figure::new(
            format!("A watcher behind {name}: median"),
            "ms",
            figure(1, 0.5),
        )
        .against("The player's key to picture", figure(0, 0.5))
        .print(Target::None);
        Figure::new(
            format!("A watcher behind {name}: worst of {TURNS}"),
            "ms",
            figure(1, 1.0),
        )
        .print(Target::AtMost(200.0));
        watcher.close().await;
        player.close().await;
    }
}
