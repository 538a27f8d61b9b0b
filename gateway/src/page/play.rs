//! Handles a page's claim to a seat in a hosted match.

use std::sync::Arc;

use serde_json::json;
use tagfrag_access::tickets::ArenaName;
use tagfrag_access::{Action, Identity};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::secret;
use tagfrag_engine::{Rules, Warp};
use tagfrag_games::matches::{ArenaSettings, Hold, SeatRequest};
use tagfrag_games::parse_game;
use tagfrag_protocol::{Id, MatchOpening, PlayClaim, Reply, SeatHold, Sharing};
use tagfrag_tags::{Expression, Reference};
use tokio_util::task::AbortOnDropHandle;

use super::audience::report_audience;
use super::match_updates::MatchUpdates;
use super::{Mailbox, PageSession};
use crate::matches::SeatLink;

const MAX_SEATS: usize = 16;
const MAX_REASON_CHARACTERS: usize = 200;
/// Of a page's bindings that hold its pause, this many are looked at.
const MAX_HOLDING_BINDINGS: usize = 16;

/// A place in a hosted match, and the task that tells the page and the player's tags about it.
pub(super) struct HostedSeat {
    pub link: SeatLink,
    updates: AbortOnDropHandle<()>,
    _audience: AbortOnDropHandle<()>,
}

impl HostedSeat {
    pub fn pass_controls(&self, id: Id, mailbox: Arc<Mailbox>) {
        self.link.pass_controls(move |player| {
            let player = player.unwrap_or_default();
            mailbox.push(Reply::Passed { id, player });
        });
    }
}

/// The ticket for the socket of one component's seat in an arena.
pub(super) fn seat_ticket(identity: Identity, session: &str, arena: &ArenaName) -> String {
    secret::hex_digest(&json!([identity, session, arena.key()]).to_string())
}

/// A player who publishes no tags is neither recorded nor watched.
fn sharing(claim: &PlayClaim) -> Sharing {
    let has_telemetry = claim.stats_interval_ms > 0;
    Sharing {
        record: has_telemetry && claim.sharing.record,
        watchable: has_telemetry && claim.sharing.watchable,
    }
}

fn arena_settings(opening: &MatchOpening) -> Result<ArenaSettings, ApiError> {
    let game = parse_game(&opening.data.game)?;
    let rules = Rules::from_id(&opening.rules)
        .filter(|_| (1..=5).contains(&opening.skill))
        .ok_or_else(|| {
            ErrorCode::BadValue
                .because("Give `rules` as deathmatch, altdeath or coop, and `skill` from 1 to 5.")
        })?;
    let rules = game.info().rules(rules);
    Ok(ArenaSettings {
        game,
        iwad: opening.data.iwad.clone(),
        pwads: opening.data.pwads.clone(),
        maps: Vec::from_iter(
            opening
                .data
                .warp
                .map(|(episode, map)| Warp { episode, map }),
        ),
        rules,
        skill: opening.skill,
        frag_limit: opening.frag_limit * u32::from(rules != Rules::Coop),
        time_limit_seconds: opening.time_limit_seconds,
        bots: opening.bots,
    })
}

impl PageSession {
    pub(super) fn play(&mut self, id: Id, claim: &PlayClaim) -> Result<(), ApiError> {
        self.check(Action::Seat)?;
        // A seat that has lost its place has told the page so, and its id is free again.
        let ended = self
            .hosted_seats
            .iter()
            .filter(|(_, seat)| seat.updates.is_finished());
        for id in ended.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.end_game(id);
            self.close(id);
        }
        if !self.hosted_seats.contains_key(&id) {
            self.open_hosted_seat(id, claim)?;
        }
        let hold = claim.hold.as_ref().map(|hold| self.confirm_hold(hold));
        if let Some(seat) = self.hosted_seats.get(&id) {
            seat.link.set_hold(hold);
            seat.link.set_sharing(sharing(claim));
        }
        Ok(())
    }

    fn open_hosted_seat(&mut self, id: Id, claim: &PlayClaim) -> Result<(), ApiError> {
        self.check_can_open(id, self.hosted_seats.len(), MAX_SEATS, "seats")?;
        let participant = self.participant(&claim.session)?;
        let (gateway, identity) = (self.gateway.clone(), self.caller.identity());
        let arena: ArenaName = claim.arena.parse()?;
        let ticket = seat_ticket(identity, &claim.session, &arena);
        let wads_denial = self.check(Action::UseWads).err();
        let handle = gateway
            .matches
            .open(arena, arena_settings(&claim.opening)?, wads_denial)?;
        let status = handle.status();
        self.check_maps(&status.settings.pwads)?;
        let link = gateway.matches.link(handle, &ticket);

        let name = if claim.stats_interval_ms > 0 {
            let game = status.settings.game.info().id;
            self.join_with(
                id,
                &claim.player,
                game,
                &claim.session,
                link.position_interval_setter(),
            )?
        } else {
            self.permitted_name(&claim.player)?
        };
        let who = SeatRequest {
            owner: secret::hex_digest(&json!([identity, claim.player]).to_string()),
            name,
            class: claim.class,
            is_bot: claim.bot,
            participant: Some(participant.with_sharing(sharing(claim))),
            ..SeatRequest::default()
        };
        let updates = link.attach(who, claim.stats_interval_ms);
        let reporter = self.reporters.get(&id).map(Arc::clone);
        reporter
            .iter()
            .for_each(|reporter| reporter.enter_hosted_match(&status.arena));
        self.mailbox.push(Reply::Seated {
            id,
            ticket,
            peer: 0,
        });
        let player = self.players.get(&id).cloned().zip(reporter);
        let (seat, seat_changes) = tokio::sync::watch::channel(None);
        let reports = report_audience(link.audience(), seat_changes, id, self.mailbox());
        let _audience = AbortOnDropHandle::new(gateway.watching.spawn(reports));
        let forwarder = MatchUpdates::new(
            gateway,
            self.caller.clone(),
            self.mailbox(),
            (id, link.id()),
            player,
            seat,
        );
        let updates = AbortOnDropHandle::new(tokio::spawn(forwarder.run(link.status(), updates)));
        self.hosted_seats.insert(
            id,
            HostedSeat {
                link,
                updates,
                _audience,
            },
        );
        Ok(())
    }

    /// The page's reason counts only if the gateway finds that the plant does hold the seat.
    fn confirm_hold(&self, hold: &SeatHold) -> Hold {
        let tags = hold
            .tags
            .iter()
            .filter_map(|path| path.parse::<Reference>().ok().map(Expression::from));
        let bindings = tags.chain(hold.expressions.iter().filter_map(|text| text.parse().ok()));
        let tags = self
            .gateway
            .tags
            .confirm_pause(&self.caller, bindings.take(MAX_HOLDING_BINDINGS).collect());
        let length = if tags.is_empty() {
            0
        } else {
            MAX_REASON_CHARACTERS
        };
        Hold {
            is_by_plant: !tags.is_empty(),
            reason: hold.reason.chars().take(length).collect(),
            tags,
        }
    }
}
