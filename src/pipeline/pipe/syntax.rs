//! Sections, `key = value` lines and C literals.

use super::{Error, Result};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    text: &'a str,
}

impl<'a> Line<'a> {
    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::Line { number: self.number, text: self.text.to_owned(), reason: reason.into() }
    }

    fn without_comment(&self) -> &'a str {
        self.text.split_once(';').map_or(self.text, |(content, _)| content).trim()
    }

    /// The capital tells a section's name from an attribute in shader text, such as `[unroll]`.
    fn section_name(&self) -> Option<&'a str> {
        let name = self.without_comment().strip_prefix('[')?.strip_suffix(']')?;
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (is_word && name.starts_with(|first: char| first.is_ascii_uppercase())).then_some(name)
    }
}

pub struct Section<'a> {
    pub name: &'a str,
    pub header: Line<'a>,
    body: Vec<Line<'a>>,
}

/// Splits a file into sections. Text before the first is dropped.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section<'_>> = Vec::new();
    for line in text.lines().zip(1..).map(|(text, number)| Line { number, text }) {
        if let Some(name) = line.section_name() {
            sections.push(Section { name, header: line, body: Vec::new() });
        } else if let Some(section) = sections.last_mut() {
            section.body.push(line);
        }
    }
    sections
}

impl<'a> Section<'a> {
    /// The body as shader text, in which lines have the numbers that they have in the file.
    pub fn text(&self) -> String {
        let mut lines: Vec<_> = self.body.iter().map(|line| line.text).collect();
        // OpenGL ES allows nothing before its `#version`, not even an empty line.
        let top = usize::from(lines.first().is_some_and(|line| line.starts_with("#version")));
        lines.splice(top..top, std::iter::repeat_n("", self.header.number));
        lines.join("\n") + "\n"
    }

    pub fn entries(&self) -> impl Iterator<Item = Result<Entry<'a>>> {
        self.body.iter().filter(|line| !line.without_comment().is_empty()).map(|&line| {
            let pair = line.without_comment().split_once('=');
            let (key, value) = pair.ok_or_else(|| line.error("expected `key = value`"))?;
            Ok(Entry { line, key: key.trim(), value: value.trim() })
        })
    }
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub line: Line<'a>,
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> Entry<'a> {
    pub fn error(&self, reason: impl Into<String>) -> Error {
        self.line.error(reason)
    }

    /// For the key `array[index].rest`, gives the index and this entry with the key `rest`.
    pub fn element_of(&self, array: &str) -> Result<Option<(u32, Self)>> {
        let Some(rest) = self.key.strip_prefix(array).and_then(|rest| rest.strip_prefix('['))
        else {
            return Ok(None);
        };
        let element = rest
            .split_once("].")
            .and_then(|(index, key)| Some((index.trim().parse().ok()?, Self { key, ..*self })));
        element.map(Some).ok_or_else(|| self.error(format!("expected `{array}[INDEX].KEY`")))
    }

    pub fn number(&self) -> Result<u32> {
        let bits = parse_integer(self.value, 32);
        bits.map(|bits| bits as u32).ok_or_else(|| self.error("expected a 32-bit integer"))
    }

    pub fn boolean(&self) -> Result<bool> {
        let number = parse_integer(self.value, 32).map(|number| number != 0);
        (number.or_else(|| self.value.to_ascii_lowercase().parse().ok()))
            .ok_or_else(|| self.error("expected true, false or a number"))
    }

    /// The items of a list, each through `parse`. `what` names an item in the error.
    pub fn list<T>(&self, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
        (self.value.split([',', ' ', '\t']).filter(|item| !item.is_empty()))
            .map(|item| parse(item).ok_or_else(|| self.error(format!("`{item}` is not {what}"))))
            .collect()
    }

    /// The bits of each item of a list of integers.
    pub fn integers(&self, width: u32) -> Result<Vec<u64>> {
        self.list(&format!("a {width}-bit integer"), |item| parse_integer(item, width))
    }
}

/// Gives the bits of a C integer literal that fits `width` bits, signed or not.
pub fn parse_integer(text: &str, width: u32) -> Option<u64> {
    let text = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', _, ..] => (&digits[1..], 8),
        _ => (digits, 10),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let mask = u64::MAX.checked_shr(64u32.checked_sub(width)?)?;
    if text.starts_with('-') {
        (magnitude <= mask / 2 + 1).then_some(magnitude.wrapping_neg() & mask)
    } else {
        (magnitude <= mask).then_some(magnitude)
    }
}

/// Words as the value of a key.
pub fn list(words: &[u32]) -> String {
    words.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}
