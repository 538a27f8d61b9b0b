//! Small IWADs for Heretic, Hexen and Strife, so that tests can play the games whose data is not
//! free to fetch. The modules [`hall`] and [`model`] make 3D models for plant maps.
//!
//! The art, sounds, music and rooms are made here. Only names and frame counts come from the
//! engine's source, and equal source gives equal bytes.
//!
//! Every map is the same corridor. Walking forward crosses the game's pick-ups, and the far wall
//! is a switch that leads to the next map. The third map has one monster instead of the pick-ups;
//! nothing attacks the player in the others.
//!
//! | Game | Maps |
//! | --- | --- |
//! | Heretic | E1M1 to E3M9 |
//! | Hexen | MAP01 to MAP05, of which MAP05 has the warp number 7 |
//! | Strife | MAP01 to MAP03, MAP23 and MAP30 |

mod audio;
mod canvas;
mod colours;
mod font;
pub mod hall;
mod heretic;
mod hexen;
pub mod model;
mod raven;
mod room;
mod scenery;
mod source;
mod strife;
mod wad;

use tagfrag_engine::Game;

use source::Source;
use wad::Wad;

/// The games that have a placeholder. Doom has free data of its own.
pub const GAMES: [Game; 3] = [Game::Heretic, Game::Hexen, Game::Strife];

/// A playable IWAD for one of [`GAMES`].
///
/// # Panics
/// For Doom, or if the engine's source is not in the cache and cannot be fetched.
pub fn iwad(game: Game) -> Vec<u8> {
    let fill = match game {
        Game::Doom => panic!("Doom has no placeholder; use the bundled IWAD"),
        Game::Heretic => heretic::fill,
        Game::Hexen => hexen::fill,
        Game::Strife => strife::fill,
    };
    assemble(game, fill)
}

/// An IWAD that Hexen's engine takes for the four-level demo.
///
/// # Panics
/// If the engine's source is not in the cache and cannot be fetched.
pub fn hexen_demo() -> Vec<u8> {
    assemble(Game::Hexen, hexen::fill_demo)
}

fn assemble(game: Game, fill: fn(&mut Wad, &Source)) -> Vec<u8> {
    let mut wad = Wad::default();
    wad.add("PLAYPAL", colours::palettes());
    wad.add("COLORMAP", colours::light_levels());
    wad.add("GENMIDI", audio::instruments());
    let source = Source::of(game);
    fill(&mut wad, &source);
    scenery::add_sprites(&mut wad, &source);
    wad.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_iwad_is_small_and_the_same_every_time() {
        for game in GAMES {
            let bytes = iwad(game);
            assert!(bytes.starts_with(b"IWAD") && bytes.len() < 1 << 20);
            assert!(bytes == iwad(game), "{game:?}");
        }
    }
}
