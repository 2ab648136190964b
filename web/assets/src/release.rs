//! Ties the site's files into one release. `index.html` names each by its digest, so the page can never run with a
//! file of another release; the service worker gets the same list, to keep them for use offline.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use std::path::Path;
use std::{fs, io};

const PAGE: &str = "index.html";
const SERVICE_WORKER: &str = "offline.js";

struct Entry {
    name: String,
    address: String,
    integrity: String,
    size: usize,
}

pub fn seal(site: &Path) -> io::Result<()> {
    let page = fs::read_to_string(site.join(PAGE))?;
    let mut entries = Vec::new();
    for folder in ["", "compiler/", "runtime/"] {
        for file in fs::read_dir(site.join(folder))? {
            let name = format!("{folder}{}", file?.file_name().display());
            if site.join(&name).is_file() && ![PAGE, SERVICE_WORKER].contains(&name.as_str()) {
                // Trunk has already put a digest in the names that the page has, where one is needed.
                let is_named = page.contains(&name);
                entries.push(entry(&name, &fs::read(site.join(&name))?, is_named));
            }
        }
    }
    entries.sort_by(|left, right| left.name.cmp(&right.name));

    let Entry { address, integrity, .. } =
        entries.iter().find(|entry| entry.name == "glue.js").ok_or(io::ErrorKind::NotFound)?;
    let head = format!(
        r#"<script type="importmap">{{"imports":{{"./glue.js":"./{address}"}},"integrity":{{"./{address}":"{integrity}"}}}}</script>
    <link rel="modulepreload" href="./{address}" integrity="{integrity}">
    <script type="application/json" id="release">{}</script>
    <title>"#,
        json(&entries)
    );
    let page = page.replacen("<title>", &head, 1);
    entries.push(Entry { address: "./".to_owned(), ..entry(PAGE, page.as_bytes(), true) });
    fs::write(site.join(PAGE), page)?;
    let worker = fs::read_to_string(site.join(SERVICE_WORKER))?;
    fs::write(site.join(SERVICE_WORKER), format!("const RELEASE = {};\n{worker}", json(&entries)))
}

/// Unless the name must stay as it is, the address ends in part of the digest, which passes by stale caches.
fn entry(name: &str, bytes: &[u8], is_named: bool) -> Entry {
    let digest = Sha256::digest(bytes);
    let tag = u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]);
    Entry {
        name: name.to_owned(),
        address: if is_named { name.to_owned() } else { format!("{name}?{tag:08x}") },
        integrity: format!("sha256-{}", BASE64_STANDARD.encode(digest)),
        size: bytes.len(),
    }
}

/// The `Release` of `www/src/release.ts`.
fn json(entries: &[Entry]) -> String {
    let field = |Entry { name, address, integrity, size }: &Entry| {
        format!(r#"{name:?}:{{"address":{address:?},"integrity":{integrity:?},"size":{size}}}"#)
    };
    format!("{{{}}}", entries.iter().map(field).collect::<Vec<_>>().join(","))
}
