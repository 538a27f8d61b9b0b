//! Reports each player's stats, position and events, as the referee has computed them.

use tagfrag_base::api_error::ApiError;
use tagfrag_engine::{
    DeathCause, EngineEvent, EngineStop, LEVEL_STATS, Module, Stat, Stats, TICS_PER_SECOND,
};
use tagfrag_protocol::{GameEvent, Level, LevelStats};
use tagfrag_recording::MarkKind;

use super::stored::NumberedFrag;
use super::{LinkId, Match};

/// What a match has to say about one page's player.
#[derive(Debug, PartialEq)]
pub enum MemberUpdate {
    /// The player's stats have changed.
    Stats(Stats),
    /// The player's position, in the form of the page socket.
    Position([i32; 7]),
    /// The player has entered or completed a level, or has died.
    Event(GameEvent),
    /// The page has lost its place. This is its last update.
    Dismissed(ApiError),
}

/// What is reported about one player, and how often.
#[derive(Default)]
pub(super) struct Reporting {
    stats_interval_tics: u64,
    /// 0 is never.
    position_interval_tics: u64,
    last_stats: Option<Stats>,
}

fn to_tics(milliseconds: u32) -> u64 {
    (u64::from(milliseconds) * u64::from(TICS_PER_SECOND) + 500) / 1000
}

impl<M: Module> Match<M> {
    /// Sets how often a player's stats are reported. Until this is called, they are not.
    pub fn set_stats_interval(&mut self, link: LinkId, milliseconds: u32) {
        if let Some(member) = self.seating.linked(link) {
            member.reporting.stats_interval_tics = to_tics(milliseconds).max(1);
        }
    }

    /// Sets how often a player's position is reported. 0 is never.
    pub fn set_position_interval(&mut self, link: LinkId, milliseconds: u32) {
        if let Some(member) = self.seating.linked(link) {
            member.reporting.position_interval_tics =
                to_tics(milliseconds).max((milliseconds > 0).into());
        }
    }

    /// Takes what there is to say about the pages' players.
    pub fn take_updates(&mut self) -> Vec<(LinkId, MemberUpdate)> {
        let dismissed = self.seating.dismissed.drain(..);
        self.updates
            .extend(dismissed.map(|(link, why)| (link, MemberUpdate::Dismissed(why))));
        std::mem::take(&mut self.updates)
    }

    pub(super) fn report_members(&mut self) -> Result<(), EngineStop> {
        let referee = &mut self.setup.referee;
        // A change of the status may be a pause, which does not wait for the interval.
        let is_urgent = self.has_new_status || self.seating.has_changed;
        for member in &mut self.seating.members {
            let Some(link) = member.link else { continue };
            let reporting = &mut member.reporting;
            let seat = member.seat.filter(|_| member.has_entered);
            let is_due = |interval| interval > 0 && self.clock.is_multiple_of(interval);
            if is_due(reporting.stats_interval_tics)
                || is_urgent && reporting.stats_interval_tics > 0
            {
                let mut stats = match seat {
                    Some(seat) => referee.observe_seat(seat)?,
                    None => reporting.last_stats.unwrap_or_default(),
                };
                let has_played = reporting
                    .last_stats
                    .is_some_and(|last| last.get(Stat::InLobby) == 0);
                stats.set(Stat::InLobby, (seat.is_none() && !has_played).into());
                stats.set(
                    Stat::InLevel,
                    (seat.is_some() && self.intermission.is_none()).into(),
                );
                stats.set(Stat::Netgame, 1);
                stats.set(
                    Stat::Paused,
                    (member.hold.is_some() || self.pause.is_some()).into(),
                );
                stats.set(Stat::RttMs, member.round_trip_ms.into());
                if reporting.last_stats.replace(stats) != Some(stats) {
                    self.updates.push((link, MemberUpdate::Stats(stats)));
                }
            }
            if let Some(seat) = seat.filter(|_| is_due(reporting.position_interval_tics)) {
                referee.observe_seat(seat)?;
                let position = referee
                    .position()?
                    .map(|body| MemberUpdate::Position(body.words()));
                self.updates.extend(position.map(|update| (link, update)));
            }
        }
        Ok(())
    }

    fn report_event(&mut self, link: Option<LinkId>, event: GameEvent) {
        self.updates
            .extend(link.map(|link| (link, MemberUpdate::Event(event))));
    }

    fn feed_level(&self) -> Level {
        let start = &self.level.start;
        Level {
            map: self.setup.map_name(start.map),
            skill: start.skill.into(),
        }
    }

    pub(super) fn report_level_started(&mut self, member: usize) {
        self.report_event(
            self.seating.members[member].link,
            GameEvent::LevelStarted(self.feed_level()),
        );
    }

    pub(super) fn report_level_completed(&mut self) -> Result<(), EngineStop> {
        let map = Some(self.feed_level().map);
        self.level.mark(MarkKind::Completed, 1, None, map);
        let entered = self.seating.members.iter().filter(|it| it.has_entered);
        for (link, seat) in entered
            .filter_map(|it| it.link.zip(it.seat))
            .collect::<Vec<_>>()
        {
            let stats = self.setup.referee.observe_seat(seat)?;
            let stats = LevelStats::new(
                self.level.tics as i32,
                LEVEL_STATS.map(|stat| stats.get(stat)),
            );
            self.report_event(
                Some(link),
                GameEvent::LevelCompleted(self.feed_level(), stats),
            );
        }
        Ok(())
    }

    pub(super) fn report_engine_events(&mut self) -> Result<(), EngineStop> {
        while let Some(event) = self.setup.referee.next_event()? {
            // The engine numbers the seats from 1.
            let member = |number: u32| self.seating.in_seat((number as usize).checked_sub(1)?);
            match event {
                EngineEvent::Frag {
                    map,
                    killer,
                    victim,
                    weapon,
                } => {
                    self.level.mark(MarkKind::Frag, killer, Some(victim), None);
                    let [killer, victim] =
                        [killer, victim].map(|number| Some(member(number)?.who.name.clone()));
                    if let Some((killer, victim)) = killer.zip(victim) {
                        self.progress.frags += 1;
                        let number = self.progress.frags;
                        self.new_frags.push(NumberedFrag {
                            number,
                            killer,
                            victim,
                            weapon,
                            map,
                        });
                    }
                }
                EngineEvent::Death {
                    map,
                    victim,
                    cause,
                    weapon,
                } => {
                    self.level.mark(MarkKind::Death, victim, None, None);
                    let cause = match cause {
                        DeathCause::World => tagfrag_protocol::DeathCause::World,
                        DeathCause::Monster => tagfrag_protocol::DeathCause::Monster,
                        DeathCause::Suicide => tagfrag_protocol::DeathCause::Suicide,
                        DeathCause::Player => tagfrag_protocol::DeathCause::Player,
                    };
                    self.report_event(
                        member(victim).and_then(|it| it.link),
                        GameEvent::Death { map, cause, weapon },
                    );
                    (self.level.state, self.has_new_status) =
                        (self.setup.referee.match_state()?, true);
                }
                EngineEvent::LevelStarted { .. } | EngineEvent::LevelCompleted { .. } => {}
            }
        }
        Ok(())
    }
}
