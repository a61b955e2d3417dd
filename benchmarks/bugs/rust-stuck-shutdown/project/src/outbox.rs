use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};

#[derive(Default)]
struct State {
    mails: VecDeque<String>,
    closed: bool,
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    changed: Condvar,
}

impl Outbox {
    pub fn post(&self, mail: String) {
        self.state.lock().unwrap().mails.push_back(mail);
        self.changed.notify_one();
    }

    pub fn close(&self) {
        self.state.lock().unwrap().closed = true;
    }

    pub fn next(&self) -> Option<String> {
        let mut state = self.state.lock().unwrap();
        while state.mails.is_empty() && !state.closed {
            state = self.changed.wait(state).unwrap();
        }
        state.mails.pop_front()
    }
}
