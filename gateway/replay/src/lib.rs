//! Plays a demo or a recording on a headless engine, and reports on it. The gateway uses [`recorded`]
//! too.
//!
//! Everything that can be checked is checked before an engine is compiled, and no file is written
//! unless the game played to its end.

mod arguments;
mod error;
mod inputs;
mod levels;
mod outputs;
mod playback;
pub mod recorded;
mod recording_inputs;
mod recording_playback;
mod request;
mod screenshot;
mod telemetry;
mod watchdog;

use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};
use tagfrag_engine::wad::Edition;
use tagfrag_engine::{Game, tics_to_seconds};
use tagfrag_headless::{CompiledEngine, LimitExceeded};

pub use self::error::ReplayError;
use self::inputs::Inputs;
use self::outputs::Outputs;
use self::playback::PlaybackResult;
use self::recorded::{DemoExport, EngineSource};
pub use self::recording_inputs::DataLibrary;
use self::recording_inputs::RecordingInputs;
use self::recording_playback::RecordingPlayer;
pub use self::request::ReplayRequest;
use self::telemetry::Telemetry;
use self::watchdog::StepTimer;

/// Ends the process with an error.
type Abort = fn(ReplayError) -> !;

/// Plays the demo or the recording, writes the requested files and returns the summary.
///
/// A step that never ends cannot return an error, so a watchdog thread passes that error to
/// `abort`.
///
/// # Errors
/// Unless the game played to its end and every file was written.
pub fn run(
    request: &ReplayRequest,
    library: &dyn DataLibrary,
    abort: Abort,
) -> Result<Value, ReplayError> {
    if recording_inputs::is_recording(&request.demo) {
        run_recording(request, library, abort)
    } else {
        run_demo(request, abort)
    }
}

fn run_demo(request: &ReplayRequest, abort: Abort) -> Result<Value, ReplayError> {
    let iwad = (request.iwad.as_ref()).ok_or_else(|| ReplayError::NoIwad(request.demo.clone()))?;
    if request.lmp.is_some() {
        return Err(ReplayError::OnlyForRecordings("--lmp"));
    } else if request.player.is_some() {
        return Err(ReplayError::OnlyForRecordings("--player"));
    } else if let Some((argument, advice)) = arguments::find_forbidden(&request.engine_arguments) {
        return Err(ReplayError::Argument(argument.into(), advice));
    }
    let inputs = Inputs::read(request, iwad)?;
    let game = inputs.edition.game;
    if request.statdump.is_some() && game != Game::Doom {
        return Err(ReplayError::NoStatdump(game.info().title));
    }
    check_screenshot(request, inputs.demo.tics)?;

    for warning in &inputs.warnings {
        let _ = writeln!(std::io::stderr(), "{warning}");
    }
    let outputs = Outputs::prepare(request, &inputs.paths)?;
    let telemetry = outputs.csv.as_ref().map(Telemetry::new).transpose()?;
    let playback = watched(request, abort, |timer| {
        playback::play(request, &inputs, telemetry, timer)
    })?;
    let mut summary = finish(request, inputs.edition, playback, outputs)?;
    summary["demoVersion"] = json!(inputs.demo.header.version);
    summary["players"] = json!(inputs.demo.header.players);
    Ok(summary)
}

fn run_recording(
    request: &ReplayRequest,
    library: &dyn DataLibrary,
    abort: Abort,
) -> Result<Value, ReplayError> {
    if request.statdump.is_some() {
        return Err(ReplayError::OnlyForDemos("--statdump"));
    } else if !request.engine_arguments.is_empty() {
        return Err(ReplayError::OnlyForDemos("engine arguments"));
    }
    let inputs = RecordingInputs::read(request, library)?;
    let (recording, game) = (&inputs.recording, inputs.edition.game);
    let header = &recording.header;
    check_screenshot(request, recording_playback::count_tics(recording)?)?;
    let (name, seat) = recording_inputs::choose_player(header, request.player.as_deref())?;
    if request.lmp.is_some() {
        DemoExport::check(&header.game)?;
    }

    let outputs = Outputs::prepare(request, &inputs.paths)?;
    let telemetry = outputs.csv.as_ref().map(Telemetry::new).transpose()?;
    let engine = CompiledEngine::compile_untimed(game, tagfrag_assets::engine(game).bytes);
    let source = &EngineSource {
        engine: Arc::new(engine.map_err(ReplayError::Load)?),
        data: inputs.data,
        limits: request.limits,
    };
    let playback = watched(request, abort, |timer| {
        let player = RecordingPlayer {
            request,
            recording,
            source,
            seat,
            timer,
            started: Instant::now(),
        };
        let playback = player.play(telemetry)?;
        if let Some(output) = &outputs.lmp {
            output.write(&player.export()?)?;
        }
        Ok(playback)
    })?;
    let mut summary = finish(request, inputs.edition, playback, outputs)?;
    summary["recording"] = json!(header.id);
    summary["arena"] = json!(header.arena);
    summary["player"] = json!(name);
    summary["players"] = json!(recording_inputs::players(header).len());
    Ok(summary)
}

fn check_screenshot(request: &ReplayRequest, tics: u32) -> Result<(), ReplayError> {
    match request.screenshot {
        Some((_, tic)) if tic > tics => Err(ReplayError::TicPastEnd(tic, tics)),
        _ => Ok(()),
    }
}

/// Runs `play` under the watchdog.
fn watched(
    request: &ReplayRequest,
    abort: Abort,
    play: impl FnOnce(&StepTimer) -> Result<PlaybackResult, ReplayError>,
) -> Result<PlaybackResult, ReplayError> {
    let limit = request.limits.step_seconds;
    let stalled = move |tics| {
        abort(ReplayError::LimitExceeded(tics, LimitExceeded::Step(limit)).with_files(request))
    };
    watchdog::watch(limit, stalled, play).map_err(|error| error.with_files(request))
}

/// Writes the remaining outputs, and returns what the summaries of demos and recordings share.
fn finish(
    request: &ReplayRequest,
    edition: &Edition,
    playback: PlaybackResult,
    outputs: Outputs,
) -> Result<Value, ReplayError> {
    if let Some(output) = &outputs.statdump {
        output.write(&playback.statdump.ok_or(ReplayError::StatdumpMissing)?)?;
    }
    if let Some(output) = &outputs.screenshot {
        screenshot::write(output, &playback.picture.ok_or(ReplayError::NothingDrawn)?)?;
    }
    outputs.publish()?;

    let (tics, wall_seconds) = (playback.tics, playback.duration.as_secs_f64());
    Ok(json!({
        "game": edition.game,
        "iwad": edition.title,
        "tics": tics,
        "seconds": tics_to_seconds(tics.into()),
        "levels": playback.levels.listed(),
        "levelsLeftOut": playback.levels.left_out(),
        "final": telemetry::as_json(&playback.last),
        "speed": {
            "drawing": request.draws,
            "wallSeconds": (wall_seconds * 1000.0).round() / 1000.0,
            "ticsPerSecond": (f64::from(tics) / wall_seconds) as u64,
        },
    }))
}
