use crate::hall::Hall;

pub enum Outcome {
    Seated(String),
    Waiting(usize),
}

fn label(seat: usize) -> String {
    let row = (b'A' + (seat / 10) as u8) as char;
    format!("{row}{}", seat % 10 + 1)
}

pub fn book(hall: &Hall, customer: &str) -> Outcome {
    match hall.state().take_seat(customer) {
        Some(seat) => Outcome::Seated(label(seat)),
        None => Outcome::Waiting(hall.join_waitlist(customer)),
    }
}
