//! Matrix arithmetic. A matrix is a list of column vectors.

use super::operand::Fields;
use super::rounding::Floats;
use super::{Data, Id, Instruction, Kind, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Block, Value};
use crate::model::Stage;
use spirv::Op;

type Columns<'a> = Fields<Value<'a>>;

/// A vector is multiplied by each factor of a product, if that has no more than these.
const MOST_FACTORS: usize = 6;

/// The factors of a product of matrices, from left to right, and the block that computes it.
pub struct Product<'a>(Vec<Columns<'a>>, Block<'a>);

impl<'a> Translator<'a> {
    pub(super) fn matrix_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let (b, f) = (self.b, self.floats(inst));
        let columns: Columns<'a> = match inst.op {
            Op::Transpose => {
                let columns = self.exact_columns(inst.word(0)?)?;
                let row = |row| {
                    b.vector(&columns.iter().map(|&c| b.lane(c, row)).collect::<Columns<'a>>())
                };
                let rows: Columns<'a> = (0..columns[0].ty().lanes()).map(row).collect();
                return self.aggregate(ty, &rows).map(Some);
            }
            Op::MatrixTimesScalar => {
                let (columns, scalar) = (self.columns(inst.word(0)?)?, self.float(inst.word(1)?)?);
                columns
                    .iter()
                    .map(|&column| combine(f, &[column], scalar))
                    .collect::<Result<_>>()?
            }
            Op::MatrixTimesVector => {
                let mut vector = self.float(inst.word(1)?)?;
                for columns in self.factors(f, inst.word(0)?)?.iter().rev() {
                    vector = self.flush(combine(f, columns, vector)?);
                }
                return Ok(Some(vector.into()));
            }
            Op::VectorTimesMatrix => {
                let mut vector = self.float(inst.word(0)?)?;
                for columns in self.factors(f, inst.word(1)?)? {
                    let fits = vector.ty() == columns[0].ty();
                    ensure!(fits, "the vector is not of the column type");
                    let lanes: Columns<'a> =
                        columns.iter().map(|&column| f.dot(vector, column)).collect();
                    vector = self.flush(b.vector(&lanes));
                }
                return Ok(Some(vector.into()));
            }
            Op::MatrixTimesMatrix => {
                let (left, right) = (self.columns(inst.word(0)?)?, self.columns(inst.word(1)?)?);
                if self.shader.stage == Stage::Vertex && f.may_regroup(left[0].ty()) {
                    let mut factors = self.factors(f, inst.word(0)?)?;
                    factors.extend(self.factors(f, inst.word(1)?)?);
                    if factors.len() <= MOST_FACTORS {
                        self.products.insert(inst.id, Product(factors, b.block()));
                    }
                }
                right.iter().map(|&column| combine(f, &left, column)).collect::<Result<_>>()?
            }
            Op::OuterProduct => {
                let (left, right) = (self.float(inst.word(0)?)?, self.float(inst.word(1)?)?);
                b.lanes(right)
                    .into_iter()
                    .map(|lane| combine(f, &[left], lane))
                    .collect::<Result<_>>()?
            }
            _ => return Ok(None),
        };
        self.matrix(ty, columns).map(Some)
    }

    fn exact_columns(&mut self, id: Id) -> Result<Columns<'a>> {
        let matrix = self.operand(id)?;
        ensure!(matches!(matrix.ty.kind, Kind::Matrix(..)), "%{id} is not a matrix");
        self.charge(u64::from(matrix.ty.part_count()).pow(3))?;
        (0..matrix.ty.part_count()).map(|index| self.part(matrix, index)?.value()).collect()
    }

    /// The columns of a matrix, to compute with.
    fn columns(&mut self, id: Id) -> Result<Columns<'a>> {
        Ok(self.exact_columns(id)?.into_iter().map(|column| self.flush(column)).collect())
    }

    /// The matrices whose product is `id`. Vertex shaders are fond of `a * b * c * vector`, which takes
    /// a third of the work from the right. A product from another block may be outside a loop.
    fn factors(&mut self, f: Floats<'a>, id: Id) -> Result<Vec<Columns<'a>>> {
        let whole = self.columns(id)?;
        let product = self.products.get(&id).filter(|_| f.may_regroup(whole[0].ty()));
        let near = product.filter(|product| product.1 == self.b.block());
        Ok(near.map_or_else(|| vec![whole], |product| product.0.clone()))
    }

    fn matrix(&self, ty: Ty<'a>, columns: Columns<'a>) -> Result<Data<'a>> {
        self.aggregate(
            ty,
            &columns.into_iter().map(|column| self.flush(column)).collect::<Columns<'a>>(),
        )
    }

    fn square(&mut self, inst: Instruction<'a>) -> Result<Square<'a>> {
        let columns = self.columns(inst.word(0)?)?;
        ensure!(columns.len() == columns[0].ty().lanes() as usize, "the matrix is not square");
        let entries = columns.into_iter().map(|column| self.b.lanes(column)).collect();
        Ok(Square { f: self.floats(inst), entries })
    }

    pub(super) fn determinant(&mut self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let square = self.square(inst)?;
        Ok(square.minor(square.all(), square.all()))
    }

    /// The adjugate, divided by the determinant.
    pub(super) fn inverse(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Data<'a>> {
        let square = self.square(inst)?;
        let (b, f, all, size) = (self.b, square.f, square.all(), square.entries.len());
        self.charge((size as u64).pow(4))?;
        let determinant = square.minor(all, all);
        let factor = f.div(determinant.ty().float(1.0), determinant);
        let entry = |column: usize, row: usize| {
            let minor = square.minor(all & !(1 << row), all & !(1 << column));
            f.mul(if (column + row).is_multiple_of(2) { minor } else { b.fneg(minor) }, factor)
        };
        let column =
            |column| b.vector(&(0..size).map(|row| entry(column, row)).collect::<Columns<'a>>());
        self.matrix(ty, (0..size).map(column).collect())
    }
}

/// The sum of `columns`, each times one lane of `weights`.
fn combine<'a>(f: Floats<'a>, columns: &[Value<'a>], weights: Value<'a>) -> Result<Value<'a>> {
    let fits = weights.ty().lanes() as usize == columns.len()
        && weights.ty().scalar() == columns[0].ty().scalar();
    ensure!(fits, "the operands' sizes do not match");
    let term =
        |index: usize| f.mul(columns[index], f.spread(f.b.lane(weights, index as u32), columns[0]));
    Ok((1..columns.len()).fold(term(0), |sum, index| f.add(sum, term(index))))
}

/// A square matrix, as scalars by column and row.
struct Square<'a> {
    f: Floats<'a>,
    entries: Vec<Vec<Value<'a>>>,
}

impl<'a> Square<'a> {
    /// The set of all rows or columns, with a bit for each.
    fn all(&self) -> u32 {
        (1 << self.entries.len()) - 1
    }

    /// The determinant of some columns and as many rows, expanded along the first column.
    fn minor(&self, columns: u32, rows: u32) -> Value<'a> {
        let (column, others) =
            (&self.entries[columns.trailing_zeros() as usize], columns & (columns - 1));
        let term = |row: usize| match others {
            0 => column[row],
            _ => self.f.mul(column[row], self.minor(others, rows & !(1 << row))),
        };
        let first = rows.trailing_zeros() as usize;
        let later = (first + 1..column.len()).filter(|row| rows >> row & 1 != 0);
        later
            .zip([Floats::sub, Floats::add].iter().cycle())
            .fold(term(first), |sum, (row, sign)| sign(self.f, sum, term(row)))
    }
}
