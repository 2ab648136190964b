//! Under the files, the options that only some languages have: MLIR's passes and entry, and a module's folder.

use super::answer::use_reply;
use super::controls::{checkbox, chosen_value, option};
use crate::app::Edit;
use crate::program::Program;
use std::rc::Rc;
use terrace_stages::Language;
use terrace_web_protocol::{Entry, Goal, Outline, Signature};
use web_sys::HtmlInputElement;
use yew::prelude::*;

pub fn settings(program: &Program, settled: &Rc<Program>, send: &Callback<Edit>) -> Html {
    if program.is_lifted() {
        let title = "A downloaded executable may use the folder that it is run in, as with --dir .";
        let grant = checkbox("Grant the current folder", title, program.grants_folder, send.reform(Edit::GrantFolder));
        return html! { <div class="settings"><div>{ grant }</div></div> };
    }
    html! {
        if program.has(Language::Mlir) {
            <Mlir pipeline={&program.pipeline} entry={program.entry.clone()} settled={settled.clone()} {send} />
        }
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    pipeline: AttrValue,
    entry: Option<Entry>,
    settled: Rc<Program>,
    send: Callback<Edit>,
}

fn typed(event: &InputEvent) -> AttrValue {
    event.target_unchecked_into::<HtmlInputElement>().value().into()
}

#[component]
fn Mlir(Props { pipeline, entry, settled, send }: &Props) -> Html {
    let (reply, _) = use_reply(Some(settled.job(Goal::Outline, settled.target)));
    let none = Outline::default();
    let outline = reply.as_ref().and_then(|reply| reply.response()?.outline.as_ref()).unwrap_or(&none);
    let offer = outline.run_line.clone().filter(|flags| flags != pipeline.trim()).map(AttrValue::from);
    let on_add = send.reform({
        let pipeline = pipeline.clone();
        move |event: Event| Edit::Pipeline(format!("{pipeline} --{}", chosen_value(&event)).trim().to_owned().into())
    });
    let passes = outline
        .passes
        .iter()
        .map(|(name, help)| html! { <option value={name.clone()} title={help.clone()}>{ name }</option> });
    html! {
        <div class="settings">
            <div>
                <label for="pipeline">{ "Passes" }</label>
                <input id="pipeline" aria-label="Pass pipeline" spellcheck="false" autocapitalize="off" value={pipeline}
                       placeholder="As for mlir-opt: --canonicalize --cse" oninput={send.reform(|event| Edit::Pipeline(typed(&event)))} />
                // The key makes the menu anew, and so takes it back to its title.
                { for [html! { <select key={pipeline.as_str()} class="add" aria-label="Add a pass" onchange={on_add}><option selected=true>{ "Add…" }</option>{ for passes }</select> }] }
            </div>
            if let Some(flags) = offer {
                <div>
                    <button class="offer" onclick={send.reform({ let flags = flags.clone(); move |_| Edit::Pipeline(flags.clone()) })}>{ "Use the RUN line" }</button>
                    <code title={&flags}>{ flags }</code>
                </div>
            }
            if !outline.missing_passes.is_empty() {
                <p>{ format!("Terrace lacks these passes of the RUN line: {}.", outline.missing_passes.join(", ")) }</p>
            }
            if entry.is_some() || outline.functions.iter().any(|function| function.name != "main") {
                { call(&outline.functions, entry.as_ref(), send) }
            }
        </div>
    }
}

/// Which function Run calls, and a field for each of its arguments.
fn call(functions: &[Signature], entry: Option<&Entry>, send: &Callback<Edit>) -> Html {
    let chosen = entry.map_or("main", |entry| entry.name.as_str());
    let mut names: Vec<&str> = functions.iter().map(|function| function.name.as_str()).collect();
    for wanted in [chosen, "main"] {
        if !names.contains(&wanted) {
            names.insert(0, wanted);
        }
    }
    let options: Vec<Html> =
        names.iter().map(|&name| option(name.to_owned(), format!("@{name}"), name == chosen)).collect();
    let onchange = send.reform(|event: Event| {
        let name = Some(chosen_value(&event)).filter(|name| name != "main");
        Edit::Entry(name.map(|name| Entry { name, arguments: Vec::new() }))
    });
    let fields = entry.into_iter().flat_map(|entry| {
        let params = functions.iter().find(|function| entry.name == function.name).map_or(&[][..], |it| &it.params);
        params.iter().enumerate().map(move |(index, param)| {
            let (count, before) = (params.len(), entry.clone());
            let oninput = send.reform(move |event| {
                let mut entry = before.clone();
                entry.arguments.resize(count, String::new());
                entry.arguments[index] = typed(&event).to_string();
                Edit::Entry(Some(entry))
            });
            html! {
                <input aria-label={format!("Argument {}", index + 1)} title={param.clone()} placeholder={param.clone()} spellcheck="false"
                       value={entry.arguments.get(index).cloned().unwrap_or_default()} {oninput} />
            }
        })
    });
    html! {
        <div>
            <label for="entry">{ "Run calls" }</label>
            <select id="entry" {onchange}>{ options }</select>
            { for fields }
        </div>
    }
}
