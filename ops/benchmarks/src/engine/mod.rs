//! The engine's speed on Doom's three demos: natively, in wasmtime and in Chromium.
//!
//! With drawing, each draws a 320 by 168 view and the status bar into the paletted screen. There is no
//! sound and no display. Compilation, start-up and each demo's first second are excluded. The clock is the CPU
//! time of the playing thread, because the native game sleeps during a wipe.

mod chromium;

use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde_json::Value;
use tagfrag_engine::demo::Demo;
use tagfrag_engine::wad::Directory;
use tagfrag_engine::{Game, GameFile, TICS_PER_SECOND};
use tagfrag_native::{Native, Running};

use self::chromium::Chromium;
use crate::figure::{Figure, Target};
use crate::options::RunOptions;
use crate::usage::thread_seconds;

const DEMOS: [&str; 3] = ["demo1", "demo2", "demo3"];
const UNTIMED_TICS: u32 = TICS_PER_SECOND;

/// One of the IWAD's demos.
struct IwadDemo {
    name: &'static str,
    tics: u32,
    bytes: Vec<u8>,
}

impl IwadDemo {
    fn of(iwad: &GameFile, name: &'static str) -> Self {
        let directory = Directory::read(&*iwad.bytes).unwrap();
        let lump = directory.find(&name.to_uppercase()).unwrap();
        let bytes = lump.read(&*iwad.bytes, usize::MAX).unwrap();
        let tics = Demo::read(&bytes, Game::Doom, false).unwrap().tics;
        Self { name, tics, bytes }
    }

    /// The seconds that `play` takes for the whole demo, minus those for the untimed start alone.
    fn time(&self, play: impl Fn(&[u8], u32) -> f64) -> f64 {
        // A demo is a header, four bytes per tic and an end marker.
        let (end_marker, body) = self.bytes.split_last().unwrap();
        let start = &body[..body.len() - 4 * (self.tics - UNTIMED_TICS) as usize];
        play(&self.bytes, self.tics) - play(&[start, &[*end_marker]].concat(), UNTIMED_TICS)
    }
}

/// Waits for a child to exit and returns its CPU time. The child is not reaped, because that would
/// discard the figure.
fn seconds_at_end(child: u32) -> f64 {
    let pid = Pid::from_raw(child.cast_signed()).unwrap();
    let ended_but_kept = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(pid), ended_but_kept).unwrap();
    thread_seconds(&main_thread(child))
}

fn main_thread(pid: u32) -> PathBuf {
    format!("/proc/{pid}/task/{pid}").into()
}

fn native_seconds(native: &Native, running: Running, tics: u32) -> f64 {
    let seconds = seconds_at_end(running.pid());
    assert_eq!(native.timed_tics(), u64::from(tics));
    seconds
}

fn wasmtime_seconds(native: &Native, iwad: &str, demo: &[u8], tics: u32) -> f64 {
    native.put("replayed.lmp", demo);
    let mut replay = Command::new(std::env::var_os("TAGFRAG_BINARY").unwrap());
    replay.arg("replay").arg(native.path("replayed.lmp"));
    replay.args(["--draw", "--verbose", "--iwad"]);
    replay.arg(native.path(iwad));
    replay.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut replay = replay.spawn().unwrap();
    // The engine's first output shows that compilation has finished.
    let lines = replay.stderr.as_mut().unwrap();
    lines.read_exact(&mut [0]).unwrap();
    let compiled = thread_seconds(&main_thread(replay.id()));
    let seconds = seconds_at_end(replay.id()) - compiled;

    let output = replay.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(summary["tics"], tics);
    seconds
}

pub fn measure(run: RunOptions) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let chromium = runtime.block_on(Chromium::open());
    let iwad = GameFile {
        name: "doom1.wad".into(),
        bytes: Arc::new(chromium.gateway.download("/res/tagfrag/doom1.wad")),
    };
    let native = Native::new(Game::Doom, &iwad);
    let demos = DEMOS.map(|name| IwadDemo::of(&iwad, name));
    let tics: u32 = demos.iter().map(|demo| demo.tics - UNTIMED_TICS).sum();

    let warm_up = &demos[0];
    runtime.block_on(chromium.play(warm_up.name, UNTIMED_TICS, warm_up.tics, true));

    let mut speeds: [Vec<f64>; 6] = Default::default();
    for _ in 0..run.repeats() {
        let seconds = demos.each_ref().map(|demo| {
            [
                demo.time(|bytes, tics| wasmtime_seconds(&native, &iwad.name, bytes, tics)),
                demo.time(|bytes, tics| {
                    native_seconds(&native, native.start_demo(bytes, ""), tics)
                }),
                runtime.block_on(chromium.seconds(demo.name, UNTIMED_TICS, demo.tics, true)),
                runtime.block_on(chromium.seconds(demo.name, UNTIMED_TICS, demo.tics, false)),
                demo.time(|bytes, tics| {
                    native_seconds(&native, native.start_demo(bytes, "-nodraw"), tics)
                }),
                demo.time(|bytes, tics| {
                    native_seconds(&native, native.start_demo_in_dsda_doom(bytes), tics)
                }),
            ]
        });
        for (side, speeds) in speeds.iter_mut().enumerate() {
            speeds.push(f64::from(tics) / seconds.iter().map(|each| each[side]).sum::<f64>());
        }
    }
    runtime.block_on(chromium.close());

    let [
        in_wasmtime,
        natively,
        in_chromium,
        without_view,
        chocolate_doom,
        dsda_doom,
    ] = speeds;
    for (platform, ours, least) in [
        ("Chromium", in_chromium, 1.5),
        ("wasmtime", in_wasmtime, 1.0),
    ] {
        let measure = format!("Engine, timedemo with drawing, in {platform}");
        let figure = Figure::new(measure, "tics/s", ours);
        (figure.against("Native with `-noblit`", natively.clone())).print(Target::AtLeast(least));
    }
    for (peer, theirs) in [("Chocolate Doom", chocolate_doom), ("dsda-doom", dsda_doom)] {
        let figure = Figure::new(
            "Engine, without the view, in Chromium",
            "tics/s",
            without_view.clone(),
        );
        (figure.against(format!("{peer} with `-nodraw`"), theirs)).print(Target::None);
    }
}
