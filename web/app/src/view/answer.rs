//! Lets a component follow the compiler's answer to a job that keeps changing.

use crate::glue::{self, Answer};
use crate::program::Job;
use std::rc::Rc;
use yew::prelude::*;

pub struct Reply {
    pub job: Job,
    pub answer: Result<Answer, String>,
}

/// The latest reply, which may be to an earlier job. One job is asked at a time, so an old reply can never replace a
/// newer one, and fast typing builds no queue. The callback asks again.
#[hook]
pub fn use_reply(job: Option<Job>) -> (Option<Rc<Reply>>, Callback<()>) {
    let (latest, is_waiting, redraw) = (use_mut_ref(|| None::<Rc<Reply>>), use_mut_ref(|| false), use_force_update());
    let reply = latest.borrow().clone();
    if let Some(job) = job
        && reply.as_ref().is_none_or(|reply| reply.job != job)
        && !is_waiting.replace(true)
    {
        let (latest, redraw) = (latest.clone(), redraw.clone());
        wasm_bindgen_futures::spawn_local(async move {
            let answer = glue::compile(&job).await;
            latest.replace(Some(Rc::new(Reply { job, answer })));
            is_waiting.replace(false);
            redraw.force_update();
        });
    }
    let retry = Callback::from(move |()| {
        latest.take();
        redraw.force_update();
    });
    (reply, retry)
}

/// Each is itself alone, so that redrawing never compares two answers.
impl PartialEq for Reply {
    fn eq(&self, other: &Reply) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Reply {
    pub fn response(&self) -> Option<&terrace_web_protocol::Response> {
        Some(&self.answer.as_ref().ok()?.response)
    }
}
