//! The processor time of all Chromium's processes, beside that with another release's game.

use std::path::PathBuf;
use std::time::Duration;

use tagfrag_e2e::{Gateway, Tab, game, tested_program};

use super::block_on;
use super::cpu::browser_cpu;
use crate::figure::{Figure, Target};
use crate::load::each;
use crate::options::RunOptions;

/// The variable for the path of 0.1.0's `tagfrag`.
const BASELINE: &str = "TAGFRAG_BASELINE";
/// Lets the browser finish compiling, and settle after a change.
const WARM_UP: Duration = Duration::from_secs(2);
const WINDOW: Duration = Duration::from_secs(3);

const FIGHT: &str = "probe.game.data = { controls: { fire: true, turnLeft: true } }";

/// Each scene's name, the script that leads to it from the scene before, and its target.
const SCENES: [(&str, &str, Target); 5] = [
    ("turning and firing", FIGHT, Target::AtMost(0.6)),
    (
        "the same with music",
        "probe.game.config = { music: true }",
        Target::AtMost(0.6),
    ),
    (
        "the same out of sight",
        "document.body.style.overflowAnchor = 'none'; probe.game.style.marginTop = '200vh'",
        Target::None,
    ),
    (
        "standing still, without music",
        "probe.game.style.marginTop = 0; probe.game.config = { music: false };
         probe.game.data = { controls: { fire: false, turnLeft: false } }",
        Target::None,
    ),
    (
        "paused by the player",
        "probe.game.state = { paused: true }",
        Target::None,
    ),
];

async fn play_scenes(program: PathBuf) -> Vec<f64> {
    let gateway = Gateway::bare(program);
    let tab = Tab::open(&gateway, "/empty").await;
    tab.reopen_secure().await;
    tab.add(&game("", "")).await;
    tab.click("canvas").await;
    tab.until_weapon_ready().await;
    tab.run(FIGHT).await;
    tab.until("probe.game.output.ammo < 46").await;
    let mut costs = Vec::new();
    for (_, script, _) in SCENES {
        tab.run(script).await;
        tokio::time::sleep(WARM_UP).await;
        costs.push(browser_cpu(WINDOW).await);
    }
    tab.close().await;
    costs
}

pub fn measure(run: RunOptions) {
    let baseline = std::env::var_os(BASELINE).map(PathBuf::from);
    if baseline.is_none() {
        eprintln!("To compare with 0.1.0, set {BASELINE} to the full path of its binary.");
    }
    block_on(async {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..run.repeats() {
            ours.push(play_scenes(tested_program()).await);
            if let Some(baseline) = &baseline {
                theirs.push(play_scenes(baseline.clone()).await);
            }
        }
        for (index, (name, _, target)) in SCENES.into_iter().enumerate() {
            let costs = |repeats: &[Vec<f64>]| each(repeats, |scenes| scenes[index]);
            let figure = Figure::new(format!("The whole browser, {name}"), "ms/s", costs(&ours));
            match baseline {
                Some(_) => figure.against("0.1.0", costs(&theirs)).print(target),
                None => figure.print(Target::None),
            }
        }
    });
}
