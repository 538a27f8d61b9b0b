//! `/api/v1/recordings`: the list, and the recording that has a moment of a player's history.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_access::Caller;
use tagfrag_access::tickets::ArenaName;
use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_base::clock;
use tagfrag_games::parse_game;
use tagfrag_games::recordings::{ListCursor, ListPage, ListQuery, Recordings, Viewer};
use tagfrag_recording::Header;
use tagfrag_tags::fold_case;
use tagfrag_tags::players::name;

use super::entry::{Describer, RecordingEntry};
use crate::http::AppState;
use crate::http::parameters::{Parameter, ParameterKind, Parameters};
use crate::http::problem::HttpError;

const MAX_LIMIT: usize = 200;
/// A tag's sample or an event is stamped a moment apart from its tic, so a time this near a game counts.
const SLACK_MS: i64 = 5000;

pub(in crate::http) const PARAMETERS: &[Parameter] = &[
    ParameterKind::Text("Player1").named("player", "Only this player's recordings."),
    ParameterKind::Text("doom").named("game", "Only this game's recordings."),
    ParameterKind::Text("default").named("arena", "Only this arena's recordings."),
    ParameterKind::Text("2025-01-31T08:00:00Z").named(
        "at",
        "Only the recording in which `player` was playing at this time, as epoch milliseconds or RFC 3339.",
    ),
    ParameterKind::Text("1738310400000.3f9c2a71d04be865")
        .named("before", "The `next` of the previous answer, or a recording's id."),
    ParameterKind::Count(MAX_LIMIT).named("limit", "At most this many recordings."),
];

#[derive(Serialize, JsonSchema)]
pub(in crate::http) struct RecordingList {
    /// Newest first.
    recordings: Vec<RecordingEntry>,
    /// If there may be more, give this as `before` to get them.
    next: Option<String>,
}

fn parse_time(text: &str) -> Result<i64, ApiError> {
    let time = text.parse().ok().or_else(|| clock::from_rfc3339(text));
    time.ok_or_else(|| {
        ErrorCode::BadTime.because(format!(
            "`at` is {}; give epoch milliseconds, or a time such as 2025-01-31T08:00:00Z.",
            quote(text)
        ))
    })
}

fn cursor(recordings: &Recordings, viewer: &Viewer, text: &str) -> Result<ListCursor, ApiError> {
    match text.split_once('.').map(|(time, id)| (time.parse(), id)) {
        Some((Ok(started_at), id)) => Ok((started_at, id.into())),
        _ => match recordings.timeline(text, Some(viewer)) {
            Ok((summary, _)) => Ok((summary.started_at, summary.id)),
            Err(error) if error.code != ErrorCode::NotFound => Err(error),
            Err(_) => Err(ErrorCode::BadRequest.because(
                "Give `before` as the `next` of the previous answer, or as a recording's id.",
            )),
        },
    }
}

/// How far `time` is from the nearest moment at which `player` had a seat, with that moment's tic.
fn nearest_moment(header: &Header, is_live: bool, player: &str, time: i64) -> Option<(u64, u32)> {
    let entries = header.roster.iter().enumerate();
    let stays = entries.filter(|(_, entry)| fold_case(&entry.player) == fold_case(player));
    let moments = stays.map(|(index, entry)| {
        let mut later = header.roster[index + 1..].iter();
        let left = later.find(|it| it.seat == entry.seat).map(|it| it.tic);
        let last = left.unwrap_or(header.tics).max(entry.tic);
        let mut until = header.time_at(last);
        if is_live && left.is_none() {
            // The game may be standing still in a pause.
            until = until.max(clock::now());
        }
        let nearest = time.max(header.time_at(entry.tic)).min(until);
        (
            nearest.abs_diff(time),
            header.tic_at(time).clamp(entry.tic, last),
        )
    });
    moments.min()
}

/// Keeps only the recording that is nearest to `time`, and returns its tic.
fn keep_nearest(
    recordings: &Recordings,
    viewer: &Viewer,
    page: &mut ListPage,
    (player, time): (&str, i64),
) -> Option<u32> {
    let candidates = std::mem::take(page)
        .recordings
        .into_iter()
        .filter_map(|found| {
            let (summary, header) = recordings.timeline(&found.0.id, Some(viewer)).ok()?;
            let (distance, tic) = nearest_moment(&header, summary.is_live, player, time)?;
            (distance <= SLACK_MS as u64).then_some((distance, tic, found))
        });
    let (_, tic, found) = candidates.min_by_key(|(distance, ..)| *distance)?;
    page.recordings.push(found);
    Some(tic)
}

pub(in crate::http) async fn list(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    uri: Uri,
) -> Result<Json<RecordingList>, HttpError> {
    let viewer = gateway.viewer(caller)?;
    let parameters = Parameters::new(&uri, PARAMETERS)?;
    // A form sends the fields that were left empty too.
    let given =
        |name| (parameters.one(name)).map(|it| it.map(str::trim).filter(|it| !it.is_empty()));
    let at = given("at")?.map(parse_time).transpose()?;
    let arena: Option<ArenaName> = given("arena")?.map(str::parse).transpose()?;
    let game = given("game")?.map(parse_game).transpose()?;
    let limit = parameters.limit(MAX_LIMIT)?;
    let mut query = ListQuery {
        player: given("player")?.map(name::reported),
        game: game.map(|game| game.info().id.into()),
        arena: arena.map(|arena| arena.key().into()),
        during: at.map(|at| (at.saturating_sub(SLACK_MS), at.saturating_add(SLACK_MS))),
        before: None,
        limit: at.map_or(limit, |_| MAX_LIMIT),
    };
    let moment = query.player.clone().zip(at);
    if at.is_some() && moment.is_none() {
        return Err((ErrorCode::BadRequest.because("`at` needs `player`; give both.")).into());
    }
    let (before, wads) = (given("before")?.map(str::to_owned), gateway.wads.clone());
    let list = gateway.recordings.run(move |recordings| {
        query.before = (before.map(|text| cursor(recordings, &viewer, &text))).transpose()?;
        let mut page = recordings.list(&viewer, query)?;
        let tic = moment
            .and_then(|(player, at)| keep_nearest(recordings, &viewer, &mut page, (&player, at)));
        let mut describer = Describer::new(&wads, &viewer);
        let entries = page.recordings.into_iter().map(|(summary, roster)| {
            let mut entry = describer.describe(summary, &roster);
            entry.tic = tic;
            entry
        });
        Ok(RecordingList {
            recordings: entries.collect(),
            next: page.next.map(|(time, id)| format!("{time}.{id}")),
        })
    });
    Ok(Json(list.await?))
}
