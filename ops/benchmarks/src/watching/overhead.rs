//! The processor time that recording adds to a player's browser.

use std::time::Duration;

use tagfrag_e2e::{Gateway, Tab, game};

use crate::browser::cpu::browser_cpu;
use crate::figure::{Figure, Target};
use crate::options::RunOptions;

/// Starts a game in which the player turns and fires, and measures all of Chromium.
async fn observe(gateway: &Gateway, tab: &Tab, is_recorded: bool, window: Duration) -> f64 {
    tab.visit(gateway, "/empty").await;
    tab.add(&game(
        &format!("player=Ann record={is_recorded} watchable={is_recorded}"),
        "",
    ))
    .await;
    tab.until_weapon_ready().await;
    tab.click(".stage").await;
    tab.run("probe.game.data = { controls: { turnLeft: true, fire: true } }")
        .await;
    // By then the browser has compiled the engine.
    tab.until("probe.game.output.levelSeconds >= 5").await;
    browser_cpu(window).await
}

pub async fn measure(run: RunOptions) {
    let window = Duration::from_secs(if run.is_quick { 3 } else { 15 });
    let gateway = Gateway::with_empty_page();
    let tab = Tab::open(&gateway, "/empty").await;
    let mut totals = [Vec::new(), Vec::new()];
    for _ in 0..run.repeats() {
        let mut sums = [0.0; 2];
        // In this order, a steady drift of the machine's speed counts the same for both.
        for is_recorded in [false, true, true, false] {
            sums[usize::from(is_recorded)] += observe(&gateway, &tab, is_recorded, window).await;
        }
        totals
            .iter_mut()
            .zip(sums)
            .for_each(|(all, sum)| all.push(sum / 2.0));
    }
    tab.close().await;
    let recordings = gateway.get("recordings", &[])["recordings"].take();
    assert_eq!(recordings.as_array().unwrap().len(), 2 * run.repeats());
    let [plain, recorded] = totals;
    Figure::new(
        "The whole browser's processor time while recording",
        "ms/s",
        recorded,
    )
    .against("Not recorded or watchable", plain)
    .print(Target::AtMost(1.02));
}
