//! Chooses and fetches a game's engine and data.

use std::sync::Arc;

use js_sys::{Function, Object, Promise, WebAssembly};
use tagfrag_dom::{describe, property};
use tagfrag_engine::{Devices, GameFile, Launch, Machine, Play};
use wasm_bindgen::prelude::*;

use super::backend::BrowserModule;
use super::download::Download;
use super::post;
use crate::messages::{Data, FromWorker, Start};

pub async fn load(start: Start, variadic: &Function) -> Result<Play<BrowserModule>, FromWorker> {
    let asset = |name: &str| Download::begin(format!("{}{name}", start.assets));
    let engine = asset(&format!("{}.wasm", start.settings.game.info().id));
    let bundled = asset("bundled.json").read_with(|response| response.json());
    let mut data = choose(&start, &bundled.await?);
    if data.iwad.is_empty() {
        let reason = data.problems.join(" ");
        post(&FromWorker::Data(data));
        return Err(FromWorker::Failed(reason));
    }

    let bytes = asset(&data.iwad).bytes(|percent| post(&FromWorker::Progress(percent)));
    let iwad = GameFile {
        name: data.iwad.clone(),
        bytes: Arc::new(bytes.await?),
    };
    let launch = Launch::new(&start.settings, iwad);
    let mut launch = launch.map_err(|error| FromWorker::Failed(error.to_string()))?;
    data.problems.extend(launch.unmet_wish.take());
    post(&FromWorker::Data(data));

    let compile = |response| {
        Ok(
            WebAssembly::compile_streaming(&Promise::resolve(&JsValue::from(response)))
                .unchecked_into(),
        )
    };
    let engine = engine.read_with(compile).await?.unchecked_into();
    let module = BrowserModule::instantiate(&engine, Devices::new(launch), variadic).await;
    let refused = |e| FromWorker::Failed(format!("The engine did not load: {}", describe(&e)));
    Ok(Play::new(Machine::new(module.map_err(refused)?)?))
}

/// `bundled` maps each game that has data to its file's name.
fn choose(start: &Start, bundled: &JsValue) -> Data {
    let game = start.settings.game.info();
    let names = Object::values(bundled.unchecked_ref::<Object>());
    let mut data = Data {
        iwad: property(bundled, game.id).as_string().unwrap_or_default(),
        available: names.iter().filter_map(|name| name.as_string()).collect(),
        problems: Vec::new(),
    };

    let wish = start.iwad.trim().to_ascii_lowercase();
    if data.iwad.is_empty() {
        let (title, iwad) = (game.title, game.iwad);
        data.problems.push(format!(
            "{title} needs {iwad}, which this gateway does not have."
        ));
    } else if !wish.is_empty() && wish != data.iwad && wish + ".wad" != data.iwad {
        let (wish, iwad) = (&start.iwad, &data.iwad);
        data.problems
            .push(format!("This gateway has no {wish}, so {iwad} is played."));
    }
    data
}
