//! The TypeScript in `www/src`, as Rust sees it.

use crate::program::Job;
use terrace_web_protocol::Response;
use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "./glue.js")]
extern "C" {
    pub type Editor;

    /// Without `on_change`, the text is read-only.
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, label: &str, on_change: &JsValue) -> Editor;

    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, text: &str, syntax: &str);

    #[wasm_bindgen(method)]
    pub fn mark(this: &Editor, problems: JsValue);

    #[wasm_bindgen(method)]
    pub fn select(this: &Editor, from: u32, to: u32);

    /// A program in its own worker.
    pub type Process;

    /// `on_output` gets the text and whether it is standard error; `on_end` gets the exit status or else the reason,
    /// and the milliseconds.
    #[wasm_bindgen(constructor)]
    pub fn new(executable: &[u8], input: &str, on_output: JsValue, on_end: JsValue) -> Process;

    #[wasm_bindgen(method)]
    pub fn stop(this: &Process);

    #[wasm_bindgen(catch, js_name = compile)]
    async fn send_to_compiler(part: &str, runtime: Option<&str>, request: JsValue) -> Result<JsValue, JsValue>;

    /// Ends every compilation in progress with an error.
    #[wasm_bindgen(js_name = stopCompilers)]
    pub fn stop_compilers();

    #[wasm_bindgen(js_name = saveFile)]
    pub fn save_file(name: &str, bytes: &[u8]);

    #[wasm_bindgen(js_name = onRunShortcut)]
    pub fn on_run_shortcut(run: JsValue);
}

/// An error means that the compiler itself failed, or could not be loaded.
pub async fn compile(job: Job) -> Result<Response, String> {
    let request = serde_wasm_bindgen::to_value(&job.request).map_err(|error| error.to_string())?;
    let response = send_to_compiler(job.part, job.runtime, request).await;
    let response = response.map_err(|error| String::from(error.unchecked_into::<js_sys::Error>().message()))?;
    serde_wasm_bindgen::from_value(response).map_err(|error| error.to_string())
}
