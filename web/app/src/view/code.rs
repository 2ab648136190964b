//! A CodeMirror editor as a component.

use crate::glue::Editor;
use std::rc::Rc;
use terrace_web_protocol::{Place, Problem};
use wasm_bindgen::prelude::*;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: &'static str,
    pub text: AttrValue,
    /// The name of a language or a stage.
    pub syntax: &'static str,
    /// Without this, the text is read-only.
    #[prop_or_default]
    pub on_change: Option<Callback<AttrValue>>,
    #[prop_or_default]
    pub problems: Rc<[Problem]>,
    /// A place to go to, with a count that makes a second request for the same place a change.
    #[prop_or_default]
    pub selection: Option<(Place, u32)>,
}

#[component]
pub fn Code(props: &Props) -> Html {
    let (parent, editor) = (use_node_ref(), use_mut_ref(|| None::<Editor>));
    use_effect_with((), {
        let (parent, editor, label, on_change) = (parent.clone(), editor.clone(), props.label, props.on_change.clone());
        move |()| {
            let listen = |on_change: Callback<AttrValue>| {
                Closure::<dyn Fn(String)>::new(move |text: String| on_change.emit(text.into()))
            };
            let listener = on_change.map_or(JsValue::UNDEFINED, |on_change| listen(on_change).into_js_value());
            editor.replace(parent.cast().map(|parent| Editor::new(&parent, label, &listener)));
        }
    });
    let edit = move |change: &dyn Fn(&Editor)| editor.borrow().iter().for_each(change);
    use_effect_with((props.text.clone(), props.syntax), {
        let edit = edit.clone();
        move |(text, syntax)| edit(&|editor| editor.show(text, syntax))
    });
    use_effect_with(props.problems.clone(), {
        let edit = edit.clone();
        move |problems| edit(&|editor| editor.mark(serde_wasm_bindgen::to_value(&**problems).unwrap_throw()))
    });
    use_effect_with(props.selection, move |selection| {
        if let Some((place, _)) = selection {
            edit(&|editor| editor.select(place.from, place.to));
        }
    });
    html! { <div class="code" ref={parent} /> }
}
