//! Puts a project into force, at the start and whenever its files change.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};

use tagfrag_core::project::ProjectError;
use tagfrag_project::{EmbedPolicy, POLL_INTERVAL, Preset, Project, ProjectWatcher, Route, Views};

use super::Gateway;

/// The pages of the project in force.
#[derive(Default)]
pub(crate) struct Website {
    /// What each URL serves.
    pub routes: BTreeMap<String, Route>,
    /// What `/embed` can be asked for by name.
    pub presets: BTreeMap<String, Preset>,
    /// Which addresses of `/embed` give a game.
    pub embed: EmbedPolicy,
    /// The files in the project's views folder.
    pub views: Views,
}

impl Gateway {
    /// The pages of the project in force.
    pub(crate) fn website(&self) -> Arc<Website> {
        self.website.lock().clone()
    }

    pub(super) fn load(&self, project: Project) {
        let Project {
            model,
            routes,
            presets,
            embed,
            arenas,
            maps,
            recordings,
            views,
            view_faults,
            sparkplug,
            modbus_server,
        } = project;
        if let Some(first) = view_faults.first() {
            tracing::warn!("A view has a mistake; `tagfrag check` lists them all. {first}");
        }
        let website = Arc::new(Website {
            embed,
            routes,
            presets,
            views,
        });
        self.live_maps.declare(&maps, &self.matches);
        // The old settings are freed afterwards, since the callback runs under the store's lock.
        let mut replaced = None;
        self.tags.load(model, self.activity(), || {
            replaced = Some((
                std::mem::replace(&mut *self.website.lock(), website),
                self.sparkplug.send_replace(sparkplug),
                self.modbus_map.send_replace(Arc::new(modbus_server)),
            ));
        });
        self.live_maps.start(maps, &self.matches);
        self.recordings.set_settings(recordings);
        self.matches.set_standing_arenas(arenas);
    }

    /// Reloads the project whenever `watcher` finds an edit. It runs until it is dropped.
    pub(crate) async fn reload_on_edits(self: Arc<Self>, mut watcher: ProjectWatcher) {
        let (_running, stopped) = mpsc::channel::<()>();
        // The allocator keeps what a thread has freed for that same thread. If reloads took turns on the
        // pool's threads, each of those would come to hold the memory for reading a whole project.
        let reloads = tokio::task::spawn_blocking(move || {
            while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Some(edit) = watcher.poll() {
                    self.apply_edit(edit);
                }
            }
        });
        let _ = reloads.await;
    }

    fn apply_edit(&self, edit: Result<Project, ProjectError>) {
        match edit {
            Ok(project) => {
                self.load(project);
                let anonymous = self.access.anonymous();
                let role = anonymous.role();
                tracing::info!("The project was reloaded. The anonymous role is {role}.");
                if let Some(notice) = self.access.role_notice(&anonymous) {
                    tracing::warn!("{notice}");
                }
            }
            Err(error) => {
                tracing::error!("The edit was refused, and the project runs as before.\n{error}");
                self.tags.report_rejected_edit(&error);
            }
        }
    }
}
