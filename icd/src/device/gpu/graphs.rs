//! Launches a chain that has come before as a graph.
//!
//! Programs record nearly the same commands for each token or frame. A chain is taken for an earlier
//! one if it has the same kernels and few links differ, and only those links are changed.

use super::chain::Chain;
use super::runtime::{Graph, Stream};
use crate::error::Result;
use std::collections::VecDeque;

/// A shorter chain is as quick link by link.
const FEWEST_LINKS: usize = 3;

/// The chains that are remembered, and the links in all of them.
const MOST_CHAINS: usize = 256;
const MOST_LINKS: usize = 1 << 16;

/// One in so many links may differ. With more, it is another part of the program, such as the next
/// layers of a network, and the two would change one graph back and forth.
const LINKS_PER_CHANGE: usize = 3;

/// The branches of a graph that run side by side. A barrier costs their square in edges.
const LANES: usize = 4;

/// A stream has one lane.
pub fn launch_in_a_row(chain: &mut Chain, stream: &mut dyn Stream) -> Result {
    chain.arrange(1);
    stream.launch(chain)
}

/// The latest comes last.
#[derive(Default)]
pub struct Graphs(VecDeque<Known>);

struct Known {
    /// `None` until the chain comes a second time.
    graph: Option<Box<dyn Graph>>,
    chain: Chain,
}

impl Graphs {
    pub fn launch(&mut self, chain: &mut Chain, stream: &mut dyn Stream) -> Result {
        if chain.links.len() < FEWEST_LINKS {
            return launch_in_a_row(chain, stream);
        }
        chain.arrange(LANES);
        let Some(mut known) = self.take_nearest(chain) else {
            log::trace!("a new chain of {} launches", chain.links.len());
            self.remember(Known { graph: None, chain: chain.clone() });
            return launch_in_a_row(chain, stream);
        };
        let changes: Vec<_> = chain.changes_from(&known.chain).collect();
        log::trace!("a graph of {} launches, {} changed", chain.links.len(), changes.len());
        let graph = match &mut known.graph {
            Some(graph) => {
                for (&index, link) in changes.iter().map(|index| (index, &chain.links[*index])) {
                    graph.change(index, link, chain.parameter(link))?;
                }
                graph
            }
            none => none.insert(stream.prepare(chain)?),
        };
        stream.launch_graph(&**graph)?;
        if !changes.is_empty() {
            known.chain.clone_from(chain);
        }
        self.0.push_back(known);
        Ok(())
    }

    fn take_nearest(&mut self, chain: &Chain) -> Option<Known> {
        let mut nearest = None;
        let mut most_changes = chain.links.len() / LINKS_PER_CHANGE;
        for (index, known) in self.0.iter().enumerate().rev() {
            if known.chain.links.len() != chain.links.len() || !known.chain.has_form_of(chain) {
                continue;
            }
            match chain.changes_from(&known.chain).take(most_changes + 1).count() {
                0 => return self.0.remove(index),
                changes if changes <= most_changes => {
                    (nearest, most_changes) = (Some(index), changes - 1);
                }
                _ => {}
            }
        }
        self.0.remove(nearest?)
    }

    fn remember(&mut self, known: Known) {
        self.0.push_back(known);
        let mut links: usize = self.0.iter().map(|it| it.chain.links.len()).sum();
        while self.0.len() > MOST_CHAINS || links > MOST_LINKS {
            links -= self.0.pop_front().map_or(0, |oldest| oldest.chain.links.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::gpu::chain::Link;
    use crate::device::gpu::chain::tests::{Idle, link};
    use crate::device::gpu::runtime::{Kernel, Mark};
    use crate::device::own;
    use crate::memory::{DeviceAddress, Span};
    use std::sync::Arc;

    /// Holds one byte of parameter for each link.
    struct Copy(Vec<u8>);

    impl Graph for Copy {
        fn change(&mut self, index: usize, _: &Link, parameter: &[u8]) -> Result {
            self.0[index] = parameter[0];
            Ok(())
        }
    }

    #[derive(Default)]
    struct Log {
        /// The parameters of each launch, and whether it was a graph's.
        launches: Vec<(Vec<u8>, bool)>,
        graphs: usize,
    }

    impl Stream for Log {
        fn launch(&mut self, chain: &Chain) -> Result {
            self.launches.push((chain.parameters.clone(), false));
            Ok(())
        }

        fn prepare(&mut self, chain: &Chain) -> Result<Box<dyn Graph>> {
            self.graphs += 1;
            Ok(Box::new(Copy(chain.parameters.clone())))
        }

        fn launch_graph(&mut self, graph: &dyn Graph) -> Result {
            self.launches.push((own::<Copy>(graph).0.clone(), true));
            Ok(())
        }

        fn write(&mut self, _: DeviceAddress, _: &[u8]) -> Result {
            unreachable!()
        }

        fn read(&mut self, _: Span) -> Result<Vec<u8>> {
            unreachable!()
        }

        fn mark(&mut self) -> Result<Box<dyn Mark>> {
            unreachable!()
        }
    }

    /// Launches a chain for each text, with a link for each byte, and checks what ran.
    fn launch_all(kernels: &[Arc<dyn Kernel>], chains: &[&str]) -> (Vec<bool>, usize) {
        let (mut graphs, mut log) = (Graphs::default(), Log::default());
        for (text, kernel) in chains.iter().zip(kernels.iter().cycle()) {
            let links = (0..text.len()).map(|at| link(kernel, at..at + 1)).collect();
            let mut chain = Chain { links, parameters: text.as_bytes().into(), multiprocessors: 0 };
            graphs.launch(&mut chain, &mut log).unwrap();
        }
        let (parameters, are_graphs): (Vec<_>, _) = log.launches.into_iter().unzip();
        assert!(parameters.iter().eq(chains.iter().map(|text| text.as_bytes())));
        (are_graphs, log.graphs)
    }

    #[test]
    fn a_chain_that_comes_again_with_few_changes_is_one_graph() {
        let ran = launch_all(&[Arc::new(Idle)], &["abcdef", "abcdeg", "xbcdeh", "abcdef"]);
        assert_eq!(ran, (vec![false, true, true, true], 1));
    }

    #[test]
    fn chains_that_take_turns_each_get_a_graph() {
        let ran = launch_all(&[Arc::new(Idle)], &["abc", "xyz"].repeat(3));
        assert_eq!(ran, (vec![false, false, true, true, true, true], 2));
    }

    #[test]
    fn other_kernels_make_another_chain() {
        assert_eq!(launch_all(&[Arc::new(Idle), Arc::new(Idle)], &["abc"; 2]), (vec![false; 2], 0));
    }
}
