//! Keeps work in the browser. Each tab's project is in its session storage, which a reload finds again. Once edited,
//! it is also a draft in local storage, which all tabs share. No draft is ever overwritten by other work.

use crate::glue;
use crate::project::Project;
use crate::stored::{self, StoredDraft, StoredProject, VERSION};
use js_sys::{Date, Math};
use web_sys::Storage;

const TAB_KEY: &str = "terrace.tab";
const DRAFT_PREFIX: &str = "terrace.draft.";

#[derive(Clone, PartialEq)]
pub struct Draft {
    pub id: String,
    /// When this copy was written to local storage. None if it has not been edited.
    pub saved: Option<f64>,
    pub project: Project,
}

fn shared() -> Option<Storage> {
    web_sys::window()?.local_storage().ok()?
}

fn read(storage: &Storage, key: &str) -> Option<Draft> {
    let StoredDraft { version, id, saved, project } = stored::from_json(&storage.get_item(key).ok()??)?;
    (version == VERSION).then_some(Draft { id, saved, project: project.project()? })
}

pub fn of_this_tab() -> Option<Draft> {
    read(&web_sys::window()?.session_storage().ok()??, TAB_KEY)
}

/// The newest first.
pub fn all() -> Vec<Draft> {
    let Some(storage) = shared() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut drafts: Vec<Draft> =
        keys.filter(|key| key.starts_with(DRAFT_PREFIX)).filter_map(|key| read(&storage, &key)).collect();
    drafts.sort_unstable_by_key(|draft| std::cmp::Reverse(draft.saved.map(|time| time as u64)));
    drafts
}

pub fn delete(id: &str) {
    let _ = shared().map(|storage| storage.remove_item(&format!("{DRAFT_PREFIX}{id}")));
}

fn new_id() -> String {
    format!("{:x}", (Math::random() * 2f64.powi(52)) as u64)
}

impl Draft {
    pub fn new(project: Project) -> Draft {
        Draft { id: new_id(), saved: None, project }
    }

    /// Leaves what has been saved so far as it is, and goes on as another draft.
    pub fn fork(&mut self) {
        self.id = new_id();
    }

    /// Stores it for this tab, and if `is_edit`, for all. False if the browser refuses to keep an edit.
    pub fn save(&mut self, is_edit: bool) -> bool {
        let stored = glue::stored_time(&format!("{DRAFT_PREFIX}{}", self.id));
        let is_ours = stored.is_some() && stored == self.saved;
        if is_edit && !is_ours {
            // It is new, or another tab has written it since we read it.
            self.fork();
        }
        let is_shared = is_edit || is_ours;
        let saved = if is_shared { Some(Date::now()) } else { self.saved };
        let draft =
            StoredDraft { version: VERSION, id: self.id.clone(), saved, project: StoredProject::new(&self.project) };
        let Some(json) = stored::to_json(&draft) else { return false };
        glue::store_in_tab(TAB_KEY, &json);
        let is_kept = !is_shared || glue::store(&format!("{DRAFT_PREFIX}{}", self.id), &json);
        if is_kept {
            self.saved = saved;
        }
        is_kept
    }
}
