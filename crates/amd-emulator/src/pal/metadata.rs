//! PAL's metadata as a tree. Like PAL, this reads a missing key as zero.

use serde::Deserialize;
use std::collections::HashMap;
use std::ops::Index;

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
pub enum Node {
    Flag(bool),
    Number(u64),
    Text(String),
    List(Vec<Node>),
    Map(HashMap<String, Node>),
}

impl Node {
    pub fn number(&self) -> u32 {
        match *self {
            Self::Flag(flag) => flag.into(),
            Self::Number(number) => number as u32,
            _ => 0,
        }
    }

    pub fn count(&self) -> usize {
        self.number() as usize
    }

    pub fn flag(&self) -> bool {
        self.number() != 0
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn list(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn item(&self, index: usize) -> &Self {
        self.list().get(index).unwrap_or(&ABSENT)
    }
}

static ABSENT: Node = Node::Number(0);

impl Index<&str> for Node {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        if let Self::Map(entries) = self { entries.get(key).unwrap_or(&ABSENT) } else { &ABSENT }
    }
}
