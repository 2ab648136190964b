//! Version 1 of the JSON in share links and drafts, as docs/page.md gives it. What users have stored must open in
//! every later release, so these records gain only optional fields; any other change needs a new version and a migration.

use crate::program::{File, Program};
use crate::project::{Project, Split, View};
use js_sys::JSON;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use terrace_stages::{Kernels, Target};
use terrace_web_protocol::Entry;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct StoredProject {
    files: Vec<StoredFile>,
    open: usize,
    optimize: bool,
    /// Absent where loops are serial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kernels: Option<String>,
    checks: Option<bool>,
    target: String,
    arguments: String,
    input: String,
    views: Vec<String>,
    runtime: bool,
    splits: [u8; 3],
    #[serde(default)]
    pipeline: String,
    entry: Option<Entry>,
    #[serde(default)]
    grants_folder: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredFile {
    name: String,
    text: String,
    binary: bool,
}

#[derive(Serialize, Deserialize)]
pub struct StoredDraft {
    pub version: u32,
    pub id: String,
    pub saved: Option<f64>,
    pub project: StoredProject,
}

pub fn to_json(value: &impl Serialize) -> Option<js_sys::JsString> {
    JSON::stringify(&serde_wasm_bindgen::to_value(value).ok()?).ok()
}

pub fn from_json<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_wasm_bindgen::from_value(JSON::parse(json).ok()?).ok()
}

impl StoredProject {
    pub fn new(project: &Project) -> StoredProject {
        let file = |file: &File| StoredFile {
            name: file.name.to_string(),
            text: file.text.to_string(),
            binary: file.is_binary,
        };
        StoredProject {
            files: project.program.files.iter().map(file).collect(),
            open: project.open,
            optimize: project.program.optimize,
            kernels: (project.program.kernels != Kernels::Serial).then(|| project.program.kernels.name().to_owned()),
            checks: project.program.checks,
            target: project.program.target.name().to_owned(),
            arguments: project.arguments.to_string(),
            input: project.input.to_string(),
            views: project.views.iter().map(|view| view.name().to_owned()).collect(),
            runtime: project.shows_runtime,
            splits: project.splits,
            pipeline: project.program.pipeline.to_string(),
            entry: project.program.entry.clone(),
            grants_folder: project.program.grants_folder,
        }
    }

    /// None if it breaks a rule of the format.
    pub fn project(self) -> Option<Project> {
        if self.open >= self.files.len()
            || self.files.len() > Program::MOST_FILES
            || !(1..=2).contains(&self.views.len())
        {
            return None;
        }
        let file = |file: StoredFile| File { name: file.name.into(), text: file.text.into(), is_binary: file.binary };
        let program = Program {
            files: self.files.into_iter().map(file).collect(),
            optimize: self.optimize,
            kernels: self
                .kernels
                .filter(|_| self.optimize)
                .map_or(Some(Kernels::Serial), |name| Kernels::from_name(&name))?,
            checks: self.checks,
            target: Target::from_name(&self.target)?,
            pipeline: self.pipeline.into(),
            entry: self.entry,
            grants_folder: self.grants_folder,
        };
        Some(Project {
            program,
            open: self.open,
            arguments: self.arguments.into(),
            input: self.input.into(),
            views: self.views.iter().map(|name| View::from_name(name)).collect::<Option<_>>()?,
            shows_runtime: self.runtime,
            splits: self.splits.map(Split::clamp),
        })
    }
}
