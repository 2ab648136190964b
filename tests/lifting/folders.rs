// Built for wasm32-wasip1 and lifted with one folder granted. It has a link, `out`, to the folder above.

use std::fs;
use std::io::{Read, Seek, SeekFrom, Write};

fn main() {
    println!("{:?}", std::env::args().skip(1).collect::<Vec<_>>());
    fs::create_dir_all("/box/a/b").unwrap();
    let mut file = fs::File::options().create_new(true).read(true).write(true).open("/box/a/b/../note").unwrap();
    file.write_all(b"kept inside").unwrap();
    file.seek(SeekFrom::Start(5)).unwrap();
    let mut text = String::new();
    file.read_to_string(&mut text).unwrap();
    fs::rename("/box/a/note", "/box/note").unwrap();
    fs::remove_dir_all("/box/a").unwrap();
    let mut names: Vec<_> = fs::read_dir("/box").unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    println!("{text} {names:?} {}", fs::read_to_string("/box/here/note").unwrap());
    for path in ["/box/../secret", "/box/out/secret", "/box/here/../secret", "/box/direct", "/box/circle", "secret"] {
        println!("{path} {} {}", fs::read(path).is_ok(), fs::write(path, "changed").is_ok());
    }
    std::thread::sleep(std::time::Duration::from_millis(1));
    std::process::exit(3);
}
