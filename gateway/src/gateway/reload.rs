//! Puts a project into force, at the start and whenever its files change.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use tokio::sync::watch;

use super::Gateway;
use crate::historian::{ProjectTags, TagHistory};
use crate::plant::{modbus, mqtt};
use crate::project::{POLL_INTERVAL, Preset, Project, ProjectError, Route, Views, Watcher};
use crate::system;
use crate::tags::{Change, TagPath};

/// What the rest of the gateway needs of the project in force.
#[derive(Default)]
pub struct Loaded {
    /// Its URLs.
    pub routes: BTreeMap<String, Route>,
    /// What `/embed` can be asked for by name.
    pub presets: BTreeMap<String, Preset>,
    /// Its files.
    pub views: Views,
    /// What `--mqtt-url` publishes.
    pub sparkplug: mqtt::Edge,
    /// What `--modbus-listen` serves.
    pub modbus_server: modbus::Map,
    /// The tags that it declares, and the gateway's own.
    tags: HashSet<TagPath>,
}

impl Gateway {
    /// The project in force.
    pub fn project(&self) -> Arc<Loaded> {
        self.project.borrow().clone()
    }

    /// The project in force, and word of each new one. By the time that the plant can be locked,
    /// its tags and rights are in force too.
    pub fn projects(&self) -> watch::Receiver<Arc<Loaded>> {
        self.project.subscribe()
    }

    /// Replaces the project in force, as one change.
    pub(super) fn load(&self, project: Project) {
        self.historian
            .set_project(project.retention, project_tags(&project));
        let mut set = system::health(self.health());
        let define: Vec<_> = project.tags.into_iter().chain(project.system).collect();
        let loaded = Arc::new(Loaded {
            routes: project.routes,
            presets: project.presets,
            views: project.views,
            sparkplug: project.sparkplug,
            modbus_server: project.modbus_server,
            tags: define.iter().map(|tag| tag.path.clone()).collect(),
        });
        let (mut plant, now) = self.plant();
        // Rights come first, so that no new value reaches a page that may no longer read it.
        self.access.reload(project.anonymous_role, project.rights);
        plant.store.review_subscriptions();

        let old = self.project.send_replace(loaded.clone());
        set.extend(system::loaded(now));
        let mut change = Change {
            remove: old.tags.difference(&loaded.tags).cloned().collect(),
            define,
            set,
            report: Vec::new(),
            is_final: false,
        };
        plant.devices.reload(project.devices, &mut change, now);
        plant.players.reload(project.players, &mut change);
        // A path may pass between the project and the template.
        let defined: HashSet<_> = change.define.iter().map(|tag| &tag.path).collect();
        change.remove.retain(|path| !defined.contains(path));
        plant.store.set_demo(project.is_demo);
        plant.store.apply(change, now);
        plant.review_absent_alarms(now);
    }

    /// Takes up each edit that `watcher` finds, for as long as it is polled.
    pub async fn follow(self: Arc<Self>, mut watcher: Watcher) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let gateway = self.clone();
            let round = tokio::task::spawn_blocking(move || {
                if let Some(edit) = watcher.poll() {
                    gateway.take_edit(edit);
                }
                watcher
            });
            match round.await {
                Ok(back) => watcher = back,
                Err(_) => return,
            }
        }
    }

    fn take_edit(&self, edit: Result<Project, ProjectError>) {
        match edit {
            Ok(project) => {
                self.load(project);
                let anonymous = self.access.anonymous();
                let role = anonymous.role();
                tracing::info!("The project was reloaded. The anonymous role is {role}.");
                if let Some(notice) = self.access.notice(&anonymous) {
                    tracing::warn!("{notice}");
                }
            }
            Err(error) => {
                tracing::error!("The edit was refused, and the project runs as before.\n{error}");
                self.publish(system::refused(&error));
            }
        }
    }
}

/// The tags whose retention `project` may set.
fn project_tags(project: &Project) -> ProjectTags {
    let declared = project.tags.iter().chain(&project.system);
    let players = project.players.clone();
    ProjectTags {
        is_demo: project.is_demo,
        declared: declared.map(|tag| (tag.path.clone(), tag.into())).collect(),
        of_players: Box::new(move |path| players.tag_at(path).as_ref().map(TagHistory::from)),
    }
}
