mod grid;
mod heatmap;
mod tracks;

use heatmap::Heatmap;

fn main() {
    let mut map = Heatmap::default();
    for walker in 0..30 {
        map.add(&tracks::recorded(walker, 580));
    }
    println!("{} squares walked", map.squares());
    for (square, visits) in map.busiest(3) {
        println!("{square}: {visits} visits");
    }
}
