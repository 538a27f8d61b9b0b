//! Whoever made a request.

use std::sync::Arc;

use super::Role;
use crate::accounts::{Credential, CredentialId, UserId};
use crate::tags::TagPath;

/// Whoever made a request. Only [`Access`](super::Access) makes one.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) credential: Option<Arc<Credential>>,
    pub(super) role: Role,
}

/// Who a caller is, whichever of their logins they use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Identity {
    /// Anybody with no credential.
    Anonymous,
    /// A user who has signed in.
    User(UserId),
    /// The bearer of an API token.
    Token(CredentialId),
}

impl Caller {
    pub(super) fn bearing(credential: Credential) -> Self {
        Self {
            role: credential.role,
            credential: Some(Arc::new(credential)),
        }
    }

    /// The user's name, if the caller has signed in.
    pub fn user(&self) -> Option<&str> {
        let login = self.credential.as_ref().filter(|each| each.user.is_some());
        login.map(|login| login.name.as_str())
    }

    /// How the journal names the caller.
    pub fn signature(&self) -> String {
        match &self.credential {
            Some(login) if login.user.is_some() => login.name.clone(),
            Some(token) => format!("token:{}", token.name),
            None => "anonymous".to_owned(),
        }
    }

    /// The caller's role when they were identified.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Who the caller is.
    pub fn identity(&self) -> Identity {
        match &self.credential {
            Some(each) => each.user.map_or(Identity::Token(each.id), Identity::User),
            None => Identity::Anonymous,
        }
    }

    /// Whether the caller's prefixes, if there are any, take in `path`.
    pub(super) fn reaches(&self, path: &TagPath) -> bool {
        let prefixes = self
            .credential
            .as_ref()
            .map_or(&[][..], |each| &each.prefixes);
        prefixes.is_empty() || prefixes.iter().any(|prefix| prefix.covers(path))
    }
}
