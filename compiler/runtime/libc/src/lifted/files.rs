//! WASI's calls on open files.

use super::descriptors::{self, Listing, host};
use super::memory::{bytes, list, put};
use super::sandbox::{Place, status};
use super::{Errno, Outcome, checked, wasi};
use crate::{heap, os};
use core::ffi::{c_char, c_int, c_void};
use core::ptr::null;

pub const FOLDER: u64 = 3;
const CHARACTER_DEVICE: u64 = 2;
const ALL_RIGHTS: u64 = (1 << 30) - 1;
/// A C library takes a character device without these for a terminal.
const RIGHTS_TO_SEEK_AND_TELL: u64 = 1 << 2 | 1 << 5;
/// WASI's flags of a descriptor beside ours.
pub const FLAGS: [(u32, c_int); 2] = [(1, os::O_APPEND), (4, os::O_NONBLOCK)];

/// WASI's number for the type of a file, from the high bits of its mode, which are also its type in a folder's entry.
fn file_type(kind: u32) -> u64 {
    match kind {
        2 => CHARACTER_DEVICE,
        4 => FOLDER,
        6 => 1,
        8 => 4,
        10 => 7,
        12 => 6,
        _ => 0,
    }
}

/// WASI's `filestat`, whose third word is the type.
pub fn describe(status: os::Status) -> [u64; 8] {
    let [accessed, modified, changed] = status
        .times
        .map(|time| time.seconds.wrapping_mul(os::NANOSECONDS_PER_SECOND).wrapping_add(time.fraction) as u64);
    let kind = file_type(status.mode >> 12);
    [status.device, status.inode, kind, status.links.into(), status.size as u64, accessed, modified, changed]
}

pub fn host_flags(flags: u32, pairs: &[(u32, c_int)]) -> c_int {
    pairs.iter().filter(|pair| flags & pair.0 != 0).fold(0, |all, pair| all | pair.1)
}

/// Each time has two bits in `which`: to set it as given, or to the present.
pub unsafe fn set_times(place: &Place, given: [i64; 2], which: u32) -> Outcome {
    let old = describe(status(0, place.host())?);
    let time = |index: usize| match which >> (2 * index) & 3 {
        0 => Ok(old[5 + index] as i64),
        1 => Ok(given[index]),
        2 => Ok(os::now(os::CLOCK_REALTIME)),
        _ => Err(Errno::INVALID),
    };
    checked(os::set_times(place.host(), time(0)?, time(1)?)).map(drop)
}

/// Reads or writes each piece in turn, up to the first that falls short.
unsafe fn transfer(number: u32, pieces: u32, count: u32, done: u32, is_write: bool) -> Outcome {
    let (descriptor, mut total) = (host(number)?, 0u32);
    for [address, size] in list::<[u32; 2]>(pieces, count)?.filter(|piece| piece[1] > 0) {
        let piece = bytes(address, size.min(u32::MAX - total))?;
        let result = match is_write {
            true => os::write(descriptor, piece.as_ptr(), piece.len()),
            false => os::read(descriptor, piece.as_mut_ptr(), piece.len()),
        };
        let moved = if total == 0 { checked(result)? } else { checked(result).unwrap_or(0) } as u32;
        total += moved;
        // A second read from a pipe or a terminal could wait, though the caller already has something.
        if moved < size || !is_write && os::seek(descriptor, 0, os::SEEK_CUR) < 0 {
            break;
        }
    }
    put(done, total)
}

unsafe fn at_offset(number: u32, offset: i64, act: impl FnOnce() -> Outcome) -> Outcome {
    let descriptor = host(number)?;
    let position = checked(os::seek(descriptor, 0, os::SEEK_CUR))?;
    checked(os::seek(descriptor, offset, os::SEEK_SET))?;
    let outcome = act();
    os::seek(descriptor, position as i64, os::SEEK_SET);
    outcome
}

/// Appends a `dirent` to a [`Listing`]. The cookie of an entry is its offset there.
unsafe extern "C" fn list_entry(listing: *mut c_void, name: *const c_char, inode: u64, kind: u8) -> bool {
    let (listing, name) = (&mut *listing.cast::<Listing>(), crate::string::bytes(name));
    let end = listing.size + size_of::<[u64; 3]>() + name.len();
    let moved = heap::realloc(listing.bytes, end.next_power_of_two());
    if !moved.is_null() {
        let header = [end as u64, inode, name.len() as u64 | file_type(kind.into()) << 32];
        moved.add(listing.size).cast::<[u64; 3]>().write_unaligned(header);
        moved.add(end - name.len()).copy_from(name.as_ptr(), name.len());
        *listing = Listing { bytes: moved, size: end };
    }
    !moved.is_null()
}

wasi! {
    fn fd_read(number: u32, pieces: u32, count: u32, done: u32) {
        transfer(number, pieces, count, done, false)
    }

    fn fd_write(number: u32, pieces: u32, count: u32, done: u32) {
        transfer(number, pieces, count, done, true)
    }

    fn fd_pread(number: u32, pieces: u32, count: u32, offset: i64, done: u32) {
        at_offset(number, offset, || transfer(number, pieces, count, done, false))
    }

    fn fd_pwrite(number: u32, pieces: u32, count: u32, offset: i64, done: u32) {
        at_offset(number, offset, || transfer(number, pieces, count, done, true))
    }

    fn fd_seek(number: u32, offset: i64, whence: c_int, position: u32) {
        let whence = Some(whence).filter(|whence| (os::SEEK_SET..=os::SEEK_END).contains(whence)).ok_or(Errno::INVALID)?;
        put(position, checked(os::seek(host(number)?, offset, whence))?)
    }

    fn fd_tell(number: u32, position: u32) {
        put(position, checked(os::seek(host(number)?, 0, os::SEEK_CUR))?)
    }

    fn fd_close(number: u32) {
        descriptors::close(number)
    }

    fn fd_renumber(from: u32, to: u32) {
        descriptors::renumber(from, to)
    }

    fn fd_sync(number: u32) {
        checked(os::sync(host(number)?)).map(drop)
    }

    fn fd_datasync(number: u32) {
        checked(os::sync(host(number)?)).map(drop)
    }

    /// Advice may be ignored.
    fn fd_advise(number: u32, _offset: i64, _size: i64, _advice: u32) {
        host(number).map(drop)
    }

    fn fd_allocate(number: u32, offset: i64, size: i64) {
        let end = offset.checked_add(size).filter(|_| offset >= 0 && size > 0).ok_or(Errno::INVALID)?;
        checked(os::truncate(host(number)?, end.max(status(host(number)?, null())?.size))).map(drop)
    }

    fn fd_fdstat_get(number: u32, result: u32) {
        let descriptor = host(number)?;
        let (kind, own) = (describe(status(descriptor, null())?)[2], checked(os::control(descriptor, os::F_GETFL, 0))?);
        let flags = FLAGS.iter().filter(|pair| own as c_int & pair.1 != 0).fold(0, |all, pair| all | u64::from(pair.0));
        let lacking = if kind == CHARACTER_DEVICE && os::is_terminal(descriptor) { RIGHTS_TO_SEEK_AND_TELL } else { 0 };
        put(result, [kind | flags << 16, ALL_RIGHTS & !lacking, ALL_RIGHTS])
    }

    fn fd_fdstat_set_flags(number: u32, flags: u32) {
        const F_SETFL: c_int = 4;
        checked(os::control(host(number)?, F_SETFL, host_flags(flags, &FLAGS))).map(drop)
    }

    fn fd_fdstat_set_rights(number: u32, _own: u64, _inherited: u64) {
        host(number).and(Err(Errno::NOT_SUPPORTED))
    }

    fn fd_filestat_get(number: u32, result: u32) {
        put(result, describe(status(host(number)?, null())?))
    }

    fn fd_filestat_set_size(number: u32, size: i64) {
        checked(os::truncate(host(number)?, size)).map(drop)
    }

    fn fd_filestat_set_times(number: u32, accessed: i64, modified: i64, which: u32) {
        set_times(&descriptors::place(number)?.join(b".", true)?, [accessed, modified], which)
    }

    fn fd_prestat_get(number: u32, result: u32) {
        put(result, [0, descriptors::get(number)?.granted_as.ok_or(Errno::BAD_DESCRIPTOR)?.len() as u32])
    }

    fn fd_prestat_dir_name(number: u32, result: u32, size: u32) {
        let name = descriptors::get(number)?.granted_as.ok_or(Errno::BAD_DESCRIPTOR)?;
        bytes(result, size)?.get_mut(..name.len()).ok_or(Errno::NAME_TOO_LONG)?.copy_from_slice(name);
        Ok(())
    }

    fn fd_readdir(number: u32, result: u32, size: u32, cookie: u64, used: u32) {
        let folder = descriptors::place(number)?.join(b".", true)?;
        let listing = &mut descriptors::get(number)?.listing;
        if cookie == 0 || listing.bytes.is_null() {
            listing.size = 0;
            checked(os::list_folder(folder.host(), list_entry, (&raw mut *listing).cast()))?;
        }
        let length = listing.size.saturating_sub(cookie as usize).min(size as usize);
        if length > 0 {
            bytes(result, size)?.as_mut_ptr().copy_from(listing.bytes.add(cookie as usize), length);
        }
        put(used, length as u32)
    }
}
