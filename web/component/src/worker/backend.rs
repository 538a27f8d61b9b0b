//! The machine's back end on the browser's own WebAssembly.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Object, Reflect, Uint8Array, WebAssembly};
use tagfrag_dom::{js_to_string, property};
use tagfrag_engine::{HostState, Import, Memory, MemoryFault, Module};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

type ImportClosure = Closure<dyn Fn(Vec<f64>) -> i32>;

/// What the module and its imports both use.
struct InstanceState {
    host_state: RefCell<HostState>,
    memory: RefCell<Option<WebAssembly::Memory>>,
}

impl InstanceState {
    /// Growing the memory replaces its buffer, so the buffer is never kept.
    fn buffer(&self) -> JsValue {
        self.memory
            .borrow()
            .as_ref()
            .map(WebAssembly::Memory::buffer)
            .unwrap_or_default()
    }

    fn memory(&self) -> EngineMemory {
        EngineMemory(Uint8Array::new(&self.buffer()))
    }
}

pub struct BrowserModule {
    shared: Rc<InstanceState>,
    module: WebAssembly::Module,
    imports: Object,
    exports: Object,
    /// The exports that have been called. Each look-up by name would decode that name again.
    functions: Vec<(&'static str, Function)>,
    _closures: Vec<ImportClosure>,
}

impl BrowserModule {
    pub async fn instantiate(
        module: &WebAssembly::Module,
        host_state: HostState,
        variadic: &Function,
    ) -> Result<Self, JsValue> {
        let shared = Rc::new(InstanceState {
            host_state: RefCell::new(host_state),
            memory: RefCell::default(),
        });

        let (imports, mut closures) = (Object::new(), Vec::new());
        for wanted in WebAssembly::Module::imports(module) {
            let [group, name] = ["module", "name"].map(|key| property(&wanted, key));
            // An unknown import is left out, so that the instantiation fails and names it.
            let Some(import) = Import::named(&js_to_string(&group), &js_to_string(&name)) else {
                continue;
            };
            let shared = shared.clone();
            let closure = ImportClosure::new(move |arguments: Vec<f64>| {
                let arguments: Vec<i64> = arguments.iter().map(|&n| n as i64).collect();
                import.call(
                    &mut shared.host_state.borrow_mut(),
                    &mut shared.memory(),
                    &arguments,
                )
            });
            if !Reflect::has(&imports, &group)? {
                Reflect::set(&imports, &group, &Object::new())?;
            }
            let function = variadic.call1(&JsValue::NULL, closure.as_ref())?;
            Reflect::set(&Reflect::get(&imports, &group)?, &name, &function)?;
            closures.push(closure);
        }

        let instance = JsFuture::from(WebAssembly::instantiate_module(module, &imports)).await?;
        let mut engine = Self {
            shared,
            module: module.clone(),
            imports,
            exports: Object::new(),
            functions: Vec::new(),
            _closures: closures,
        };
        engine.use_instance(&instance.unchecked_into());
        Ok(engine)
    }

    fn use_instance(&mut self, instance: &WebAssembly::Instance) {
        self.exports = instance.exports();
        self.functions.clear();
        *self.shared.memory.borrow_mut() = Some(property(&self.exports, "memory").unchecked_into());
    }

    /// The engine's memory as an `ArrayBuffer`, valid until the engine next runs.
    pub fn buffer(&self) -> JsValue {
        self.shared.buffer()
    }
}

impl Module for BrowserModule {
    fn call(&mut self, export: &'static str, arguments: &[i32]) -> Result<i32, String> {
        let known = self.functions.iter().position(|(name, _)| *name == export);
        let index = known.unwrap_or_else(|| {
            self.functions
                .push((export, property(&self.exports, export).unchecked_into()));
            self.functions.len() - 1
        });
        let function = &self.functions[index].1;
        let result = match arguments {
            [] => function.call0(&JsValue::NULL),
            _ => function.apply(
                &JsValue::NULL,
                &arguments.iter().map(|&n| JsValue::from(n)).collect(),
            ),
        };
        match result {
            Ok(result) => Ok(result.as_f64().unwrap_or(0.0) as i32),
            Err(trap) => Err(js_to_string(&trap)),
        }
    }

    fn reinstantiate(&mut self) -> Result<(), String> {
        self.with_host_state(|host_state| *host_state = host_state.for_next_level());
        let instance = WebAssembly::Instance::new(&self.module, &self.imports);
        self.use_instance(&instance.map_err(|error| js_to_string(&error))?);
        Ok(())
    }

    fn with_memory<R>(&mut self, action: impl FnOnce(&mut dyn Memory) -> R) -> R {
        action(&mut self.shared.memory())
    }

    fn with_host_state<R>(&mut self, action: impl FnOnce(&mut HostState) -> R) -> R {
        action(&mut self.shared.host_state.borrow_mut())
    }
}

struct EngineMemory(Uint8Array);

impl EngineMemory {
    fn range(&self, address: u32, length: usize) -> Result<Uint8Array, MemoryFault> {
        let end = address
            .checked_add(length as u32)
            .filter(|&end| end <= self.0.length());
        Ok(self.0.subarray(address, end.ok_or(MemoryFault)?))
    }
}

impl Memory for EngineMemory {
    fn read(&self, address: u32, into: &mut [u8]) -> Result<(), MemoryFault> {
        self.range(address, into.len())
            .map(|range| range.copy_to(into))
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.range(address, bytes.len())
            .map(|range| range.copy_from(bytes))
    }
}
