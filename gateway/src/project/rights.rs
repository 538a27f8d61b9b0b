//! Turns `[[access.folders]]` into the roles that tags need.

use std::collections::{HashMap, HashSet};

use toml::Spanned;

use super::{Faults, schema};
use crate::access::{Rights, Role, Rule};
use crate::players::{Template, holds_players_tags};
use crate::tags::{TagDefinition, TagPath};

pub(super) fn build(
    folders: &[schema::Folder],
    tags: &[TagDefinition],
    template: Option<&Template>,
    faults: &mut Faults,
) -> Rights {
    let mut known = HashSet::new();
    let system = crate::system::tags();
    for key in tags.iter().chain(&system).map(|tag| tag.path.key()) {
        known.insert(key);
        known.extend(key.match_indices('/').map(|(end, _)| &key[..end]));
    }
    let mut rules = HashMap::new();
    for folder in folders {
        // A viewer never acts, so that no rule can undo the cap on an exposed gateway.
        let rule = Rule {
            read: at_least(Role::Viewer, "read", &folder.read, faults),
            write: at_least(Role::Player, "write", &folder.write, faults),
            ack: at_least(Role::Player, "ack", &folder.ack, faults),
        };
        let text = folder.path.get_ref();
        let path = text.strip_suffix('/').unwrap_or(text).parse::<TagPath>();
        let Some(path) = faults.check(&folder.path, path) else {
            continue;
        };
        let cause = if rule.read.or(rule.write).or(rule.ack).is_none() {
            format!("The rule for {path} sets nothing; add `read`, `write` or `ack`.")
        } else if !known.contains(path.key()) && !holds_players_tags(&path, template) {
            // A misspelt rule would silently leave the real folder open.
            format!("No tag is in {path}; check its spelling.")
        } else if rules.insert(path.clone(), rule).is_some() {
            format!("{path} already has a rule (paths ignore case); merge the two.")
        } else {
            continue;
        };
        faults.add(&folder.path, cause);
    }
    Rights::new(rules, tags, template)
}

fn at_least(
    least: Role,
    key: &str,
    role: &Option<Spanned<Role>>,
    faults: &mut Faults,
) -> Option<Role> {
    let role = role.as_ref()?;
    if *role.get_ref() < least {
        faults.add(
            role,
            format!("`{key}` is too low; use \"{least}\" or a higher role."),
        );
    }
    Some(*role.get_ref())
}
