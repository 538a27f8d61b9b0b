//! Every seat plays the same game, whatever the wire does.

use std::sync::Arc;

use tagfrag_engine::{Game, GameFile, HOST_PEER, Stat};

use super::Random;
use super::arena::{Arena, Failure, joining};
use super::bot::Activity;
use super::wire::{CLEAN, ROUGH};
use crate::headless::rig::{A_SECOND, data};

const TICS: i32 = 10_000;
const TICS_BETWEEN_CUTS: i32 = 2_300;

/// Returns what each player did.
fn play_a_full_match(game: Game) -> Vec<Activity> {
    let players = game.info().max_players;
    let mut arena = Arena::playing(game, players, ROUGH);
    // Drawing is most of a tic's cost, so every seat takes the smallest view.
    for _ in 0..7 {
        (arena.seats.values_mut()).for_each(|seat| seat.rig.key("Minus", b'-'));
        arena.run(3);
    }
    arena.add_bots();

    let mut random = Random(game as u64);
    while arena.tics() < TICS {
        arena.wire.cut = Some(1 + random.below(players.into()) as u32);
        let seconds = 2 + random.below(4) as usize;
        assert!(arena.run(seconds * A_SECOND) < A_SECOND as i32);
        arena.wire.cut = None;
        arena.play(TICS_BETWEEN_CUTS.min(TICS - arena.tics()).max(1) as usize);
    }
    let present = vec![i32::from(players); players.into()];
    assert_eq!(arena.stats(Stat::NetPlayers), present);

    let bots = arena.seats.into_values().filter_map(|seat| seat.bot);
    bots.map(|bot| bot.activity).collect()
}

/// Checks that at least half of the players did each of these things.
fn assert_busy(activities: &[Activity], deeds: &[fn(&Activity) -> u32]) {
    for deed in deeds {
        let doers = activities.iter().filter(|&activity| deed(activity) > 0);
        assert!(doers.count() * 2 >= activities.len(), "{activities:#?}");
    }
}

/// E1M1 is too large for such players to find each other, but its monsters find them.
#[test]
fn four_seats_of_doom_agree_for_ten_thousand_tics() {
    let activities = play_a_full_match(Game::Doom);
    assert_busy(
        &activities,
        &[|a| a.pick_ups, |a| a.rounds_fired, |a| a.respawns],
    );
}

#[test]
fn four_seats_of_heretic_agree_for_ten_thousand_tics() {
    let activities = play_a_full_match(Game::Heretic);
    assert_busy(
        &activities,
        &[|a| a.pick_ups, |a| a.rounds_fired, |a| a.frags],
    );
}

#[test]
fn eight_seats_of_hexen_agree_for_ten_thousand_tics() {
    let activities = play_a_full_match(Game::Hexen);
    assert_busy(&activities, &[|a| a.pick_ups, |a| a.frags, |a| a.respawns]);
}

#[test]
fn eight_seats_of_strife_agree_for_ten_thousand_tics() {
    let activities = play_a_full_match(Game::Strife);
    assert_busy(&activities, &[|a| a.pick_ups, |a| a.frags, |a| a.respawns]);
}

/// The first map's last thing, which is no player's start, lies one unit away. The directory is
/// the same, so the host cannot tell, and the games' own check looks only at the players.
fn with_a_thing_moved(game: Game) -> GameFile {
    let mut iwad = data(game);
    let wad = Arc::make_mut(&mut iwad.bytes);
    let number = |bytes: &[u8]| u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
    let mut directory = wad[number(&wad[8..])..].chunks(16);
    let things = directory.find(|entry| entry[8..].starts_with(b"THINGS"));
    let end = things.map(|entry| number(entry) + number(&entry[4..]));
    let x_from_end = if game == Game::Hexen { 18 } else { 10 };
    wad[end.unwrap() - x_from_end] ^= 1;
    iwad
}

#[test]
fn a_seat_that_differs_by_one_thing_fails_the_check() {
    for game in Game::ALL {
        let mut arena = Arena::seated(game, 2, ROUGH);
        arena.seat(2, &joining(game), with_a_thing_moved(game));
        let failure = arena.run_to_failure(10);
        assert!(
            matches!(failure, Failure::Desynchronised { tic: 1, .. }),
            "{game:?}: {failure:?}"
        );
    }
}

#[test]
fn a_strangers_packets_and_cut_off_ones_change_nothing() {
    let mut arena = Arena::playing(Game::Doom, 2, CLEAN);
    arena.add_bots();
    let mut random = Random(5);
    for stranger in 3..300 {
        // The first two bytes are the type; 8 would end a connection if it were believed.
        let mut packet = vec![0, (stranger % 17) as u8];
        packet.extend((0..random.below(40)).map(|_| random.below(256) as u8));
        for peer in [HOST_PEER, 2] {
            let play = &mut arena.rig(peer).0;
            play.receive(stranger, &packet);
            for cut_off in [&[][..], &[0], &[0, 6], &[0, 11, 0], b"TF"] {
                play.receive(3 - peer, cut_off);
            }
        }
        arena.run(1);
    }
    assert!(arena.run(A_SECOND) >= 34);
    assert_eq!(arena.stats(Stat::NetPlayers), [2, 2]);
}

#[test]
fn a_save_from_the_menu_is_not_stored_and_the_game_says_so() {
    for game in [Game::Doom, Game::Heretic, Game::Hexen] {
        let [quiet, saved] = [false, true].map(|saves| {
            let mut arena = Arena::playing(game, 2, CLEAN);
            for code in ["F2", "Enter", "KeyA", "Enter"] {
                if saves {
                    let typed = if code == "KeyA" { b'a' } else { 0 };
                    arena.rig(HOST_PEER).key(code, typed);
                }
                arena.run(8);
            }
            assert!(arena.rig(HOST_PEER).0.take_save().is_none());
            // The other seat saves too, and has no menu over its message line.
            let output = arena.seats[&2].output;
            arena.rig(2).picture(output)[..320 * 10 * 4].to_vec()
        });
        assert!(quiet != saved, "{game:?}");
    }
}
