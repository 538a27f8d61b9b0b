//! A single player's log gives the same game on another engine, however that engine runs it.

mod ghost;
mod take_over;
mod viewer;

use fastrand::Rng;
use tagfrag_engine::recording::{LogKind, LogPlayer, LogState, PlaybackError, WatchMessage};
use tagfrag_engine::{
    Control, EngineEvent, Game, Input, Launch, LaunchSettings, Machine, RunFlags, Warp,
};
use tagfrag_headless::HeadlessModule;

use super::test_game::{E1M1, SECOND, TestGame, data, engine, settings};

pub fn new_machine(settings: &LaunchSettings, from_save: bool) -> Machine<HeadlessModule> {
    let mut launch = Launch::new(settings, data(settings.game)).unwrap();
    if from_save {
        launch.continue_from_log();
    }
    engine(settings.game).start(launch).unwrap()
}

/// Gives a watcher the part of a log from `offset` on.
pub fn deliver(watcher: &mut TestGame, log: &[u8], offset: usize, state: LogState) {
    let (log, offset) = (&log[offset..], offset as u32);
    let message = WatchMessage { offset, state, log };
    watcher.0.viewer().unwrap().receive(&message.encode());
}

/// The number of tics, and the state's checksum.
pub fn state(machine: &mut Machine<HeadlessModule>) -> (i32, u32) {
    (
        machine.game_tics().unwrap(),
        machine.match_checksum().unwrap(),
    )
}

/// Runs a whole log without drawing, and returns its events.
fn replay(
    machine: &mut Machine<HeadlessModule>,
    log: &[u8],
) -> Result<Vec<EngineEvent>, PlaybackError> {
    let (mut player, mut events) = (LogPlayer::new(LogKind::Solo), Vec::new());
    while player.run(machine, log, u32::MAX, false)? > 0 {
        events.extend(std::iter::from_fn(|| machine.next_event().unwrap()));
    }
    Ok(events)
}

impl TestGame {
    /// Plays with every control but those that could quit, and with the mouse, pauses and hidden saves.
    fn play_wildly(&mut self, random: &mut Rng, tics: usize) {
        use Control::*;
        for tic in 0..tics {
            if tic % 7 == 0 {
                for (control, one_in) in [
                    (Forward, 1),
                    (StrafeLeft, 5),
                    (TurnLeft, 6),
                    (Fire, 2),
                    (Run, 2),
                    (Use, 3),
                ] {
                    self.hold(control, random.u8(..one_in) == 0 && random.u8(..8) > 0);
                }
            }
            let rare = [Automap, Jump, InventoryRight, UseItem, NextWeapon];
            if let Some(&control) = rare.get(random.usize(..400)) {
                self.pulse(control);
            }
            if tic % 300 > 250 {
                self.0.apply(Input::Turn(random.i16(-200..200)));
            }
            // The menu is open for longer than a replay draws it.
            if matches!(tic % 900, 700 | 760) {
                self.pulse(Menu);
            }
            self.0.apply(Input::Paused(tic % 500 == 499));
            if tic % 400 == 0 {
                self.0.snapshot().unwrap();
            }
            self.run(1);
        }
        self.0.apply(Input::Paused(false));
        Control::ALL
            .iter()
            .for_each(|&control| self.hold(control, false));
    }

    /// Checks that this game's log gives this game, and returns the replay's flags.
    #[track_caller]
    fn assert_replays(
        &mut self,
        settings: &LaunchSettings,
        from_save: bool,
    ) -> (RunFlags, Vec<u8>) {
        let (log, mut machine) = (self.0.take_log(), new_machine(settings, from_save));
        replay(&mut machine, &log).unwrap();
        assert_eq!(
            state(&mut machine),
            state(self.0.machine()),
            "{:?}",
            settings.game
        );
        (machine.run_flags().unwrap(), log)
    }
}

#[test]
fn wild_play_with_sound_and_pictures_replays_without_them_in_every_game() {
    for game in Game::ALL {
        let map = if game == Game::Doom { 9 } else { 1 };
        let settings = settings(game, Some(Warp { episode: 1, map }), "");
        let (mut player, mut events) = (TestGame::new(&settings, data(game)), Vec::new());
        let mut random = Rng::with_seed(game as u64);
        player.0.apply(Input::Music(true));
        for _ in 0..4 {
            player.play_wildly(&mut random, 900);
            events.extend(std::iter::from_fn(|| player.0.next_event().unwrap()));
        }
        let levels = events
            .iter()
            .filter(|it| matches!(it, EngineEvent::LevelStarted { .. }));
        assert!(levels.count() > 1, "{game:?} {events:?}");
        let (flags, _) = player.assert_replays(&settings, false);
        assert!(!flags.has_cheated, "{game:?}");
    }
}

#[test]
fn a_log_brings_the_save_that_was_loaded_and_only_the_start_of_the_others() {
    for game in Game::ALL {
        let mut earlier = TestGame::ready(game);
        earlier.press(Control::Forward);
        let save = earlier.0.snapshot().unwrap().unwrap().unwrap();

        let title = settings(game, None, "");
        let with_slots = || {
            TestGame::launch(&title, data(game), |it| {
                (1..=6).for_each(|slot| it.fill_slot(slot, &save))
            })
        };
        let mut player = with_slots();
        player.run(SECOND);
        player.load(2);
        player.play_wildly(&mut Rng::with_seed(2), 200);
        let (flags, log) = player.assert_replays(&title, false);
        assert!(flags.has_loaded_save, "{game:?}");
        let most = save.to_bundle().len() + 6 * 2048 + 6000;
        assert!(log.len() < most, "{game:?} {}", log.len());

        let warp = settings(game, E1M1, "");
        let mut player = TestGame::launch(&warp, data(game), |it| it.continue_from(&save));
        player.play_wildly(&mut Rng::with_seed(3), 200);
        assert!(
            player.assert_replays(&warp, true).0.has_loaded_save,
            "{game:?}"
        );
    }
}

#[test]
fn a_replay_knows_of_a_cheat_in_every_game() {
    for (game, word) in [
        (Game::Doom, "iddqd"),
        (Game::Heretic, "quicken"),
        (Game::Hexen, "satan"),
        (Game::Strife, "omnipotent"),
    ] {
        let mut player = TestGame::ready(game);
        player.type_word(word);
        let (flags, _) = player.assert_replays(&settings(game, E1M1, ""), false);
        assert!(flags.has_cheated && !flags.has_loaded_save, "{game:?}");
    }
}

#[test]
fn a_log_of_another_game_is_out_of_sync_within_five_seconds_and_a_cut_one_plays() {
    let mut player = TestGame::ready(Game::Doom);
    player.play_wildly(&mut Rng::with_seed(4), 300);
    let (log, mut settings) = (player.0.take_log(), settings(Game::Doom, E1M1, ""));
    let mut machine = new_machine(&settings, false);
    replay(&mut machine, &log[..log.len() / 2]).unwrap();
    assert!((SECOND as i32..335).contains(&state(&mut machine).0));
    settings.skill = 4;
    let outcome = replay(&mut new_machine(&settings, false), &log);
    assert_eq!(outcome, Err(PlaybackError::OutOfSync(175)));
}
