use crate::map::Map;
use std::collections::HashSet;

pub fn reachable(map: &Map, start: &str) -> usize {
    let mut seen = HashSet::from([start.to_string()]);
    let mut ahead = vec![start.to_string()];
    while let Some(town) = ahead.pop() {
        for next in &map.roads()[&town] {
            if seen.insert(next.clone()) {
                ahead.push(next.clone());
            }
        }
    }
    seen.len()
}
