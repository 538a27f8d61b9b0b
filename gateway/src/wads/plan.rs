//! Meets as much of a wish for game data as can be, and explains the rest.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tagfrag_engine::Game;
use tagfrag_engine::wad::{Contents, Edition};
use tagfrag_protocol::{Plan, PlannedFile, Wish};

use super::entry::{MAX_BYTES, unreadable};
use super::{Entry, Item, Listing, Wads, start_map};
use crate::refusal::{Code, Refusal, quote};

const MAX_ADD_ONS: usize = 64;

const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'/')
    .remove(b'-')
    .remove(b'_');

/// The items of one name in `config.pwads`, which are taken or left out together.
pub(super) struct AddOn {
    pub name: String,
    pub items: Vec<Arc<Item>>,
}

struct Planner<'a> {
    game: Game,
    bundled: &'a [Arc<Entry>],
    listing: Listing,
    barred: Option<Refusal>,
    problems: Vec<String>,
}

impl Wads {
    /// A caller who is `barred` from the folder gets only what is embedded, and learns nothing of it.
    pub fn plan(&self, wish: &Wish, barred: Option<Refusal>) -> Result<Plan, Refusal> {
        if wish.pwads.len() > MAX_ADD_ONS {
            return Err(Code::TooLarge.because(format!("Give at most {MAX_ADD_ONS} PWADs.")));
        }
        let mut planner = Planner {
            game: crate::players::parse_game(&wish.game)?,
            bundled: &self.bundled,
            listing: if barred.is_some() {
                Listing(Vec::new())
            } else {
                self.list()
            },
            barred,
            problems: Vec::new(),
        };
        let mut plan = planner.plan(wish).unwrap_or_default();
        plan.problems = planner.problems;
        plan.available = planner
            .listing
            .0
            .iter()
            .map(|entry| entry.name.clone())
            .collect();
        Ok(plan)
    }
}

impl Planner<'_> {
    fn plan(&mut self, wish: &Wish) -> Option<Plan> {
        let (iwad, edition) = self.choose_iwad(wish.iwad.trim())?;
        let mut room = MAX_BYTES.saturating_sub(iwad.blob.size());
        let mut add_ons = Vec::new();
        for name in &wish.pwads {
            match self.add_on(name, edition, &mut room) {
                Ok(add_on) => add_ons.push(add_on),
                Err(why) => self.problems.push(format!("{why}. It is left out.")),
            }
        }
        let warp = start_map::choose(
            self.game,
            &iwad,
            &mut add_ons,
            wish.warp,
            &mut self.problems,
        );

        let companion = edition
            .companion
            .and_then(|name| Some((self.companion(name)?, name)));
        let items = add_ons.iter().flat_map(|add_on| &add_on.items).zip(1..);
        Some(Plan {
            iwad: Some(self.file(&iwad, edition.engine_name.into())?),
            companion: companion.and_then(|(item, name)| self.file(&item, name.into())),
            add_ons: items
                .filter_map(|(item, place)| self.file(item, mount_name(item, place)))
                .collect(),
            warp,
            ..Plan::default()
        })
    }

    fn choose_iwad(&mut self, name: &str) -> Option<(Arc<Item>, &'static Edition)> {
        let unmet = match name {
            "" => None,
            name => match self.named_iwad(name) {
                Ok(found) => return Some(found),
                Err(why) => Some(why),
            },
        };
        let default = self.best_iwad(|_| true);
        if let Some(why) = unmet {
            let instead = default
                .as_ref()
                .map(|(iwad, _)| format!(" {} is played instead.", iwad.name));
            self.problems
                .push(format!("{why}.{}", instead.unwrap_or_default()));
        }
        if default.is_none() {
            self.explain_lack_of_data();
        }
        default
    }

    fn explain_lack_of_data(&mut self) {
        let (title, iwads) = (self.game.info().title, self.game.info().iwads);
        let remedy = match &self.barred {
            Some(refusal) => format!("from the gateway's wads folder. {refusal}"),
            None => {
                "in the wads folder of the gateway's data folder; copy it there, with no restart. \
                     `tagfrag wads list` shows where that is."
                    .into()
            }
        };
        self.problems
            .push(format!("{title} needs {iwads} {remedy}"));
        // What is there under the usual name, and is not that, must not go unmentioned.
        let usual = iwads
            .split([',', ' '])
            .filter(|word| word.ends_with(".wad"));
        let there = usual.filter(|name| self.listing.find(name).is_some());
        let causes: Vec<_> = there
            .filter_map(|name| self.named_iwad(name).err())
            .collect();
        for cause in causes {
            if !self.problems.iter().any(|said| said.starts_with(&cause)) {
                self.problems.push(cause + ".");
            }
        }
    }

    fn named_iwad(&self, name: &str) -> Result<(Arc<Item>, &'static Edition), String> {
        let Some(entry) = self.listing.find(name) else {
            let stem = name.to_lowercase();
            let stem = stem.trim_end_matches(".wad");
            return self
                .best_iwad(|edition| edition.name == stem)
                .ok_or_else(|| self.absent(name));
        };
        let items = entry
            .items()
            .map_err(|cause| format!("{} {cause}", entry.name))?;
        let all: Vec<_> = iwads(items).collect();
        let (name, wanted) = (&entry.name, self.game.info().title);
        match all
            .iter()
            .find(|(_, edition)| edition.game == self.game)
            .or(all.first())
        {
            Some((iwad, edition)) if edition.game == self.game => Ok((iwad.clone(), edition)),
            Some((_, Edition { game, title, .. })) => Err(format!(
                "{name} is {title}, an IWAD for {} and not for {wanted}; set config.game to {}",
                game.info().title,
                game.info().id
            )),
            None => Err(format!(
                "{name} is not an IWAD but an add-on; name it in config.pwads"
            )),
        }
    }

    /// Zips are unpacked only if nothing else will do.
    fn best_iwad(&self, fits: impl Fn(&Edition) -> bool) -> Option<(Arc<Item>, &'static Edition)> {
        let best = |entries: &mut dyn Iterator<Item = &Arc<Entry>>| {
            let all = entries.flat_map(|entry| iwads(entry.items().unwrap_or_default()));
            let fitting = all.filter(|(_, edition)| edition.game == self.game && fits(edition));
            fitting.min_by_key(|(_, edition)| edition.rank)
        };
        let folder = self.listing.0.iter();
        let plain = folder.clone().filter(|entry| !entry.is_named_zip());
        best(&mut self.bundled.iter().chain(plain)).or_else(|| best(&mut folder.clone()))
    }

    fn companion(&self, name: &str) -> Option<Arc<Item>> {
        let named = self
            .listing
            .find(name)
            .and_then(|entry| entry.items().ok()?.first().cloned());
        let plain = self.listing.0.iter().filter(|entry| !entry.is_named_zip());
        let mut items = plain.flat_map(|entry| entry.items().unwrap_or_default());
        let renamed = || {
            items
                .find(|item| self.game == Game::Strife && item.contents == Contents::Voices)
                .cloned()
        };
        named.or_else(renamed)
    }

    fn add_on(&mut self, name: &str, iwad: &Edition, room: &mut u64) -> Result<AddOn, String> {
        let entry = self.listing.find(name).ok_or_else(|| self.absent(name))?;
        let name = entry.name.clone();
        let items = entry
            .items()
            .map_err(|cause| format!("{name} {cause}"))?
            .to_vec();
        if !iwad.takes_add_ons() {
            return Err(format!(
                "{name} cannot be added to {}, which takes no add-ons; set config.iwad to a full \
                 game or to Freedoom",
                iwad.title
            ));
        }

        let game = self.game.info().title;
        for Item { name, contents, .. } in items.iter().map(|item| &**item) {
            match contents {
                Contents::Iwad(edition, _) => {
                    return Err(format!(
                        "{name} is {}, a whole game; name it in config.iwad",
                        edition.title
                    ));
                }
                Contents::Patch(patch) if patch.game != self.game => {
                    return Err(format!(
                        "{name} is a patch for {}, not for {game}",
                        patch.game.info().title
                    ));
                }
                Contents::Pwad(_, patches) if patches.contains(&(self.game, None)) => {
                    self.problems.push(format!("{name} carries a patch that {game}'s engine cannot read, so it plays without that."));
                }
                _ => {}
            }
        }
        let too_much = || {
            format!(
                "{name} would bring the game's data to over {} MiB",
                MAX_BYTES >> 20
            )
        };
        *room = room
            .checked_sub(items.iter().map(|item| item.blob.size()).sum())
            .ok_or_else(too_much)?;
        Ok(AddOn { name, items })
    }

    fn absent(&self, name: &str) -> String {
        match &self.barred {
            Some(refusal) => format!(
                "{} is out of reach. {}",
                quote(name),
                refusal.detail.trim_end_matches('.')
            ),
            None => format!(
                "{} is not in the gateway's wads folder; copy it there",
                quote(name)
            ),
        }
    }

    fn file(&mut self, item: &Item, mount: String) -> Option<PlannedFile> {
        let name = &item.name;
        let sha256 = item.blob.sha256();
        let sha256 = sha256.map_err(|e| self.problems.push(format!("{name} {}.", unreadable(e))));
        let guarded = item.blob.asset().is_none();
        let folder = if guarded {
            "data/tagfrag/wads"
        } else {
            "res/tagfrag"
        };
        Some(PlannedFile {
            name: name.clone(),
            mount,
            address: format!("{folder}/{}", utf8_percent_encode(name, IN_A_PATH)),
            guarded,
            sha256: sha256.ok()?,
            size: item.blob.size() as u32,
        })
    }
}

fn iwads(items: &[Arc<Item>]) -> impl Iterator<Item = (Arc<Item>, &'static Edition)> {
    items.iter().filter_map(|item| match item.contents {
        Contents::Iwad(edition, _) => Some((item.clone(), edition)),
        _ => None,
    })
}

/// Unique, safe on a command line, and with the ending by which the engine knows a WAD.
fn mount_name(item: &Item, place: usize) -> String {
    let stem = std::path::Path::new(&item.name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    let stem: String = stem.chars().take(40).map(plain).collect();
    let ending = if matches!(item.contents, Contents::Patch(_)) {
        "deh"
    } else {
        "wad"
    };
    format!("{place}-{stem}.{ending}")
}
