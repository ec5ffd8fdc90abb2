//! Between JavaScript's UTF-16 and UTF-8. simdutf is several times faster at it than V8 or Rust.

#![allow(unsafe_code)]

/// Up to here, a plain loop beats two calls into C++.
const SHORT: usize = 64;

/// A lone surrogate becomes U+FFFD.
pub fn utf8(units: &[u16]) -> String {
    if units.len() <= SHORT && units.iter().fold(0, |bits, unit| bits | unit) < 0x80 {
        let bytes = units.iter().map(|&unit| unit as u8).collect();
        // SAFETY: they are ASCII.
        return unsafe { String::from_utf8_unchecked(bytes) };
    }
    if !simdutf::validate_utf16(units) {
        return String::from_utf16_lossy(units);
    }
    let mut bytes = Vec::with_capacity(simdutf::utf8_length_from_utf16(units));
    // SAFETY: from valid UTF-16, simdutf writes UTF-8 of the length that it has just counted.
    unsafe {
        let (from, to) = (units.as_ptr(), bytes.as_mut_ptr());
        bytes.set_len(simdutf::convert_valid_utf16_to_utf8(from, units.len(), to));
        String::from_utf8_unchecked(bytes)
    }
}

/// Appends `text`, and gives its length in UTF-16.
pub fn push_utf16(units: &mut Vec<u16>, text: &str) -> usize {
    units.reserve(text.len());
    // SAFETY: a `str` is valid UTF-8, and has no more UTF-16 units than the bytes just reserved.
    unsafe {
        let to = units.spare_capacity_mut().as_mut_ptr().cast();
        let length = simdutf::convert_valid_utf8_to_utf16(text.as_ptr(), text.len(), to);
        units.set_len(units.len() + length);
        length
    }
}
