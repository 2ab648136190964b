//! The Output region, and what a program is given to read.

use super::written::Written;
use crate::app::{Edit, Message};
use crate::output::{Output, Stream, Tone};
use web_sys::{Element, HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub output: Output,
    pub arguments: AttrValue,
    pub input: AttrValue,
    pub is_reading: bool,
    pub send: Callback<Message>,
}

#[component]
pub fn Console(Props { output, arguments, input, is_reading, send }: &Props) -> Html {
    let scroller = use_node_ref();
    use_effect_with((output.pieces.back().cloned(), *is_reading), {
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
            Stream::Typed => "typed",
            Stream::Note => "note",
        };
        html! { <span {class}>{ text }</span> }
    });
    let on_arguments = send.reform(|event: InputEvent| {
        Edit::Arguments(event.target_unchecked_into::<HtmlInputElement>().value().into()).into()
    });
    let on_input = send.reform(|event: InputEvent| {
        Edit::Input(event.target_unchecked_into::<HtmlTextAreaElement>().value().into()).into()
    });
    html! {
        <div class="pane console">
            <section aria-labelledby="output-title">
                <div class="bar">
                    <h2 id="output-title">{ "Output" }</h2>
                    <span role="status" class={tone}>{ &output.status }</span>
                </div>
                <div class={classes!("results", output.pieces.is_empty().then_some("silent"))}>
                    <pre ref={scroller} tabindex="0">
                        if output.is_cut {
                            <span class="note">{ "Only the end of the output is shown.\n" }</span>
                        }
                        { for pieces }
                    </pre>
                    if !output.files.is_empty() {
                        <ul class="written" aria-label="Files written">
                            { for output.files.iter().map(|file| html! { <Written file={file.clone()} /> }) }
                        </ul>
                    }
                </div>
                if *is_reading {
                    <Prompt on_answer={send.reform(Message::Answer)} />
                }
            </section>
            <details>
                <summary>
                    { "Standard input and arguments" }
                    if !input.is_empty() || !arguments.is_empty() {
                        <span class="badge">{ "set" }</span>
                    }
                </summary>
                <input aria-label="Arguments" spellcheck="false" placeholder="Arguments, such as: 10 \"two words\"" value={arguments} oninput={on_arguments} />
                <textarea aria-label="Standard input" rows="3" spellcheck="false" value={input} oninput={on_input}
                          placeholder="What the program reads. Leave this empty to type as it runs." />
            </details>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct PromptProps {
    on_answer: Callback<Option<String>>,
}

/// Where a line is typed while the program waits for one.
#[component]
fn Prompt(PromptProps { on_answer }: &PromptProps) -> Html {
    let field = use_node_ref();
    use_effect_with(field.clone(), |field| drop(field.cast::<HtmlInputElement>().map(|field| field.focus())));
    let answer = on_answer.clone();
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.is_composing() {
            answer.emit(Some(event.target_unchecked_into::<HtmlInputElement>().value()));
        } else if event.key() == "d" && event.ctrl_key() {
            event.prevent_default();
            answer.emit(None);
        }
    };
    html! {
        <div class="prompt">
            <input ref={field} aria-label="Line for the program" placeholder="Type a line, then Enter" maxlength="4000" spellcheck="false" autocapitalize="off" {onkeydown} />
            <button class="quiet" title="Ctrl+D" onclick={on_answer.reform(|_| None)}>{ "End input" }</button>
        </div>
    }
}
