//! The users, as far as players' names go.

use std::collections::HashMap;

use crate::access::Identity;
use crate::accounts::{User, UserId};
use crate::tags::fold_case;

/// The users at one moment. A user's name needs no escaping to be a folder's.
pub struct Roster {
    names: HashMap<UserId, String>,
    /// By name, with the case folded.
    ids: HashMap<String, UserId>,
}

impl Roster {
    /// The roster of these users.
    pub fn new(users: Vec<User>) -> Self {
        Self {
            ids: users
                .iter()
                .map(|user| (fold_case(&user.name), user.id))
                .collect(),
            names: users.into_iter().map(|user| (user.id, user.name)).collect(),
        }
    }

    /// The user whose name, with its case folded, is `key`.
    pub fn named(&self, key: &str) -> Option<Identity> {
        self.ids.get(key).copied().map(Identity::User)
    }

    pub(super) fn name_of(&self, identity: Identity) -> Option<&str> {
        match identity {
            Identity::User(id) => self.names.get(&id).map(String::as_str),
            Identity::Anonymous | Identity::Token(_) | Identity::Link => None,
        }
    }

    /// Whether this is a user who has not been removed.
    pub(super) fn has(&self, identity: Identity) -> bool {
        self.name_of(identity).is_some()
    }
}
