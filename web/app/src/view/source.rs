//! The pane where the program is written.

use super::code::Source;
use super::controls::{choice, chosen_value, option};
use super::files::Files;
use crate::app::{App, Edit, Message};
use crate::examples;
use crate::program::File;
use terrace_stages::Language;
use terrace_stages::pasted::TYPOGRAPHIC;
use terrace_web_protocol::{Place, Problem};
use yew::html::Scope;
use yew::prelude::*;

/// More would slow typing, and nobody reads them.
const MOST_PROBLEMS: usize = 100;

fn language_title(language: Language) -> &'static str {
    match language {
        Language::Fortran => "Fortran",
        Language::FixedFortran => "Fixed-form Fortran",
        Language::C => "C",
        Language::TinyC => "tinyC",
        Language::Mlir => "MLIR",
        Language::Dialect => "MLIR dialect",
        Language::Wat => "WebAssembly text",
        Language::Wasm => "WebAssembly binary",
        Language::Bril => "Bril",
        Language::Julia => "Julia",
    }
}

pub fn pane(app: &App, link: &Scope<App>) -> Html {
    let (project, send) = (app.project(), link.callback(Message::Edit));
    let language = project.file().language();
    let languages = Language::ALL.into_iter().filter(|&offered| offered != Language::Wasm || language == Some(offered));
    let languages = languages.map(|language| (Some(language), language.name(), language_title(language)));
    let languages = languages.chain(language.is_none().then_some((None, "data", "Header or data"))).collect();
    let late = app.late_problems.iter().filter(|problem| !app.problems.contains(problem));
    let (remarks, faults): (Vec<&Problem>, Vec<&Problem>) = late.chain(&app.problems).partition(|it| it.is_remark);
    let problems: Vec<Problem> = faults.into_iter().chain(remarks).take(MOST_PROBLEMS).cloned().collect();
    let names: Vec<AttrValue> = project.program.files.iter().map(|file| file.name.clone()).collect();
    html! {
        <section class="pane source" aria-label="Source">
            <div class="bar">
                { choice("Language", languages, language, link.batch_callback(|language: Option<_>| language.map(|language| Edit::Language(language).into()))) }
                { gallery(&project.file().text, link) }
            </div>
            <Files names={names.clone()} open={project.open} send={&send} />
            { super::settings::settings(&project.program, &app.settled, &send) }
            <Editing edition={app.edition} index={project.open} file={project.file().clone()} {names} {problems} {send} />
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
        let name = chosen_value(&event);
        examples::all().find(|example| example.name == name).map(|example| Edit::OpenExample(example).into())
    });
    let items: Vec<Html> = [option("", "Examples…", open.is_none())].into_iter().chain(groups).collect();
    html! { <select class="gallery" aria-label="Examples" title="Examples" {onchange}>{ items }</select> }
}

#[derive(Properties, PartialEq)]
struct Props {
    edition: u32,
    index: usize,
    file: File,
    names: Vec<AttrValue>,
    problems: Vec<Problem>,
    send: Callback<Edit>,
}

/// The editor, and under it the problems, each of which leads to its place.
#[component]
fn Editing(Props { edition, index, file, names, problems, send }: &Props) -> Html {
    let selection = use_state(|| None::<(Place, u32)>);
    let item = |problem: &Problem| {
        let (selection, place, send_place) = (selection.clone(), problem.place, send.clone());
        let onclick = move |_| {
            place.inspect(|place| send_place.emit(Edit::ShowFile(place.file as usize)));
            selection.set(place.map(|place| (place, selection.map_or(0, |(_, count)| count + 1))));
        };
        let severity = if problem.is_error { "error" } else { "warning" };
        let name = |place: Place| {
            names
                .get(place.file as usize)
                .filter(|_| names.len() > 1)
                .map_or("line ".to_owned(), |name| format!("{name}:"))
        };
        html! {
            <li>
                <button {onclick}>
                    <b class={severity}>{ severity }</b>
                    <span>{ &problem.message }{ for problem.notes.iter().map(|note| html! { <small>{ note }</small> }) }</span>
                    if let Some(place) = place {
                        <span class="detail">{ format!("{}{}:{}", name(place), place.line, place.column) }</span>
                    }
                </button>
                if let Some(place) = place.filter(|_| problem.notes.iter().any(|note| note.starts_with(TYPOGRAPHIC))) {
                    <button class="offer" onclick={send.reform(move |_| Edit::Mend(place))}>{ "Make it plain" }</button>
                } else if let Some((place, language)) = place.zip(better_form(problem)) {
                    <button class="offer" onclick={send.reform(move |_| Edit::SourceForm(place.file as usize, language))}>
                        { if language == Language::Fortran { "Switch to free form" } else { "Switch to fixed form" } }
                    </button>
                }
            </li>
        }
    };
    let is_here = |problem: &&Problem| problem.place.is_some_and(|place| place.file as usize == *index);
    let own: Vec<Problem> = problems.iter().filter(is_here).cloned().collect();
    let syntax = file.language().map_or(if file.name.ends_with(".h") { "c" } else { "text" }, Language::name);
    let (kind, purpose) = match file.language() {
        Some(_) => ("A WebAssembly module", ". Run it, or choose a native target and download it"),
        None => ("A binary file", ", which the program can open"),
    };
    html! {
        <>
            if file.is_binary {
                <p class="message">{ format!("{} of {} bytes{}.", kind, file.text.chars().count(), purpose) }</p>
            }
            <div class="editing" hidden={file.is_binary}>
                <Source edition={*edition} file={*index} text={if file.is_binary { AttrValue::default() } else { file.text.clone() }} {syntax} problems={own}
                        selection={*selection} on_change={send.reform(|text: String| Edit::Text(text.into()))} on_pick={send.reform(Edit::ShowFile)} />
            </div>
            <ul class="problems" aria-label="Problems">{ for problems.iter().filter(|problem| !problem.is_remark).map(item) }</ul>
        </>
    }
}

/// The source form in which the compiler found that the text would be valid.
fn better_form(problem: &Problem) -> Option<Language> {
    let says = |words| problem.notes.iter().any(|note| note.contains(words));
    let forms =
        [("valid in fixed source form", Language::FixedFortran), ("valid in free source form", Language::Fortran)];
    forms.into_iter().find(|&(words, _)| says(words)).map(|(_, language)| language)
}
