//! The pane where the program is written.

use super::code::Code;
use super::{choice, option};
use crate::app::{App, Message};
use crate::examples;
use std::rc::Rc;
use terrace_driver::Language;
use terrace_web_protocol::{Place, Problem};
use web_sys::HtmlSelectElement;
use yew::html::Scope;
use yew::prelude::*;

fn language_title(language: Language) -> &'static str {
    match language {
        Language::Fortran => "Fortran",
        Language::FixedFortran => "Fixed-form Fortran",
        Language::C => "C",
        Language::TinyC => "tinyC",
        Language::Mlir => "MLIR",
    }
}

pub fn pane(app: &App, link: &Scope<App>) -> Html {
    let program = &app.program;
    let languages = Language::ALL.map(|language| (language, language.name(), language_title(language)));
    html! {
        <section class="pane source" aria-label="Source">
            <div class="bar">
                { choice("Language", languages.to_vec(), program.language, link.callback(Message::ChoseLanguage)) }
                { gallery(&program.text, link) }
                <span class="detail">{ program.file_name() }</span>
            </div>
            <Editing text={&program.text} language={program.language} problems={app.problems.clone()}
                     on_change={link.callback(Message::Edited)} />
        </section>
    }
}

fn gallery(text: &str, link: &Scope<App>) -> Html {
    let open = examples::matching(text);
    let groups = Language::ALL.into_iter().filter(|&language| examples::first(language).is_some()).map(|language| {
        let own = examples::all().filter(|example| example.language == language);
        let options = own.map(|example| option(example.name, example.title(), open == Some(example)));
        html! { <optgroup key={language.name()} label={language_title(language)}>{ for options }</optgroup> }
    });
    let onchange = link.batch_callback(|event: Event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        examples::all().find(|example| example.name == name).map(Message::ChoseExample)
    });
    let items: Vec<Html> = [option("", "Examples…", open.is_none())].into_iter().chain(groups).collect();
    html! { <select class="gallery" aria-label="Examples" title="Examples" {onchange}>{ items }</select> }
}

#[derive(Properties, PartialEq)]
struct Props {
    text: AttrValue,
    language: Language,
    problems: Rc<[Problem]>,
    on_change: Callback<AttrValue>,
}

/// The editor, and under it the problems, each of which leads to its place.
#[component]
fn Editing(props: &Props) -> Html {
    let selection = use_state(|| None::<(Place, u32)>);
    let item = |problem: &Problem| {
        let (selection, place) = (selection.clone(), problem.place);
        let onclick = move |_| selection.set(place.map(|place| (place, selection.map_or(0, |(_, count)| count + 1))));
        let severity = if problem.is_error { "error" } else { "warning" };
        html! {
            <li><button {onclick}>
                <b class={severity}>{ severity }</b>
                <span>{ &problem.message }{ for problem.notes.iter().map(|note| html! { <small>{ note }</small> }) }</span>
                if let Some(place) = place {
                    <span class="detail">{ format!("line {}:{}", place.line, place.column) }</span>
                }
            </button></li>
        }
    };
    html! {
        <>
            <Code label="Source code" text={&props.text} syntax={props.language.name()} on_change={props.on_change.clone()}
                  problems={props.problems.clone()} selection={*selection} />
            <ul class="problems" aria-label="Problems">{ for props.problems.iter().map(item) }</ul>
        </>
    }
}
