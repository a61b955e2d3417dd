mod booking;
mod hall;

use std::sync::{mpsc, Arc};
use std::thread;

use booking::{book, Outcome};
use hall::Hall;

fn main() {
    let hall = Arc::new(Hall::new(20));
    let (sender, outcomes) = mpsc::channel();
    for till in 0..3 {
        let (hall, sender) = (Arc::clone(&hall), sender.clone());
        thread::spawn(move || {
            for n in 0..8 {
                let customer = format!("customer-{till}-{n}");
                sender.send(book(&hall, &customer)).unwrap();
            }
        });
    }
    drop(sender);

    for outcome in outcomes {
        match outcome {
            Outcome::Seated(seat) => println!("sold {seat}"),
            Outcome::Waiting(place) => println!("waitlist place {place}"),
        }
    }
    println!("{} tickets sold", hall.sold());
}
