//! Edits of whole words and lines, which get past a parser far more often than edits of bytes do.

use fastrand::Rng;

const ODD_WORDS: [&str; 12] =
    ["0", "1", "-1", "65536", "2147483647", "99999999999", "9223372036854775807", "1e999", "*", ":", "()", "''"];

/// Words, and each other character on its own.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_%".contains(byte) || !byte.is_ascii();
    let pieces = text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b) || a == b);
    pieces.map(|bytes| str::from_utf8(bytes).expect("no character is cut")).collect()
}

pub fn edited(text: &str, random: &mut Rng) -> String {
    let mut parts = if random.u8(..4) == 0 { text.split_inclusive('\n').collect() } else { tokens(text) };
    let solid: Vec<usize> = (0..parts.len()).filter(|&index| !parts[index].trim().is_empty()).collect();
    let Some(place) = random.choice(solid) else { return text.into() };
    let sort = |part: &str| {
        part.bytes().next().map(|first| (first.is_ascii_alphabetic(), first.is_ascii_digit(), first == b'%'))
    };
    let alike: Vec<&str> = parts.iter().copied().filter(|part| sort(part) == sort(parts[place])).collect();
    match random.u8(..8) {
        0 => _ = parts.drain(place..random.usize(place..=parts.len().min(place + 6))),
        1 => _ = parts.remove(place),
        2 => parts.insert(place, parts[random.usize(..parts.len())]),
        3 => parts[place] = ODD_WORDS[random.usize(..ODD_WORDS.len())],
        _ => parts[place] = alike[random.usize(..alike.len())],
    }
    parts.concat()
}

/// A mutator for libFuzzer, which leaves a third of the edits to its own.
#[cfg(feature = "engine")]
pub fn mutate(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    if random.u8(..3) == 0 {
        return libfuzzer_sys::fuzzer_mutate(bytes, size, most);
    }
    let text = edited(&String::from_utf8_lossy(&bytes[..size]), &mut random);
    let size = text.len().min(most);
    bytes[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
}
