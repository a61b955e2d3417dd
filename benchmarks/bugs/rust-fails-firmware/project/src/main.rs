mod releases;
#[cfg(test)]
mod tests;
mod version;

use releases::Releases;

fn main() {
    let releases = Releases::parse("thermostat 2.9.0\nthermostat 2.9.1\ndoorbell 1.4.2");
    let installed = std::env::args().nth(1).unwrap_or_else(|| "2.9.0".into());
    match releases.update_for("thermostat", &installed) {
        Some(version) => println!("update to {version}"),
        None => println!("up to date"),
    }
}
