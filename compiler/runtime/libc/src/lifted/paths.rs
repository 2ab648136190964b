//! WASI's calls that take a folder and a path in it.

use super::files::{FLAGS, FOLDER, describe, host_flags, set_times};
use super::memory::{bytes, put};
use super::sandbox::{Place, status};
use super::{Errno, Outcome, checked, descriptors, wasi};
use crate::os;
use core::ffi::c_int;

const FOLLOWS_LINKS: u32 = 1;
const MUST_BE_FOLDER: u32 = 2;
const OPEN_FLAGS: [(u32, c_int); 3] = [(1, os::O_CREAT), (4, os::O_EXCL), (8, os::O_TRUNC)];
const RIGHT_TO_READ: u64 = 1 << 1;
const RIGHT_TO_WRITE: u64 = 1 << 6;

unsafe fn find(folder: u32, lookup: u32, path: u32, length: u32) -> Outcome<Place> {
    descriptors::place(folder)?.join(bytes(path, length)?, lookup & FOLLOWS_LINKS != 0)
}

/// For a call in which the system would follow a last link, where that has not been done.
unsafe fn no_link(place: Place) -> Outcome<Place> {
    if place.is_link() { Err(Errno::LOOP) } else { Ok(place) }
}

wasi! {
    fn path_open(folder: u32, lookup: u32, path: u32, length: u32, how: u32, rights: u64, _inherited: u64, flags: u32, opened: u32) {
        let place = no_link(find(folder, lookup, path, length)?)?;
        put(opened, 0u32)?;
        let is_folder = status(0, place.host()).map(|found| describe(found)[2] == FOLDER);
        let access = match (rights & RIGHT_TO_READ != 0, rights & RIGHT_TO_WRITE != 0) {
            _ if how & MUST_BE_FOLDER != 0 => is_folder?.then_some(os::O_RDONLY).ok_or(Errno::NOT_A_FOLDER)?,
            (true, true) => os::O_RDWR,
            (false, true) => os::O_WRONLY,
            (_, false) => os::O_RDONLY,
        };
        let host = checked(os::open(place.host(), access | host_flags(how, &OPEN_FLAGS) | host_flags(flags, &FLAGS), 0o666))?;
        put(opened, descriptors::add(host as c_int, Some(place), None)?)
    }

    fn path_filestat_get(folder: u32, lookup: u32, path: u32, length: u32, result: u32) {
        put(result, describe(status(0, find(folder, lookup, path, length)?.host())?))
    }

    fn path_filestat_set_times(folder: u32, lookup: u32, path: u32, length: u32, accessed: i64, modified: i64, which: u32) {
        set_times(&no_link(find(folder, lookup, path, length)?)?, [accessed, modified], which)
    }

    fn path_create_directory(folder: u32, path: u32, length: u32) {
        checked(os::make_folder(find(folder, 0, path, length)?.host(), 0o777)).map(drop)
    }

    fn path_remove_directory(folder: u32, path: u32, length: u32) {
        checked(os::remove_folder(find(folder, 0, path, length)?.host())).map(drop)
    }

    fn path_unlink_file(folder: u32, path: u32, length: u32) {
        checked(os::unlink(find(folder, 0, path, length)?.host())).map(drop)
    }

    fn path_rename(folder: u32, path: u32, length: u32, new_folder: u32, new_path: u32, new_length: u32) {
        let (from, to) = (find(folder, 0, path, length)?, find(new_folder, 0, new_path, new_length)?);
        checked(os::rename(from.host(), to.host())).map(drop)
    }

    fn path_link(folder: u32, lookup: u32, path: u32, length: u32, new_folder: u32, new_path: u32, new_length: u32) {
        let (from, to) = (no_link(find(folder, lookup, path, length)?)?, find(new_folder, 0, new_path, new_length)?);
        checked(os::make_link(from.host(), to.host(), false)).map(drop)
    }

    fn path_symlink(target: u32, target_length: u32, folder: u32, path: u32, length: u32) {
        let (target, mut text) = (bytes(target, target_length)?, [0; 1024]);
        if target.starts_with(b"/") {
            return Err(Errno::NOT_PERMITTED);
        }
        text.get_mut(..=target.len()).ok_or(Errno::NAME_TOO_LONG)?[..target.len()].copy_from_slice(target);
        checked(os::make_link(text.as_ptr().cast(), find(folder, 0, path, length)?.host(), true)).map(drop)
    }

    fn path_readlink(folder: u32, path: u32, length: u32, result: u32, size: u32, used: u32) {
        let (place, target) = (find(folder, 0, path, length)?, bytes(result, size)?);
        put(used, checked(os::read_link(place.host(), target.as_mut_ptr(), target.len()))? as u32)
    }
}
