mod queue;

use queue::Queue;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

fn printer(number: usize, queue: &Queue) -> u32 {
    let mut total = 0;
    while let Some(pages) = queue.pop() {
        println!("printer {number}: {pages} pages");
        total += pages;
    }
    total
}

fn main() {
    let queue = Arc::new(Queue::default());
    let printers: Vec<_> = (0..3)
        .map(|number| {
            let queue = Arc::clone(&queue);
            thread::spawn(move || printer(number, &queue))
        })
        .collect();
    for pages in [4, 12, 1, 7] {
        queue.push(pages);
        thread::sleep(Duration::from_millis(50));
    }
    queue.close();
    let total: u32 = printers.into_iter().map(|p| p.join().unwrap()).sum();
    println!("{total} pages in all");
}
