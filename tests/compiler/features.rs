//! `docs/features.md` against what the targets do.

use crate::mutation::modules::compile;
use crate::support::{shaders_in, table_rows, targets};
use llpc::{ComputePipeline, Error, Target, amdgpu};
use std::collections::{BTreeMap, BTreeSet};

/// For each capability, whether each target has it.
type Table = BTreeMap<String, [bool; 4]>;

fn documented() -> Table {
    let rows = table_rows("docs/features.md").into_iter().filter(|row| row.len() == 6).skip(1);
    let entries = rows.flat_map(|row| {
        let support = [2, 3, 4, 5].map(|column| row[column] == "yes");
        row[1]
            .split(", ")
            .map(|name| (name.trim_matches('`').to_owned(), support))
            .collect::<Vec<_>>()
    });
    entries.collect()
}

/// The capabilities at the start of a module.
fn declared(spirv: &[u8]) -> Vec<String> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(spirv);
    let declarations =
        words[5..].chunks(2).take_while(|pair| pair[0] & 0xffff == spirv::Op::Capability as u32);
    declarations
        .map(|pair| format!("{:?}", spirv::Capability::from_u32(pair[1]).unwrap()))
        .collect()
}

#[test]
fn the_table_says_what_each_target_compiles() {
    let mut found = Table::new();
    for (name, spirv) in shaders_in("shaders/features") {
        let gpu = "gfx1100".parse().unwrap();
        let newer = (0, Target::Amdgpu(amdgpu::Settings { gpu, ..Default::default() }));
        for (column, target) in targets().into_iter().enumerate().chain([newer]) {
            let compiles = match compile(ComputePipeline::new(&spirv, target.clone())) {
                Ok(_) => true,
                Err(Error::Unsupported { .. }) => false,
                Err(error) => panic!("{name} for {target:?}: {error}"),
            };
            declared(&spirv)
                .into_iter()
                .for_each(|name| found.entry(name).or_default()[column] |= compiles);
        }
    }
    let documented = documented();
    let names: BTreeSet<_> = found.keys().chain(documented.keys()).collect();
    let differs = |name: &&String| found.get(*name) != documented.get(*name);
    let wrong: Vec<_> =
        names.into_iter().filter(differs).map(|name| (name, found.get(name))).collect();
    assert!(wrong.is_empty(), "the table is wrong for {wrong:?}");
}

#[test]
fn the_listed_capabilities_are_those_of_the_table() {
    let mut table = documented();
    table.retain(|_, support| support.contains(&true));
    let listed: BTreeSet<_> = llpc::capabilities().collect();
    assert_eq!(listed, table.keys().map(String::as_str).collect());
}
