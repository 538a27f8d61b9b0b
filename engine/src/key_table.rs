//! Turns the state of tags, keyboards and other devices into the engine's key events.
//!
//! A key is down while any source holds it. The engine samples its keys once per tic, so a release
//! in the same tic as its press is deferred to the next tic. The shortest pulse therefore counts.

use std::collections::VecDeque;

use crate::controls::is_sustained;
use crate::keys::{Key, PhysicalKey};
use crate::{Control, InputDevice};

/// The maximum number of presses per tic; further presses are dropped. These presses, their
/// releases and the releases of keys that were already down fit the engine's queue of 64 events.
const MAX_PRESSES_PER_TIC: usize = 20;

/// A source that holds a key down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeySource {
    Control(Control),
    Keyboard(PhysicalKey),
    /// A device's button, and the control that the button mapped to when it was pressed.
    Button(InputDevice, Control, Control),
}

impl KeySource {
    fn key(self) -> Key {
        match self {
            Self::Control(control) | Self::Button(_, _, control) => control.key(),
            Self::Keyboard(physical) => physical.key,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KeyEvent {
    pub key: Key,
    pub down: bool,
    /// The ASCII character that a press typed, or 0.
    pub typed: u8,
}

#[derive(Debug, Default)]
pub(crate) struct KeyTable {
    sources: Vec<KeySource>,
    /// The keys that will be down once the engine has consumed `events`.
    down: Vec<Key>,
    events: VecDeque<KeyEvent>,
    /// The keys whose press the engine has consumed in this tic.
    pressed_this_tic: Vec<Key>,
    suspended: bool,
    /// How far a mouse or a finger has turned the player since the last tic.
    turn: i32,
}

impl KeyTable {
    pub fn hold(&mut self, source: KeySource, typed: u8) {
        let already_held = self.is_held(source.key());
        if !self.sources.contains(&source) {
            self.sources.push(source);
        }
        if !already_held {
            self.press(source.key(), typed);
        }
    }

    pub fn release(&mut self, released: impl Fn(KeySource) -> bool) {
        self.sources.retain(|&source| !released(source));
    }

    /// Presses a key without holding it, so that it is released one tic later.
    pub fn tap(&mut self, key: Key) {
        self.press(key, 0);
    }

    /// Presses and releases the key that types `letter`, even if a source already holds that key.
    pub fn type_letter(&mut self, letter: u8) {
        self.press(letter.to_ascii_lowercase(), letter);
    }

    pub fn add_turn(&mut self, counts: i32) {
        if !self.suspended {
            self.turn = self.turn.saturating_add(counts);
        }
    }

    pub fn take_turn(&mut self) -> i32 {
        std::mem::take(&mut self.turn)
    }

    /// Drops presses while `suspended` is true, so that input during a pause has no effect
    /// afterwards.
    pub fn suspend(&mut self, suspended: bool) {
        self.suspended = suspended;
        if suspended {
            self.events.clear();
            self.turn = 0;
        }
    }

    /// Drops the presses that no engine has taken. Keys that are still held are pressed again.
    pub fn forget_presses(&mut self) {
        (self.events, self.down, self.turn) = Default::default();
    }

    /// Notes a key that another player has left down, so that it is released.
    pub fn note_down(&mut self, key: Key) {
        self.down.push(key);
    }

    /// The held keys of sustained controls, except those whose press is still queued.
    pub fn sustained(&self) -> Vec<Key> {
        let is_queued = |key| self.events.iter().any(|event| event.key == key);
        let held = self.sources.iter().map(|source| source.key());
        held.filter(|&key| is_sustained(key) && !is_queued(key))
            .collect()
    }

    /// Returns the next key event of this tic, or `None` when the tic has no more.
    pub fn poll(&mut self) -> Option<KeyEvent> {
        if let Some(event) = self.events.pop_front() {
            if event.down {
                self.pressed_this_tic.push(event.key);
            }
            return Some(event);
        }

        let is_due = |&key: &Key| !self.is_held(key) && !self.pressed_this_tic.contains(&key);
        let Some(index) = self.down.iter().position(is_due) else {
            self.pressed_this_tic.clear();
            return None;
        };
        Some(up(self.down.remove(index)))
    }

    fn is_held(&self, key: Key) -> bool {
        self.sources.iter().any(|source| source.key() == key)
    }

    fn press(&mut self, key: Key, typed: u8) {
        let waiting = self.events.iter().filter(|event| event.down).count();
        if self.suspended || waiting >= MAX_PRESSES_PER_TIC {
            return;
        }
        if self.down.contains(&key) {
            self.events.push_back(up(key));
        } else {
            self.down.push(key);
        }
        let down = true;
        self.events.push_back(KeyEvent { key, down, typed });
    }
}

fn up(key: Key) -> KeyEvent {
    KeyEvent {
        key,
        down: false,
        typed: 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a script and returns each tic's key events. `+w` and `-w` set and clear the Forward
    /// tag, `+W` and `-W` press and release its key, and `e` and `E` do the same for Use. `P`
    /// pauses, `R` resumes and `|` runs a tic.
    fn run(script: &str) -> String {
        let (mut table, mut seen) = (KeyTable::default(), Vec::new());
        for word in script.split(' ') {
            let source = match &word[1..] {
                "w" => KeySource::Control(Control::Forward),
                "e" => KeySource::Control(Control::Use),
                "E" => KeySource::Keyboard(PhysicalKey::from_code("KeyE").unwrap()),
                _ => KeySource::Keyboard(PhysicalKey::from_code("KeyW").unwrap()),
            };
            match &word[..1] {
                "+" => table.hold(source, 0),
                "-" => table.release(|held| held == source),
                "|" => {
                    while let Some(KeyEvent { key, down, .. }) = table.poll() {
                        seen.push(format!("{}{}", if down { '+' } else { '-' }, key as char));
                    }
                    seen.push("|".into());
                }
                pause => table.suspend(pause == "P"),
            }
        }
        seen.join(" ")
    }

    #[test]
    fn levels_become_presses() {
        for (script, expected) in [
            ("+w | | -w |", "+w | | -w |"),
            ("+w +w | +w |", "+w | |"),
            // A pulse inside one tic is down for that tic.
            ("+w -w | | |", "+w | -w | |"),
            // Every press arrives, in order.
            ("+W -W +E -E +E -E | |", "+w +e -e +e | -w -e |"),
            // A key is down while either source holds it.
            ("+w +W | -W | -w |", "+w | | -w |"),
            // A pause drops presses and keeps releases.
            ("+w -w P R |", "-w |"),
            ("+e | P -e +w -w R |", "+e | -e |"),
        ] {
            assert_eq!(run(script), expected, "{script}");
        }
    }

    #[test]
    fn a_chattering_tag_leaves_no_backlog() {
        let seen = run(&format!("{}| | |", "+w -w ".repeat(1000)));
        assert_eq!(seen.matches("+w").count(), MAX_PRESSES_PER_TIC);
        assert!(seen.ends_with("+w | -w | |"), "{seen}");
    }
}
