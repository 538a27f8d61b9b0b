//! Which release of which game an IWAD is.

use super::Directory;
use crate::Game;

/// One kind of IWAD.
#[derive(Debug, PartialEq, Eq)]
pub struct Edition {
    /// The engine that plays it.
    pub game: Game,
    /// Its name in a sentence.
    pub title: &'static str,
    /// The name under which it was published, without `.wad`. A wish for that name finds it.
    pub name: &'static str,
    /// The engine tells IWADs apart by their file names, so it is given this one.
    pub engine_name: &'static str,
    /// A file that the engine looks for beside it.
    pub companion: Option<&'static str>,
    /// Where a gateway has several for one game, the lowest is the default.
    pub rank: u8,
    /// Lumps that it has, and that no edition below it in the table has all of.
    marks: &'static [&'static str],
}

const fn edition(
    game: Game,
    title: &'static str,
    [name, engine_name]: [&'static str; 2],
    rank: u8,
    marks: &'static [&'static str],
) -> Edition {
    Edition {
        game,
        title,
        name,
        engine_name,
        companion: None,
        rank,
        marks,
    }
}

#[rustfmt::skip]
static EDITIONS: [Edition; 15] = {
    use Game::*;
    [
        Edition { companion: Some("voices.wad"), ..edition(Strife, "Strife", ["strife1", "strife1.wad"], 0, &["XLATAB"]) },
        edition(Hexen, "Hexen", ["hexen", "hexen.wad"], 0, &["TINTTAB", "MAP01"]),
        edition(Heretic, "Blasphemer", ["blasphem", "heretic.wad"], 2, &["TINTTAB", "E1M1", "BLASPHEM"]),
        edition(Heretic, "Heretic", ["heretic", "heretic.wad"], 0, &["TINTTAB", "E2M1"]),
        edition(Heretic, "shareware Heretic", ["heretic1", "heretic1.wad"], 1, &["TINTTAB", "E1M1"]),
        edition(Doom, "FreeDM", ["freedm", "freedm.wad"], 5, &["FREEDM", "MAP01"]),
        edition(Doom, "Freedoom: Phase 2", ["freedoom2", "freedoom2.wad"], 4, &["FREEDOOM", "MAP01"]),
        edition(Doom, "Freedoom: Phase 1", ["freedoom1", "freedoom1.wad"], 1, &["FREEDOOM", "E1M1"]),
        edition(Doom, "Hacx", ["hacx", "hacx.wad"], 5, &["HACX-R", "MAP01"]),
        edition(Doom, "The Plutonia Experiment", ["plutonia", "plutonia.wad"], 5, &["CAMO1", "MAP01"]),
        edition(Doom, "TNT: Evilution", ["tnt", "tnt.wad"], 5, &["REDTNT2", "MAP01"]),
        // Only the French release reads that patch.
        Edition { companion: Some("french.deh"), ..edition(Doom, "Doom II", ["doom2", "doom2.wad"], 3, &["MAP01"]) },
        Edition { companion: Some("chex.deh"), ..edition(Doom, "Chex Quest", ["chex", "chex.wad"], 5, &["W94_1", "POSSH0M0", "E1M1"]) },
        edition(Doom, "Doom", ["doom", "doom.wad"], 2, &["E3M1"]),
        edition(Doom, "shareware Doom", ["doom1", "doom1.wad"], 0, &["E1M1"]),
    ]
};

/// Add-ons sometimes call themselves IWADs, but no engine starts without these.
const ESSENTIALS: [&str; 6] = [
    "PLAYPAL", "COLORMAP", "PNAMES", "TEXTURE1", "S_START", "F_START",
];

impl Edition {
    pub(super) fn of(directory: &Directory) -> Option<&'static Self> {
        let has_all = |names: &[&str]| names.iter().all(|name| directory.has(name));
        let edition = EDITIONS.iter().find(|edition| has_all(edition.marks))?;
        // Chex Quest was published with a PWAD's header.
        let is_whole = directory.is_iwad() || edition.name == "chex";
        (is_whole && has_all(&ESSENTIALS)).then_some(edition)
    }

    /// Whether the engine stops without the companion.
    pub fn needs_companion(&self) -> bool {
        self.name == "chex"
    }

    /// Doom's engine refuses to add to its shareware episode.
    pub fn takes_pwads(&self) -> bool {
        self.name != "doom1"
    }
}
