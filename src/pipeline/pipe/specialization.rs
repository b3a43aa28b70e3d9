//! `specConst.*`: map entries that index one blob of data, as in `VkSpecializationInfo`.

use super::Result;
use super::syntax::{Entry, Line, list};
use crate::model::Specialization;
use half::f16;
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

#[derive(Default)]
pub struct Constants<'a> {
    entries: BTreeMap<u32, MapEntry<'a>>,
    data: Vec<u8>,
}

struct MapEntry<'a> {
    line: Line<'a>,
    id: u32,
    offset: u32,
    size: u32,
}

impl<'a> Constants<'a> {
    /// Takes the entry if its key is known.
    pub fn read(&mut self, entry: &Entry<'a>) -> Result<bool> {
        let Some((index, field)) = entry.element_of("specConst.mapEntry")? else {
            return self.read_data(entry);
        };
        let blank = MapEntry { line: entry.line, id: 0, offset: 0, size: 0 };
        let map_entry = self.entries.entry(index).or_insert(blank);
        match field.key {
            "constantID" => map_entry.id = field.number()?,
            "offset" => map_entry.offset = field.number()?,
            "size" => map_entry.size = field.number()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn read_data(&mut self, entry: &Entry<'a>) -> Result<bool> {
        let floats = |bits: fn(&str) -> Option<u64>| {
            entry.list("a number", |item| bits(item).or_else(|| bits(item.strip_suffix('f')?)))
        };
        let (size, values) = match entry.key.strip_prefix("specConst.") {
            Some("uintData" | "intData") => (4, entry.integers(32)?),
            Some("uint64Data" | "int64Data") => (8, entry.integers(64)?),
            Some("float16Data") => (2, floats(|x| Some(x.parse::<f16>().ok()?.to_bits().into()))?),
            Some("floatData") => (4, floats(|x| Some(x.parse::<f32>().ok()?.to_bits().into()))?),
            Some("doubleData") => (8, floats(|x| Some(x.parse::<f64>().ok()?.to_bits()))?),
            _ => return Ok(false),
        };
        self.data.extend(values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)));
        Ok(true)
    }

    pub fn finish(&self) -> Result<Specialization> {
        let value = |entry: &MapEntry<'_>| {
            let bits =
                crate::model::specialization_value(&self.data, entry.offset, entry.size as usize);
            Ok((entry.id, bits.map_err(|error| entry.line.error(error.to_string()))?))
        };
        self.entries.values().map(value).collect()
    }
}

pub fn write(out: &mut Formatter<'_>, constants: &Specialization) -> fmt::Result {
    let mut words = Vec::new();
    for (index, (id, &bits)) in constants.iter().enumerate() {
        let halves = [bits as u32, (bits >> 32) as u32];
        let value = if halves[1] == 0 { &halves[..1] } else { &halves[..] };
        writeln!(out, "specConst.mapEntry[{index}].constantID = {id}")?;
        writeln!(out, "specConst.mapEntry[{index}].offset = {}", words.len() * 4)?;
        writeln!(out, "specConst.mapEntry[{index}].size = {}", value.len() * 4)?;
        words.extend_from_slice(value);
    }
    if !words.is_empty() {
        writeln!(out, "specConst.uintData = {}", list(&words))?;
    }
    Ok(())
}
