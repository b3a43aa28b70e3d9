//! Statistics, reflection and pass times, as tables or as JSON.

mod resources;
mod statistics;

use crate::failure::Failure;
use crate::flags::Flags;
use crate::job::Built;
use crate::plan::Job;
use llpc::Stage;
use serde_json::json;
use std::path::Path;
use std::time::Duration;

type Row = Vec<String>;

fn row<const N: usize>(cells: [&str; N]) -> Row {
    cells.map(String::from).to_vec()
}

/// One line of JSON for each stage of each output, or one for the failure.
pub fn json(job: &Job, flags: &Flags, result: &Result<Vec<Built>, Failure>) -> String {
    let input = job.input.path.to_string_lossy();
    let builds = match result {
        Ok(builds) => builds,
        Err(failure) => {
            return format!("{}\n", json!({ "input": input, "error": failure.to_string() }));
        }
    };
    let line = |file: Option<&Path>, built: Option<&Built>| {
        let mut object = json!({ "input": input, "output": file.map(Path::to_string_lossy) });
        built.into_iter().for_each(|built| add_fields(&mut object, flags, built));
        format!("{object}\n")
    };
    match builds.is_empty() {
        true => job.outputs.iter().map(|output| line(output.destination.file(), None)).collect(),
        false => builds.iter().map(|built| line(built.file.as_deref(), Some(built))).collect(),
    }
}

fn add_fields(object: &mut serde_json::Value, flags: &Flags, built: &Built) {
    let Built { gpu, input, compiled, analysis, .. } = built;
    object["input"] = json!(input.to_string_lossy());
    if let Some(interface) = &compiled.reflection.graphics {
        object["stage"] = json!(interface.stage.to_string());
    }
    if let Some(gpu) = gpu {
        object["gpu"] = json!(gpu.to_string());
    }
    if flags.shows_statistics() {
        object["statistics"] = json!(compiled.statistics);
        object["analysis"] = json!(analysis);
        object["remarks"] = json!(compiled.remarks);
    }
    if flags.shows_reflection() {
        object["reflection"] = json!(compiled.reflection);
    }
    if flags.time_passes {
        let pass =
            |(name, time): &(_, Duration)| json!({ "pass": name, "ms": milliseconds(*time) });
        object["timings"] = compiled.timings.iter().map(pass).collect();
    }
}

/// The tables that the flags ask for, under the input's name.
pub fn tables(flags: &Flags, builds: &[Built]) -> String {
    let of_stage = |stage| {
        let own: Vec<_> =
            builds.iter().filter(|it| it.compiled.reflection.stage() == stage).collect();
        stage_tables(flags, &own)
    };
    [Stage::Compute, Stage::Vertex, Stage::Fragment].map(of_stage).concat()
}

fn stage_tables(flags: &Flags, builds: &[&Built]) -> String {
    let Some(reflection) = builds.first().map(|built| &built.compiled.reflection) else {
        return String::new();
    };
    let mut parts = Vec::new();
    if flags.shows_statistics() {
        parts.push(table(&statistics::rows(builds)) + &remarks(builds));
    }
    if flags.shows_reflection() {
        parts.extend(reflection.graphics.iter().map(|it| table(&resources::interface(it))));
        parts.push(table(&resources::bindings(reflection)));
        if !reflection.specialization_constants.is_empty() {
            parts.push(table(&resources::constants(reflection)));
        }
    }
    if flags.time_passes {
        parts.extend(builds.iter().map(|built| table(&timings(&built.compiled.timings))));
    }
    if parts.is_empty() {
        return String::new();
    }
    let kind = match (reflection.stage(), reflection.workgroup_size) {
        (Stage::Compute, [x, y, z]) => format!("workgroup {x} x {y} x {z}"),
        (stage, _) => format!("{stage} shader"),
    };
    let (input, entry_point) = (builds[0].input.display(), reflection.entry_point.escape_debug());
    format!("{input}: {entry_point}, {kind}\n{}", parts.join("\n"))
}

fn remarks(builds: &[&Built]) -> String {
    let mut text = String::new();
    for Built { gpu, compiled, .. } in builds {
        let gpu = gpu.map(|gpu| format!("{gpu}: ")).unwrap_or_default();
        text.extend(compiled.remarks.iter().map(|remark| format!("  remark: {gpu}{remark}\n")));
    }
    text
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
    let escaped = |row: &Row| row.iter().map(|cell| cell.escape_debug().to_string()).collect();
    let rows: Vec<Row> = rows.iter().map(escaped).collect();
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
