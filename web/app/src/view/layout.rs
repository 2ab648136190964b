//! The executable's segments, sections and functions, each with its share of the bytes.

use crate::output::size;
use terrace_web_protocol::{Layout, Part};
use yew::prelude::*;

const MOST_ROWS: usize = 500;
const HUES: usize = 5;

pub fn layout(Layout { file_size, segments, sections, functions }: &Layout) -> Html {
    let mut largest_first: Vec<&Part> = functions.iter().collect();
    largest_first.sort_by_key(|function| std::cmp::Reverse(function.size));
    let slice = |(index, part): (usize, &Part)| {
        html! { <span class={format!("hue-{}", index % HUES)} style={format!("flex-grow: {}", part.size)} title={format!("{}: {}", part.name, size(part.size))} /> }
    };
    html! {
        <div class="layout" tabindex="0" role="group" aria-label="Layout of the executable">
            <p><b>{ size(u64::from(*file_size)) }</b>{ format!(" in the file, with {} functions, the runtime's included", functions.len()) }</p>
            <div class="shares">{ for sections.iter().enumerate().filter(|(_, section)| !section.name.ends_with("bss")).map(slice) }</div>
            { table("Segments", &segments.iter().collect::<Vec<_>>(), 1) }
            { table("Sections", &sections.iter().collect::<Vec<_>>(), HUES) }
            { table("Functions", &largest_first, 1) }
        </div>
    }
}

fn table(title: &'static str, parts: &[&Part], hues: usize) -> Option<Html> {
    let largest = parts.iter().map(|part| part.size).max()?.max(1);
    let row = |(index, part): (usize, &&Part)| {
        html! {
            <tr>
                <td title={part.name.clone()}>{ &part.name }</td>
                <td>{ format!("{:#x}", part.start) }</td>
                <td>{ part.size }</td>
                <td><span class={format!("hue-{}", index % hues)} style={format!("width: {}%", part.size * 100 / largest)} /></td>
            </tr>
        }
    };
    Some(html! {
        <table>
            <caption>{ title }{ (parts.len() > MOST_ROWS).then(|| format!(": the largest {MOST_ROWS}")) }</caption>
            <tr><th>{ "Name" }</th><th>{ "Start" }</th><th>{ "Bytes" }</th><td /></tr>
            { for parts.iter().take(MOST_ROWS).enumerate().map(row) }
        </table>
    })
}
