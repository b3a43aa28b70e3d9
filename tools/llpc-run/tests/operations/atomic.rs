//! Atomics on buffers, buffer addresses, workgroup memory and images, under contention.

use crate::device::{Bindings, Device, Failures};
use crate::number::Scalar::{self, Float, Int, Uint};
use crate::number::{Domain, Number};

const INVOCATIONS: usize = 64;
/// Invocation `i` works on cell `i / 2 % CELLS`: with its neighbour, and with a pair far away.
const CELLS: usize = 16;

/// A GLSL function without its prefix, and the new value from the old one and the operand.
type Atomic = (&'static str, fn(Number, Number) -> Number);

const EXCHANGE: Atomic = ("Exchange", |_, operand| operand);
const INTEGER: &[Atomic] = &[
    EXCHANGE,
    ("Add", |a, b| a.scalar.wrap(a.int() + b.int())),
    ("Min", |a, b| a.scalar.wrap(a.int().min(b.int()))),
    ("Max", |a, b| a.scalar.wrap(a.int().max(b.int()))),
    ("And", |a, b| a.scalar.wrap(a.int() & b.int())),
    ("Or", |a, b| a.scalar.wrap(a.int() | b.int())),
    ("Xor", |a, b| a.scalar.wrap(a.int() ^ b.int())),
    ("CompSwap", |a, b| if a.int() == b.int() & 1 { b } else { a }),
];
const FLOAT: &[Atomic] = &[
    EXCHANGE,
    ("Add", |a, b| a.scalar.round(a.float() + b.float())),
    ("Min", |a, b| a.scalar.round(a.float().min(b.float()))),
    ("Max", |a, b| a.scalar.round(a.float().max(b.float()))),
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Memory {
    Buffer,
    Address,
    Workgroup,
    Image,
}

/// A type as GLSL spells it and an image of it, and as Vulkan spells that image's format.
struct Element {
    scalar: Scalar,
    glsl: &'static str,
    image: Option<[&'static str; 3]>,
}

const ELEMENTS: [Element; 7] = [
    Element { scalar: Int(32), glsl: "int", image: Some(["r32i", "iimage1D", "R32_SINT"]) },
    Element { scalar: Uint(32), glsl: "uint", image: Some(["r32ui", "uimage1D", "R32_UINT"]) },
    Element { scalar: Int(64), glsl: "int64_t", image: Some(["r64i", "i64image1D", "R64_SINT"]) },
    Element {
        scalar: Uint(64),
        glsl: "uint64_t",
        image: Some(["r64ui", "u64image1D", "R64_UINT"]),
    },
    Element { scalar: Float(16), glsl: "float16_t", image: None },
    Element { scalar: Float(32), glsl: "float", image: Some(["r32f", "image1D", "R32_SFLOAT"]) },
    Element { scalar: Float(64), glsl: "double", image: None },
];

fn shader(element: &Element, memory: Memory, atomics: &[Atomic]) -> Vec<u8> {
    let (ty, count) = (element.glsl, atomics.len() * CELLS);
    let [format, image, _] = element.image.unwrap_or_default();
    let block = format!("layout(binding = 0) buffer Cells {{ {ty} cells[]; }};");
    let copy = |statement| {
        format!(
            "barrier(); for (int k = i; k < {count}; k += {INVOCATIONS}) {statement}; barrier();"
        )
    };
    let (declaration, call, [before, after]) = match memory {
        Memory::Buffer => (block, "atomic$(cells[@]", Default::default()),
        Memory::Address => (
            format!(
                "layout(buffer_reference) buffer Cells {{ {ty} cells[]; }}; layout(push_constant) uniform Root {{ Cells root; }};"
            ),
            "atomic$(root.cells[@]",
            Default::default(),
        ),
        Memory::Workgroup => (
            format!("{block} shared {ty} near[{count}];"),
            "atomic$(near[@]",
            ["near[k] = cells[k]", "cells[k] = near[k]"].map(copy),
        ),
        Memory::Image => (
            format!("layout(binding = 0, {format}) uniform {image} cells;"),
            "imageAtomic$(cells, @",
            Default::default(),
        ),
    };
    let statements = atomics.iter().enumerate().map(|(index, (name, _))| {
        let call =
            call.replace('$', name).replace('@', &format!("{index} * {CELLS} + i / 2 % {CELLS}"));
        let value = format!("values[{index} * {INVOCATIONS} + i]");
        let expected =
            if *name == "CompSwap" { format!("{value} & {ty}(1), ") } else { String::new() };
        format!("{value} = {call}, {expected}{value});\n")
    });
    let statements: String = statements.collect();
    llpc_source::glsl(&format!(
        "#version 460
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_shader_atomic_int64 : require
        #extension GL_EXT_shader_image_int64 : require
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_atomic_float2 : require
        layout(local_size_x = {INVOCATIONS}) in;
        layout(binding = 1) buffer Values {{ {ty} values[]; }};
        {declaration}
        void main() {{ int i = int(gl_LocalInvocationIndex); {before} {statements} {after} }}"
    ))
    .unwrap()
}

/// Whether the `(operand, old value)` pairs can be put in an order that leads from `from` to `to`.
fn is_serial(from: Number, steps: &[(Number, Number)], to: Number, atomic: Atomic) -> bool {
    let goes_first = |index: usize| {
        let mut rest = steps.to_vec();
        let (operand, old) = rest.remove(index);
        old == from && is_serial(atomic.1(from, operand), &rest, to, atomic)
    };
    if steps.is_empty() { from == to } else { (0..steps.len()).any(goes_first) }
}

fn to_bytes(numbers: &[Number]) -> Vec<u8> {
    let bytes = |number: &Number| {
        number.bits.to_le_bytes().into_iter().take(number.scalar.width() as usize / 8)
    };
    numbers.iter().flat_map(bytes).collect()
}

fn check_element(element: &Element, memory: Memory, failures: &mut Failures) {
    let scalar = element.scalar;
    let (atomics, domain) = match scalar {
        Float(_) => (FLOAT, Domain::Range(-100.0, 100.0)),
        _ => (INTEGER, Domain::All),
    };
    let mut rng = fastrand::Rng::with_seed(3);
    let [cells, operands] = [CELLS, INVOCATIONS].map(|count| {
        let number = |index: usize| match atomics[index / count].0 {
            "CompSwap" => Domain::Range(0.0, 3.0).random(scalar, &mut rng),
            _ => domain.random(scalar, &mut rng),
        };
        (0..count * atomics.len()).map(number).collect::<Vec<_>>()
    });
    let mut bound = Bindings::default();
    match (memory, element.image) {
        (Memory::Image, None) => return,
        (Memory::Image, Some([.., format])) => {
            bound.image(format, &[cells.len() as u32], &to_bytes(&cells), None)
        }
        _ => bound.buffer(&to_bytes(&cells)),
    };
    bound.buffer(&to_bytes(&operands));
    if memory == Memory::Address {
        bound.push_address(0);
    }
    let spirv = shader(element, memory, atomics);
    failures.on_each(&Device::every_subgroup_size(), |device| {
        let after = device.run(&spirv, 1, &bound)?;
        let (finals, olds) = (scalar.read_all(&after[0]), scalar.read_all(&after[1]));
        let faults = (0..cells.len()).filter_map(|cell| {
            let atomic = atomics[cell / CELLS];
            let contenders = (0..INVOCATIONS).filter(|i| i / 2 % CELLS == cell % CELLS);
            let steps: Vec<_> = contenders
                .map(|i| cell / CELLS * INVOCATIONS + i)
                .map(|i| (operands[i], olds[i]))
                .collect();
            let (from, to) = (cells[cell], finals[cell]);
            (!is_serial(from, &steps, to, atomic)).then(|| {
                format!("{} {scalar:?} went from {from:?} to {to:?} by {steps:?}", atomic.0)
            })
        });
        Ok(faults.take(1).collect())
    });
}

fn check(memory: Memory) {
    let mut failures = Failures::default();
    ELEMENTS.iter().for_each(|element| check_element(element, memory, &mut failures));
    failures.assert_none();
}

#[test]
fn on_buffers() {
    check(Memory::Buffer);
}

#[test]
fn through_addresses() {
    check(Memory::Address);
}

#[test]
fn on_workgroup_memory() {
    check(Memory::Workgroup);
}

#[test]
fn on_images() {
    check(Memory::Image);
}
