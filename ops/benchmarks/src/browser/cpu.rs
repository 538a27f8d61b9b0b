//! The processor time of the page's main thread, and of the whole browser.

use std::time::{Duration, Instant};

use serde_json::json;
use tagfrag_e2e::{
    FIRE, Gateway, LINE, Tab, bind_fire, bind_pause_to_alarm, game, start_with_html,
};

use super::block_on;
use crate::figure::{Figure, Target};
use crate::options::RunOptions;
use crate::usage;

const WINDOW: Duration = Duration::from_secs(3);

async fn bound_game(is_secure: bool, attributes: &str) -> (Gateway, Tab) {
    let (gateway, tab) = start_with_html("").await;
    if is_secure {
        tab.reopen_secure().await;
    }
    tab.add(&game(attributes, &(bind_fire() + &bind_pause_to_alarm())))
        .await;
    tab.click("canvas").await;
    (gateway, tab)
}

/// Makes the player turn and fire, so that the picture, the sound and the stats keep changing.
async fn keep_busy(gateway: &Gateway, tab: &Tab) {
    tab.until_weapon_ready().await;
    gateway.write(FIRE, true);
    tab.run("probe.game.data = { controls: { turnLeft: true } }")
        .await;
    tab.until("probe.game.output.ammo < 48").await;
}

async fn report_main_thread(
    run: RunOptions,
    name: &str,
    target: Target,
    gateway: &Gateway,
    tab: Tab,
) {
    keep_busy(gateway, &tab).await;
    let context = tab.page.context().unwrap();
    let session = context.new_cdp_session(&tab.page).await.unwrap();
    let cpu_time = json!({ "timeDomain": "threadTicks" });
    let enabled = session.send("Performance.enable", Some(cpu_time));
    enabled.await.unwrap();
    let clocks = async || {
        let answer = session.send("Performance.getMetrics", None).await.unwrap();
        let metrics = answer.get("result").unwrap_or(&answer)["metrics"].as_array();
        ["TaskDuration", "Timestamp"].map(|name| {
            let mut metrics = metrics.unwrap().iter();
            let metric = metrics.find(|metric| metric["name"] == name);
            metric.unwrap()["value"].as_f64().unwrap() * 1000.0
        })
    };

    let (mut busy, mut wall) = (Vec::new(), Vec::new());
    for _ in 0..run.repeats() {
        // A write over HTTP holds the trigger for only 10 s, so renew it in each repeat.
        gateway.write(FIRE, true);
        let before = clocks().await;
        tokio::time::sleep(WINDOW).await;
        let after = clocks().await;
        busy.push(after[0] - before[0]);
        wall.push(after[1] - before[1]);
    }
    let figure = Figure::new(format!("Main thread, {name}"), "ms", busy);
    figure.against("Wall time", wall).print(target);
    tab.close().await;
}

pub fn main_thread(run: RunOptions) {
    block_on(async {
        for (name, is_secure, attributes) in [
            ("HTTPS or localhost, with music", true, "music"),
            ("plain HTTP, silent", false, "sound=false"),
            ("plain HTTP, with music", false, "music"),
        ] {
            let (gateway, tab) = bound_game(is_secure, attributes).await;
            report_main_thread(run, name, Target::AtMost(0.004), &gateway, tab).await;
        }

        let gateway = Gateway::start();
        let tab = Tab::open(&gateway, "/doom/control-room").await;
        tab.click("button:text('Click to play')").await;
        let name = "the whole control room over plain HTTP";
        report_main_thread(run, name, Target::None, &gateway, tab).await;
    });
}

/// The CPU time of all Chromium's processes, in milliseconds per second.
pub async fn browser_cpu(window: Duration) -> f64 {
    cpu_of(&browser_processes(), window).await
}

pub fn browser_processes() -> Vec<u32> {
    let mut processes = usage::descendants(std::process::id());
    processes.retain(|&pid| usage::name(pid).contains("chrom"));
    processes
}

pub async fn cpu_of(processes: &[u32], window: Duration) -> f64 {
    let used = || {
        processes
            .iter()
            .map(|&pid| usage::cpu_seconds(pid))
            .sum::<f64>()
    };
    let (before, start) = (used(), Instant::now());
    tokio::time::sleep(window).await;
    (used() - before) * 1000.0 / start.elapsed().as_secs_f64()
}

pub fn paused(run: RunOptions) {
    block_on(async {
        let (gateway, tab) = bound_game(false, "").await;
        keep_busy(&gateway, &tab).await;
        let (mut playing, mut paused) = (Vec::new(), Vec::new());
        for _ in 0..run.repeats() {
            gateway.write(FIRE, true);
            playing.push(browser_cpu(WINDOW).await);
            gateway.write(LINE, false);
            tab.until_prop("output.state", "paused").await;
            paused.push(browser_cpu(WINDOW).await);
            gateway.write(LINE, true);
            tab.until_prop("output.state", "running").await;
        }
        let figure = Figure::new("Browser CPU while paused", "ms/s", paused);
        (figure.against("Playing", playing)).print(Target::AtMost(0.1));
        tab.close().await;
    });
}
