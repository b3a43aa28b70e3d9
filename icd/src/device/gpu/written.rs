//! The memory that the launches of a chain write. A later one may read all the rest at once.

use std::ops::Range;

pub const ANYWHERE: Range<u64> = 0..u64::MAX;

/// Its ranges are in order and lie apart.
#[derive(Default)]
pub struct Written(Vec<Range<u64>>);

impl Written {
    pub fn add(&mut self, mut new: Range<u64>) {
        if new.is_empty() {
            return;
        }
        let met = self.met_by(&new);
        for old in &self.0[met.clone()] {
            new = new.start.min(old.start)..new.end.max(old.end);
        }
        match &mut self.0[met.clone()] {
            [only] => *only = new,
            _ => drop(self.0.splice(met, [new])),
        }
    }

    pub fn overlaps(&self, addresses: &Range<u64>) -> bool {
        !self.met_by(addresses).is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The places of the ranges that overlap `addresses`, or else the place between them for it.
    fn met_by(&self, addresses: &Range<u64>) -> Range<usize> {
        let first = self.0.partition_point(|old| old.end <= addresses.start);
        first..first + self.0[first..].iter().take_while(|old| old.start < addresses.end).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_overlaps_if_it_has_a_byte_that_was_written() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut range = || {
            let start = random.u64(..200);
            start..start + random.u64(1..20)
        };
        for _ in 0..200 {
            let (mut written, mut bytes) = (Written::default(), Vec::new());
            for _ in 0..20 {
                let (new, asked) = (range(), range());
                written.add(new.clone());
                bytes.extend(new);
                assert_eq!(written.overlaps(&asked), bytes.iter().any(|it| asked.contains(it)));
            }
        }
    }
}
