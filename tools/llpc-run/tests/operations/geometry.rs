//! Operations on whole vectors and matrices.

use crate::kernel::{Opcode, U32};
use crate::number::{Domain, FLOATS, Scalar, Type, within};
use crate::operation::{Operation, check};
use rspirv::spirv::{GlslStd450Op as Glsl, Op};

/// Operands lie in [-2, 2], so a few dozen roundings of the largest result bound the error.
/// A reference gives NaN where its result is undefined or badly conditioned.
fn operation<const N: usize>(
    opcode: impl Into<Opcode>,
    operands: [Type; N],
    result: impl Into<Type>,
    reference: impl Fn([&[f64]; N]) -> Vec<f64> + 'static,
) -> Operation {
    let lengths = operands.each_ref().map(|ty| ty.scalars().len());
    Operation::new(opcode, operands, result, move |numbers| {
        let floats: Vec<_> = numbers.iter().map(|number| number.float()).collect();
        let mut rest = floats.as_slice();
        let values = reference(lengths.map(|length| rest.split_off(..length).unwrap()));
        let largest = values.iter().fold(1.0, |largest, value| value.abs().max(largest));
        let error = 48.0 * numbers[0].scalar.epsilon() * largest;
        values.iter().map(|&value| value.is_finite().then(|| within(value, error)).into()).collect()
    })
    .over(Domain::Range(-2.0, 2.0))
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn scaled(vector: &[f64], factor: f64) -> Vec<f64> {
    vector.iter().map(|component| component * factor).collect()
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// `value`, or NaN if it is so near zero that rounding decides what follows.
fn clear_of_zero(value: f64, margin: f64) -> f64 {
    if value.abs() > margin { value } else { f64::NAN }
}

fn refract([incident, normal, eta]: [&[f64]; 3]) -> Vec<f64> {
    let (cosine, eta) = (dot(normal, incident), eta[0]);
    let k = clear_of_zero(1.0 - eta * eta * (1.0 - cosine * cosine), 0.5);
    if k < 0.0 {
        return scaled(incident, 0.0);
    }
    difference(&scaled(incident, eta), &scaled(normal, eta * cosine + k.sqrt()))
}

fn vector_operations(scalar: Scalar, ty: Type) -> Vec<Operation> {
    let two = [ty.clone(), ty.clone()];
    vec![
        operation(Glsl::Length, [ty.clone()], scalar, |[a]| vec![length(a)]),
        operation(Glsl::Distance, two.clone(), scalar, |[a, b]| vec![length(&difference(a, b))]),
        operation(Glsl::Normalize, [ty.clone()], ty.clone(), |[a]| {
            scaled(a, 1.0 / clear_of_zero(length(a), 0.1))
        }),
        operation(Glsl::Reflect, two, ty.clone(), |[i, n]| {
            difference(i, &scaled(n, 2.0 * dot(n, i)))
        }),
        operation(
            Glsl::FaceForward,
            [ty.clone(), ty.clone(), ty.clone()],
            ty.clone(),
            |[n, i, reference]| scaled(n, -clear_of_zero(dot(reference, i), 0.1).signum()),
        ),
        operation(Glsl::Refract, [ty.clone(), ty.clone(), scalar.into()], ty, refract)
            .over(Domain::Range(-1.0, 1.0)),
    ]
}

#[test]
fn vectors() {
    let mut operations = Vec::new();
    for scalar in FLOATS {
        let [three, four] = [3, 4].map(|count| scalar.vector(count));
        let cross = |[a, b]: [&[f64]; 2]| {
            [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]).into()
        };
        let index = Domain::Range(0.0, 3.0);
        operations.extend(vector_operations(scalar, scalar.into()));
        operations.extend(vector_operations(scalar, three.clone()));
        operations.extend([
            operation(Op::Dot, [four.clone(), four.clone()], scalar, |[a, b]| vec![dot(a, b)]),
            operation(
                Op::VectorTimesScalar,
                [four.clone(), scalar.into()],
                four.clone(),
                |[a, b]| scaled(a, b[0]),
            ),
            operation(Glsl::Cross, [three.clone(), three.clone()], three, cross),
            Operation::new(Op::VectorExtractDynamic, [four.clone(), U32.into()], scalar, |all| {
                vec![all[all[4].bits as usize].float().into()]
            })
            .operand(1, U32, index),
            Operation::new(
                Op::VectorInsertDynamic,
                [four.clone(), scalar.into(), U32.into()],
                four,
                |all| {
                    (0..4)
                        .map(|at| {
                            all[if at == all[5].bits as usize { 4 } else { at }].float().into()
                        })
                        .collect()
                },
            )
            .operand(2, U32, index),
        ]);
    }
    check(&operations, |_| {});
}

/// Matrices are slices of columns, each of `rows`.
fn transpose(matrix: &[f64], rows: usize) -> Vec<f64> {
    (0..rows).flat_map(|row| matrix.iter().copied().skip(row).step_by(rows)).collect()
}

fn product(left: &[f64], right: &[f64], inner: usize) -> Vec<f64> {
    let rows = transpose(left, left.len() / inner);
    right.chunks(inner).flat_map(|column| rows.chunks(inner).map(|row| dot(row, column))).collect()
}

fn cofactor(matrix: &[f64], column: usize, row: usize) -> f64 {
    let size = matrix.len().isqrt();
    let kept = (0..matrix.len()).filter(|index| index / size != column && index % size != row);
    determinant(&kept.map(|index| matrix[index]).collect::<Vec<_>>())
        * (-1f64).powi((column + row) as i32)
}

fn determinant(matrix: &[f64]) -> f64 {
    let terms = (0..matrix.len().isqrt()).map(|row| matrix[row] * cofactor(matrix, 0, row));
    if matrix.is_empty() { 1.0 } else { terms.sum() }
}

fn inverse([matrix]: [&[f64]; 1]) -> Vec<f64> {
    let (size, determinant) = (matrix.len().isqrt(), clear_of_zero(determinant(matrix), 0.5));
    (0..matrix.len())
        .map(|index| cofactor(matrix, index % size, index / size) / determinant)
        .collect()
}

#[test]
fn matrices() {
    let mut operations = Vec::new();
    for scalar in FLOATS {
        let matrix = |columns, rows| Type::Matrix { scalar, columns, rows };
        let vector = |count| scalar.vector(count);
        operations.extend([
            operation(Op::Transpose, [matrix(2, 3)], matrix(3, 2), |[m]| transpose(m, 3)),
            operation(
                Op::MatrixTimesScalar,
                [matrix(3, 2), scalar.into()],
                matrix(3, 2),
                |[m, s]| scaled(m, s[0]),
            ),
            operation(Op::MatrixTimesVector, [matrix(3, 4), vector(3)], vector(4), |[m, v]| {
                product(m, v, 3)
            }),
            operation(Op::VectorTimesMatrix, [vector(4), matrix(3, 4)], vector(3), |[v, m]| {
                product(v, m, 4)
            }),
            operation(
                Op::MatrixTimesMatrix,
                [matrix(3, 2), matrix(4, 3)],
                matrix(4, 2),
                |[a, b]| product(a, b, 3),
            ),
            operation(Op::OuterProduct, [vector(2), vector(3)], matrix(3, 2), |[a, b]| {
                product(a, b, 1)
            }),
        ]);
        let squares = (2..=4).map(|size| matrix(size, size)).flat_map(|square| {
            [
                operation(Glsl::Determinant, [square.clone()], scalar, |[m]| vec![determinant(m)]),
                operation(Glsl::MatrixInverse, [square.clone()], square, inverse),
            ]
        });
        operations.extend(squares.map(|operation| operation.over(Domain::Range(-1.0, 1.0))));
    }
    check(&operations, |_| {});
}
