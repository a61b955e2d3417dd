mod update;
mod version;

fn main() {
    match update::choose("1.0.0", &["1.0.1", "2.0.0"]) {
        Some(release) => println!("update to {release}"),
        None => println!("up to date"),
    }
}
