//! Results as Markdown tables.

use crate::chart;
use crate::timing::geometric_mean;
use anyhow::Result;
use std::fmt;
use std::path::Path;

/// All that one command measured.
#[derive(Default)]
pub struct Report {
    pub comparisons: Vec<Comparison>,
    /// What could not be measured, or gave a wrong result.
    pub failures: Vec<String>,
}

/// A cost for each kernel and contender. The first contender is ours.
pub struct Comparison {
    /// The stem of its files.
    name: &'static str,
    pub title: String,
    contenders: Vec<String>,
    baseline: Baseline,
    rows: Vec<(String, Vec<Option<f64>>)>,
}

/// Whose cost is divided by ours.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    /// On each kernel, that of the peer that did best.
    BestPeer,
    FirstPeer,
    /// The table has no ratios and no chart.
    None,
}

impl Report {
    /// Notes the failures among the outcomes of `table`'s contenders, and gives the rest.
    pub fn accept<T>(
        &mut self,
        kernel: &str,
        table: &Comparison,
        outcomes: impl IntoIterator<Item = Result<T>>,
    ) -> Vec<Option<T>> {
        log::info!("{}: {kernel}", table.name);
        let accept = |(contender, outcome): (_, Result<T>)| {
            let note = |error| format!("{}, {kernel}, {contender}: {error:#}", table.name);
            outcome.map_err(|error| self.failures.push(note(error))).ok()
        };
        table.contenders.iter().zip(outcomes).map(accept).collect()
    }

    /// Writes `NAME.md` for each comparison, and `NAME.svg` for each that has ratios.
    pub fn save(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder)?;
        for comparison in &self.comparisons {
            let path = folder.join(comparison.name);
            std::fs::write(path.with_extension("md"), comparison.to_string())?;
            if comparison.baseline != Baseline::None {
                std::fs::write(path.with_extension("svg"), chart::draw(comparison))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.comparisons.iter().try_for_each(|comparison| writeln!(out, "{comparison}"))?;
        self.failures.iter().try_for_each(|failure| writeln!(out, "FAILED {failure}"))
    }
}

impl Comparison {
    pub fn new(
        name: &'static str,
        title: &str,
        contenders: impl IntoIterator<Item = String>,
        baseline: Baseline,
    ) -> Self {
        let contenders = contenders.into_iter().collect();
        Self { name, title: title.to_owned(), contenders, baseline, rows: Vec::new() }
    }

    /// Adds a row with the `cost` of each contender's measurement.
    pub fn add<T>(&mut self, kernel: String, measurements: &[Option<T>], cost: fn(&T) -> f64) {
        let cost = |index: usize| measurements.get(index)?.as_ref().map(cost);
        self.rows.push((kernel, (0..self.contenders.len()).map(cost).collect()));
    }

    /// What the ratios divide.
    pub fn ratio_label(&self) -> String {
        let peer = match (self.baseline, &self.contenders[1..]) {
            (Baseline::FirstPeer, [peer, ..]) | (_, [peer]) => peer,
            _ => "best peer",
        };
        format!("{peer} / {}", self.contenders[0])
    }

    /// The baseline's cost over ours for each kernel, and last their geometric mean.
    pub fn ratios(&self) -> Vec<(&str, Option<f64>)> {
        let ratio = |costs: &[Option<f64>]| {
            let peer = match self.baseline {
                Baseline::BestPeer => costs[1..].iter().flatten().copied().reduce(f64::min),
                _ => *costs.get(1)?,
            };
            Some(peer? / costs[0]?).filter(|ratio| ratio.is_finite())
        };
        let mut ratios: Vec<_> =
            self.rows.iter().map(|(k, costs)| (&k[..], ratio(costs))).collect();
        ratios.push(("geometric mean", geometric_mean(ratios.iter().map(|&(_, ratio)| ratio))));
        ratios
    }
}

/// Three significant digits, or all that stand before the point.
pub fn figure(value: Option<f64>) -> String {
    let Some(value) = value else { return "-".to_owned() };
    let decimals = if value == 0.0 { 0.0 } else { (2.0 - value.log10().floor()).clamp(0.0, 4.0) };
    format!("{value:.*}", decimals as usize)
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_ratios = self.baseline != Baseline::None;
        let mut row = |first: &str, cells: Vec<String>, ratio: String| {
            let cells =
                [first.to_owned()].into_iter().chain(cells).chain(has_ratios.then_some(ratio));
            let cells: Vec<_> = cells.map(|cell| cell.replace('|', "\\|")).collect();
            writeln!(out, "| {} |", cells.join(" | "))
        };
        let columns = self.contenders.len();
        row(&self.title, self.contenders.clone(), self.ratio_label())?;
        row("---", vec!["--:".to_owned(); columns], "--:".to_owned())?;
        let mean = |column: usize| geometric_mean(self.rows.iter().map(|(_, costs)| costs[column]));
        let means = has_ratios.then(|| (0..columns).map(mean).collect());
        let costs = self.rows.iter().map(|(_, costs)| costs).chain(&means);
        for (costs, (kernel, ratio)) in costs.zip(self.ratios()) {
            row(kernel, costs.iter().copied().map(figure).collect(), figure(ratio))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comparison(ours: Option<f64>) -> Comparison {
        let names = ["ours", "a|b", "<c>"].map(String::from);
        let mut table = Comparison::new("time", "ms", names, Baseline::BestPeer);
        table.add("one".into(), &[Some(1.0), Some(2.0), Some(300.0)], |&cost| cost);
        table.add("<two>".into(), &[ours, None, Some(4.0)], |&cost| cost);
        table
    }

    #[test]
    fn compares_with_the_best_peer_on_each_kernel() {
        let expected = "\
            | ms | ours | a\\|b | <c> | best peer / ours |\n\
            | --- | --: | --: | --: | --: |\n\
            | one | 1.00 | 2.00 | 300 | 2.00 |\n\
            | <two> | 0.500 | - | 4.00 | 8.00 |\n\
            | geometric mean | 0.707 | - | 34.6 | 4.00 |\n";
        assert_eq!(comparison(Some(0.5)).to_string(), expected);
    }

    #[test]
    fn a_failure_of_ours_leaves_no_mean() {
        assert_eq!(comparison(None).ratios().last(), Some(&("geometric mean", None)));
    }

    #[test]
    fn names_stay_text_in_a_chart() {
        assert!(chart::draw(&comparison(Some(0.5))).contains(">&lt;two&gt;</text>"));
    }
}
