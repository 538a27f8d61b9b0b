//! Passing a game to a colleague.

use super::{DOOM, doom, with_ann};
use crate::support::Gateway;

#[test]
fn a_game_waits_in_the_colleagues_slot_for_its_sender() {
    let gateway = Gateway::start();
    let [ann, bob, cy] = ["Ann", "bob", "cy"].map(|name| gateway.user(name, "player"));
    for (sender, description) in [(&ann, "FIRST"), (&ann, "SECOND"), (&cy, "THIRD")] {
        let place = format!("{DOOM}/handover?to=BOB");
        sender.upload(&place, &doom(description)).ok();
    }
    assert_eq!(bob.slots(), ["from-Ann SECOND/FIRST", "from-cy THIRD/"]);
    assert!(ann.slots().is_empty());

    let place = format!("{DOOM}/from-ann");
    assert_eq!(ann.download(&place).status, 404);
    assert_eq!(bob.load(&place), doom("SECOND"));
    assert_eq!(bob.erase(&place).status, 204);
    assert_eq!(bob.slots(), ["from-cy THIRD/"]);
}

#[test]
fn only_a_user_hands_over_and_only_to_another_player() {
    let (gateway, ann) = with_ann();
    gateway.site.add_user("guest", "viewer");
    let token = gateway.token("robot --role player");
    for (query, words) in [
        ("", "Name the colleague"),
        ("to=", "Name the colleague"),
        ("to=nobody", "no user named `nobody`"),
        ("to=robot", "no user named"),
        ("to=ANN", "You are ann"),
        ("to=guest", "guest may not play"),
    ] {
        let answer = ann.upload(&format!("{DOOM}/handover?{query}"), &doom("A"));
        answer.assert_problem(400, "bad_recipient", words);
    }
    let answer = token.upload(&format!("{DOOM}/handover?to=ann"), &doom("A"));
    answer.assert_problem(403, "forbidden", "API token");
    assert_eq!(ann.listing()["usedBytes"], 0);
    assert!(ann.slots().is_empty());
}
