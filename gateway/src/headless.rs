//! The machine's back end on wasmtime, for games that no browser shows.

use tagfrag_engine::{Devices, Game, Import, Launch, Machine, Memory, Module, Stop};
use wasmtime::{Caller, Extern, Func, Instance, Store, Val};

use crate::assets;

/// Why an engine could not be made ready.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The embedded module and this machine do not fit together.
    #[error("The {game} engine did not load ({cause}); build the gateway again.")]
    Module {
        /// The game's title.
        game: &'static str,
        /// What wasmtime said.
        cause: String,
    },
    /// It loaded, and stopped at once.
    #[error(transparent)]
    Stopped(#[from] Stop),
}

/// A game's engine, compiled once for any number of machines.
pub struct Engine {
    game: Game,
    module: wasmtime::Module,
}

/// One instance of an [`Engine`].
pub struct Headless {
    store: Store<Devices>,
    instance: Instance,
    memory: wasmtime::Memory,
}

fn unloadable(game: Game, cause: impl std::fmt::Display) -> LoadError {
    LoadError::Module {
        game: game.info().title,
        cause: format!("{cause:#}"),
    }
}

impl Engine {
    /// Compiles the same module that browsers are sent.
    ///
    /// # Errors
    /// If wasmtime cannot compile it for this processor.
    pub fn compile(game: Game) -> Result<Self, LoadError> {
        let asset = assets::find(&format!("{}.wasm", game.info().id));
        let asset = asset.ok_or_else(|| unloadable(game, "it is not embedded"))?;
        let module = wasmtime::Module::new(&wasmtime::Engine::default(), asset.bytes);
        let module = module.map_err(|error| unloadable(game, error))?;
        Ok(Self { game, module })
    }

    /// A new machine, which sees nothing but what is in `launch`.
    ///
    /// # Errors
    /// If the module wants an import that the machine lacks, or does not start.
    pub fn start(&self, launch: Launch) -> Result<Machine<Headless>, LoadError> {
        let mut store = Store::new(self.module.engine(), Devices::new(launch));
        let mut imports = Vec::new();
        for wanted in self.module.imports() {
            let known = Import::named(wanted.module(), wanted.name());
            let Some((import, signature)) = known.zip(wanted.ty().func().cloned()) else {
                return Err(unloadable(
                    self.game,
                    format!("it imports {}", wanted.name()),
                ));
            };
            let function = move |caller: Caller<Devices>, given: &[Val], results: &mut [Val]| {
                results.fill(Val::I32(call_import(import, caller, given)?));
                Ok(())
            };
            imports.push(Func::new(&mut store, signature, function).into());
        }

        let instance = Instance::new(&mut store, &self.module, &imports);
        let instance = instance.map_err(|error| unloadable(self.game, error))?;
        let memory = instance.get_memory(&mut store, "memory");
        Ok(Machine::new(Headless {
            memory: memory.ok_or_else(|| unloadable(self.game, "it has no memory"))?,
            store,
            instance,
        })?)
    }
}

fn call_import(
    import: Import,
    mut caller: Caller<Devices>,
    given: &[Val],
) -> wasmtime::Result<i32> {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else {
        wasmtime::bail!("the module has no memory");
    };
    let widen = |value: &Val| value.i64().or(value.i32().map(i64::from));
    let arguments: Vec<i64> = given.iter().filter_map(widen).collect();
    let (mut bytes, devices) = memory.data_and_store_mut(&mut caller);
    Ok(import.call(devices, &mut bytes, &arguments))
}

impl Headless {
    /// The engine's whole memory, in which a tic's picture and sound are.
    pub fn memory(&self) -> &[u8] {
        self.memory.data(&self.store)
    }
}

impl Module for Headless {
    fn call(&mut self, export: &'static str, arguments: &[i32]) -> Result<i32, String> {
        let function = self.instance.get_func(&mut self.store, export);
        let function = function.ok_or_else(|| format!("it does not export {export}"))?;
        let arguments: Vec<Val> = arguments.iter().copied().map(Val::I32).collect();
        let mut results = vec![Val::I32(0); function.ty(&self.store).results().len()];
        let called = function.call(&mut self.store, &arguments, &mut results);
        called.map_err(|trap| trap.root_cause().to_string())?;
        Ok(results.first().and_then(Val::i32).unwrap_or(0))
    }

    fn with_memory<R>(&mut self, action: impl FnOnce(&mut dyn Memory) -> R) -> R {
        action(&mut self.memory.data_mut(&mut self.store))
    }

    fn with_devices<R>(&mut self, action: impl FnOnce(&mut Devices) -> R) -> R {
        action(self.store.data_mut())
    }
}
