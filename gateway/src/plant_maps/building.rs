//! The thread that builds each map at the start, and again whenever its files or its settings change.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tagfrag_core::TagService;
use tagfrag_core::project::ProjectError;
use tagfrag_games::wads::{MapBuild, Wads};
use tagfrag_project::MapConfig;

use crate::background_threads::Priority;
use crate::matches::Matches;

/// A changed file is built once it has stayed the same for this long, so that none is read half-written.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

struct Builder {
    wads: Arc<Wads>,
    tags: Arc<TagService>,
    matches: Weak<Matches>,
    /// By the map's name.
    states: HashMap<String, BuildState>,
}

struct BuildState {
    built_fingerprint: u64,
    seen_fingerprint: u64,
    outcome: Result<Arc<MapBuild>, String>,
}

/// The thread ends when the sender is dropped.
pub(super) fn spawn(
    wads: Arc<Wads>,
    tags: Arc<TagService>,
    matches: Weak<Matches>,
) -> Option<mpsc::Sender<Vec<MapConfig>>> {
    let (projects, inbox) = mpsc::channel();
    let builder = Builder {
        wads,
        tags,
        matches,
        states: HashMap::new(),
    };
    let thread = std::thread::Builder::new()
        .name("map builder".into())
        .spawn(move || builder.run(&inbox));
    thread
        .inspect_err(|error| {
            tracing::error!("No map can be built ({error}); check the limit on threads.")
        })
        .ok()?;
    Some(projects)
}

impl Builder {
    fn run(mut self, inbox: &mpsc::Receiver<Vec<MapConfig>>) {
        Priority::Replays.apply();
        let mut maps = Vec::new();
        loop {
            let mut has_changed = match inbox.recv_timeout(POLL_INTERVAL) {
                Ok(first) => {
                    maps = inbox.try_iter().last().unwrap_or(first);
                    self.states
                        .retain(|name, _| maps.iter().any(|map| map.name == *name));
                    true
                }
                Err(RecvTimeoutError::Timeout) => false,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            for map in &maps {
                has_changed |= self.build_if_due(map);
                self.publish(map);
            }
            if has_changed {
                self.report_faults(&maps);
            }
        }
    }

    fn build_if_due(&mut self, map: &MapConfig) -> bool {
        let fingerprint = map.fingerprint();
        if let Some(state) = self.states.get_mut(&map.name) {
            let is_stable =
                std::mem::replace(&mut state.seen_fingerprint, fingerprint) == fingerprint;
            if !is_stable || state.built_fingerprint == fingerprint {
                return false;
            }
        }
        let outcome = map
            .build(&|_| {})
            .map_err(|error| error.to_string())
            .and_then(|built| {
                tracing::info!(
                    map = map.name,
                    "{}",
                    [built.summary]
                        .into_iter()
                        .chain(built.notes)
                        .collect::<Vec<_>>()
                        .join(" ")
                );
                let stored = self.wads.maps.store(&map.name, &built.wad, built.objects);
                stored.map_err(|error| {
                    format!("The level cannot be stored ({error}); check the data folder's disk.")
                })
            });
        let state = BuildState {
            built_fingerprint: fingerprint,
            seen_fingerprint: fingerprint,
            outcome,
        };
        self.states.insert(map.name.clone(), state);
        true
    }

    fn publish(&self, map: &MapConfig) {
        let outcome = self.states[&map.name].outcome.clone();
        let outcome = outcome.map_err(|_| "could not be built; \"tagfrag check\" says why".into());
        if self.wads.maps.set_current(&map.name, outcome) {
            self.matches
                .upgrade()
                .inspect(|matches| matches.restart_on_map(&map.name));
        }
    }

    fn report_faults(&self, maps: &[MapConfig]) {
        let faults_of = |map: &MapConfig| match &self.states[&map.name].outcome {
            Ok(build) => map.missing_objects(&build.objects),
            Err(cause) => vec![map.fault(cause)],
        };
        let faults: Vec<_> = maps.iter().flat_map(faults_of).collect();
        let error = (!faults.is_empty()).then_some(ProjectError::Faults(faults));
        if let Some(error) = &error {
            tracing::error!("A map has a mistake. The rest of the project runs.\n{error}");
        }
        self.tags.report_map_error(error.as_ref());
    }
}
