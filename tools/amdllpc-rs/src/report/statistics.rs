//! What the code costs, as a table with a column for each GPU.

use super::Row;
use crate::isa::{Analysis, Class};
use crate::job::Built;
use llpc::{OccupancyLimit, Statistics};

pub fn rows(builds: &[&Built]) -> Vec<Row> {
    let columns: Vec<_> = builds.iter().copied().map(column).collect();
    let row = |(index, (name, _)): (usize, &(String, _))| {
        let cells = columns.iter().map(|column| column[index].1.clone());
        std::iter::once(Some(name.clone())).chain(cells).collect::<Option<Row>>()
    };
    columns.iter().take(1).flatten().enumerate().filter_map(row).collect()
}

/// Each figure by name. `None` is one that the target does not know.
fn column(built: &Built) -> Vec<(String, Option<String>)> {
    let (statistics, analysis) = (&built.compiled.statistics, built.analysis.as_ref());
    let number = |figure: u32| Some(figure.to_string());
    let analysed = |figure: fn(&Analysis) -> u32| analysis.map(figure).and_then(number);
    let figures = [
        ("GPU", built.gpu.map(|gpu| gpu.to_string())),
        ("code bytes", number(statistics.code_bytes)),
        ("subgroup size", number(statistics.subgroup_size)),
        ("scalar registers", statistics.scalar_registers.and_then(number)),
        ("  most live", analysed(|it| it.most_live_scalar_registers)),
        ("  spills", analysed(|it| it.scalar_spills)),
        ("vector registers", statistics.vector_registers.and_then(number)),
        ("  most live", analysed(|it| it.most_live_vector_registers)),
        ("  spills", analysed(|it| it.vector_spills)),
        ("  reloads", analysed(|it| it.vector_reloads)),
        ("workgroup (LDS) bytes", number(statistics.workgroup_bytes)),
        ("private (scratch) bytes", number(statistics.private_bytes)),
        ("occupancy (waves)", statistics.occupancy.and_then(number)),
        ("  limited by", occupancy_limit(statistics)),
        ("instructions", analysed(|it| it.instructions)),
    ];
    let mix = Class::all().into_iter().map(|(class, name)| {
        (format!("  {name}"), analysis.and_then(|analysis| number(*analysis.mix.get(&class)?)))
    });
    figures.into_iter().map(|(name, figure)| (name.to_owned(), figure)).chain(mix).collect()
}

fn occupancy_limit(statistics: &Statistics) -> Option<String> {
    Some(match statistics.occupancy_limit? {
        OccupancyLimit::WaveSlots => "wave slots".to_owned(),
        OccupancyLimit::VectorRegisters { goal } => format!("VGPRs over {goal}"),
        OccupancyLimit::ScalarRegisters { goal } => format!("SGPRs over {goal}"),
        OccupancyLimit::WorkgroupMemory { goal } => format!("LDS over {goal}"),
    })
}
