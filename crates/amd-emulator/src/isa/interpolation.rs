//! Reads the inputs of a fragment wave. gfx10 interpolates straight from LDS. Later GPUs load an
//! input's three parameters into the lanes of a quad, and interpolate from there.

use super::operation::{Formula, Function, Operation, Type};
use super::{Action, Machine};
use crate::error::{Fault, Result};
use crate::float::Mode;
use crate::syntax::{M0, Operand, Place, Text};
use crate::wave::{GARBAGE, MAX_LANES, Wave, lanes, whole_quads};

const F16: Type = Type::Float(16);
const F32: Type = Type::Float(32);

/// The bits of `M0` that locate the parameters.
const PRIMITIVE_BITS: u32 = 0x7fff_ffff;

/// An operand such as `attr3.y`.
#[derive(Clone, Copy)]
struct Input {
    attribute: usize,
    channel: usize,
}

impl Input {
    fn parse(text: &Text<'_>) -> Result<Self> {
        let parse = |name: &&str| {
            let (attribute, channel) = name.strip_prefix("attr")?.split_once('.')?;
            Some(Self { attribute: attribute.parse().ok()?, channel: "xyzw".find(channel)? })
        };
        text.names.iter().find_map(parse).ok_or(Fault::Unknown)
    }

    /// The parameter at `index` for a lane's primitive.
    fn parameter(self, wave: &Wave, lane: usize, index: usize) -> Result<u32> {
        let parameters = (wave.parameters.as_ref())
            .filter(|it| (it.primitive_mask ^ wave.sgprs[M0]) & PRIMITIVE_BITS == 0)
            .ok_or(Fault::Unprepared("put the primitive mask in m0"))?;
        let Some(attributes) = parameters.quads.get(lane / 4) else { return Ok(GARBAGE) };
        let attribute = attributes.get(self.attribute).ok_or(Fault::Attribute(self.attribute))?;
        Ok(attribute[self.channel].get(index).copied().unwrap_or(GARBAGE))
    }
}

/// Writes the lanes that `which` makes of `EXEC`, after all of them have read.
fn assign(
    (destination, ty): (Operand, Type),
    which: fn(u64) -> u64,
    value: impl Fn(&Wave, usize) -> Result<u32> + Send + 'static,
) -> Result<Action> {
    let register = destination.vector()?;
    Ok(Box::new(move |Machine { wave, .. }| {
        let (written, mut values) = (which(wave.exec()), [0; MAX_LANES]);
        for lane in lanes(written) {
            values[lane] = value(wave, lane)?;
        }
        lanes(written).for_each(|lane| match ty {
            F16 => wave.set_half(register, lane, destination.high, values[lane] as u16),
            _ => wave.vgprs[register][lane] = values[lane],
        });
        Ok(())
    }))
}

/// `lds_param_load`, which writes whole quads.
pub fn load(text: &Text<'_>) -> Result<Action> {
    let input = Input::parse(text)?;
    assign((text.operand(0)?, F32), whole_quads, move |wave, lane| {
        input.parameter(wave, lane, lane % 4)
    })
}

/// The instructions whose mnemonics start with `v_interp_`, by the rest of that.
pub fn decode(name: &str, text: &Text<'_>) -> Result<Action> {
    if name == "mov_f32" {
        let index = ["p0", "p10", "p20"].iter().position(|name| text.names.contains(name));
        let (input, index) = (Input::parse(text)?, index.ok_or(Fault::Unknown)?);
        let parameter = move |wave: &Wave, lane| input.parameter(wave, lane, index);
        return assign((text.operand(0)?, F32), |exec| exec, parameter);
    }
    // The first instruction goes from vertex 0 toward 1, and the second on toward 2.
    let step = if name.starts_with("p2_") { 2 } else { 1 };
    let narrow = if name.contains("f16") { F16 } else { F32 };
    let (addend, result) = if step == 1 { (narrow, F32) } else { (F32, narrow) };
    let mut formula = Formula::new(Function::Fused(|terms| terms), result, [narrow, F32, addend]);
    if name.contains("_rtz_") {
        formula.mode_override = (0, Mode::TOWARD_ZERO);
    }
    match Input::parse(text) {
        Ok(_) if name.starts_with("p1lv") => Err(Fault::Unknown),
        Ok(input) => from_lds(text, formula.modified(text), input, step),
        Err(_) => from_quad(text, formula.modified(text), step),
    }
}

fn from_lds(text: &Text<'_>, formula: Formula, input: Input, step: usize) -> Result<Action> {
    let [destination, weight] = text.first()?;
    let sources = [Place::Off.into(), weight, text.operand(2).unwrap_or(destination)];
    let operation = Operation::new(formula, destination, &sources);
    let shift = if text.has("high") { 16 } else { 0 };
    assign(
        (destination, formula.result),
        |exec| exec,
        move |wave, lane| {
            let parameter =
                |index| Ok::<_, Fault>(u64::from(input.parameter(wave, lane, index)? >> shift));
            let start = if step == 1 { parameter(0)? } else { operation.source(wave, 2, lane) };
            let terms = [parameter(step)?, operation.source(wave, 1, lane), start];
            Ok(formula.apply(terms, wave.mode).bits as u32)
        },
    )
}

/// The other lanes are read whether or not they are on.
fn from_quad(text: &Text<'_>, formula: Formula, step: usize) -> Result<Action> {
    let [destination, sources @ ..] = text.first::<4>()?;
    let operation = Operation::new(formula, destination, &sources);
    assign(
        (destination, formula.result),
        |exec| exec,
        move |wave, lane| {
            let first = lane & !3;
            let from = [first + step, lane, if step == 1 { first } else { lane }];
            let terms = [0, 1, 2].map(|index| operation.source(wave, index, from[index]));
            Ok(formula.apply(terms, wave.mode).bits as u32)
        },
    )
}
