//! MessagePack documents, which are built in memory and keep their keys in order.

use serde::Serialize;
use std::borrow::Cow;

/// A map, from `key => value` pairs.
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::backend::amdgpu::message_pack::Map(vec![$(($key.into(), $value.into())),*])
    };
}

pub(super) use map;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Node {
    Flag(bool),
    Number(u32),
    Hash([u64; 2]),
    Text(&'static str),
    List(Vec<Node>),
    Map(Map),
}

#[derive(Default)]
pub struct Map(pub Vec<(Cow<'static, str>, Node)>);

impl Map {
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The same with a pair for each number below `count`.
    pub fn with_each<T: Into<Node>>(
        mut self,
        count: usize,
        pair: impl Fn(usize) -> (String, T),
    ) -> Self {
        self.0.extend((0..count).map(pair).map(|(key, value)| (key.into(), value.into())));
        self
    }
}

impl Serialize for Map {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

macro_rules! node_from {
    ($($ty:ty => $variant:ident),*) => {
        $(impl From<$ty> for Node {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

node_from!(bool => Flag, u32 => Number, [u64; 2] => Hash, &'static str => Text, Map => Map);

pub fn list<T: Into<Node>>(items: impl IntoIterator<Item = T>) -> Node {
    Node::List(items.into_iter().map(Into::into).collect())
}
