//! Runs the engine through a demo, tic by tic.

use std::io::Write;
use std::time::{Duration, Instant};

use tagfrag_engine::demo::Demo;
use tagfrag_engine::{EngineStop, Game, Launch, LaunchSettings, Machine, PICTURE_BYTES, Stats};
use tagfrag_headless::{CompiledEngine, EngineLoadError, HeadlessModule};

use super::inputs::Inputs;
use super::levels::Levels;
use super::recorded::take_events;
use super::telemetry::Telemetry;
use super::watchdog::StepTimer;
use super::{ReplayError, ReplayRequest};

/// The statistics file's name in the engine's in-memory file system.
const STATDUMP: &str = "statdump.txt";

/// A fragment of Doom's error message for a demo of another version.
const OTHER_VERSION: &str = "This appears to be";

/// The results of the playback so far.
#[derive(Default)]
pub(super) struct PlaybackResult {
    pub tics: u32,
    pub levels: Levels,
    pub last: Stats,
    /// The screenshot's pixels, as RGBA.
    pub picture: Option<Vec<u8>>,
    pub statdump: Option<Vec<u8>>,
    pub duration: Duration,
}

struct DemoPlayer<'a> {
    request: &'a ReplayRequest,
    inputs: &'a Inputs,
    machine: Machine<HeadlessModule>,
    timer: &'a StepTimer,
    playback: PlaybackResult,
}

pub(super) fn play(
    request: &ReplayRequest,
    inputs: &Inputs,
    mut telemetry: Option<Telemetry>,
    timer: &StepTimer,
) -> Result<PlaybackResult, ReplayError> {
    let mut player = DemoPlayer {
        request,
        inputs,
        machine: start(request, inputs, timer)?,
        timer,
        playback: PlaybackResult::default(),
    };
    let (started, tics) = (Instant::now(), inputs.demo.tics);
    // A screenshot needs every earlier frame to be drawn, because spectres and views that leave
    // parts of the screen unpainted carry pixels over from frame to frame.
    let draws = request.draws || request.screenshot.is_some();
    (player.machine.set_view_rendering(draws)).map_err(|stop| player.explain(stop))?;

    while player.tic().map_err(|stop| player.explain(stop))? {
        let tic = player.playback.tics;
        if tic > tics {
            break;
        }
        if started.elapsed().as_secs() >= request.max_seconds.into() {
            return Err(ReplayError::TooSlow(tic, request.max_seconds));
        }
        if let Some(telemetry) = &mut telemetry {
            let body = (player.machine.position()).map_err(|stop| player.explain(stop))?;
            telemetry.add(tic, body, &player.playback.last)?;
        }
    }
    if player.playback.tics != tics {
        return Err(ReplayError::Desync(tics));
    }
    telemetry.map(Telemetry::finish).transpose()?;
    Ok(PlaybackResult {
        statdump: player.machine.file(STATDUMP),
        duration: started.elapsed(),
        ..player.playback
    })
}

fn start(
    request: &ReplayRequest,
    inputs: &Inputs,
    timer: &StepTimer,
) -> Result<Machine<HeadlessModule>, ReplayError> {
    let mut extra_arguments = request.engine_arguments.clone();
    if request.statdump.is_some() {
        extra_arguments.splice(..0, ["-statdump", STATDUMP].map(String::from));
    }
    // The demo's header decides the skill, the map and the classes.
    let settings = LaunchSettings {
        game: inputs.edition.game,
        skill: 3,
        warp: None,
        player_class: 0,
        net: None,
        extra_arguments,
    };
    let mut launch = Launch::new(&settings, inputs.data.clone())?;
    launch.play_demo(inputs.demo_bytes.clone());
    CompiledEngine::compile_untimed(settings.game, tagfrag_assets::engine(settings.game).bytes)
        .and_then(|engine| timer.time(0, || engine.start_within(launch, request.limits)))
        .map_err(|error| match error {
            EngineLoadError::Exceeded(limit) => ReplayError::LimitExceeded(0, limit),
            other => ReplayError::Load(other),
        })
}

impl DemoPlayer<'_> {
    /// Plays one tic. Returns false if the demo has ended.
    fn tic(&mut self) -> Result<bool, EngineStop> {
        let (machine, playback) = (&mut self.machine, &mut self.playback);
        let outcome = self.timer.time(playback.tics, || machine.demo_tic());
        if self.request.is_verbose {
            for line in machine.take_lines() {
                let _ = writeln!(std::io::stderr(), "{line}");
            }
        }
        let Some(stats) = outcome? else {
            return Ok(false);
        };
        playback.tics += 1;
        playback.last = stats;
        let happenings = take_events(machine)?;
        playback.levels.add_tic(playback.tics, &happenings, &stats);

        let is_due = (self.request.screenshot.as_ref()).is_some_and(|(_, at)| *at <= playback.tics);
        if is_due && playback.picture.is_none() && machine.has_drawn() {
            let address = machine.picture(false)? as usize;
            let memory = machine.module().memory();
            playback.picture = Some(memory[address..][..PICTURE_BYTES as usize].to_vec());
            machine.set_view_rendering(self.request.draws)?;
        }
        Ok(true)
    }

    fn explain(&mut self, stop: EngineStop) -> ReplayError {
        let tics = self.playback.tics;
        if let Some(limit) = self.machine.module().exceeded() {
            return ReplayError::LimitExceeded(tics, limit);
        }
        // The version that an IWAD is played as depends on its own demos and on the arguments, so
        // the mismatch is detected from the engine's message.
        let message = stop.to_string();
        if !message.contains(OTHER_VERSION) {
            return ReplayError::Engine(tics, message);
        }
        let could_be_heretic = Demo::read(&self.inputs.demo_bytes, Game::Heretic, false).is_ok();
        let (title, argument) = match self.inputs.demo.header.version {
            None if could_be_heretic => ("Heretic, Hexen or Doom before 1.4", "1.2"),
            None => ("Doom before 1.4", "1.2"),
            Some(106) => ("Doom 1.666", "1.666"),
            Some(107) => ("Doom 1.7", "1.7"),
            Some(108) => ("Doom 1.8", "1.8"),
            Some(109) => ("Doom 1.9", "1.9"),
            Some(_) => return ReplayError::Engine(tics, message),
        };
        ReplayError::Version(self.request.demo.clone(), title, argument)
    }
}
