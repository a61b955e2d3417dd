mod materials;
mod recipe;

use materials::Shelf;
use recipe::Recipe;

fn main() {
    let shelf = Shelf::studio();
    let glaze = Recipe::parse("Silica 30, Whiting 20, Kaolin 50");
    println!("{} pence a batch", glaze.cost(&shelf, 2000));
}

#[cfg(test)]
mod tests;
