//! The pages for watching, recordings and ghosts, and the ways from history to a recording.

mod leaderboard;
mod list;
mod live;
mod moments;

use tagfrag_e2e::{Gateway, Tab};
use tagfrag_engine::Game;
use tagfrag_engine::wad::{Directory, Lump, assemble};
use tagfrag_placeholder::iwad;

use crate::pages::{page_problems, until_present, until_text};
use crate::phones::{assert_nothing_is_cut_off, use_phone};

/// A gateway with Heretic's placeholder data, whose one map is a corridor with its exit straight
/// ahead. In the add-on `lava.wad`, that corridor's floor kills in six seconds.
fn gateway_with_corridor() -> Gateway {
    const LAVA: i16 = 16;
    const SECTOR_SPECIAL: std::ops::Range<usize> = 22..24;
    let (gateway, heretic) = (Gateway::with_empty_page(), iwad(Game::Heretic));
    let directory = Directory::read(&heretic).unwrap();
    let map = directory.lumps().iter().skip_while(|it| it.name != "E1M1");
    let read = |lump: &Lump| (lump.name.clone(), lump.read(&heretic, lump.size).unwrap());
    let mut lumps: Vec<_> = map.take(11).map(read).collect();
    let sectors = lumps.iter_mut().find(|lump| lump.0 == "SECTORS").unwrap();
    sectors.1[SECTOR_SPECIAL].copy_from_slice(&LAVA.to_le_bytes());
    gateway.add_wad("lava.wad", assemble(b"PWAD", &lumps));
    gateway.add_wad("heretic.wad", heretic);
    gateway
}

/// Checks the page as it is now, for accessibility and on a phone.
async fn assert_page_is_sound(tab: &Tab) {
    assert_eq!(page_problems(tab).await, [""; 0]);
    assert_nothing_is_cut_off(tab).await;
}

/// Clicks a link, and waits for its page.
async fn follow(tab: &Tab, selector: &str, address: &str) {
    tab.click(selector).await;
    tab.page.wait_for_url(address, None).await.unwrap();
}
