//! The module's open files: the standard streams, then the granted folders, then what it has opened in them.

use super::sandbox::{Grant, Place, status};
use super::{Errno, Outcome, checked};
use crate::global::Global;
use crate::string::bytes;
use crate::{heap, os};
use core::ffi::{c_char, c_int};
use core::ptr::null_mut;

pub struct Descriptor {
    pub host: c_int,
    /// A standard stream has none.
    pub place: Option<Place>,
    /// What the module calls a granted folder.
    pub granted_as: Option<&'static [u8]>,
    pub listing: Listing,
}

/// A folder's entries, as `fd_readdir` gives them.
pub struct Listing {
    pub bytes: *mut u8,
    pub size: usize,
}

static TABLE: Global<[*mut Descriptor; 1 << 14]> = Global::new([null_mut(); _]);

/// Takes over the host's descriptor.
pub unsafe fn add(host: c_int, place: Option<Place>, granted_as: Option<&'static [u8]>) -> Outcome<u32> {
    let number = TABLE.get().iter().position(|slot| slot.is_null());
    let room = number.map_or(null_mut(), |_| heap::allocate(size_of::<Descriptor>()).cast::<Descriptor>());
    let Some(number) = number.filter(|_| !room.is_null()) else {
        os::close(host);
        return Err(Errno::TOO_MANY_FILES);
    };
    room.write(Descriptor { host, place, granted_as, listing: Listing { bytes: null_mut(), size: 0 } });
    TABLE.get()[number] = room;
    Ok(number as u32)
}

pub unsafe fn grant(host: *const c_char, guest: *const c_char) -> Outcome<u32> {
    let opened = checked(os::open(Place::root(Grant { host, identity: (0, 0) })?.host(), os::O_RDONLY, 0))? as c_int;
    let found = status(opened, core::ptr::null())?;
    add(opened, Some(Place::root(Grant { host, identity: (found.device, found.inode) })?), Some(bytes(guest)))
}

pub unsafe fn get<'a>(number: u32) -> Outcome<&'a mut Descriptor> {
    TABLE.get().get(number as usize).and_then(|slot| slot.as_mut()).ok_or(Errno::BAD_DESCRIPTOR)
}

pub unsafe fn host(number: u32) -> Outcome<c_int> {
    Ok(get(number)?.host)
}

pub unsafe fn place<'a>(number: u32) -> Outcome<&'a Place> {
    get(number)?.place.as_ref().ok_or(Errno::NOT_A_FOLDER)
}

pub unsafe fn close(number: u32) -> Outcome {
    let descriptor = get(number)?;
    // Standard error stays open for the message of a trap.
    let result = if descriptor.host == 2 { 0 } else { os::close(descriptor.host) };
    heap::free(descriptor.listing.bytes);
    heap::free(core::mem::replace(&mut TABLE.get()[number as usize], null_mut()).cast());
    checked(result).map(drop)
}

pub unsafe fn renumber(from: u32, to: u32) -> Outcome {
    get(from)?;
    if from != to {
        close(to)?;
        TABLE.get().swap(from as usize, to as usize);
    }
    Ok(())
}
