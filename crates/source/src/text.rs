//! Text files as people save them.

use crate::{Error, Result};
use std::path::Path;

/// Reads a text file through [`decode_text`].
pub fn read_text(path: &Path) -> Result<String> {
    decode_text(&crate::read(path)?)
}

/// Gives UTF-8 text with `\n` line ends and no byte order mark.
///
/// Bytes of other 8-bit encodings, which only comments and strings can hold, become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Result<String> {
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        return Err(Error::Encoding("UTF-16"));
    }
    if bytes.contains(&0) {
        return Err(Error::Encoding("binary or UTF-16, as it has NUL bytes"));
    }
    let text = String::from_utf8_lossy(bytes);
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Appends line `number`, counted from 1, as a quotation under a message.
pub fn quote_line(report: &mut String, text: &str, number: usize) {
    if let Some(line) = number.checked_sub(1).and_then(|index| text.lines().nth(index)) {
        report.push_str(&format!("\n{number:>5} | {}", line.trim_end()));
    }
}

/// A message in the form that editors and build systems jump to.
pub fn at_line(file: &Path, number: usize, message: impl std::fmt::Display) -> String {
    format!("{}:{number}: error: {message}", file.display())
}

/// Puts the name of `file` on the messages of a report that start with `line N: `.
pub fn in_file(report: &str, file: &Path) -> String {
    let place = |line: &str| {
        let (number, message) = line.strip_prefix("line ")?.split_once(": ")?;
        Some(at_line(file, number.parse().ok()?, message))
    };
    let lines = report.lines().map(|line| place(line).unwrap_or_else(|| line.to_owned()));
    lines.collect::<Vec<_>>().join("\n")
}
