use std::{sync::Mutex, thread::sleep, time::Duration};

#[derive(Default)]
pub struct Shop {
    stock: Mutex<i32>,
    ledger: Mutex<Vec<i32>>,
}

impl Shop {
    pub fn sell(&self) {
        let mut stock = self.stock.lock().unwrap();
        sleep(Duration::from_millis(200));
        *stock -= 1;
        self.ledger.lock().unwrap().push(5);
    }

    pub fn refund(&self) {
        let mut ledger = self.ledger.lock().unwrap();
        sleep(Duration::from_millis(200));
        ledger.push(-5);
        *self.stock.lock().unwrap() += 1;
    }
}
