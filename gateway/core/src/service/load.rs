//! Puts a project into force, at the start and whenever its files change.

use std::collections::HashSet;
use std::sync::Arc;

use tagfrag_historian::{ProjectTags, TagHistory};
use tagfrag_tags::players::name;
use tagfrag_tags::{ChangeSet, PauseRule, Tag, TagDefinition, TagOrigin, TagPath};
use tokio::sync::watch;

use super::schedules::Schedules;
use super::{BATCH, TagService, TagState};
use crate::project::TagModel;
use crate::system::{self, Activity};

impl TagService {
    /// Notifies of each project that is loaded, once its tags and rights are in force.
    pub fn reloads(&self) -> watch::Receiver<()> {
        self.reloads.subscribe()
    }

    /// Replaces the project in force. Whatever an expression or a subscriber could see changes in one
    /// step. The rest of the work is done in batches around that step, so that an edit of a large
    /// project holds up no pause.
    ///
    /// `on_loaded` runs in the last step, under the lock. It puts the rest of the project into force
    /// before `[System]Project/LoadedAt` says so.
    pub fn load(&self, project: TagModel, activity: Activity, on_loaded: impl FnOnce()) {
        self.historian
            .set_project(project.retention, project_tags(&project));
        let template = project.players.template.as_ref();
        let roots = (name::root().ok().into_iter()).chain(template.map(|it| it.folder.clone()));
        self.lock_fairly(|state, _| {
            state.store.set_demo(project.is_demo);
            state.store.set_player_roots(roots.collect());
        });
        let set = system::health(self.health(activity));
        let tags: Vec<_> = project.tags.into_iter().chain(project.system).collect();
        let declared: Arc<HashSet<_>> = Arc::new(tags.iter().map(|tag| tag.path.clone()).collect());
        let old = self.declared.lock().clone();
        let (define, define_later) = self.changed_definitions(tags, &project.pause_rules, &old);
        let devices = self.lock().0.devices.clone();
        let edit = devices.plan(project.devices, &define_later);

        // Rights come first, so that no new value reaches a page that may no longer read it.
        self.access.prepare(project.anonymous_role, project.rights);
        let mut next = Some(0);
        while let Some(first) = next {
            next = self.lock_fairly(|state, _| state.store.review_subscriptions(first, BATCH));
        }

        let mut remove = Vec::new();
        let gone = old.difference(&declared).cloned();
        self.in_batches(gone, |state, paths, now| {
            let is_visible = |path: &TagPath| {
                state.store.has_readers(path) || project.players.tag_at(path).is_some()
            };
            let (visible, unseen): (Vec<_>, _) = paths.into_iter().partition(is_visible);
            remove.extend(visible);
            let change = ChangeSet {
                remove: unseen,
                ..ChangeSet::default()
            };
            state.store.apply(change, now);
        });

        let replaced = self.lock_fairly(|state, now| {
            let policy = self.access.commit();
            state.schedules = Schedules::new(project.schedules);
            let mut change = ChangeSet {
                remove,
                define,
                set,
                report: state.schedules.advance(now),
                pause_rules: Some(project.pause_rules),
                ..ChangeSet::default()
            };
            edit.begin(&mut state.devices, &mut change, now);
            state.players.reload(project.players, &mut change);
            // A path may pass between the project and the template.
            let defined: HashSet<_> = change.define.iter().map(|tag| &tag.path).collect();
            change.remove.retain(|path| !defined.contains(path));
            state.store.apply(change, now);
            policy
        });
        // Freeing these takes as long as the project is large.
        drop((replaced, devices));
        self.deadline_moved.notify_one();
        let mut next = Some(0);
        while let Some(first) = next {
            next = self.lock_fairly(|state, now| state.store.restate_details(first, BATCH, now));
        }

        self.in_batches(define_later, |state, define, now| {
            let mut change = ChangeSet {
                define,
                ..ChangeSet::default()
            };
            edit.mark_new_tags(&mut change, now);
            state.store.apply(change, now);
        });
        self.lock_fairly(|state, now| {
            edit.finish(&mut state.devices);
            *self.declared.lock() = declared;
            on_loaded();
            self.reloads.send_replace(());
            state.review_absent_alarms(now);
            state.project_errors.rejected_edit = None;
            let values = [state.project_errors.values(), system::loaded(now)].concat();
            state.set_values(values, now);
        });
        self.alarm_board.changed.notify_one();
    }

    /// Those of `tags` that the store does not have as they are: first the ones that must take effect
    /// together, and then the ones that nothing reads, which can be defined in any order.
    fn changed_definitions(
        &self,
        tags: Vec<TagDefinition>,
        rules: &[PauseRule],
        declared: &HashSet<TagPath>,
    ) -> (Vec<TagDefinition>, Vec<TagDefinition>) {
        let inputs = tags.iter().flat_map(TagDefinition::inputs);
        let inputs = inputs.chain(rules.iter().flat_map(|rule| rule.when.inputs()));
        let inputs: HashSet<_> = inputs.map(|input| input.path.key().to_owned()).collect();
        let (mut together, mut separate) = (Vec::new(), Vec::new());
        self.in_batches(tags, |TagState { store, .. }, batch, _| {
            for tag in batch {
                let old = store.get(&tag.path).map(Tag::definition);
                // A path that is not the project's may be a player's, which the template gives up.
                let is_ours = declared.contains(&tag.path);
                if is_ours && old.is_some_and(|old| old.is_identical(&tag)) {
                    continue;
                }
                let keeps_its_source = old.is_none_or(|old| {
                    is_ours && old.origin == tag.origin && old.data_type == tag.data_type
                });
                let is_counted = !tag.alarms.is_empty()
                    && (store.is_counted(&tag.path)
                        || tag
                            .path
                            .ancestor_keys()
                            .any(|folder| inputs.contains(folder)));
                let is_read =
                    is_counted || inputs.contains(tag.path.key()) || store.has_readers(&tag.path);
                let is_plain = matches!(
                    tag.origin,
                    TagOrigin::Memory { .. } | TagOrigin::Device { .. }
                );
                if keeps_its_source && is_plain && !is_read {
                    separate.push(tag);
                } else {
                    together.push(tag);
                }
            }
        });
        (together, separate)
    }
}

/// The tags whose retention `project` may set.
fn project_tags(project: &TagModel) -> ProjectTags {
    let declared = project.tags.iter().chain(&project.system);
    let players = project.players.clone();
    ProjectTags {
        is_demo: project.is_demo,
        declared: declared.map(|tag| (tag.path.clone(), tag.into())).collect(),
        player_tags: Box::new(move |path| players.tag_at(path).as_ref().map(TagHistory::from)),
    }
}
