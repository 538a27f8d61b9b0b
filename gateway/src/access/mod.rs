//! The one place that decides who may do what. Every route and socket message asks
//! [`Access::check`].

mod role;

use std::fmt;

use tagfrag_protocol::Alarm;

pub use self::role::Role;
use crate::refusal::{Code, Refusal};
use crate::tags::{ListedAlarm, TagPath};

/// Whoever made a request. Only [`Access::identify`] makes one.
#[derive(Clone, Debug)]
pub struct Caller {
    user: Option<String>,
    role: Role,
}

impl Caller {
    /// The user's name, unless the caller is anonymous.
    pub fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// The caller's role.
    pub fn role(&self) -> Role {
        self.role
    }
}

/// Something that a caller wants to do.
#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    /// Fetch a view, an asset or a health probe. None of them holds plant data.
    Load,
    /// List tags or alarms, or evaluate an expression. Each tag in it is then asked for by name.
    Browse,
    /// Read a tag's value, alarms or history.
    Read(&'a TagPath),
    /// Claim a player's folder and feed it.
    Play,
    /// Write a tag.
    Write(&'a TagPath),
    /// Acknowledge an alarm on this tag.
    Acknowledge(&'a TagPath),
}

impl Action<'_> {
    fn least_role(self) -> Role {
        match self {
            Self::Load => Role::None,
            Self::Browse | Self::Read(_) => Role::Viewer,
            Self::Play => Role::Player,
            Self::Write(_) | Self::Acknowledge(_) => Role::Operator,
        }
    }
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Load => write!(f, "Loading a page"),
            Self::Browse => write!(f, "Reading tags and alarms"),
            Self::Read(path) => write!(f, "Reading {path}"),
            Self::Play => write!(f, "Publishing a player"),
            Self::Write(path) => write!(f, "Writing {path}"),
            Self::Acknowledge(path) => write!(f, "Acknowledging an alarm on {path}"),
        }
    }
}

/// The gateway's access policy.
#[derive(Debug)]
pub struct Access {
    anonymous: Role,
    notice: Option<String>,
}

impl Access {
    /// Settles the anonymous role from the project's wish and the `--anonymous-role` flag. A
    /// project cannot know where it will be served, so on a gateway that is `exposed` to other
    /// machines only the flag can grant more than reading.
    pub fn new(project: Role, flag: Option<Role>, exposed: bool) -> Self {
        let cap = if exposed { Role::Viewer } else { Role::Admin };
        let anonymous = flag.unwrap_or(project.min(cap));
        let notice = (anonymous < project).then(|| match flag {
            Some(_) => format!(
                "Anonymous users have the role {anonymous}, not the project's {project}, because \
                 the gateway was started with --anonymous-role {anonymous}."
            ),
            None => format!(
                "Anonymous users have the role {anonymous}, not the project's {project}, because \
                 other machines can reach this gateway. To allow more, start it with \
                 --anonymous-role {project}."
            ),
        });
        Self { anonymous, notice }
    }

    /// Why anonymous callers have a lower role than the project asked for, if they do.
    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    /// The caller who presents no credential.
    pub fn anonymous(&self) -> Caller {
        Caller {
            user: None,
            role: self.anonymous,
        }
    }

    /// The caller behind a credential. A wrong one is refused rather than taken for none, so that
    /// its owner finds out.
    pub fn identify(&self, token: Option<&str>) -> Result<Caller, Refusal> {
        match token {
            None => Ok(self.anonymous()),
            Some(_) => Err(Code::UnknownToken.because(
                "This gateway does not know that token; leave it out to use the anonymous role.",
            )),
        }
    }

    /// Those of `alarms` whose tags the caller may read.
    pub fn visible(&self, caller: &Caller, alarms: &[ListedAlarm]) -> Vec<Alarm> {
        let readable = |each: &&ListedAlarm| self.check(caller, Action::Read(&each.source)).is_ok();
        let visible = alarms.iter().filter(readable);
        visible.map(|each| each.alarm.clone()).collect()
    }

    /// Refuses `action` unless the caller's role grants it.
    pub fn check(&self, caller: &Caller, action: Action) -> Result<(), Refusal> {
        let (needed, held) = (action.least_role(), caller.role);
        if held >= needed {
            return Ok(());
        }
        Err(Code::Forbidden.because(format!(
            "{action} needs the role {needed}, and yours is {held}. The gateway's administrator \
             can grant it with --anonymous-role {needed}."
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::Role::{Admin, Operator, Player, Viewer};
    use super::*;

    #[test]
    fn an_exposed_gateway_caps_the_project_but_not_the_flag() {
        for (project, flag, exposed, role, notice) in [
            (Operator, None, false, Operator, None),
            (Operator, None, true, Viewer, Some("-role operator.")),
            (Viewer, None, true, Viewer, None),
            (Role::None, None, true, Role::None, None),
            (Operator, Some(Admin), true, Admin, None),
            (Operator, Some(Player), true, Player, Some("-role player.")),
        ] {
            let access = Access::new(project, flag, exposed);
            assert_eq!(access.anonymous().role(), role);
            assert_eq!(access.notice().is_some(), notice.is_some());
            assert!(
                access
                    .notice()
                    .unwrap_or("")
                    .ends_with(notice.unwrap_or(""))
            );
        }
    }
}
