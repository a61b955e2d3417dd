mod shop;

use std::{sync::Arc, thread};

fn main() {
    let shop = Arc::new(shop::Shop::default());
    let other = shop.clone();
    let selling = thread::spawn(move || other.sell());
    shop.refund();
    selling.join().unwrap();
    println!("done");
}
