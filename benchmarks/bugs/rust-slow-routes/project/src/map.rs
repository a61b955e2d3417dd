use std::collections::HashMap;

pub struct Map {
    roads: HashMap<String, Vec<String>>,
}

impl Map {
    pub fn ring(size: usize) -> Self {
        let name = |number: usize| format!("town {}", number % size);
        let roads = (0..size).map(|at| (name(at), vec![name(at + 1), name(at + 7)]));
        Map { roads: roads.collect() }
    }

    pub fn roads(&self) -> HashMap<String, Vec<String>> {
        self.roads.clone()
    }
}
