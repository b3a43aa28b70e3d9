//! Launches a chain that has come before as a graph.
//!
//! Programs record nearly the same commands for each token or frame. A chain is taken for an earlier
//! one if it has the same kernels and few links differ, and only those links are changed. A
//! graph also takes specialized kernels as they become ready, which is much quicker than a new one.
//!
//! Where most links have a time or a counter, no chain comes again. Such chains *drift*, and those of
//! one form share a graph, since changing a link is quicker than launching it.

use super::chain::{Chain, Link};
use super::runtime::{Graph, Stream};
use crate::error::Result;
use std::collections::VecDeque;

/// A shorter chain is as quick link by link.
const FEWEST_LINKS: usize = 3;

/// The chains that are remembered, and the links in all of them.
const MOST_CHAINS: usize = 512;
const MOST_LINKS: usize = 1 << 16;

/// One in so many links may differ. With more, it is another part of the program, such as the next
/// layers of a network, and the two would change one graph back and forth.
const LINKS_PER_CHANGE: usize = 3;

/// A form drifts once so many of its chains have not come again. Only one new chain in so many is
/// then remembered, as each later one is compared with them all. That is a prime, so that a program
/// which repeats after all does not keep in step with it.
const MOST_STRANGERS: usize = 17;

/// The branches of a graph that run side by side. A barrier costs their square in edges.
const LANES: usize = 4;

/// A stream has one lane.
pub fn launch_in_a_row(chain: &mut Chain, stream: &mut dyn Stream) -> Result {
    chain.arrange(1);
    stream.launch(chain)
}

#[derive(Default)]
pub struct Graphs {
    /// The latest comes last.
    known: VecDeque<Known>,
    new_chains: usize,
}

struct Known {
    /// `None` until the chain comes a second time.
    graph: Option<Box<dyn Graph>>,
    chain: Chain,
    /// Whether it serves all new chains of its form.
    is_shared: bool,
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
        let Some(mut known) = known.or_else(|| self.meet(chain)) else {
            log::trace!("a new chain of {} launches", chain.links.len());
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
        self.known.push_back(known);
        Ok(())
    }

    fn take_nearest(
        &mut self,
        chain: &Chain,
        fits: impl Fn(&Link, &Link) -> bool,
    ) -> Option<Known> {
        let mut nearest = None;
        let mut most_changes = chain.links.len() / LINKS_PER_CHANGE;
        for (index, known) in self.known.iter().enumerate().rev() {
            if !chain.has_form_of(&known.chain, &fits) {
                continue;
            }
            // A link gets its specialized kernel only once, so that alone does not count.
            let recurs = |&at: &usize| {
                let (new, old) = (&chain.links[at], &known.chain.links[at]);
                new.has_kernel_of(old) || chain.parameter(new) != known.chain.parameter(old)
            };
            match chain.changes_from(&known.chain).filter(recurs).take(most_changes + 1).count() {
                0 => return self.known.remove(index),
                changes if changes <= most_changes => {
                    (nearest, most_changes) = (Some(index), changes - 1);
                }
                _ => {}
            }
        }
        self.known.remove(nearest?)
    }

    /// Takes note of a new chain, and gives the graph that it shares if its form drifts.
    fn meet(&mut self, chain: &Chain) -> Option<Known> {
        let is_akin = |known: &Known| chain.has_form_of(&known.chain, Link::is_akin_to);
        let new = |is_shared| Known { graph: None, chain: chain.clone(), is_shared };
        let shared = self.known.iter().rposition(|it| it.is_shared && is_akin(it));
        let shared = shared.and_then(|at| self.known.remove(at));

        let is_stranger = |&at: &usize| self.known[at].graph.is_none() && is_akin(&self.known[at]);
        let strangers: Vec<_> = (0..self.known.len()).filter(is_stranger).collect();
        let drifts = strangers.len() >= MOST_STRANGERS;
        self.new_chains += 1;
        if !drifts {
            self.remember(new(false));
        } else if self.new_chains.is_multiple_of(MOST_STRANGERS) {
            self.known.remove(strangers[0]);
            self.remember(new(false));
        }
        shared.or_else(|| drifts.then(|| new(true)))
    }

    fn remember(&mut self, known: Known) {
        self.known.push_back(known);
        let mut links: usize = self.known.iter().map(|it| it.chain.links.len()).sum();
        while self.known.len() > MOST_CHAINS || links > MOST_LINKS {
            links -= self.known.pop_front().map_or(0, |oldest| oldest.chain.links.len());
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
    fn launch_all(
        kernels: &[&(Arc<dyn Kernel>, Origin)],
        chains: &[impl AsRef<str>],
    ) -> (Vec<bool>, usize) {
        let (mut graphs, mut log) = (Graphs::default(), Log::default());
        for (text, (kernel, origin)) in chains.iter().map(AsRef::as_ref).zip(kernels.iter().cycle())
        {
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

    /// Chains of three links that all have one number.
    fn steps(numbers: impl Iterator<Item = u8>) -> Vec<String> {
        numbers.map(|number| char::from(number).to_string().repeat(3)).collect()
    }

    #[test]
    fn chains_that_drift_share_a_graph_whatever_their_pipelines_kernels() {
        let (is_graph, graphs) = launch_all(&pipeline().each_ref(), &steps(0..100));
        assert!(is_graph.into_iter().eq((0..100).map(|at| at >= MOST_STRANGERS)));
        assert_eq!(graphs, 1);
    }

    #[test]
    fn many_chains_that_take_turns_after_a_drift_each_get_a_graph_in_the_end() {
        for turns in [2, 60] {
            let numbers = (60..120).chain((0..turns).cycle().take(2000));
            let (_, graphs) = launch_all(&[&pipeline()[0]], &steps(numbers));
            assert!(graphs >= turns.into(), "{graphs} graphs for {turns} chains");
        }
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
