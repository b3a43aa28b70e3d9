//! `RUN`, `CLEAR`, `COPY`, `EXPECT` and `REPEAT`.

use super::{Parser, UNIT};
use crate::script::draw::{Geometry, topology};
use crate::script::lines::Result;
use crate::script::{
    Check, ClearValues, Command, DataType, Dispatch, Expectation, Graphics, Relation, Scalar, Step,
    Tolerance,
};
use ash::vk;

impl Parser<'_> {
    pub(super) fn repeat(&mut self) -> Result<Command> {
        let times = self.lines.count()?;
        let mut body = Vec::new();
        while let Some(keyword) = self.lines.next_in_block()? {
            body.extend(self.command(keyword)?);
        }
        Ok(Command::Repeat { times, body })
    }

    /// Takes a command. One that only sets a value for later ones gives nothing.
    pub(super) fn command(&mut self, keyword: &str) -> Result<Option<Command>> {
        Ok(Some(match keyword {
            "RUN" => self.run()?,
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => {
                return self.clear(keyword);
            }
            "COPY" => self.copy()?,
            "EXPECT" => {
                let resource = self.resource_names.find(&mut self.lines)?;
                let check = self.check(resource)?;
                Command::Expect(Expectation { line: self.lines.number, resource, check })
            }
            _ => return self.lines.error(format_args!("`{keyword}` is not a command that is run")),
        }))
    }

    fn run(&mut self) -> Result<Command> {
        self.lines.accept("TIMED_EXECUTION");
        let index = self.pipeline_names.find(&mut self.lines)?;
        if self.script.pipelines[index].graphics.is_none() {
            let dispatch = Dispatch { pipeline: index, groups: self.lines.groups()? };
            return Ok(Command::Run(Step::Dispatch(dispatch)));
        }
        let pipeline = self.script.pipelines[index].clone();
        let graphics = pipeline.graphics.clone().unwrap_or_default();
        let kinds = ["DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"].map(|kind| (kind, kind));
        let geometry = match self.lines.choice(&kinds)? {
            "DRAW_RECT" => Geometry::Rectangle(self.area(&graphics)?),
            "DRAW_GRID" => {
                let area = self.area(&graphics)?;
                Geometry::Grid(area, [self.lines.count_after("CELLS")?, self.lines.count()?])
            }
            _ => self.arrays(index, &graphics)?,
        };
        self.script.draw(&self.lines, &mut self.budget, &pipeline, geometry)
    }

    fn area(&mut self, graphics: &Graphics) -> Result<[f32; 4]> {
        let lines = &mut self.lines;
        let (x, y) = (lines.float_after("POS")?, lines.float()?);
        Ok(graphics.in_clip_space([x, y, lines.float_after("SIZE")?, lines.float()?]))
    }

    fn arrays(&mut self, pipeline: usize, graphics: &Graphics) -> Result<Geometry> {
        let (lines, resources) = (&mut self.lines, &self.script.resources);
        lines.keyword("AS")?;
        let topology = topology(lines)?;
        let is_indexed = lines.accept("INDEXED");
        let indices = self.indices.get(&pipeline).copied().filter(|_| is_indexed);
        lines.require(indices.is_some() == is_indexed, "the pipeline has no INDEX_DATA")?;
        let settings =
            [("START_IDX", 0), ("COUNT", 1), ("START_INSTANCE", 2), ("INSTANCE_COUNT", 3)];
        let mut values = [Some(0), None, Some(0), Some(1)];
        while lines.peek().is_some() {
            let setting: usize = lines.choice(&settings)?;
            values[setting] = Some(lines.count()?);
        }
        let available = match indices.map(|index| &resources[index]) {
            Some(indices) => Some((indices.bytes.len() / indices.data_type.size()) as u32),
            None => (graphics.attributes.iter())
                .filter(|attribute| attribute.rate == vk::VertexInputRate::VERTEX)
                .map(|attribute| attribute.count(&resources[attribute.resource]))
                .min(),
        };
        values[1] = values[1].or(available.and_then(|all| all.checked_sub(values[0]?)));
        let [Some(first), Some(count), Some(first_instance), Some(instances)] = values else {
            return lines.error("the draw needs a COUNT");
        };
        let (vertices, instances) =
            (lines.range(first, count)?, lines.range(first_instance, instances)?);
        Ok(Geometry::Arrays { topology, vertices, instances, indices })
    }

    fn clear(&mut self, keyword: &str) -> Result<Option<Command>> {
        let lines = &mut self.lines;
        let pipeline = self.pipeline_names.find(lines)?;
        let Some(graphics) = &self.script.pipelines[pipeline].graphics else {
            return lines.error("a compute pipeline has nothing to clear");
        };
        let values = self.clear_values.entry(pipeline).or_insert(ClearValues::new(UNIT));
        match keyword {
            "CLEAR_COLOR" => values.colour = lines.floats()?.map(f64::from),
            "CLEAR_DEPTH" => values.depth = lines.float()?.into(),
            "CLEAR_STENCIL" => values.stencil = lines.stencil_value()?,
            _ => {
                return Ok(Some(Command::Clear {
                    targets: graphics.drawn().collect(),
                    values: *values,
                }));
            }
        }
        Ok(None)
    }

    fn copy(&mut self) -> Result<Command> {
        let from = self.resource_names.find(&mut self.lines)?;
        self.lines.keyword("TO")?;
        let to = self.resource_names.find(&mut self.lines)?;
        if let Some(shape) = self.script.resources[from].image
            && self.unsized_images.contains(&to)
            && self.sized_targets.insert(to)
        {
            self.script.reshape(&self.lines, &mut self.budget, to, shape)?;
        }
        self.require_same_size(from, to)?;
        Ok(Command::Copy { from, to })
    }

    /// Fixes the size of both, so that no later pipeline changes one.
    fn require_same_size(&mut self, first: usize, second: usize) -> Result<()> {
        self.sized_targets.extend([first, second]);
        let [first, second] = [first, second].map(|index| &self.script.resources[index]);
        let reason = format_args!("`{}` and `{}` differ in size", first.name, second.name);
        self.lines.require(first.bytes.len() == second.bytes.len(), reason)
    }

    fn resource_as_large_as(&mut self, first: usize) -> Result<usize> {
        let index = self.resource_names.find(&mut self.lines)?;
        self.require_same_size(first, index).map(|()| index)
    }

    fn check(&mut self, resource: usize) -> Result<Check> {
        if self.lines.accept("EQ_BUFFER") {
            return self.resource_as_large_as(resource).map(Check::SameAs);
        }
        let is_histogram = self.lines.accept("EQ_HISTOGRAM_EMD_BUFFER");
        if is_histogram || self.lines.accept("RMSE_BUFFER") {
            let check = if is_histogram { Check::HistogramCloseTo } else { Check::CloseTo };
            let other = self.resource_as_large_as(resource)?;
            self.lines.keyword("TOLERANCE")?;
            return Ok(check(other, self.lines.number()?.as_f64()));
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
        let Some(layout) = self.struct_buffers.get(&resource) else {
            let data_type = self.script.resources[resource].data_type;
            return Check::parse_values(&mut self.lines, first as usize, data_type, relation);
        };
        let lines = &mut self.lines;
        let mut member = |(offset, scalar): (usize, Scalar)| {
            let values = vec![scalar.as_expected().decode(lines.value(scalar.as_expected())?)];
            let (offset, data_type) = (first as usize + offset, DataType::new(scalar, 1, 1));
            let check = Check::Values { offset, data_type, relation: relation.clone(), values };
            Ok((check, lines.peek().is_none()))
        };
        let mut checks = Vec::new();
        for place in layout.places() {
            let (check, is_last) = member(place)?;
            checks.push(check);
            if is_last {
                break;
            }
        }
        Ok(Check::All(checks))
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
            unit: UNIT,
            tolerances: self.tolerances()?,
        })
    }
}
