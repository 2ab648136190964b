//! A tab for each stage, and the text of the open one.

use super::code::Code;
use crate::app::{App, Message};
use crate::output::duration;
use terrace_driver::Stage;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::html::Scope;
use yew::prelude::*;

fn description(stage: Stage) -> &'static str {
    match stage {
        Stage::Preprocessed => "The source with its headers and macros expanded",
        Stage::Ast => "The syntax tree",
        Stage::Asr => "Fortran with every name and type resolved",
        Stage::Mlir => "The form that all the languages share",
        Stage::Optimized => "After the shared passes",
        Stage::LlvmDialect => "What the back ends start from",
        Stage::LlvmIr => "The same program as text for clang or llc",
        Stage::WasmSsa => "Structured control flow, with values still named",
        Stage::WasmStack => "Values moved to the stack and to locals",
        Stage::Wat => "The WebAssembly module, as text",
        Stage::Clif => "What Cranelift is given",
        Stage::Asm => "The machine code, disassembled",
    }
}

pub fn pane(app: &App, link: &Scope<App>) -> Html {
    let current = app.listing.as_ref().filter(|listing| listing.stage == app.stage);
    let (text, notice, size) = match current.map(|listing| &listing.text) {
        Some(Ok((text, milliseconds))) => {
            (text.clone(), None, format!(" · {} lines · {}", text.lines().count(), duration(*milliseconds)))
        }
        Some(Err(reason)) => (AttrValue::default(), Some(reason.clone()), String::new()),
        None if app.listing.is_none() => (AttrValue::default(), Some("Loading the compiler…".into()), String::new()),
        None => (AttrValue::default(), Some("Compiling…".into()), String::new()),
    };
    html! {
        <section class="pane stages" aria-label="Stages">
            <div role="tablist" aria-label="Stage" onkeydown={move_along_tabs}>
                { for app.stages.iter().map(|&stage| tab(stage, stage == app.stage, link)) }
            </div>
            <div class="caption">
                <span>{ description(app.stage) }</span>
                <span class="detail">{ app.program.target_for(app.stage).name() }{ size }</span>
            </div>
            <div role="tabpanel" aria-labelledby={format!("tab-{}", app.stage.name())} aria-busy={current.is_none().to_string()}>
                <Code label="Stage text" {text} syntax={app.stage.name()} />
                if let Some(notice) = notice {
                    <p class="notice">{ notice }</p>
                }
            </div>
        </section>
    }
}

fn tab(stage: Stage, is_open: bool, link: &Scope<App>) -> Html {
    let branch = match stage {
        Stage::WasmSsa | Stage::WasmStack | Stage::Wat => "wasm",
        Stage::Clif | Stage::Asm => "native",
        _ if stage < Stage::Mlir => "front",
        _ => "shared",
    };
    html! {
        <button key={stage.name()} role="tab" id={format!("tab-{}", stage.name())} class={branch} title={description(stage)}
                aria-selected={is_open.to_string()} tabindex={if is_open { "0" } else { "-1" }}
                onclick={link.callback(move |_| Message::ChoseStage(stage))}>
            { stage.name() }
        </button>
    }
}

fn move_along_tabs(event: KeyboardEvent) {
    let tab = event.target_unchecked_into::<HtmlElement>();
    let neighbour = match event.key().as_str() {
        "ArrowLeft" => tab.previous_element_sibling(),
        "ArrowRight" => tab.next_element_sibling(),
        _ => None,
    };
    if let Some(neighbour) = neighbour.map(JsCast::unchecked_into::<HtmlElement>) {
        neighbour.click();
        let _ = neighbour.focus();
    }
}
