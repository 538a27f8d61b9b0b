//! The size of a long recording, and the time that Chromium takes to seek in it.

use serde_json::json;
use tagfrag_e2e::{Gateway, Tab, game};
use tagfrag_engine::TICS_PER_SECOND;

use super::hour;
use crate::figure::{Figure, Target, percentile};
use crate::load::each;
use crate::options::RunOptions;

/// Where the later seeks go, as shares of the recording. They go back and forwards in turn.
const TARGETS: [f64; 8] = [0.51, 0.93, 0.07, 0.68, 0.33, 0.86, 0.22, 0.77];

/// Defines `timeUntil`, which gives the milliseconds from an action until the game's outputs meet a
/// condition, and `timeSeek`.
const STOPWATCH: &str = "void Object.assign(window, {
    timeUntil: (action, isDone) => new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error(probe.summary())), 30_000);
        const start = performance.now();
        document.addEventListener('propchange', () => isDone(probe.game.output) && resolve(performance.now() - start));
        action();
    }),
    timeSeek: (wanted) => timeUntil(
        () => probe.game.set('state.seek', wanted),
        ({ tic, seeking }) => !seeking && tic >= wanted && tic < wanted + 350),
})";

struct Visit {
    opening: f64,
    first: f64,
    later: Vec<f64>,
}

async fn visit(tab: &Tab, id: &str, tics: u32) -> Visit {
    tab.run(STOPWATCH).await;
    let tic = |share: f64| (share * f64::from(tics)) as u32;
    let html = json!(game(&format!("watch=recording:{id}"), ""));
    // The first seek goes to the end as soon as the recording plays, so nothing can have been prepared.
    let script = format!(
        "(async () => {{
            const times = [await timeUntil(() => document.body.innerHTML = {html}, ({{ state }}) => state === 'running')];
            for (const tic of [{}, ...{:?}]) times.push(await timeSeek(tic));
            return times;
        }})()",
        tic(0.99),
        TARGETS.map(tic)
    );
    let times: Vec<f64> = serde_json::from_value(tab.run(&script).await).unwrap();
    tab.check("probe.game.output.state", "running").await;
    Visit {
        opening: times[0],
        first: times[1],
        later: times[2..].into(),
    }
}

pub async fn measure(run: RunOptions) {
    let minutes = if run.is_quick { 6 } else { 60 };
    let (gateway, tics) = (Gateway::with_empty_page(), minutes * 60 * TICS_PER_SECOND);
    let id = hour::record(&gateway, tics);
    let kb = gateway.download(&format!("/api/v1/recordings/{id}")).len() as f64 / 1000.0;
    let per_hour = vec![kb * 60.0 / f64::from(minutes)];
    Figure::new("An hour of one player with a mouse", "KB", per_hour.clone())
        .print(Target::AtMost(500.0));
    // A Doom demo has four bytes for each tic, and a coarser turn.
    let demo = vec![4.0 * 3.6 * f64::from(TICS_PER_SECOND)];
    (Figure::new("An hour of one player with a mouse", "KB", per_hour)
        .against("A demo's 4 bytes a tic", demo))
    .print(Target::None);

    let (tab, mut visits) = (Tab::open(&gateway, "/empty").await, Vec::new());
    for _ in 0..run.repeats() {
        tab.visit(&gateway, "/empty").await;
        visits.push(visit(&tab, &id, tics).await);
    }
    tab.close().await;
    let slowest = |parity: usize| {
        each(&visits, |it| {
            let times: Vec<_> = it.later.iter().copied().skip(parity).step_by(2).collect();
            percentile(&times, 1.0)
        })
    };
    let first = each(&visits, |it| it.first);
    for (name, times) in [
        ("to the end, straight after opening", first.clone()),
        ("back, the slowest of 4", slowest(0)),
        ("forwards, the slowest of 4", slowest(1)),
    ] {
        Figure::new(format!("A seek in {minutes} min: {name}"), "ms", times)
            .print(Target::AtMost(1000.0));
    }
    Figure::new("The first seek", "ms", first)
        .against("Opening the recording", each(&visits, |it| it.opening))
        .print(Target::None);
}
