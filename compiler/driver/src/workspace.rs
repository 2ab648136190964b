//! A module that its caller keeps, builds on and inspects between the compiler's steps.

use crate::session::{Session, Step, refuse};
use crate::{Compilation, Goal, Host, Input, Language, Options, Product, Stage, back, front, mlir};
use terrace_ir::{Context, Module, Target};
use terrace_source::SourceMap;

pub struct Workspace {
    pub ctx: Context,
    /// The files that the module's locations point into.
    pub sources: SourceMap,
    /// It is verified at the start of each step, and a step that fails leaves it as it was.
    pub module: Module,
}

impl Workspace {
    pub fn new(target: Target) -> Workspace {
        Workspace { ctx: mlir::context(target, &[]), sources: SourceMap::default(), module: Module::default() }
    }

    /// Takes a file to the `mlir` stage, and links it with the module.
    pub fn add(&mut self, input: Input, options: &Options, host: &dyn Host) -> Compilation {
        self.edit(options, host, |session, module| {
            let added = match input.language {
                Language::Mlir if terrace_stages::first_stage(&input.text) == Stage::Mlir => {
                    let file = session.sources.add(&input.name, &input.text);
                    mlir::parse(session, &file, 0..file.text.len())?
                }
                _ if !input.is_lifted()
                    && let front::Start::Mlir(added) = front::read(session, &[input])? =>
                {
                    added
                }
                _ => return refuse("WebAssembly and its stages cannot join a module"),
            };
            let modules = [module, added].into_iter().filter(|module| !module.items.is_empty());
            Ok(terrace_passes::link::merge(session.ctx, modules.collect())?)
        })
    }

    /// `pipeline` is as [`Options::pipeline`].
    pub fn run_passes(&mut self, pipeline: &str, options: &Options, host: &dyn Host) -> Compilation {
        self.edit(options, host, |session, mut module| {
            let none = terrace_mlir::UserDialects::default();
            let steps = terrace_mlir::parse_pipeline(pipeline, &none)?;
            steps.iter().try_for_each(|step| mlir::run_step(session, step, &mut module)).map(|()| module)
        })
    }

    /// Compiles a copy of the module on from the `mlir` stage.
    pub fn compile(&self, options: &Options, goal: Goal, host: &dyn Host) -> Compilation {
        self.step(options, goal, host, |session, mut module| {
            if !mlir::lower(session, &mut module, true)? {
                terrace_passes::link::prepare_entry(session.ctx, &mut module, None)?;
            }
            back::lower(session, module, true)
        })
    }

    fn edit(
        &mut self,
        options: &Options,
        host: &dyn Host,
        edit: impl FnOnce(&mut Session, Module) -> Step<Module>,
    ) -> Compilation {
        let mut edited = None;
        let compilation = self.step(options, Goal::Check, host, |session, module| {
            edited = Some(edit(session, module)?);
            Ok(Product::Nothing)
        });
        if let Some(module) = edited {
            (self.module, self.sources) = (module, compilation.sources.clone());
        }
        compilation
    }

    fn step(
        &self,
        options: &Options,
        goal: Goal,
        host: &dyn Host,
        step: impl FnOnce(&mut Session, Module) -> Step<Product>,
    ) -> Compilation {
        Session::run_in(&self.ctx, None, self.sources.clone(), options, goal, host, |session| {
            terrace_ir::verify(session.ctx, &self.module)?;
            step(session, self.module.clone())
        })
    }
}
