//! The page. [`app`] holds its state, [`view`] draws that state, and [`glue`] reaches the editor and the workers.
//!
//! It knows the names of languages, stages and targets, but compiles nothing itself.

mod app;
mod examples;
mod glue;
mod output;
mod program;
mod startup;
mod view;

fn main() {
    console_error_panic_hook::set_once();
    yew::Renderer::<app::App>::new().render();
}
