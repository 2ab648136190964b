//! Everything that a draft or a share link holds.

use crate::download;
use crate::program::{File, Program};
use terrace_stages::Stage;
use yew::AttrValue;

#[derive(Clone, PartialEq)]
pub struct Project {
    pub program: Program,
    /// The index of the file in the editor.
    pub open: usize,
    pub arguments: AttrValue,
    pub input: AttrValue,
    /// What each of the one or two panes shows.
    pub views: Vec<View>,
    pub shows_runtime: bool,
    /// For each [`Split`], the percentage of the space that lies before it.
    pub splits: [u8; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    SourceAndStages,
    SourceAndOutput,
    TwoStages,
}

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Stage(Stage),
    Passes,
    Graph,
    Layout,
}

impl Split {
    pub fn clamp(percent: u8) -> u8 {
        percent.clamp(15, 85)
    }
}

impl View {
    pub const TOOLS: [View; 3] = [View::Passes, View::Graph, View::Layout];

    pub fn name(self) -> &'static str {
        match self {
            View::Stage(stage) => stage.name(),
            View::Passes => "passes",
            View::Graph => "graph",
            View::Layout => "layout",
        }
    }

    pub fn from_name(name: &str) -> Option<View> {
        Stage::from_name(name).map(View::Stage).or(View::TOOLS.into_iter().find(|view| view.name() == name))
    }

    /// Itself, or in place of a stage that the program lacks, the next that it has.
    pub fn among(self, stages: &[Stage]) -> View {
        let View::Stage(wanted) = self else { return self };
        if stages.contains(&wanted) {
            return self;
        }
        View::Stage(stages.iter().copied().find(|&stage| stage >= wanted).unwrap_or(wanted))
    }
}

impl Project {
    pub fn new(file: File) -> Project {
        Project {
            program: Program::new(vec![file], download::visitors_target()),
            open: 0,
            arguments: AttrValue::default(),
            input: AttrValue::default(),
            views: vec![View::Stage(Stage::Mlir)],
            shows_runtime: false,
            splits: [46, 62, 50],
        }
    }

    /// Other files, with the same options and layout.
    pub fn with_files(&self, files: Vec<File>) -> Project {
        let none = AttrValue::default();
        let program =
            Program { files, pipeline: none.clone(), entry: None, grants_folder: false, ..self.program.clone() };
        Project { program, open: 0, arguments: none.clone(), input: none, ..self.clone() }
    }

    pub fn file(&self) -> &File {
        &self.program.files[self.open]
    }

    pub fn file_mut(&mut self) -> &mut File {
        &mut self.program.files[self.open]
    }

    /// `stem.extension`, with a number if another file than the one at `except` has that name.
    pub fn free_name(&self, stem: &str, extension: &str, except: Option<usize>) -> AttrValue {
        let is_free = |name: &String| self.index_of(name).is_none_or(|index| Some(index) == except);
        let name =
            |count| if count == 1 { format!("{stem}.{extension}") } else { format!("{stem}{count}.{extension}") };
        (1..).map(name).find(is_free).unwrap_or_default().into()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.program.files.iter().position(|file| file.name == name)
    }
}
