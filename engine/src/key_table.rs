//! Turns what tags and keyboards hold into the engine's key events.
//!
//! A key is down while anything holds it. The engine looks at its keys once a tic, so a release that
//! follows its press within one tic is put off until the next: the shortest pulse still counts.

use std::collections::VecDeque;

use crate::controls::is_sustained;
use crate::keys::{Key, PhysicalKey};
use crate::{Control, Device};

/// The most presses that one tic takes; later ones are dropped. With their releases, and those of
/// keys that were already down, they fit the engine's queue of 64 events.
const MAX_PRESSES_PER_TIC: usize = 20;

/// What holds a key down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Control(Control),
    Keyboard(PhysicalKey),
    /// A device's button, and what that meant when it was pressed.
    Button(Device, Control, Control),
}

impl Holder {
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
    holders: Vec<Holder>,
    /// The keys that are down once the engine has taken `events`.
    down: Vec<Key>,
    events: VecDeque<KeyEvent>,
    /// The keys whose press the engine has taken in this tic.
    pressed_this_tic: Vec<Key>,
    suspended: bool,
    /// How far a mouse or a finger has turned the player since the last tic.
    turn: i32,
}

impl KeyTable {
    pub fn hold(&mut self, holder: Holder, typed: u8) {
        let already_held = self.is_held(holder.key());
        if !self.holders.contains(&holder) {
            self.holders.push(holder);
        }
        if !already_held {
            self.press(holder.key(), typed);
        }
    }

    pub fn release(&mut self, released: impl Fn(Holder) -> bool) {
        self.holders.retain(|&holder| !released(holder));
    }

    /// Presses a key that nothing holds, so that it comes up again a tic later.
    pub fn tap(&mut self, key: Key) {
        self.press(key, 0);
    }

    /// Presses and releases a key that types `letter`, whatever holds that key.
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

    /// While suspended, presses are dropped, so nothing that was done during a pause happens after it.
    pub fn suspend(&mut self, suspended: bool) {
        self.suspended = suspended;
        if suspended {
            self.events.clear();
            self.turn = 0;
        }
    }

    /// The held keys that act for as long as they are down, unless their press is still on its way.
    pub fn sustained(&self) -> Vec<Key> {
        let on_its_way = |key| self.events.iter().any(|event| event.key == key);
        let held = self.holders.iter().map(|holder| holder.key());
        held.filter(|&key| is_sustained(key) && !on_its_way(key))
            .collect()
    }

    /// The next event of this tic. `None` ends the tic.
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
        self.holders.iter().any(|holder| holder.key() == key)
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

    /// `+w` and `-w` are the Forward tag, `+W` and `-W` its key, and the same for `e`. `P` and `R`
    /// pause and resume, and `|` is a tic. The result has each tic's events.
    fn run(script: &str) -> String {
        let (mut table, mut seen) = (KeyTable::default(), Vec::new());
        for word in script.split(' ') {
            let holder = match &word[1..] {
                "w" => Holder::Control(Control::Forward),
                "e" => Holder::Control(Control::Use),
                "E" => Holder::Keyboard(PhysicalKey::from_code("KeyE").unwrap()),
                _ => Holder::Keyboard(PhysicalKey::from_code("KeyW").unwrap()),
            };
            match &word[..1] {
                "+" => table.hold(holder, 0),
                "-" => table.release(|held| held == holder),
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
