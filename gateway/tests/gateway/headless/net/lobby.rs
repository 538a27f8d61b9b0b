//! Coming, going and being refused.

use std::sync::Arc;

use tagfrag_engine::wad::assemble;
use tagfrag_engine::{
    Control, Game, GameData, GameFile, HOST_PEER, LinkHealth, Rules, Settings, Stat, Stop, Tic,
    Warp,
};

use super::arena::{Arena, Failure, hosting, joining};
use super::wire::{CLEAN, LOSSY, Wire};
use crate::headless::rig::{A_SECOND, E1M1, Rig, data, recognised, settings};
use crate::support::assert_says;

#[track_caller]
fn assert_fails(arena: &mut Arena, seconds: usize, failing: u32, words: &str) {
    match arena.run_to_failure(seconds) {
        Failure::Stopped {
            peer,
            stop: Stop::Failed(message),
        } if peer == failing => {
            assert_says(&message, words);
            assert!(message.ends_with('.'), "{message}");
        }
        other => panic!("{other:?}"),
    }
    arena.seats.remove(&failing);
}

#[test]
fn either_seat_may_come_first_and_wait_in_the_lobby() {
    for game in Game::ALL {
        let host = (HOST_PEER, hosting(game, 2, Rules::Deathmatch));
        let joiner = (0x8000_0001, joining(game));
        for [first, second] in [[&host, &joiner], [&joiner, &host]] {
            let mut arena = Arena::empty(CLEAN);
            arena.seat(first.0, &first.1, data(game));
            for _ in 0..40 * A_SECOND {
                arena.run(1);
                assert_eq!(arena.seats[&first.0].output, Tic::default());
            }
            let stats = [Stat::Netgame, Stat::InLobby, Stat::NetPlayers];
            let hosts = i32::from(first.0 == HOST_PEER);
            assert_eq!(stats.map(|s| arena.rig(first.0).stat(s)), [1, 1, hosts]);

            arena.seat(second.0, &second.1, data(game));
            arena.run_until(5, |arena| arena.seats[&first.0].output.picture.is_some());
            assert_eq!(stats.map(|s| arena.rig(first.0).stat(s)), [1, 0, 2]);
            arena.play(A_SECOND);
        }
    }
}

#[test]
fn a_match_starts_however_its_first_packets_are_lost() {
    for seed in 0..12 {
        let mut arena = Arena::seated(Game::Heretic, 3, LOSSY);
        arena.wire = Wire::new(LOSSY, seed);
        arena.play(10);
    }
}

#[test]
fn the_hosts_map_counts_and_each_hexen_player_keeps_a_class() {
    let game = Game::Hexen;
    let mut arena = Arena::empty(CLEAN);
    for (peer, map, player_class, base) in [
        (HOST_PEER, 4, 2, hosting(game, 3, Rules::Coop)),
        (2, 2, 0, joining(game)),
        (3, 50, 1, joining(game)),
    ] {
        let settings = Settings {
            warp: Some(Warp { episode: 1, map }),
            player_class,
            ..base
        };
        arena.seat(peer, &settings, data(game));
    }
    arena.play(A_SECOND);
    assert_eq!(arena.stats(Stat::Map), [4; 3]);
    assert_eq!(arena.stats(Stat::PlayerClass), [3, 1, 2]);
}

/// Whether a joiner's game under `rules` departs from a deathmatch with the same moves.
fn differs_from_deathmatch(game: Game, rules: Rules, seconds: usize) -> bool {
    let mut arenas = [rules, Rules::Deathmatch].map(|rules| {
        let mut arena = Arena::seated(game, 2, CLEAN);
        arena.seat(HOST_PEER, &hosting(game, 2, rules), data(game));
        arena.add_bots();
        arena
    });
    (1..=seconds * A_SECOND).any(|tic| {
        let [ruled, deathmatch] = arenas.each_mut().map(|arena| {
            while arena.tics() < tic as i32 {
                arena.play(1);
            }
            arena.rig(2).0.machine().checksum(tic as i32).unwrap()
        });
        ruled != deathmatch
    })
}

#[test]
fn the_hosts_rules_count_as_far_as_the_game_has_them() {
    for (game, has_coop, has_altdeath) in [
        (Game::Doom, true, true),
        (Game::Heretic, true, false),
        (Game::Hexen, true, false),
        (Game::Strife, false, true),
    ] {
        for (rules, has) in [(Rules::Coop, has_coop), (Rules::Altdeath, has_altdeath)] {
            // Altdeath shows only once a player has picked something up.
            let differs = differs_from_deathmatch(game, rules, if has { 120 } else { 2 });
            assert_eq!(differs, has, "{game:?} {rules:?}");
        }
    }
}

#[test]
fn the_hosts_skill_counts() {
    let monsters = [1, 4].map(|skill| {
        let mut arena = Arena::seated(Game::Doom, 2, CLEAN);
        let host = Settings {
            skill,
            ..hosting(Game::Doom, 2, Rules::Coop)
        };
        arena.seat(HOST_PEER, &host, data(Game::Doom));
        arena.play(A_SECOND);
        arena.rig(2).stat(Stat::TotalKills)
    });
    assert_eq!(monsters, [4, 29]);
}

#[test]
fn hexens_demo_hosts_and_joins_with_the_four_seats_that_it_has() {
    let demo = recognised(tagfrag_placeholder::hexen_demo());
    let mut arena = Arena::empty(CLEAN);
    let host = hosting(Game::Hexen, 8, Rules::Deathmatch);
    arena.seat(HOST_PEER, &host, demo.clone());
    arena.seat(9, &joining(Game::Hexen), data(Game::Hexen));
    match arena.run_to_failure(5) {
        Failure::Stopped { peer: 9, stop } => assert_says(&stop.to_string(), "shareware"),
        other => panic!("{other:?}"),
    }
    arena.seats.remove(&9);

    (2..=4).for_each(|peer| arena.seat(peer, &joining(Game::Hexen), demo.clone()));
    arena.add_bots();
    arena.play(5 * A_SECOND);
    assert_eq!(arena.stats(Stat::NetPlayers), [4; 4]);
}

#[test]
fn a_joiner_with_other_data_is_told_so_and_the_lobby_goes_on() {
    let patch = "Patch File for HHE v1.1\nDoom version = 13\nPatch format = 4\n\n\
                 Thing 1\nHit points = 5\n";
    let game = Game::Heretic;
    let mut arena = Arena::empty(CLEAN);
    arena.seat(HOST_PEER, &hosting(game, 2, Rules::Coop), data(game));
    for (name, bytes, words) in [
        ("a.wad", assemble(b"PWAD", &[("X", "")]), "The WADs differ"),
        ("a.deh", patch.into(), "The DeHackEd patches differ"),
    ] {
        let add_on = GameFile {
            name: name.into(),
            bytes: Arc::new(bytes),
        };
        let data = GameData {
            add_ons: vec![add_on],
            ..data(game).into()
        };
        arena.seat(2, &joining(game), data);
        assert_fails(&mut arena, 2, 2, words);
    }
    arena.seat(2, &joining(game), data(game));
    arena.play(A_SECOND);
}

#[test]
fn one_joiner_too_many_and_a_late_one_are_refused() {
    let game = Game::Heretic;
    let mut arena = Arena::seated(game, 2, CLEAN);
    arena.seat(3, &joining(game), data(game));
    assert_fails(&mut arena, 2, 3, "The match is full");
    arena.play(A_SECOND);
    arena.seat(4, &joining(game), data(game));
    assert_fails(&mut arena, 2, 4, "already started");
    arena.play(A_SECOND);
}

#[test]
fn a_joiner_leaves_the_lobby_with_its_hold_and_comes_back() {
    let game = Game::Heretic;
    let mut arena = Arena::seated(game, 3, CLEAN);
    arena.seats.remove(&3);
    arena.pause(2, true);
    arena.run(2 * A_SECOND);
    assert_eq!(arena.stats(Stat::NetPlayers), [2, 2]);
    assert_eq!(arena.stats(Stat::Paused), [1, 1]);

    arena.leave(2);
    arena.leave(2);
    arena.run(1);
    assert_eq!(arena.stats(Stat::NetPlayers), [1]);
    assert_eq!(arena.stats(Stat::Paused), [0]);
    (2..=3).for_each(|peer| arena.seat(peer, &joining(game), data(game)));
    assert!(arena.run(3 * A_SECOND) > A_SECOND as i32);
}

#[test]
fn the_rest_play_on_at_once_whenever_a_joiner_leaves() {
    // The early ones fall in the launch.
    let moments = (4..12).map(|steps| (Game::Heretic, steps));
    for (game, steps) in moments.chain(Game::ALL.map(|game| (game, 5 * A_SECOND))) {
        let mut arena = Arena::seated(game, 3, CLEAN);
        arena.add_bots();
        arena.run(steps);
        arena.leave(2);
        assert!(arena.run(2 * A_SECOND) > 55, "{game:?} {steps}");
        assert_eq!(arena.stats(Stat::NetPlayers), [2, 2]);
    }
}

#[test]
fn a_seat_that_quits_from_its_menu_tells_the_others() {
    let mut arena = Arena::playing(Game::Doom, 3, CLEAN);
    for peer in [3, HOST_PEER] {
        arena.rig(peer).key("F10", 0);
        arena.run(2);
        arena.rig(peer).pulse(Control::Confirm);
        let stop = Stop::Exited;
        assert_eq!(arena.run_to_failure(1), Failure::Stopped { peer, stop });
        arena.seats.remove(&peer);
        assert!(arena.run(A_SECOND) > 25);
    }
    assert_eq!(arena.healths(), [LinkHealth::Disconnected]);
}

#[test]
fn a_joiner_whose_host_is_lost_in_the_lobby_says_so() {
    let mut arena = Arena::seated(Game::Heretic, 3, CLEAN);
    arena.seats.remove(&3);
    arena.run(A_SECOND);
    arena.seats.remove(&HOST_PEER);
    arena.run(55 * A_SECOND);
    assert_fails(
        &mut arena,
        10,
        2,
        "The host was lost before the match began",
    );
}

#[test]
fn a_map_that_no_netgame_can_start_on_is_named() {
    let mut arena = Arena::seated(Game::Doom, 2, CLEAN);
    let host = Settings {
        warp: Some(Warp { episode: 3, map: 1 }),
        ..hosting(Game::Doom, 2, Rules::Coop)
    };
    arena.seat(HOST_PEER, &host, data(Game::Doom));
    assert_fails(&mut arena, 2, HOST_PEER, "episode 3, map 1");
}

#[test]
fn raw_netgame_arguments_are_refused() {
    for arguments in ["-server", "-privateserver", "-connect host", "-autojoin"] {
        let mut rig = Rig::new(&settings(Game::Doom, E1M1, arguments), data(Game::Doom));
        assert_says(&rig.run_to_stop().to_string(), "config.multiplayer");
    }
}
