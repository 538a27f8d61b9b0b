//! Loads a game: its engine, its saves, and its files from the browser's cache or from the gateway.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use js_sys::{Function, Promise};
use tagfrag_client::{LoadGame, Problem, Replay};
use tagfrag_dom::js_to_string;
use tagfrag_engine::recording::LogKind;
use tagfrag_engine::saves::Save;
use tagfrag_engine::{EngineStop, GameData, GameFile, HostState, Launch, Machine, RunningGame};
use tagfrag_protocol::PlannedFile;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::backend::BrowserModule;
use super::download::{Download, sha256};
use super::file_cache::FileCache;
use super::scope::post;
use crate::messages::{Bundle, FromWorker, download_failed};

fn failed(error: &dyn std::fmt::Display) -> FromWorker {
    FromWorker::Failed(Problem::from_message(&error.to_string()))
}

/// `engine` resolves to the compiled module, or to the text of an error.
pub async fn load(
    load: &LoadGame<Bundle>,
    engine: &Promise,
    ticket: &RefCell<String>,
    variadic: &Function,
) -> Result<RunningGame<BrowserModule>, FromWorker> {
    let mut files = FileLoader {
        base_url: &load.base_url,
        ticket,
        cache: FileCache::open().await,
        total_bytes: load.files().map(|file| u64::from(file.size)).sum(),
        finished_bytes: 0,
        percent: Cell::new(0),
    };
    let mut data = GameData::from(files.get(&load.iwad).await?);
    if let Some(file) = &load.companion {
        data.companion = Some(files.get(file).await?);
    }
    for file in &load.add_ons {
        data.add_ons.push(files.get(file).await?);
    }
    let game = load.settings.game;
    let mut launch = Launch::new(&load.settings, data).map_err(|error| failed(&error))?;
    for (slot, bundle) in &load.saves {
        // Only the save that the game continues from is essential.
        match (*slot, Save::from_bundle(game, &bundle.0.to_vec())) {
            (Some(slot), Ok(save)) => launch.fill_slot(slot, &save),
            (None, Ok(save)) => launch.continue_from(&save),
            (Some(slot), Err(error)) => post(&FromWorker::SlotUnusable(slot, error.to_string())),
            (None, Err(error)) => return Err(failed(&error)),
        }
    }

    let engine = JsFuture::from(engine.clone()).await.unwrap_or_default();
    if let Some(cause) = engine.as_string() {
        return Err(download_failed(&format!("{}.wasm", game.info().id), &cause));
    }
    let start = async |launch| -> Result<_, EngineStop> {
        let host_state = HostState::new(launch);
        let module = BrowserModule::instantiate(engine.unchecked_ref(), host_state, variadic).await;
        Machine::new(module.map_err(|error| {
            EngineStop::Failed(format!("The engine did not load: {}", js_to_string(&error)))
        })?)
    };
    let Some((replay, from_save)) = load.replay else {
        return Ok(RunningGame::new(start(launch).await?));
    };
    if from_save {
        launch.continue_from_log();
    }
    let kind = load.settings.net.map_or(LogKind::Solo, |_| LogKind::Hosted);
    let machine = start(launch.clone()).await?;
    Ok(match replay {
        Replay::Live => RunningGame::watch(machine, kind, None),
        Replay::Recording => RunningGame::watch(machine, kind, Some(start(launch).await?)),
        Replay::TakeOver(log_bytes) => RunningGame::take_over(machine, log_bytes as usize),
    })
}

struct FileLoader<'a> {
    base_url: &'a str,
    ticket: &'a RefCell<String>,
    cache: Option<FileCache>,
    total_bytes: u64,
    finished_bytes: u64,
    /// The progress that was last reported.
    percent: Cell<u8>,
}

impl FileLoader<'_> {
    async fn get(&mut self, file: &PlannedFile) -> Result<GameFile, FromWorker> {
        let mut cached = None;
        if let Some(cache) = &self.cache {
            cached = cache
                .get(&file.sha256)
                .await
                .filter(|bytes| sha256(bytes) == file.sha256);
        }
        let bytes = match cached {
            Some(bytes) => bytes,
            None => {
                let download = Download {
                    base_url: self.base_url,
                    file,
                    ticket: self.ticket,
                    progress: &|bytes| self.report_progress(bytes),
                };
                let bytes = download.bytes().await?;
                if let Some(cache) = &self.cache {
                    let _ = cache.put(&file.sha256, &bytes).await;
                }
                bytes
            }
        };
        self.finished_bytes += u64::from(file.size);
        self.report_progress(0);
        Ok(GameFile {
            name: file.mount.clone(),
            bytes: Arc::new(bytes),
        })
    }

    /// `arrived` counts the bytes of the file that is being downloaded.
    fn report_progress(&self, arrived: usize) {
        let percent =
            ((self.finished_bytes + arrived as u64) * 100 / self.total_bytes.max(1)) as u8;
        if self.percent.replace(percent) != percent {
            post(&FromWorker::Progress(percent));
        }
    }
}
