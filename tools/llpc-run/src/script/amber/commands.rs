//! `RUN`, `COPY`, `EXPECT` and `REPEAT`.

use super::Parser;
use crate::script::lines::Result;
use crate::script::{Check, Command, Dispatch, Expectation, Relation, Tolerance};

impl Parser<'_> {
    pub(super) fn repeat(&mut self) -> Result<Command> {
        let times = self.lines.count()?;
        let mut body = Vec::new();
        while let Some(keyword) = self.lines.next_in_block()? {
            body.push(self.command(keyword)?);
        }
        Ok(Command::Repeat { times, body })
    }

    pub(super) fn command(&mut self, keyword: &str) -> Result<Command> {
        match keyword {
            "RUN" => {
                self.lines.accept("TIMED_EXECUTION");
                let pipeline = self.pipeline_names.find(&mut self.lines)?;
                Ok(Command::Run(Dispatch { pipeline, groups: self.lines.groups()? }))
            }
            "COPY" => {
                let from = self.resource_names.find(&mut self.lines)?;
                self.lines.keyword("TO")?;
                Ok(Command::Copy { from, to: self.resource_as_large_as(from)? })
            }
            "EXPECT" => {
                let resource = self.resource_names.find(&mut self.lines)?;
                let check = self.check(resource)?;
                Ok(Command::Expect(Expectation { line: self.lines.number, resource, check }))
            }
            _ => self.lines.error(format_args!("`{keyword}` is not a command for compute shaders")),
        }
    }

    fn resource_as_large_as(&mut self, first: usize) -> Result<usize> {
        let index = self.resource_names.find(&mut self.lines)?;
        let [first, second] = [first, index].map(|index| &self.script.resources[index]);
        let reason = format_args!("`{}` and `{}` differ in size", first.name, second.name);
        self.lines.require(first.bytes.len() == second.bytes.len(), reason)?;
        Ok(index)
    }

    fn check(&mut self, resource: usize) -> Result<Check> {
        if self.lines.accept("EQ_BUFFER") {
            return self.resource_as_large_as(resource).map(Check::SameAs);
        }
        if self.lines.accept("RMSE_BUFFER") {
            let other = self.resource_as_large_as(resource)?;
            self.lines.keyword("TOLERANCE")?;
            return Ok(Check::CloseTo(other, self.lines.number()?.as_f64()));
        }
        let first = self.lines.count_after("IDX")?;
        if self.lines.peek().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit())) {
            return self.colour_check(first);
        }
        let relation = match self.tolerances()? {
            none if none.is_empty() => self
                .lines
                .choice(&[
                    ("EQ", &Relation::Equal(none)),
                    ("NE", &Relation::NotEqual),
                    ("LT", &Relation::Less),
                    ("LE", &Relation::LessOrEqual),
                    ("GT", &Relation::Greater),
                    ("GE", &Relation::GreaterOrEqual),
                ])?
                .clone(),
            tolerances => self.lines.keyword("EQ").map(|()| Relation::Equal(tolerances))?,
        };
        let data_type = self.script.resources[resource].data_type;
        Check::parse_values(&mut self.lines, first as usize, data_type, relation)
    }

    fn tolerances(&mut self) -> Result<Vec<Tolerance>> {
        if self.lines.accept("TOLERANCE") { self.lines.tolerances() } else { Ok(Vec::new()) }
    }

    fn colour_check(&mut self, left: u32) -> Result<Check> {
        let lines = &mut self.lines;
        let (top, width, height) = (lines.count()?, lines.count_after("SIZE")?, lines.count()?);
        let channels = lines.choice(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
        Ok(Check::Colour {
            x: left..left.saturating_add(width),
            y: top..top.saturating_add(height),
            colour: (0..channels).map(|_| lines.number()).collect::<Result<_>>()?,
            tolerances: self.tolerances()?,
        })
    }
}
