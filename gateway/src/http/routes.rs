//! Every route. The router and the OpenAPI document are both made from this list.

use std::sync::LazyLock;

use axum::Json;
use axum::extract::State;
use serde_json::Value;
use tagfrag_access::{Action, Caller, GuestTokenRequest};
use tagfrag_games::feed::Standings;
use tagfrag_games::saves::{SaveEntry, SaveList};
use tagfrag_protocol::{BUNDLE_TYPE, TICKET_HEADER};

use super::history::{journal, series};
use super::operation::{JSON, Operation, route};
use super::outcomes::Results;
use super::parameters::{Parameter, ParameterKind};
use super::problem::HttpError;
use super::{
    AppState, alarms, bots, embed, feed, games, health, login, maps, matches, metrics, openapi,
    origin, pages, recordings, relay, replays, saves, socket, status, tags, tickets, tokens, users,
    wads,
};

const BYTES: &str = "application/octet-stream";
const CSV: &str = "text/csv";
const HTML: &str = "text/html";
const ANY: &str = "*/*";

const TICKET: Parameter = ParameterKind::Text("secret")
    .named(TICKET_HEADER, "A ticket from POST /api/v1/tickets.")
    .required();
const SEAT_TICKET: Parameter = ParameterKind::Text("secret").named(
    "ticket",
    "The seat's ticket, unless it is sent as a WebSocket subprotocol.",
);
const USER: Parameter = ParameterKind::Text("j.smith").named("name", "The user's name.");
const ARENA: Parameter = ParameterKind::Text("default").named("arena", "The arena's name.");

pub(super) fn all() -> impl Iterator<Item = Operation> {
    let groups = [
        users(),
        tags_and_alarms(),
        game_data(),
        saves(),
        feed_and_arenas(),
        recordings(),
        administration(),
        pages(),
    ];
    groups.into_iter().flatten()
}

fn users() -> Vec<Operation> {
    vec![
        route("POST /api/v1/login", login::login)
            .about("login", "Sign in, and get a token and a cookie")
            .request_json::<login::Credentials>()
            .response_json::<login::Login>(200),
        route("POST /api/v1/logout", login::logout)
            .about("logout", "Sign out")
            .response_json::<login::Me>(200),
        route("GET /api/v1/me", login::me)
            .about("me", "Get the caller's name and role")
            .response_json::<login::Me>(200),
        route("POST /api/v1/tokens", tokens::mint)
            .about(
                "mintToken",
                "Create a guest token for one of an HMI's own users; needs an API token",
            )
            .request_json::<GuestTokenRequest>()
            .response_json::<tokens::GuestToken>(200),
        route("POST /api/v1/tickets", tickets::issue)
            .about("issueTicket", "Get a ticket for downloads or for an arena")
            .request_json::<tickets::TicketRequest>()
            .response_json::<tickets::Ticket>(200),
        route("DELETE /api/v1/tickets", tickets::revoke)
            .about("revokeTicket", "Revoke a ticket")
            .header(TICKET)
            .response_empty(204),
    ]
}

fn tags_and_alarms() -> Vec<Operation> {
    let batch = |operation: Operation| {
        operation
            .response_json::<Results>(200)
            .response_json::<Results>(207)
    };
    let events = |operation: Operation| {
        let operation = operation.in_background().query(journal::PARAMETERS);
        operation
            .response_json::<journal::Journal>(200)
            .response_file(200, CSV)
    };
    vec![
        route("GET /api/v1/tags", tags::read)
            .about("readTags", "Read tags by path, or list them")
            .query(tags::PARAMETERS)
            .response_json::<tags::Listing>(200),
        batch(route("PUT /api/v1/tags", tags::write))
            .about("writeTags", "Write tags, in order")
            .request_json::<tags::Writes>(),
        route("GET /api/v1/alarms", alarms::list)
            .in_background()
            .about(
                "listAlarms",
                "List the alarms that are active, unacknowledged or shelved",
            )
            .response_json::<alarms::Alarms>(200),
        batch(route("POST /api/v1/alarms/ack", alarms::acknowledge))
            .about("acknowledgeAlarms", "Acknowledge alarms")
            .request_json::<alarms::Ids>(),
        batch(route("POST /api/v1/alarms/shelve", alarms::shelve))
            .about(
                "shelveAlarms",
                "Shelve alarms, or unshelve them with 0 seconds",
            )
            .request_json::<alarms::Shelving>(),
        route("GET /api/v1/history", series::read)
            .in_background()
            .about(
                "readHistory",
                "Read tags' history, as raw samples or in time buckets",
            )
            .query(series::PARAMETERS)
            .response_json::<series::History>(200)
            .response_file(200, CSV),
        events(route("GET /api/v1/alarms/journal", journal::alarms))
            .about("readJournal", "Read the alarm journal"),
        events(route("GET /api/v1/audit", journal::audit))
            .about("readAudit", "Read the audit trail of tag writes"),
        route("GET /api/v1/socket", socket::upgrade)
            .about("openPageSocket", "Open the page WebSocket")
            .response_empty(101),
    ]
}

fn game_data() -> Vec<Operation> {
    vec![
        route("GET /api/v1/games", games::list)
            .about(
                "listGames",
                "List the four games, with the game data that each would use",
            )
            .response_json::<games::Games>(200),
        route("GET /api/v1/wads", wads::list)
            .about("listWads", "List the files of game data")
            .response_json::<wads::Wads>(200),
        route("PUT /api/v1/wads/{name}", wads::upload)
            .about(
                "uploadWad",
                "Add a WAD, a patch or a zip to the wads folder; for administrators",
            )
            .path_parameter(ParameterKind::Text("doom2.wad").named("name", "The file's name."))
            .query(wads::UPLOAD)
            .request_file(BYTES)
            .response_json::<wads::Wads>(201),
        route("GET /api/v1/maps/{map}", maps::outline)
            .about("readMap", "Get the outline of a level")
            .path_parameter(ParameterKind::Text("E1M1").named("map", "The level's name."))
            .query(maps::PARAMETERS)
            .response_json::<maps::Lines>(200),
        route("GET /data/tagfrag/wads/{*name}", wads::download)
            .about("downloadWad", "Download a file from the wads folder")
            .path_parameter(ParameterKind::Text("doom2.wad").named("name", "The file's name."))
            .header(TICKET)
            .response_file(200, BYTES)
            .response_file(206, BYTES)
            .response_empty(304),
    ]
}

fn saves() -> Vec<Operation> {
    let slot = |operation: Operation| {
        operation
            .path_parameter(
                ParameterKind::Text("doom")
                    .named("shelf", "The id of a set of saves, or a game's id."),
            )
            .path_parameter(ParameterKind::Text("1").named(
                "slot",
                "1 to 6, resume, earlier-<n>, from-<user>, accepted-<user> or handover.",
            ))
    };
    vec![
        route("GET /api/v1/saves", saves::list)
            .about("listSaves", "List the caller's saves")
            .query(saves::LIST)
            .response_json::<SaveList>(200),
        slot(route("GET /api/v1/saves/{shelf}/{slot}", saves::get))
            .about("downloadSave", "Download a save")
            .query(saves::GET)
            .response_file(200, BYTES)
            .response_file(200, "application/zip")
            .response_file(200, BUNDLE_TYPE),
        slot(route("PUT /api/v1/saves/{shelf}/{slot}", saves::put))
            .about("uploadSave", "Store a save, or hand it to a colleague")
            .query(saves::PUT)
            .request_file(BYTES)
            .request_file(BUNDLE_TYPE)
            .response_json::<SaveEntry>(200),
        slot(route("DELETE /api/v1/saves/{shelf}/{slot}", saves::delete))
            .about("deleteSave", "Delete the save in a slot")
            .query(saves::DELETE)
            .response_empty(204),
    ]
}

fn feed_and_arenas() -> Vec<Operation> {
    vec![
        route("GET /api/v1/feed", feed::open)
            .about(
                "openFeed",
                "Stream the games' events, as server-sent events or over a WebSocket",
            )
            .query(feed::PARAMETERS)
            .response_file(200, "text/event-stream")
            .response_empty(101),
        route("GET /api/v1/feed/schema.json", feed::schema)
            .about(
                "readFeedSchema",
                "Get the JSON Schema of the feed's messages",
            )
            .response_file(200, "application/schema+json"),
        route("GET /api/v1/leaderboard", feed::leaderboard)
            .about("readLeaderboard", "Get the best times and frag counts")
            .response_json::<Standings>(200),
        route(
            "DELETE /api/v1/leaderboard/times/{id}",
            replays::remove_time,
        )
        .about("removeTime", "Remove a time from the leaderboard")
        .path_parameter(replays::TIME_ID)
        .response_empty(204),
        route("POST /api/v1/arenas/{arena}/bots", bots::add)
            .about("addBot", "Add a bot to an arena's lobby")
            .path_parameter(ARENA)
            .response_json::<bots::Bot>(201),
        route("GET /api/v1/matches", matches::list)
            .about(
                "listMatches",
                "List the hosted matches and the standing arenas",
            )
            .response_json::<matches::MatchList>(200),
        route("GET /system/doom-match/{*arena}", relay::upgrade_hosted)
            .about(
                "openMatch",
                "Open the WebSocket of a seat in a hosted match",
            )
            .path_parameter(ARENA)
            .query(&[SEAT_TICKET])
            .response_empty(101),
        route("GET /system/doom-relay/", relay::status)
            .about("listArenas", "List the arenas that are in use")
            .response_json::<relay::Arenas>(200),
        route("GET /system/doom-relay", relay::status)
            .about("listArenasWithoutSlash", "List the arenas that are in use")
            .response_json::<relay::Arenas>(200),
        route("GET /system/doom-relay/{*arena}", relay::upgrade)
            .about("openRelay", "Open an arena's relay WebSocket")
            .path_parameter(ARENA)
            .query(&[SEAT_TICKET])
            .response_empty(101),
    ]
}

fn recordings() -> Vec<Operation> {
    vec![
        route("GET /api/v1/recordings", recordings::list::list)
            .about("listRecordings", "List the recordings, newest first")
            .query(recordings::list::PARAMETERS)
            .response_json::<recordings::list::RecordingList>(200)
            .in_background(),
        route("GET /api/v1/recordings/{id}", recordings::download)
            .about("downloadRecording", "Download a recording")
            .path_parameter(recordings::ID)
            .response_file(200, BYTES)
            .in_background(),
        route("DELETE /api/v1/recordings/{id}", recordings::delete)
            .about("deleteRecording", "Delete a recording")
            .path_parameter(recordings::ID)
            .response_empty(204),
        route("GET /api/v1/recordings/{id}/timeline", recordings::timeline)
            .about("readTimeline", "Get a recording's players, clock and marks")
            .path_parameter(recordings::ID)
            .response_json::<recordings::RecordingTimeline>(200)
            .in_background(),
        route(
            "GET /api/v1/recordings/{id}/demo.lmp",
            replays::download_demo,
        )
        .about("downloadDemo", "Export a single player's run as a demo")
        .path_parameter(recordings::ID)
        .response_file(200, BYTES),
        route("GET /system/doom-watch/{id}", relay::upgrade_watch)
            .about(
                "openWatch",
                "Open the WebSocket that brings a watcher the log",
            )
            .path_parameter(recordings::ID)
            .query(&[SEAT_TICKET])
            .response_empty(101),
    ]
}

fn administration() -> Vec<Operation> {
    vec![
        route("GET /api/v1/status", status::read)
            .about(
                "readStatus",
                "List every player and arena; for administrators",
            )
            .response_json::<status::Status>(200),
        route("DELETE /api/v1/players/{name}", status::end_player)
            .about("endPlayer", "Disconnect a player")
            .path_parameter(ParameterKind::Text("Player1").named("name", "The player's name."))
            .response_empty(204),
        route("GET /api/v1/users", users::list)
            .about("listUsers", "List the users")
            .response_json::<users::Users>(200),
        route("POST /api/v1/users", users::add)
            .about("addUser", "Add a user")
            .request_json::<users::NewUser>()
            .response_empty(204),
        route("PATCH /api/v1/users/{name}", users::edit)
            .about("editUser", "Change a user's role or password")
            .path_parameter(USER)
            .request_json::<users::UserEdit>()
            .response_empty(204),
        route("DELETE /api/v1/users/{name}", users::remove)
            .about("removeUser", "Remove a user")
            .path_parameter(USER)
            .response_empty(204),
        route("GET /healthz", health::alive)
            .about("checkHealth", "Check that the gateway is running")
            .response_json::<health::HealthStatus>(200),
        route("GET /readyz", health::ready)
            .about(
                "checkReadiness",
                "Check that the gateway is running and can store data",
            )
            .response_json::<health::HealthStatus>(200),
        route("GET /metrics", metrics::read)
            .about("readMetrics", "Get the metrics in Prometheus format")
            .response_file(200, "text/plain"),
        route("GET /api/v1/openapi.json", read_openapi)
            .about("readOpenApi", "Get this OpenAPI document")
            .response_file(200, JSON),
    ]
}

fn pages() -> Vec<Operation> {
    let file = |operation: Operation, example| {
        let operation = operation
            .path_parameter(ParameterKind::Text(example).named("name", "The file's name."));
        operation.response_file(200, ANY).response_empty(304)
    };
    vec![
        route("GET /res/tagfrag/origin", origin::check_origin)
            .about(
                "checkOrigin",
                "Check whether the calling page's origin is allowed",
            )
            .response_empty(204),
        file(
            route("GET /res/tagfrag/{*name}", pages::asset),
            "tagfrag.js",
        )
        .about(
            "loadAsset",
            "Load the component, an engine or bundled game data",
        )
        .response_file(206, ANY),
        file(route("GET /views/{*name}", pages::view), "control-room.css")
            .about("loadView", "Load a file from the project's views"),
        route("GET /embed", embed::page)
            .about(
                "loadEmbed",
                "Load the game as a page for an iframe; config props are accepted as \
                 parameters too",
            )
            .query(&[ParameterKind::Text("line3").named("preset", "One of the project's presets.")])
            .response_file(200, HTML)
            .response_file(400, HTML)
            .response_file(403, HTML),
        route("GET /favicon.ico", pages::favicon)
            .about("loadIcon", "Load the project's icon, if it has one")
            .response_file(200, ANY)
            .response_empty(204),
    ]
}

/// Serves the OpenAPI document, which is built from [`all`] on first use.
async fn read_openapi(
    State(app): State<AppState>,
    caller: Caller,
) -> Result<Json<&'static Value>, HttpError> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| openapi::document(all()));
    app.gateway.access.check(&caller, Action::Load)?;
    Ok(Json(&DOCUMENT))
}
