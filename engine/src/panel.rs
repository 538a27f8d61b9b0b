//! Touch screens, gamepads and mice: devices with fewer buttons than there are controls.

use serde::{Deserialize, Serialize};

use crate::Control;

/// Something besides tags and the keyboard that holds controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are the definitions")]
pub enum Device {
    Touch,
    Gamepad,
    Mouse,
}

/// What the keys go to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// The player, or a screen that any key leaves.
    #[default]
    Play,
    /// A menu, a dialogue or a prompt.
    Menu,
    /// The name of a save.
    Naming,
}

impl Mode {
    /// From `tf_mode`.
    pub(crate) fn numbered(number: i32) -> Self {
        match number {
            0 => Self::Play,
            1 => Self::Menu,
            _ => Self::Naming,
        }
    }

    /// What a device's button does now. The keys for play are letters, which a menu would take for
    /// shortcuts and a name for text.
    pub(crate) fn meaning(self, button: Control) -> Option<Control> {
        use Control::*;
        Some(match button {
            _ if self == Self::Play => button,
            Forward => MenuUp,
            Backward => MenuDown,
            StrafeLeft | TurnLeft => TurnLeft,
            StrafeRight | TurnRight => TurnRight,
            Fire | Use => Confirm,
            Jump => Back,
            Menu | Confirm | MenuUp | MenuDown | Back => button,
            _ => return None,
        })
    }
}
