//! Turns a module's paths into the host's, never leaving the folders that it was granted.
//!
//! Each path is walked afresh from its granted folder, with `..` and symbolic links resolved here and not by the
//! system. So nothing that the module renames or links can lead out. Another process that changes the folder between
//! that walk and the call could.

use super::{Errno, Outcome, checked};
use crate::os;
use crate::string::bytes;
use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;

const LONGEST_PATH: usize = 4096;
const MOST_LINKS: u32 = 40;

/// A folder that was named with `--dir`.
#[derive(Clone, Copy)]
pub struct Grant {
    pub host: *const c_char,
    /// The device and inode that it had at the start, since it may lie inside another that the module can change.
    pub identity: (u64, u64),
}

/// A path of the host, inside a granted folder.
pub struct Place {
    grant: Grant,
    /// Ended by a zero byte.
    path: [u8; LONGEST_PATH],
    length: usize,
}

/// Of the file at `path`, without following a last link; or if that is null, of the open one.
pub unsafe fn status(descriptor: c_int, path: *const c_char) -> Outcome<os::Status> {
    let mut status = MaybeUninit::uninit();
    checked(os::status(descriptor, path, false, status.as_mut_ptr()))?;
    Ok(status.assume_init())
}

impl Place {
    /// It ends in `/.`, which the system will neither remove nor rename.
    pub unsafe fn root(grant: Grant) -> Outcome<Place> {
        let mut place = Place { grant, path: [0; _], length: 0 };
        place.append(bytes(grant.host))?;
        place.append(b"/.")?;
        Ok(place)
    }

    pub fn host(&self) -> *const c_char {
        self.path.as_ptr().cast()
    }

    /// Where `path` leads from this folder, above which it may not go.
    pub unsafe fn join(&self, path: &[u8], follows_last: bool) -> Outcome<Place> {
        let (mut place, mut links) = (Place::root(self.grant)?, 0);
        let (root, root_length) = (status(0, place.host())?, place.length);
        if (root.device, root.inode) != self.grant.identity {
            return Err(Errno::NOT_PERMITTED);
        }
        place.walk(&self.path[root_length - 1..self.length], root_length, true, &mut links)?;
        place.walk(path, place.length, follows_last, &mut links)?;
        if path.ends_with(b"/") {
            place.append(b"/")?;
        }
        Ok(place)
    }

    pub unsafe fn is_link(&self) -> bool {
        os::read_link(self.host(), &mut 0, 1) >= 0
    }

    fn append(&mut self, text: &[u8]) -> Outcome {
        let room = self.path[..LONGEST_PATH - 1].get_mut(self.length..self.length + text.len());
        room.ok_or(Errno::NAME_TOO_LONG)?.copy_from_slice(text);
        self.cut(self.length + text.len());
        Ok(())
    }

    fn cut(&mut self, length: usize) {
        (self.length, self.path[length]) = (length, 0);
    }

    unsafe fn walk(&mut self, path: &[u8], floor: usize, follows_last: bool, links: &mut u32) -> Outcome {
        match path {
            [] => return Err(Errno::NO_ENTRY),
            [b'/', ..] => return Err(Errno::NOT_PERMITTED),
            _ if path.contains(&0) => return Err(Errno::INVALID),
            _ => {}
        }
        let mut names = path.split(|&byte| byte == b'/').peekable();
        while let Some(name) = names.next() {
            let before = self.length;
            match name {
                b"" | b"." => continue,
                b".." if before == floor => return Err(Errno::NOT_PERMITTED),
                b".." => {
                    self.cut(self.path[..before].iter().rposition(|&byte| byte == b'/').unwrap_or(floor));
                    continue;
                }
                _ => self.append(b"/").and_then(|()| self.append(name))?,
            }
            if !follows_last && names.peek().is_none() {
                break;
            }
            let mut target = [0; LONGEST_PATH];
            match checked(os::read_link(self.host(), target.as_mut_ptr(), LONGEST_PATH)) {
                Ok(_) if *links == MOST_LINKS => return Err(Errno::LOOP),
                Ok(length) => {
                    *links += 1;
                    self.cut(before);
                    self.walk(&target[..length as usize], floor, true, links)?;
                }
                Err(Errno::INVALID) => {}
                Err(Errno::NO_ENTRY) if names.clone().all(<[u8]>::is_empty) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
