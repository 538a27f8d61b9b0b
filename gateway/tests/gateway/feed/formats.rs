//! Pins the exact JSON of the feed's events and of its stored state. Plug-ins and existing data
//! folders depend on both.

use serde_json::{Value, json};

use super::{FeedSocket, claim, completed, death, frag, playing};
use crate::support::{Gateway, PageSocket};

const EVENTS: &str = r#"
{"game":"doom","number":1,"player":"Ann","time":0,"type":"player_joined","version":1}
{"game":"doom","iwad":"freedoom1.wad","map":"E1M1","number":2,"player":"Ann","pwads":["a.wad"],"time":0,"type":"game_started","version":1}
{"game":"doom","iwad":"freedoom1.wad","map":"E1M2","number":3,"player":"Ann","pwads":["a.wad"],"skill":3,"time":0,"type":"level_started","version":1}
{"game":"doom","items":5,"iwad":"freedoom1.wad","kills":4,"leaderboard":[],"map":"E1M1","number":4,"player":"Ann","pwads":["a.wad"],"seconds":2.0,"secrets":1,"skill":3,"tics":70,"time":0,"totalItems":7,"totalKills":6,"totalSecrets":2,"type":"level_completed","version":1}
{"description":"A","game":"doom","map":"E1M2","number":5,"player":"Ann","slot":2,"time":0,"type":"saved","version":1}
{"arena":"Pit","game":"doom","number":6,"players":["Ann","Bob"],"rules":"deathmatch","started":0,"time":0,"type":"match_started","version":1}
{"arena":"Pit","game":"doom","killer":"Ann","map":"E1M1","number":7,"time":0,"type":"frag","version":1,"victim":"Bob","weapon":"shotgun"}
{"arena":"Pit","cause":"monster","game":"doom","map":"E1M1","number":8,"player":"Ann","time":0,"type":"death","version":1,"weapon":""}
{"alarms":[],"arena":"Pit","by":["Bob"],"game":"doom","map":"E1M2","number":9,"player":"Ann","tags":["[default]A"],"time":0,"type":"paused","version":1}
{"alarms":[],"arena":"Pit","by":["Bob"],"game":"doom","map":"E1M2","number":10,"player":"Ann","tags":["[default]A"],"time":0,"type":"resumed","version":1}
{"arena":"Pit","game":"doom","number":11,"players":["Ann","Bob"],"rules":"deathmatch","started":0,"time":0,"type":"match_ended","version":1}
{"arena":"Pit","game":"doom","map":"E1M2","number":12,"player":"Ann","time":0,"type":"game_ended","version":1}
{"game":"doom","map":"E1M2","number":13,"player":"Ann","reason":"closed","time":0,"type":"player_left","version":1}
"#;

/// The key and value of each row of `feed_state` after event 9.
const STORED_STATE: &str = r#"
mark/1fc4d77a78403b9317cee07d93271c5d {"highest":6,"skipped":[],"used":9}
match/2 {"arena":{"spelling":"Pit","key":"pit"},"host":2,"game":"doom","rules":"deathmatch","started":0,"names":[[1,"Ann"],[3,"Bob"]]}
number 9
player/1fc4d77a78403b9317cee07d93271c5d {"key":"1fc4d77a78403b9317cee07d93271c5d","name":"Ann","game":"doom","data":{"id":"doom-1","iwad":"freedoom1.wad","pwads":["a.wad"]},"map":"E1M2","skill":3,"arena":"Pit","pause":{"tags":["[default]A"],"alarms":[],"by":["Bob"]},"is_playing":true,"is_online":true}
score/ann {"used":6,"entry":{"player":"Ann","frags":1,"deaths":0}}
score/bob {"used":6,"entry":{"player":"Bob","frags":0,"deaths":1}}
"#;

/// Replaces every timestamp in `value` with 0.
fn zero_times(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(zero_times),
        Value::Object(members) => {
            for (name, member) in members {
                if (name == "time" || name == "started") && member.is_i64() {
                    *member = 0.into();
                }
                zero_times(member);
            }
        }
        _ => {}
    }
}

#[test]
fn events_and_stored_state_keep_their_json() {
    let gateway = Gateway::start();
    let (mut ann, mut bob) = (playing(&gateway, "Ann"), PageSocket::open(&gateway));
    ann.send_event(2, "level_started", json!({ "map": "E1M2", "skill": 3 }));
    ann.send_event(3, "level_completed", completed(70));
    ann.send_event(4, "saved", json!({ "slot": 2, "description": "A" }));
    ann.take_seat(claim("host", "Ann", false, None));
    let (peer, _) = bob.take_seat(claim("join", "Bob", false, None));
    ann.send(claim("host", "Ann", true, None));
    ann.send_event_as(2, 1, "frag", frag(1, peer));
    ann.send_event(5, "death", death());
    ann.send_event(6, "paused", json!({ "tag": "[default]A", "player": "Bob" }));

    let database = gateway.site.database();
    for line in STORED_STATE.trim().lines() {
        let (key, expected) = line.split_once(' ').unwrap();
        let select = "SELECT value FROM feed_state WHERE key = ?1";
        let stored = database.query_row(select, [key], |row| row.get::<_, String>(0));
        let mut stored: Value = serde_json::from_str(&stored.expect(key)).unwrap();
        zero_times(&mut stored);
        assert_eq!(stored, serde_json::from_str::<Value>(expected).unwrap());
    }

    ann.send_event(7, "resumed", json!({}));
    for id in [2, 1] {
        ann.send(json!({ "close": { "id": id } }));
    }
    let mut feed = FeedSocket::open(&gateway, "after=0");
    for expected in EVENTS.trim().lines() {
        let mut event = feed.next();
        zero_times(&mut event);
        assert_eq!(event.to_string(), expected);
    }
}
