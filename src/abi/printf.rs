//! The messages of `debugPrintfEXT`. Their format strings are C's, with `vN` for vectors.
//!
//! Code for a GPU appends them to a *log* of 64-bit words, which must start as zeros. Its first word
//! counts the words that were appended, even if they did not fit. Then each message has a header, and
//! a word for each argument.

use crate::ir::{Builder, Value};
use sprintf::Printf;
use std::io::Write;

/// Never zero, so that the end of a full log shows.
pub(crate) fn header(format: u32, arguments: u32) -> u64 {
    u64::from(format) << 32 | u64::from(arguments + 1)
}

/// An argument's word: an integer zero-extended, or a float as a double.
pub(crate) fn widen<'c>(b: &Builder<'c>, argument: Value<'c>) -> Value<'c> {
    match argument.ty().is_float() {
        true => b.to_bits(b.resize_float(argument, b.f64())),
        false => b.zext(argument, b.i64()),
    }
}

/// Prints the messages in `words`, which are those of a log after its first, to standard output.
/// `formats` are the [reflection](crate::Reflection::printf_formats)'s.
pub fn print_log(formats: &[String], words: &[u64]) {
    messages(formats, words).for_each(|(format, arguments)| print(format, arguments));
}

fn messages<'a>(
    formats: &'a [String],
    mut words: &'a [u64],
) -> impl Iterator<Item = (&'a str, &'a [u64])> {
    std::iter::from_fn(move || {
        let header = *words.first()?;
        let (_, arguments) = words.split_off(..header as u32 as usize)?.split_first()?;
        Some((formats.get((header >> 32) as usize)?.as_str(), arguments))
    })
}

pub(crate) fn print(format: &str, arguments: &[u64]) {
    let message = self::format(format, arguments);
    // A closed standard output is no reason to fail a dispatch.
    _ = writeln!(std::io::stdout(), "{}", message.strip_suffix('\n').unwrap_or(&message));
}

/// Fills `format` from `arguments`. A specifier that is wrong, or has no argument, stays as it is.
fn format(format: &str, mut arguments: &[u64]) -> String {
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
    use super::{format, header, messages};

    #[test]
    fn a_log_ends_where_nothing_more_fitted() {
        let (formats, log) =
            (["none".into(), "%u %u".into()], [header(1, 2), 7, 8, header(0, 0), 0, 0]);
        assert!(messages(&formats, &log).eq([("%u %u", &[7, 8][..]), ("none", &[])]));
    }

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
