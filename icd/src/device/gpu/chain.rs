//! A row of kernel launches, which is the only form of work that the GPU gets.

use super::runtime::Kernel;
use llpc::Order;
use std::ops::Range;
use std::sync::Arc;

/// A link ends after those that it comes after, and its [`Order`] says whether it starts after them too.
#[derive(Default, Clone)]
pub struct Chain {
    pub links: Vec<Link>,
    pub parameters: Vec<u8>,
    /// Those of the GPU that will run it.
    pub multiprocessors: u32,
}

#[derive(Clone)]
pub struct Link {
    pub kernel: Arc<dyn Kernel>,
    pub origin: Origin,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// In [`Chain::parameters`].
    pub parameter: Range<usize>,
    /// Where its [`Order`] lies there, if it waits by itself and so may be launched early.
    pub order_place: Option<usize>,
    /// Whether no barrier lies between it and the link before it.
    pub is_unordered: bool,
    /// The links that it comes after, as [`Chain::arrange`] has chosen them.
    pub after: Range<usize>,
}

/// Which of a pipeline's kernels a link has.
#[derive(Default, Clone, Copy)]
pub struct Origin {
    /// The address of the one that suits any dispatch.
    general: usize,
    /// Whether the link's own is made for a dispatch that repeats.
    is_specialized: bool,
}

impl Origin {
    pub fn new(general: &Arc<dyn Kernel>, is_specialized: bool) -> Self {
        Self { general: Arc::as_ptr(general).addr(), is_specialized }
    }
}

/// Launches are measured in blocks of so many threads. A multiprocessor holds 16.
const BLOCK_THREADS: u64 = 128;
/// With so many for each multiprocessor, one more launch still spreads evenly beside it.
const BLOCKS_BESIDE_ONE: u32 = 4;

impl Link {
    pub fn starts_early(&self) -> bool {
        self.order_place.is_some()
    }

    fn fits(&self, most_blocks: u32) -> bool {
        let count = |sizes: [u32; 3]| sizes.into_iter().map(u64::from).product::<u64>();
        let (blocks, room) = (count(self.blocks), u64::from(most_blocks));
        blocks <= room && blocks * count(self.threads) <= room * BLOCK_THREADS
    }

    pub fn has_kernel_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernel, &other.kernel)
    }

    /// Whether it is of the same pipeline as `old`, and can take its place in a graph.
    pub fn is_akin_to(&self, old: &Self) -> bool {
        self.origin.general == old.origin.general && self.starts_early() == old.starts_early()
    }

    /// Whether it has the specialized kernel that was not ready for `old`.
    pub fn succeeds(&self, old: &Self) -> bool {
        self.is_akin_to(old) && self.origin.is_specialized && !old.origin.is_specialized
    }
}

impl Chain {
    pub fn parameter(&self, link: &Link) -> &[u8] {
        &self.parameters[link.parameter.clone()]
    }

    /// Deals the links between two barriers to so many `lanes`, and writes their orders. The first
    /// of each lane comes after the last of every lane before the barrier.
    pub fn arrange(&mut self, lanes: usize) {
        let (mut start, mut ends) = (0, 0..0);
        for group in self.links.chunk_by_mut(|_, next| next.is_unordered) {
            let count = group.len();
            for (index, link) in group.iter_mut().enumerate() {
                let leader = index.checked_sub(lanes).map(|leader| start + leader);
                link.after = leader.map_or(ends.clone(), |leader| leader..leader + 1);
                let (follows, leads) = (leader.is_some(), index + lanes < count);
                let hurries = !leads && link.fits(self.multiprocessors);
                let has_room = link.fits(BLOCKS_BESIDE_ONE * self.multiprocessors);
                let leads = leads || (has_room && !follows && !hurries);
                let bits = Order { follows, leads, hurries }.bits().to_ne_bytes();
                if let Some(place) = link.order_place {
                    self.parameters[place..][..bits.len()].copy_from_slice(&bits);
                }
            }
            start += count;
            ends = start - count.min(lanes)..start;
        }
    }

    /// Whether it has the same barriers as `old`, and each link `fits` the one in its place there.
    pub fn has_form_of(&self, old: &Self, fits: impl Fn(&Link, &Link) -> bool) -> bool {
        let mut pairs = self.links.iter().zip(&old.links);
        self.links.len() == old.links.len()
            && pairs.all(|(ours, old)| ours.is_unordered == old.is_unordered && fits(ours, old))
    }

    /// The links that differ from those of a chain of the same form.
    pub fn changes_from<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = usize> + 'a {
        (0..self.links.len()).filter(move |&index| {
            let (ours, theirs) = (&self.links[index], &old.links[index]);
            !ours.has_kernel_of(theirs)
                || (ours.blocks, ours.threads) != (theirs.blocks, theirs.threads)
                || self.parameter(ours) != old.parameter(theirs)
        })
    }

    pub fn clear(&mut self) {
        self.links.clear();
        self.parameters.clear();
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub struct Idle;

    impl Kernel for Idle {}

    pub fn link(kernel: &Arc<dyn Kernel>, parameter: Range<usize>) -> Link {
        let (kernel, blocks, threads) = (kernel.clone(), [1; 3], [1; 3]);
        Link {
            kernel,
            origin: Origin::default(),
            blocks,
            threads,
            parameter,
            order_place: None,
            is_unordered: false,
            after: 0..0,
        }
    }

    /// For each link, what it comes after and the bits of its order. `|` starts a group of links.
    fn arranged(text: &str, lanes: usize, multiprocessors: u32) -> Vec<(Range<usize>, u32)> {
        let kernel: Arc<dyn Kernel> = Arc::new(Idle);
        let link = |(at, mark)| Link {
            order_place: Some(4 * at),
            is_unordered: mark != '|',
            ..link(&kernel, 4 * at..4 * at + 4)
        };
        let links = text.char_indices().map(link).collect();
        let mut chain = Chain { links, parameters: vec![0; 4 * text.len()], multiprocessors };
        chain.arrange(lanes);
        let bits = |link| bytemuck::pod_read_unaligned(chain.parameter(link));
        chain.links.iter().map(|link| (link.after.clone(), bits(link))).collect()
    }

    #[test]
    fn all_that_a_launch_is_given_counts_as_a_change() {
        let [kernel, other] = [(); 2].map(|()| Arc::new(Idle) as Arc<dyn Kernel>);
        let plain = link(&kernel, 0..1);
        let links = vec![
            plain.clone(),
            Link { kernel: other, ..plain.clone() },
            Link { blocks: [2, 1, 1], ..plain.clone() },
            Link { threads: [1, 1, 2], ..plain.clone() },
            Link { parameter: 1..2, ..plain.clone() },
        ];
        let old = Chain { links: vec![plain; 5], parameters: vec![0, 1], multiprocessors: 0 };
        let new = Chain { links, ..old.clone() };
        assert_eq!(Vec::from_iter(new.changes_from(&old)), [1, 2, 3, 4]);
    }

    #[test]
    fn a_barrier_joins_the_ends_of_all_lanes() {
        let [waits, follows, leads] = [(false, false), (true, false), (false, true)]
            .map(|(follows, leads)| Order { follows, leads, hurries: false }.bits());
        let in_two = [(0..0, waits), (0..1, leads), (0..1, waits), (1..2, follows), (2..4, waits)];
        assert_eq!(arranged("||--|", 2, 0), in_two);
        let in_one = [(0..0, leads), (0..1, follows | leads), (1..2, follows), (2..3, waits)];
        assert_eq!(arranged("|--|", 1, 0), in_one);
    }

    #[test]
    fn a_link_that_leaves_room_for_one_more_leads_it() {
        let kernel: Arc<dyn Kernel> = Arc::new(Idle);
        let order_of = |blocks| {
            let links =
                vec![Link { blocks: [blocks, 1, 1], order_place: Some(0), ..link(&kernel, 0..4) }];
            let mut chain = Chain { links, parameters: vec![0; 4], multiprocessors: 100 };
            chain.arrange(1);
            bytemuck::pod_read_unaligned::<u32>(&chain.parameters)
        };
        assert_eq!([400, 401].map(order_of), [Order { leads: true, ..Order::default() }.bits(), 0]);
    }

    #[test]
    fn a_small_link_hurries_only_one_that_waits() {
        let hurries = Order { hurries: true, ..Order::default() }.bits();
        let hurried = arranged("|-|", 1, 100).into_iter().map(|(_, bits)| bits & hurries != 0);
        assert_eq!(Vec::from_iter(hurried), [false, true, true]);
    }
}
