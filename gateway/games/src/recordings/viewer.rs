//! Decides who may see and delete a recording.

use std::sync::Arc;

use tagfrag_access::{Access, Action, Caller};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_protocol::RosterEntry;
use tagfrag_tags::players::folder;

use super::roster::{Occupancy, account_of};
use super::{Participant, Summary};
use crate::wads::PlantMaps;

/// A caller who reads recordings. It checks `access` on each use, so a project reload takes effect at
/// once.
#[derive(Clone)]
pub struct Viewer {
    access: Arc<Access>,
    maps: Arc<PlantMaps>,
    caller: Caller,
    account: Option<String>,
    /// The key of the component that watches, which tells an anonymous player's own game.
    key: Option<String>,
}

impl Viewer {
    /// Fails if the caller's role is too low to watch anything.
    pub fn new(
        access: Arc<Access>,
        maps: Arc<PlantMaps>,
        caller: Caller,
    ) -> Result<Self, ApiError> {
        let viewer = Self {
            account: account_of(&access, &caller),
            access,
            maps,
            caller,
            key: None,
        };
        viewer.check_role().map(|()| viewer)
    }

    /// The same caller, watching through this component.
    pub fn through(self, component: &Participant) -> Self {
        let key = Some(component.key.clone());
        Self { key, ..self }
    }

    /// Fails if the caller's role is too low to watch anything.
    pub fn check_role(&self) -> Result<(), ApiError> {
        self.access.check(&self.caller, Action::Watch)
    }

    /// Fails unless the caller may read this player's tags.
    pub fn check_player(&self, name: &str) -> Result<(), ApiError> {
        let unnamed = || ErrorCode::BadValue.because("That is not a player's name.");
        let folder = folder(name).ok_or_else(unnamed)?;
        self.access.check(&self.caller, Action::Read(&folder))
    }

    /// Why the caller may not use the operator's WADs, if that is so.
    pub fn wads_denial(&self) -> Option<ApiError> {
        self.access.check(&self.caller, Action::UseWads).err()
    }

    fn has_account_of(&self, player: &Participant) -> bool {
        self.account.is_some() && self.account == player.account
    }

    fn is_self(&self, player: &Participant) -> bool {
        self.has_account_of(player) || self.key.as_ref() == Some(&player.key)
    }

    fn may_see(&self, entry: &Occupancy, needs_watchable: bool) -> bool {
        entry.participant.as_ref().is_none_or(|player| {
            (!needs_watchable || player.sharing.watchable || self.is_self(player))
                && self.check_player(&entry.name).is_ok()
        })
    }

    /// The roster with only the names that the caller may see, or `None` if they may not see the game.
    /// A match's own bots are always visible. They make a level visible only `for_bots_too`.
    pub(super) fn roster(&self, summary: &Summary, for_bots_too: bool) -> Option<Vec<RosterEntry>> {
        if !self
            .maps
            .may_replay(&self.access, &self.caller, &summary.game.files)
        {
            return None;
        }
        let (roster, is_live) = (&summary.roster, summary.is_live);
        let mut people = roster.0.iter().filter(|it| it.participant.is_some());
        if summary.game.hosted {
            let is_visible = people.any(|entry| self.may_see(entry, is_live))
                || for_bots_too && roster.0.iter().any(Occupancy::is_own_bot);
            return is_visible.then(|| roster.entries(|entry| self.may_see(entry, is_live)));
        }
        // Those who have taken turns share one view, so none of them can be hidden alone.
        let is_visible = self.may_see(people.next_back()?, is_live)
            && people.all(|entry| self.may_see(entry, false));
        is_visible.then(|| roster.entries(|_| true))
    }

    /// Whether the caller is an administrator, or the account of everybody who was recorded. Anonymous
    /// callers cannot be told apart, so they may delete nothing.
    pub fn may_delete(&self, summary: &Summary) -> bool {
        let mut players = summary.roster.participants().peekable();
        self.is_administrator()
            || players.peek().is_some() && players.all(|it| self.has_account_of(it))
    }

    pub(super) fn is_administrator(&self) -> bool {
        self.access.check(&self.caller, Action::Administer).is_ok()
    }
}
