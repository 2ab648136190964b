//! The ad-hoc code signature that Apple silicon demands: a hash of each page, and no certificate. The structures are
//! those of xnu's `cs_blobs.h`, and big-endian.

use super::bytes::Put;
use sha2::{Digest, Sha256};

const EMBEDDED_SIGNATURE_MAGIC: u32 = 0xfade_0cc0;
const CODE_DIRECTORY_MAGIC: u32 = 0xfade_0c02;
const CODE_DIRECTORY_SLOT: u32 = 0;
const VERSION_WITH_EXECUTABLE_SEGMENT: u32 = 0x20400;
const AD_HOC_AND_LINKER_SIGNED: u32 = 0x20002;
const MAIN_BINARY: u64 = 1;
const SHA_256: u8 = 2;
const HASH_SIZE: usize = 32;
const PAGE_BITS: u8 = 12;

/// The super blob and its one index entry, padded so that the directory is aligned.
const DIRECTORY_OFFSET: usize = 24;
const DIRECTORY_HEADER_SIZE: usize = 88;
/// The same for every program, because the bytes must not depend on the file's name.
const IDENTIFIER: &[u8; 16] = b"terrace.program\0";
const HASHES_OFFSET: usize = DIRECTORY_HEADER_SIZE + IDENTIFIER.len();

/// The size of the signature of so many bytes.
pub fn size(signed_size: usize) -> usize {
    DIRECTORY_OFFSET + HASHES_OFFSET + signed_size.div_ceil(1 << PAGE_BITS) * HASH_SIZE
}

/// Signs all of `file`, which starts with a `__TEXT` segment of `text_size` bytes.
pub fn append(file: &mut Vec<u8>, text_size: u64) {
    let words = |values: &[u32]| values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<u8>>();
    let (total, pages) = (size(file.len()) as u32, file.chunks(1 << PAGE_BITS));
    let mut blob = words(&[EMBEDDED_SIGNATURE_MAGIC, total, 1, CODE_DIRECTORY_SLOT, DIRECTORY_OFFSET as u32, 0]);
    blob.bytes(&words(&[CODE_DIRECTORY_MAGIC, total - DIRECTORY_OFFSET as u32]));
    blob.bytes(&words(&[VERSION_WITH_EXECUTABLE_SEGMENT, AD_HOC_AND_LINKER_SIGNED]));
    blob.bytes(&words(&[HASHES_OFFSET as u32, DIRECTORY_HEADER_SIZE as u32, 0, pages.len() as u32, file.len() as u32]));
    blob.bytes(&[HASH_SIZE as u8, SHA_256, 0, PAGE_BITS]);
    blob.bytes(&[0; 24]); // No scatter vector, team or 64-bit limit.
    blob.bytes(&[0, text_size, MAIN_BINARY].map(u64::to_be_bytes).concat()).bytes(IDENTIFIER);
    pages.for_each(|page| blob.extend(Sha256::digest(page)));
    file.bytes(&blob);
}
