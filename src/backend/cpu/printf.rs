//! The format strings of `debugPrintfEXT`: C's, with `vN` for vectors.

use sprintf::Printf;

/// Fills `format` from `arguments`. A specifier that is wrong, or has no argument, stays as it is.
pub fn format(format: &str, mut arguments: &[u64]) -> String {
    let (mut text, mut rest) = (String::new(), format);
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        rest = after;
        if let Some(after) = rest.strip_prefix('%') {
            rest = after;
        } else if let Some((field, after)) = fill(rest, &mut arguments) {
            text.push_str(&field);
            rest = after;
            continue;
        }
        text.push('%');
    }
    text + rest
}

/// The text for the specifier that `text` starts with, and what follows the specifier.
fn fill<'a>(text: &'a str, arguments: &mut &[u64]) -> Option<(String, &'a str)> {
    let (flags, rest) = text.split_at(text.find(|c| !"-+ #.0123456789".contains(c))?);
    if flags.split(|c: char| !c.is_ascii_digit()).any(|number| number.len() > 3) {
        return None;
    }
    let (lanes, rest) = match rest.as_bytes() {
        [b'v', lanes @ b'2'..=b'4', ..] => (usize::from(lanes - b'0'), &rest[2..]),
        _ => (1, rest),
    };
    let (is_long, conversion, rest) = match rest.as_bytes() {
        [b'l', conversion, ..] | [conversion @ b'u', b'l', ..] => {
            (true, *conversion, rest.get(2..)?)
        }
        [conversion, ..] => (false, *conversion, rest.get(1..)?),
        [] => return None,
    };
    let field = |&bits: &u64| {
        let (conversion, value): (_, Box<dyn Printf>) = match conversion {
            b'd' | b'i' if is_long => ('d', Box::new(bits as i64)),
            b'd' | b'i' => ('d', Box::new(bits as i32)),
            b'u' | b'o' | b'x' | b'X' => (conversion.into(), Box::new(bits)),
            b'p' => return Some(format!("{bits:#x}")),
            b'a' | b'A' => ('e', Box::new(f64::from_bits(bits))),
            _ => (conversion.into(), Box::new(f64::from_bits(bits))),
        };
        sprintf::vsprintf(&format!("%{flags}{conversion}"), &[&*value]).ok()
    };
    let fields = arguments.split_off(..lanes)?.iter().map(field).collect::<Option<Vec<_>>>()?;
    Some((fields.join(", "), rest))
}

#[cfg(test)]
mod tests {
    use super::format;

    #[test]
    fn fills_scalars_and_vectors() {
        let floats = [1.5f64.to_bits(), (-2f64).to_bits()];
        assert_eq!(
            format("%d%% of %lu, %04x", &[0xffff_ffff, 1 << 40, 255]),
            "-1% of 1099511627776, 00ff"
        );
        assert_eq!(format("at (%1.2v2f) é", &floats), "at (1.50, -2.00) é");
    }

    #[test]
    fn keeps_what_it_cannot_fill() {
        assert_eq!(format("%u %u %é %", &[7]), "7 %u %é %");
        assert_eq!(format("%99999999d", &[7]), "%99999999d");
    }
}
