//! Two machines that get the same input, of which one is also asked for a snapshot at every tic.

use tagfrag_engine::{Control, PICTURE_BYTES, SAMPLES_PER_TIC, Stat};

use super::file_names;
use crate::headless::rig::Rig;

pub struct Twins {
    plain: Rig,
    watched: Rig,
    /// How many snapshots have been made.
    pub snapshots: usize,
    /// The slot and description of each save from the menu.
    pub saves: Vec<(u8, String)>,
    tics: usize,
}

impl Twins {
    pub fn new(make: impl Fn() -> Rig) -> Self {
        Self {
            plain: make(),
            watched: make(),
            snapshots: 0,
            saves: Vec::new(),
            tics: 0,
        }
    }

    pub fn stat(&mut self, stat: Stat) -> i32 {
        self.plain.stat(stat)
    }

    /// Does the same to both, and then runs them.
    pub fn act(&mut self, tics: usize, action: impl Fn(&mut Rig)) {
        action(&mut self.plain);
        action(&mut self.watched);
        (0..tics).for_each(|_| self.tic());
    }

    pub fn key(&mut self, code: &str) {
        self.act(4, |rig| rig.key(code, 0));
    }

    pub fn press(&mut self, control: Control) {
        self.act(4, |rig| rig.pulse(control));
    }

    /// Fails at the first difference that a player or a page could notice.
    fn tic(&mut self) {
        self.snapshots += usize::from(self.watched.snapshot().is_some());
        self.tics += 1;
        let [plain, watched] = [&mut self.plain, &mut self.watched].map(|rig| {
            let tic = rig.run(1);
            let bytes = |rig: &mut Rig, address: Option<u32>, length: u32| {
                address.map(|address| rig.memory()[address as usize..][..length as usize].to_vec())
            };
            let picture = bytes(rig, tic.picture, PICTURE_BYTES);
            let sound = bytes(rig, tic.sound, SAMPLES_PER_TIC * 8);
            // Saves hold addresses, which may differ.
            let save = rig.0.take_save().map(|(slot, save)| {
                let save = save.unwrap();
                (slot, save.description(), file_names(&save))
            });
            (picture, sound, rig.0.stats().unwrap(), save)
        });
        assert!(plain.0 == watched.0, "picture {}", self.tics);
        assert!(plain.1 == watched.1, "sound {}", self.tics);
        assert_eq!((plain.2, &plain.3), (watched.2, &watched.3));
        self.saves
            .extend(plain.3.map(|(slot, name, _)| (slot, name)));
    }
}
