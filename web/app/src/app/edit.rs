//! The changes that a user can make to the project.

use super::{App, Notice};
use crate::drafts::Draft;
use crate::examples::{self, Example};
use crate::glue::NamedBytes;
use crate::program::{File, Program};
use crate::project::{Project, Split, View};
use terrace_stages::{Language, Stage, Target, pasted};
use terrace_web_protocol::{Entry, Place};
use yew::AttrValue;

pub const LARGEST_FILE: u32 = 16 << 20;

pub enum Edit {
    Text(AttrValue),
    Arguments(AttrValue),
    Input(AttrValue),
    Language(Language),
    /// Switches the file at this index to the other source form of Fortran.
    SourceForm(usize, Language),
    /// Replaces the typographic characters that a problem is about.
    Mend(Place),
    Optimize((bool, terrace_stages::Kernels)),
    Checks(bool),
    Target(Target),
    Pipeline(AttrValue),
    Entry(Option<Entry>),
    GrantFolder(bool),
    ShowFile(usize),
    NewFile,
    AddFiles(Vec<NamedBytes>),
    RenameFile(String),
    RemoveFile,
    Open(Box<Draft>),
    OpenExample(Example),
    /// Goes on from the text of a stage.
    OpenStage(String),
    View(View),
    AddPane,
    ClosePane(usize),
    Runtime(bool),
    Resize(Split, u8),
}

impl App {
    /// Gives whether the edit is work of the user's own, which makes the project a draft.
    pub(super) fn apply(&mut self, edit: Edit) -> bool {
        let is_work = matches!(
            edit,
            Edit::Text(_)
                | Edit::Mend(_)
                | Edit::Arguments(_)
                | Edit::Input(_)
                | Edit::Pipeline(_)
                | Edit::Entry(_)
                | Edit::NewFile
                | Edit::AddFiles(_)
                | Edit::RenameFile(_)
                | Edit::RemoveFile
        );
        let project = &mut self.draft.project;
        match edit {
            Edit::Text(text) => project.file_mut().text = text,
            Edit::Arguments(arguments) => project.arguments = arguments,
            Edit::Input(input) => project.input = input,
            // Text of the user's own stays: they may have pasted it before choosing.
            Edit::Language(language) => match examples::first(language) {
                Some(example) if is_replaceable(project) => self.open_files(vec![File::main(language, example.text)]),
                _ => set_language(project, project.open, language),
            },
            Edit::SourceForm(file, language) => set_language(project, file, language),
            Edit::Mend(place) => {
                let before = self.draft.clone();
                if let Some(file) = self.draft.project.program.files.get_mut(place.file as usize) {
                    file.text = pasted::mend(&file.text, place.line).into();
                    self.leave("Typographic characters were made plain.", before);
                }
            }
            Edit::Optimize(level) => (project.program.optimize, project.program.kernels) = level,
            Edit::Checks(checks) => {
                project.program.checks = Some(checks).filter(|&checks| checks == project.program.optimize)
            }
            Edit::Target(target) => project.program.target = target,
            Edit::Pipeline(pipeline) => project.program.pipeline = pipeline,
            Edit::Entry(entry) => project.program.entry = entry,
            Edit::GrantFolder(grants) => project.program.grants_folder = grants,
            Edit::ShowFile(index) => project.open = index.min(project.program.files.len() - 1),
            Edit::NewFile => {
                let language = project.file().language().filter(|&language| language != Language::Wasm);
                let extension = language.map_or("txt", |language| language.extensions()[0]);
                let name = project.free_name("new", extension, None);
                self.add_file(File::source(name, ""));
            }
            Edit::AddFiles(files) => self.add_files(files),
            Edit::RenameFile(name) => self.rename_file(name.trim()),
            Edit::RemoveFile if project.program.files.len() > 1 => {
                let before = self.draft.clone();
                let project = &mut self.draft.project;
                project.program.files.remove(project.open);
                project.open = project.open.saturating_sub(1);
                self.leave("The file was removed.", before);
            }
            Edit::RemoveFile => {}
            Edit::Open(draft) => self.open(*draft),
            Edit::OpenExample(example) => {
                let dialect = example
                    .dialect()
                    .map(|(name, text)| File { name: name.into(), ..File::main(Language::Dialect, text) });
                self.open_files([File::main(example.language, example.text)].into_iter().chain(dialect).collect())
            }
            Edit::OpenStage(text) => {
                let before = self.draft.clone();
                let Project { program, arguments, input, .. } = before.project.clone();
                let data = program.files.into_iter().filter(|file| file.language().is_none());
                let files = [File::main(Language::Mlir, &text)].into_iter().chain(data).collect();
                self.open(Draft::new(Project { arguments, input, ..before.project.with_files(files) }));
                self.notice =
                    Some(Notice::Left("This stage is now the input, and compiles on from here.", Box::new(before)));
            }
            Edit::View(view) => project.views[self.active] = view,
            Edit::AddPane => {
                let (first, stages) = (project.views[0], project.program.stages());
                let next = stages.iter().copied().skip_while(|&stage| View::Stage(stage) != first).nth(1);
                project.views = vec![first, View::Stage(next.unwrap_or(Stage::Mlir)).among(&stages)];
                let share = &mut project.splits[Split::SourceAndStages as usize];
                (*share, self.active) = ((*share).min(34), 1);
            }
            Edit::ClosePane(pane) => {
                project.views = project.views.get(1 - pane).map_or(project.views.clone(), |&other| vec![other])
            }
            Edit::Runtime(shows_runtime) => project.shows_runtime = shows_runtime,
            Edit::Resize(split, percent) => project.splits[split as usize] = Split::clamp(percent),
        }
        is_work
    }

    fn open(&mut self, draft: Draft) {
        (self.draft, self.edition, self.notice) = (draft, self.edition + 1, None);
        self.problems.clear();
    }

    fn open_files(&mut self, files: Vec<File>) {
        let before = self.draft.clone();
        self.open(Draft::new(before.project.with_files(files)));
        if !is_replaceable(&before.project) {
            let reason =
                if before.saved.is_some() { "Your work is kept under Drafts." } else { "Another program was opened." };
            self.notice = Some(Notice::Left(reason, Box::new(before)));
        }
    }

    /// After text was taken away, keeps the draft that still has it.
    fn leave(&mut self, reason: &'static str, before: Draft) {
        self.draft.fork();
        (self.edition, self.notice) = (self.edition + 1, Some(Notice::Left(reason, Box::new(before))));
    }

    fn add_files(&mut self, files: Vec<NamedBytes>) {
        for NamedBytes { name, bytes } in files {
            match bytes {
                Some(bytes) => {
                    let file = File::opened(name, &bytes);
                    let project = self.project();
                    let is_whole_program = matches!(file.language(), Some(Language::Wasm | Language::Wat));
                    if is_whole_program || file.language().is_some() && is_replaceable(project) {
                        let files = project.program.files.iter().filter(|file| file.language().is_none());
                        self.open_files([file].into_iter().chain(files.cloned()).collect());
                    } else {
                        self.add_file(file);
                    }
                }
                None => self.warn(format!("'{name}' was not opened: it is larger than {} MiB.", LARGEST_FILE >> 20)),
            }
        }
    }

    fn add_file(&mut self, file: File) {
        let before = self.draft.clone();
        let project = &mut self.draft.project;
        match project.index_of(&file.name) {
            Some(index) => {
                (project.program.files[index], project.open) = (file, index);
                self.leave("A file of that name was replaced.", before);
            }
            None if project.program.files.len() < Program::MOST_FILES => {
                project.open = project.program.files.len();
                project.program.files.push(file);
            }
            None => self.warn(format!("A project holds at most {} files.", Program::MOST_FILES)),
        }
    }

    fn rename_file(&mut self, name: &str) {
        let project = &mut self.draft.project;
        if name.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            self.warn(format!("'{name}' cannot be the name of a file."));
        } else if project.index_of(name).is_some_and(|index| index != project.open) {
            self.warn(format!("There is already a file named '{name}'."));
        } else {
            project.file_mut().name = name.to_owned().into();
        }
    }
}

/// Whether it holds nothing of the user's own.
fn is_replaceable(project: &Project) -> bool {
    matches!(&project.program.files[..], [only] if only.text.trim().is_empty() || examples::matching(&only.text).is_some())
}

fn set_language(project: &mut Project, index: usize, language: Language) {
    let Some(name) = project.program.files.get(index).map(|file| file.name.clone()) else { return };
    let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
    project.program.files[index].name = project.free_name(stem, language.extensions()[0], Some(index));
}
