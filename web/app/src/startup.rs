//! Share links, and the project that the page opens with: a link's, this tab's, the newest draft, or an example.

use crate::drafts::{self, Draft};
use crate::program::File;
use crate::project::Project;
use crate::stored::{self, StoredProject, VERSION};
use crate::{examples, glue};
use terrace_stages::Language;
use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

const LONGEST_FRAGMENT: usize = 1_000_000;
const LARGEST_PROJECT: u32 = 8 << 20;
const DAMAGED: &str = "This link is damaged, or was cut short when it was copied. Ask for it again.";
const OVERSIZED: &str = "This link holds more than Terrace opens: the limit is 1 MB, or 8 MiB unpacked.";

#[derive(PartialEq, yew::Properties)]
pub struct Opening {
    pub draft: Draft,
    /// Why the address could not be followed exactly.
    pub warning: Option<String>,
}

pub async fn opening() -> Opening {
    let (linked, warning) = match shared_project().await {
        Some(Ok(project)) => (Some(project), None),
        Some(Err(reason)) => (None, Some(reason.to_owned())),
        None => web_sys::window()
            .and_then(|window| queried_project(&window.location().search().ok()?))
            .map_or((None, None), |(project, warning)| (Some(project), warning)),
    };
    let draft = linked.map(Draft::new).or_else(drafts::of_this_tab).or_else(|| drafts::all().into_iter().next());
    Opening { draft: draft.unwrap_or_else(|| Draft::new(Project::new(greeting(Language::Fortran)))), warning }
}

fn greeting(language: Language) -> File {
    File::main(language, examples::first(language).map_or("", |example| example.text))
}

/// From `lang=...&code=...`.
fn queried_project(query: &str) -> Option<(Project, Option<String>)> {
    let parameters = UrlSearchParams::new_with_str(query).ok()?;
    let (name, code) = (parameters.get("lang"), parameters.get("code"));
    name.as_ref().or(code.as_ref())?;
    let language = name.as_deref().and_then(Language::from_name);
    let warning = name
        .filter(|_| language.is_none())
        .map(|name| format!("The link's language, '{name}', is unknown. Choose one above the editor."));
    let language = language.unwrap_or(Language::Fortran);
    Some((Project::new(code.map_or_else(|| greeting(language), |code| File::main(language, &code))), warning))
}

/// From the address's fragment, if it has one.
pub async fn shared_project() -> Option<Result<Project, &'static str>> {
    let hash = web_sys::window()?.location().hash().ok()?;
    let fragment = hash.strip_prefix('#')?;
    Some(match queried_project(fragment) {
        Some((project, _)) => Ok(project),
        None => unpack(fragment).await,
    })
}

async fn unpack(fragment: &str) -> Result<Project, &'static str> {
    if fragment.len() > LONGEST_FRAGMENT {
        return Err(OVERSIZED);
    }
    let (version, packed) = fragment.strip_prefix('v').and_then(|rest| rest.split_once('.')).ok_or(DAMAGED)?;
    if version.parse::<u32>().or(Err(DAMAGED))? > VERSION {
        return Err("This link was made by a later release of Terrace than this one.");
    }
    let json = glue::unpack(packed, LARGEST_PROJECT).await.or(Err(DAMAGED))?.as_string().ok_or(OVERSIZED)?;
    stored::from_json(&json).and_then(StoredProject::project).ok_or(DAMAGED)
}

/// None if the project is too large for a link.
pub async fn share_link(project: &Project) -> Option<String> {
    let json = String::from(stored::to_json(&StoredProject::new(project))?);
    let fragment = format!("v{VERSION}.{}", glue::pack(&json).await.as_string()?);
    let location = web_sys::window()?.location();
    let link = format!("{}{}#{fragment}", location.origin().ok()?, location.pathname().ok()?);
    (json.len() <= LARGEST_PROJECT as usize && fragment.len() <= LONGEST_FRAGMENT).then_some(link)
}

/// Takes a link out of the address once the project differs from it, so that a reload finds the changes.
pub fn leave_link() -> Option<()> {
    let window = web_sys::window()?;
    let location = window.location();
    if !location.search().ok()?.is_empty() || !location.hash().ok()?.is_empty() {
        window.history().ok()?.replace_state_with_url(&JsValue::NULL, "", Some(&location.pathname().ok()?)).ok()?;
    }
    Some(())
}
