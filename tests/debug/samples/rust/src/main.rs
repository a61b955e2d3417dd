#![allow(unused)]

struct Order {
    customer: String,
    prices: Vec<i32>,
}

fn total(prices: &[i32]) -> i32 {
    let mut amount = 0; // @first
    for &price in prices {
        amount += price; // @add
    }
    amount // @return
}

fn checkout(customer: &str) -> usize {
    let password = "hunter2";
    let order = Order { customer: customer.to_string(), prices: vec![10, 20, 30] };
    // @comment
    let due = total(&order.prices); // @call
    println!("total {due}"); // @print
    password.len()
}

fn work(job: i32) {
    let doubled = job * 2;
    println!("worked {doubled}"); // @work
}

fn spin() {
    let mut turns: u64 = 0;
    println!("spinning");
    loop {
        turns += 1;
    }
}

fn explode(fuse: i32) {
    panic!("boom"); // @explode
}

fn main() {
    println!("ready"); // @ready
    for line in std::io::stdin().lines() {
        match line.unwrap().as_str() {
            "order" => drop(checkout("Ada")),
            "thread" => drop(std::thread::spawn(|| work(7))),
            "spin" => spin(),
            "crash" => explode(3),
            "quit" => std::process::exit(7),
            _ => {}
        }
    }
}
