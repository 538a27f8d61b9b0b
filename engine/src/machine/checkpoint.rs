//! Copies an engine's whole state into another instance of the same module.
//!
//! Both instances must be between two frames. There the C stack is always the same, so the stack pointer,
//! which is outside the memory, need not be copied.

use std::sync::Arc;

use super::files::FileSystem;
use super::{EngineStop, Machine, MemoryFault, Module};

const WASM_PAGE_BYTES: usize = 64 << 10;
/// Checkpoints share the blocks of memory that have not changed between them.
const BLOCK_BYTES: usize = 32 << 10;

/// An engine's state between two frames.
pub(crate) struct Checkpoint {
    blocks: Vec<Arc<[u8]>>,
    files: FileSystem,
    steps: u64,
    frames: i32,
    input_address: i32,
}

/// In WebAssembly, comparing two slices goes byte by byte.
fn is_same(one: &[u8], other: &[u8]) -> bool {
    let (one, other) = (one.as_chunks().0, other.as_chunks().0);
    (one.iter().zip(other)).all(|(&a, &b)| u128::from_ne_bytes(a) == u128::from_ne_bytes(b))
}

impl From<MemoryFault> for EngineStop {
    fn from(fault: MemoryFault) -> Self {
        Self::Failed(fault.to_string())
    }
}

impl<M: Module> Machine<M> {
    /// Grows the memory to at least so many blocks, and returns how many it has.
    fn memory_blocks(&mut self, wanted: usize) -> Result<usize, EngineStop> {
        let pages = (wanted * BLOCK_BYTES / WASM_PAGE_BYTES) as i32;
        Ok(self.call("tf_memory_pages", &[pages])? as usize * WASM_PAGE_BYTES / BLOCK_BYTES)
    }

    /// Takes a checkpoint, which shares what it can with an `earlier` one.
    pub(crate) fn checkpoint(
        &mut self,
        earlier: Option<&Checkpoint>,
    ) -> Result<Checkpoint, EngineStop> {
        self.finish_wipe()?;
        let (mut blocks, mut block) = (Vec::<Arc<[u8]>>::new(), vec![0; BLOCK_BYTES]);
        for index in 0..self.memory_blocks(0)? {
            let address = (index * BLOCK_BYTES) as u32;
            self.module
                .with_memory(|memory| memory.read(address, &mut block))?;
            // Most of the memory is zeros, and so the same as the block before.
            let known = earlier
                .and_then(|it| it.blocks.get(index))
                .or(blocks.last());
            let shared = known.filter(|known| is_same(known, &block)).cloned();
            blocks.push(shared.unwrap_or_else(|| block[..].into()));
        }
        Ok(Checkpoint {
            blocks,
            files: self.module.with_host_state(|host| host.files.clone()),
            steps: self.steps,
            frames: self.frames,
            input_address: self.input_address,
        })
    }

    /// Takes on the state of a checkpoint. An engine that has not started yet would have another stack.
    pub(crate) fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EngineStop> {
        self.finish_wipe()?;
        self.memory_blocks(checkpoint.blocks.len())?;
        let mut present = vec![0; BLOCK_BYTES];
        for (index, block) in checkpoint.blocks.iter().enumerate() {
            let address = (index * BLOCK_BYTES) as u32;
            // A page that is never written takes no memory.
            self.module.with_memory(|memory| {
                memory.read(address, &mut present)?;
                if is_same(&present, block) {
                    Ok(())
                } else {
                    memory.write(address, block)
                }
            })?;
        }
        self.module
            .with_host_state(|host| host.files = checkpoint.files.clone());
        (self.steps, self.frames) = (checkpoint.steps, checkpoint.frames);
        self.input_address = checkpoint.input_address;
        Ok(())
    }
}
