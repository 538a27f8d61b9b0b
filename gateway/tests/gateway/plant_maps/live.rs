//! A project's map on a running gateway: its builds, its tags, its zones and who may see it.

use rustix::process::Signal;
use tagfrag_engine::plant::{FULL, PlantInput};
use tagfrag_protocol::{FileHash, GameDataRequest, LoadPlan, Reply, Request, Sharing};

use super::{FREEDOOM, corridor};
use crate::recordings::hosted::{play, sit};
use crate::recordings::page::Page;
use crate::recordings::{SECONDS, claim, watch_claim};
use crate::support::{Client, Gateway, Site, assert_contains, eventually};

const OPEN: &str = "[default]Press/GuardOpen";
const COUNT: &str = "[default]Hall/Players";
const PLANT: u32 = 9;

fn project(more: &str) -> String {
    format!(
        "[access]\nanonymous_role = 'operator'\n{more}\n\
         [[tags]]\npath = '{OPEN}'\ntype = 'boolean'\nvalue = false\n\
         [[tags]]\npath = '{COUNT}'\ntype = 'integer'\n\
         [[maps]]\nname = 'hall'\nsource = 'maps/hall.glb'\n\
         bindings = [{{ object = 'door_Guard', tag = '{OPEN}' }}, {{ object = 'zone_West', tag = '{COUNT}' }}]"
    )
}

const SECRET: &str = "[[access.folders]]\npath = '[default]Press'\nread = 'admin'\nwrite = 'admin'";

fn model(door_height: f64) -> Vec<u8> {
    let mut model = corridor("door_Guard", 0.25, door_height);
    model.block("zone_West", [0.0; 3], [7.0, 6.0, 1.0]);
    model.glb()
}

fn start(more: &str) -> Gateway {
    let site = Site::with_project(&project(more));
    site.put("project/maps/hall.glb", model(2.5));
    site.put("data/wads/freedoom2.wad", &*FREEDOOM.bytes);
    site.serve(&[])
}

fn plan(client: &Client) -> Result<LoadPlan, String> {
    let data_request = GameDataRequest {
        game: "doom".into(),
        pwads: vec!["Hall".into()],
        warp: Some((1, 1)),
        ..GameDataRequest::default()
    };
    let mut page = Page::open(client);
    page.send(Request::LoadPlan {
        id: 1,
        data_request,
    });
    page.wait(|reply| match reply {
        Reply::LoadPlan { plan, .. } => Some((**plan).clone()),
        _ => None,
    })
}

fn follow(client: &Client, plan: &LoadPlan) -> Page {
    let (page, map) = (Page::open(client), plan.plant.clone().unwrap().file);
    page.send(Request::Plant { id: PLANT, map });
    page
}

fn door(input: PlantInput) -> Vec<u8> {
    let mut batch = Vec::new();
    input.append(0, &mut batch);
    batch
}

#[track_caller]
fn await_door(page: &mut Page, input: PlantInput) {
    let has_input = |reply: &Reply| matches!(reply, Reply::Plant { inputs, .. } if inputs.starts_with(&door(input)));
    page.wait(|reply| has_input(reply).then_some(())).unwrap();
}

#[test]
fn a_game_gets_its_tags_and_fills_its_zones_through_an_edit_of_the_drawing() {
    let gateway = start("");
    let first = plan(&gateway).unwrap();
    assert_eq!(
        (&*first.iwad.as_ref().unwrap().name, first.problems.len()),
        ("freedoom2.wad", 0)
    );
    let [mut ann, bob] = [(); 2].map(|()| follow(&gateway, &first));
    await_door(&mut ann, PlantInput::Good(0));
    let go_to = |page: &Page, metres: i32| {
        page.send(Request::Position {
            id: PLANT,
            values: vec![(metres * 32) << 16, 96 << 16],
        })
    };
    gateway.await_value(COUNT, 0);
    [&ann, &bob].into_iter().for_each(|page| go_to(page, 3));
    gateway.await_value(COUNT, 2);
    drop(bob);
    gateway.await_value(COUNT, 1);
    go_to(&ann, 20);
    gateway.await_value(COUNT, 0);

    gateway.site.put("project/maps/hall.glb", "Half a file");
    gateway.await_value("[System]Project/Ok", false);
    assert_eq!(plan(&gateway).unwrap(), first);
    gateway.site.put("project/maps/hall.glb", model(3.0));
    gateway.await_value("[System]Project/Ok", true);
    assert_ne!(plan(&gateway).unwrap().add_ons, first.add_ons);
    gateway.write(OPEN, true);
    await_door(&mut ann, PlantInput::Good(FULL));
    gateway.edit(&project("").replace("object = 'door_Guard'", "object = 'door_Other'"));
    await_door(&mut ann, PlantInput::Unbound);
    eventually("the fault", || {
        gateway
            .read("[System]Project/LastError")
            .to_string()
            .contains("door_Other")
            .then_some(())
    });
}

#[test]
fn the_projects_alarm_stays_until_both_its_file_and_its_map_are_mended() {
    let gateway = start("");
    plan(&gateway).unwrap();
    let await_errors = |of_file: bool, of_map: bool| {
        eventually("the errors", || {
            let text = gateway.read("[System]Project/LastError").to_string();
            let shown = (text.contains("nonsense"), text.contains("not_gltf"));
            (shown == (of_file, of_map)).then_some(())
        })
    };
    gateway.site.put("project/maps/hall.glb", "Half a file");
    await_errors(false, true);
    gateway.edit(&project("# An edit that mends nothing."));
    await_errors(false, true);
    let mistake = project("nonsense = 1");
    gateway.site.put("project/project.toml", mistake);
    await_errors(true, true);
    gateway.site.put("project/maps/hall.glb", model(3.0));
    await_errors(true, false);
    assert_eq!(gateway.active_alarms(), ["Project edit refused"]);

    gateway.edit(&project(""));
    await_errors(false, false);
    let journal = eventually("the alarm's end", || {
        Some(gateway.site.journal()).filter(|it| it.contains("clear"))
    });
    assert_eq!(journal.matches("active").count(), 1, "{journal}");
}

#[test]
fn without_freedoom_the_plan_says_how_to_get_it() {
    let gateway = start("");
    std::fs::remove_file(gateway.site.path("data/wads/freedoom2.wad")).unwrap();
    let plan = plan(&gateway).unwrap();
    assert_eq!(plan.iwad, None);
    assert_contains(
        &plan.problems[0],
        "A plant map needs Freedoom. Download https://",
    );
}

#[test]
fn playing_watching_and_replaying_need_the_right_to_the_maps_tags() {
    let gateway = start("");
    let plan_before = plan(&gateway).unwrap();
    let mut playing = follow(&gateway, &plan_before);
    await_door(&mut playing, PlantInput::Good(0));
    let mut recorded = claim("Ann", 1);
    let hash = |file: &tagfrag_protocol::PlannedFile| FileHash {
        name: file.name.clone(),
        sha256: file.sha256.clone(),
    };
    recorded.game.files = plan_before
        .iwad
        .iter()
        .chain(&plan_before.add_ons)
        .map(hash)
        .collect();
    let id = gateway.record(recorded, &SECONDS.concat());
    assert_eq!(gateway.recording_ids(""), [&*id]);

    gateway.edit(&project(SECRET));
    assert_contains(
        &playing.refusal(),
        "forbidden: The map hall shows tags that you may not read",
    );
    assert_contains(&plan(&gateway).unwrap_err(), "forbidden");
    assert_eq!(
        gateway
            .get("/api/v1/maps/MAP01?iwad=freedoom2.wad&pwad=hall.map")
            .status,
        403
    );

    // The recording keeps its values, and its level, when the map loses that binding and changes.
    gateway.edit(
        &project(SECRET).replace(&format!("{{ object = 'door_Guard', tag = '{OPEN}' }},"), ""),
    );
    gateway.site.put("project/maps/hall.glb", model(3.0));
    let gateway = gateway.restart(Signal::TERM);
    assert_ne!(plan(&gateway).unwrap().add_ons, plan_before.add_ons);
    assert_eq!(gateway.recording_ids(""), [""; 0]);
    assert_eq!(gateway.get(&format!("/api/v1/recordings/{id}")).status, 404);
    let mut watcher = Page::open(&gateway.token("root --role admin"));
    watcher.watch(watch_claim("Root", &format!("recording:{id}")));
    assert_eq!(watcher.view(|_| true).plan.add_ons, plan_before.add_ons);
}

#[test]
fn a_hosted_match_logs_the_tags_and_counts_its_players() {
    let arena = "[[arenas]]\nname = 'Pit'\nrules = 'coop'\npwads = ['hall']";
    let gateway = start(arena);
    let mut ann = Page::open(&gateway);
    sit(&gateway, &mut ann, "Ann", Sharing::default());
    gateway.await_value(COUNT, 1);
    gateway.write(OPEN, true);
    let (id, opening) = (
        eventually("the recording", || gateway.recording_ids("").pop()),
        door(PlantInput::Good(FULL)),
    );
    let recording = eventually("the input", || {
        Some(gateway.recording(&id))
            .filter(|it| it.log.windows(opening.len()).any(|it| it == opening))
    });
    gateway.site.put("match.tfr", recording.encode());
    let (is_in_sync, report) = gateway
        .site
        .run(&["replay", gateway.site.path("match.tfr").to_str().unwrap()]);
    assert!(is_in_sync, "{report}");

    gateway.edit(&project(&format!("{arena}\n{SECRET}")));
    assert_contains(&ann.refusal(), "forbidden");
    gateway.await_value(COUNT, 0);
    ann.send(play("Ann", Sharing::default()));
    assert_contains(&ann.refusal(), "forbidden");
}
