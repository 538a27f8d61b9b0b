//! The processor time of all Chromium's processes, beside that with another release's game.

use std::path::PathBuf;
use std::time::Duration;

use tagfrag_e2e::{Gateway, Tab, game, tested_program};

use super::block_on;
use super::cpu::{browser_processes, cpu_of};
use crate::figure::{Figure, Target};
use crate::options::RunOptions;

/// The variable for the path of 0.1.0's `tagfrag`.
const BASELINE: &str = "TAGFRAG_BASELINE";
/// Lets the browser settle after a change.
const WARM_UP: Duration = Duration::from_millis(700);
const WINDOW: Duration = Duration::from_secs(3);

const FIGHT: &str = "probe.game.data = { controls: { fire: true, turnLeft: true } }";
const PAUSE: &str = "probe.game.state = { paused: true }";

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
    ("paused by the player", PAUSE, Target::None),
];

/// One release's game, in a browser of its own. It is paused while the other release is measured.
struct Contender {
    tab: Tab,
    processes: Vec<u32>,
    _gateway: Gateway,
}

impl Contender {
    async fn start(program: PathBuf) -> Self {
        let (gateway, others) = (Gateway::bare(program), browser_processes());
        let tab = Tab::open(&gateway, "/empty").await;
        tab.reopen_secure().await;
        tab.add(&game("", "")).await;
        tab.click("canvas").await;
        tab.until_weapon_ready().await;
        tab.run(FIGHT).await;
        tab.until("probe.game.output.ammo < 42").await;
        tab.run(PAUSE).await;
        let mut processes = browser_processes();
        processes.retain(|pid| !others.contains(pid));
        Self {
            tab,
            processes,
            _gateway: gateway,
        }
    }

    async fn play(&self, scene: &str) -> f64 {
        self.tab
            .run(&format!("probe.game.state = {{ paused: false }}; {scene}"))
            .await;
        tokio::time::sleep(WARM_UP).await;
        let cost = cpu_of(&self.processes, WINDOW).await;
        self.tab.run(PAUSE).await;
        cost
    }
}

pub fn measure(run: RunOptions) {
    let programs = [
        Some(tested_program()),
        std::env::var_os(BASELINE).map(PathBuf::from),
    ];
    if programs[1].is_none() {
        eprintln!("To compare with 0.1.0, set {BASELINE} to the full path of its binary.");
    }
    block_on(async {
        let mut contenders = Vec::new();
        for program in programs.into_iter().flatten() {
            contenders.push(Contender::start(program).await);
        }
        for (name, scene, target) in SCENES {
            let mut costs = [Vec::new(), Vec::new()];
            for _ in 0..run.repeats() {
                for (contender, costs) in contenders.iter().zip(&mut costs) {
                    costs.push(contender.play(scene).await);
                }
            }
            let [ours, theirs] = costs;
            let figure = Figure::new(format!("The whole browser, {name}"), "ms/s", ours);
            if theirs.is_empty() {
                figure.print(Target::None);
            } else {
                figure.against("0.1.0", theirs).print(target);
            }
        }
        for contender in contenders {
            contender.tab.close().await;
        }
    });
}
