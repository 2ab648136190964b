//! The bar at the top: the one set of options, and what can be done with the program.

use super::controls::{Icon, checkbox, choice, icon, icon_button};
use crate::app::{Activity, App, Edit, Message, Purpose};
use crate::download::{Product, target_title};
use crate::drafts::{self, Draft};
use terrace_stages::{Kernels, Target};
use wasm_bindgen::JsValue;
use yew::html::Scope;
use yew::prelude::*;

pub fn header(app: &App, link: &Scope<App>) -> Html {
    let program = &app.project().program;
    let levels = [
        ((false, Kernels::Serial), "O0", "-O0"),
        ((true, Kernels::Serial), "O2", "-O2"),
        ((true, Kernels::Threads), "parallel", "Parallel"),
        ((true, Kernels::WebGpu), "webgpu", "WebGPU"),
    ];
    let targets = Target::ALL.map(|target| (target, target.name(), target.name()));
    let build = |purpose| link.callback(move |_| Message::Build(purpose));
    let platform = target_title(program.target);
    html! {
        <header>
            <h1><img src="icon.svg" alt="" width="24" height="24" />{ "Terrace" }</h1>
            <p class="motto">{ "A whole compiler, in this tab" }</p>
            <div class="group">
                <button class="primary" title="Ctrl+Enter" onclick={build(Purpose::Run)}>{ icon(Icon::Run) }{ "Run" }</button>
                <button disabled={matches!(app.activity, Activity::Idle)} onclick={link.callback(|_| Message::Stop)}>{ icon(Icon::Stop) }{ "Stop" }</button>
            </div>
            <div class="group options">
                { choice("Optimisation", levels.to_vec(), (program.optimize, program.kernels), link.callback(Edit::Optimize)) }
                { checkbox("Checks", "Check bounds, pointers and more as the program runs", program.has_checks(), link.callback(Edit::Checks)) }
                { choice("Target", targets.to_vec(), program.target, link.callback(Edit::Target)) }
            </div>
            <div class="group joined">
                <button title={format!("An executable for {platform}")} onclick={build(Purpose::Download(Product::Executable))}>
                    { icon(Icon::Download) }{ "Download" }
                </button>
                <button title="An object file, for a native target" disabled={program.target == Target::Wasm32Wasi}
                        onclick={build(Purpose::Download(Product::Object))}>{ "Object" }</button>
            </div>
            <div class="group keep">
                <Drafts open={app.draft.id.clone()} on_open={link.callback(|draft| Edit::Open(Box::new(draft)))} />
                <button onclick={link.callback(|_| Message::Share)}>{ icon(Icon::Link) }{ "Share" }</button>
            </div>
            if let Some(percent) = app.progress {
                <progress aria-label="Loading the compiler" max="100" value={percent.to_string()} />
            }
        </header>
    }
}

#[derive(Properties, PartialEq)]
struct DraftsProps {
    open: String,
    on_open: Callback<Draft>,
}

/// Reads the list each time that it is opened, since other tabs write to it too.
#[component]
fn Drafts(DraftsProps { open, on_open }: &DraftsProps) -> Html {
    let list = use_state(Vec::<Draft>::new);
    let item = |draft: &Draft| {
        let files = &draft.project.program.files;
        let names = files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ");
        let lines = files[0].text.lines().map(str::trim);
        let gist: String = lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .take(3)
            .flat_map(|line| line.chars().chain([' ']))
            .take(80)
            .collect();
        let time = js_sys::Date::new(&draft.saved.into()).to_locale_string("default", &JsValue::UNDEFINED);
        let (chosen, id, list) = (draft.clone(), draft.id.clone(), list.clone());
        let delete = Callback::from(move |_| {
            drafts::delete(&id);
            list.set(drafts::all());
        });
        html! {
            <li>
                <button class="quiet" popovertarget="drafts" aria-current={(draft.id == *open).to_string()} onclick={on_open.reform(move |_| chosen.clone())}>
                    <b>{ &names }</b><small>{ String::from(time) }</small><code>{ gist }</code>
                </button>
                { icon_button(format!("Delete the draft of {names}"), Icon::Close, delete) }
            </li>
        }
    };
    let setter = list.setter();
    html! {
        <>
            <button popovertarget="drafts" onclick={move |_| setter.set(drafts::all())}>{ icon(Icon::Clock) }{ "Drafts" }</button>
            <div id="drafts" popover="auto">
                <p>{ "Whatever you edit is saved in this browser as you type." }</p>
                <ul aria-label="Drafts">{ for list.iter().map(item) }</ul>
            </div>
        </>
    }
}
