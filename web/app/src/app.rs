//! The page's state, and how each event changes it.

use crate::examples::{self, Example};
use crate::glue::{self, Process};
use crate::output::{Output, Stream, Tone, duration};
use crate::program::Program;
use crate::{startup, view};
use gloo_timers::callback::Timeout;
use std::rc::Rc;
use terrace_driver::{Language, Level, Os, Stage, Target};
use terrace_web_protocol::{Problem, Response};
use wasm_bindgen::closure::Closure;
use yew::{AttrValue, Component, Context, Html};

/// How long typing must pause before the open stage is compiled again.
const TYPING_PAUSE_MILLISECONDS: u32 = 150;

pub struct App {
    pub program: Program,
    /// The stages that the program has, and the one whose tab is open.
    pub stages: Vec<Stage>,
    pub stage: Stage,
    /// None until the compiler has first answered.
    pub listing: Option<Listing>,
    pub problems: Rc<[Problem]>,
    pub input: AttrValue,
    pub output: Output,
    pub activity: Activity,
    /// At most one listing is being compiled, so an old one can never arrive after a newer one.
    is_listing: bool,
    pause: Option<Timeout>,
    /// Counts builds, so that news from one that was stopped or replaced is ignored.
    build: u32,
}

pub struct Listing {
    pub stage: Stage,
    /// With the milliseconds that it took; or else why there is none.
    pub text: Result<(AttrValue, f64), AttrValue>,
}

pub enum Activity {
    Idle,
    Compiling,
    Running(Process),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    Download(Target),
}

pub enum Message {
    Edited(AttrValue),
    ChoseLanguage(Language),
    ChoseExample(Example),
    ChoseLevel(Level),
    ChoseTarget(Target),
    ChoseStage(Stage),
    EditedInput(AttrValue),
    Refresh,
    Listed(Program, Stage, Result<Response, String>),
    Build(Purpose),
    Stop,
    News(u32, News),
}

/// What a build and its run have to tell.
#[allow(clippy::large_enum_variant, reason = "news is handled at once, and never stored")]
pub enum News {
    Built(Program, Purpose, Result<Response, String>),
    Wrote(Stream, String),
    /// With the exit status, or the reason that there is none.
    Ended(Result<i32, String>, f64),
}

impl Component for App {
    type Message = Message;
    type Properties = ();

    fn create(context: &Context<Self>) -> App {
        let run = context.link().callback(|()| Message::Build(Purpose::Run));
        glue::on_run_shortcut(Closure::<dyn Fn()>::new(move || run.emit(())).into_js_value());
        let ((program, warning), mut output) = (startup::program(), Output::default());
        output.write(
            Stream::Note,
            warning.as_deref().unwrap_or("Press Run to compile the program and run it in this tab."),
        );
        context.link().send_message(Message::Refresh);
        App {
            stages: program.stages(),
            program,
            stage: Stage::Mlir,
            listing: None,
            problems: Rc::default(),
            input: AttrValue::default(),
            output,
            activity: Activity::Idle,
            is_listing: false,
            pause: None,
            build: 0,
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        let before = (self.program.clone(), self.stage);
        match message {
            Message::Edited(text) => {
                self.program.text = text;
                let link = context.link().clone();
                self.pause = Some(Timeout::new(TYPING_PAUSE_MILLISECONDS, move || link.send_message(Message::Refresh)));
                return true;
            }
            Message::ChoseLanguage(language) => {
                // Text of the user's own stays: they may have pasted it before choosing.
                let is_replaceable =
                    examples::matching(&self.program.text).is_some() || self.program.text.trim().is_empty();
                if let Some(example) = examples::first(language).filter(|_| is_replaceable) {
                    self.program.text = example.text.into();
                }
                self.program.language = language;
            }
            Message::ChoseExample(example) => {
                (self.program.language, self.program.text) = (example.language, example.text.into())
            }
            Message::ChoseLevel(level) => self.program.level = level,
            Message::ChoseTarget(target) => self.program.target = target,
            Message::ChoseStage(stage) => self.stage = stage,
            Message::EditedInput(input) => self.input = input,
            Message::Refresh => self.refresh(context),
            Message::Listed(program, stage, response) => self.listed(context, &program, stage, response),
            Message::Build(purpose) => self.start_build(context, purpose),
            Message::Stop => {
                self.stop(context);
                self.output.report(Tone::Plain, "Stopped");
            }
            Message::News(build, _) if build != self.build => return false,
            Message::News(_, News::Built(program, purpose, response)) => {
                self.built(context, &program, purpose, response)
            }
            Message::News(_, News::Wrote(stream, text)) => self.output.write(stream, &text),
            Message::News(_, News::Ended(status, milliseconds)) => self.ended(status, milliseconds),
        }
        if (&self.program, self.stage) != (&before.0, before.1) {
            self.refresh(context);
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        view::page(self, context.link())
    }
}

impl App {
    /// Brings the open stage up to date with the program.
    fn refresh(&mut self, context: &Context<Self>) {
        startup::remember(&self.program);
        (self.pause, self.stages) = (None, self.program.stages());
        self.stage = self.stages.iter().copied().find(|&stage| stage >= self.stage).unwrap_or(Stage::Mlir);
        if !std::mem::replace(&mut self.is_listing, true) {
            let (program, stage) = (self.program.clone(), self.stage);
            context.link().send_future(async move {
                let response = list(&program, stage).await;
                Message::Listed(program, stage, response)
            });
        }
    }

    fn listed(&mut self, context: &Context<Self>, program: &Program, stage: Stage, response: Result<Response, String>) {
        self.is_listing = false;
        if (program, stage) != (&self.program, self.stage) {
            return self.refresh(context);
        }
        let text =
            response.map_err(AttrValue::from).and_then(|Response { problems, listing, milliseconds, .. }| {
                let text = listing.map(|listing| listing.text);
                self.problems = problems.into();
                let text = text.ok_or("The program has errors before this stage. They are listed under the editor.")?;
                Ok((text.into(), milliseconds))
            });
        self.listing = Some(Listing { stage, text });
    }

    fn start_build(&mut self, context: &Context<Self>, purpose: Purpose) {
        if let Activity::Running(process) = &self.activity {
            process.stop();
        }
        startup::remember(&self.program);
        (self.activity, self.output, self.build) = (Activity::Compiling, Output::default(), self.build + 1);
        self.output.report(Tone::Busy, "Compiling…");
        let target = if let Purpose::Download(target) = purpose { target } else { Target::Wasm32Wasi };
        let (program, build) = (self.program.clone(), self.build);
        context.link().send_future(async move {
            let response = glue::compile(program.build(target)).await;
            Message::News(build, News::Built(program, purpose, response))
        });
    }

    fn stop(&mut self, context: &Context<Self>) {
        match std::mem::replace(&mut self.activity, Activity::Idle) {
            Activity::Idle => {}
            Activity::Compiling => {
                glue::stop_compilers();
                self.build += 1;
                context.link().send_message(Message::Refresh);
            }
            Activity::Running(process) => process.stop(),
        }
    }

    fn built(
        &mut self,
        context: &Context<Self>,
        program: &Program,
        purpose: Purpose,
        response: Result<Response, String>,
    ) {
        let Response { problems, bytes, milliseconds, .. } = match response {
            Ok(response) => response,
            Err(failure) => return self.ended(Err(failure), 0.0),
        };
        self.activity = Activity::Idle;
        match (bytes, purpose) {
            (None, _) => {
                problems
                    .iter()
                    .for_each(|problem| self.output.write(Stream::Error, &format!("{}\n\n", problem.rendered)));
                self.output.report(Tone::Rejected, "Compilation failed");
            }
            (Some(executable), Purpose::Run) => self.run(context, &executable),
            (Some(executable), Purpose::Download(target)) => {
                let (name, commands) = how_to_run(target);
                glue::save_file(name, &executable);
                self.output.write(Stream::Note, &format!("To run it on {}:\n\n", view::target_title(target)));
                self.output.write(Stream::Out, commands);
                self.output.report(
                    Tone::Good,
                    format!("Built '{name}', {} KB, in {}", executable.len().div_ceil(1000), duration(milliseconds)),
                );
            }
        }
        if *program == self.program {
            self.problems = problems.into();
        }
    }

    fn run(&mut self, context: &Context<Self>, executable: &[u8]) {
        let build = self.build;
        let tell = context.link().callback(move |news| Message::News(build, news));
        let on_output = Closure::<dyn Fn(String, bool)>::new({
            let tell = tell.clone();
            move |text, is_error| tell.emit(News::Wrote(if is_error { Stream::Error } else { Stream::Out }, text))
        });
        let on_end =
            Closure::<dyn Fn(Option<i32>, String, f64)>::new(move |status: Option<i32>, reason, milliseconds| {
                tell.emit(News::Ended(status.ok_or(reason), milliseconds));
            });
        self.activity =
            Activity::Running(Process::new(executable, &self.input, on_output.into_js_value(), on_end.into_js_value()));
        self.output.report(Tone::Busy, "Running…");
    }

    fn ended(&mut self, status: Result<i32, String>, milliseconds: f64) {
        self.activity = Activity::Idle;
        match status {
            Ok(0) => self.output.report(Tone::Good, format!("Finished in {}", duration(milliseconds))),
            Ok(status) => {
                self.output.report(Tone::Bad, format!("Exited with status {status} after {}", duration(milliseconds)))
            }
            Err(reason) => {
                let is_mid_line = self.output.pieces.back().is_some_and(|(_, text)| !text.ends_with('\n'));
                self.output.write(Stream::Error, &format!("{}{reason}\n", if is_mid_line { "\n" } else { "" }));
                self.output.report(Tone::Bad, "Failed");
            }
        }
    }
}

/// A stage's text, with the program's problems. An early stage stops before most of those are found.
async fn list(program: &Program, stage: Stage) -> Result<Response, String> {
    let mut response = glue::compile(program.show(stage)).await?;
    if stage < Stage::Mlir {
        response.problems = glue::compile(program.check()).await?.problems;
    }
    Ok(response)
}

/// The name of a download, and the commands that start it. Browsers drop the execute bit, and macOS quarantines.
fn how_to_run(target: Target) -> (&'static str, &'static str) {
    match target.os() {
        Os::Wasi => ("program.wasm", "wasmtime --dir=. program.wasm\n"),
        Os::Linux => ("program", "chmod +x program\n./program\n"),
        Os::Macos => ("program", "chmod +x program\nxattr -d com.apple.quarantine program\n./program\n"),
    }
}
