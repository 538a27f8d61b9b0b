//! The tags that a project will have, for checking the paths that it names.

use std::collections::{HashMap, HashSet};

use crate::access::Prefix;
use crate::players::{self, Template, holds_players_tags};
use crate::tags::{TagDefinition, TagPath};

pub(super) struct Known<'a> {
    tags: HashMap<&'a TagPath, &'a TagDefinition>,
    /// The keys of the tags and of every folder above them.
    places: HashSet<&'a str>,
    template: Option<&'a Template>,
}

impl<'a> Known<'a> {
    pub(super) fn new(
        tags: impl Iterator<Item = &'a TagDefinition>,
        template: Option<&'a Template>,
    ) -> Self {
        let tags: HashMap<_, _> = tags.map(|tag| (&tag.path, tag)).collect();
        let mut places = HashSet::new();
        for key in tags.keys().map(|path| path.key()) {
            places.insert(key);
            places.extend(key.match_indices('/').map(|(end, _)| &key[..end]));
        }
        Self {
            tags,
            places,
            template,
        }
    }

    /// Whether `path` is a tag or a folder, now or once a player has joined.
    pub(super) fn holds(&self, path: &TagPath) -> bool {
        self.places.contains(path.key()) || holds_players_tags(path, self.template)
    }

    /// Likewise for a prefix, which may also be a whole provider.
    pub(super) fn holds_prefix(&self, prefix: &Prefix) -> bool {
        let text = prefix.as_str().trim_end_matches('/');
        let Ok(path) = text.parse() else {
            let folders = self.template.map(|template| &template.folder);
            let mut paths = self.tags.keys().copied().chain(folders);
            let provider = text.trim_matches(['[', ']']);
            return provider.eq_ignore_ascii_case(players::PROVIDER)
                || paths.any(|path| prefix.covers(path));
        };
        self.holds(&path)
    }

    /// The tag at `path`, now or once a player has joined.
    pub(super) fn tag(&self, path: &TagPath) -> Option<TagDefinition> {
        let declared = self.tags.get(path).map(|&tag| tag.clone());
        let mirrored = || self.template?.tag_at(path)?.ok();
        let reported = || {
            let stats = players::definitions(path.names().split('/').nth(1)?).ok()?;
            stats.into_iter().find(|tag| tag.path == *path)
        };
        declared.or_else(mirrored).or_else(reported)
    }
}
