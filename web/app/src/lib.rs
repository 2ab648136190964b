//! The page. [`app`] holds its state, [`view`] draws that state, and [`glue`] reaches the editor and the workers.
//!
//! It knows the names of languages, stages and targets, but compiles nothing itself.

mod app;
mod download;
mod drafts;
mod examples;
mod glue;
mod launch;
mod output;
mod preview;
pub mod program;
pub mod project;
mod startup;
pub mod stored;
mod view;

pub fn start() {
    console_error_panic_hook::set_once();
    wasm_bindgen_futures::spawn_local(async {
        yew::Renderer::<app::App>::with_props(startup::opening().await).render();
    });
}
