//! Integers in every spelling that ProtoJSON allows, read exactly.

/// The value of `text` if it is a whole number, such as `100`, `1e2` or `100.0`.
pub fn integer<T: TryFrom<i128> + std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok().or_else(|| scaled(text)?.try_into().ok())
}

/// Works on the digits, since a double would round a timestamp.
fn scaled(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-") {
        return (significant != digits).then_some(0);
    }
    let zeros = (digits.len() - significant.len()) as i64;
    let shift = i64::from(exponent.parse::<i32>().ok()?) + zeros - fraction.len() as i64;
    let scale = 10_i128.checked_pow(shift.try_into().ok()?)?;
    significant.parse::<i128>().ok()?.checked_mul(scale)
}
