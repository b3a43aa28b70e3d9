//! Statistics, reflection and pass times, as tables or as JSON.

use crate::failure::Failure;
use crate::flags::Flags;
use crate::plan::Job;
use llpc::{BlockLayout, Compiled, Reflection};
use serde_json::json;
use std::time::Duration;

type Row = Vec<String>;

/// One line of JSON. With neither `-stats` nor `-reflect`, it has both.
pub fn json(job: &Job, flags: &Flags, result: &Result<Option<Compiled>, Failure>) -> String {
    let mut object = json!({ "input": job.input.path.to_string_lossy() });
    match result {
        Err(failure) => object["error"] = json!(failure.to_string()),
        Ok(_) => object["output"] = json!(job.output.file().map(|path| path.to_string_lossy())),
    }
    if let Ok(Some(compiled)) = result {
        if flags.stats || !flags.reflect {
            object["statistics"] = json!(compiled.statistics);
            object["remarks"] = json!(compiled.remarks);
        }
        if flags.reflect || !flags.stats {
            object["reflection"] = json!(compiled.reflection);
        }
        if flags.time_passes {
            let pass =
                |(name, time): &(_, Duration)| json!({ "pass": name, "ms": milliseconds(*time) });
            object["timings"] = compiled.timings.iter().map(pass).collect();
        }
    }
    format!("{object}\n")
}

/// The tables that the flags ask for, under the input's name.
pub fn tables(job: &Job, flags: &Flags, compiled: &Compiled) -> String {
    let mut parts = Vec::new();
    if flags.stats {
        let remarks = compiled.remarks.iter().map(|remark| format!("  remark: {remark}\n"));
        parts.push(table(&statistics(compiled)) + &remarks.collect::<String>());
    }
    if flags.reflect {
        parts.push(table(&resources(&compiled.reflection)));
    }
    if flags.time_passes {
        parts.push(table(&timings(&compiled.timings)));
    }
    if parts.is_empty() {
        return String::new();
    }
    let Reflection { entry_point, workgroup_size: [x, y, z], .. } = &compiled.reflection;
    let input = job.input.path.display();
    format!(
        "{input}: {}, workgroup {x} x {y} x {z}\n{}",
        entry_point.escape_debug(),
        parts.join("\n")
    )
}

fn statistics(compiled: &Compiled) -> Vec<Row> {
    let statistics = &compiled.statistics;
    let figures = [
        ("code bytes", Some(statistics.code_bytes)),
        ("subgroup size", Some(statistics.subgroup_size)),
        ("scalar registers", statistics.scalar_registers),
        ("vector registers", statistics.vector_registers),
        ("workgroup (LDS) bytes", Some(statistics.workgroup_bytes)),
        ("private (scratch) bytes", Some(statistics.private_bytes)),
        ("occupancy (waves)", statistics.occupancy),
    ];
    let row = |(name, figure): (&str, Option<u32>)| Some(vec![name.into(), figure?.to_string()]);
    figures.into_iter().filter_map(row).collect()
}

fn resources(reflection: &Reflection) -> Vec<Row> {
    let header = ["set", "binding", "kind", "count", "name", "offset", "bytes"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for resource in &reflection.resources {
        rows.push(vec![
            resource.set.to_string(),
            resource.binding.to_string(),
            format!("{:?}", resource.kind),
            resource.count.map_or("any".into(), |count| count.to_string()),
            resource.name.escape_debug().to_string(),
        ]);
        resource.block.iter().for_each(|block| add_block(&mut rows, block));
    }
    if let Some(block) = &reflection.push_constants {
        rows.push(["-", "-", "PushConstants", "1", ""].map(String::from).to_vec());
        add_block(&mut rows, block);
    }
    rows
}

/// Completes the last row with the block's size, and adds a row for each member.
fn add_block(rows: &mut Vec<Row>, block: &BlockLayout) {
    if let Some(row) = rows.last_mut() {
        row.extend([String::new(), block.size.to_string()]);
    }
    for (index, member) in block.members.iter().enumerate() {
        let name = match member.name.as_str() {
            "" => format!(".{index}"),
            name => format!(".{}", name.escape_debug()),
        };
        let mut row = vec![String::new(); 4];
        row.extend([name, member.offset.to_string(), member.size.to_string()]);
        rows.push(row);
    }
}

fn timings(passes: &[(&'static str, Duration)]) -> Vec<Row> {
    let total = ("total", passes.iter().map(|(_, time)| time).sum());
    let row = |(name, time): &(&str, _)| {
        vec![name.to_string(), format!("{:8.3} ms", milliseconds(*time))]
    };
    passes.iter().chain([&total]).map(row).collect()
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn table(rows: &[Row]) -> String {
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| cell.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Row| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}"));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
