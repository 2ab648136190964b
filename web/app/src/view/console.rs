//! The Output region, and the text that a program reads.

use crate::output::{Output, Stream, Tone};
use web_sys::{Element, HtmlTextAreaElement};
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub output: Output,
    pub on_input: Callback<AttrValue>,
}

#[component]
pub fn Console(Props { output, on_input }: &Props) -> Html {
    let scroller = use_node_ref();
    use_effect_with(output.pieces.back().cloned(), {
        // A running program is followed to its newest line; errors are read from the first.
        let (scroller, follows) = (scroller.clone(), output.tone != Tone::Rejected);
        move |_| {
            if let Some(scroller) = scroller.cast::<Element>().filter(|_| follows) {
                scroller.set_scroll_top(scroller.scroll_height());
            }
        }
    });
    let tone = match output.tone {
        Tone::Plain => "plain",
        Tone::Busy => "busy",
        Tone::Good => "good",
        Tone::Bad | Tone::Rejected => "bad",
    };
    let pieces = output.pieces.iter().map(|(stream, text)| {
        let class = match stream {
            Stream::Out => "out",
            Stream::Error => "error",
            Stream::Note => "note",
        };
        html! { <span {class}>{ text }</span> }
    });
    let oninput =
        on_input.reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value().into());
    html! {
        <div class="pane console">
            <section aria-labelledby="output-title">
                <div class="bar">
                    <h2 id="output-title">{ "Output" }</h2>
                    <span role="status" class={tone}>{ &output.status }</span>
                </div>
                <pre ref={scroller} tabindex="0">
                    if output.is_cut {
                        <span class="note">{ "Only the end of the output is shown.\n" }</span>
                    }
                    { for pieces }
                </pre>
            </section>
            <details>
                <summary>{ "Standard input" }</summary>
                <textarea aria-label="Standard input" rows="3" spellcheck="false" placeholder="What the program reads" {oninput} />
            </details>
        </div>
    }
}
