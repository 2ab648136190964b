//! Menus, buttons and splitters.

use crate::project::Split;
use web_sys::{Element, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

#[derive(Clone, Copy)]
pub enum Icon {
    Run,
    Stop,
    Download,
    Link,
    Clock,
    Plus,
    Folder,
    Pencil,
    Close,
    Columns,
}

pub fn icon(icon: Icon) -> Html {
    let path = match icon {
        Icon::Run => "M4.5 3l8 5-8 5z",
        Icon::Stop => "M4 4h8v8H4z",
        Icon::Download => "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
        Icon::Link => "M6 10l4-4M7.5 4l1-1a3.1 3.1 0 0 1 4.5 4.5l-1 1M8.5 12l-1 1A3.1 3.1 0 0 1 3 8.5l1-1",
        Icon::Clock => "M8 2a6 6 0 1 0 .01 0zM8 5v3.2l2 1.3",
        Icon::Plus => "M8 3v10M3 8h10",
        Icon::Folder => "M2 3.5h4l1.5 2H14v7H2z",
        Icon::Pencil => "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
        Icon::Close => "M4 4l8 8M12 4l-8 8",
        Icon::Columns => "M2 3h12v10H2zM8 3v10",
    };
    let class = classes!("icon", matches!(icon, Icon::Run | Icon::Stop).then_some("solid"));
    html! { <svg {class} viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> }
}

pub fn icon_button(label: impl Into<AttrValue>, picture: Icon, onclick: Callback<MouseEvent>) -> Html {
    let label = label.into();
    html! { <button class="quiet square" aria-label={&label} title={&label} {onclick}>{ icon(picture) }</button> }
}

pub fn checkbox(label: &'static str, title: &'static str, checked: bool, on_change: Callback<bool>) -> Html {
    let onchange = on_change.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().checked());
    html! { <label class="check" {title}><input type="checkbox" {checked} {onchange} />{ label }</label> }
}

pub fn chosen_value(event: &Event) -> String {
    event.target_unchecked_into::<HtmlSelectElement>().value()
}

/// A menu of values, each with a name and a title.
pub fn choice<T>(
    label: &'static str,
    options: Vec<(T, &'static str, &'static str)>,
    chosen: T,
    on_choose: Callback<T>,
) -> Html
where
    T: Copy + PartialEq + 'static,
{
    let items: Vec<Html> = options.iter().map(|&(value, name, title)| option(name, title, value == chosen)).collect();
    let onchange = move |event: Event| {
        let name = chosen_value(&event);
        if let Some(&(value, ..)) = options.iter().find(|option| option.1 == name) {
            on_choose.emit(value);
        }
    };
    html! { <select aria-label={label} title={label} {onchange}>{ items }</select> }
}

/// A menu stops following the `selected` attribute of an option that the user has picked, so the key makes it anew.
pub fn option(name: impl Into<AttrValue>, title: impl Into<AttrValue>, selected: bool) -> Html {
    let name = name.into();
    html! { <option key={format!("{name} {selected}")} value={&name} {selected}>{ title.into() }</option> }
}

#[derive(Properties, PartialEq)]
pub struct SplitterProps {
    pub split: Split,
    pub percent: u8,
    pub on_move: Callback<u8>,
}

/// The handle between two panes, for dragging or the arrow keys.
#[component]
pub fn Splitter(&SplitterProps { split, percent, ref on_move }: &SplitterProps) -> Html {
    const STEP: u8 = 2;
    let (label, orientation) = match split {
        Split::SourceAndStages => ("Width of the source", "vertical"),
        Split::SourceAndOutput => ("Height of the source", "horizontal"),
        Split::TwoStages => ("Width of the first stage", "vertical"),
    };
    let onpointerdown = |event: PointerEvent| {
        let _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    };
    let onpointermove = on_move.filter_reform(move |event: PointerEvent| {
        let handle = event.target_unchecked_into::<Element>();
        let space = handle
            .parent_element()
            .filter(|_| handle.has_pointer_capture(event.pointer_id()))?
            .get_bounding_client_rect();
        let share = match split {
            Split::SourceAndOutput => (f64::from(event.client_y()) - space.top()) / space.height(),
            Split::SourceAndStages | Split::TwoStages => (f64::from(event.client_x()) - space.left()) / space.width(),
        };
        Some((share * 100.0).round() as u8).filter(|&moved| moved != percent)
    });
    let onkeydown = on_move.filter_reform(move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" | "ArrowUp" => Some(percent - STEP),
        "ArrowRight" | "ArrowDown" => Some(percent + STEP),
        _ => None,
    });
    html! {
        <div role="separator" tabindex="0" aria-label={label} aria-orientation={orientation} aria-valuenow={percent.to_string()} {onpointerdown}
             onpointermove={move |event| _ = onpointermove.emit(event)} onkeydown={move |event| _ = onkeydown.emit(event)} />
    }
}
