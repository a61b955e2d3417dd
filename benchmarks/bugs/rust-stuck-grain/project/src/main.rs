mod silo;
mod weighbridge;

use silo::Silo;
use weighbridge::Weighbridge;

fn main() {
    let silo = Silo::open();
    let mut bridges = Vec::new();
    for (name, trailers) in [("north", 14), ("south", 9)] {
        bridges.push(Weighbridge::new(name, silo.intake()).start(trailers));
    }
    for bridge in bridges {
        println!("{}", bridge.join().expect("weighbridge stopped"));
    }
    for (crop, kilos) in silo.close() {
        println!("{crop}: {kilos} kg dry weight");
    }
}
