//! The TypeScript in `www/src`, as Rust sees it.

use crate::program::Job;
use js_sys::{JsString, Reflect};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use terrace_web_protocol::Response;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::Callback;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    pub type SourceEditor;

    /// `on_change` hears the text, and `on_pick` the index of a file whose line was picked in a stage.
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, on_change: JsValue, on_pick: JsValue) -> SourceEditor;

    /// Each file keeps its own undo history, until `edition` changes.
    #[wasm_bindgen(method)]
    pub fn show(this: &SourceEditor, edition: u32, file: usize, text: &str, syntax: &str);

    #[wasm_bindgen(method)]
    pub fn mark(this: &SourceEditor, problems: JsValue);

    #[wasm_bindgen(method)]
    pub fn select(this: &SourceEditor, from: u32, to: u32);

    pub type ListingViewer;

    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element) -> ListingViewer;

    #[wasm_bindgen(method)]
    pub fn show(this: &ListingViewer, listing: &JsValue, syntax: &str);

    #[wasm_bindgen(method)]
    pub fn explain(this: &ListingViewer, help: JsValue);

    #[wasm_bindgen(method)]
    pub fn destroy(this: &ListingViewer);

    /// Lights up a source line and its ops everywhere, and scrolls to them.
    pub fn pick(origin: u32);

    /// A program in its own worker.
    pub type Process;

    #[wasm_bindgen(js_name = startProcess)]
    pub fn start_process(launch: JsValue, on_event: JsValue) -> Process;

    /// An empty text ends the input.
    #[wasm_bindgen(method)]
    pub fn answer(this: &Process, text: &str);

    /// Gives the list of [`NamedBytes`] that it has written.
    #[wasm_bindgen(method)]
    pub fn stop(this: &Process) -> JsValue;

    #[wasm_bindgen(catch, js_name = compile)]
    async fn send_to_compiler(request: JsValue) -> Result<JsValue, JsValue>;

    /// Ends every compilation in progress with an error.
    #[wasm_bindgen(js_name = stopCompiler)]
    pub fn stop_compiler();

    #[wasm_bindgen(js_name = isLoaded)]
    pub fn is_loaded(part: &str) -> bool;

    #[wasm_bindgen(catch)]
    pub async fn arrange(graph: JsValue) -> Result<JsValue, JsValue>;

    /// Without a width, the bytes are a PNG file; with one, RGBA pixels.
    pub fn paint(canvas: &Element, bytes: js_sys::Uint8Array, width: Option<u32>);

    pub async fn pack(text: &str) -> JsValue;

    /// Gives undefined if the text would be longer than `limit` bytes.
    #[wasm_bindgen(catch)]
    pub async fn unpack(packed: &str, limit: u32) -> Result<JsValue, JsValue>;

    /// Gives whether the browser allowed it.
    pub async fn copy(text: &str) -> JsValue;

    pub fn store(key: &str, json: &JsString) -> bool;

    #[wasm_bindgen(js_name = storeInTab)]
    pub fn store_in_tab(key: &str, json: &JsString);

    /// The `saved` of a stored draft, without bringing its files into Rust.
    #[wasm_bindgen(js_name = storedTime)]
    pub fn stored_time(key: &str) -> Option<f64>;

    #[wasm_bindgen(js_name = saveFile)]
    pub fn save_file(name: &str, bytes: &[u8]);

    #[wasm_bindgen(js_name = chooseFiles)]
    pub fn choose_files();

    /// Hears a list of [`NamedBytes`], chosen or dropped. A file over `limit` comes without its bytes.
    #[wasm_bindgen(js_name = onFiles)]
    pub fn on_files(limit: u32, listener: JsValue);

    /// Hears the percentage while files are being fetched, then undefined.
    #[wasm_bindgen(js_name = onProgress)]
    pub fn on_progress(listener: JsValue);

    #[wasm_bindgen(js_name = onRunShortcut)]
    pub fn on_run_shortcut(listener: JsValue);

    #[wasm_bindgen(js_name = onLink)]
    pub fn on_link(listener: JsValue);

    #[wasm_bindgen(js_name = keepOffline)]
    pub fn keep_offline(after_milliseconds: u32);
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct NamedBytes {
    pub name: String,
    #[serde(default, with = "serde_bytes")]
    pub bytes: Option<Vec<u8>>,
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_throw()
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> T {
    serde_wasm_bindgen::from_value(value).unwrap_throw()
}

/// A JavaScript function of one argument.
pub fn listener<T: DeserializeOwned + 'static>(callback: Callback<T>) -> JsValue {
    Closure::<dyn Fn(JsValue)>::new(move |value| callback.emit(from_js(value))).into_js_value()
}

pub struct Answer {
    /// Without its listing.
    pub response: Response,
    /// It can be megabytes long, and only the viewer reads it, so it stays in JavaScript.
    pub listing: Option<JsValue>,
}

impl Answer {
    pub fn listing_text(&self) -> Option<String> {
        Reflect::get(self.listing.as_ref()?, &"text".into()).ok()?.as_string()
    }
}

/// An error means that the compiler itself failed, or could not be loaded.
pub async fn compile(job: &Job) -> Result<Answer, String> {
    let response = send_to_compiler(to_js(&job.request())).await;
    let response = response.map_err(|error| String::from(error.unchecked_into::<js_sys::Error>().message()))?;
    let listing = Reflect::get(&response, &"listing".into()).ok().filter(JsValue::is_object);
    let _ = Reflect::set(&response, &"listing".into(), &JsValue::UNDEFINED);
    Ok(Answer { response: serde_wasm_bindgen::from_value(response).map_err(|error| error.to_string())?, listing })
}
