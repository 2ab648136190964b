//! CodeMirror as components.

use super::answer::Reply;
use crate::glue::{self, ListingViewer, SourceEditor};
use std::rc::Rc;
use terrace_web_protocol::{Place, Problem};
use wasm_bindgen::JsValue;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct SourceProps {
    pub edition: u32,
    pub file: usize,
    pub text: AttrValue,
    pub syntax: &'static str,
    /// Those in this file.
    pub problems: Vec<Problem>,
    /// A place to go to, with a count that makes a second request for the same place a change.
    pub selection: Option<(Place, u32)>,
    pub on_change: Callback<String>,
    pub on_pick: Callback<usize>,
}

#[component]
pub fn Source(props: &SourceProps) -> Html {
    let (parent, editor) = (use_node_ref(), use_mut_ref(|| None::<SourceEditor>));
    use_effect_with((), {
        let (parent, editor, on_change, on_pick) =
            (parent.clone(), editor.clone(), props.on_change.clone(), props.on_pick.clone());
        move |()| {
            drop(
                editor.replace(
                    parent
                        .cast()
                        .map(|parent| SourceEditor::new(&parent, glue::listener(on_change), glue::listener(on_pick))),
                ),
            )
        }
    });
    let edit = move |change: &dyn Fn(&SourceEditor)| editor.borrow().iter().for_each(change);
    // Within one edition, only the editor itself changes a file's text.
    use_effect_with((props.edition, props.file, props.syntax), {
        let (edit, text) = (edit.clone(), props.text.clone());
        move |&(edition, file, syntax)| edit(&|editor| editor.show(edition, file, &text, syntax))
    });
    use_effect_with((props.edition, props.file, props.problems.clone()), {
        let edit = edit.clone();
        move |(.., problems)| edit(&|editor| editor.mark(glue::to_js(problems)))
    });
    use_effect_with(props.selection, move |selection| {
        if let Some((place, _)) = selection {
            edit(&|editor| editor.select(place.from, place.to));
        }
    });
    html! { <div class="code" ref={parent} /> }
}

#[derive(Properties, PartialEq)]
pub struct ListingProps {
    pub listing: JsValue,
    /// The name of a stage, or `diff`.
    pub syntax: &'static str,
    pub help: Option<Rc<Reply>>,
}

#[component]
pub fn Listing(props: &ListingProps) -> Html {
    let (parent, viewer) = (use_node_ref(), use_mut_ref(|| None::<ListingViewer>));
    use_effect_with((), {
        let (parent, viewer) = (parent.clone(), viewer.clone());
        move |()| {
            viewer.replace(parent.cast().map(|parent| ListingViewer::new(&parent)));
            move || viewer.take().iter().for_each(ListingViewer::destroy)
        }
    });
    use_effect_with((props.listing.clone(), props.syntax), {
        let viewer = viewer.clone();
        move |(listing, syntax)| viewer.borrow().iter().for_each(|viewer| viewer.show(listing, syntax))
    });
    use_effect_with(props.help.clone(), move |help| {
        if let (Some(viewer), Some(response)) = (&*viewer.borrow(), help.as_deref().and_then(Reply::response)) {
            viewer.explain(glue::to_js(&response.help));
        }
    });
    html! { <div class="code" ref={parent} /> }
}
