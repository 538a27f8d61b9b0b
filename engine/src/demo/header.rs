//! Parses the demo headers of the four games.

use super::DemoError;
use crate::Game;

const LAST_SKILL: u8 = 4;
const LAST_CLASS: u8 = 2;
pub(super) const DOOM_LONGTICS: u8 = 111;
pub(super) const STRIFE_VERSION: u8 = 101;
/// Heretic and Hexen store three flags in the first player's byte: longtics, respawn and no
/// monsters.
pub(super) const RAVEN_LONGTICS: u8 = 0x10;
const RAVEN_FLAGS: u8 = RAVEN_LONGTICS | 0x20 | 0x02;

/// The starting conditions of a recorded game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DemoHeader {
    /// The format version, such as 109 for Doom 1.9. Heretic, Hexen and Doom before 1.4 have none.
    pub version: Option<u8>,
    /// The episode number. Strife does not record one, and Hexen and Doom II ignore it.
    pub episode: u8,
    /// The map number, from 1.
    pub map: u8,
    /// The number of players, which is at least 1.
    pub players: u8,
    pub(super) command_bytes: usize,
}

fn split<const N: usize>(bytes: &[u8]) -> Result<([u8; N], &[u8]), DemoError> {
    let (head, rest) = bytes.split_first_chunk().ok_or(DemoError::Truncated(0))?;
    Ok((*head, rest))
}

/// Counts the occupied player slots. Returns `None` if a slot is neither 0 nor 1, or if the slot of
/// the player in view is empty.
fn count_players(slots: &[u8], viewed_slot: u8) -> Option<u8> {
    let is_valid =
        slots.iter().all(|&slot| slot <= 1) && slots.get(viewed_slot as usize) == Some(&1);
    is_valid.then(|| slots.iter().sum())
}

impl DemoHeader {
    /// Parses the header, and returns it with the rest of the demo.
    pub(super) fn read(
        bytes: &[u8],
        game: Game,
        has_four_slots: bool,
    ) -> Result<(Self, &[u8]), DemoError> {
        let &first = bytes.first().ok_or(DemoError::Empty)?;
        let ([episode, map], players, command_bytes, body) = match (game, first) {
            (Game::Doom, ..=LAST_SKILL) => {
                let ([_, episode, map, slots @ ..], body) = split::<7>(bytes)?;
                ([episode, map], count_players(&slots, 0), 4, body)
            }
            (Game::Doom, 104..=DOOM_LONGTICS) => {
                let ([_, _, episode, map, _, _, _, _, viewed_slot, slots @ ..], body) =
                    split::<13>(bytes)?;
                let command_bytes = 4 + usize::from(first == DOOM_LONGTICS);
                (
                    [episode, map],
                    count_players(&slots, viewed_slot),
                    command_bytes,
                    body,
                )
            }
            (Game::Heretic | Game::Hexen, ..=LAST_SKILL) => {
                let ([_, episode, map], rest) = split(bytes)?;
                let (players, command_bytes, body) =
                    read_raven_players(rest, game, has_four_slots)?;
                ([episode, map], players, command_bytes, body)
            }
            (Game::Strife, STRIFE_VERSION) => {
                let ([_, _, map, _, _, _, _, viewed_slot, slots @ ..], body) = split::<16>(bytes)?;
                ([1, map], count_players(&slots, viewed_slot), 6, body)
            }
            (Game::Strife, 100) if split::<16>(bytes).is_ok_and(|(head, _)| head[8] == 1) => {
                return Err(DemoError::OtherPort("Strife 1.0"));
            }
            (_, 200..=221) if bytes.get(1) == Some(&0x1d) => {
                return Err(DemoError::OtherPort("Boom, MBF or PrBoom"));
            }
            _ if bytes.starts_with(b"FORM") => return Err(DemoError::OtherPort("ZDoom")),
            _ => return Err(DemoError::NotADemo(game)),
        };
        let players = players.ok_or(DemoError::NotADemo(game))?;
        match (game, first) {
            (Game::Doom, 104 | 105) => Err(DemoError::OtherPort("Doom 1.4 or 1.5")),
            (Game::Doom, 110) => Err(DemoError::OtherPort("TASDoom or Linux Doom 1.10")),
            _ => Ok((
                Self {
                    version: (first > LAST_SKILL).then_some(first),
                    episode,
                    map,
                    players,
                    command_bytes,
                },
                body,
            )),
        }
    }
}

/// Parses Heretic's or Hexen's player table, in which Hexen puts a class after each slot. Returns
/// the number of players, the size of a tic command and the rest of the demo.
fn read_raven_players(
    bytes: &[u8],
    game: Game,
    has_four_slots: bool,
) -> Result<(Option<u8>, usize, &[u8]), DemoError> {
    let info = game.info();
    let width = 1 + usize::from(info.has_classes);
    let slots = if has_four_slots { 4 } else { info.max_players };
    let (table, body) =
        (bytes.split_at_checked(usize::from(slots) * width)).ok_or(DemoError::Truncated(0))?;
    let mut slots: Vec<u8> = table.iter().step_by(width).copied().collect();
    slots[0] &= !RAVEN_FLAGS;
    let mut classes = table.chunks(width).flat_map(|slot| &slot[1..]);
    let has_real_classes = classes.all(|&class| class <= LAST_CLASS);
    let command_bytes = 6 + usize::from(table[0] & RAVEN_LONGTICS != 0);
    let players = count_players(&slots, 0).filter(|_| has_real_classes);
    Ok((players, command_bytes, body))
}
