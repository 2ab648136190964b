//! Draws the page's state. Nothing here decides anything.

mod code;
mod console;
mod source;
mod stages;

use crate::app::{Activity, App, Message, Purpose};
use terrace_driver::{Level, Target};
use web_sys::HtmlSelectElement;
use yew::html::Scope;
use yew::prelude::*;

pub fn page(app: &App, link: &Scope<App>) -> Html {
    html! {
        <>
            { header(app, link) }
            <main>
                { source::pane(app, link) }
                <console::Console output={app.output.clone()} on_input={link.callback(Message::EditedInput)} />
                { stages::pane(app, link) }
            </main>
        </>
    }
}

fn header(app: &App, link: &Scope<App>) -> Html {
    let (level, target) = (app.program.level, app.program.target);
    let levels = [(Level::O0, "O0", "-O0, checked"), (Level::O2, "O2", "-O2, fast")];
    let targets = Target::ALL.map(|target| (target, target.name(), target.name()));
    html! {
        <header>
            <h1><img src="icon.svg" alt="" width="24" height="24" />{ "Terrace" }</h1>
            <p class="motto">{ "A whole compiler, in this tab" }</p>
            <div class="group">
                <button class="primary" title="Ctrl+Enter" onclick={link.callback(|_| Message::Build(Purpose::Run))}>
                    <svg viewBox="0 0 12 12" aria-hidden="true"><path d="M2 1l9 5-9 5z" /></svg>{ "Run" }
                </button>
                <button disabled={matches!(app.activity, Activity::Idle)} onclick={link.callback(|_| Message::Stop)}>
                    <svg viewBox="0 0 12 12" aria-hidden="true"><path d="M2 2h8v8H2z" /></svg>{ "Stop" }
                </button>
            </div>
            <div class="group">
                { choice("Optimisation", levels.to_vec(), level, link.callback(Message::ChoseLevel)) }
                { choice("Target", targets.to_vec(), target, link.callback(Message::ChoseTarget)) }
                <button title={format!("An executable for {}", target_title(target))}
                        onclick={link.callback(move |_| Message::Build(Purpose::Download(target)))}>
                    <svg viewBox="0 0 12 12" aria-hidden="true"><path d="M5 0h2v5h3L6 9 2 5h3zM1 10.5h10V12H1z" /></svg>
                    { "Download" }
                </button>
            </div>
        </header>
    }
}

pub fn target_title(target: Target) -> &'static str {
    match target {
        Target::Wasm32Wasi => "any system with a WASI runtime",
        Target::X86_64Linux => "Linux on x86-64",
        Target::Aarch64Linux => "Linux on Arm",
        Target::Aarch64Macos => "a Mac with Apple silicon",
        Target::X86_64Macos => "an Intel Mac",
    }
}

/// A menu of values, each with a name and a title.
fn choice<T>(
    label: &'static str,
    options: Vec<(T, &'static str, &'static str)>,
    chosen: T,
    on_choose: Callback<T>,
) -> Html
where
    T: Copy + PartialEq + 'static,
{
    let items: Vec<Html> = options.iter().map(|&(value, name, title)| option(name, title, value == chosen)).collect();
    let onchange = move |event: Event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        if let Some(&(value, ..)) = options.iter().find(|option| option.1 == name) {
            on_choose.emit(value);
        }
    };
    html! { <select aria-label={label} title={label} {onchange}>{ items }</select> }
}

/// A menu stops following the `selected` attribute of an option that the user has picked, so the key makes it anew.
fn option(name: &'static str, title: &'static str, selected: bool) -> Html {
    html! { <option key={format!("{name} {selected}")} value={name} {selected}>{ title }</option> }
}
