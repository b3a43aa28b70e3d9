//! Chains of forward-declared pointers, followed through real buffer addresses.

use crate::harness::{Buffer, Gpu};

/// A buffer of 64-bit cells, which hold numbers or the addresses of cells.
struct Heap(Buffer);

impl Heap {
    fn new(gpu: &Gpu) -> Self {
        Self(gpu.buffer(&[0; 256]))
    }

    fn at(&self, cell: u64) -> u64 {
        self.0.address + 8 * cell
    }

    fn write(&self, cells: &[u64]) {
        self.0.write(bytemuck::cast_slice(cells));
    }

    fn read(&self) -> Vec<u64> {
        bytemuck::pod_collect_to_vec(&self.0.read())
    }
}

fn run(gpu: &Gpu, case: &str, push: &[u64]) {
    let path = format!("{}/../shaders/cases/core/{case}.spvasm", env!("CARGO_MANIFEST_DIR"));
    let spirv = llpc_source::load(std::path::Path::new(&path), &Default::default()).unwrap().spirv;
    let program = gpu.program(&spirv, &[]);
    gpu.dispatch(&program, gpu.set(&program, &[]), bytemuck::cast_slice(push), 1);
}

#[test]
fn a_list_across_buffers_is_reversed_and_summed() {
    let gpu = Gpu::new();
    let (near, far) = (Heap::new(&gpu), Heap::new(&gpu));
    near.write(&[far.at(0), 1, 0, 100]);
    far.write(&[near.at(2), 10]);
    run(&gpu, "forward_pointer_linked_list", &[near.at(0)]);
    assert_eq!(near.read()[..4], [0, 1, far.at(0), 111]);
    assert_eq!(far.read()[..2], [near.at(0), 11]);
}

#[test]
fn null_pointers_that_are_never_reached_are_never_read() {
    let gpu = Gpu::new();
    run(&gpu, "forward_pointer_linked_list", &[0]);
    run(&gpu, "forward_pointer_deep_chain", &[0, 0, 0]);
    assert_eq!(unsafe { gpu.device_wait_idle() }, Ok(()));
}

#[test]
fn five_levels_lead_to_one_word() {
    let gpu = Gpu::new();
    let heap = Heap::new(&gpu);
    heap.write(&[heap.at(1), 0, heap.at(3), 0, 0, heap.at(6), 0, heap.at(8), 30]);
    run(&gpu, "forward_pointer_deep_chain", &[0, heap.at(0), 5]);
    assert_eq!(heap.read()[8], 35);
}

#[test]
fn lanes_take_different_paths_through_mutually_recursive_types() {
    // An owner is a count, another owner and four parts. A part is an owner and a number.
    const OWNERS: u64 = 5;
    let (up, across) =
        (|owner| (owner + 1) % OWNERS, |owner, part| (2 * owner + part + 1) % OWNERS);
    let gpu = Gpu::new();
    let (owners, parts) = (Heap::new(&gpu), Heap::new(&gpu));
    let links = |owner| (0..4).map(move |part| (owner, part));
    let owner = |index| {
        let to_parts = links(index).map(|(owner, part)| parts.at(2 * (4 * owner + part)));
        [0, owners.at(6 * up(index))].into_iter().chain(to_parts)
    };
    owners.write(&(0..OWNERS).flat_map(owner).collect::<Vec<_>>());
    // The shader steps from a part to the one after it.
    let siblings = (0..OWNERS)
        .flat_map(links)
        .flat_map(|(owner, part)| [owners.at(6 * across(owner, part)), 0]);
    parts.write(&[0, 0].into_iter().chain(siblings).collect::<Vec<_>>());

    run(&gpu, "forward_pointer_mutual_recursion", &[owners.at(0), 3]);
    let hop =
        |owner, step: u64| if step.is_multiple_of(2) { across(owner, step % 4) } else { up(owner) };
    let visits =
        |owner| (0..3).filter(|&lane| hop(hop(0, lane), lane >> 1) == owner).count() as u64;
    assert!(owners.read().into_iter().step_by(6).take(OWNERS as usize).eq((0..OWNERS).map(visits)));
}

#[test]
fn a_graph_from_slang_gets_its_costs() {
    let gpu = Gpu::new();
    let (vertices, edges, weights) = (Heap::new(&gpu), Heap::new(&gpu), Heap::new(&gpu));
    vertices.write(&[edges.at(0), 2, 0, 0, edges.at(4), 1]);
    edges.write(&[
        vertices.at(4),
        weights.at(0),
        vertices.at(0),
        weights.at(1),
        vertices.at(0),
        weights.at(0),
    ]);
    weights.write(&[weights.at(2), weights.at(3), 7, 100]);
    run(&gpu, "slang_pointer_graph", &[0, vertices.at(0), 3]);
    assert_eq!([1, 3, 5].map(|cell| vertices.read()[cell] >> 32), [207, 0, 14]);
}
