use std::sync::{Mutex, MutexGuard};

pub struct State {
    seats: Vec<Option<String>>,
    waitlist: Vec<String>,
}

impl State {
    pub fn take_seat(&mut self, customer: &str) -> Option<usize> {
        let seat = self.seats.iter().position(Option::is_none)?;
        self.seats[seat] = Some(customer.to_owned());
        Some(seat)
    }
}

pub struct Hall(Mutex<State>);

impl Hall {
    pub fn new(seats: usize) -> Self {
        Hall(Mutex::new(State {
            seats: vec![None; seats],
            waitlist: Vec::new(),
        }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn join_waitlist(&self, customer: &str) -> usize {
        let mut state = self.state();
        state.waitlist.push(customer.to_owned());
        state.waitlist.len()
    }

    pub fn sold(&self) -> usize {
        self.state().seats.iter().flatten().count()
    }
}
