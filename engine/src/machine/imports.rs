//! The host functions that an engine module imports.

use super::{HostState, Memory, wasi};

/// A host function that an engine module may import.
#[derive(Clone, Copy)]
pub struct Import(HostFunction);

#[derive(Clone, Copy)]
enum HostFunction {
    Clock,
    GameSaved,
    HasNetwork,
    PollKey,
    PollPacket,
    SendPacket,
    Wasi(wasi::Function),
}

impl Import {
    /// Looks up an import by its module and name. Returns `None` if the host does not provide it.
    pub fn named(module: &str, name: &str) -> Option<Self> {
        Some(Self(match (module, name) {
            ("host", "clock_ms") => HostFunction::Clock,
            ("host", "game_saved") => HostFunction::GameSaved,
            ("host", "has_network") => HostFunction::HasNetwork,
            ("host", "poll_key") => HostFunction::PollKey,
            ("host", "poll_packet") => HostFunction::PollPacket,
            ("host", "send_packet") => HostFunction::SendPacket,
            ("wasi_snapshot_preview1", name) => HostFunction::Wasi(wasi::function(name)?),
            _ => return None,
        }))
    }

    /// Runs the host function. The caller widens both `i32` and `i64` arguments to `i64`.
    pub fn call(
        self,
        host_state: &mut HostState,
        memory: &mut dyn Memory,
        arguments: &[i64],
    ) -> i32 {
        let arguments = wasi::Arguments(arguments);
        match self.0 {
            HostFunction::Clock => host_state.clock_ms as i32,
            HostFunction::GameSaved => {
                // A replay repeats the saves of the player whose game it is.
                if let Some(saved) = host_state.saved.get_mut(arguments.word(0) as usize) {
                    *saved = host_state.log.is_some();
                }
                0
            }
            HostFunction::PollKey => i32::from(host_state.keys.poll().is_some_and(|event| {
                host_state.log.iter_mut().for_each(|log| log.add_key(event));
                let words = [event.down.into(), event.key.into(), event.typed.into()];
                memory.write_words(arguments.word(0), &words).is_ok()
            })),
            HostFunction::HasNetwork => host_state.net.is_some().into(),
            HostFunction::PollPacket => {
                let [peer, bytes, capacity] = [0, 1, 2].map(|index| arguments.word(index));
                (host_state.packets.poll(memory, peer, bytes, capacity)).unwrap_or(0)
            }
            HostFunction::SendPacket => {
                let [peer, bytes, length] = [0, 1, 2].map(|index| arguments.word(index));
                host_state.packets.send_from(memory, peer, bytes, length);
                0
            }
            HostFunction::Wasi(function) => match function(host_state, memory, arguments) {
                Ok(()) => 0,
                Err(errno) => errno as i32,
            },
        }
    }
}
