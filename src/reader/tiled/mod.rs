//! The matrices of `SPV_NV_cooperative_matrix2`, which are [tiled](Spread).
//!
//! The reader knows the row and the column of each component, so all that calls the shader's own
//! functions or computes an address becomes ordinary code here. Back ends get only products, and
//! changes of the spread.
//!
//! | Module | Job |
//! |---|---|
//! | [`tensor`] | Tensor layouts and views, as values |
//! | [`transfer`] | What loads and stores have in common |
//! | [`lines`], [`scattered`] | Their fast way, and the one that is always right |
//! | [`reduce`] | Reductions |

mod lines;
mod reduce;
mod scattered;
pub mod tensor;
mod transfer;

use super::{Data, Id, Instruction, Kind, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{MatrixRole, MatrixShape, Opcode, Pattern, Spread, TILE_LANES, Tiled, Value};
use crate::{Error, Result, limits};
use spirv::{Capability, Op, Scope};

const CAPABILITIES: [Capability; 5] = [
    Capability::CooperativeMatrixReductionsNV,
    Capability::CooperativeMatrixConversionsNV,
    Capability::CooperativeMatrixPerElementOperationsNV,
    Capability::CooperativeMatrixTensorAddressingNV,
    Capability::CooperativeMatrixBlockLoadsNV,
];

impl<'a> Translator<'a> {
    /// The spread of a matrix type, if it has to be tiled.
    pub(super) fn spread_for(
        &mut self,
        scope: Scope,
        shape: MatrixShape,
    ) -> Result<Option<Spread>> {
        let invocations = match scope {
            Scope::Workgroup => self.declared_invocations()?,
            Scope::Subgroup if CAPABILITIES.iter().any(|&it| self.index.declares(it)) => TILE_LANES,
            Scope::Subgroup => return Ok(None),
            _ => {
                return Err(Error::unsupported(format!("a cooperative matrix of {scope:?} scope")));
            }
        };
        if self.subgroup_size != Some(TILE_LANES) {
            return Err(Error::unsupported("SPV_NV_cooperative_matrix2 without subgroups of 32"));
        }
        let MatrixShape { rows, columns, role, .. } = shape;
        let subgroups = invocations / TILE_LANES;
        let spread = Spread::new([rows, columns], role == MatrixRole::B, subgroups, Pattern::Tiles);
        let fits = |spread: &Spread| {
            invocations.is_multiple_of(TILE_LANES)
                && spread.count() <= limits::MOST_VECTOR_COMPONENTS
        };
        self.has_tiles = true;
        let spread = spread.filter(fits);
        spread.map(Some).ok_or_else(|| super::cooperative::refuse_size(shape, invocations))
    }

    pub(super) fn tiled_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let value = match inst.op {
            Op::CooperativeMatrixLoadTensorNV => self.load_tensor(inst, ty)?,
            Op::CooperativeMatrixPerElementOpNV => self.map_elements(inst, ty)?,
            Op::CooperativeMatrixReduceNV => self.reduce_matrix(inst, ty)?,
            Op::CooperativeMatrixConvertNV => self.respread(self.tiled(inst.word(0)?)?, ty)?,
            Op::CooperativeMatrixTransposeNV => {
                let source = self.operand(inst.word(0)?)?;
                let (spread, mut value) = (spread_of(source.ty)?, source.value()?);
                // The component type may change too.
                if source.ty.part(0)?.shape != ty.part(0)?.shape {
                    value = self.convert_components(inst, source.ty, ty)?;
                }
                let spread = Spread { is_transposed: !spread.is_transposed, ..spread };
                self.respread(Tiled { spread, value }, ty)?
            }
            _ => return self.tensor_family(inst, ty),
        };
        Ok(Some(value.into()))
    }

    /// The first operand of `inst`, with the components of `to`.
    fn convert_components(
        &mut self,
        inst: Instruction<'a>,
        from: Ty<'a>,
        to: Ty<'a>,
    ) -> Result<Value<'a>> {
        let is_float = |ty: Ty<'a>| {
            ty.small_float().is_some() || ty.llvm.is_some_and(|llvm| llvm.scalar().is_float())
        };
        let op = match (is_float(from), is_float(to)) {
            (true, true) => Op::FConvert,
            (true, false) if to.is_signed() => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (false, true) if from.is_signed() => Op::ConvertSToF,
            (false, true) => Op::ConvertUToF,
            (false, false) if from.is_signed() => Op::SConvert,
            (false, false) => Op::UConvert,
        };
        self.converted(Instruction { op, ..inst }, to)
    }

    /// A conversion, which may change the use too.
    pub(super) fn convert_tiled(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let spread = self.tiled(inst.word(0)?)?.spread;
        let value = self.converted(inst, ty)?;
        self.respread(Tiled { spread, value }, ty)
    }

    fn converted(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        match self.conversion_family(inst, ty)? {
            Some(Data::Value(value)) => Ok(value),
            _ => Err(super::unsupported_instruction(self.index, inst)),
        }
    }

    fn respread(&self, matrix: Tiled<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let (from, to) = (matrix.spread, spread_of(ty)?);
        let is_alike = (from.size(), from.subgroups) == (to.size(), to.subgroups);
        ensure!(is_alike, "the result has another size or scope");
        Ok(matrix.deal(self.b, to))
    }

    fn tiled(&self, id: Id) -> Result<Tiled<'a>> {
        let operand = self.operand(id)?;
        Ok(Tiled { spread: spread_of(operand.ty)?, value: operand.value()? })
    }

    fn map_elements(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let (b, spread) = (self.b, spread_of(ty)?);
        let function = self.callback(inst.word(1)?, spread.count(), ty.part(0)?)?;
        // Each argument, and whether it has a lane for each call.
        let mut passed = vec![(self.operand(inst.word(0)?)?.expect(ty)?.value()?, true)];
        for &id in inst.rest(2) {
            let operand = self.operand(id)?;
            if let Kind::Cooperative(..) = operand.ty.kind {
                passed.push((self.respread(self.tiled(id)?, ty)?, true));
            } else {
                passed.extend(self.pass(operand)?.into_iter().map(|field| (field, false)));
            }
        }
        let origin = spread.origin(b);
        let call = |(index, offset)| {
            let own = |&(value, is_matrix)| if is_matrix { b.lane(value, index) } else { value };
            let coordinates = spread.turn(self.moved(origin, offset));
            let arguments: Vec<_> = coordinates.into_iter().chain(passed.iter().map(own)).collect();
            function.call(b, &arguments)
        };
        Ok(b.vector(&(0..).zip(spread.offsets()).map(call).collect::<Result<Vec<_>>>()?))
    }

    fn moved(&self, place: [Value<'a>; 2], offset: [u32; 2]) -> [Value<'a>; 2] {
        [0, 1].map(|axis| self.b.with_constant(Opcode::Add, place[axis], offset[axis].into()))
    }
}

fn spread_of(ty: Ty<'_>) -> Result<Spread> {
    ty.spread().ok_or_else(|| match ty.kind {
        Kind::Cooperative(..) => invalid!("the module lacks the instruction's capability"),
        _ => invalid!("the type %{} is not a cooperative matrix", ty.id),
    })
}
