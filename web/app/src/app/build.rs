//! Building, and then running or downloading.

use super::{App, Message};
use crate::download::{self, Product};
use crate::glue::{self, Answer, NamedBytes, Process};
use crate::launch::{self, Ending, Event, Launch};
use crate::output::{Output, Stream, Tone, WrittenFile, duration, size};
use crate::preview;
use crate::program::{Job, Program};
use std::rc::Rc;
use terrace_stages::Target;
use terrace_web_protocol::{Goal, Response};
use yew::Context;

const MOST_FILES_LISTED: usize = 200;
const MOST_PREVIEWS: usize = 12;
const OFFLINE_DELAY_AFTER_RUN_MILLISECONDS: u32 = 2000;

pub enum Activity {
    Idle,
    Compiling,
    Running { process: Process, program: Rc<Program>, is_reading: bool },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    Download(Product),
}

/// What a build and its run have to tell.
pub enum News {
    Built(Job, Purpose, Box<Result<Answer, String>>),
    Ran(Event),
}

impl App {
    pub(super) fn start_build(&mut self, context: &Context<Self>, purpose: Purpose) {
        if let Activity::Running { process, .. } = &self.activity {
            process.stop();
        }
        (self.activity, self.output, self.build) = (Activity::Compiling, Output::default(), self.build + 1);
        self.late_problems.clear();
        self.output.report(Tone::Busy, "Compiling…");
        let (program, build) = (Rc::new(self.project().program.clone()), self.build);
        let job = match purpose {
            Purpose::Run => program.job(Goal::Hosted, Target::Wasm32Wasi),
            Purpose::Download(Product::Executable) => program.job(Goal::Executable, program.target),
            Purpose::Download(Product::Object) => program.job(Goal::Object, program.target),
        };
        context.link().send_future(async move {
            let answer = glue::compile(&job).await;
            Message::News(build, News::Built(job, purpose, Box::new(answer)))
        });
    }

    pub(super) fn stop(&mut self, context: &Context<Self>) {
        match std::mem::replace(&mut self.activity, Activity::Idle) {
            Activity::Idle => return,
            Activity::Compiling => {
                glue::stop_compiler();
                self.build += 1;
                context.link().send_message(Message::Settle);
            }
            Activity::Running { process, .. } => self.list_files(glue::from_js(process.stop())),
        }
        self.output.report(Tone::Plain, "Stopped");
    }

    pub(super) fn answer(&mut self, line: Option<String>) {
        if let Activity::Running { process, is_reading: is_reading @ true, .. } = &mut self.activity {
            let text = line.map_or(String::new(), |line| line + "\n");
            process.answer(&text);
            *is_reading = false;
            if !text.is_empty() {
                self.output.write(Stream::Typed, &text);
            }
            self.output.report(Tone::Busy, "Running…");
        }
    }

    pub(super) fn hear(&mut self, context: &Context<Self>, news: News) {
        match news {
            News::Built(job, purpose, answer) => match *answer {
                Ok(answer) => self.built(context, job, purpose, answer.response),
                Err(reason) => self.ended(Ending { reason, ..Ending::default() }),
            },
            News::Ran(Event::Wrote { text, is_error }) => {
                self.output.write(if is_error { Stream::Error } else { Stream::Out }, &text)
            }
            News::Ran(Event::Waits) => {
                if let Activity::Running { is_reading, .. } = &mut self.activity {
                    *is_reading = true;
                    self.output.report(Tone::Busy, "Waiting for input…");
                }
            }
            News::Ran(Event::CannotWait) => self.output.write_line(
                Stream::Note,
                "This browser cannot pause a program for typing. Put its input under 'Standard input' first.",
            ),
            News::Ran(Event::Ended(ending)) => self.ended(ending),
        }
    }

    fn built(
        &mut self,
        context: &Context<Self>,
        Job { program, target, .. }: Job,
        purpose: Purpose,
        response: Response,
    ) {
        let Response { problems, bytes, milliseconds, .. } = response;
        self.activity = Activity::Idle;
        match (bytes, purpose) {
            (None, _) => {
                for problem in &problems {
                    self.output.write(Stream::Error, &format!("{}\n\n", problem.rendered));
                }
                self.output.report(Tone::Rejected, "Compilation failed");
            }
            (Some(executable), Purpose::Run) => {
                let build = self.build;
                let listener =
                    glue::listener(context.link().callback(move |event| Message::News(build, News::Ran(event))));
                let process = glue::start_process(glue::to_js(&Launch::new(executable, self.project())), listener);
                self.activity = Activity::Running { process, program: program.clone(), is_reading: false };
                self.output.report(Tone::Busy, "Running…");
            }
            (Some(bytes), Purpose::Download(product)) => {
                let name = product.file_name(target);
                glue::save_file(name, &bytes);
                self.output.write(Stream::Note, &format!("To run it on {}:\n\n", download::target_title(target)));
                self.output.write(Stream::Out, &product.commands(target));
                self.output.write(Stream::Note, download::advice(target));
                let status = format!("Built '{name}', {}, in {}", size(bytes.len() as u64), duration(milliseconds));
                self.output.report(Tone::Good, status);
            }
        }
        if *program == self.project().program {
            self.late_problems = problems;
        }
    }

    fn ended(&mut self, ending: Ending) {
        if let Activity::Running { program, .. } = std::mem::replace(&mut self.activity, Activity::Idle)
            && ending.status != Some(0)
            && program.files == self.project().program.files
        {
            let errors = self.output.pieces.iter().filter(|(stream, _)| *stream == Stream::Error);
            let errors: String = errors.map(|(_, text)| text.as_str()).collect();
            self.late_problems.extend(errors.lines().rev().find_map(|line| launch::run_time_error(line, &program)));
        }
        let time =
            duration(ending.milliseconds) + &ending.kernels.as_ref().map(ToString::to_string).unwrap_or_default();
        match ending.status {
            Some(0) => self.output.report(Tone::Good, format!("Finished in {time}")),
            Some(status) => self.output.report(Tone::Bad, format!("Exited with status {status} after {time}")),
            None => {
                self.output.write_line(Stream::Error, &ending.reason);
                self.output.report(Tone::Bad, "Failed");
            }
        }
        if ending.lacked_memory() {
            self.output.write_line(Stream::Note, "The program ran out of memory: in the page it may allocate 1 GiB.");
        }
        self.list_files(ending.files);
        glue::keep_offline(OFFLINE_DELAY_AFTER_RUN_MILLISECONDS);
    }

    fn list_files(&mut self, files: Vec<NamedBytes>) {
        if files.len() > MOST_FILES_LISTED {
            self.output.write_line(Stream::Note, &format!("Only the first {MOST_FILES_LISTED} files are listed."));
        }
        for (index, NamedBytes { name, bytes }) in files.into_iter().take(MOST_FILES_LISTED).enumerate() {
            let bytes = bytes.unwrap_or_default();
            let preview = if index < MOST_PREVIEWS { preview::of(&name, &bytes) } else { None };
            self.output.files.push(Rc::new(WrittenFile { name, bytes, preview }));
        }
    }
}
