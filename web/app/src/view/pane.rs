//! A pane that shows a stage, the passes, a control-flow graph or the executable's layout.

use super::answer::{Reply, use_reply};
use super::code::Listing;
use super::controls::{Icon, checkbox, icon, icon_button};
use super::graph::Graphs;
use super::layout::layout;
use super::strip::branch;
use crate::app::{Edit, Message};
use crate::program::{Job, Program};
use crate::project::View;
use std::rc::Rc;
use terrace_stages::Stage;
use terrace_web_protocol::{Goal, Pass, Response};
use yew::prelude::*;

pub fn title(view: View) -> &'static str {
    match view {
        View::Stage(stage) => stage.name(),
        View::Passes => "Passes",
        View::Graph => "Graph",
        View::Layout => "Layout",
    }
}

pub fn description(view: View) -> &'static str {
    match view {
        View::Stage(Stage::Preprocessed) => "The source with its headers and macros expanded",
        View::Stage(Stage::Ast) => "The syntax tree",
        View::Stage(Stage::Asr) => "Fortran with every name and type resolved",
        View::Stage(Stage::Bril) => "Bril in SSA form, as an MLIR dialect",
        View::Stage(Stage::BrilText) => "The way back: that form as Bril's text",
        View::Stage(Stage::BrilJson) => "The way back: that form as Bril's JSON",
        View::Stage(Stage::Jl) => "Julia in SSA form, before any types are known",
        View::Stage(Stage::Julia) => "The program as Julia again, with its parallel loops as kernels",
        View::Stage(Stage::Mlir) => "The form that all the languages share",
        View::Stage(Stage::Wgsl) => "The kernels that run on WebGPU, as shaders",
        View::Stage(Stage::Kernels) => "With independent loops as functions that threads call",
        View::Stage(Stage::Optimized) => "After the shared passes",
        View::Stage(Stage::LlvmDialect) => "What the back ends start from",
        View::Stage(Stage::LlvmIr) => "The same program as text for clang or llc",
        View::Stage(Stage::WasmSsa) => "Structured control flow, with values still named",
        View::Stage(Stage::WasmStack) => "Values moved to the stack and to locals",
        View::Stage(Stage::Wat) => "The WebAssembly module, as text",
        View::Stage(Stage::Clif) => "What Cranelift is given",
        View::Stage(Stage::Asm) => "The machine code, disassembled",
        View::Passes => "What each pass changed",
        View::Graph => "Each function's control flow, as the back ends get it",
        View::Layout => "Where the executable's bytes go",
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub index: usize,
    pub view: View,
    pub program: Rc<Program>,
    pub shows_runtime: bool,
    pub is_active: bool,
    pub is_alone: bool,
    pub send: Callback<Message>,
}

fn job(&Props { view, ref program, shows_runtime, .. }: &Props, pass: Option<u32>) -> Job {
    match view {
        View::Stage(stage) => {
            let name = stage.name().to_owned();
            let goal = if shows_runtime && matches!(stage, Stage::Wat | Stage::Asm) {
                Goal::WholeStage(name)
            } else {
                Goal::Stage(name)
            };
            let target = program.target_for(stage);
            program.job(goal, target)
        }
        View::Passes => program.job(Goal::Passes(pass), program.target_for(Stage::LlvmDialect)),
        View::Graph => program.job(Goal::Graphs, program.target_for(Stage::LlvmDialect)),
        View::Layout => program.job(Goal::Layout, program.target),
    }
}

#[component]
pub fn Pane(props: &Props) -> Html {
    let &Props { index, view, is_active, is_alone, shows_runtime, ref send, .. } = props;
    // Another level has other passes.
    let (chosen_pass, level) = (use_state(|| None), (props.program.optimize, props.program.kernels));
    let pass = chosen_pass.filter(|&(chosen_at, _)| chosen_at == level).map(|(_, pass)| pass);
    let job = job(props, pass);
    let (reply, retry) = use_reply(Some(job.clone()));
    let (help, _) = use_reply(reply.as_ref().map(|_| Job::help(&props.program)));
    let is_new = reply.is_none();
    // While the next answer is made, the last one of the same kind stays.
    let reply = reply.filter(|reply| {
        reply.job.goal == job.goal || matches!((&reply.job.goal, &job.goal), (Goal::Passes(_), Goal::Passes(_)))
    });
    let is_busy = reply.as_ref().is_none_or(|reply| reply.job != job);
    let body = match &reply {
        None => html! { <p class="message later">{ if is_new { "Loading the compiler…" } else { "Compiling…" } }</p> },
        Some(reply) => match &reply.answer {
            Err(failure) => {
                html! { <p class="message">{ failure }<button onclick={retry.reform(|_| ())}>{ "Try again" }</button></p> }
            }
            Ok(answer) => match (view, &answer.response, answer.listing.clone()) {
                (View::Stage(stage), _, Some(listing)) => html! { <Listing {listing} syntax={stage.name()} {help} /> },
                (View::Passes, Response { passes, .. }, listing) if !passes.is_empty() => {
                    let on_choose = Callback::from(move |pass| chosen_pass.set(Some((level, pass))));
                    let diff = listing.map(|listing| html! { <Listing {listing} syntax="diff" {help} /> });
                    html! { <div class="passes">{ pass_list(passes, pass, &on_choose) }{ diff }</div> }
                }
                (View::Graph, Response { graphs, .. }, _) if !graphs.is_empty() => {
                    html! { <Graphs reply={reply.clone()} /> }
                }
                (View::Layout, Response { layout: Some(parts), .. }, _) => layout(parts),
                (_, response, _) => obstacle(response),
            },
        },
    };
    let editable = reply.filter(|reply| {
        !is_busy
            && matches!(view, View::Stage(stage) if stage.is_ir())
            && reply.answer.as_ref().is_ok_and(|answer| answer.listing.is_some())
    });
    html! {
        <section class={classes!("pane", "stage", branch(view), (is_active && !is_alone).then_some("active"))} aria-label={["Stages", "Second stage"][index]}
                 onfocusin={send.reform(move |_| Message::Activate(index))} onpointerdown={send.reform(move |_| Message::Activate(index))}>
            <div class="bar">
                <h2>{ title(view) }</h2>
                <span class="about" title={description(view)}>{ description(view) }</span>
                <span class="detail">{ job.target.name() }</span>
                if view == View::Stage(Stage::Asm) || view == View::Stage(Stage::Wat) && !props.program.is_lifted() {
                    { checkbox("Runtime", "Show the runtime's code too", shows_runtime, send.reform(|shows| Edit::Runtime(shows).into())) }
                }
                if matches!(view, View::Stage(stage) if stage.is_ir()) {
                    { edit_button(editable, send.clone()) }
                }
                if is_alone {
                    { icon_button("Open a second pane", Icon::Columns, send.reform(|_| Edit::AddPane.into())) }
                } else {
                    { icon_button("Close this pane", Icon::Close, send.reform(move |_| Edit::ClosePane(index).into())) }
                }
            </div>
            <div role="tabpanel" aria-label={title(view)} aria-busy={is_busy.to_string()}>{ body }</div>
        </section>
    }
}

fn edit_button(reply: Option<Rc<Reply>>, send: Callback<Message>) -> Html {
    let disabled = reply.is_none();
    let onclick = move |_| {
        if let Some(text) = reply.as_ref().and_then(|reply| reply.answer.as_ref().ok()?.listing_text()) {
            send.emit(Edit::OpenStage(text).into());
        }
    };
    html! { <button class="quiet edit" aria-label="Edit this stage" title="Make this text the input" {disabled} {onclick}>{ icon(Icon::Pencil) }<span>{ "Edit this stage" }</span></button> }
}

fn obstacle(response: &Response) -> Html {
    match response.problems.iter().find(|problem| problem.is_error) {
        Some(error) => {
            html! { <p class="message">{ "The program does not get this far." }<span class="error">{ &error.message }</span></p> }
        }
        None => html! { <p class="message">{ "There is nothing to show for this program." }</p> },
    }
}

fn pass_list(passes: &[Pass], chosen: Option<u32>, on_choose: &Callback<u32>) -> Html {
    let chosen = chosen.or(passes.iter().position(|pass| pass.changed).map(|index| index as u32));
    let item = |(index, pass): (u32, &Pass)| {
        let title = format!("{}{}", pass.help, if pass.changed { "" } else { " It changed nothing here." });
        html! {
            <li><button class="quiet" {title} disabled={!pass.changed} aria-current={(chosen == Some(index)).to_string()} onclick={on_choose.reform(move |_| index)}>
                { &pass.name }
            </button></li>
        }
    };
    html! { <ol aria-label="Passes">{ for (0..).zip(passes).map(item) }</ol> }
}
