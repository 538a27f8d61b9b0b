//! The controls that a tag can hold, and the key behind each.

use serde::{Deserialize, Serialize};

use crate::keys::{self, Key};

macro_rules! controls {
    ($($control:ident $name:literal $key:expr, $kind:ident;)*) => {
        /// One of the boolean `data.controls`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(into = "u8", try_from = "u8")]
        pub enum Control {
            $(#[doc = concat!("`", $name, "`")] $control,)*
        }

        impl Control {
            /// Every control.
            pub const ALL: &[Self] = &[$(Self::$control,)*];

            /// Its name under `data.controls`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$control => $name,)* }
            }

            pub(crate) fn key(self) -> Key {
                match self { $(Self::$control => $key,)* }
            }

            fn kind(self) -> Kind {
                match self { $(Self::$control => Kind::$kind,)* }
            }
        }
    };
}

#[derive(PartialEq)]
enum Kind {
    /// Acts for as long as it is held.
    Sustained,
    /// Acts once for each press.
    Momentary,
}

controls! {
    Forward "forward" b'w', Sustained;
    Backward "backward" b's', Sustained;
    StrafeLeft "strafeLeft" b'a', Sustained;
    StrafeRight "strafeRight" b'd', Sustained;
    TurnLeft "turnLeft" keys::LEFT, Sustained;
    TurnRight "turnRight" keys::RIGHT, Sustained;
    Fire "fire" b' ', Sustained;
    Use "use" b'e', Sustained;
    Run "run" keys::SHIFT, Sustained;
    Menu "menu" keys::ESCAPE, Momentary;
    Confirm "confirm" keys::ENTER, Momentary;
    MenuUp "menuUp" keys::UP, Momentary;
    MenuDown "menuDown" keys::DOWN, Momentary;
    Back "back" keys::BACKSPACE, Momentary;
    Automap "automap" keys::TAB, Momentary;
    Jump "jump" b'/', Sustained;
    InventoryLeft "inventoryLeft" b'[', Momentary;
    InventoryRight "inventoryRight" b']', Momentary;
    UseItem "useItem" b'r', Momentary;
}

/// Moves the engine's own bindings onto the keys above. Its configuration files give keys as DOS
/// scan codes, and each game ignores the names that it does not have.
pub(crate) const BINDINGS: &str = "\
key_up 17
key_down 31
key_strafeleft 30
key_straferight 32
key_fire 57
key_use 18
key_jump 53
key_invLeft 26
key_invRight 27
key_useartifact 19
key_invUse 19
key_mission 24
";

/// Whether pressing this key again, while it is held, changes nothing.
pub(crate) fn is_sustained(key: Key) -> bool {
    let sustains = |control: &Control| control.key() == key && control.kind() == Kind::Sustained;
    Control::ALL.iter().any(sustains)
}

impl From<Control> for u8 {
    fn from(control: Control) -> Self {
        control as Self
    }
}

impl TryFrom<u8> for Control {
    type Error = &'static str;

    fn try_from(index: u8) -> Result<Self, Self::Error> {
        let control = Self::ALL.get(usize::from(index));
        control.copied().ok_or("no such control")
    }
}
