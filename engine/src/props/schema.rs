//! Every prop of the component: its path, its kind and its default.

use super::{PropKind, Value};
use crate::stats::PLAYER_CLASSES;
use crate::{Control, Game, Stat, StatKind};

const GAMES: &[&str] = &["doom", "heretic", "hexen", "strife"];
const TEXTS: PropKind = PropKind::List(',');

macro_rules! table {
    ($(#[$doc:meta])* $table:ident { $($prop:ident $name:literal $kind:expr, $default:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $table {
            $(#[doc = concat!("`", $name, "`")] $prop,)*
        }

        impl $table {
            const ALL: &[Self] = &[$(Self::$prop,)*];

            fn row(self) -> (&'static str, PropKind, &'static str) {
                const ROWS: &[(&str, PropKind, &str)] = &[$(($name, $kind, $default),)*];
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
        Game "game" PropKind::Choice(GAMES), "doom";
        AutoStart "autoStart" PropKind::Bool, "false";
        PlayLabel "playLabel" PropKind::Text, "Click to play";
        Sound "sound" PropKind::Bool, "true";
        Music "music" PropKind::Bool, "false";
        Volume "volume" PropKind::Int(0, 100), "100";
        Muted "muted" PropKind::Bool, "false";
        Iwad "iwad" PropKind::Text, "";
        Pwads "pwads" TEXTS, "";
        Skill "skill" PropKind::Int(1, 5), "3";
        Warp "warp" PropKind::Bool, "true";
        Episode "episode" PropKind::Int(1, 6), "1";
        Map "map" PropKind::Int(1, 99), "1";
        PlayerClass "playerClass" PropKind::Choice(&PLAYER_CLASSES), "fighter";
        Keyboard "keyboard" PropKind::Bool, "true";
        Mouse "mouse" PropKind::Bool, "false";
        Touch "touch" PropKind::Auto, "auto";
        Gamepad "gamepad" PropKind::Bool, "true";
        Pixelated "pixelated" PropKind::Bool, "true";
        ShowHud "showHud" PropKind::Bool, "true";
        ExtraArgs "extraArgs" PropKind::List(' '), "";
        Player "player" PropKind::Text, "";
        PublishTelemetry "publishTelemetry" PropKind::Bool, "true";
        StatsIntervalMs "statsIntervalMs" PropKind::Int(29, 5000), "250";
        PersistSaves "persistSaves" PropKind::Bool, "true";
        Resume "resume" PropKind::Bool, "false";
        ResumeSlot "resumeSlot" PropKind::Text, "";
        HostTimeoutMs "hostTimeoutMs" PropKind::Int(0, 3_600_000), "0";
        Multiplayer "multiplayer" PropKind::Choice(&["off", "play", "host", "join"]), "off";
        Arena "arena" PropKind::Text, "default";
        Players "players" PropKind::Int(2, 8), "2";
        Deathmatch "deathmatch" PropKind::Choice(&["deathmatch", "coop", "altdeath"]), "deathmatch";
        Bots "bots" PropKind::Int(0, 7), "0";
        FragLimit "fragLimit" PropKind::Int(0, 999), "0";
        TimeLimit "timeLimit" PropKind::Int(0, 120), "0";
        RelayUrl "relayUrl" PropKind::Text, "";
        Watch "watch" PropKind::Source(&["player:", "arena:", "recording:"]), "";
        Watchable "watchable" PropKind::Bool, "true";
        Record "record" PropKind::Bool, "true";
        Ghost "ghost" PropKind::Source(&["best", "mine", "recording:", "player:"]), "";
    }
}

table! {
    /// A prop under `state`.
    State {
        Paused "paused" PropKind::Bool, "false";
        Hold "hold" PropKind::Text, "";
        Running "running" PropKind::Bool, "false";
        View "view" PropKind::Text, "";
        Speed "speed" PropKind::Int(25, 1600), "100";
        Seek "seek" PropKind::Int(-1, i32::MAX), "-1";
        WantsControls "wantsControls" PropKind::Bool, "false";
    }
}

table! {
    /// A prop under `output` that is not one of the engine's stats.
    Output {
        State "state" PropKind::Text, "idle";
        Message "message" PropKind::Text, "";
        Player "player" PropKind::Text, "";
        Connection "connection" PropKind::Text, "offline";
        NetStatus "netStatus" PropKind::Text, "";
        Desyncs "desyncs" PropKind::Int(0, i32::MAX), "0";
        Transport "transport" PropKind::Text, "";
        PausedBy "pausedBy" TEXTS, "";
        PauseReason "pauseReason" PropKind::Text, "";
        PauseWarning "pauseWarning" PropKind::Text, "";
        NetError "netError" PropKind::Text, "";
        SavedSlots "savedSlots" PropKind::Int(0, 6), "0";
        SaveOwner "saveOwner" PropKind::Text, "";
        LastSaveSlot "lastSaveSlot" PropKind::Int(0, 6), "0";
        LastSaveDescription "lastSaveDescription" PropKind::Text, "";
        Iwad "iwad" PropKind::Text, "";
        WadError "wadError" PropKind::Text, "";
        AvailableWads "availableWads" TEXTS, "";
        Recording "recording" PropKind::Text, "";
        Watchers "watchers" PropKind::Int(0, i32::MAX), "0";
        NextPlayer "nextPlayer" PropKind::Text, "";
        Players "players" TEXTS, "";
        Tic "tic" PropKind::Int(0, i32::MAX), "0";
        Tics "tics" PropKind::Int(0, i32::MAX), "0";
        Live "live" PropKind::Bool, "false";
        Seeking "seeking" PropKind::Bool, "false";
        Ghost "ghost" PropKind::Text, "";
        GhostGapMs "ghostGapMs" PropKind::Int(i32::MIN, i32::MAX), "0";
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

    /// The prop's full path, such as `config.skill`.
    pub fn path(self) -> String {
        [self.group(), self.name()].join(".")
    }

    /// The path without its last part, such as `config`.
    pub fn group(self) -> &'static str {
        match self {
            Self::Config(_) => "config",
            Self::Control(_) | Self::Weapon => "data.controls",
            Self::State(_) => "state",
            Self::Output(_) | Self::Stat(_) => "output",
        }
    }

    /// The last part of the path, such as `skill`.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// The HTML attribute that sets the prop. Only `config` props have one.
    pub fn attribute(self) -> Option<String> {
        let mut attribute = String::new();
        for letter in self.name().chars() {
            attribute.extend(letter.is_ascii_uppercase().then_some('-'));
            attribute.push(letter.to_ascii_lowercase());
        }
        matches!(self, Self::Config(_)).then_some(attribute)
    }

    /// The values that the prop accepts.
    pub fn kind(self) -> PropKind {
        self.row().1
    }

    /// The prop's initial value.
    pub fn default(self) -> Value {
        let (_, kind, text) = self.row();
        kind.accept(&text.into()).unwrap_or_else(|| text.into())
    }

    /// Whether the prop is read-only for the page.
    pub fn is_output(self) -> bool {
        matches!(self, Self::Output(_) | Self::Stat(_))
    }

    /// The value that a binding applies while its source has bad quality or the gateway is
    /// unreachable.
    pub fn fail_safe(self) -> Option<Value> {
        match self {
            Self::Control(_) => Some(Value::Bool(false)),
            Self::State(State::Paused) => Some(Value::Bool(true)),
            Self::State(State::Hold) => Some("A signal from the plant is not valid".into()),
            _ => None,
        }
    }

    /// Whether a change needs another engine, other game data or another match.
    pub fn requires_restart(self) -> bool {
        use Config::*;
        matches!(
            self,
            Self::Config(
                Game | Iwad | Pwads | Multiplayer | Arena | Players | Deathmatch | RelayUrl | Watch
            )
        )
    }

    /// The prop's kind, narrowed to the range that `game` supports.
    pub(super) fn kind_in(self, game: Game) -> PropKind {
        match self {
            Self::Weapon => PropKind::Int(0, game.info().weapons.into()),
            _ => self.kind(),
        }
    }

    fn row(self) -> (&'static str, PropKind, &'static str) {
        match self {
            Self::Config(prop) => prop.row(),
            Self::State(prop) => prop.row(),
            Self::Output(prop) => prop.row(),
            Self::Control(control) => (control.name(), PropKind::Bool, "false"),
            Self::Weapon => ("weapon", PropKind::Int(0, 8), "0"),
            Self::Stat(stat) => match stat.kind() {
                StatKind::Integer => (stat.name(), PropKind::Int(i32::MIN, i32::MAX), "0"),
                StatKind::Boolean => (stat.name(), PropKind::Bool, "false"),
                StatKind::Name(_) => (stat.name(), PropKind::Text, ""),
            },
        }
    }
}

impl Stat {
    /// Converts the engine's raw number for this stat to a prop value.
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

    #[test]
    fn a_ghost_is_a_known_word_or_a_kind_with_a_name() {
        for (given, wanted) in [
            (" Best ", Some("best")),
            ("PLAYER: Ann", Some("player:Ann")),
            ("player:", None),
            ("bestest", None),
            ("Ann", None),
            ("plaüer:Ann", None),
        ] {
            let accepted = Prop::from(Config::Ghost).kind().accept(&given.into());
            assert_eq!(accepted, wanted.map(Value::from), "{given}");
        }
    }
}
