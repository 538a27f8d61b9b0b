use super::*;
use Game::*;

const DOOM: &[u8] = &[109, 2, 1, 3, 0, 0, 0, 0, 0, 1, 0, 0, 0];
const HERETIC: &[u8] = &[2, 1, 3, 1, 0, 0, 0];
const MAGE: &[u8] = &[2, 1, 3, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const STRIFE: &[u8] = &[101, 2, 3, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0];

/// Builds a demo of seven commands, each of which contains the end marker's byte value.
fn demo(header: &[u8], command_bytes: usize) -> Vec<u8> {
    let command = &[25, 0, END_MARKER, 0, 0, 0, 0][..command_bytes];
    [header, &command.repeat(7), &[END_MARKER]].concat()
}

#[test]
fn each_format_has_its_own_stride_and_is_truncated_wherever_it_is_cut() {
    for (game, header, command_bytes, players) in [
        (Doom, DOOM, 4, 1),
        (Doom, HERETIC, 4, 1),
        (Doom, &[111, 2, 1, 3, 0, 0, 0, 0, 0, 1, 0, 0, 0], 5, 1),
        (Doom, &[109, 2, 1, 3, 1, 0, 0, 0, 2, 1, 0, 1, 1], 4, 3),
        (Heretic, HERETIC, 6, 1),
        (Heretic, &[2, 1, 3, 0x33, 1, 0, 0], 7, 2),
        (Hexen, MAGE, 6, 1),
        (Strife, STRIFE, 6, 1),
    ] {
        let bytes = demo(header, command_bytes);
        for footer in [&b""[..], b"PWAD and a port's notes"] {
            let read = Demo::read(&[&bytes, footer].concat(), game, false).unwrap();
            let found = (read.header.map, read.header.players, read.tics);
            assert_eq!(found, (3, players, 7 / u32::from(players)), "{header:?}");
        }
        for length in 1..bytes.len() {
            let cut = Demo::read(&bytes[..length], game, false);
            // A cut just after that byte can leave a valid demo with another command size.
            let is_ambiguous = bytes[length - 1] == END_MARKER && cut.is_err();
            assert!(is_ambiguous || matches!(cut, Err(DemoError::Truncated(_))));
        }
    }
}

#[test]
fn hexens_demo_version_has_a_shorter_header() {
    let read = Demo::read(&demo(&MAGE[..11], 6), Hexen, true);
    assert_eq!(read.map(|demo| demo.tics), Ok(7));
}

#[test]
fn the_error_says_why_a_demo_cannot_be_played() {
    let other = |demo, data| DemoError::OtherGame { demo, data };
    let boom = DemoError::OtherPort("Boom, MBF or PrBoom");
    for (bytes, game, error) in [
        (vec![], Doom, DemoError::Empty),
        ([DOOM, &[END_MARKER]].concat(), Doom, DemoError::Empty),
        (demo(DOOM, 4), Heretic, other(Doom, Heretic)),
        (demo(DOOM, 4), Strife, other(Doom, Strife)),
        (demo(STRIFE, 6), Doom, other(Strife, Doom)),
        (demo(MAGE, 6), Heretic, other(Hexen, Heretic)),
        (demo(HERETIC, 6), Hexen, other(Heretic, Hexen)),
        (b"\xca\x1dBoom\xe6".into(), Doom, boom),
        (b"just some words".into(), Doom, DemoError::NotADemo(Doom)),
        (vec![0; 99], Doom, DemoError::NotADemo(Doom)),
    ] {
        assert_eq!(Demo::read(&bytes, game, false), Err(error), "{bytes:?}");
    }
}

/// No free map has a revenant at hand, so this checks the rule that keeps their missiles in sync.
#[test]
fn a_written_doom_demo_keeps_each_tics_number_modulo_four() {
    use crate::hosted::TicCommand;

    let start = DemoStart {
        map: crate::wad::MapName::parse("MAP07").unwrap(),
        skill: 3,
        class: 0,
        earlier_tics: 102,
        has_four_slots: false,
    };
    let (mut writer, mut engine_tics) = (DemoWriter::new(Game::Doom, start), 102);
    for stopped in 0..9 {
        (0..stopped).for_each(|_| writer.add_stopped_tic(1));
        // The pause has to wait for a tic with no buttons.
        writer.add_level_tic(TicCommand::new(25, 0, 1).with_buttons(true, false));
        writer.add_level_tic(TicCommand::new(25, 0, 1));
        engine_tics += stopped + 2;
        assert_eq!(writer.tics() % 4, engine_tics % 4);
    }
    let tics = writer.tics();
    let demo = Demo::read(&writer.finish(), Game::Doom, false).unwrap();
    assert_eq!((demo.tics, demo.header.map), (tics, 7));
}
