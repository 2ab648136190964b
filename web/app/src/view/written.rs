//! A file that the program wrote.

use super::controls::{Icon, icon_button};
use super::plot::plot;
use crate::glue;
use crate::output::{WrittenFile, size};
use crate::preview::Preview;
use std::rc::Rc;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub file: Rc<WrittenFile>,
}

#[component]
pub fn Written(Props { file }: &Props) -> Html {
    let canvas = use_node_ref();
    use_effect_with((file.clone(), canvas.clone()), |(file, canvas)| match (canvas.cast(), &file.preview) {
        (Some(canvas), Some(Preview::Pixels { width, rgba })) => glue::paint(&canvas, rgba[..].into(), Some(*width)),
        (Some(canvas), Some(Preview::Png)) => glue::paint(&canvas, file.bytes[..].into(), None),
        _ => {}
    });
    let name = file.name.clone();
    let preview = file.preview.as_ref().map(|preview| match preview {
        Preview::Pixels { .. } | Preview::Png => html! { <canvas ref={canvas} role="img" aria-label={name.clone()} /> },
        Preview::Svg => {
            // In an `img` it runs no script and fetches nothing. Opened by itself, a `data:` address has no origin.
            let text = js_sys::encode_uri_component(String::from_utf8_lossy(&file.bytes).trim_start());
            html! { <img alt={name.clone()} src={format!("data:image/svg+xml,{text}")} /> }
        }
        Preview::Plot(table) => plot(&name, table),
    });
    let saved = file.clone();
    html! {
        <li>
            <div>
                <code>{ &name }</code>
                <span class="detail">{ size(file.bytes.len() as u64) }</span>
                { icon_button(format!("Save {name}"), Icon::Download, Callback::from(move |_| glue::save_file(&saved.name, &saved.bytes))) }
            </div>
            { preview }
        </li>
    }
}
