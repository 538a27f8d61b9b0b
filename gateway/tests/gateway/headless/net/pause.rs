//! The pause that any seat can hold for all.

use tagfrag_engine::{Control, Game, HOST_PEER, LinkHealth, Stat, Tic};

use super::arena::Arena;
use super::wire::{CLEAN, LOSSY};
use crate::headless::rig::A_SECOND;

/// Checks that every seat comes to rest at one tic, stays there, and knows who holds.
#[track_caller]
fn assert_frozen(arena: &mut Arena, holders: &[u32], seconds: usize) {
    // The engine asks for a lost last command only after a second, and that may be lost too.
    arena.run(4 * A_SECOND);
    let tic = arena.tics();
    for _ in 0..seconds * A_SECOND {
        arena.run(1);
        for (&peer, seat) in &arena.seats {
            assert_eq!((seat.tics, seat.output), (tic, Tic::default()), "{peer}");
            let mut report = seat.rig.0.net();
            report.others_pausing.sort_unstable();
            let others = holders.iter().copied().filter(|&holder| holder != peer);
            assert_eq!(report.others_pausing, Vec::from_iter(others), "{peer}");
            assert_eq!(report.health, LinkHealth::Healthy);
            assert!(!seat.rig.0.is_paused());
        }
    }
    assert!(!arena.stats(Stat::Paused).contains(&0));
}

#[track_caller]
fn assert_resumes(arena: &mut Arena) {
    arena.play(2 * A_SECOND);
    assert!(!arena.stats(Stat::Paused).contains(&1));
}

#[test]
fn any_seat_freezes_all_at_one_tic_in_each_game() {
    for game in Game::ALL {
        let mut arena = Arena::playing(game, 3, CLEAN);
        arena.add_bots();
        for holder in [HOST_PEER, 3] {
            let before = arena.tics();
            arena.pause(holder, true);
            assert_frozen(&mut arena, &[holder], 1);
            assert!(arena.tics() - before <= 4, "{game:?}");
            arena.pause(holder, false);
            assert_resumes(&mut arena);
        }
    }
}

#[test]
fn two_holds_from_the_same_tic_last_until_both_end_even_under_loss() {
    for quality in [CLEAN, LOSSY] {
        let mut arena = Arena::playing(Game::Heretic, 3, quality);
        arena.add_bots();
        for (holders, first, last) in [([2, 3], 2, 3), ([2, 3], 3, 2), ([1, 2], 1, 2)] {
            holders.iter().for_each(|&peer| arena.pause(peer, true));
            assert_frozen(&mut arena, &holders, 1);
            let tic = arena.tics();
            arena.pause(first, false);
            assert_frozen(&mut arena, &[last], 1);
            assert_eq!(arena.tics(), tic);
            arena.pause(last, false);
            assert_resumes(&mut arena);
        }
    }
}

#[test]
fn a_pause_outlasts_the_engines_timeout_and_its_end_is_not_starvation() {
    let mut arena = Arena::playing(Game::Heretic, 3, CLEAN);
    arena.pause(2, true);
    assert_frozen(&mut arena, &[2], 45);
    arena.pause(2, false);
    let mut tics = 0;
    for _ in 0..5 * A_SECOND {
        tics += arena.run(1);
        assert_eq!(arena.healths(), [LinkHealth::Healthy; 3]);
    }
    assert!((168..=178).contains(&tics), "{tics}");
    assert_eq!(arena.stats(Stat::NetPlayers), [3; 3]);
}

#[test]
fn a_pause_from_before_the_start_lets_the_match_show_itself() {
    for (game, holder) in Game::ALL.into_iter().zip([2, HOST_PEER].repeat(2)) {
        let mut arena = Arena::seated(game, 2, CLEAN);
        arena.pause(holder, true);
        arena.run_until(5, |arena| arena.stats(Stat::InLobby) == [0, 0]);
        assert_frozen(&mut arena, &[holder], 1);
        assert_eq!(arena.stats(Stat::InLevel), [1, 1]);
        assert_eq!(arena.stats(Stat::LevelSeconds), [0, 0]);
        arena.pause(holder, false);
        assert_resumes(&mut arena);
    }
}

#[test]
fn another_seats_hold_shows_the_banner_and_drops_presses() {
    let mut arena = Arena::playing(Game::Heretic, 2, CLEAN);
    let top_rows = |arena: &mut Arena| {
        let output = arena.seats[&2].output;
        arena.rig(2).picture(output)[..320 * 20 * 4].to_vec()
    };
    // Until the fog of its arrival has cleared.
    arena.run(2 * A_SECOND);
    let playing = top_rows(&mut arena);
    arena.pause(HOST_PEER, true);
    arena.run_until(1, |arena| arena.rig(2).stat(Stat::Paused) == 1);
    assert!(top_rows(&mut arena) != playing);

    let ammo = arena.stats(Stat::Ammo);
    arena.rig(2).pulse(Control::Menu);
    arena.rig(2).pulse(Control::Fire);
    arena.pause(HOST_PEER, false);
    arena.run_until(1, |arena| arena.rig(2).stat(Stat::Paused) == 0);
    arena.run(A_SECOND);
    assert!(top_rows(&mut arena) == playing);
    assert_eq!(arena.stats(Stat::Ammo), ammo);
}

#[test]
fn a_holder_that_leaves_or_times_out_takes_its_hold_along() {
    let mut arena = Arena::playing(Game::Heretic, 4, CLEAN);
    arena.pause(4, true);
    assert_frozen(&mut arena, &[4], 1);
    arena.leave(4);
    assert!(arena.run(A_SECOND) > 28);

    arena.pause(3, true);
    arena.run(A_SECOND);
    arena.seats.remove(&3);
    assert_frozen(&mut arena, &[3], 51);
    assert_resumes(&mut arena);
    assert_eq!(arena.stats(Stat::NetPlayers), [2, 2]);
}
