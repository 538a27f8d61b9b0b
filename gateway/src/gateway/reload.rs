//! Puts a project into force, at the start and whenever its files change.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use tokio::sync::watch;

use super::{BATCH, Gateway, Plant};
use crate::historian::{ProjectTags, TagHistory};
use crate::plant::{modbus, mqtt};
use crate::project::{POLL_INTERVAL, Preset, Project, ProjectError, Route, Views, Watcher};
use crate::system;
use crate::tags::{Change, Origin, Tag, TagDefinition, TagPath};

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

    /// Replaces the project in force. Whatever an expression or a subscriber could see changes in one
    /// step. The rest of the work is done in batches around that step, so that an edit of a large
    /// project holds up no pause.
    pub(super) fn load(&self, project: Project) {
        self.historian
            .set_project(project.retention, project_tags(&project));
        self.plant().0.store.set_demo(project.is_demo);
        let set = system::health(self.health());
        let tags: Vec<_> = project.tags.into_iter().chain(project.system).collect();
        let loaded = Arc::new(Loaded {
            routes: project.routes,
            presets: project.presets,
            views: project.views,
            sparkplug: project.sparkplug,
            modbus_server: project.modbus_server,
            tags: tags.iter().map(|tag| tag.path.clone()).collect(),
        });
        let old = self.project();
        let (define, define_later) = self.changed_definitions(tags);
        let devices = self.plant().0.devices.clone();
        let edit = devices.plan(project.devices, &define_later);

        // Rights come first, so that no new value reaches a page that may no longer read it.
        self.access.prepare(project.anonymous_role, project.rights);
        let mut next = Some(0);
        while let Some(first) = next {
            next = self.briefly(|plant, _| plant.store.review_subscriptions(first, BATCH));
        }

        let mut remove = Vec::new();
        let gone = old.tags.difference(&loaded.tags).cloned();
        self.in_batches(gone, |plant, paths, now| {
            let is_visible = |path: &TagPath| {
                plant.store.is_read(path) || project.players.tag_at(path).is_some()
            };
            let (visible, unseen): (Vec<_>, _) = paths.into_iter().partition(is_visible);
            remove.extend(visible);
            let change = Change {
                remove: unseen,
                ..Change::default()
            };
            plant.store.apply(change, now);
        });

        let replaced = self.briefly(|plant, now| {
            let policy = self.access.commit();
            let mut change = Change {
                remove,
                define,
                set,
                ..Change::default()
            };
            edit.begin(&mut plant.devices, &mut change, now);
            plant.players.reload(project.players, &mut change);
            // A path may pass between the project and the template.
            let defined: HashSet<_> = change.define.iter().map(|tag| &tag.path).collect();
            change.remove.retain(|path| !defined.contains(path));
            plant.store.apply(change, now);
            policy
        });
        // Freeing these takes as long as the project is large.
        drop((replaced, devices));

        self.in_batches(define_later, |plant, define, now| {
            let mut change = Change {
                define,
                ..Change::default()
            };
            edit.mark_new_tags(&mut change, now);
            plant.store.apply(change, now);
        });
        self.briefly(|plant, now| {
            edit.finish(&mut plant.devices);
            self.project.send_replace(loaded);
            plant.review_absent_alarms(now);
            let change = Change {
                set: system::loaded(now),
                ..Change::default()
            };
            plant.store.apply(change, now);
        });
        self.alarm_board.moved.notify_one();
    }

    /// Those of `tags` that the store does not have as they are: first the ones that must take effect
    /// together, and then the ones that nothing reads, which can be defined in any order.
    fn changed_definitions(
        &self,
        tags: Vec<TagDefinition>,
    ) -> (Vec<TagDefinition>, Vec<TagDefinition>) {
        let inputs = tags.iter().flat_map(TagDefinition::inputs);
        let inputs: HashSet<_> = inputs.map(|input| input.path.clone()).collect();
        let (mut together, mut separate) = (Vec::new(), Vec::new());
        let in_force = self.project();
        self.in_batches(tags, |Plant { store, .. }, batch, _| {
            for tag in batch {
                let old = store.get(&tag.path).map(Tag::definition);
                // A path that is not the project's may be a player's, which the template gives up.
                let is_ours = in_force.tags.contains(&tag.path);
                if is_ours && old.is_some_and(|old| old.is_identical(&tag)) {
                    continue;
                }
                let keeps_its_source = old.is_none_or(|old| {
                    is_ours && old.origin == tag.origin && old.data_type == tag.data_type
                });
                let is_read = inputs.contains(&tag.path) || store.is_read(&tag.path);
                let is_plain = matches!(tag.origin, Origin::Memory { .. } | Origin::Device { .. });
                if keeps_its_source && is_plain && !is_read {
                    separate.push(tag);
                } else {
                    together.push(tag);
                }
            }
        });
        (together, separate)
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
