//! Products of tiled matrices by `wgmma`, which only `sm_90` has.
//!
//! Four warps multiply 64 rows together, straight from workgroup memory and in the background.
//! [`wait`](super::wait) later adds what waits for them.

use super::TILE;
use super::tiles::pairs;
use crate::backend::common::matrix::{Factor, Stage, component};
use crate::ir::{Builder, Opcode, TiledProduct, Value};
use crate::model::Component;
use std::ops::Range;

/// What each instruction's name starts with.
pub const PRODUCT: &str = "wgmma.mma_async";

/// What an instruction has only if A is in registers.
pub const HELD_FACTOR: &str = "}, {";

const WARPS: u32 = 4;
const ROWS: u32 = 64;
const TERMS: u32 = 16;
const MOST_COLUMNS: u32 = 256;

/// A product that the instruction can do.
pub struct Plan<'p, 'c> {
    product: &'p TiledProduct<'c>,
    a: Factor<'c>,
    b: Stage<'c>,
    /// Of one instruction.
    columns: u32,
}

/// The operands of one piece of assembly text. The results come first, and are inputs too.
struct Operands<'c> {
    inputs: Vec<Value<'c>>,
    results: usize,
}

impl<'c> Operands<'c> {
    fn name(&mut self, value: Value<'c>) -> String {
        let known = self.inputs.iter().position(|&input| input == value);
        let index = known.unwrap_or_else(|| {
            self.inputs.push(value);
            self.inputs.len() - 1
        });
        format!("${}", self.results + index)
    }
}

impl<'p, 'c> Plan<'p, 'c> {
    /// Needs factors of 16 bits, and sums in tiles of 16 rows.
    pub fn new(product: &'p TiledProduct<'c>, [a, b]: [Factor<'c>; 2]) -> Option<Self> {
        let (Factor::Held(_) | Factor::Staged(_), Factor::Staged(b)) = (a, b) else { return None };
        let ([across, along], _) = product.spreads[2].grid();
        let own = product.spreads[2].length / along;
        let mut choices = (1..=MOST_COLUMNS / TILE).rev().map(|tiles| tiles * TILE);
        // Where the lines are rows, an instruction takes whole panels of them.
        let takes_panels =
            |columns: u32| b.width() >= 32 && (2 * columns).is_multiple_of(b.width());
        let columns = choices
            .find(|&it| own.is_multiple_of(it) && (b.spread.is_transposed || takes_panels(it)))?;
        let fits =
            across.is_multiple_of(WARPS) && product.operands.a.shape.columns.is_multiple_of(TERMS);
        fits.then_some(Self { product, a, b, columns })
    }

    /// `meet` is the barrier between the writing of the stages and their reading.
    pub fn build(&self, b: &Builder<'c>, meet: &dyn Fn()) -> Value<'c> {
        let (sum, spread) = (self.product.operands.c.value, self.product.spreads[2]);
        let component = sum.ty().scalar();
        let (each, register) = if component.bits() == 16 { (2, b.i32()) } else { (1, component) };
        let sums: Vec<_> =
            b.lanes(sum).chunks(each).map(|it| b.bitcast(b.vector(it), register)).collect();
        let mut operands = Operands { inputs: Vec::new(), results: sums.len() };
        let mut products = String::new();
        let [row, column] = spread.corner(b);
        let row = b.with_constant(Opcode::And, row, ROWS.wrapping_neg().into());
        let (held, offsets) = (
            if let Factor::Held(a) = self.a { pairs(b, a) } else { Default::default() },
            spread.offsets(),
        );
        let per_instruction = self.columns as usize / 2;
        for k in (0..self.product.operands.a.shape.columns).step_by(TERMS as usize) {
            for (first, &[down, along]) in offsets.iter().enumerate().step_by(per_instruction) {
                let of_a = match self.a {
                    Factor::Staged(a) => operands.name(describe(b, &a, [row, b.u32(0)], [down, k])),
                    _ => {
                        let corners = [[0, 0], [TILE, 0], [0, TILE], [TILE, TILE]];
                        let names = corners.map(|[lower, later]| {
                            operands.name(b.bitcast(held[&[down + lower, k + later]], b.i32()))
                        });
                        format!("{{{}}}", names.join(", "))
                    }
                };
                let of_b = operands.name(describe(b, &self.b, [b.u32(0), column], [k, along]));
                products +=
                    &self.instruction(first / each..(first + per_instruction) / each, &of_a, &of_b);
            }
        }
        let text = format!("wgmma.fence.sync.aligned;\n{products}wgmma.commit_group.sync.aligned;");
        let results = sums.iter().map(|&it| format!("={}", class_of(it)));
        let inputs = operands.inputs.iter().map(|&it| class_of(it).to_string());
        let constraints: Vec<_> =
            results.chain(inputs).chain((0..sums.len()).map(|it| it.to_string())).collect();
        b.inline_assembly("fence.proxy.async.shared::cta;", "", b.void(), &[]);
        meet();
        let (ty, arguments) =
            (b.struct_of(&vec![register; sums.len()]), [operands.inputs, sums].concat());
        let result = b.inline_assembly(&text, &constraints.join(","), ty, &arguments);
        let part = component.times(each as u32);
        let lanes =
            super::registers(b, result).into_iter().flat_map(|it| b.lanes(b.bitcast(it, part)));
        b.vector(&lanes.collect::<Vec<_>>())
    }

    fn instruction(&self, sums: Range<usize>, of_a: &str, of_b: &str) -> String {
        let [factor, sum] =
            [self.product.operands.a, self.product.operands.c].map(|it| match component(it) {
                Some(Component::F16) => "f16",
                Some(Component::BFloat16) => "bf16",
                _ => "f32",
            });
        let sums = sums.map(|index| format!("${index}")).collect::<Vec<_>>().join(", ");
        let turns_a = match self.a {
            Factor::Staged(a) => format!("{}, ", u8::from(a.spread.is_transposed)),
            _ => String::new(),
        };
        let (columns, turns_b) = (self.columns, u8::from(!self.b.spread.is_transposed));
        format!(
            "{PRODUCT}.sync.aligned.m{ROWS}n{columns}k{TERMS}.{sum}.{factor}.{factor} \
             {{{sums}}}, {of_a}, {of_b}, 1, 1, 1, {turns_a}{turns_b};\n"
        )
    }
}

/// The letter by which assembly text asks for a register of this value's type.
fn class_of(value: Value<'_>) -> char {
    match (value.ty().is_float(), value.ty().bits()) {
        (_, 16) => 'h',
        (_, 64) => 'l',
        (true, _) => 'f',
        _ => 'r',
    }
}

/// The descriptor of the part of a stage that starts at the sum of two rows and columns.
fn describe<'c>(
    b: &Builder<'c>,
    stage: &Stage<'c>,
    origin: [Value<'c>; 2],
    offset: [u32; 2],
) -> Value<'c> {
    const UNIT: u32 = 16;
    let number = |offset| b.ptr_to_int(stage.address(b, origin, offset), b.i32());
    let start = b.with_constant(Opcode::And, b.udiv(number([0, 0]), b.u32(UNIT)), 0x3fff);
    let [down, along] = stage.spread.turn(offset);
    let (width, bytes) = (stage.width(), 2 * along);
    let further = down * width + bytes / width * stage.panel_bytes() + bytes % width;
    let low = b.add(start, b.u32(further / UNIT + ((stage.panel_bytes() / UNIT) << 16)));
    // 1 stands for lines of 128 bytes, 2 for 64 and 3 for 32.
    let high = (TILE * width / UNIT) | ((8 - width.ilog2()) << 30);
    b.or(b.zext(low, b.i64()), b.u64(u64::from(high) << 32))
}
