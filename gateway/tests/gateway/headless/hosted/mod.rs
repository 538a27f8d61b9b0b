//! Hosted matches between real engines, over simulated sockets and with a simulated disk.

mod away;
mod bots;
mod datagrams;
mod levels;
mod prediction;
mod referee;
mod rollback;
mod sync;
pub mod test_match;
mod watching;
mod wire;

use tagfrag_engine::{Control, Game, Rules, Stat};

use self::test_match::{TestMatch, arena};

#[test]
fn no_key_or_control_opens_dooms_chat_among_three_players() {
    let mut hosted = TestMatch::new(arena(Game::Doom, Rules::Coop), 1);
    hosted.enter(&["Ann", "Bob", "Cy"]);
    hosted.players[0].game.type_letter('t');
    hosted.players[0].game.pulse(Control::Fire);
    hosted.run(20);
    assert_eq!(hosted.stat(0, Stat::Ammo), 49);
}

#[test]
fn a_deathmatchs_players_start_apart() {
    let mut hosted = TestMatch::new(arena(Game::Doom, Rules::Deathmatch), 1);
    hosted.enter(&["Ann", "Bob", "Cy", "Di"]);
    let places = [0, 1, 2, 3].map(|index| hosted.position(index));
    for (index, [x, y]) in places.into_iter().enumerate() {
        let is_far = |other: &[i32; 2]| (other[0] - x).abs() + (other[1] - y).abs() > 256;
        assert!(places[..index].iter().all(is_far), "{places:?}");
    }
}
