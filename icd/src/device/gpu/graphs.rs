//! Launches a chain that has come before as a graph.
//!
//! Programs record nearly the same commands for each token or frame. A chain is taken for an earlier
//! one if it has the same kernels and few links differ, and only those links are changed. A
//! graph also takes specialized kernels as they become ready, which is much quicker than a new one.

use super::chain::{Chain, Link};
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
        // The same kernels come first, or a chain would take the graph of one that is never specialized.
        let known = self.take_nearest(chain, Link::has_kernel_of).or_else(|| {
            self.take_nearest(chain, |new, old| new.has_kernel_of(old) || new.succeeds(old))
        });
        let Some(mut known) = known else {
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

    fn take_nearest(
        &mut self,
        chain: &Chain,
        fits: impl Fn(&Link, &Link) -> bool,
    ) -> Option<Known> {
        let mut nearest = None;
        let mut most_changes = chain.links.len() / LINKS_PER_CHANGE;
        for (index, known) in self.0.iter().enumerate().rev() {
            if !chain.has_form_of(&known.chain, &fits) {
                continue;
            }
            // A link gets its specialized kernel only once, so that alone does not count.
            let recurs = |&at: &usize| {
                let (new, old) = (&chain.links[at], &known.chain.links[at]);
                new.has_kernel_of(old) || chain.parameter(new) != known.chain.parameter(old)
            };
            match chain.changes_from(&known.chain).filter(recurs).take(most_changes + 1).count() {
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
    use crate::device::gpu::chain::Origin;
    use crate::device::gpu::chain::tests::{Idle, link};
    use crate::device::gpu::runtime::{Kernel, Mark};
    use crate::device::own;
    use crate::memory::{DeviceAddress, Span};
    use std::sync::Arc;

    /// The kernel of each link, and its one byte of parameter.
    type Nodes = Vec<(usize, u8)>;

    fn node(link: &Link, parameter: &[u8]) -> (usize, u8) {
        (Arc::as_ptr(&link.kernel).addr(), parameter[0])
    }

    fn nodes(chain: &Chain) -> Nodes {
        chain.links.iter().map(|link| node(link, chain.parameter(link))).collect()
    }

    struct Copy(Nodes);

    impl Graph for Copy {
        fn change(&mut self, index: usize, link: &Link, parameter: &[u8]) -> Result {
            self.0[index] = node(link, parameter);
            Ok(())
        }
    }

    #[derive(Default)]
    struct Log {
        /// What each launch ran, and whether it was a graph's.
        launches: Vec<(Nodes, bool)>,
        graphs: usize,
    }

    impl Stream for Log {
        fn launch(&mut self, chain: &Chain) -> Result {
            self.launches.push((nodes(chain), false));
            Ok(())
        }

        fn prepare(&mut self, chain: &Chain) -> Result<Box<dyn Graph>> {
            self.graphs += 1;
            Ok(Box::new(Copy(nodes(chain))))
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
    fn launch_all(kernels: &[&(Arc<dyn Kernel>, Origin)], chains: &[&str]) -> (Vec<bool>, usize) {
        let (mut graphs, mut log) = (Graphs::default(), Log::default());
        for (text, (kernel, origin)) in chains.iter().zip(kernels.iter().cycle()) {
            let links =
                (0..text.len()).map(|at| Link { origin: *origin, ..link(kernel, at..at + 1) });
            let (links, parameters) = (links.collect(), text.as_bytes().into());
            let mut chain = Chain { links, parameters, multiprocessors: 0 };
            graphs.launch(&mut chain, &mut log).unwrap();
            assert_eq!(log.launches.last().unwrap().0, nodes(&chain));
        }
        (log.launches.into_iter().map(|(_, is_graph)| is_graph).collect(), log.graphs)
    }

    /// A pipeline's general kernel, and two specialized ones.
    fn pipeline() -> [(Arc<dyn Kernel>, Origin); 3] {
        let kernels = [(); 3].map(|()| Arc::new(Idle) as Arc<dyn Kernel>);
        [0, 1, 2].map(|at| (kernels[at].clone(), Origin::new(&kernels[0], at > 0)))
    }

    #[test]
    fn a_chain_that_comes_again_with_few_changes_is_one_graph() {
        let ran = launch_all(&[&pipeline()[0]], &["abcdef", "abcdeg", "xbcdeh", "abcdef"]);
        assert_eq!(ran, (vec![false, true, true, true], 1));
    }

    #[test]
    fn chains_that_take_turns_each_get_a_graph() {
        let ran = launch_all(&[&pipeline()[0]], &["abc", "xyz"].repeat(3));
        assert_eq!(ran, (vec![false, false, true, true, true, true], 2));
    }

    #[test]
    fn other_kernels_make_another_chain() {
        let ([general, one, other], foreign) = (&pipeline(), &pipeline());
        for kernels in
            [[general, &foreign[0]], [general, &foreign[1]], [one, other], [one, general]]
        {
            assert_eq!(launch_all(&kernels, &["abc"; 2]), (vec![false; 2], 0));
        }
    }

    #[test]
    fn a_graph_takes_specialized_kernels_for_the_same_arguments() {
        let [general, specialized, _] = &pipeline();
        let kernels = [general, general, specialized, specialized];
        assert_eq!(launch_all(&kernels, &["abc"; 4]), (vec![false, true, true, true], 1));
        assert_eq!(launch_all(&kernels, &["abc", "abc", "xyz"]), (vec![false, true, false], 1));
    }

    #[test]
    fn a_chain_that_stays_general_keeps_its_graph() {
        let [general, specialized, _] = &pipeline();
        let ran = launch_all(&[general, specialized], &["abc"; 6]);
        assert_eq!(ran, (vec![false, true, false, true, true, true], 2));
    }
}
