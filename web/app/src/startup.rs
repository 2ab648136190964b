//! The program that the page opens with: the one it had before a reload, the one in its address, or an example.

use crate::examples;
use crate::program::Program;
use terrace_driver::{Language, Level, Target};
use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

/// Also gives a warning if the address cannot be followed exactly.
pub fn program() -> (Program, Option<String>) {
    let parameter = |name| parameters()?.get(name);
    let (name, code) = (parameter("lang"), parameter("code"));
    let language = name.as_deref().and_then(Language::from_name);
    let warning = name
        .filter(|_| language.is_none())
        .map(|name| format!("The link's language, '{name}', is unknown. Choose one above the editor."));
    let language = language.unwrap_or(Language::Fortran);
    // The editor has only one kind of line ending.
    let code = code.map(|code| code.replace("\r\n", "\n").replace('\r', "\n").into());
    let text = code.or(examples::first(language).map(|example| example.text.into())).unwrap_or_default();
    (Program { text, language, level: Level::O0, target: Target::Wasm32Wasi }, warning)
}

fn parameters() -> Option<UrlSearchParams> {
    let window = web_sys::window()?;
    let remembered = window.history().ok()?.state().ok()?.as_string();
    UrlSearchParams::new_with_str(&remembered.or(window.location().search().ok())?).ok()
}

/// Keeps the program in this tab's history entry, which outlives a reload.
pub fn remember(program: &Program) {
    let code = js_sys::encode_uri_component(&program.text);
    let state = JsValue::from(format!("lang={}&code={code}", program.language.name()));
    // A browser may refuse a state that is too large; the editor still has the text.
    let _ = web_sys::window().and_then(|window| window.history().ok()?.replace_state(&state, "").ok());
}
