//! The pipeline as a strip of tabs, each with its stage's size and time.

use super::answer::use_reply;
use super::pane::{description, title};
use crate::glue;
use crate::output::duration;
use crate::program::Program;
use crate::project::View;
use std::rc::Rc;
use terrace_stages::{Language, Stage, Target};
use terrace_web_protocol::{Goal, StageCost};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub stages: Vec<Stage>,
    pub views: Vec<View>,
    pub active: usize,
    /// None until there has been a quiet moment to measure in.
    pub program: Option<Rc<Program>>,
    pub on_choose: Callback<View>,
}

#[component]
pub fn Strip(Props { stages, views, active, program, on_choose }: &Props) -> Html {
    // No part of the compiler is fetched just to be measured.
    let has =
        |part, stages: &[Stage]| glue::is_loaded(part) || stages.iter().any(|&it| views.contains(&View::Stage(it)));
    let (has_native, has_printer) = (has("native", &[Stage::Clif, Stage::Asm]), has("printer", &[Stage::Wat]));
    let overview = |stage| {
        // Printing every stage of a whole binary module could take minutes.
        let program = program.as_ref().filter(|program| !program.has(Language::Wasm))?;
        let target = program.target_for(stage);
        let last = match target {
            Target::Wasm32Wasi => (!has_printer).then_some(Stage::WasmStack),
            _ if has_native => None,
            _ if target == program.target || program.is_lifted() => Some(Stage::LlvmIr),
            _ => return None,
        };
        Some(program.job(last.map_or(Goal::Overview, |last| Goal::OverviewTo(last.name().to_owned())), target))
    };
    let (wasm, native) = (
        use_reply(overview(Stage::Wat).filter(|job| job.target == Target::Wasm32Wasi)).0,
        use_reply(overview(Stage::Asm)).0,
    );
    let cost = |stage: Stage| {
        let reply = if program.as_ref()?.target_for(stage) == Target::Wasm32Wasi { &wasm } else { &native };
        reply.as_ref()?.response()?.stages.iter().find(|cost| cost.stage == stage.name())
    };
    let open = views[*active];
    let tab = |&stage: &Stage| {
        let view = View::Stage(stage);
        let is_entry = view == open || !matches!(open, View::Stage(_)) && stage == stages[0];
        let (size, time) = cost(stage).map(|cost| (lines(cost), duration(cost.milliseconds))).unzip();
        let summary = size.zip(time).map(|(size, time)| format!("{size} · {time}"));
        html! {
            <button key={stage.name()} role="tab" class={classes!(branch(view), views.contains(&view).then_some("shown"))} title={description(view)}
                    aria-label={stage.name()} aria-description={summary.clone()} data-cost={summary} aria-selected={(view == open).to_string()}
                    tabindex={if is_entry { "0" } else { "-1" }} onclick={on_choose.reform(move |_| view)}>
                { stage.name() }
            </button>
        }
    };
    let tool = |view: View| {
        html! {
            <button class={classes!("tool", views.contains(&view).then_some("shown"))} title={description(view)} aria-pressed={(view == open).to_string()}
                    onclick={on_choose.reform(move |_| view)}>{ title(view) }</button>
        }
    };
    html! {
        <nav class="strip" aria-label="Pipeline">
            <div role="tablist" aria-label="Stage" onkeydown={move_along_tabs}>{ for stages.iter().map(tab) }</div>
            <div class="group joined">{ for View::TOOLS.into_iter().map(tool) }</div>
        </nav>
    }
}

fn lines(cost: &StageCost) -> String {
    if cost.lines < 10_000 { format!("{} ln", cost.lines) } else { format!("{}k ln", cost.lines / 1000) }
}

/// The part of the compiler that makes it, which gives it its colour.
pub fn branch(view: View) -> &'static str {
    match view {
        View::Stage(Stage::WasmSsa | Stage::WasmStack | Stage::Wat) => "wasm",
        View::Stage(Stage::Clif | Stage::Asm) => "native",
        View::Stage(stage) if stage < Stage::Mlir => "front",
        _ => "shared",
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
