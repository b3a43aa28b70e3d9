//! An image call with scalar operands, before and after it is vectorised.
//!
//! Both forms end with the head of an [`ImageCall`], and then the components of each operand with
//! `i1 false` after them.
//!
//! | Form | Starts with | Gives |
//! |---|---|---|
//! | [`SCALAR`] | a channel | that channel; a read is one call for each |
//! | [`VECTOR`] | the fields of [`Vectorized`] | the vectors of all four channels, joined |

use crate::Result;
use crate::ir::{Builder, Effects, Function, ImageCall, Type, Value};
use crate::model::Unit;

const SCALAR: &str = "llpc.cpu.image.";
const VECTOR: &str = "llpc.cpu.images.";

/// A call whose operands are lists of components.
pub type Listed<'c> = ImageCall<'c, Vec<Value<'c>>>;

/// Turns each image call into its scalar form.
pub fn split(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let b = Builder::new(function.module());
    for (call, instruction) in ImageCall::each_in(function) {
        b.move_before(instruction);
        let mut arguments = instruction.operands()[..Listed::HEAD].to_vec();
        for operand in call.operands.into_slots() {
            arguments.extend(operand.into_iter().flat_map(|operand| b.lanes(operand)));
            arguments.push(b.flag(false));
        }
        let ty = instruction.ty();
        let channel = |index| build(&b, SCALAR, ty.scalar(), &[b.u32(index)], &arguments);
        let channels: Vec<_> = (0..ty.lanes()).map(channel).collect();
        match ty.is_void() {
            true => instruction.erase(),
            false => instruction.replace_with(b.vector(&channels)),
        }
    }
    Ok(())
}

fn build<'c>(
    b: &Builder<'c>,
    form: &str,
    result: Type<'c>,
    start: &[Value<'c>],
    rest: &[Value<'c>],
) -> Value<'c> {
    let (suffix, effects) = match result.is_void() {
        true => ("store".into(), Effects::WritesAnything),
        false => (result.mangled(), Effects::ReadsAnything),
    };
    let callee = b.declare(&format!("{form}{suffix}"), effects, || result.function(&[], true));
    b.call(callee, &[start, rest].concat())
}

fn has_form(instruction: Value<'_>, form: &str) -> bool {
    instruction.callee().is_some_and(|callee| callee.name().starts_with(form))
}

fn parse<'c>(arguments: &[Value<'c>]) -> Option<Listed<'c>> {
    let (head, operands) = arguments.split_at_checked(Listed::HEAD)?;
    let lists = operands.split(|operand| operand.ty().is_bool());
    Listed::from_parts(head, lists.map(|list| (!list.is_empty()).then(|| list.to_vec())))
}

/// A call in the scalar form.
pub struct Scalar<'c> {
    pub channel: u32,
    /// All that follows the channel.
    pub arguments: Vec<Value<'c>>,
}

impl<'c> Scalar<'c> {
    pub fn is(instruction: Value<'c>) -> bool {
        has_form(instruction, SCALAR)
    }

    pub fn of(instruction: Value<'c>) -> Option<Self> {
        let operands = Self::is(instruction).then(|| instruction.operands())?;
        let (channel, arguments) = operands.split_first()?;
        Some(Self { channel: channel.as_u64()? as u32, arguments: arguments.to_vec() })
    }

    pub fn listed(&self) -> Option<Listed<'c>> {
        parse(&self.arguments)
    }
}

/// What is known of how the lanes' texels lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Any,
    /// They are on one line, and mostly one after another, as where an index is clamped.
    LikelyRow,
    /// The first coordinate is the first lane's and counts up, and the others are uniform.
    Row,
}

/// What the vector form starts with. Each component after it is a vector, or the same for all lanes.
#[derive(Clone, Copy)]
pub struct Vectorized<'c> {
    /// A bit for each channel that is used.
    pub wanted: u32,
    pub order: Order,
    /// The active lanes, as a vector of `i1`.
    pub mask: Value<'c>,
    /// The arrays of descriptors of the image and the sampler.
    pub arrays: [Value<'c>; 2],
}

impl<'c> Vectorized<'c> {
    /// `ty` is that of a channel.
    pub fn build(self, b: &Builder<'c>, ty: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let Self { wanted, order, mask, arrays: [views, samplers] } = self;
        let result = if ty.is_void() { ty } else { ty.vector(4 * mask.ty().lanes()) };
        build(
            b,
            VECTOR,
            result,
            &[b.u32(wanted), b.u32(order as u32), mask, views, samplers],
            arguments,
        )
    }

    pub fn of(instruction: Value<'c>) -> Option<(Self, Listed<'c>)> {
        let operands = has_form(instruction, VECTOR).then(|| instruction.operands())?;
        let (&[wanted, order, mask, views, samplers], arguments) = operands.split_first_chunk()?;
        let order = *[Order::Any, Order::LikelyRow, Order::Row].get(order.as_u64()? as usize)?;
        let wanted = wanted.as_u64()? as u32;
        Some((Self { wanted, order, mask, arrays: [views, samplers] }, parse(arguments)?))
    }
}
