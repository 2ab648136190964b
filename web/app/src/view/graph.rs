//! A function's control-flow graph. `www/src/graph.worker.ts` says where its boxes and arrows go.

use super::answer::Reply;
use super::controls::{checkbox, chosen_value, option};
use crate::glue;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use terrace_web_protocol::{Block, Graph};
use web_sys::Element;
use yew::prelude::*;

const MOST_BLOCKS: usize = 400;
const MOST_LINES: usize = 14;
const MOST_COLUMNS: usize = 52;
const CHARACTER_WIDTH: u32 = 7;
const LINE_HEIGHT: u32 = 16;
const PADDING: u32 = 8;

#[derive(Serialize)]
struct Node {
    width: u32,
    height: u32,
    successors: Vec<u32>,
}

#[derive(Deserialize)]
struct Arrangement {
    width: u32,
    height: u32,
    corners: Vec<(i32, i32)>,
    /// For each block, a path to each successor.
    paths: Vec<Vec<String>>,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    /// It has at least one graph.
    pub reply: Rc<Reply>,
}

#[component]
pub fn Graphs(Props { reply }: &Props) -> Html {
    let (name, drawing, latest) = (use_state(String::new), use_state(<(String, Html)>::default), use_mut_ref(|| 0_u32));
    let graphs = reply.response().map_or(&[][..], |response| &response.graphs);
    let graph =
        graphs.iter().find(|graph| graph.function == *name).or(graphs.iter().max_by_key(|graph| graph.blocks.len()));
    use_effect_with(graph.cloned(), {
        let drawing = drawing.setter();
        move |graph| {
            let (graph, turn) = (graph.clone(), latest.replace_with(|turn| *turn + 1) + 1);
            wasm_bindgen_futures::spawn_local(async move {
                let Some(graph) = graph else { return };
                let drawn = draw(&graph).await.unwrap_or_else(|reason| html! { <p class="message">{ reason }</p> });
                if *latest.borrow() == turn {
                    drawing.set((graph.function, drawn));
                }
            });
        }
    });
    let (scroller, is_fitted) = (use_node_ref(), use_state(|| false));
    use_effect_with((scroller.clone(), drawing.0.clone(), *is_fitted), |(scroller, ..)| {
        _ = scroller.cast().and_then(show_entry)
    });
    let item = |other: &Graph| {
        let title = format!("{} ({})", other.function, other.blocks.len());
        option(other.function.clone(), title, graph.is_some_and(|graph| graph.function == other.function))
    };
    html! {
        <>
            <div class="legend">
                <select aria-label="Function" onchange={move |event| name.set(chosen_value(&event))}>{ for graphs.iter().map(item) }</select>
                <span class="key when-true">{ "true" }</span>
                <span class="key when-false">{ "false" }</span>
                { checkbox("Fit", "Shrink the graph to fit the pane", *is_fitted, Callback::from({ let setter = is_fitted.setter(); move |fits| setter.set(fits) })) }
            </div>
            <div ref={scroller} class={classes!("graph", is_fitted.then_some("fitted"))} tabindex="0" role="group" aria-label="Control flow">{ drawing.1.clone() }</div>
        </>
    }
}

/// Scrolls to the first block.
fn show_entry(scroller: Element) -> Option<()> {
    let (entry, frame) =
        (scroller.query_selector(".block").ok()??.get_bounding_client_rect(), scroller.get_bounding_client_rect());
    let offset = entry.left() + entry.width() / 2.0 - frame.left() - frame.width() / 2.0;
    scroller.set_scroll_left(scroller.scroll_left() + offset as i32);
    scroller.set_scroll_top(0);
    Some(())
}

async fn draw(graph: &Graph) -> Result<Html, String> {
    if graph.blocks.len() > MOST_BLOCKS {
        return Err(format!("This function has {} blocks, and at most {MOST_BLOCKS} are drawn.", graph.blocks.len()));
    }
    let texts: Vec<Vec<(String, u32)>> = graph.blocks.iter().map(lines).collect();
    let node = |(block, lines): (&Block, &Vec<(String, u32)>)| Node {
        width: lines.iter().map(|(line, _)| line.chars().count() as u32).max().unwrap_or(0) * CHARACTER_WIDTH
            + 2 * PADDING,
        height: lines.len() as u32 * LINE_HEIGHT + PADDING,
        successors: block.successors.clone(),
    };
    let nodes: Vec<Node> = graph.blocks.iter().zip(&texts).map(node).collect();
    let arranged =
        glue::arrange(glue::to_js(&nodes)).await.ok().and_then(|value| serde_wasm_bindgen::from_value(value).ok());
    let Arrangement { width, height, corners, paths } =
        arranged.ok_or("The graph could not be drawn. Check the connection.")?;
    let edges = paths.iter().flat_map(|paths| {
        paths.iter().enumerate().map(|(index, path)| {
            let kind = if paths.len() == 2 { ["when-true", "when-false"][index] } else { "always" };
            html! { <path class={classes!("edge", kind)} d={path.clone()} marker-end="url(#arrow)" /> }
        })
    });
    let boxes = nodes.iter().zip(texts).zip(corners).map(|((node, lines), (x, y))| {
        let lines = (1..).zip(lines).map(|(row, (line, origin)): (u32, _)| {
            html! { <text x={PADDING.to_string()} y={(row * LINE_HEIGHT).to_string()} data-origin={origin.to_string()} onclick={move |_| glue::pick(origin)}>{ line }</text> }
        });
        html! { <g class="block" transform={format!("translate({x} {y})")}><rect width={node.width.to_string()} height={node.height.to_string()} rx="6" />{ for lines }</g> }
    });
    Ok(html! {
        <svg viewBox={format!("0 0 {width} {height}")} style={format!("--width: {width}px")}>
            <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0l8 4-8 4z" /></marker>
            { for edges }
            { for boxes }
        </svg>
    })
}

/// What fits in a block's box, with each line's origin.
fn lines(block: &Block) -> Vec<(String, u32)> {
    let origins = block.listing.origins.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    let shorten = |line: &str| match line.trim().replace("llvm.", "") {
        line if line.chars().count() > MOST_COLUMNS => line.chars().take(MOST_COLUMNS - 1).chain(['…']).collect(),
        line => line,
    };
    let mut lines: Vec<(String, u32)> =
        block.listing.text.lines().map(shorten).zip(origins.chain(std::iter::repeat(0))).collect();
    if lines.len() > MOST_LINES {
        let hidden = MOST_LINES - 3..lines.len() - 2;
        lines.splice(hidden.clone(), [(format!("… {} more ops", hidden.len()), 0)]);
    }
    lines
}
