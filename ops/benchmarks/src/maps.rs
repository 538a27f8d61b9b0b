//! Building a large hall, and playing it while its tags change.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;
use tagfrag_e2e::{Gateway, Tab, game, read_wad};
use tagfrag_placeholder::hall::hall;

use crate::browser::block_on;
use crate::figure::{Figure, Target};
use crate::load::{each, http_client};
use crate::options::RunOptions;
use crate::usage::{cpu_seconds, peak_mib};

/// 200 m each way.
const BAYS: [usize; 2] = [20, 20];
const TRIANGLES: usize = 500_000;
const BINDINGS: usize = 200;
const WRITE_INTERVAL: Duration = Duration::from_millis(100);
const PLAYED_SECONDS: u32 = 5;

/// Runs `tagfrag map build`, and returns its seconds and its peak memory.
fn build(model: &Path) -> [f64; 2] {
    let (start, mut command) = (
        Instant::now(),
        Command::new(std::env::var("TAGFRAG_BINARY").unwrap()),
    );
    command
        .args(["map", "build"])
        .arg(model)
        .arg("--output")
        .arg(model.with_extension("wad"));
    let (mut child, mut peak) = (
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
        0.0,
    );
    while child.try_wait().unwrap().is_none() {
        peak = peak_mib(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    [start.elapsed().as_secs_f64(), peak]
}

fn measure_builds(run: RunOptions) {
    let folder = tempfile::tempdir().unwrap();
    let models = [1, 10].map(|times| {
        let path = folder.path().join(format!("hall{times}.glb"));
        std::fs::write(&path, hall(1, BAYS, times * TRIANGLES).glb).unwrap();
        path
    });
    let repeats: Vec<_> = (0..run.repeats())
        .map(|_| models.each_ref().map(|it| build(it)))
        .collect();
    for (index, what, unit, limit) in [(0, "Time", "s", 10.0), (1, "Peak memory", "MiB", 500.0)] {
        let usual = each(&repeats, |it| it[0][index]);
        Figure::new(
            format!("{what} to build a 200 m hall of 500,000 triangles"),
            unit,
            usual.clone(),
        )
        .print(Target::AtMost(limit));
        (Figure::new(
            format!("{what} with ten times the triangles"),
            unit,
            each(&repeats, |it| it[1][index]),
        ))
        .against("500,000", usual)
        .print(Target::AtMost(15.0));
    }
}

/// Gives every tag a new value ten times a second, until it is told to stop.
fn write_tags(port: u16, is_done: &AtomicBool) {
    let (client, url) = (
        http_client(),
        format!("http://127.0.0.1:{port}/api/v1/tags"),
    );
    for round in (0..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
        let value = |tag: usize| (3 * round + 7 * tag) % 150 * usize::from((round + tag) % 40 < 30);
        let writes = (0..BINDINGS)
            .map(|tag| json!({ "path": format!("[default]Hall/T{tag}"), "value": value(tag) }));
        let body = json!({ "writes": writes.collect::<Vec<_>>() }).to_string();
        client
            .put(&url)
            .content_type("application/json")
            .send(body)
            .unwrap();
        std::thread::sleep(WRITE_INTERVAL);
    }
}

/// Returns the game's pace as a percentage of real time, and the gateway's use of a core meanwhile.
async fn pace(gateway: &Gateway, tab: &Tab) -> [f64; 2] {
    let before = cpu_seconds(gateway.pid());
    let script = format!(
        "new Promise((resolve) => {{ const times = []; probe.game.addEventListener('propchange', ({{ detail }}) => {{
            if (detail.path === 'output.levelSeconds' && times.push(performance.now()) > {PLAYED_SECONDS}) resolve(times.at(-1) - times[0]) }}) }})"
    );
    let start = Instant::now();
    let milliseconds = tab.run(&script).await.as_f64().unwrap();
    [
        100_000.0 * f64::from(PLAYED_SECONDS) / milliseconds,
        100.0 * (cpu_seconds(gateway.pid()) - before) / start.elapsed().as_secs_f64(),
    ]
}

async fn measure_play(run: RunOptions) {
    let hall = hall(1, BAYS, TRIANGLES);
    let follows_a_number = |name: &&String| !name.starts_with("zone") && !name.starts_with("alarm");
    let objects = hall
        .objects
        .iter()
        .filter(follows_a_number)
        .take(BINDINGS)
        .enumerate();
    let bindings: Vec<_> = objects
        .map(|(tag, name)| format!("{{ object = '{name}', tag = '[default]Hall/T{tag}' }}"))
        .collect();
    assert_eq!(bindings.len(), BINDINGS);
    let tags: String = (0..BINDINGS)
        .map(|tag| {
            format!("[[tags]]\npath = '[default]Hall/T{tag}'\ntype = 'integer'\nvalue = 0\n")
        })
        .collect();
    let project = format!(
        "{tags}[[maps]]\nname = 'large'\nsource = 'large.glb'\nbindings = [{}]\n",
        bindings.join(",")
    );
    let gateway = Gateway::extended(&project, &[("large.glb", &hall.glb)], &[]);
    gateway.add_wad(
        "freedoom2.wad",
        read_wad("TAGFRAG_FREEDOOM", "freedoom2.wad"),
    );
    let (port, is_done) = (gateway.port, std::sync::Arc::new(AtomicBool::new(false)));
    let stop = is_done.clone();
    let writer = std::thread::spawn(move || write_tags(port, &stop));
    let tab = Tab::open(&gateway, "/empty").await;
    for (who, attributes) in [
        ("alone", ""),
        ("in a hosted match", "multiplayer=play deathmatch=coop"),
    ] {
        tab.add(&game(
            &format!("pwads=large stats-interval-ms=29 {attributes}"),
            "",
        ))
        .await;
        tab.until_prop("output.inLevel", true).await;
        tab.run("probe.game.data = { controls: { turnLeft: true } }")
            .await;
        let mut repeats = Vec::new();
        for _ in 0..run.repeats() {
            repeats.push(pace(&gateway, &tab).await);
        }
        Figure::new(
            format!("Real time kept with {BINDINGS} live bindings, {who}"),
            "%",
            each(&repeats, |it| it[0]),
        )
        .print(Target::AtLeast(99.0));
        Figure::new(
            "The gateway's use of a core meanwhile, with the writes",
            "%",
            each(&repeats, |it| it[1]),
        )
        .print(Target::None);
        tab.run("probe.game.remove()").await;
    }
    is_done.store(true, Ordering::Relaxed);
    writer.join().unwrap();
    tab.close().await;
}

pub fn measure(run: RunOptions) {
    measure_builds(run);
    block_on(measure_play(run));
}
