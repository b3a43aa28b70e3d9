//! Which definitions a block may use.

/// A dominator tree that grows as blocks are translated, each after its forward predecessors.
///
/// Besides its parent, a place links to a farther ancestor at skew-binary distances, so that
/// queries take logarithmic time in the long chains that shaders have.
pub struct Dominance(Vec<TreeNode>);

#[derive(Clone, Copy)]
struct TreeNode {
    parent: usize,
    ancestor: usize,
    depth: u32,
}

impl Dominance {
    /// The place of the module's declarations, which dominate every function.
    pub const ROOT: usize = 0;

    pub fn new() -> Self {
        Self(vec![TreeNode { parent: Self::ROOT, ancestor: Self::ROOT, depth: 0 }])
    }

    /// Adds a place that `parent` dominates immediately.
    pub fn add(&mut self, parent: usize) -> usize {
        let near = self.0[parent];
        let far = self.0[near.ancestor];
        let same_span = near.depth - far.depth == far.depth - self.0[far.ancestor].depth;
        let ancestor = if same_span { far.ancestor } else { parent };
        self.0.push(TreeNode { parent, ancestor, depth: near.depth + 1 });
        self.0.len() - 1
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        above == Self::ROOT || self.climb(below, self.0[above].depth) == above
    }

    /// The nearest place that dominates both.
    pub fn common(&self, a: usize, b: usize) -> usize {
        let depth = self.0[a].depth.min(self.0[b].depth);
        let (mut a, mut b) = (self.climb(a, depth), self.climb(b, depth));
        while a != b {
            let (x, y) = (self.0[a], self.0[b]);
            (a, b) = match x.ancestor == y.ancestor {
                true => (x.parent, y.parent),
                false => (x.ancestor, y.ancestor),
            };
        }
        a
    }

    fn climb(&self, mut place: usize, depth: u32) -> usize {
        while self.0[place].depth > depth {
            let TreeNode { parent, ancestor, .. } = self.0[place];
            place = if self.0[ancestor].depth >= depth { ancestor } else { parent };
        }
        place
    }
}
