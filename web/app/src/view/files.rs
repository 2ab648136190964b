//! The row of the project's files.

use super::controls::{Icon, icon_button};
use crate::app::Edit;
use crate::glue;
use web_sys::HtmlInputElement;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub names: Vec<AttrValue>,
    pub open: usize,
    pub send: Callback<Edit>,
}

#[component]
pub fn Files(Props { names, open, send }: &Props) -> Html {
    let (is_naming, field) = (use_state_eq(|| false), use_node_ref());
    use_effect_with((*is_naming, names[*open].clone()), {
        let field = field.clone();
        move |(_, name)| {
            if let Some(field) = field.cast::<HtmlInputElement>() {
                field.set_value(name);
                let _ = field.focus();
                field.select();
            }
        }
    });
    let start_naming = |edit: fn() -> Option<Edit>| {
        let (is_naming, send) = (is_naming.clone(), send.clone());
        Callback::from(move |_: MouseEvent| {
            edit().into_iter().for_each(|edit| send.emit(edit));
            is_naming.set(true);
        })
    };
    let onkeydown = {
        let name = names[*open].clone();
        move |event: KeyboardEvent| {
            let field = event.target_unchecked_into::<HtmlInputElement>();
            if event.key() == "Escape" {
                field.set_value(&name);
            }
            if event.key() == "Escape" || event.key() == "Enter" {
                let _ = field.blur();
            }
        }
    };
    let onblur = {
        let (is_naming, send, name) = (is_naming.clone(), send.clone(), names[*open].clone());
        move |event: FocusEvent| {
            let typed = event.target_unchecked_into::<HtmlInputElement>().value();
            if typed != *name {
                send.emit(Edit::RenameFile(typed));
            }
            is_naming.set(false);
        }
    };
    let file = |(index, name): (usize, &AttrValue)| {
        if index == *open && *is_naming {
            return html! { <input ref={&field} aria-label="File name" spellcheck="false" onkeydown={onkeydown.clone()} onblur={onblur.clone()} /> };
        }
        html! { <button class="file" aria-current={(index == *open).to_string()} onclick={send.reform(move |_| Edit::ShowFile(index))}>{ name }</button> }
    };
    html! {
        <div class="files" role="group" aria-label="Files">
            <div class="names">{ for names.iter().enumerate().map(file) }</div>
            { icon_button("New file", Icon::Plus, start_naming(|| Some(Edit::NewFile))) }
            { icon_button("Open files", Icon::Folder, Callback::from(|_| glue::choose_files())) }
            { icon_button("Rename this file", Icon::Pencil, start_naming(|| None)) }
            if names.len() > 1 {
                { icon_button("Remove this file", Icon::Close, send.reform(|_| Edit::RemoveFile)) }
            }
        </div>
    }
}
