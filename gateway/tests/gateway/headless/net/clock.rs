//! Netgames whose count of milliseconds wraps.

use tagfrag_engine::{Game, HOST_PEER, LinkHealth, Rules};

use super::arena::{Arena, hosting, joining};
use super::wire::{CLEAN, ROUGH};
use crate::headless::clock::before_the_wraps;
use crate::headless::rig::{A_SECOND, data};

#[test]
fn a_match_plays_through_each_wrap_and_through_a_cut_at_that_moment() {
    for step in before_the_wraps(10) {
        let mut arena = Arena::seated(Game::Heretic, 2, ROUGH);
        for seat in arena.seats.values_mut() {
            seat.rig.0.machine().advance_clock(step);
        }
        assert!(arena.run(9 * A_SECOND) > 0);
        arena.wire.cut = Some(2);
        arena.run(2 * A_SECOND);
        arena.wire.cut = None;
        arena.play(5 * A_SECOND);
        arena.run_until(5, |arena| arena.healths() == [LinkHealth::Healthy; 2]);
    }
}

#[test]
fn a_seat_that_has_waited_for_weeks_floods_nobody_and_still_starts() {
    let game = Game::Heretic;
    let mut arena = Arena::empty(CLEAN);
    arena.seat(2, &joining(game), data(game));
    let joiner = arena.rig(2);
    joiner.0.machine().advance_clock(before_the_wraps(0)[0]);
    joiner.run(2 * A_SECOND);
    joiner.0.take_packets();
    joiner.run(5 * A_SECOND);
    let packets = joiner.0.take_packets().into_iter();
    let calls = packets.filter(|(_, payload)| !payload.starts_with(b"TF"));
    assert!((4..=6).contains(&calls.count()));

    let host = hosting(game, 2, Rules::Deathmatch);
    arena.seat(HOST_PEER, &host, data(game));
    let machine = arena.rig(HOST_PEER).0.machine();
    machine.advance_clock(before_the_wraps(0)[0]);
    arena.play(2 * A_SECOND);
}
