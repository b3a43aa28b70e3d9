//! The driver's profile as a table.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

const MOST_ROWS: usize = 25;

#[derive(Default)]
struct Pipeline<'a> {
    size: &'a str,
    dispatches: u64,
    /// Nanoseconds, as is the next.
    running: u64,
    compiling: u64,
    remarks: BTreeSet<&'a str>,
}

fn read(profile: &str) -> Vec<(&str, Pipeline<'_>)> {
    let mut pipelines = BTreeMap::<_, Pipeline<'_>>::new();
    for line in profile.lines() {
        let [id, word, value] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
        let (pipeline, time) = (pipelines.entry(id).or_default(), value.parse().unwrap_or(0));
        match word {
            "size" => pipeline.size = value,
            "remark" => _ = pipeline.remarks.insert(value),
            "compiled" => pipeline.compiling += time,
            _ => {
                (pipeline.dispatches, pipeline.running) =
                    (pipeline.dispatches + 1, pipeline.running + time)
            }
        }
    }
    let mut pipelines: Vec<_> = pipelines.into_iter().collect();
    pipelines.sort_by_key(|(_, pipeline)| Reverse((pipeline.running, pipeline.compiling)));
    pipelines
}

/// The slowest pipelines first, and the totals of all.
pub fn table(profile: &str) -> String {
    let pipelines = read(profile);
    if pipelines.is_empty() {
        return "The program created no pipeline on our driver.\n".into();
    }
    let mut total = Pipeline::default();
    for (_, pipeline) in &pipelines {
        total.dispatches += pipeline.dispatches;
        total.running += pipeline.running;
        total.compiling += pipeline.compiling;
    }
    let all = format!("all {}", pipelines.len());
    let rows = pipelines.iter().take(MOST_ROWS).map(|(id, pipeline)| (*id, pipeline));
    let mut text =
        String::from("pipeline  workgroup  dispatches   total ms  share    each us  compile ms\n");
    for (id, Pipeline { size, dispatches, running, compiling, remarks }) in
        rows.chain([(&*all, &total)])
    {
        let share = 100.0 * *running as f64 / total.running.max(1) as f64;
        let each = *running as f64 / 1e3 / (*dispatches).max(1) as f64;
        let [running, compiling] = [running, compiling].map(|&time| time as f64 / 1e6);
        _ = writeln!(
            text,
            "{id:8} {size:>10} {dispatches:11} {running:10.2} {share:5.1}% {each:10.1} {compiling:11.1}"
        );
        text.extend(remarks.iter().map(|remark| format!("  {remark}\n")));
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_slowest_pipeline_comes_first_with_its_remarks() {
        let profile = "a\tsize\t1x1x1\na\tran\t1000000\nb\tsize\t8x8x1\nb\tcompiled\t2500000\n\
            b\tremark\tslow\nb\tran\t1000000\nb\tran\t2000000\ncut sho";
        let table = super::table(profile);
        let rows: Vec<Vec<_>> =
            table.lines().map(|line| line.split_whitespace().collect()).collect();
        assert_eq!(rows[1], ["b", "8x8x1", "2", "3.00", "75.0%", "1500.0", "2.5"]);
        assert_eq!(rows[2], ["slow"]);
        assert_eq!(rows[4], ["all", "2", "3", "4.00", "100.0%", "1333.3", "2.5"]);
    }
}
