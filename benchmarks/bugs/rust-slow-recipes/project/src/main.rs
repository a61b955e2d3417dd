mod cursor;
mod words;

fn cookbook() -> String {
    (0..200)
        .map(|n| {
            format!(
                "Recipe {n}: mix {} grams of flour with water and bake.\n",
                100 + n % 400
            )
        })
        .collect()
}

fn main() {
    let counts = words::count(&cookbook());
    for (word, count) in counts.iter().take(5) {
        println!("{word}: {count}");
    }
}
