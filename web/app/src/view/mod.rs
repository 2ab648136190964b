//! Draws the page's state. The panes of stages ask the compiler for what they show; nothing else here decides anything.

mod answer;
mod code;
mod console;
mod controls;
mod files;
mod graph;
mod header;
mod layout;
mod pane;
mod plot;
mod settings;
mod source;
mod strip;
mod written;

use crate::app::{Activity, App, Edit, Message, Notice};
use crate::project::{Split, View};
use controls::{Icon, Splitter, icon_button};
use web_sys::HtmlInputElement;
use yew::html::Scope;
use yew::prelude::*;

pub fn page(app: &App, link: &Scope<App>) -> Html {
    let (project, stages, send) = (app.project(), app.settled.stages(), link.callback(|message: Message| message));
    let views: Vec<View> = project.views.iter().map(|view| view.among(&stages)).collect();
    let splitter = |split: Split| {
        let on_move = link.callback(move |percent| Edit::Resize(split, percent));
        html! { <Splitter {split} percent={project.splits[split as usize]} {on_move} /> }
    };
    let pane = |index: usize| {
        html! {
            <pane::Pane {index} view={views[index]} program={app.settled.clone()} shows_runtime={project.shows_runtime}
                        is_active={index == app.active} is_alone={views.len() == 1} send={&send} />
        }
    };
    let [columns, rows, panes] = project.splits;
    let is_reading = matches!(app.activity, Activity::Running { is_reading: true, .. });
    html! {
        <>
            { header::header(app, link) }
            <main style={format!("--columns: {columns}%; --rows: {rows}%; --panes: {panes}%")}>
                <div class="notices" role="alert">{ for app.notice.iter().map(|shown| notice(shown, link)) }</div>
                <strip::Strip {stages} views={views.clone()} active={app.active} program={app.rested.clone()}
                              on_choose={link.callback(Edit::View)} />
                <div class="columns">
                    <div class="rows">
                        { source::pane(app, link) }
                        { splitter(Split::SourceAndOutput) }
                        <console::Console output={app.output.clone()} arguments={&project.arguments} input={&project.input} {is_reading} send={&send} />
                    </div>
                    { splitter(Split::SourceAndStages) }
                    <div class="panes">
                        { pane(0) }
                        if views.len() > 1 {
                            { splitter(Split::TwoStages) }
                            { pane(1) }
                        }
                    </div>
                </div>
            </main>
        </>
    }
}

fn notice(notice: &Notice, link: &Scope<App>) -> Html {
    let content = match notice {
        Notice::Warning(text) => html! { <span>{ text }</span> },
        Notice::Left(reason, draft) => {
            let draft = draft.clone();
            html! { <><span>{ *reason }</span><button onclick={link.callback(move |_| Edit::Open(draft.clone()))}>{ "Go back" }</button></> }
        }
        Notice::Link { address, is_copied } => {
            let onfocus = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
            html! {
                <>
                    <span>{ if *is_copied { "Link copied." } else { "Copy this link." } }{ " It holds the files, options and layout." }</span>
                    <input aria-label="Share link" readonly=true value={address} {onfocus} />
                </>
            }
        }
    };
    html! {
        <div class={classes!("banner", matches!(notice, Notice::Warning(_)).then_some("caution"))}>
            { content }
            { icon_button("Dismiss", Icon::Close, link.callback(|_| Message::Notify(None))) }
        </div>
    }
}
