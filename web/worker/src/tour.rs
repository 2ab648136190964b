//! Watches one compilation, to time its stages or to compare the module before and after its passes.

use crate::places::Places;
use similar::{Algorithm, ChangeTag, TextDiff};
use std::cell::RefCell;
use std::ops::ControlFlow;
use terrace_driver::{Listing, PASSES, Sight, Span, Stage};
use terrace_web_protocol::{Goal, Pass, Response, StageCost};

const CONTEXT_LINES: usize = 3;

pub struct Tour {
    goal: Goal,
    clock: fn() -> f64,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    response: Response,
    /// When the last stage had been printed.
    mark: f64,
    before: Listing,
    diff: Option<Listing>,
}

impl Tour {
    pub fn new(goal: &Goal, clock: fn() -> f64) -> Tour {
        Tour { goal: goal.clone(), clock, state: RefCell::new(State { mark: clock(), ..State::default() }) }
    }

    pub fn see(&self, sight: Sight, text: &dyn Fn() -> Option<Listing>) -> ControlFlow<()> {
        let state = &mut *self.state.borrow_mut();
        match (&self.goal, sight) {
            (Goal::Overview | Goal::OverviewTo(_), Sight::Stage(stage)) => {
                let (reached, listing, printed) = ((self.clock)(), text(), (self.clock)());
                // These stages exist only as text, so making it is their work.
                let end = if matches!(stage, Stage::LlvmIr | Stage::Wat | Stage::Clif | Stage::Asm) {
                    printed
                } else {
                    reached
                };
                let (milliseconds, lines) =
                    (end - state.mark, listing.map_or(0, |listing| listing.text.lines().count() as u32));
                match state.response.stages.iter_mut().find(|cost| cost.stage == stage.name()) {
                    Some(cost) => {
                        (cost.milliseconds, cost.lines) = (cost.milliseconds + milliseconds, cost.lines + lines)
                    }
                    None => {
                        state.response.stages.push(StageCost { stage: stage.name().to_owned(), milliseconds, lines })
                    }
                }
                state.mark = (self.clock)();
            }
            (Goal::Passes(wanted), Sight::Pass(name)) => {
                let after = text().unwrap_or_default();
                if let Some(name) = name {
                    let changed = after.text != state.before.text;
                    if wanted
                        .map_or(changed && state.diff.is_none(), |index| index as usize == state.response.passes.len())
                    {
                        state.diff = Some(diff(&state.before, &after));
                    }
                    state.response.passes.push(Pass { name: name.to_owned(), help: help(name).to_owned(), changed });
                }
                state.before = after;
            }
            _ => {}
        }
        let is_last = match (&self.goal, sight) {
            (Goal::OverviewTo(last), Sight::Stage(stage)) => stage.name() == last,
            (Goal::Passes(_), Sight::Stage(stage)) => stage == Stage::LlvmDialect,
            _ => false,
        };
        if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn finish(self, places: &Places) -> Response {
        let State { response, diff, .. } = self.state.into_inner();
        Response { listing: diff.map(|diff| places.listing(diff)), ..response }
    }
}

/// MLIR's own passes come last, since they lie in a part of the compiler that other languages never load.
fn help(pass: &str) -> &'static str {
    let common = PASSES.iter().find(|known| known.name == pass).map(|known| known.help);
    let of_mlir = || terrace_driver::known_passes().into_iter().find(|known| known.0 == pass).map(|known| known.2);
    common.or_else(of_mlir).unwrap_or_default()
}

#[inline(never)]
fn diff(before: &Listing, after: &Listing) -> Listing {
    let (changes, mut listing) = (
        TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(&before.text, &after.text),
        Listing::default(),
    );
    for hunk in changes.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
        listing.push_line(Span::NONE, &hunk.header().to_string());
        for change in hunk.iter_changes() {
            let (side, index) = if change.tag() == ChangeTag::Delete {
                (before, change.old_index())
            } else {
                (after, change.new_index())
            };
            let span = index.and_then(|index| side.lines.get(index)).copied().unwrap_or(Span::NONE);
            listing.push_line(span, &format!("{}{}", change.tag(), change.value().trim_end()));
        }
    }
    listing
}
