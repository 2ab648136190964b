//! Fuzzes the JSON of share links and drafts. Whatever opens must be stored again unchanged, and the worker must
//! answer each request that the page would then make. Unpacking and parsing the JSON is the browser's own work.

#![no_main]

use std::rc::Rc;
use terrace_web_app::program::Job;
use terrace_web_app::project::{Project, View};
use terrace_web_app::stored::StoredProject;
use terrace_web_protocol::Goal;

fn open(json: &[u8]) -> Option<Project> {
    serde_json::from_slice::<StoredProject>(json).ok()?.project()
}

fn visit(json: &[u8]) {
    let Some(project) = open(json) else { return };
    let stored = serde_json::to_vec(&StoredProject::new(&project)).expect("a project can be stored");
    assert!(open(&stored).is_some_and(|again| again == project), "it changed when it was stored");
    let program = Rc::new(project.program);
    let shown = project.views.iter().map(|view| match view.among(&program.stages()) {
        View::Stage(stage) => program.job(Goal::Stage(stage.name().into()), program.target_for(stage)),
        View::Passes => program.job(Goal::Passes(None), program.target),
        View::Graph => program.job(Goal::Graphs, program.target),
        View::Layout => program.job(Goal::Layout, program.target),
    });
    let always = [Goal::Check, Goal::Outline].map(|goal| program.job(goal, program.target));
    for job in shown.chain(always).chain([Job::help(&program)]) {
        let [libc, language] = terrace_runtime::objects(job.target.cpu().name());
        let read_asset = |name: &str| if name.contains("language") { language.to_vec() } else { libc.to_vec() };
        assert!(terrace_web_worker::respond(&job.request(), &read_asset, || 0.0).is_some(), "no answer");
    }
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| terrace_fuzz::on_large_stack(|| visit(json)));

libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    terrace_fuzz::mutate(bytes, size, most, seed)
});
