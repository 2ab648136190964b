//! The C libraries that tests and benchmarks build. Crates carry their sources. `root` is the repository's folder.

pub struct Library {
    pub name: &'static str,
    /// Where its sources are, among the vendored crates.
    folder: &'static str,
    /// The file of that folder to compile, if not all of them.
    only: Option<&'static str>,
    macros: &'static [&'static str],
}

pub const LIBRARIES: [Library; 3] = [
    Library { name: "lua", folder: "lua-src/lua-5.4.9", only: None, macros: &[] },
    Library { name: "zlib", folder: "libz-sys/src/zlib", only: None, macros: &["-DZ_HAVE_UNISTD_H"] },
    Library {
        name: "sqlite",
        folder: "libsqlite3-sys/sqlite3",
        only: Some("sqlite3.c"),
        macros: &["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"],
    },
];

/// The arguments with which Cargo unpacks the sources.
pub fn vendoring(root: &str) -> Vec<String> {
    let (manifest, crates) = (format!("{root}/tests/libraries/Cargo.toml"), format!("{root}/target/libraries"));
    ["vendor", "--locked", "--manifest-path", &manifest, &crates].map(String::from).into()
}

impl Library {
    /// What a C compiler needs besides the program that uses the library.
    pub fn arguments(&self, root: &str) -> Vec<String> {
        let folder = format!("{root}/target/libraries/{}", self.folder);
        let entries = std::fs::read_dir(&folder).expect("the sources are unpacked").flatten();
        let mut files: Vec<String> = entries.map(|entry| entry.path().display().to_string()).collect();
        files.retain(|file| file.ends_with(self.only.unwrap_or(".c")));
        files.sort();
        files.into_iter().chain([format!("-I{folder}")]).chain(self.macros.iter().map(|&word| word.into())).collect()
    }
}
