use crate::grid::Square;
use crate::tracks::Fix;
use std::cmp::Reverse;
use std::collections::HashMap;

#[derive(Default)]
pub struct Heatmap {
    visits: HashMap<Square, u32>,
}

impl Heatmap {
    pub fn add(&mut self, track: &[Fix]) {
        for fix in track {
            let square = Square::containing(fix.east, fix.north);
            *self.visits.entry(square).or_default() += 1;
        }
    }

    pub fn squares(&self) -> usize {
        self.visits.len()
    }

    pub fn busiest(&self, count: usize) -> Vec<(Square, u32)> {
        let mut all: Vec<_> = self.visits.iter().map(|(s, n)| (*s, *n)).collect();
        all.sort_by_key(|&(square, visits)| (Reverse(visits), square));
        all.truncate(count);
        all
    }
}
