//! Changes to control flow that keep phis right.

use super::{Block, Builder, Value};

/// The way from one block to another, be it one case of a branch or several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge<'c> {
    pub from: Block<'c>,
    pub to: Block<'c>,
}

impl<'c> Builder<'c> {
    /// Leads `edges`, which are distinct and not empty, through one new block that goes on to each
    /// one's own target. Gives that block's terminator.
    pub fn funnel(&self, edges: &[Edge<'c>]) -> Value<'c> {
        let hub = edges[0].from.append_after();
        let divert = |edge: &Edge<'c>| {
            let way = edge.from.append_after();
            edge.from.redirect(edge.to, way);
            self.move_to_end(way);
            self.jump(hub);
            way
        };
        let ways: Vec<_> = edges.iter().map(divert).collect();
        let merge = |on_edge: &dyn Fn(Edge<'c>) -> Value<'c>| {
            let incoming: Vec<_> = edges.iter().map(|&e| on_edge(e)).zip(ways.clone()).collect();
            self.move_to_end(hub);
            self.phi(incoming[0].0.ty(), &incoming)
        };
        let mut targets = Vec::new();
        for &Edge { to, .. } in edges {
            if !targets.contains(&to) {
                targets.push(to);
            }
        }
        for &to in &targets {
            for phi in to.phis() {
                let on_edge = |edge: Edge<'c>| {
                    phi.incoming_from(edge.from)
                        .filter(|_| edge.to == to)
                        .unwrap_or(phi.ty().zero())
                };
                let mut incoming = phi.incoming();
                incoming.retain(|&(_, from)| !edges.contains(&Edge { from, to }));
                incoming.push((merge(&on_edge), hub));
                self.move_before(phi);
                phi.replace_with(self.phi(phi.ty(), &incoming));
            }
        }
        self.move_to_end(hub);
        match targets[..] {
            [only] => self.jump(only),
            [first, second] => {
                self.branch(merge(&|edge| self.flag(edge.to == first)), first, second)
            }
            _ => {
                let number = |to| self.u32(targets.iter().take_while(|&&t| t != to).count() as u32);
                let cases: Vec<_> = targets[1..].iter().map(|&to| (number(to), to)).collect();
                self.switch(merge(&|edge| number(edge.to)), targets[0], &cases)
            }
        }
    }
}
