//! The component's props: their schema, validation and current values.

mod schema;
mod value;

pub use schema::{Config, Output, Prop, State};
pub use value::{PropKind, Value};

use crate::stats::PLAYER_CLASSES;
use crate::{Game, LaunchSettings, Netgame, Rules, Warp};

/// Why a prop was not set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum PropError {
    #[error("There is no prop \"{0:.80}\"; use a path such as config.skill or data.controls.fire.")]
    Unknown(String),
    #[error("{} is an output, so it cannot be set.", .0.path())]
    ReadOnly(Prop),
    #[error("{} must be {wanted}, not {given}.", prop.path())]
    Invalid {
        prop: Prop,
        wanted: PropKind,
        given: String,
    },
}

/// Identifies one of a component's bindings.
pub type BindingId = u32;

/// The value of every prop.
///
/// A control or the pause is true while its own value is true, or while any binding holds it. Two
/// alarms can therefore share the pause, and neither a key nor a script can override a binding.
#[derive(Debug)]
pub struct Props {
    own: Vec<(Prop, Value)>,
    holds: Vec<(BindingId, Prop)>,
}

impl Default for Props {
    fn default() -> Self {
        Self {
            own: Prop::all().map(|prop| (prop, prop.default())).collect(),
            holds: Vec::new(),
        }
    }
}

impl Props {
    /// A prop's value.
    pub fn get(&self, prop: impl Into<Prop>) -> &Value {
        let prop = prop.into();
        let own = self.own.iter().find(|(found, _)| *found == prop);
        match own {
            _ if self.is_held(prop) => &Value::Bool(true),
            Some((_, value)) => value,
            None => &Value::Bool(false),
        }
    }

    /// Whether a binding holds a prop true.
    pub fn is_held(&self, prop: Prop) -> bool {
        self.holds.iter().any(|&(_, held)| held == prop)
    }

    /// Validates `value` and converts it to the prop's type.
    ///
    /// # Errors
    /// If the prop is an output, or does not accept the value.
    pub fn check(&self, prop: Prop, value: &Value) -> Result<Value, PropError> {
        if prop.is_output() {
            return Err(PropError::ReadOnly(prop));
        }
        let accepted = prop.kind_in(self.game()).accept(value);
        accepted.ok_or_else(|| self.invalid_value_error(prop, value.to_string()))
    }

    /// The error for a value that `prop` does not accept. `given` describes that value.
    pub fn invalid_value_error(&self, prop: Prop, given: String) -> PropError {
        let wanted = prop.kind_in(self.game());
        PropError::Invalid {
            prop,
            wanted,
            given,
        }
    }

    /// Stores a [checked](Self::check) value or an output, and returns whether the prop changed.
    pub fn set(&mut self, prop: Prop, value: Value) -> bool {
        let held = self.is_held(prop);
        let own = self.own.iter_mut().find(|(found, _)| *found == prop);
        own.is_some_and(|(_, own)| std::mem::replace(own, value) != *own && !held)
    }

    /// Stores a binding's [checked](Self::check) value, and returns whether the prop changed. The
    /// tag of a two-way binding mirrors the prop's own value, so it overrides that value too.
    pub fn bind(&mut self, binding: BindingId, prop: Prop, value: Value, two_way: bool) -> bool {
        if !matches!(prop, Prop::Control(_) | Prop::State(State::Paused)) {
            return self.set(prop, value);
        }
        let before = self.get(prop).is_true();
        self.holds.retain(|&(holder, _)| holder != binding);
        self.holds
            .extend(value.is_true().then_some((binding, prop)));
        if two_way {
            self.set(prop, Value::Bool(false));
        }
        self.get(prop).is_true() != before
    }

    /// Releases a binding's hold. Returns the prop if its value changed as a result.
    pub fn unbind(&mut self, binding: BindingId) -> Option<Prop> {
        let &(_, prop) = self.holds.iter().find(|&&(holder, _)| holder == binding)?;
        self.bind(binding, prop, Value::Bool(false), false)
            .then_some(prop)
    }

    /// The game that `config.game` names.
    pub fn game(&self) -> Game {
        Game::from_id(self.get(Config::Game).text()).unwrap_or(Game::Doom)
    }

    /// Whether `config.multiplayer` is off, and nothing is being watched.
    pub fn is_single_player(&self) -> bool {
        self.get(Config::Multiplayer).text() == "off" && self.get(Config::Watch).text().is_empty()
    }

    /// Whether the game is saved automatically and resumed later. A netgame never is.
    pub fn is_resume_enabled(&self) -> bool {
        self.is_single_player() && self.get(Config::Resume).is_true()
    }

    /// The settings for starting an engine with the current values.
    pub fn settings(&self) -> LaunchSettings {
        let number = |prop: Config| self.get(prop).int() as u8;
        let class = self.get(Config::PlayerClass).text();
        let info = self.game().info();
        let rules = Rules::from_id(self.get(Config::Deathmatch).text());
        let net = match self.get(Config::Multiplayer).text() {
            "host" => Some(Netgame::Host {
                players: number(Config::Players).min(info.max_players),
                rules: info.rules(rules.unwrap_or(Rules::Deathmatch)),
            }),
            "join" => Some(Netgame::Join),
            "play" => Some(Netgame::Hosted),
            _ => None,
        };
        // A netgame has no title screen to start at.
        let warps = self.get(Config::Warp).is_true() || net.is_some();
        LaunchSettings {
            game: self.game(),
            skill: number(Config::Skill),
            warp: warps.then(|| Warp {
                episode: number(Config::Episode),
                map: number(Config::Map),
            }),
            player_class: PLAYER_CLASSES.iter().position(|&c| c == class).unwrap_or(0) as u8,
            net,
            extra_arguments: self.get(Config::ExtraArgs).list().to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Value::{Bool, Int};

    const PAUSED: Prop = Prop::State(State::Paused);

    fn check(path: &str, value: Value) -> Result<Value, String> {
        let checked = Props::default().check(Prop::at(path).unwrap(), &value);
        checked.map_err(|error| error.to_string())
    }

    #[test]
    fn values_from_attributes_and_controllers_are_converted() {
        let arguments = Value::List(vec!["-fast".into(), "-respawn".into()]);
        for (path, given, held) in [
            ("config.skill", " 5 ".into(), Int(5)),
            ("config.game", "Hexen".into(), "hexen".into()),
            ("config.sound", "FALSE".into(), Bool(false)),
            ("config.touch", "Auto".into(), "auto".into()),
            ("config.touch", "true".into(), Bool(true)),
            ("config.player", Int(7), "7".into()),
            ("config.extraArgs", "-fast  -respawn".into(), arguments),
            ("data.controls.fire", Int(-1), Bool(true)),
        ] {
            assert_eq!(check(path, given), Ok(held), "{path}");
        }
    }

    #[test]
    fn an_error_names_the_prop_and_the_values_that_it_accepts() {
        for (path, given, reason) in [
            (
                "config.skill",
                Int(6),
                "must be a whole number from 1 to 5, not 6.",
            ),
            (
                "config.skill",
                "2.5".into(),
                "must be a whole number from 1 to 5, not \"2.5\".",
            ),
            (
                "config.sound",
                "loud".into(),
                "must be true or false, not \"loud\".",
            ),
            (
                "config.multiplayer",
                Bool(true),
                "must be one of off, play, host, join, not true.",
            ),
            (
                "data.controls.weapon",
                Int(8),
                "must be a whole number from 0 to 7, not 8.",
            ),
            (
                "output.health",
                Int(200),
                "is an output, so it cannot be set.",
            ),
        ] {
            assert_eq!(check(path, given), Err(format!("{path} {reason}")));
        }
        assert!(check("config.player", "x".repeat(1025).as_str().into()).is_err());
    }

    #[test]
    fn a_host_gets_the_players_and_rules_that_its_game_has() {
        for (game, wanted, players, rules) in [
            ("doom", "altdeath", 4, Rules::Altdeath),
            ("heretic", "altdeath", 4, Rules::Deathmatch),
            ("hexen", "coop", 7, Rules::Coop),
            ("strife", "coop", 7, Rules::Deathmatch),
        ] {
            let mut props = Props::default();
            assert_eq!(props.settings().net, None);
            props.set(Config::Game.into(), game.into());
            props.set(Config::Multiplayer.into(), "host".into());
            props.set(Config::Deathmatch.into(), wanted.into());
            props.set(Config::Players.into(), Int(7));
            assert_eq!(props.settings().net, Some(Netgame::Host { players, rules }));
        }
    }

    #[test]
    fn the_pause_lasts_while_anything_holds_it() {
        let mut props = Props::default();
        assert!(props.bind(1, PAUSED, Bool(true), false));
        assert!(!props.bind(2, PAUSED, Bool(true), false));
        assert!(!props.set(PAUSED, Bool(false)));
        assert!(!props.bind(1, PAUSED, Bool(false), false));
        assert_eq!(props.unbind(2), Some(PAUSED));

        // An operator's own pause outlasts an alarm that comes and goes.
        assert!(props.set(PAUSED, Bool(true)));
        props.bind(1, PAUSED, Bool(true), false);
        assert!(!props.bind(1, PAUSED, Bool(false), false));
        assert!(props.bind(3, PAUSED, Bool(false), true));
    }
}
