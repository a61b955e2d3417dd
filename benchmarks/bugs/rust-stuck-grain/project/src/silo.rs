use std::collections::BTreeMap;
use std::sync::mpsc::{channel, Receiver, Sender};
use std::thread::{self, JoinHandle};

pub struct Load {
    pub crop: &'static str,
    pub kilos: u64,
    pub moisture: u64,
}

type Totals = BTreeMap<&'static str, u64>;

pub struct Silo {
    intake: Option<Sender<Load>>,
    clerk: Option<JoinHandle<Totals>>,
}

fn tally(loads: Receiver<Load>) -> Totals {
    let mut totals = Totals::new();
    for load in loads {
        *totals.entry(load.crop).or_default() += load.kilos * (100 - load.moisture) / 85;
    }
    totals
}

impl Silo {
    pub fn open() -> Self {
        let (intake, loads) = channel();
        Self {
            intake: Some(intake),
            clerk: Some(thread::spawn(move || tally(loads))),
        }
    }

    pub fn intake(&self) -> Sender<Load> {
        self.intake.clone().expect("silo is open")
    }

    fn stop_intake(&mut self) -> bool {
        self.intake.as_mut().take().is_some()
    }

    pub fn close(mut self) -> Totals {
        if self.stop_intake() {
            println!("intake closed");
        }
        let clerk = self.clerk.take().expect("clerk is running");
        clerk.join().expect("clerk stopped")
    }
}
