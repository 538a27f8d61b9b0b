//! What a seat reports of its link, and how a match recovers.

use tagfrag_engine::LinkHealth::{Disconnected, Healthy, Lobby, Starved};
use tagfrag_engine::{Control, Game, HOST_PEER, Stat};

use super::arena::Arena;
use super::wire::{CLEAN, Quality};
use crate::headless::rig::A_SECOND;

/// The steps from a press of fire to the shot.
fn input_delay(arena: &mut Arena, peer: u32) -> usize {
    let ammo = arena.rig(peer).stat(Stat::Ammo);
    arena.rig(peer).pulse(Control::Fire);
    let fired = |_: &usize| {
        arena.run(1);
        arena.rig(peer).stat(Stat::Ammo) < ammo
    };
    (0..A_SECOND).find(fired).expect("no shot")
}

#[test]
fn a_clean_link_is_never_starved_and_draws_every_tic() {
    for game in Game::ALL {
        let mut arena = Arena::seated(game, 3, CLEAN);
        for _ in 0..8 * A_SECOND {
            arena.run(1);
            let healths = arena.healths();
            let is_well = |health| [Lobby, Healthy].contains(health);
            assert!(healths.iter().all(is_well), "{game:?} {healths:?}");
        }
        for _ in 0..3 * A_SECOND {
            assert_eq!(arena.run(1), 1, "{game:?}");
            let mut seats = arena.seats.values();
            assert!(seats.all(|seat| seat.output.picture.is_some()), "{game:?}");
        }
    }
}

#[test]
fn after_a_cut_of_twenty_seconds_the_pace_and_the_input_delay_are_as_before() {
    let mut arena = Arena::playing(Game::Heretic, 3, CLEAN);
    arena.run(3 * A_SECOND);
    let before = [1, 2, 3].map(|peer| input_delay(&mut arena, peer));

    arena.wire.cut = Some(2);
    arena.run(A_SECOND);
    assert_eq!(arena.healths(), [Starved; 3]);
    assert!(arena.rig(HOST_PEER).0.net().silent.is_empty());
    assert_eq!(arena.run(19 * A_SECOND), 0);
    let silent = [1, 2, 3].map(|peer| arena.rig(peer).0.net().silent);
    assert_eq!(silent, [vec![2], vec![HOST_PEER], vec![]]);

    arena.wire.cut = None;
    arena.run_until(3, |arena| arena.healths() == [Healthy; 3]);
    assert!(arena.rig(HOST_PEER).0.net().silent.is_empty());
    arena.run(4 * A_SECOND);
    for _ in 0..5 {
        assert_eq!(arena.run(A_SECOND), 35);
    }
    let after = [1, 2, 3].map(|peer| input_delay(&mut arena, peer));
    let worst = |delays: [usize; 3]| delays.into_iter().max().unwrap();
    assert!(worst(after) <= worst(before) + 1, "{before:?} {after:?}");
}

#[test]
fn a_seat_whose_clock_runs_fast_does_not_get_ahead() {
    let mut arena = Arena::playing(Game::Heretic, 2, CLEAN);
    let before = input_delay(&mut arena, 2);
    for _ in 0..15 {
        arena.rig(2).run(1);
        arena.run(A_SECOND);
    }
    let after = input_delay(&mut arena, 2);
    assert!(after <= before + 2, "{before} {after}");
}

#[test]
fn a_link_too_slow_for_the_game_is_starved_until_it_is_faster() {
    let mut arena = Arena::playing(Game::Heretic, 2, CLEAN);
    arena.wire.quality.delay_ms = 600;
    arena.run_until(3, |arena| arena.healths() == [Starved; 2]);
    for _ in 0..5 * A_SECOND {
        arena.run(1);
        assert_eq!(arena.healths(), [Starved; 2]);
    }
    arena.wire.quality = CLEAN;
    arena.run_until(3, |arena| arena.healths() == [Healthy; 2]);
}

#[test]
fn a_joiner_gives_its_host_up_only_after_the_gateway_would_have() {
    let mut arena = Arena::playing(Game::Heretic, 2, CLEAN);
    arena.seats.remove(&HOST_PEER);
    arena.run(55 * A_SECOND);
    assert_eq!(arena.healths(), [Starved]);
    arena.run_until(10, |arena| arena.healths() == [Disconnected]);
}

#[test]
fn the_round_trip_follows_the_wire() {
    let mut arena = Arena::seated(
        Game::Heretic,
        2,
        Quality {
            delay_ms: 0,
            ..CLEAN
        },
    );
    assert_eq!(arena.stats(Stat::RttMs), [0, 0]);
    arena.run(A_SECOND);
    assert_eq!(arena.stats(Stat::RttMs), [1, 1]);
    arena.wire.quality.delay_ms = 40;
    arena.run(6 * A_SECOND);
    assert_eq!(arena.stats(Stat::RttMs), [80, 80]);
}
