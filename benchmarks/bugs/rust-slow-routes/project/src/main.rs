mod map;
mod plan;

fn main() {
    let map = map::Map::ring(3000);
    println!("{} towns", plan::reachable(&map, "town 0"));
}
