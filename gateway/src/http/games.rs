//! `/api/v1/games`: the games table, with the data that each game would be played from.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use tagfrag_engine::{Game, Rules};

use super::App;
use crate::access::{Action, Caller};
use crate::refusal::Refusal;
use crate::wads::Supply;

pub(super) async fn list(State(app): State<App>, caller: Caller) -> Result<Json<Value>, Refusal> {
    let access = &app.gateway.access;
    access.check(&caller, Action::Load)?;
    let sees_folder = access.check(&caller, Action::ListWads).is_ok();
    let plays_folder = access.check(&caller, Action::UseWads).is_ok();
    let wads = &app.gateway.wads;
    let supplies = wads.run(move |wads| Ok(wads.supplies(sees_folder))).await?;
    let describe = |(game, Supply { data, problems }): (Game, Supply)| {
        let info = game.info();
        let rules = [Rules::Deathmatch, Rules::Altdeath, Rules::Coop].into_iter();
        let rules: Vec<_> = rules.filter(|&each| info.rules(each) == each).collect();
        let playable = data.as_ref().is_some_and(|d| d.bundled || plays_folder);
        json!({
            "id": info.id, "title": info.title, "iwads": info.iwads, "weapons": info.weapons,
            "maxPlayers": info.max_players, "rules": rules, "hasClasses": info.has_classes,
            "takesPatches": info.patches.is_some(),
            "data": data, "playable": playable, "problems": problems,
        })
    };
    let games: Vec<_> = supplies.into_iter().map(describe).collect();
    Ok(Json(json!({ "games": games, "seesFolder": sees_folder })))
}
