//! Game data that this browser has downloaded before, in IndexedDB by hash.
//!
//! It only saves time. Where it is missing, full or broken, files are downloaded again.

use js_sys::{Array, Date, Promise, Uint8Array};
use tagfrag_dom::Listener;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, IdbDatabase, IdbObjectStore, IdbRequest, IdbTransactionMode};

/// Past this, the files that were played longest ago go.
const MAX_BYTES: f64 = (256 << 20) as f64;

const FILES: &str = "files";
/// `[hash, size, last use]` for each file, apart from it so that listing them loads no file.
const USES: &str = "uses";

pub struct Store(IdbDatabase);

async fn result(request: &IdbRequest) -> Result<JsValue, JsValue> {
    let outcome = Promise::new(&mut |resolve, reject| {
        request.set_onsuccess(Some(&resolve));
        request.set_onerror(Some(&reject));
    });
    JsFuture::from(outcome).await?;
    request.result()
}

impl Store {
    pub async fn open() -> Option<Self> {
        let request = super::scope()
            .indexed_db()
            .ok()??
            .open("tagfrag-wads")
            .ok()?;
        let opened = request.clone();
        let _first_use = Listener::new(&request, "upgradeneeded", move |_: Event| {
            let database: IdbDatabase = opened.result().unwrap_or_default().unchecked_into();
            let _ = [FILES, USES].map(|name| database.create_object_store(name));
        });
        Some(Self(result(&request).await.ok()?.unchecked_into()))
    }

    pub async fn get(&self, sha256: &str) -> Option<Vec<u8>> {
        let [files, uses] = self.tables().ok()?;
        let found = result(&files.get(&sha256.into()).ok()?).await.ok()?;
        let bytes: Uint8Array = found.dyn_into().ok()?;
        note_use(&uses, sha256, bytes.length()).ok()?;
        Some(bytes.to_vec())
    }

    pub async fn put(&self, sha256: &str, bytes: &[u8]) -> Result<(), JsValue> {
        let [files, uses] = self.tables()?;
        let known: Array = result(&uses.get_all()?).await?.unchecked_into();
        let mut known: Vec<Array> = known.iter().map(JsCast::unchecked_into).collect();
        let number = |row: &Array, column| row.get(column).as_f64().unwrap_or(0.0);
        let mut total = bytes.len() as f64 + known.iter().map(|row| number(row, 1)).sum::<f64>();
        while total > MAX_BYTES
            && let Some(oldest) = (0..known.len()).min_by_key(|&row| number(&known[row], 2) as u64)
        {
            let row = known.swap_remove(oldest);
            total -= number(&row, 1);
            files.delete(&row.get(0))?;
            uses.delete(&row.get(0))?;
        }

        note_use(&uses, sha256, bytes.len() as u32)?;
        files.put_with_key(&Uint8Array::from(bytes), &sha256.into())?;
        let stored = Promise::new(&mut |resolve, reject| {
            files.transaction().set_oncomplete(Some(&resolve));
            files.transaction().set_onabort(Some(&reject));
        });
        JsFuture::from(stored).await.map(drop)
    }

    fn tables(&self) -> Result<[IdbObjectStore; 2], JsValue> {
        let (names, mode) = (
            Array::of2(&FILES.into(), &USES.into()),
            IdbTransactionMode::Readwrite,
        );
        let transaction = self
            .0
            .transaction_with_str_sequence_and_mode(&names, mode)?;
        Ok([
            transaction.object_store(FILES)?,
            transaction.object_store(USES)?,
        ])
    }
}

fn note_use(uses: &IdbObjectStore, sha256: &str, size: u32) -> Result<IdbRequest, JsValue> {
    let row = Array::of3(&sha256.into(), &size.into(), &Date::now().into());
    uses.put_with_key(&row, &sha256.into())
}

impl Drop for Store {
    fn drop(&mut self) {
        self.0.close();
    }
}
