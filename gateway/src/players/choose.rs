//! Which folder a claim gets.

use super::{Claim, Folder, Holder, Players, name};
use crate::refusal::{Code, Refusal};
use crate::tags::fold_case;

const MAX_SECRET_BYTES: usize = 128;

impl Players {
    /// The folder that this component had, or else the first form of its name that is free.
    pub(super) fn choose(&self, claim: Claim) -> Result<(String, Holder), Refusal> {
        let Claim {
            player,
            secret,
            by,
            roster,
            ..
        } = claim;
        if secret.len() > MAX_SECRET_BYTES {
            let detail = format!("`session` is too long; use at most {MAX_SECRET_BYTES} bytes.");
            return Err(Code::TooLarge.because(detail));
        }
        let wanted = name::escape(player)?;
        let is_barred = |name: &str| {
            roster
                .named(&fold_case(name))
                .is_some_and(|owner| owner != by)
        };
        let own = |Folder { name, holder, .. }: &&Folder| {
            let same = holder.identity == by && holder.secret == secret && holder.wanted == wanted;
            same && !secret.is_empty() && !is_barred(name)
        };
        if let Some(folder) = self.folders.values().find(own) {
            return Ok((folder.name.clone(), folder.holder.clone()));
        }
        let label = format!("{:08x}", fastrand::u32(..));
        let base = match (wanted.as_str(), roster.name_of(by)) {
            ("", Some(user)) => user.to_owned(),
            ("", None) => format!("anonymous-{label}"),
            (wanted, _) => wanted.to_owned(),
        };
        let is_online = |name: &str| {
            let folder = self.folders.get(&fold_case(name));
            folder.is_some_and(|folder| folder.left_at.is_none())
        };
        let (mut name, mut suffix) = (base.clone(), 1);
        while is_online(&name) || is_barred(&name) {
            suffix += 1;
            name = format!("{base}-{suffix}");
        }
        let holder = Holder {
            identity: by,
            wanted,
            secret: secret.to_owned(),
            label,
        };
        Ok((name, holder))
    }
}
