//! Runs the code of another compiler, Mesa's ACO, which uses other instructions than LLVM does.

use amd_emulator::{Gpu, Heap, Kernel, Memory, Setup, descriptor};

const INVOCATIONS: usize = 128;

/// The encodings that end each line of ACO's listing.
fn machine_code(listing: &str) -> Vec<u8> {
    let encodings = listing.lines().filter_map(|line| Some(line.split_once(" ; ")?.1));
    let dwords = encodings.flat_map(str::split_whitespace);
    dwords.flat_map(|dword| u32::from_str_radix(dword, 16).unwrap().to_le_bytes()).collect()
}

fn collatz_steps(start: u32) -> u32 {
    let next = |&n: &u32| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    std::iter::successors(Some(start), next).count() as u32 - 1
}

/// What `collatz.comp` leaves in its buffer.
fn expected(inputs: &[u32], wave_size: usize) -> Vec<u32> {
    let steps: Vec<_> = inputs.iter().copied().map(collatz_steps).collect();
    let value = |i: usize| {
        let scan: u32 = (i - i % wave_size..=i).map(|lane| steps[INVOCATIONS - 1 - lane]).sum();
        scan / (i as u32 + 1) + steps[i]
    };
    (0..INVOCATIONS).map(value).chain([steps.iter().sum()]).collect()
}

#[test]
fn a_divergent_loop_a_scan_and_a_barrier() {
    let inputs: Vec<u32> = (0..INVOCATIONS as u32).map(|index| index * 37 % 1000).collect();
    let listings = [
        ("gfx1030", 32, include_str!("aco/gfx1030-wave32.s")),
        ("gfx1030", 64, include_str!("aco/gfx1030-wave64.s")),
        ("gfx1100", 32, include_str!("aco/gfx1100-wave32.s")),
        ("gfx1100", 64, include_str!("aco/gfx1100-wave64.s")),
        ("gfx1201", 32, include_str!("aco/gfx1201-wave32.s")),
        ("gfx1201", 64, include_str!("aco/gfx1201-wave64.s")),
    ];
    for (gpu, wave_size, listing) in listings {
        let gpu: Gpu = gpu.parse().unwrap();
        let (mut memory, code) = (Memory::default(), machine_code(listing));
        let bytes: Vec<_> =
            inputs.iter().chain(&[0]).flat_map(|value| value.to_le_bytes()).collect();
        let (size, length) = (bytes.len(), code.len() as u64);
        let (data, start) =
            (memory.allocate(Heap::Data, bytes), memory.allocate(Heap::Tables, code));
        let set = memory.allocate_table(&descriptor::buffer(gpu.generation(), data, size as u32));
        let setup = Setup {
            gpu,
            wave_size,
            workgroup_size: [INVOCATIONS as u32, 1, 1],
            workgroup_ids: [false; 3],
            group_info: false,
            local_ids: 1,
            vgprs: 256,
            lds_bytes: 512,
            scratch_bytes: None,
            float_mode: 0xc0,
            instruction_limit: 100_000,
        };
        let mut kernel = Kernel::new(start..start + length, setup.clone()).unwrap();
        kernel.dispatch(&mut memory, &[0, 0, set as u32], [1; 3]).unwrap();
        assert_eq!(
            crate::assembly::dwords(&mut memory, data, INVOCATIONS + 1),
            expected(&inputs, wave_size)
        );

        let mut impatient =
            Kernel::new(start..start + length, Setup { instruction_limit: 10, ..setup }).unwrap();
        let error = impatient.dispatch(&mut memory, &[0, 0, set as u32], [1; 3]).unwrap_err();
        assert_eq!(error.to_string(), "a workgroup was still running after 10 instructions");
    }
}
