//! The project's settings for players' folders.

use tagfrag_tags::players::{Template, name};
use tagfrag_tags::{PathError, TagDefinition, TagOverlay, TagPath};

use super::provider;

/// The project's `[players]`.
#[derive(Clone, Debug, Default)]
pub struct PlayerSettings {
    /// The tags that are made for each player.
    pub template: Option<Template>,
    /// History and alarms for the players' own tags.
    pub overlays: Vec<TagOverlay>,
    /// The maximum number of folders.
    pub max_folders: usize,
    /// How long an offline folder that belongs to no user is kept, in milliseconds.
    pub anonymous_expiry: i64,
}

impl PlayerSettings {
    /// All tags that are created for `player`.
    pub(super) fn tags(&self, player: &str) -> Result<Vec<TagDefinition>, PathError> {
        let mut tags = provider::definitions(player)?;
        for tag in &mut tags {
            self.overlays.iter().for_each(|each| each.apply(tag));
        }
        if let Some(template) = &self.template {
            tags.extend(template.instantiate(player)?);
        }
        Ok(tags)
    }

    /// Whether every player's tags are the same under `other`.
    pub(super) fn creates_same_tags_as(&self, other: &Self) -> bool {
        let is_same_template = match (&self.template, &other.template) {
            (Some(ours), Some(theirs)) => {
                let mut pairs = ours.tags.iter().zip(&theirs.tags);
                ours.folder.as_str() == theirs.folder.as_str()
                    && ours.tags.len() == theirs.tags.len()
                    && pairs.all(|(one, other)| one.is_identical(other))
            }
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        is_same_template && self.overlays == other.overlays
    }

    /// The player in whose folder `path` is, under `[Doom]Players` or under the template's folder.
    /// That player need not have joined.
    pub fn player_of<'a>(&self, path: &'a TagPath) -> Option<&'a str> {
        let in_folder = |root: &TagPath| {
            path.below(root).filter(|rest| rest.contains('/'))?;
            let depth = root.names().split('/').count();
            path.names().split('/').nth(depth)
        };
        in_folder(&name::root().ok()?).or_else(|| in_folder(&self.template.as_ref()?.folder))
    }

    /// The tag that would be created at `path` when a player joins, if any.
    pub fn tag_at(&self, path: &TagPath) -> Option<TagDefinition> {
        if let Some(tag) = self.template.as_ref().and_then(|each| each.tag_at(path)) {
            return tag.ok();
        }
        let tags = provider::definitions(path.names().split('/').nth(1)?).ok()?;
        let mut tag = tags.into_iter().find(|tag| tag.path == *path)?;
        self.overlays.iter().for_each(|each| each.apply(&mut tag));
        Some(tag)
    }
}
