//! The page's state, and how each event changes it.

mod build;
mod edit;

pub use build::{Activity, News, Purpose};
pub use edit::Edit;

use crate::drafts::Draft;
use crate::glue;
use crate::output::{Output, Stream};
use crate::program::Program;
use crate::project::Project;
use crate::startup::{self, Opening};
use crate::view;
use gloo_timers::callback::Timeout;
use std::rc::Rc;
use terrace_stages::{Kernels, Language, Target};
use terrace_web_protocol::{Goal, Problem};
use yew::{AttrValue, Component, Context, Html};

/// How long typing must pause before the open stages are compiled again.
const TYPING_PAUSE_MILLISECONDS: u32 = 150;
/// How much longer before all stages are measured, which keeps the compiler busy for longer.
const REST_MILLISECONDS: u32 = 500;
/// Fetching the rest of the site for offline use waits until the first run has had the connection, or this long.
const OFFLINE_DELAY_MILLISECONDS: u32 = 10_000;
const UNSAVED: &str = "The browser's storage is full or switched off, so this work is not being saved. Delete some drafts, or copy a share link.";

pub struct App {
    pub draft: Draft,
    /// Counts the times that files were replaced or renumbered.
    pub edition: u32,
    /// The program as it was when typing last paused, and when it last rested.
    pub settled: Rc<Program>,
    pub rested: Option<Rc<Program>>,
    /// The pane that the strip of stages controls.
    pub active: usize,
    pub problems: Vec<Problem>,
    /// What only building or running this very text revealed.
    pub late_problems: Vec<Problem>,
    pub output: Output,
    pub activity: Activity,
    pub notice: Option<Notice>,
    /// The percentage fetched, while the compiler is loading.
    pub progress: Option<u8>,
    /// At most one check is in progress, so an old one can never arrive after a newer one.
    is_checking: bool,
    pause: Option<Timeout>,
    /// Counts builds, so that news from one that was stopped or replaced is ignored.
    build: u32,
}

pub enum Notice {
    Warning(AttrValue),
    /// With the work that has just been left.
    Left(&'static str, Box<Draft>),
    Link {
        address: AttrValue,
        is_copied: bool,
    },
}

pub enum Message {
    Edit(Edit),
    Activate(usize),
    Settle,
    Rest,
    Checked(Rc<Program>, Vec<Problem>),
    Build(Purpose),
    /// A line for the program to read, or the end of its input.
    Answer(Option<String>),
    Stop,
    News(u32, News),
    Share,
    FollowLink,
    Notify(Option<Notice>),
    Progress(Option<u8>),
}

impl From<Edit> for Message {
    fn from(edit: Edit) -> Message {
        Message::Edit(edit)
    }
}

impl Component for App {
    type Message = Message;
    type Properties = Opening;

    fn create(context: &Context<Self>) -> App {
        let (link, Opening { draft, warning }) = (context.link(), context.props());
        glue::on_run_shortcut(glue::listener(link.callback(|()| Message::Build(Purpose::Run))));
        glue::on_link(glue::listener(link.callback(|()| Message::FollowLink)));
        glue::on_progress(glue::listener(link.callback(Message::Progress)));
        glue::on_files(edit::LARGEST_FILE, glue::listener(link.callback(Edit::AddFiles)));
        glue::keep_offline(OFFLINE_DELAY_MILLISECONDS);
        let mut app = App {
            draft: draft.clone(),
            edition: 0,
            settled: Rc::new(draft.project.program.clone()),
            rested: None,
            active: 0,
            problems: Vec::new(),
            late_problems: Vec::new(),
            output: Output::default(),
            activity: Activity::Idle,
            notice: warning.clone().map(|warning| Notice::Warning(warning.into())),
            progress: None,
            is_checking: false,
            pause: None,
            build: 0,
        };
        app.output.write(Stream::Note, "Press Run, or Ctrl+Enter, to compile the program and run it in this tab.");
        app.settle(context);
        app
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Edit(edit) => self.change(context, edit),
            Message::Activate(pane) => return std::mem::replace(&mut self.active, pane) != pane,
            Message::Settle => self.settle(context),
            Message::Rest => self.rested = Some(self.settled.clone()),
            Message::Checked(program, problems) => {
                self.is_checking = false;
                if program != self.settled {
                    self.check(context);
                } else if program.files == self.project().program.files {
                    // If the compiler itself failed, the panes say so.
                    self.problems = problems;
                }
            }
            Message::Build(purpose) => self.start_build(context, purpose),
            Message::Answer(line) => self.answer(line),
            Message::Stop => self.stop(context),
            Message::News(build, _) if build != self.build => return false,
            Message::News(_, news) => self.hear(context, news),
            Message::Share => context.link().send_future(share(self.project().clone())),
            Message::FollowLink => context.link().send_future(async {
                match startup::shared_project().await {
                    Some(Ok(project)) => Edit::Open(Box::new(Draft::new(project))).into(),
                    Some(Err(reason)) => Message::Notify(Some(Notice::Warning(reason.into()))),
                    None => Message::Notify(None),
                }
            }),
            Message::Notify(notice) => self.notice = notice,
            Message::Progress(progress) => self.progress = progress,
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        view::page(self, context.link())
    }
}

impl App {
    pub fn project(&self) -> &Project {
        &self.draft.project
    }

    /// Makes an edit, saves it, and brings the stages up to date.
    fn change(&mut self, context: &Context<Self>, edit: Edit) {
        let (before, is_typing) =
            (self.project().program.clone(), matches!(edit, Edit::Text(_) | Edit::Pipeline(_) | Edit::Entry(_)));
        self.notice.take_if(|notice| {
            matches!(notice, Notice::Link { .. }) || matches!(notice, Notice::Warning(text) if text == UNSAVED)
        });
        let is_work = self.apply(edit);
        self.active = self.active.min(self.project().views.len() - 1);
        if !self.draft.save(is_work) {
            self.warn(UNSAVED);
        }
        startup::leave_link();
        if self.project().program != before {
            self.late_problems.clear();
            if is_typing {
                self.wait(context, TYPING_PAUSE_MILLISECONDS, Message::Settle);
            } else {
                self.settle(context);
            }
        }
    }

    fn warn(&mut self, warning: impl Into<AttrValue>) {
        self.notice = Some(Notice::Warning(warning.into()));
    }

    fn wait(&mut self, context: &Context<Self>, milliseconds: u32, message: Message) {
        let link = context.link().clone();
        self.pause = Some(Timeout::new(milliseconds, move || link.send_message(message)));
    }

    fn settle(&mut self, context: &Context<Self>) {
        self.settled = Rc::new(self.project().program.clone());
        self.wait(context, REST_MILLISECONDS, Message::Rest);
        self.check(context);
    }

    fn check(&mut self, context: &Context<Self>) {
        if !std::mem::replace(&mut self.is_checking, true) {
            // Only for Wasm do the remarks say which loops run on WebGPU. A binary module has all its faults before it
            // is lifted, and may be large.
            let is_for_wasm = self.settled.kernels == Kernels::WebGpu || self.settled.has(Language::Wasm);
            let job = self.settled.job(Goal::Check, if is_for_wasm { Target::Wasm32Wasi } else { self.settled.target });
            context.link().send_future(async move {
                let answer = glue::compile(&job).await;
                Message::Checked(job.program, answer.map(|answer| answer.response.problems).unwrap_or_default())
            });
        }
    }
}

async fn share(project: Project) -> Message {
    Message::Notify(Some(match startup::share_link(&project).await {
        Some(address) => Notice::Link { is_copied: glue::copy(&address).await.is_truthy(), address: address.into() },
        None => Notice::Warning("These files are too large for a link, which holds 1 MB once compressed.".into()),
    }))
}
