//! Every prop of the component: its path, its kind and its default.

use super::{Kind, Value};
use crate::stats::PLAYER_CLASSES;
use crate::{Control, Game, Stat, StatKind};

const GAMES: &[&str] = &["doom", "heretic", "hexen", "strife"];
const TEXTS: Kind = Kind::List(',');

macro_rules! table {
    ($(#[$doc:meta])* $table:ident { $($prop:ident $name:literal $kind:expr, $default:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $table {
            $(#[doc = concat!("`", $name, "`")] $prop,)*
        }

        impl $table {
            const ALL: &[Self] = &[$(Self::$prop,)*];

            fn row(self) -> (&'static str, Kind, &'static str) {
                const ROWS: &[(&str, Kind, &str)] = &[$(($name, $kind, $default),)*];
                ROWS[self as usize]
            }
        }

        impl From<$table> for Prop {
            fn from(prop: $table) -> Self {
                Self::$table(prop)
            }
        }
    };
}

table! {
    /// A prop under `config`.
    Config {
        Game "game" Kind::Choice(GAMES), "doom";
        AutoStart "autoStart" Kind::Bool, "false";
        PlayLabel "playLabel" Kind::Text, "Click to play";
        Sound "sound" Kind::Bool, "true";
        Music "music" Kind::Bool, "false";
        Volume "volume" Kind::Int(0, 100), "100";
        Muted "muted" Kind::Bool, "false";
        Iwad "iwad" Kind::Text, "";
        Pwads "pwads" TEXTS, "";
        Skill "skill" Kind::Int(1, 5), "3";
        Warp "warp" Kind::Bool, "true";
        Episode "episode" Kind::Int(1, 6), "1";
        Map "map" Kind::Int(1, 99), "1";
        PlayerClass "playerClass" Kind::Choice(&PLAYER_CLASSES), "fighter";
        Keyboard "keyboard" Kind::Bool, "true";
        Mouse "mouse" Kind::Bool, "false";
        Touch "touch" Kind::Auto, "auto";
        Gamepad "gamepad" Kind::Bool, "true";
        Pixelated "pixelated" Kind::Bool, "true";
        ShowHud "showHud" Kind::Bool, "true";
        ExtraArgs "extraArgs" Kind::List(' '), "";
        Player "player" Kind::Text, "";
        PublishTelemetry "publishTelemetry" Kind::Bool, "true";
        StatsIntervalMs "statsIntervalMs" Kind::Int(29, 5000), "250";
        PersistSaves "persistSaves" Kind::Bool, "true";
        Resume "resume" Kind::Bool, "false";
        Multiplayer "multiplayer" Kind::Choice(&["off", "host", "join"]), "off";
        Arena "arena" Kind::Text, "default";
        Players "players" Kind::Int(2, 8), "2";
        Deathmatch "deathmatch" Kind::Choice(&["deathmatch", "coop", "altdeath"]), "deathmatch";
        RelayUrl "relayUrl" Kind::Text, "";
    }
}

table! {
    /// A prop under `state`.
    State {
        Paused "paused" Kind::Bool, "false";
        Running "running" Kind::Bool, "false";
    }
}

table! {
    /// A prop under `output` that is not one of the engine's stats.
    Output {
        State "state" Kind::Text, "idle";
        Message "message" Kind::Text, "";
        Player "player" Kind::Text, "";
        Connection "connection" Kind::Text, "offline";
        NetStatus "netStatus" Kind::Text, "";
        PausedBy "pausedBy" TEXTS, "";
        NetError "netError" Kind::Text, "";
        SavedSlots "savedSlots" Kind::Int(0, 6), "0";
        SaveOwner "saveOwner" Kind::Text, "";
        LastSaveSlot "lastSaveSlot" Kind::Int(0, 6), "0";
        LastSaveDescription "lastSaveDescription" Kind::Text, "";
        Iwad "iwad" Kind::Text, "";
        WadError "wadError" Kind::Text, "";
        AvailableWads "availableWads" TEXTS, "";
    }
}

/// One of the component's props.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prop {
    /// `config.*`
    Config(Config),
    /// A boolean under `data.controls`.
    Control(Control),
    /// `data.controls.weapon`
    Weapon,
    /// `state.*`
    State(State),
    /// `output.*`
    Output(Output),
    /// A stat under `output`.
    Stat(Stat),
}

impl Prop {
    /// Every prop.
    pub fn all() -> impl Iterator<Item = Self> {
        // The pause is `state.paused`, not an output.
        let stats = Stat::ALL.iter().filter(|&&stat| stat != Stat::Paused);
        (Config::ALL.iter().copied().map(Self::Config))
            .chain(Control::ALL.iter().copied().map(Self::Control))
            .chain([Self::Weapon])
            .chain(State::ALL.iter().copied().map(Self::State))
            .chain(Output::ALL.iter().copied().map(Self::Output))
            .chain(stats.copied().map(Self::Stat))
    }

    /// The prop at a path such as `config.skill`.
    pub fn at(path: &str) -> Option<Self> {
        let wanted = path.rsplit_once('.')?;
        Self::all().find(|prop| (prop.group(), prop.name()) == wanted)
    }

    /// Its path.
    pub fn path(self) -> String {
        [self.group(), self.name()].join(".")
    }

    /// Its path without its name.
    pub fn group(self) -> &'static str {
        match self {
            Self::Config(_) => "config",
            Self::Control(_) | Self::Weapon => "data.controls",
            Self::State(_) => "state",
            Self::Output(_) | Self::Stat(_) => "output",
        }
    }

    /// The last part of its path.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// The attribute that sets it, if it has one.
    pub fn attribute(self) -> Option<String> {
        let mut attribute = String::new();
        for letter in self.name().chars() {
            attribute.extend(letter.is_ascii_uppercase().then_some('-'));
            attribute.push(letter.to_ascii_lowercase());
        }
        matches!(self, Self::Config(_)).then_some(attribute)
    }

    /// The values that it takes.
    pub fn kind(self) -> Kind {
        self.row().1
    }

    /// Its value until something sets it.
    pub fn default(self) -> Value {
        let (_, kind, text) = self.row();
        kind.accept(&text.into()).unwrap_or_else(|| text.into())
    }

    /// Whether only the component sets it.
    pub fn is_output(self) -> bool {
        matches!(self, Self::Output(_) | Self::Stat(_))
    }

    /// What a binding gives it while its source is bad or the gateway is away.
    pub fn fail_safe(self) -> Option<Value> {
        match self {
            Self::Control(_) => Some(Value::Bool(false)),
            Self::State(State::Paused) => Some(Value::Bool(true)),
            _ => None,
        }
    }

    /// Whether a change needs another engine, other data or another match.
    pub fn restarts(self) -> bool {
        use Config::*;
        matches!(
            self,
            Self::Config(
                Game | Iwad | Pwads | Multiplayer | Arena | Players | Deathmatch | RelayUrl
            )
        )
    }

    /// Its kind, narrowed to what one game has.
    pub(super) fn kind_in(self, game: Game) -> Kind {
        match self {
            Self::Weapon => Kind::Int(0, game.info().weapons.into()),
            _ => self.kind(),
        }
    }

    fn row(self) -> (&'static str, Kind, &'static str) {
        match self {
            Self::Config(prop) => prop.row(),
            Self::State(prop) => prop.row(),
            Self::Output(prop) => prop.row(),
            Self::Control(control) => (control.name(), Kind::Bool, "false"),
            Self::Weapon => ("weapon", Kind::Int(0, 8), "0"),
            Self::Stat(stat) => match stat.kind() {
                StatKind::Integer => (stat.name(), Kind::Int(i32::MIN, i32::MAX), "0"),
                StatKind::Boolean => (stat.name(), Kind::Bool, "false"),
                StatKind::Name(_) => (stat.name(), Kind::Text, ""),
            },
        }
    }
}

impl Stat {
    /// One of its numbers as a value.
    pub fn value(self, number: i32) -> Value {
        match self.kind() {
            StatKind::Integer => Value::Int(number),
            StatKind::Boolean => Value::Bool(number != 0),
            StatKind::Name(names) => names.get(number as usize).copied().unwrap_or("").into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_prop_is_found_at_its_path_and_has_a_valid_default() {
        for prop in Prop::all() {
            assert_eq!(Prop::at(&prop.path()), Some(prop));
            assert_eq!(prop.kind().accept(&prop.default()), Some(prop.default()));
        }
        assert_eq!(GAMES, Game::ALL.map(|game| game.info().id));
        let attribute = Prop::from(Config::StatsIntervalMs).attribute();
        assert_eq!(attribute.as_deref(), Some("stats-interval-ms"));
    }
}
