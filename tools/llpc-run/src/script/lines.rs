//! Splits a script into lines of words. `#` starts a comment, and a final `\` continues a line.

use super::{Number, ParseError, Scalar, Tolerance};
use std::collections::VecDeque;
use std::fmt::Display;

pub type Result<T> = std::result::Result<T, ParseError>;

/// A position in a script.
pub struct Lines<'t> {
    rest: std::iter::Peekable<std::str::Lines<'t>>,
    words: VecDeque<&'t str>,
    /// The number of the last line that was read, from 1.
    pub number: usize,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text.lines().peekable(), words: VecDeque::new(), number: 0 }
    }

    /// An error at the current line.
    pub fn error<T>(&self, reason: impl Display) -> Result<T> {
        Err(ParseError { line: self.number, reason: reason.to_string() })
    }

    /// Fails with `reason` unless `condition` holds.
    pub fn require(&self, condition: bool, reason: impl Display) -> Result<()> {
        if condition { Ok(()) } else { self.error(reason) }
    }

    /// Fails if the current line has words left.
    pub fn finish_line(&self) -> Result<()> {
        self.peek().map_or(Ok(()), |word| self.error(format_args!("unexpected `{word}`")))
    }

    /// Moves to the next line that has words, and takes the first. `None` is the end of the text.
    pub fn next_line(&mut self) -> Result<Option<&'t str>> {
        self.finish_line()?;
        for line in self.rest.by_ref() {
            self.number += 1;
            let code = line.split('#').next().unwrap_or_default().trim_end();
            let continued = code.strip_suffix('\\');
            self.words.extend(continued.unwrap_or(code).split_whitespace());
            if continued.is_none() && !self.words.is_empty() {
                break;
            }
        }
        Ok(self.words.pop_front())
    }

    /// The first word of the next line of a block, or `None` at the block's `END`.
    pub fn next_in_block(&mut self) -> Result<Option<&'t str>> {
        match self.next_line()? {
            None => self.error("the script ends before `END`"),
            word => Ok(word.filter(|&word| word != "END")),
        }
    }

    /// The following lines as they are, up to the first for which `is_last` holds.
    pub fn text_before(&mut self, is_last: impl Fn(&str) -> bool) -> Result<String> {
        self.finish_line()?;
        let mut text = String::new();
        while let Some(line) = self.rest.next_if(|line| !is_last(line)) {
            self.number += 1;
            text.extend([line, "\n"]);
        }
        Ok(text)
    }

    /// The next word of the line, without taking it.
    pub fn peek(&self) -> Option<&'t str> {
        self.words.front().copied()
    }

    /// Takes the next word of the line, if there is one.
    pub fn next_word(&mut self) -> Option<&'t str> {
        self.words.pop_front()
    }

    /// Takes the next word if it is `keyword`.
    pub fn accept(&mut self, keyword: &str) -> bool {
        self.peek() == Some(keyword) && self.next_word().is_some()
    }

    /// Takes the next word, which must be `keyword`.
    pub fn keyword(&mut self, keyword: &str) -> Result<()> {
        self.parsed(format_args!("`{keyword}`"), |word| (word == keyword).then_some(()))
    }

    /// Takes the next word, which `parse` must accept as `what`.
    pub fn parsed<T>(
        &mut self,
        what: impl Display,
        parse: impl FnOnce(&'t str) -> Option<T>,
    ) -> Result<T> {
        let Some(word) = self.next_word() else {
            return self.error(format_args!("expected {what} before the end of the line"));
        };
        parse(word).map_or_else(|| self.error(format_args!("expected {what}, not `{word}`")), Ok)
    }

    /// Takes the next word, which must be one of `choices`.
    pub fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        self.parsed(format_args!("one of {}", names.join(", ")), |word| {
            choices.iter().find(|(name, _)| *name == word).map(|(_, value)| *value)
        })
    }

    pub fn name(&mut self) -> Result<&'t str> {
        self.parsed("a name", Some)
    }

    pub fn number(&mut self) -> Result<Number> {
        self.parsed("a number", Number::parse)
    }

    pub fn count(&mut self) -> Result<u32> {
        self.parsed("a whole number that is not negative", |word| match Number::parse(word)? {
            Number::Integer(value) => value.try_into().ok(),
            Number::Float(_) => None,
        })
    }

    /// Takes `keyword` and the count after it.
    pub fn count_after(&mut self, keyword: &str) -> Result<u32> {
        self.keyword(keyword)?;
        self.count()
    }

    /// Takes `keyword` and the count after it, if it comes next.
    pub fn optional_count(&mut self, keyword: &str) -> Result<Option<u32>> {
        self.accept(keyword).then(|| self.count()).transpose()
    }

    /// The `count` numbers from `first` on.
    pub fn range(&self, first: u32, count: u32) -> Result<std::ops::Range<u32>> {
        let end = first.checked_add(count);
        end.map_or_else(|| self.error("the range ends past 32 bits"), |end| Ok(first..end))
    }

    pub fn float(&mut self) -> Result<f32> {
        let finite = |word| Some(Number::parse(word)?.as_f64() as f32).filter(|it| it.is_finite());
        self.parsed("a number", finite)
    }

    pub fn floats<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut floats = [0.0; N];
        for float in &mut floats {
            *float = self.float()?;
        }
        Ok(floats)
    }

    /// Takes `keyword` and the number after it.
    pub fn float_after(&mut self, keyword: &str) -> Result<f32> {
        self.keyword(keyword)?;
        self.float()
    }

    /// Takes the rest of the line as `choices` joined by `|`.
    pub fn flags(&mut self, choices: &[(&str, u32)]) -> Result<u32> {
        self.drop_punctuation();
        let mut flags = self.choice(choices)?;
        while self.peek().is_some() {
            flags |= self.choice(choices)?;
        }
        Ok(flags)
    }

    /// Takes brackets, commas and bars in the rest of the line as spaces.
    pub fn drop_punctuation(&mut self) {
        let words = self.words.iter().flat_map(|word| word.split(['(', ')', ',', '|']));
        self.words = words.filter(|word| !word.is_empty()).collect();
    }

    /// Puts a word back, so that it is the next.
    pub fn put_back(&mut self, word: &'t str) {
        self.words.push_front(word);
    }

    /// Takes the three workgroup counts of a dispatch.
    pub fn groups(&mut self) -> Result<[u32; 3]> {
        Ok([self.count()?, self.count()?, self.count()?])
    }

    /// The bits of `number` as a `scalar`.
    pub fn encode(&self, scalar: Scalar, number: Number) -> Result<u64> {
        let misfit = || self.error(format_args!("{number} does not fit the type {scalar}"));
        scalar.encode(number).map_or_else(misfit, Ok)
    }

    /// Takes a value, as the bits of a `scalar`.
    pub fn value(&mut self, scalar: Scalar) -> Result<u64> {
        let number = self.number()?;
        self.encode(scalar, number)
    }

    /// Takes the rest of the line as one or more values.
    pub fn values(&mut self, scalar: Scalar) -> Result<Vec<u64>> {
        let mut values = vec![self.value(scalar)?];
        while self.peek().is_some() {
            values.push(self.value(scalar)?);
        }
        Ok(values)
    }

    /// Takes one or more tolerances such as `0.5` or `1%`.
    pub fn tolerances(&mut self) -> Result<Vec<Tolerance>> {
        let parse = |word: &str| word.trim_end_matches(',').parse().ok();
        let mut tolerances = vec![self.parsed("a tolerance", parse)?];
        while let Some(tolerance) = self.peek().and_then(parse) {
            tolerances.push(tolerance);
            self.next_word();
        }
        Ok(tolerances)
    }
}
