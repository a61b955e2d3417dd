use crate::silo::Load;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

const CROPS: [&str; 3] = ["wheat", "barley", "oats"];

pub struct Weighbridge {
    name: &'static str,
    intake: Sender<Load>,
}

impl Weighbridge {
    pub fn new(name: &'static str, intake: Sender<Load>) -> Self {
        Self { name, intake }
    }

    pub fn start(self, trailers: usize) -> JoinHandle<String> {
        thread::spawn(move || {
            for n in 0..trailers {
                thread::sleep(Duration::from_millis(4));
                let load = Load {
                    crop: CROPS[n % CROPS.len()],
                    kilos: 11_000 + 350 * n as u64,
                    moisture: 13 + n as u64 % 5,
                };
                self.intake.send(load).expect("silo is open");
            }
            format!("{} weighed {trailers} trailers", self.name)
        })
    }
}
